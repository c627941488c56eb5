// Counters over time: a small chart for each group, above one axis.

import { chooser, controls, figure, html, label, note, prose, put, readout, svg } from "./dom.js";
import { clamp, roundStep } from "./numbers.js";
import { duration } from "./words.js";

const [CHART_LEFT, CHART_TOP, CHART_HEIGHT, CHART_STEP] = [44, 50, 64, 102];

/**
 * A chart's `lines` are columns of the series, with their names. `top` is the most that can be.
 * @typedef {{ title: string, lines: [string, string][], top?: (device: Device) => number, scale?: number }} Chart
 * @type {Chart[]}
 */
const CHARTS = [
  { title: "Warp instructions a cycle", lines: [["issue_rate", ""]] },
  { title: "Warps on an SM", lines: [["resident_warps", ""]], top: ({ maxWarps }) => maxWarps },
  {
    title: "Hits, %",
    lines: [
      ["l1_hit_rate", "L1"],
      ["l2_hit_rate", "L2"],
      ["texture_hit_rate", "texture"],
    ],
    top: () => 100,
    scale: 100,
  },
  {
    title: "DRAM, GB/s",
    lines: [
      ["dram_read_gbs", "read"],
      ["dram_write_gbs", "written"],
    ],
    top: ({ gbs }) => gbs,
  },
  { title: "Memory requests under way", lines: [["requests", ""]] },
  {
    title: "Queues",
    lines: [
      ["sm_queue", "in SMs"],
      ["partition_queue", "at partitions"],
      ["dram_queue", "at DRAM"],
    ],
  },
];

/** @type {(value: number) => string} */
const brief = (value) =>
  (value >= 100 ? Math.round(value) : Number(value.toPrecision(2))).toLocaleString("en");

/** Those of a chart's lines that have any value. @type {(series: Series, chart: Chart) => [string, string][]} */
const linesWithValues = (series, { lines }) =>
  lines.filter(([column]) => series[column].some((value) => value !== null));

/** @type {(series: Series, step: number) => string} */
function describeStep(series, step) {
  const values = CHARTS.map((chart) => {
    const known = chart.lines.filter(([column]) => series[column][step] !== null);
    const parts = known.map(([column, name]) =>
      `${brief((series[column][step] ?? 0) * (chart.scale ?? 1))} ${name}`.trim(),
    );
    return parts.length > 0 ? ` ${chart.title}: ${parts.join(", ")}.` : "";
  });
  return `At ${duration(series.start_us[step])}.${values.join("")}`;
}

/** Steps, which break off where nothing was measured. @type {(series: Series, steps: number[], x: (us: number) => number, y: (step: number) => number | null) => string} */
function staircase({ start_us: starts, end_us: ends }, steps, x, y) {
  const parts = steps.map((step, place) => {
    if (y(step) === null) return "";
    const goesOn = place > 0 && y(step - 1) !== null && x(starts[step]) - x(ends[step - 1]) < 1;
    return `${goesOn ? "L" : "M"}${x(starts[step]).toFixed(1)} ${y(step)?.toFixed(1)}H${x(ends[step]).toFixed(1)}`;
  });
  return parts.join("");
}

/** @type {(stage: Stage, chart: Chart, top: number, steps: number[], x: (us: number) => number) => SVGElement[]} */
function drawChart({ run: { series, device }, width }, chart, top, steps, x) {
  const [lines, scale, bottom] = [linesWithValues(series, chart), chart.scale ?? 1, top + CHART_HEIGHT];
  const highest =
    scale * Math.max(...lines.flatMap(([column]) => steps.map((step) => series[column][step] ?? 0)));
  const unit = roundStep(highest || 1, 5);
  const most = Math.max(chart.top?.(device) ?? Math.ceil((highest || 1) / unit) * unit, highest);
  const keys = lines.map(([, name], index) =>
    svg("tspan", { class: `line-${index}`, dx: 10 }, name && `${"—╌┈"[index]} ${name}`),
  );
  const paths = lines.map(([column], index) => {
    /** @type {(step: number) => number | null} */
    const y = (step) => {
      const value = series[column][step];
      return value === null ? null : bottom - ((value * scale) / most) * CHART_HEIGHT;
    };
    return svg("path", {
      class: `curve line-${index}`,
      "data-counter": column,
      d: staircase(series, steps, x, y),
    });
  });
  return [
    svg(
      "text",
      { x: 0, y: top - 12, class: "halo" },
      svg("tspan", { "font-weight": 600 }, chart.title),
      ...keys,
    ),
    svg("path", { class: "axis", d: `M${CHART_LEFT} ${top}H${width}M${CHART_LEFT} ${bottom}H${width}` }),
    label(CHART_LEFT - 5, top + 7, brief(most), "end", "faint"),
    label(CHART_LEFT - 5, bottom + 2, "0", "end", "faint"),
    ...paths,
  ];
}

/** @type {(stage: Stage, period: [number, number], kernel: number, detail: HTMLElement) => SVGElement} */
function drawCharts(stage, [start, end], kernel, detail) {
  const { run, width } = stage;
  const { series } = run;
  const charts = CHARTS.filter((chart) => linesWithValues(series, chart).length > 0);
  const [length, height] = [Math.max(1e-3, end - start), CHART_TOP + charts.length * CHART_STEP - 30];
  /** @type {(us: number) => number} */
  const x = (us) => CHART_LEFT + clamp((us - start) / length, 0, 1) * (width - CHART_LEFT - 2);
  const steps = [...series.start_us.keys()].filter(
    (step) => series.end_us[step] > start && series.start_us[step] < end,
  );
  const parts = run.spans
    .filter((span) => span.kernel === kernel)
    .map((span) =>
      svg("rect", { class: "under", x: x(span.start), y: 20, width: x(span.end) - x(span.start), height }),
    );
  const tick = roundStep(length, Math.max(3, width / 130));
  for (let us = Math.ceil(start / tick) * tick; us < end; us += tick) {
    const time = duration(us).replace(/\.?0+ /, " ");
    parts.push(svg("path", { class: "axis", d: `M${x(us)} 2V18` }));
    if (x(us) + 8 * time.length < width) parts.push(label(x(us) + 4, 14, time, "start", "faint"));
  }
  parts.push(
    ...charts.flatMap((chart, row) => drawChart(stage, chart, CHART_TOP + row * CHART_STEP, steps, x)),
  );
  const cursor = svg("path", { class: "rise" });
  const picture = figure(width, height, "Counters over time", [...parts, cursor]);
  let place = -1;
  /** @type {(wanted: number) => void} */
  const point = (wanted) => {
    place = clamp(wanted, 0, steps.length - 1);
    const step = steps[place];
    if (step === undefined) return;
    cursor.setAttribute("d", `M${x((series.start_us[step] + series.end_us[step]) / 2)} 20V${height}`);
    put(detail, [describeStep(series, step)]);
  };
  picture.setAttribute("tabindex", "0");
  picture.addEventListener("pointermove", ({ clientX }) => {
    const offset = clientX - picture.getBoundingClientRect().left;
    point(steps.filter((step) => x(series.end_us[step]) < offset).length);
  });
  picture.addEventListener("keydown", ({ key }) => {
    const move = { ArrowRight: 1, ArrowLeft: -1 }[key];
    if (move) point(place + move);
  });
  return picture;
}

/** @type {(stage: Stage) => View} */
export function drawCounters(stage) {
  const { series, spans, functional } = stage.run;
  if (series.start_us.length === 0)
    return { nodes: [note(functional ? "A functional run has no times." : "No kernel was timed.")] };
  const [box, detail] = [html("div"), readout("Point at the charts, or tab to them and use the arrow keys.")];
  const shown = { kernel: -1, isZoomed: false };
  /** @type {(change: Partial<typeof shown>) => void} */
  const draw = (change) => {
    const { kernel, isZoomed } = Object.assign(shown, change);
    const own = isZoomed ? spans.find((span) => span.kernel === kernel) : undefined;
    const [start, end] = [own?.start ?? series.start_us[0], own?.end ?? Math.max(...series.end_us)];
    put(box, [drawCharts(stage, [start, end], kernel, detail)]);
  };
  return {
    nodes: [
      prose(
        "These are means over short steps of time, for the whole device. The selected kernel’s launches are shaded, and the lines break off where no timed kernel ran.",
      ),
      controls(
        chooser("Time", ["all", "the selected kernel’s first launch"], 0, (index) =>
          draw({ isZoomed: index === 1 }),
        ),
      ),
      box,
      detail,
    ],
    follow: ({ kernel }) => kernel === shown.kernel || draw({ kernel }),
  };
}
