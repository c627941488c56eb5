// Fills the page's sections. These modules are joined into one, so each import takes one line.

import { drawAccesses } from "./accesses.js";
import { count, duration, html, note } from "./dom.js";
import { drawFill } from "./fill.js";
import { drawFindings } from "./findings.js";
import { drawLanes } from "./lanes.js";
import { drawListing } from "./listing.js";
import { drawProblems } from "./problems.js";
import { drawRoofline } from "./roofline.js";
import { drawSampled } from "./sampled.js";
import { drawStreams } from "./streams.js";
import { drawTimeline } from "./timeline.js";

/** @type {(selector: string, nodes: (Node | string)[]) => void} */
const put = (selector, nodes) => document.querySelector(selector)?.replaceChildren(...nodes);

/** @type {Run} */
const shownRun = JSON.parse(document.getElementById("data")?.textContent ?? "");
const kernelList = /** @type {HTMLSelectElement} */ (document.getElementById("kernel"));

/** With no line, that of the kernel's top finding. @type {(run: Run, number: number, ptxLine?: number) => void} */
function showKernel(run, number, ptxLine) {
  const kernel = run.kernels[number];
  const line = ptxLine ?? run.findings.find((finding) => finding.kernel === number)?.ptxLine ?? null;
  const [listing, visit] = drawListing(run, kernel);
  kernelList.selectedIndex = number;
  put("#source > div", listing);
  put("#timeline > div", drawTimeline(run, kernel));
  put("#lanes > div", drawLanes(run, kernel));
  put("#accesses > div", drawAccesses(run, kernel, line));
  put("#fill > div", drawFill(run, kernel));
  put("#roofline > div", drawRoofline(run, kernel));
  put("#sampled > div", drawSampled(run, kernel));
  if (line !== null) visit(line);
}

/** @type {(run: Run) => void} */
function showRun(run) {
  const { device, kernels } = run;
  document.title = `${kernels[0]?.name ?? "A run"}${run.allKernels > 1 ? " and more" : ""} on the ${device.title}`;
  put("#title", [document.title]);
  const estimate = run.estimate === null ? "" : `. Each time, stall and cache figure is ${run.estimate}`;
  const time = run.functional ? "A functional run" : `${duration(run.us)} in all${estimate}`;
  put("#overview", [
    `${time}. Compute capability ${device.cc}, ${device.sms} SMs at ${device.mhz} MHz, ${device.gbs} GB/s. Simulated by fermisim.`,
  ]);
  put("#problems", drawProblems(run));
  put(
    "#findings > div",
    drawFindings(run, (kernel, ptxLine) => {
      showKernel(run, kernel, ptxLine);
      document.getElementById("source")?.scrollIntoView();
      /** @type {HTMLElement | null} */ (document.querySelector("#source tr.chosen"))?.focus({
        preventScroll: true,
      });
    }),
  );
  put("#streams > div", drawStreams(run));
  const cost = (/** @type {Kernel} */ kernel) =>
    run.functional ? `${count(kernel.instructions)} instructions` : `${count(kernel.cycles)} cycles`;
  put(
    "#kernel",
    kernels.map((kernel) => html("option", {}, `${kernel.name} <<<${kernel.shape}>>>, ${cost(kernel)}`)),
  );
  kernelList.addEventListener("change", () => showKernel(run, kernelList.selectedIndex));
  if (kernels.length > 0) {
    showKernel(run, run.findings.find(({ kernel }) => kernel !== null)?.kernel ?? 0);
    return;
  }
  for (const section of ["source", "timeline", "lanes", "accesses", "fill", "roofline"])
    put(`#${section} > div`, [
      note(run.errors.length > 0 ? "There is nothing to show: see the error above." : "No kernel ran."),
    ]);
  put("#sampled > div", drawSampled(run, undefined));
}

showRun(shownRun);
