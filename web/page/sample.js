// Reads a kernel's sample.

import { best, lanesOf, remembered, sum } from "./numbers.js";

const ISSUE_FIELDS = 9;

/** @type {(sample: Sample) => Issue[]} */
function issuesOf({ issues, ops }) {
  return Array.from({ length: issues.length / ISSUE_FIELDS }, (_, index) => {
    const fields = issues.slice(index * ISSUE_FIELDS, (index + 1) * ISSUE_FIELDS);
    const [cycle, block, warp, pc, off, guarded, waited, reason, withoutRoom] = fields;
    const [active, ran] = [~off, ~off & ~guarded];
    return { cycle, block, warp, op: ops[pc], active, ran, ready: cycle - waited, reason, withoutRoom };
  });
}

/** Its number, or its coordinates if the grid has more than one dimension. @type {(sample: Sample, block: number) => string} */
export function blockName({ grid: [x, y, z] }, block) {
  const position = [block % x, Math.floor(block / x) % y, Math.floor(block / x / y)];
  return y === 1 && z === 1 ? String(block) : `(${position.slice(0, z === 1 ? 2 : 3).join(",")})`;
}

/** @type {(warp: { block: number, warp: number }) => string} */
export const warpKey = ({ block, warp }) => `${block}.${warp}`;

/** @type {(sample: Sample, warp: { block: number, warp: number }) => string} */
export const warpName = (sample, { block, warp }) => `block ${blockName(sample, block)}, warp ${warp}`;

/** The lanes that end in these issues. @type {(issues: Issue[]) => number} */
export const exitedIn = (issues) =>
  issues.reduce((all, { op, ran }) => (op.kind === "exit" ? all | ran : all), 0);

/** The guard of a jump says where lanes go, and turns none off. @type {(issue: Issue) => number} */
export const workingIn = ({ op, active, ran }) => (op.kind === "jump" || op.kind === "exit" ? active : ran);

/** By block and warp. @type {(kernel: Kernel) => Warp[]} */
export const warpsOf = remembered(({ sample }) => {
  if (!sample) return [];
  /** @type {Map<string, Issue[]>} */
  const byKey = new Map();
  for (const issue of issuesOf(sample).sort((a, b) => a.block - b.block || a.warp - b.warp)) {
    const issues = byKey.get(warpKey(issue)) ?? [];
    byKey.set(warpKey(issue), issues);
    issues.push(issue);
  }
  return [...byKey].map(([key, issues]) => {
    return { key, name: warpName(sample, issues[0]), issues, isWhole: exitedIn(issues) === issues[0].active };
  });
});

/** The warp that shows divergence best: one that splits at `line`, and has many idle lanes. @type {(kernel: Kernel, line: LineName | null) => Warp | undefined} */
export function mostDivergent(kernel, line) {
  /** @type {(issue: Issue) => boolean} */
  const splitsThere = ({ op, active, ran }) => op.line === line && ran !== 0 && ran !== active;
  /** @type {(issue: Issue) => number} */
  const idle = (issue) => lanesOf(~workingIn(issue)).length % 32;
  const splitting = warpsOf(kernel).filter(({ issues }) => issues.some(splitsThere));
  return best(splitting.length > 0 ? splitting : warpsOf(kernel), ({ issues }) => sum(issues.map(idle)));
}
