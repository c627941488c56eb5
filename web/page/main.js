// Fills the page's sections, and has them follow the selection. The modules are joined into one, so
// no two of them may declare the same name.

import { drawAccesses } from "./accesses.js";
import { fillBar, followBar, startBar } from "./bar.js";
import { drawCounters } from "./counters.js";
import { fixed, html, note, put } from "./dom.js";
import { drawFill } from "./fill.js";
import { drawFindings } from "./findings.js";
import { drawLanes } from "./lanes.js";
import { drawListing } from "./listing.js";
import { drawProblems } from "./problems.js";
import { drawRoofline } from "./roofline.js";
import { drawSampled } from "./sampled.js";
import { addressOf, changed, selectedBy } from "./selection.js";
import { drawStreams } from "./streams.js";
import { explainTerms, startTerms } from "./terms.js";
import { drawTimeline } from "./timeline.js";
import { counted, duration, listed } from "./words.js";

/** By the id of its section. These are about the whole run, and need no kernel. @type {Record<string, (stage: Stage) => View>} */
const RUN_VIEWS = {
  findings: drawFindings,
  streams: drawStreams,
  counters: drawCounters,
  sampled: drawSampled,
};

/** These are drawn again for each kernel. @type {Record<string, (stage: Stage) => View>} */
const KERNEL_VIEWS = {
  source: drawListing,
  timeline: drawTimeline,
  lanes: drawLanes,
  accesses: drawAccesses,
  fill: drawFill,
  roofline: drawRoofline,
};

const ALL_VIEWS = { ...RUN_VIEWS, ...KERNEL_VIEWS };
const STEP_MILLISECONDS = 100;
/** In a notebook the page is a frame’s text, and has no address to change. */
const HAS_ADDRESS = location.protocol !== "about:";

/** @type {() => number} */
const contentWidth = () => fixed("#findings > div").clientWidth;

class Page {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.selected = selectedBy(run, location.hash, Object.keys(ALL_VIEWS));
    /** @type {Map<string, View>} */
    this.views = new Map();
    this.width = 0;
    this.pendingStep = 0;
  }

  /** @type {Select} */
  select = (change, isStep = false) => {
    const selected = changed(this.run, this.selected, change);
    const address = addressOf(this.run, selected);
    const isSame = address === addressOf(this.run, this.selected);
    const write = () =>
      HAS_ADDRESS && history[isStep || isSame ? "replaceState" : "pushState"]("visited", "", address);
    // Browsers refuse to change the address as often as a held key repeats.
    clearTimeout(this.pendingStep);
    if (isStep) this.pendingStep = window.setTimeout(write, STEP_MILLISECONDS);
    else write();
    this.show(selected);
    this.goToView();
  };

  /** @type {(selected: Selected) => void} */
  show(selected) {
    const { run } = this;
    const [kernel, width] = [run.kernels[selected.kernel], contentWidth()];
    const stale =
      width !== this.width ? ALL_VIEWS : selected.kernel !== this.selected.kernel ? KERNEL_VIEWS : {};
    [this.selected, this.width] = [selected, width];
    for (const [id, draw] of Object.entries(stale)) {
      const nothing =
        run.errors.length > 0 ? "There is nothing to show: see the error above." : "No kernel ran.";
      const view =
        kernel || id in RUN_VIEWS
          ? draw({ run, kernel, select: this.select, width })
          : { nodes: [note(nothing)] };
      put(fixed(`#${id} > div`), view.nodes);
      this.views.set(id, view);
    }
    if (Object.keys(stale).length > 0) fillBar(kernel);
    for (const [id, view] of this.views) {
      view.follow?.(selected);
      explainTerms(fixed(`#${id}`));
    }
    followBar(run, selected);
  }

  /** @type {() => void} */
  goToView() {
    if (this.selected.view === null) return;
    fixed(`#${this.selected.view}`).scrollIntoView();
    fixed(`#${this.selected.view} h2`).focus({ preventScroll: true });
  }

  /** Shows what the address says. @type {() => void} */
  visit() {
    clearTimeout(this.pendingStep);
    this.show(selectedBy(this.run, location.hash, Object.keys(ALL_VIEWS)));
    // After Back or a reload, the browser returns to where the reader was.
    if (history.state === null) this.goToView();
    if (HAS_ADDRESS) history.replaceState("visited", "");
  }
}

/** @type {(run: Run) => void} */
function showHeader(run) {
  const { device, kernels } = run;
  const names = [...new Set(kernels.map(({ name }) => name))];
  const subject = names.length > 2 ? `${names[0]} and other kernels` : listed(names) || "A run";
  const cores =
    device.radeon === null
      ? `Compute capability ${device.cc}, ${counted(device.sms, "SM")}`
      : `${device.radeon}, ${counted(device.sms, "SIMD")}`;
  document.title = `${subject} on the ${device.title}`;
  put(fixed("#title"), [document.title]);
  put(fixed("#overview"), [
    html("strong", {}, run.functional ? "A functional run" : `${duration(run.us)} in all`),
    `, simulated by ${run.versions}. ${cores} at ${device.mhz} MHz, DRAM at ${device.gbs} GB/s.`,
    device.radeon === null
      ? null
      : " On this page an SM is one of those, a warp is half a wavefront, and an issue slot is one slot of a bundle.",
    run.estimate === null ? null : ` Each time, stall and cache figure is ${run.estimate}.`,
    ...run.coverage.map((sentence) => html("strong", {}, ` ${sentence}.`)),
  ]);
  put(fixed("#problems"), drawProblems(run));
  explainTerms(fixed("header"));
}

const page = new Page(JSON.parse(fixed("#data").textContent ?? ""));
showHeader(page.run);
startBar(page.run, page.select);
startTerms();
page.visit();
addEventListener("hashchange", () => page.visit());
addEventListener("resize", () => contentWidth() === page.width || page.show(page.selected));
// The timeline is a canvas, which does not change its colours by itself.
for (const query of ["(prefers-color-scheme: dark)", "print"])
  matchMedia(query).addEventListener("change", () => page.show(page.selected));
