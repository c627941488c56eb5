// Paints warps against cycles: a mark for each issue, and between them what the warp waited for.

import { html } from "./dom.js";
import { roundStep } from "./numbers.js";
import { SLOT, STATES, waitsBefore } from "./states.js";
import { count } from "./words.js";

export const AXIS = 24;

/**
 * @typedef {object} Picture
 * @property {Warp[]} warps One for each row.
 * @property {number} rowHeight
 * @property {number} start The cycles in view.
 * @property {number} span
 * @property {LineName | null} line Its issues are picked out.
 * @property {Issue | undefined} cursor
 */

/** @type {(name: string) => string} */
const colourOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @type {(pen: CanvasRenderingContext2D, state: string) => CanvasPattern | string} */
function paintOf(pen, state) {
  const tile = html("canvas", { width: 8 * devicePixelRatio, height: 8 * devicePixelRatio });
  const tilePen = tile.getContext("2d");
  if (!tilePen || !STATES[state].hatch) return colourOf(state);
  tilePen.scale(tile.width / 8, tile.width / 8);
  [tilePen.fillStyle, tilePen.strokeStyle] = [
    colourOf(state),
    colourOf(state === "idle" ? "faint" : "hatch"),
  ];
  tilePen.fillRect(0, 0, 8, 8);
  tilePen.stroke(new Path2D(STATES[state].hatch));
  const pattern = pen.createPattern(tile, "repeat");
  pattern?.setTransform(new DOMMatrix().scale(1 / devicePixelRatio));
  return pattern ?? colourOf(state);
}

/** Returns the cycles in view that the warps spent in each state. @type {(canvas: HTMLCanvasElement, run: Run, picture: Picture) => Map<string, number>} */
export function paintTimeline(canvas, run, { warps, rowHeight, start, span, line, cursor }) {
  /** @type {Map<string, number>} */
  const spent = new Map();
  const [width, height, pen] = [canvas.clientWidth, canvas.clientHeight, canvas.getContext("2d")];
  if (!pen) return spent;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  /** @type {(cycle: number) => number} */
  const x = (cycle) => ((cycle - start) / span) * width;

  const step = Math.max(SLOT, roundStep(span, Math.max(4, width / 110)));
  [pen.font, pen.fillStyle] = ["13px system-ui, sans-serif", colourOf("faint")];
  for (let cycle = Math.ceil(start / step) * step; cycle < start + span; cycle += step) {
    pen.fillRect(x(cycle), 4, 1, AXIS - 6);
    if (x(cycle) + 4 + pen.measureText(count(cycle)).width < width)
      pen.fillText(count(cycle), x(cycle) + 4, AXIS - 8);
  }

  const paints = Object.fromEntries(Object.keys(STATES).map((state) => [state, paintOf(pen, state)]));
  const accent = colourOf("accent");
  warps.forEach(({ issues, isWhole }, row) => {
    const top = AXIS + row * rowHeight;
    /** @type {(state: string, from: number, to: number, paint?: CanvasPattern | string) => void} */
    const fill = (state, from, to, paint = paints[state]) => {
      const [first, last] = [Math.max(from, start), Math.min(to, start + span)];
      if (last <= first) return;
      spent.set(state, (spent.get(state) ?? 0) + last - first);
      // Issues stand out above the waits, so they show even where they are under a pixel wide.
      const [inset, least] = state === "issue" ? [1, width / 2000] : [rowHeight / 6, 0];
      pen.fillStyle = paint;
      pen.fillRect(x(first), top + inset, Math.max(x(last) - x(first), least), rowHeight - 2 * inset);
    };
    issues.forEach((issue, index) => {
      for (const { state, from, to } of waitsBefore(run, issue, issues[index - 1])) fill(state, from, to);
    });
    if (!isWhole) fill("idle", issues[issues.length - 1].cycle + SLOT, Infinity);
    issues.forEach(({ cycle, op }, index) => {
      // Two instructions that issue together share a slot.
      if (issues[index - 1]?.cycle !== cycle)
        fill("issue", cycle, cycle + SLOT, op.line === line ? accent : undefined);
    });
    if (cursor && issues.includes(cursor)) {
      [pen.strokeStyle, pen.lineWidth] = [accent, 2];
      pen.strokeRect(x(cursor.cycle) - 4, top - 1, x(start + SLOT) + 8, rowHeight + 2);
    }
  });
  return spent;
}
