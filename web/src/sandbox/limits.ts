export const MAX_MEGABYTES = 512;

export const TOO_LARGE = `The page opens files of up to ${MAX_MEGABYTES} MB.`;
