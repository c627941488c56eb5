// Kernels and copies over time, by engine or by stream.

import { chooser, duration, figure, html, label, note, readout, roundStep, svg } from "./dom.js";
import { BLUE, ORANGE, SKY } from "./palette.js";

const [TRACK_LEFT, TRACK_WIDTH, TRACK_STEP, MOST_TRACKS] = [120, 1220, 36, 64];

/** @type {(span: Span) => string} */
const describeSpan = ({ name, stream, engine, isRange, start, end, waited }) =>
  `${name}, ${isRange ? "a range of the host's time" : `in stream ${stream} on ${engine}`}: from ${duration(start)} to ${duration(end)}.${waited ? ` It waited ${waited}.` : ""}`;

/** @type {(spans: Span[], trackOf: (span: Span) => string, detail: HTMLElement) => SVGElement} */
function drawTracks(spans, trackOf, detail) {
  const all = [...new Set(spans.map(trackOf))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const [tracks, end] = [all.slice(0, MOST_TRACKS), Math.max(1e-3, ...spans.map((span) => span.end))];
  const [scale, height, step] = [TRACK_WIDTH / end, 30 + tracks.length * TRACK_STEP, roundStep(end, 7)];
  const parts = tracks.map((name, track) => label(0, 52 + track * TRACK_STEP, name));
  for (let us = 0; us < 0.95 * end; us += step) {
    const x = TRACK_LEFT + us * scale;
    parts.push(svg("path", { class: "axis", d: `M${x} 4V${height}` }), label(x + 4, 20, duration(us)));
  }
  const shown = spans.filter((span) => tracks.includes(trackOf(span)));
  const boxes = shown.map((span, index) => {
    const [x, y] = [TRACK_LEFT + span.start * scale, 30 + tracks.indexOf(trackOf(span)) * TRACK_STEP];
    const width = Math.max(1.5, (span.end - span.start) * scale);
    const name = span.name.replace("copy to the device", "in").replace("copy to the host", "out");
    const [caption, fill] = span.isRange
      ? [span.name, SKY]
      : [`${span.stream} ${name}`, span.isKernel ? BLUE : ORANGE];
    const box = svg(
      "g",
      { class: "span", tabindex: index === 0 ? 0 : -1, role: "img", "aria-label": describeSpan(span) },
      svg("rect", {
        x,
        y,
        width,
        height: 31,
        rx: span.isKernel ? 0 : 8,
        fill,
        stroke: "#fff",
      }),
      label(
        x + 4,
        y + 21,
        caption.slice(0, Math.max(0, Math.floor((width - 5) / 9.5))),
        "start",
        span.isKernel ? "light" : "",
      ),
    );
    for (const event of ["focus", "pointerenter"])
      box.addEventListener(event, () => (detail.textContent = describeSpan(span)));
    box.addEventListener("keydown", ({ key }) =>
      boxes[index + ({ ArrowRight: 1, ArrowLeft: -1 }[key] ?? 0)]?.focus(),
    );
    return box;
  });
  if (all.length > tracks.length)
    parts.push(label(0, height + 18, `and ${all.length - tracks.length} more rows`));
  return figure(TRACK_LEFT + TRACK_WIDTH + 4, height + 22, "Kernels and copies over time", [
    ...parts,
    ...boxes,
  ]);
}

/** @type {(run: Run) => Node[]} */
export function drawStreams({ spans, functional }) {
  if (spans.length === 0) return [note(functional ? "A functional run has no times." : "Nothing ran.")];
  const [box, detail] = [
    html("div"),
    readout(
      "Point at a box, or tab to the first and use the arrow keys. Each starts with its stream's number; copies are round.",
    ),
  ];
  /** @type {(span: Span) => string} */
  const byEngine = ({ engine, row }) => (row > 0 ? `${engine} ${row + 1}` : engine);
  /** @type {((span: Span) => string)[]} */
  const groupings = [byEngine, (span) => (span.isRange ? byEngine(span) : `stream ${span.stream}`)];
  const list = chooser("Rows", ["by engine", "by stream"], 0, (index) =>
    box.replaceChildren(drawTracks(spans, groupings[index], detail)),
  );
  return [html("div", { class: "controls" }, list), box, detail];
}
