// The findings, each with what fixing it would save, and the way to its picture.

import { button, fixed, html, note, withCode } from "./dom.js";
import { mostDivergent, warpKey } from "./sample.js";
import { lineInWords, percent } from "./words.js";

const FINDINGS_AT_FIRST = 5;

/** The kinds that each section explains. Source explains any other. @type {Record<string, string[]>} */
const EXPLAINED_BY = {
  accesses: [
    "bank_conflict",
    "shared_atomic_collisions",
    "shared_atomics",
    "constant_divergence",
    "atomic_contention",
    "uncoalesced",
    "local_memory",
    "complete_path",
  ],
  lanes: ["divergence", "partial_warps"],
  timeline: [
    "memory_queues",
    "memory_latency",
    "dependencies",
    "short_blocks",
    "short_clauses",
    "barriers",
    "load_store_throughput",
  ],
  fill: ["registers", "shared_capacity", "small_blocks", "large_blocks", "small_grid", "tail"],
  roofline: ["double_precision", "bandwidth"],
  streams: ["serial_copies", "one_copy_engine", "launch_overhead", "page_migration"],
};

/** @type {(finding: Finding) => string} */
function viewFor({ kind, kernel }) {
  // A kernel that the page leaves out is still among the streams.
  if (kernel === null) return "streams";
  return Object.keys(EXPLAINED_BY).find((view) => EXPLAINED_BY[view].includes(kind)) ?? "source";
}

/** Its kernel and line, with the warp that shows it best. @type {(run: Run, finding: Finding) => Partial<Selected>} */
function selectionFor(run, finding) {
  const [{ kernel: number, line, ptxLine: ptx }, view] = [finding, viewFor(finding)];
  if (number === null) return { view };
  const [kernel, selection] = [run.kernels[number], { kernel: number, line, ptx, view }];
  if (view === "lanes") return { ...selection, warp: mostDivergent(kernel, line)?.key };
  const access = kernel.sample?.accesses.find(({ pc }) => kernel.sample?.ops[pc].ptxLine === ptx);
  return view === "accesses" && access ? { ...selection, warp: warpKey(access) } : selection;
}

/** @type {(run: Run, finding: Finding, select: Select) => HTMLElement} */
function drawFinding(run, finding, select) {
  const { text, advice, gain, name, kernel, line, otherLines } = finding;
  const hasNamesake = kernel !== null && run.kernels.filter((other) => other.name === name).length > 1;
  const place =
    [hasNamesake ? `${name}<<<${run.kernels[kernel].shape}>>>` : name, line && lineInWords(line)]
      .filter(Boolean)
      .join(", ") || "the whole run";
  const bar = html("i");
  bar.style.width = `${100 * gain}%`;
  const section = fixed(`nav [data-view=${viewFor(finding)}]`).textContent;
  return html(
    "li",
    {},
    html(
      "div",
      {},
      html("p", { class: "place" }, place, otherLines > 0 ? `, and ${otherLines} more like it` : ""),
      html("p", { class: "text prose" }, ...withCode(text)),
      html("p", { class: "advice prose" }, ...withCode(advice)),
    ),
    html(
      "div",
      { class: "gain" },
      html("p", {}, "A fix saves about ", html("strong", {}, percent(gain))),
      html("div", { class: "meter" }, bar),
      html("p", {}, name === null ? "of the run’s time" : "of the kernel’s time"),
    ),
    button(`Show in ${section}`, () => select(selectionFor(run, finding))),
  );
}

/** @type {(stage: Stage) => View} */
export function drawFindings({ run, select }) {
  if (run.findings.length === 0) {
    const why = run.functional
      ? "A functional run has no cycles to save."
      : run.partial
        ? "What a fix would save can only be told of launches that ran to their end."
        : "No fix was found that would save much time.";
    return {
      nodes: [
        note(run.kernels.length === 0 && run.errors.length > 0 ? "The run failed before it had any." : why),
      ],
    };
  }
  const items = run.findings.map((finding) => drawFinding(run, finding, select));
  const [first, rest] = [items.slice(0, FINDINGS_AT_FIRST), items.slice(FINDINGS_AT_FIRST)];
  const more = html("ol", { class: "findings" }, ...rest);
  items.forEach((item, index) => (item.dataset.rank = `${index + 1}`));
  return {
    nodes: [
      html("ol", { class: "findings" }, ...first),
      rest.length > 0 ? html("details", {}, html("summary", {}, `and ${rest.length} more`), more) : null,
    ],
    follow(selected) {
      run.findings.forEach(({ kernel }, index) => {
        items[index].setAttribute("aria-current", String(kernel === selected.kernel));
      });
    },
  };
}
