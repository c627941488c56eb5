// One SM's warps over time, a row for each. It zooms, and a click or the arrow keys choose an issue.

import { button, code, controls, html, legend, note, prose, put, readout, swatch } from "./dom.js";
import { best, clamp, lanesOf, sum } from "./numbers.js";
import { Pager } from "./pager.js";
import { blockName, warpsOf, workingIn } from "./sample.js";
import { SLOT, STATES, stateSwatch, waitsBefore } from "./states.js";
import { explainTerms } from "./terms.js";
import { AXIS, paintTimeline } from "./timeline-canvas.js";
import { capitalised, count, counted, lineInWords, listed, percent } from "./words.js";

const [MOST_ROWS, NARROWEST, DRAG_PIXELS] = [48, 32, 4];

/** @type {(run: Run, warp: Warp, index: number) => (Node | string)[]} */
function describeIssue(run, { name, issues }, index) {
  const issue = issues[index];
  const waits = waitsBefore(run, issue, issues[index - 1]).map(({ state, from, to }) => {
    const hasOperands = from >= issue.ready;
    const what = hasOperands
      ? STATES[state].name.replace("waits", "waiting")
      : run.stallMeanings[issue.reason];
    return `${counted(to - from, "cycle")} ${what}`;
  });
  return [
    html("strong", {}, `${capitalised(name)}, cycle ${count(issue.cycle)}`),
    `: ${lineInWords(issue.op.line)}, `,
    code(issue.op.text ?? `PTX line ${issue.op.ptxLine}`),
    `, on ${counted(lanesOf(workingIn(issue)).length, "lane")}.`,
    waits.length > 0 ? ` Before it: ${listed(waits)}.` : "",
  ];
}

class Timeline {
  /**
   * @param {Stage} stage
   * @param {Sample} sample
   */
  constructor({ run, kernel, select }, sample) {
    this.run = run;
    this.sample = sample;
    this.select = select;
    this.warps = warpsOf(kernel);
    this.end = Math.max(NARROWEST, ...this.warps.map(({ issues }) => issues[issues.length - 1].cycle + SLOT));
    /** The cycles in view. */
    this.start = 0;
    this.span = this.end;
    /** The chosen warp, and the chosen issue of that. */
    this.row = -1;
    this.index = 0;
    /** @type {LineName | null} */
    this.line = null;

    const rows = Math.min(this.warps.length, MOST_ROWS - (MOST_ROWS % kernel.fill.warps) || MOST_ROWS);
    this.rowHeight = clamp(Math.floor(480 / rows), 14, 28);
    this.pager = new Pager("Warps", this.warps.length, rows, () => this.showPage());
    this.names = html("div", { class: "names" });
    this.names.style.cssText = `padding-top: ${AXIS}px; line-height: ${this.rowHeight}px`;
    this.canvas = html("canvas", {
      id: "warps",
      tabindex: 0,
      role: "application",
      "aria-label": "Warps against cycles",
    });
    this.canvas.style.height = `${AXIS + rows * this.rowHeight + 2}px`;
    this.range = html("span", { id: "range" });
    this.key = html("div");
    this.detail = readout("");
    this.listenToKeys();
    this.listenToPointer();
  }

  /** Names the page's rows, and fits the view to the time in which all were recorded. @type {() => void} */
  showPage() {
    const warps = this.pager.pageOf(this.warps);
    const names = warps.map(({ key, issues: [{ block, warp }] }) => {
      const [b, w] = [
        ["b", "lock "],
        ["w", "arp "],
      ].map(([initial, rest]) => [initial, html("span", {}, rest)]);
      const name = html(
        "div",
        { class: warp === 0 ? "first" : "" },
        ...b,
        `${blockName(this.sample, block)}, `,
        ...w,
        `${warp}`,
      );
      name.addEventListener("click", () => this.select({ warp: key }));
      return name;
    });
    put(this.names, names);
    const start = Math.min(...warps.map(({ issues }) => issues[0].ready));
    const end = Math.max(...warps.map(({ issues }) => issues[issues.length - 1].cycle + SLOT));
    const hasOthers = warps.some(({ issues }) => issues[0].block !== 0);
    this.view(start, Math.min(end, (hasOthers && this.sample.othersEnd) || end) - start);
  }

  /** Keeps its issue if that agrees with the selection, and else goes to the one that does and waited longest. @type {(selected: Selected) => void} */
  follow({ warp, line, ptx }) {
    const row = this.warps.findIndex(({ key }) => key === warp);
    const { issues } = this.warps[row];
    /** @type {(issue: Issue) => boolean} */
    const agrees = ({ op }) => op.line === line && (ptx === null || op.ptxLine === ptx);
    const hasMoved = row !== this.row || !agrees(issues[this.index]);
    this.line = line;
    if (hasMoved) {
      /** @type {(index: number) => number} */
      const wait = (index) => issues[index].cycle - (issues[index - 1] ?? issues[0]).cycle;
      const candidates = [...issues.keys()].filter((index) => agrees(issues[index]));
      const early = candidates.filter((index) => issues[index].cycle < (this.sample.othersEnd ?? Infinity));
      [this.row, this.index] = [row, best(early, wait) ?? candidates[0] ?? 0];
      this.reveal();
    }
    this.draw();
    put(this.detail, describeIssue(this.run, this.warps[row], this.index));
  }

  /** Brings the chosen issue into view. @type {() => void} */
  reveal() {
    this.pager.turnTo(this.row);
    const { cycle } = this.warps[this.row].issues[this.index];
    if (cycle < this.start || cycle + SLOT > this.start + this.span)
      this.view(cycle - this.span / 2, this.span);
  }

  /** @type {(row: number, index: number, isStep: boolean) => void} */
  choose(row, index, isStep) {
    const { key, issues } = this.warps[row];
    [this.row, this.index] = [row, clamp(index, 0, issues.length - 1)];
    const { line, ptxLine } = issues[this.index].op;
    this.reveal();
    this.select({ warp: key, line, ptx: ptxLine }, isStep);
  }

  /** Chooses the issue that ends the wait at `cycle`. @type {(row: number, cycle: number, isStep: boolean) => void} */
  chooseAt(row, cycle, isStep) {
    const inside = clamp(row, 0, this.warps.length - 1);
    const index = this.warps[inside].issues.findIndex((issue) => issue.cycle + SLOT > cycle);
    this.choose(inside, index < 0 ? Infinity : index, isStep);
  }

  /** @type {(start: number, span: number) => void} */
  view(start, span) {
    this.span = clamp(span, NARROWEST, this.end);
    this.start = clamp(start, 0, this.end - this.span);
    this.draw();
  }

  /** Keeps `cycle` where it is: by default the chosen issue, if that is in view. @type {(factor: number, cycle?: number) => void} */
  zoom(factor, cycle) {
    const chosen = this.warps[this.row].issues[this.index].cycle;
    const isInView = chosen >= this.start && chosen <= this.start + this.span;
    const still = cycle ?? (isInView ? chosen : this.start + this.span / 2);
    const span = Math.max(NARROWEST, this.span * factor);
    this.view(still - ((still - this.start) * span) / this.span, span);
  }

  /** @type {() => void} */
  listenToKeys() {
    const cycle = () => this.warps[this.row].issues[this.index].cycle;
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.choose(this.row, this.index - 1, true),
      ArrowRight: () => this.choose(this.row, this.index + 1, true),
      ArrowUp: () => this.chooseAt(this.row - 1, cycle(), true),
      ArrowDown: () => this.chooseAt(this.row + 1, cycle(), true),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      Home: () => this.view(0, this.end),
    };
    this.canvas.addEventListener("keydown", (event) => {
      if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
  }

  /** @type {() => void} */
  listenToPointer() {
    const { canvas } = this;
    /** @type {(pixels: number) => number} */
    const cyclesIn = (pixels) => (pixels / canvas.clientWidth) * this.span;
    let press = { x: 0, start: 0, isDrag: false };
    canvas.addEventListener(
      "pointerdown",
      ({ clientX }) => (press = { x: clientX, start: this.start, isDrag: false }),
    );
    canvas.addEventListener("pointermove", ({ buttons, clientX }) => {
      if (buttons !== 1) return;
      press.isDrag ||= Math.abs(clientX - press.x) > DRAG_PIXELS;
      if (press.isDrag) this.view(press.start - cyclesIn(clientX - press.x), this.span);
    });
    canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      const row = clamp(Math.floor((offsetY - AXIS) / this.rowHeight), 0, this.pager.size - 1);
      if (!press.isDrag) this.chooseAt(this.pager.first + row, this.start + cyclesIn(offsetX), false);
    });
    /** @type {(event: WheelEvent) => void} */
    const zoomByWheel = (event) => {
      if (document.activeElement !== canvas) return;
      event.preventDefault();
      this.zoom(event.deltaY > 0 ? 1.25 : 0.8, this.start + cyclesIn(event.offsetX));
    };
    canvas.addEventListener("wheel", zoomByWheel, { passive: false });
  }

  /** @type {() => void} */
  draw() {
    const { start, span, rowHeight, line, pager } = this;
    const [warps, cursor] = [pager.pageOf(this.warps), this.warps[this.row].issues[this.index]];
    const spent = paintTimeline(this.canvas, this.run, { warps, rowHeight, start, span, line, cursor });
    [...this.names.children].forEach((name, row) =>
      name.classList.toggle("chosen", pager.first + row === this.row),
    );
    this.range.textContent = `Cycles ${count(start)} to ${count(start + span)}`;

    const recorded = sum([...spent.values()]) - (spent.get("idle") ?? 0);
    const entries = Object.entries(STATES).flatMap(([state, { name }]) => {
      const share = state === "idle" ? "" : `${percent((spent.get(state) ?? 0) / recorded)} `;
      return spent.has(state) ? [/** @type {[Node, string]} */ ([stateSwatch(state), share + name])] : [];
    });
    put(this.key, [legend([...entries, [swatch("accent"), "issues of the selected line"]])]);
    explainTerms(this.key.closest("section") ?? this.key);
  }
}

/** @type {(stage: Stage) => View} */
export function drawTimeline(stage) {
  const { run, kernel } = stage;
  if (run.functional) return { nodes: [note("A functional run has no cycles.")] };
  if (!kernel.sample?.isTimed || warpsOf(kernel).length === 0)
    return {
      nodes: [
        note("No launch of this kernel was timed from its start. Run it without ", code("--sample"), "."),
      ],
    };
  const timeline = new Timeline(stage, kernel.sample);
  return {
    nodes: [
      prose(
        `Each row is a warp on SM ${kernel.sample.sm}, and time runs to the right. While one warp waits, the others can issue.`,
      ),
      controls(
        button("Zoom in", () => timeline.zoom(0.5)),
        button("Zoom out", () => timeline.zoom(2)),
        button("All", () => timeline.view(0, timeline.end)),
        button("Earlier", () => timeline.view(timeline.start - timeline.span / 2, timeline.span)),
        button("Later", () => timeline.view(timeline.start + timeline.span / 2, timeline.span)),
        timeline.range,
        timeline.pager.element,
      ),
      timeline.key,
      html("div", { class: "timeline" }, timeline.names, timeline.canvas),
      note(
        "The shares are of the warps’ time in view. Click to choose an issue, and drag to move. After a click, the arrow keys step, and +, − and the wheel zoom.",
      ),
      timeline.detail,
    ],
    follow: (selected) => timeline.follow(selected),
  };
}
