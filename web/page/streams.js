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
import { clamp, roundStep } from "./numbers.js";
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
  const room = Math.floor((width - 7) / 8);
  const shorter = room > 6 ? `${caption.slice(0, room - 1)}…` : span.isRange ? "" : `${span.stream}`;
  const fitting = [caption, shorter].find(({ length }) => length <= room);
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
    label(x + 5, y + 19, fitting ?? ""),
  );
}

/** From the first start to the last end. @type {(spans: Span[]) => [number, number]} */
const periodOf = (spans) => [
  Math.min(...spans.map(({ start }) => start)),
  Math.max(...spans.map(({ end }) => end)),
];

/** @type {(stage: Stage, trackOf: (span: Span) => string, period: [number, number], detail: HTMLElement) => SVGElement} */
function drawTracks({ run: { spans }, select, width }, trackOf, [start, end], detail) {
  const all = [...new Set(spans.map(trackOf))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const [tracks, length] = [all.slice(0, MOST_TRACKS), Math.max(1e-3, end - start)];
  const left = Math.max(TRACK_LEFT, 8 + 7.5 * Math.max(...tracks.map(({ length }) => length)));
  const [step, height] = [
    roundStep(length, Math.max(3, (width - left) / 110)),
    TRACK_TOP + tracks.length * TRACK_STEP,
  ];
  /** @type {(us: number) => number} */
  const x = (us) => left + clamp((us - start) / length, 0, 1) * (width - left - 2);
  const parts = tracks.map((name, track) => label(0, TRACK_TOP + 19 + track * TRACK_STEP, name));
  for (let us = Math.ceil(start / step) * step; us < end; us += step) {
    const time = duration(us).replace(/\.?0+ /, " ");
    parts.push(svg("path", { class: "axis", d: `M${x(us)} 2V${height}` }));
    if (x(us) + 8 * time.length < width) parts.push(label(x(us) + 4, 14, time, "start", "faint"));
  }
  const shown = spans.filter(
    (span) => tracks.includes(trackOf(span)) && span.end >= start && span.start <= end,
  );
  const boxes = shown.map((span, index) => {
    const y = TRACK_TOP + tracks.indexOf(trackOf(span)) * TRACK_STEP;
    const box = drawSpan(span, x(span.start), y, Math.max(2, x(span.end) - x(span.start)));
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
  boxes[0]?.setAttribute("tabindex", "0");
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
  const shown = { kernel: -1, trackOf: byEngine, isZoomed: false };
  const mark = () => {
    for (const span of box.querySelectorAll(".kernel"))
      span.classList.toggle("chosen", span.getAttribute("data-kernel") === `${shown.kernel}`);
  };
  /** @type {(change: Partial<typeof shown>) => void} */
  const draw = (change) => {
    const { kernel, trackOf, isZoomed } = Object.assign(shown, change);
    const own = spans.filter((span) => span.kernel === kernel);
    put(box, [
      drawTracks(
        stage,
        trackOf,
        isZoomed && own.length > 0 ? periodOf(own) : [0, periodOf(spans)[1]],
        detail,
      ),
    ]);
    mark();
  };
  const lists = [
    chooser("Rows", ["by engine", "by stream"], 0, (index) => draw({ trackOf: [byEngine, byStream][index] })),
    chooser("Time", ["all", "the selected kernel’s"], 0, (index) => draw({ isZoomed: index === 1 })),
  ];
  return {
    nodes: [
      prose(
        "Each box is a kernel or a copy on an engine, and begins with the number of its stream. Boxes above each other run at once.",
      ),
      controls(
        ...lists,
        legend([
          [swatch("accent"), "the selected kernel"],
          [swatch("other"), "another kernel"],
          [swatch("copy"), "a copy, in to the device or out"],
        ]),
      ),
      box,
      detail,
    ],
    follow({ kernel }) {
      if (shown.isZoomed && kernel !== shown.kernel) draw({ kernel });
      shown.kernel = kernel;
      mark();
    },
  };
}
