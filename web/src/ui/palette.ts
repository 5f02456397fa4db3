const COLOURS = 5;

/** The class of tokens.css that sets `--colour`. */
export const colourClass = (colour: number | null): string =>
  colour === null ? "" : `coloured colour-${colour % COLOURS}`;
