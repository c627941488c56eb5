// What is exact on this page, and what was cut to bound its size.

import { html, put } from "./dom.js";
import { sum } from "./numbers.js";
import { warpsOf } from "./sample.js";
import { count, counted } from "./words.js";

/** @type {(kernel: Kernel, sample: Sample) => string[]} */
function describeSample(kernel, { sm, isTimed, othersEnd, accesses }) {
  const warps = warpsOf(kernel);
  const [issues, whole] = [
    sum(warps.map(({ issues }) => issues.length)),
    warps.filter(({ isWhole }) => isWhole).length,
  ];
  const which = kernel.launches > 1 ? `one of its ${count(kernel.launches)} launches` : "its one launch";
  return [
    `Warps and Lanes of ${kernel.name} are from SM ${sm}, in ${which}: the first ${counted(issues, "issue")} there. ` +
      `They cover ${counted(warps.length, "warp")}, and follow ${whole === warps.length ? "each" : count(whole)} to its end.`,
    othersEnd !== null && isTimed ? `From cycle ${count(othersEnd)} on, only block 0 was recorded.` : "",
    `Accesses has the worst that each of ${counted(new Set(accesses.map(({ pc }) => pc)).size, "instruction")} made on that SM.`,
  ];
}

/** @type {(run: Run, kernel: Kernel | undefined) => string[]} */
function factsOf(run, kernel) {
  return [
    "Findings, Source and Roofline cover every SM and every launch.",
    run.kernels.length < run.allKernels
      ? `The page has the ${run.kernels.length} longest of ${count(run.allKernels)} kernels.`
      : "",
    run.allKernels > 1 ? "Launches that fill the device differently count as different kernels." : "",
    ...(kernel?.sample ? describeSample(kernel, kernel.sample) : []),
    kernel?.listing.leftOut
      ? `The ${count(kernel.listing.leftOut)} lines of ${kernel.name} that cost least are left out.`
      : "",
    !run.functional && run.spans.length < run.allSpans
      ? `Streams has the first ${count(run.spans.length)} of ${count(run.allSpans)} kernels and copies.`
      : "",
  ].filter(Boolean);
}

/** @type {(stage: Stage) => View} */
export function drawSampled({ run }) {
  const list = html("ul");
  return {
    nodes: [list],
    follow: ({ kernel }) =>
      put(
        list,
        factsOf(run, run.kernels[kernel]).map((fact) => html("li", {}, fact)),
      ),
  };
}
