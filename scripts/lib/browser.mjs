import { existsSync } from "node:fs";
import { announce, findProgram, run, TaskError } from "./shell.mjs";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

const NO_BROWSER = `The page tests need Chromium or Chrome, and neither is on PATH.
Install one (on Debian: sudo apt-get install chromium), or set CHROME_PATH to the browser's executable.`;

/** The path of Chromium or Chrome. Installs Chromium where that needs no password. */
export async function requireBrowser() {
  const present = process.env.CHROME_PATH || findProgram(NAMES) || [MAC_CHROME].find(existsSync);
  if (present) return present;

  if (process.getuid?.() === 0 && findProgram(["apt-get"])) {
    announce("Installing Chromium");
    process.env.DEBIAN_FRONTEND = "noninteractive";
    await run("apt-get", ["update"]);
    await run("apt-get", ["install", "--yes", "--no-install-recommends", "chromium"]);
  }
  const installed = findProgram(NAMES);
  if (!installed) throw new TaskError(NO_BROWSER);
  return installed;
}
