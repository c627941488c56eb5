// The worst access of the selected line: what it cost, why, and its picture.

import { averageCost, costOf, explainCost, isOffChip } from "./access-cost.js";
import { drawPasses } from "./access-figure.js";
import { code, controls, html, legend, note, prose, put, readout, swatch } from "./dom.js";
import { best } from "./numbers.js";
import { warpName } from "./sample.js";
import { counted, lineInWords, numberOf } from "./words.js";

/** As in `shared load`. @type {(access: Access, op: Operation) => string} */
const accessName = ({ space }, { kind }) => `${space} ${kind}`;

/** @type {(access: Access) => HTMLElement} */
function accessLegend(access) {
  const [on, other, style] = isOffChip(access)
    ? ["wanted by a lane", "moved, but not wanted", "moved"]
    : ["the first try", "had to wait", "late"];
  return legend([
    [swatch("on"), on],
    [swatch(style), other],
  ]);
}

/** @type {(stage: Stage, sample: Sample, access: Access) => Node[]} */
function drawAccess(stage, sample, access) {
  const op = sample.ops[access.pc];
  const detail = readout(
    "Point at a cell, or tap it, for its lanes and address. A number in it is a lane, and + means that others share it.",
  );
  const lanes = access.addresses.filter((address) => address !== null).length;
  return [
    html(
      "p",
      { class: "code quoted" },
      html("span", { class: "faint" }, `${numberOf(op.line)} `),
      op.source ?? op.text ?? "",
    ),
    html(
      "p",
      { class: "prose caption" },
      `This ${accessName(access, op)} of ${counted(access.bytes, "byte")} by ${lanes === 1 ? "1 lane" : `each of ${lanes} lanes`} takes `,
      html("strong", { class: "cost" }, costOf(access, op)),
      `. ${explainCost(access, op, stage.run.device)}`,
    ),
    accessLegend(access),
    drawPasses(access, op, stage, (text) => put(detail, [text])),
    note(
      `It is the worst that the sample has of `,
      code(op.text ?? `PTX line ${op.ptxLine}`),
      `, from ${warpName(sample, access)}. `,
      stage.run.functional || stage.run.estimate !== null ? null : averageCost(access, op),
    ),
    detail,
  ];
}

/** @type {(kernel: Kernel, line: LineName) => HTMLElement} */
function explainAbsence({ listing }, line) {
  const hasAccess = [...listing.source, ...listing.ptx].some((row) => row.line === line && row.hasAccess);
  const why = hasAccess
    ? " has no access in the sample: it fetches from a texture, or the sample missed it."
    : " has no load, store or atomic.";
  return prose(
    html("span", { class: "name" }, lineInWords(line)),
    why,
    " Choose another line, or an access from the list.",
  );
}

/** @type {(stage: Stage) => View} */
export function drawAccesses(stage) {
  const { kernel, select } = stage;
  const { sample } = kernel;
  if (!sample || sample.accesses.length === 0)
    return { nodes: [note("The sample has no load, store or atomic.")] };
  const { ops } = sample;
  const accesses = [...sample.accesses].sort((a, b) =>
    ops[a.pc].line.localeCompare(ops[b.pc].line, "en", { numeric: true }),
  );
  const options = accesses.map((access) => {
    const op = ops[access.pc];
    return html("option", {}, `line ${numberOf(op.line)}: ${accessName(access, op)}, ${costOf(access, op)}`);
  });
  const [list, box] = [html("select", {}, ...options), html("div")];
  list.selectedIndex = -1;
  list.addEventListener("change", () => {
    const { line, ptxLine } = ops[accesses[list.selectedIndex].pc];
    select({ line, ptx: ptxLine });
  });
  /** @type {Access | LineName | null} */
  let shown = null;
  return {
    nodes: [controls(html("label", {}, "Access ", list)), box],
    follow({ line, ptx }) {
      const ofLine = accesses.filter(({ pc }) => ops[pc].line === line);
      const exact = ofLine.filter(({ pc }) => ops[pc].ptxLine === ptx);
      // One line of PTX may make several accesses, and the reader may have picked one of those.
      const access =
        exact.find((access) => access === accesses[list.selectedIndex]) ??
        best(exact.length > 0 ? exact : ofLine, ({ passes, rounds }) => Math.max(passes.length, rounds));
      list.selectedIndex = access ? accesses.indexOf(access) : -1;
      if (shown === (access ?? line)) return;
      shown = access ?? line;
      put(box, access ? drawAccess(stage, sample, access) : [explainAbsence(kernel, line ?? "")]);
    },
  };
}
