// Numbers and lines, as they are written.

/** @type {(number: number) => string} */
export const count = (number) => Math.round(number).toLocaleString("en-US");

/** As in `1 pass` or `2 passes`. @type {(number: number, noun: string) => string} */
export const counted = (number, noun) =>
  `${count(number)} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;

/** To three figures, or to a whole number. @type {(value: number) => string} */
export const rounded = (value) =>
  value < 1000 ? value.toLocaleString("en-US", { maximumSignificantDigits: 3 }) : count(value);

/** @type {(share: number) => string} */
export const percent = (share) =>
  share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;

/** @type {(us: number) => string} */
export const duration = (us) => (us < 1000 ? `${us.toFixed(2)} µs` : `${(us / 1000).toFixed(3)} ms`);

/** @type {(address: number) => string} */
export const hex = (address) => `0x${address.toString(16)}`;

/** @type {(text: string) => string} */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** As in `a, b and c`. @type {(items: string[]) => string} */
export const listed = (items) => new Intl.ListFormat("en-GB").format(items);

/** Rising numbers, as in `0–3, 8`. @type {(numbers: number[]) => string} */
export function ranges(numbers) {
  const firsts = numbers.filter((number, at) => numbers[at - 1] !== number - 1);
  const lasts = numbers.filter((number, at) => numbers[at + 1] !== number + 1);
  return firsts.map((first, at) => (first === lasts[at] ? `${first}` : `${first}–${lasts[at]}`)).join(", ");
}

/** @type {(line: LineName) => string} */
export const fileOf = (line) => line.slice(0, line.lastIndexOf(":"));

/** @type {(line: LineName) => number} */
export const numberOf = (line) => Number(line.slice(line.lastIndexOf(":") + 1));

/** As in `banks.cu line 13`. @type {(line: LineName) => string} */
export const lineInWords = (line) => `${fileOf(line)} line ${numberOf(line)}`;
