// Kernels and copies over time, by engine or by stream.

import {
  chooser,
  controls,
  figure,
  html,
  label,
  legend,
  note,
  prose,
  put,
  readout,
  svg,
  swatch,
} from "./dom.js";
import { roundStep } from "./numbers.js";
import { duration } from "./words.js";

const [TRACK_LEFT, TRACK_TOP, TRACK_STEP, MOST_TRACKS] = [78, 24, 34, 64];

/** @type {(span: Span) => string} */
const byEngine = ({ engine, row }) => (row > 0 ? `${engine} ${row + 1}` : engine);

/** @type {(span: Span) => string} */
const byStream = (span) => (span.isRange ? byEngine(span) : `stream ${span.stream}`);

/** @type {(span: Span) => string} */
function describeSpan({ name, stream, engine, isRange, start, end, waited }) {
  const where = isRange ? "a range of the host’s time" : `in stream ${stream} on ${engine}`;
  return `${name}, ${where}: ${duration(end - start)}, from ${duration(start)}.${waited ? ` It waited ${waited}.` : ""}`;
}

/** @type {(span: Span, x: number, y: number, width: number) => SVGElement} */
function drawSpan(span, x, y, width) {
  const name = span.name.replace("copy to the device", "in").replace("copy to the host", "out");
  const caption = span.isRange ? span.name : `${span.stream} ${span.isKernel ? span.name : name}`;
  const kind = span.isRange ? "range" : span.isKernel ? "kernel" : "copy";
  return svg(
    "g",
    {
      class: `span ${kind}`,
      tabindex: -1,
      role: "img",
      "aria-label": describeSpan(span),
      "data-kernel": span.kernel ?? "",
    },
    svg("rect", {
      x,
      y,
      width,
      height: TRACK_STEP - 6,
      rx: span.isKernel ? 0 : 8,
      "stroke-width": width > 6 ? 1 : 0,
    }),
    label(x + 5, y + 19, caption.slice(0, Math.max(0, Math.floor((width - 7) / 8)))),
  );
}

/** @type {(stage: Stage, spans: Span[], trackOf: (span: Span) => string, detail: HTMLElement) => SVGElement} */
function drawTracks({ select, width }, spans, trackOf, detail) {
  const all = [...new Set(spans.map(trackOf))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const [tracks, end] = [all.slice(0, MOST_TRACKS), Math.max(1e-3, ...spans.map((span) => span.end))];
  const left = Math.max(TRACK_LEFT, 8 + 7.5 * Math.max(...tracks.map(({ length }) => length)));
  const [scale, height] = [(width - left - 2) / end, TRACK_TOP + tracks.length * TRACK_STEP];
  const parts = tracks.map((name, track) => label(0, TRACK_TOP + 19 + track * TRACK_STEP, name));
  for (let us = 0; us < end; us += roundStep(end, Math.max(4, (width - left) / 110))) {
    const x = left + us * scale;
    parts.push(svg("path", { class: "axis", d: `M${x} 2V${height}` }));
    const time = duration(us).replace(/\.?0+ /, " ");
    if (x + 8 * time.length < width) parts.push(label(x + 4, 14, time, "start", "faint"));
  }
  const shown = spans.filter((span) => tracks.includes(trackOf(span)));
  const boxes = shown.map((span, index) => {
    const y = TRACK_TOP + tracks.indexOf(trackOf(span)) * TRACK_STEP;
    const box = drawSpan(span, left + span.start * scale, y, Math.max(2, (span.end - span.start) * scale));
    const choose = () => span.kernel !== null && select({ kernel: span.kernel });
    for (const event of ["focus", "pointerenter"])
      box.addEventListener(event, () => put(detail, [describeSpan(span)]));
    box.addEventListener("click", choose);
    box.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") choose();
      boxes[index + ({ ArrowRight: 1, ArrowLeft: -1 }[key] ?? 0)]?.focus();
    });
    return box;
  });
  boxes[0].tabIndex = 0;
  const hidden = all.length - tracks.length;
  if (hidden > 0) parts.push(label(0, height + 16, `and ${hidden} more rows`));
  return figure(width, height + (hidden > 0 ? 22 : 2), "Kernels and copies over time", [...parts, ...boxes]);
}

/** @type {(stage: Stage) => View} */
export function drawStreams(stage) {
  const { spans, functional } = stage.run;
  if (spans.length === 0)
    return { nodes: [note(functional ? "A functional run has no times." : "Nothing ran.")] };
  const [box, detail] = [
    html("div"),
    readout("Point at a box, or tab to the first and use the arrow keys. A click or Enter selects a kernel."),
  ];
  let kernel = "";
  const mark = () => {
    for (const span of box.querySelectorAll(".kernel"))
      span.classList.toggle("chosen", span.getAttribute("data-kernel") === kernel);
  };
  const list = chooser("Rows", ["by engine", "by stream"], 0, (index) => {
    put(box, [drawTracks(stage, spans, [byEngine, byStream][index], detail)]);
    mark();
  });
  return {
    nodes: [
      prose(
        "Each box is a kernel or a copy on an engine, and begins with the number of its stream. Boxes above each other run at once.",
      ),
      controls(
        list,
        legend([
          [swatch("accent"), "the selected kernel"],
          [swatch("other"), "another kernel"],
          [swatch("copy"), "a copy, in to the device or out"],
        ]),
      ),
      box,
      detail,
    ],
    follow(selected) {
      kernel = `${selected.kernel}`;
      mark();
    },
  };
}
