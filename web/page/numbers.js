// Small sums that several sections need.

/** @type {(values: number[]) => number} */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** The first of those with the highest score. @type {<T>(items: T[], score: (item: T) => number) => T | undefined} */
export function best(items, score) {
  const scores = items.map(score);
  return items[scores.indexOf(Math.max(...scores))];
}

/** A round step that cuts `span` into about `parts`. @type {(span: number, parts: number) => number} */
export function roundStep(span, parts) {
  const power = 10 ** Math.floor(Math.log10(span / parts));
  return power * ([1, 2, 5].find((factor) => power * factor >= span / parts) ?? 10);
}

/** The lanes of a mask. @type {(mask: number) => number[]} */
export const lanesOf = (mask) => [...Array(32).keys()].filter((lane) => (mask >>> lane) & 1);

/** Makes `compute` run once for each object. @type {<K extends object, V>(compute: (key: K) => V) => (key: K) => V} */
export function remembered(compute) {
  const known = new WeakMap();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}
