// What a warp can be doing. Each state has a colour in the style sheet, and most have a hatching.

import { svg } from "./dom.js";

/** The cycles of an issue slot. */
export const SLOT = 2;

/** @typedef {{ name: string, hatch: string, stalls: string[] }} State */
/** @typedef {{ state: string, from: number, to: number }} Wait */

/** A hatching is an SVG path on a square of eight. @type {Record<string, State>} */
export const STATES = {
  issue: { name: "issues an instruction", hatch: "", stalls: [] },
  result: {
    name: "waits for an earlier result or a branch",
    hatch: "",
    stalls: ["dependency", "branch", "clause_switch"],
  },
  device: {
    name: "waits for global, local or texture memory",
    hatch: "M0 8L8 0",
    stalls: ["global_memory", "local_memory", "texture"],
  },
  queue: {
    name: "waits for room in the memory queue",
    hatch: "M0 0L8 8M0 8L8 0",
    stalls: ["memory_queue_full"],
  },
  chip: {
    name: "waits for shared or constant memory",
    hatch: "M0 0L8 8",
    stalls: ["shared_memory", "constant_memory"],
  },
  atomic: { name: "waits for an atomic", hatch: "M3 4h2M4 3v2", stalls: ["atomic"] },
  barrier: { name: "waits at a barrier", hatch: "M0 4H8", stalls: ["barrier"] },
  unit: { name: "waits its turn at the load/store unit", hatch: "M4 0V8", stalls: ["load_store_busy"] },
  turn: { name: "waits its turn to issue", hatch: "", stalls: ["arithmetic_busy", "throttled"] },
  idle: { name: "not in the sample", hatch: "M3.5 4h1", stalls: ["block_launch"] },
};

/** @type {(stall: string) => string} */
export const stateOfStall = (stall) =>
  Object.keys(STATES).find((state) => STATES[state].stalls.includes(stall)) ?? "turn";

/**
 * What a warp did between its `previous` issue and this one: it waited for its operands, then for room
 * in the memory queue, and for its turn. The last two may alternate, and are given by their sums.
 * @type {(run: Run, issue: Issue, previous: Issue | undefined) => Wait[]}
 */
export function waitsBefore(run, { cycle, ready, reason, withoutRoom, op }, previous) {
  const since = Math.min(cycle, previous ? previous.cycle + SLOT : ready);
  const hasOperands = Math.max(since, ready);
  const hasRoom = Math.min(cycle, hasOperands + withoutRoom);
  const waits = [
    { state: stateOfStall(run.stallNames[reason]), from: since, to: hasOperands },
    { state: "queue", from: hasOperands, to: hasRoom },
    { state: ["load", "store", "atomic"].includes(op.kind) ? "unit" : "turn", from: hasRoom, to: cycle },
  ];
  return waits.filter(({ from, to }) => to > from);
}

/** @type {(state: string) => SVGElement} */
export const stateSwatch = (state) =>
  svg(
    "svg",
    { class: "swatch", viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("rect", { width: 16, height: 16, fill: `var(--${state})` }),
    ...["0 0", "8 0", "0 8", "8 8"].map((at) =>
      svg("path", { class: "hatch", d: STATES[state].hatch, transform: `translate(${at})` }),
    ),
  );
