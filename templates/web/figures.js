// Numbers for people to read.

export const count = (number) => number.toLocaleString("en");
export const fixed = (number) => (number === null ? "undefined" : number.toFixed(3));
export const percent = (share) => (share === null ? "undefined" : `${(100 * share).toFixed(1)}%`);

/** Bounds in the words of `figure`, rounded outward so that what is shown still holds. */
export function range([low, high], figure = fixed) {
  if (low === null) return "undefined";
  const from = figure(Math.floor(low * 1000) / 1000);
  if (high === null) return `${from} or more`;
  const to = figure(Math.ceil(high * 1000) / 1000);
  return from === to ? from : `${from} to ${to}`;
}

/** 1 − ε as a person would subtract it. */
export const limitOf = (epsilon) => Number((1 - epsilon).toFixed(12));
