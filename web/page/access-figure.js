// Draws one access with a row for each pass, so that its height is its cost.

import { LINE_BYTES, SECTOR_BYTES, WORD_BYTES, bytesMoved, isOffChip } from "./access-cost.js";
import { figure, label, svg } from "./dom.js";
import { clamp, lanesOf } from "./numbers.js";
import { hex, ranges } from "./words.js";

const [WIRES_HEIGHT, NUMBERED_CELL] = [64, 22];

/** Where its columns are, and the height of a row. `tell` shows what the reader points at. */
/** @typedef {{ left: number, cell: number, columns: number, row: number, tell: (text: string) => void }} Layout */

/** @type {(lanes: number[]) => string} */
const lanesInWords = (lanes) => (lanes.length === 1 ? `Lane ${lanes[0]}` : `Lanes ${ranges(lanes)}`);

/** The byte offsets that a pass serves for `lane`: in its line, or else in its memory. @type {(access: Access, pass: Pass, lane: number) => { offset: number, bytes: number }} */
function servedBytes({ space, addresses, bytes }, { word, start }, lane) {
  const address = addresses[lane] ?? 0;
  if (space === "local")
    return { offset: WORD_BYTES * lane + (address % WORD_BYTES), bytes: Math.min(bytes, WORD_BYTES) };
  if (word !== undefined) return { offset: address + WORD_BYTES * word, bytes: WORD_BYTES };
  return { offset: address - (start ?? 0), bytes };
}

/** A cell for each value that the pass serves. In the banks, one for each bank. @type {(access: Access, pass: Pass, y: number, layout: Layout) => SVGElement[]} */
function drawCells(access, pass, y, { left, cell, columns, row, tell }) {
  /** @type {Map<number, { lanes: number[], words: number }>} */
  const cells = new Map();
  for (const lane of lanesOf(pass.lanes)) {
    const { offset, bytes } = servedBytes(access, pass, lane);
    const [column, words] = isOffChip(access)
      ? [offset / WORD_BYTES, bytes / WORD_BYTES]
      : access.space === "shared"
        ? [Math.floor(offset / WORD_BYTES) % columns, Math.ceil(bytes / WORD_BYTES)]
        : [lane, 1];
    cells.set(column, { lanes: [...(cells.get(column)?.lanes ?? []), lane], words });
  }
  return [...cells].map(([column, { lanes, words }]) => {
    const [x, width] = [left + column * cell, words * cell];
    const addresses = [...new Set(lanes.map((lane) => hex(access.addresses[lane] ?? 0)))];
    const bank =
      access.space === "shared"
        ? `, in bank${words > 1 ? `s ${column}–${column + words - 1}` : ` ${column}`}`
        : "";
    const text = `${lanesInWords(lanes)}: ${access.bytes} byte${access.bytes > 1 ? "s" : ""} at ${addresses.join(", ")}${bank}.`;
    const gap = Math.min(1, width / 8);
    const element = svg(
      "g",
      { class: "word", role: "img", "aria-label": text },
      svg("rect", { x: x + gap, y: y + 1, width: width - 2 * gap, height: row - 2, rx: 2 * gap }),
      width >= NUMBERED_CELL
        ? label(x + width / 2, y + row / 2 + 4, `${lanes[0]}${lanes.length > 1 ? "+" : ""}`, "middle")
        : null,
    );
    element.addEventListener("pointerenter", () => tell(text));
    return element;
  });
}

/** The 32 lanes, each with a wire to its bank. @type {(access: Access, layout: Layout) => SVGElement[]} */
function drawWires({ addresses }, { left, cell, columns }) {
  const step = (cell * columns) / 32;
  const parts = addresses.flatMap((address, lane) => {
    const x = left + (lane + 0.5) * step;
    const number =
      step >= NUMBERED_CELL || lane % 4 === 0 ? [label(x, 13, `${lane}`, "middle", "faint")] : [];
    if (address === null) return number;
    const to = left + ((Math.floor(address / WORD_BYTES) % columns) + 0.5) * cell;
    const d = `M${x} 22C${x} ${WIRES_HEIGHT - 16} ${to} 38 ${to} ${WIRES_HEIGHT}`;
    return [
      ...number,
      svg("circle", { class: "lane", cx: x, cy: 22, r: 3 }),
      svg("path", { class: "wire", d }),
    ];
  });
  return [label(left - 10, 13, "lane", "end", "faint"), ...parts];
}

/** @type {(access: Access, y: number, layout: Layout) => SVGElement[]} */
function drawColumnNames(access, y, { left, cell, columns }) {
  const name = isOffChip(access) ? "byte" : access.space === "shared" ? "bank" : "lane";
  const every = isOffChip(access) ? SECTOR_BYTES / WORD_BYTES : cell >= NUMBERED_CELL ? 1 : columns / 8;
  const numbers = [...Array(columns / every).keys()].map((index) => {
    const column = index * every;
    return isOffChip(access)
      ? label(left + column * cell + 2, y, `${WORD_BYTES * column}`, "start", "faint")
      : label(left + (column + 0.5) * cell, y, `${column}`, "middle", "faint");
  });
  return [label(left - 10, y, name, "end", "faint"), ...numbers];
}

/** @type {(access: Access, op: Operation, index: number, isWide: boolean) => string} */
function passName({ space, passes, addresses }, op, index, isWide) {
  const { start, lanes, isRetry } = passes[index];
  if (start !== undefined && isWide)
    return `${index + 1}: ${space === "local" ? `word ${start / LINE_BYTES}` : hex(start)}`;
  if (start !== undefined) return `${index + 1}`;
  if (space !== "shared" && isWide) return `pass ${index + 1}: ${hex(addresses[lanesOf(lanes)[0]] ?? 0)}`;
  if (op.kind !== "atomic") return `pass ${index + 1}`;
  const first = passes.filter(({ isRetry }) => !isRetry).length;
  return isRetry
    ? `round ${index - first + 2}`
    : first === 1
      ? "round 1"
      : `${isWide ? "round 1, " : ""}pass ${index + 1}`;
}

/** The sectors that a transaction moves. @type {(pass: Pass, y: number, layout: Layout) => SVGElement[]} */
function drawSectors({ sectors }, y, { left, cell, row }) {
  const width = (SECTOR_BYTES / WORD_BYTES) * cell;
  return lanesOf(sectors ?? 0).map((sector) =>
    svg("rect", { class: "moved", x: left + sector * width, y: y + 1, width, height: row - 2 }),
  );
}

/** @type {(access: Access, op: Operation, stage: Stage, tell: (text: string) => void) => SVGElement} */
export function drawPasses(access, op, { run, width }, tell) {
  const [isShared, isWide] = [access.space === "shared", width > 700];
  const names = access.passes.map((_, index) => passName(access, op, index, isWide));
  const [left, right] = [
    16 + 7.5 * Math.max(4, ...names.map(({ length }) => length)),
    isOffChip(access) ? 44 : 2,
  ];
  const columns = isShared ? run.device.banks : 32;
  const row = clamp(Math.floor(480 / access.passes.length), 18, 30);
  const layout = { left, cell: (width - left - right) / columns, columns, row, tell };
  const top = 22 + (isShared ? WIRES_HEIGHT : 0);
  const height = access.passes.length * row;

  const rows = access.passes.map((pass, index) => {
    const y = top + index * row;
    const baseline = y + row / 2 + 4;
    return svg(
      "g",
      { class: pass.isReplay ? "pass late" : "pass" },
      label(left - 10, baseline, names[index], "end"),
      svg("rect", {
        class: "track",
        x: left,
        y: y + 1,
        width: width - left - right,
        height: row - 2,
      }),
      ...drawSectors(pass, y, layout),
      ...drawCells(access, pass, y, layout),
      isShared && pass.lanes === 0
        ? label(left + 6, baseline, "the extra pass of a 16-byte load", "start", "faint")
        : null,
      isOffChip(access) ? label(width, baseline, `${bytesMoved(pass)} B`, "end", "faint") : null,
    );
  });
  const step = isOffChip(access) ? SECTOR_BYTES / WORD_BYTES : 1;
  const edges = Array.from({ length: columns / step }, (_, index) => left + index * step * layout.cell);
  const parts = [
    ...(isShared ? drawWires(access, layout) : []),
    ...drawColumnNames(access, top - 6, layout),
    ...rows,
    svg("path", { class: "columns", d: edges.map((x) => `M${x} ${top}v${height}`).join("") }),
  ];
  return figure(width, top + height + 2, "The lanes of each pass", parts);
}
