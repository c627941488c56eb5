// One warp's path: a row for each stretch of instructions with the same lanes.

import { html, legend, markRows, note, pane, prose, put, swatch } from "./dom.js";
import { best, lanesOf, sum } from "./numbers.js";
import { Pager } from "./pager.js";
import { exitedIn, warpsOf, workingIn } from "./sample.js";
import { explainTerms } from "./terms.js";
import { capitalised, count, counted, fileOf, numberOf, ranges, rounded } from "./words.js";

const STRETCHES_A_PAGE = 200;

/** `gone` are the lanes that have exited before it, or that the warp never had. */
/** @typedef {{ issues: Issue[], active: number, working: number, gone: number }} Stretch */

/** @type {(warp: Warp) => Stretch[]} */
function stretchesOf({ issues }) {
  /** @type {Stretch[]} */
  const stretches = [];
  let gone = ~issues[0].active;
  for (const issue of issues) {
    const [last, active, working] = [stretches.at(-1), issue.active, workingIn(issue)];
    if (last?.active === active && last.working === working) last.issues.push(issue);
    else stretches.push({ issues: [issue], active, working, gone });
    gone |= exitedIn([issue]);
  }
  return stretches;
}

/** How the warp came from one stretch to the next. @type {(before: Stretch | undefined, now: Stretch) => string} */
function changeBetween(before, { active, working, gone }) {
  if (!before) return "starts";
  if (before.active === active) return working === active ? "goes on" : "predicated";
  const line = numberOf(before.issues[before.issues.length - 1].op.line);
  const stayed = before.active & ~gone;
  if (stayed === active || stayed === 0)
    return `loses ${counted(lanesOf(before.active & gone).length, "lane")} at line ${line}`;
  if ((active & ~stayed) === 0) return `diverges at line ${line}`;
  return (active & stayed) === 0 ? "other path" : "reconverges";
}

/** @type {(stretch: Stretch) => HTMLElement} */
function drawMask({ active, working, gone }) {
  const cells = [...Array(32).keys()].map((lane) => {
    const [isOn, isGuarded, isGone] = [working, active, gone].map((mask) => (mask >>> lane) & 1);
    return html("i", { class: isOn ? "on" : isGuarded ? "guarded" : isGone ? "gone" : "waiting" });
  });
  return html(
    "div",
    { class: "mask", role: "img", "aria-label": `lanes ${ranges(lanesOf(working)) || "none"}` },
    ...cells,
  );
}

/** The line that issues most in it, and the numbers of the others in that file. @type {(stretch: Stretch) => (Node | string)[]} */
function describeLines({ issues }) {
  /** @type {Map<LineName, number>} */
  const issued = new Map();
  for (const { op } of issues) issued.set(op.line, (issued.get(op.line) ?? 0) + 1);
  const { op } = best(issues, ({ op }) => issued.get(op.line) ?? 0) ?? issues[0];
  const others = [...issued.keys()].filter((line) => line !== op.line && fileOf(line) === fileOf(op.line));
  const numbers = ranges(others.map(numberOf).sort((a, b) => a - b));
  return [
    html("span", { class: "faint" }, `${numberOf(op.line)} `),
    op.source ?? op.text ?? "",
    others.length > 0 ? html("small", {}, ` and line${others.length > 1 ? "s" : ""} ${numbers}`) : "",
  ];
}

/** @type {(stretch: Stretch, before: Stretch | undefined, isTimed: boolean) => HTMLElement} */
function stretchRow(stretch, before, isTimed) {
  return html(
    "tr",
    {},
    html("td", { class: "number faint" }, isTimed ? count(stretch.issues[0].cycle) : ""),
    html("td", { class: "change prose" }, changeBetween(before, stretch)),
    html("td", {}, drawMask(stretch)),
    html("td", { class: "number" }, `${lanesOf(stretch.working).length}`),
    html("td", { class: "number" }, count(stretch.issues.length)),
    html("td", { class: "code" }, ...describeLines(stretch)),
  );
}

/** @type {(warp: Warp, isTimed: boolean) => string} */
function describeEnd({ issues, isWhole }, isTimed) {
  const when = isTimed ? ` at cycle ${count(issues[issues.length - 1].cycle)}` : "";
  return isWhole
    ? `The sample follows this warp to its end${when}.`
    : `This warp’s sample ends${when}, before the warp does. The rest of its path was not recorded.`;
}

/** For a warp whose lanes never change: where else to look. @type {(kernel: Kernel) => string} */
function describeOthers(kernel) {
  const others = warpsOf(kernel).filter((warp) => stretchesOf(warp).length > 1);
  return others.length > 0
    ? `Here they never do, but they do in ${counted(others.length, "other warp")}, such as ${others[0].name}.`
    : "They never do in the sample, which is of one SM.";
}

/** @type {(kernel: Kernel, warp: Warp) => View} */
function drawPath(kernel, warp) {
  const isTimed = kernel.sample?.isTimed ?? false;
  const [stretches, box] = [stretchesOf(warp), html("div", { class: "path" })];
  /** @type {LineName | null} */
  let line = null;
  /** @type {(stretch: Stretch) => boolean} */
  const hasLine = ({ issues }) => issues.some(({ op }) => op.line === line);
  const mark = () => {
    const page = pager.pageOf(stretches);
    markRows(/** @type {HTMLElement} */ (box.firstChild), [...box.querySelectorAll("tr")].slice(1), (index) =>
      hasLine(page[index]),
    );
  };
  const pager = new Pager("Rows", stretches.length, STRETCHES_A_PAGE, () => {
    const scale = html(
      "div",
      { class: "mask scale" },
      ...[0, 8, 16, 24].map((lane) => html("span", {}, `${lane}`)),
    );
    const rows = pager
      .pageOf(stretches)
      .map((stretch, index) => stretchRow(stretch, stretches[pager.first + index - 1], isTimed));
    put(box, [
      pane([isTimed ? "cycle" : "", "the warp", scale, "lanes", "issued", "mostly at line"], rows, "Lanes"),
    ]);
    mark();
    explainTerms(box.closest("section") ?? box);
  });
  const lanes = warp.issues.map((issue) => lanesOf(workingIn(issue)).length).filter((on) => on > 0);
  const skipped = warp.issues.length - lanes.length;
  return {
    nodes: [
      prose(
        html("strong", { class: "name" }, capitalised(warp.name)),
        ` issues ${counted(warp.issues.length, "instruction")}${warp.isWhole ? "" : " in the sample"}, with `,
        html("strong", {}, `${rounded(sum(lanes) / Math.max(1, lanes.length))} of 32 lanes`),
        ` at work on average${skipped > 0 ? `, not counting ${count(skipped)} that no lane needs` : ""}. A new row begins whenever the lanes change.`,
        stretches.length === 1 ? ` ${describeOthers(kernel)}` : null,
      ),
      legend([
        [swatch("on"), "at work"],
        [swatch("waiting"), "waits for the other lanes"],
        [swatch("guarded"), "predicated off"],
        [swatch("gone"), "its thread has ended, or does not exist"],
      ]),
      pager.element,
      box,
      html("p", { class: `end prose ${warp.isWhole ? "" : "cut"}` }, describeEnd(warp, isTimed)),
    ],
    follow(selected) {
      line = selected.line;
      if (pager.first < 0 || !pager.pageOf(stretches).some(hasLine))
        pager.turnTo(Math.max(0, stretches.findIndex(hasLine)));
      mark();
    },
  };
}

/** @type {(stage: Stage) => View} */
export function drawLanes({ kernel }) {
  const box = html("div");
  /** @type {{ warp: Warp, view: View } | undefined} */
  let shown;
  return {
    nodes: [warpsOf(kernel).length > 0 ? box : note("No warp of this kernel was recorded.")],
    follow(selected) {
      const warp = warpsOf(kernel).find(({ key }) => key === selected.warp);
      if (warp && warp !== shown?.warp) {
        shown = { warp, view: drawPath(kernel, warp) };
        put(box, shown.view.nodes);
      }
      shown?.view.follow?.(selected);
    },
  };
}
