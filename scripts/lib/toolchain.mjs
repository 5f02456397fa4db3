import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { announce, findProgram, root, run, TaskError } from "./shell.mjs";

const NO_INSTALLER = `gradscope gets its compilers from conda-forge, and found no micromamba, mamba or conda on PATH.
Install one, then run this command again. micromamba is the smallest:
  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
To use compilers of your own, see "Your own toolchain" in docs/development.md.`;

const OWN_TOOLCHAIN = `install emsdk and the other tools yourself, as "Your own toolchain" in docs/development.md says`;

/**
 * What to do on a platform where the toolchain cannot be installed.
 * @param {string} platform as `process.platform` and `process.arch` spell it, such as `linux-x64`
 */
function wayRound(platform) {
  if (platform.startsWith("win32")) return "Run the same command in WSL.";
  if (platform === "darwin-arm64") return `Set CONDA_SUBDIR=osx-64 to use the Intel build, or ${OWN_TOOLCHAIN}.`;
  return `Use an x86-64 machine or container, or ${OWN_TOOLCHAIN}.`;
}

/**
 * Refuses a platform for which conda-forge has no Emscripten, before anything is downloaded.
 * @param {string} platform
 */
export function checkPlatform(platform) {
  if (["linux-x64", "darwin-x64", "darwin-arm64", "win32-x64"].includes(platform)) return;
  throw new TaskError(`conda-forge has no build of Emscripten for ${platform}. ${wayRound(platform)}`);
}

/** Installs whatever is missing, then puts the toolchain and the npm packages' programs first on PATH. */
export async function setUp() {
  const toolchain = namedToolchain() ?? (await cachedEnvironment("toolchain", "environment.yml"));
  process.env.PATH = [join(toolchain, "bin"), join(root, "node_modules/.bin"), process.env.PATH].join(delimiter);
  process.env.CMAKE_PREFIX_PATH = toolchain;
  process.env.CXX = "clang++";
  // What this compiler links needs its own C++ runtime, which may be newer than the system's.
  process.env.LD_RUN_PATH = join(toolchain, "lib");
  await installPackages(".");
}

/** The folder that holds clang-tidy and clang-format. */
export async function setUpLinters() {
  return join(namedToolchain() ?? (await cachedEnvironment("linters", ".ci/linters.yml")), "bin");
}

function namedToolchain() {
  if (!process.env.GRADSCOPE_TOOLCHAIN) return undefined;
  const toolchain = resolve(process.env.GRADSCOPE_TOOLCHAIN);
  if (existsSync(join(toolchain, "bin"))) return toolchain;
  throw new TaskError(`GRADSCOPE_TOOLCHAIN is ${toolchain}, which has no bin folder. Unset it to have one installed.`);
}

/**
 * The folder is named after the contents of the file, so every checkout with the same file shares it.
 * @param {string} name
 * @param {string} file
 */
async function cachedEnvironment(name, file) {
  const digest = createHash("sha256").update(readFileSync(file)).digest("hex").slice(0, 12);
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "gradscope", `${name}-${digest}`);
  const finished = join(folder, ".installed");
  if (existsSync(finished)) return folder;

  const platform = `${process.platform}-${process.arch}`;
  checkPlatform(platform);
  const installer = findProgram(["micromamba", "mamba", "conda"]);
  if (!installer) throw new TaskError(NO_INSTALLER);
  announce(`Installing the ${name}, once, into ${folder}`);
  rmSync(folder, { recursive: true, force: true }); // What an interrupted install left.
  process.env.CONDA_ALWAYS_YES = process.env.MAMBA_ALWAYS_YES = "true";
  await run(installer, ["env", "create", "--prefix", folder, "--file", file]).catch(({ message }) => {
    throw new TaskError(
      `${message}\nIf it says that a package does not exist, there is no build for ${platform}. ${wayRound(platform)}`,
    );
  });
  writeFileSync(finished, "");
  return folder;
}

/** @param {string} folder one with a package-lock.json */
export async function installPackages(folder) {
  const installed = statSync(join(folder, "node_modules/.package-lock.json"), { throwIfNoEntry: false });
  if (installed && installed.mtimeMs >= statSync(join(folder, "package-lock.json")).mtimeMs) return;
  announce("Installing the npm packages");
  // Without scripts, or the package's own `prepare` would start this build again.
  await run("npm", ["ci", "--prefix", folder, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
}
