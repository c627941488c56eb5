// Each kernel's rate against its operations for a byte of DRAM, under the device's limits. Each
// precision has units of its own, so a kernel has a point for each, to be held against that roof.

import { chooser, controls, figure, html, label, note, prose, put, svg } from "./dom.js";
import { clamp } from "./numbers.js";
import { explainTerms } from "./terms.js";
import { percent, rounded } from "./words.js";

/** @typedef {keyof Kernel["roofs"]} Precision */
/** @typedef {{ name: string, unit: string, precisions: Precision[] }} Measure */
/** With no traffic to DRAM, `intensity` is infinite. @typedef {{ kernel: Kernel, precision: Precision, intensity: number, rate: number }} Point */
/** @typedef {{ at: (value: number) => number, ticks: number[] }} Scale */

/** @type {Measure[]} */
const MEASURES = [
  { name: "floating-point operations", unit: "GFLOP/s", precisions: ["double", "single", "half"] },
  { name: "thread instructions", unit: "billion a second", precisions: ["instructions"] },
];

/** The name of each roof, and the outline of its points. @type {Record<Precision, { name: string, shape: string }>} */
const ROOFS = {
  single: { name: "single precision", shape: "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0 -2 0" },
  double: { name: "double precision", shape: "M0 -1.3L1.3 0L0 1.3L-1.3 0Z" },
  half: { name: "half precision", shape: "M0 -1.2L1.2 1H-1.2Z" },
  instructions: { name: "instructions", shape: "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0 -2 0" },
};

/** Maps whole decades around `values` onto a range. @type {(values: number[], from: number, to: number) => Scale} */
function decades(values, from, to) {
  const finite = values.filter(Number.isFinite);
  const [low, high] = [
    Math.floor(Math.log10(Math.min(...finite))),
    Math.ceil(Math.log10(1.5 * Math.max(...finite))),
  ];
  const ticks = Array.from({ length: high - low + 1 }, (_, index) => 10 ** (low + index));
  return { at: (value) => from + Math.min(1, (Math.log10(value) - low) / (high - low)) * (to - from), ticks };
}

/** @type {(run: Run, measure: Measure) => Point[]} */
function pointsOf({ device, kernels }, { precisions }) {
  const all = kernels.flatMap((kernel) =>
    precisions.map((precision) => {
      const { done } = kernel.roofs[precision];
      return {
        kernel,
        precision,
        intensity: done / kernel.dramBytes,
        rate: (done * device.mhz) / kernel.cycles / 1000,
      };
    }),
  );
  return all.filter(({ kernel, rate }) => kernel.cycles > 0 && rate > 0);
}

/** @type {(device: Device, point: Point) => number} */
const roofAbove = ({ gbs }, { kernel, precision, intensity }) =>
  Math.min(kernel.roofs[precision].peak, intensity * gbs);

/** @type {(device: Device, point: Point, unit: string) => HTMLElement} */
function describePoint(device, point, unit) {
  const { kernel, precision, intensity, rate } = point;
  const [roof, isInstructions] = [roofAbove(device, point), precision === "instructions"];
  const units = isInstructions ? "the arithmetic units" : `the units for ${ROOFS[precision].name}`;
  return prose(
    svg(
      "svg",
      { class: "swatch key", viewBox: "-1.4 -1.4 2.8 2.8", "aria-hidden": "true" },
      svg("path", { d: ROOFS[precision].shape }),
    ),
    html("span", { class: "name" }, kernel.name),
    ` reaches ${rounded(rate)} ${isInstructions ? "billion thread instructions a second" : `${unit} in ${ROOFS[precision].name}`}: `,
    html("strong", {}, `${percent(rate / roof)} of its roof`),
    ` of ${rounded(roof)}, which is set by ${roof < kernel.roofs[precision].peak ? "the bandwidth of DRAM" : units}.`,
    Number.isFinite(intensity) ? null : " It moves no bytes through DRAM, so it stands at the right edge.",
    rate > roof
      ? " It is above the roof because other units, such as those for special functions, work beside them."
      : null,
  );
}

/** @type {(stage: Stage, measure: Measure, points: Point[]) => SVGElement} */
function drawPlot(
  { run: { device, kernels }, kernel: chosen, select, width },
  { name, unit, precisions },
  points,
) {
  const [left, right, top, bottom] = [width > 700 ? 68 : 50, width - 4, 32, clamp(0.75 * width, 280, 400)];
  /** @type {(precision: Precision) => boolean} */
  const hasRoof = (precision) =>
    precision === "half"
      ? points.some((point) => point.precision === precision)
      : chosen.roofs[precision].peak > 0;
  const peaks = precisions
    .filter(hasRoof)
    .map((precision) => ({ precision, peak: chosen.roofs[precision].peak }));
  const ridges = peaks.map(({ peak }) => peak / device.gbs);
  const x = decades(
    [Math.min(...ridges) / 3, 8 * Math.max(...ridges), ...points.map(({ intensity }) => intensity)],
    left,
    right,
  );
  const lowest = x.ticks[0] * device.gbs;
  const y = decades(
    [lowest, ...peaks.map(({ peak }) => peak), ...points.map(({ rate }) => rate)],
    bottom,
    top,
  );

  const every = Math.ceil((56 * x.ticks.length) / (right - left));
  const axes = [
    ...x.ticks.flatMap((tick, index) => [
      svg("path", { class: "axis", d: `M${x.at(tick)} ${top}V${bottom}` }),
      index % every === 0
        ? label(
            x.at(tick),
            bottom + 18,
            rounded(tick),
            index === x.ticks.length - 1 ? "end" : "middle",
            "faint",
          )
        : null,
    ]),
    ...y.ticks.flatMap((tick) => [
      svg("path", { class: "axis", d: `M${left} ${y.at(tick)}H${right}` }),
      label(left - 6, y.at(tick) + 4, rounded(tick), "end", "faint"),
    ]),
    label(0, 14, unit, "start", "faint"),
    label(width / 2, bottom + 40, `${name} for each byte of DRAM`, "middle", "faint"),
  ];
  const slope =
    (180 / Math.PI) * Math.atan2(y.at(10) - y.at(1), x.at(0.1 * ridges[0]) - x.at(0.01 * ridges[0]));
  /** @type {(peak: number) => string} */
  const outline = (peak) => `M${left} ${y.at(lowest)}L${x.at(peak / device.gbs)} ${y.at(peak)}H${right}`;
  const roofs = [
    ...peaks.flatMap(({ precision, peak }) => [
      svg("path", { class: "under", d: `${outline(peak)}V${bottom}H${left}` }),
      svg("path", { class: `roof ${precision}`, d: outline(peak) }),
      label(right - 4, y.at(peak) - 7, `${ROOFS[precision].name}: ${rounded(peak)}`, "end", "halo"),
    ]),
    svg(
      "text",
      { class: "halo", transform: `translate(${left} ${y.at(lowest)}) rotate(${slope})`, x: 16, y: -8 },
      `${device.gbs} GB/s`,
    ),
  ];

  /** The places of the names so far, so that none is written over another. @type {[number, number][]} */
  const named = [];
  const marks = points.map((point) => {
    const { kernel, precision, intensity, rate } = point;
    const [across, up, isChosen] = [x.at(intensity), y.at(rate), kernel === chosen];
    const isNamed = !named.some(([x, y]) => Math.abs(x - across) < 180 && Math.abs(y - up) < 18);
    if (isNamed) named.push([across, up]);
    const side = across > (left + right) / 2 ? -1 : 1;
    const mark = svg(
      "g",
      { class: `point ${precision}${isChosen ? " chosen" : ""}` },
      svg("title", {}, `${kernel.name}, ${ROOFS[precision].name}: ${rounded(rate)} ${unit}`),
      isChosen
        ? svg("path", { class: "rise", d: `M${across} ${up}V${y.at(roofAbove(device, point))}` })
        : null,
      svg("path", {
        class: "mark",
        d: ROOFS[precision].shape,
        transform: `translate(${across} ${up}) scale(${isChosen ? 8 : 6})`,
      }),
      isNamed
        ? label(across + 12 * side, up + 18, kernel.name.slice(0, 20), side < 0 ? "end" : "start", "halo")
        : null,
    );
    mark.addEventListener("click", () => select({ kernel: kernels.indexOf(kernel) }));
    return mark;
  });
  return figure(width, bottom + 46, "Roofline", [...axes, ...roofs, ...marks.reverse()]);
}

/** @type {(stage: Stage, measure: Measure) => Node[]} */
function drawMeasure(stage, measure) {
  const { run, kernel } = stage;
  /** @type {(point: Point) => number} */
  const shareOfRoof = (point) => point.rate / roofAbove(run.device, point);
  const points = pointsOf(run, measure);
  const own = points
    .filter((point) => point.kernel === kernel)
    .sort((a, b) => shareOfRoof(b) - shareOfRoof(a));
  return [
    ...own.map((point) => describePoint(run.device, point, measure.unit)),
    ...(own.length === 0
      ? [prose(html("span", { class: "name" }, kernel.name), ` has no ${measure.name}.`)]
      : []),
    drawPlot(stage, measure, [...own, ...points.filter((point) => point.kernel !== kernel)]),
  ];
}

/** @type {(stage: Stage) => View} */
export function drawRoofline(stage) {
  if (stage.run.functional) return { nodes: [note("A functional run has no times.")] };
  const [box, names] = [html("div"), MEASURES.map(({ name }) => name)];
  const hasFlops = MEASURES[0].precisions.some((precision) => stage.kernel.roofs[precision].done > 0);
  const list = chooser("Count", names, hasFlops ? 0 : 1, (index) => {
    put(box, drawMeasure(stage, MEASURES[index]));
    explainTerms(box);
  });
  const reading = note(
    "A point far below its roof is held back by something else, such as latency, or instructions that do other work. Click another kernel’s point to select it.",
  );
  return { nodes: [controls(list), box, reading] };
}
