const COLOURS = 5;

/** Returns the classes from tokens.css that set `--colour` to a palette colour. */
export const colourClass = (colour: number | null): string =>
  colour === null ? "" : `coloured colour-${colour % COLOURS}`;
