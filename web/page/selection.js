// The one selection that drives the page, and the address that holds it, as in
// `#kernel=row_sums&line=banks.cu:13&ptx=79&warp=0.1&view=accesses`.

import { best, remembered, sum } from "./numbers.js";
import { mostDivergent, warpsOf } from "./sample.js";
import { numberOf } from "./words.js";

/** The lines that have instructions, each with its text. @type {(kernel: Kernel) => Map<LineName, string>} */
export const linesOf = remembered(({ listing, sample }) => {
  /** @type {Map<LineName, string>} */
  const lines = new Map();
  /** @type {(line: LineName | undefined, text: string | null | undefined) => void} */
  const add = (line, text) => {
    if (line !== undefined && !lines.has(line)) lines.set(line, text?.trim().replace(/\s+/g, " ") ?? "");
  };
  for (const { line, text, counts } of listing.source) if (counts) add(line, text);
  for (const { line, text, source } of listing.ptx) add(source, source === line ? text : "");
  for (const { line, source } of Object.values(sample?.ops ?? {})) add(line, source);
  return lines;
});

/** The line that a line of the PTX came from. @type {(kernel: Kernel, ptx: number | null | undefined) => LineName | undefined} */
const originOf = ({ listing, sample }, ptx) =>
  listing.ptx.find(({ line }) => numberOf(line) === ptx)?.source ??
  Object.values(sample?.ops ?? {}).find(({ ptxLine }) => ptxLine === ptx)?.line;

/** @type {(kernel: Kernel) => LineName | null} */
function costliestLine({ listing: { source, ptx } }) {
  const rows = (source.length > 0 ? source : ptx).filter(({ counts }) => counts);
  return best(rows, ({ counts }) => (counts ? counts.issued + sum(counts.stalls) : 0))?.line ?? null;
}

/** Keeps what the run has of `wanted`, and fills in the rest from its top finding. @type {(run: Run, wanted: Partial<Selected>) => Selected} */
export function completed(run, wanted) {
  const view = wanted.view ?? null;
  const number = wanted.kernel ?? run.findings.find(({ kernel }) => kernel !== null)?.kernel ?? 0;
  const kernel = run.kernels[number];
  if (!kernel) return { kernel: 0, line: null, ptx: null, warp: null, view };

  const finding = run.findings.find(({ kernel }) => kernel === number);
  const choices = [
    { line: wanted.line, ptx: wanted.ptx },
    { line: originOf(kernel, wanted.ptx), ptx: wanted.ptx },
    { line: finding?.line, ptx: null },
  ];
  const choice = choices.find(({ line }) => linesOf(kernel).has(line ?? ""));
  const line = choice?.line ?? costliestLine(kernel);
  const ptx = originOf(kernel, choice?.ptx) === line ? (choice?.ptx ?? null) : null;
  const warp = warpsOf(kernel).find(({ key }) => key === wanted.warp) ?? mostDivergent(kernel, line);
  return { kernel: number, line, ptx, warp: warp?.key ?? null, view };
}

/** A new kernel has lines and warps of its own, and a new line its own PTX. @type {(run: Run, old: Selected, change: Partial<Selected>) => Selected} */
export function changed(run, old, change) {
  if (change.kernel !== undefined && change.kernel !== old.kernel) return completed(run, change);
  return completed(run, { ...old, view: null, ptx: change.line === undefined ? old.ptx : null, ...change });
}

/** Names last longer than places when a program is edited. Namesakes get `~2` and so on. @type {(run: Run) => string[]} */
const kernelKeys = ({ kernels }) =>
  kernels.map(({ name }, number) => {
    const earlier = kernels.slice(0, number).filter((other) => other.name === name).length;
    return earlier === 0 ? name : `${name}~${earlier + 1}`;
  });

/** @type {(run: Run, selected: Selected) => string} */
export function addressOf(run, selected) {
  const fields = Object.entries({ ...selected, kernel: kernelKeys(run)[selected.kernel] ?? null });
  const known = fields.filter(([, value]) => value !== null).map(([name, value]) => [name, String(value)]);
  return `#${new URLSearchParams(known)}`.replaceAll("%3A", ":");
}

/** Takes any address. A bare section's id, and a bare line's number, will do too. @type {(run: Run, address: string, views: string[]) => Selected} */
export function selectedBy(run, address, views) {
  const fields = new URLSearchParams(address.slice(1));
  const view = views.find((id) => fields.get("view") === id || fields.has(id));
  const named = kernelKeys(run).indexOf(fields.get("kernel") ?? "");
  // The line and warp of a kernel that is gone mean nothing in another.
  if (named < 0 && fields.has("kernel")) return completed(run, { view });
  const { kernel } = completed(run, named < 0 ? {} : { kernel: named });
  const lines = run.kernels[kernel] ? [...linesOf(run.kernels[kernel]).keys()] : [];
  const line = lines.find((line) => [line, String(numberOf(line))].includes(fields.get("line") ?? ""));
  return completed(run, { kernel, line, ptx: Number(fields.get("ptx")), warp: fields.get("warp"), view });
}
