// The kernel's issue slots, and its source beside its PTX.

import { code, html, legend, markRows, note, pane, prose, put, readout } from "./dom.js";
import { sum } from "./numbers.js";
import { SLOT, stateOfStall, stateSwatch } from "./states.js";
import { count, counted, fileOf, lineInWords, numberOf, percent } from "./words.js";

/** @typedef {{ share: number, state: string, meaning: string }} Share */

const LEAST_SHARE = 0.001;

/** The largest first. @type {(run: Run, stalls: number[], slots: number) => Share[]} */
function stallShares({ stallNames, stallMeanings }, stalls, slots) {
  const shares = stalls.map((stalled, reason) => {
    return {
      share: stalled / slots,
      state: stateOfStall(stallNames[reason]),
      meaning: stallMeanings[reason],
    };
  });
  return shares.filter(({ share }) => share >= LEAST_SHARE).sort((a, b) => b.share - a.share);
}

/** @type {(share: Share) => string} */
const shareInWords = ({ share, meaning }) => `${percent(share)} ${meaning}`;

/** @type {(run: Run, kernel: Kernel, slots: number) => Node[]} */
function drawSlots(run, { issued, stalls }, slots) {
  const shares = [
    { share: issued / slots, state: "issue", meaning: "issuing" },
    ...stallShares(run, stalls, slots),
    { share: 1 - (issued + sum(stalls)) / slots, state: "idle", meaning: "with no warp to run" },
  ].filter(({ share }) => share >= LEAST_SHARE);
  const parts = shares.map((share) => {
    const part = html("i", { title: shareInWords(share) });
    part.style.flexGrow = `${1000 * share.share}`;
    part.style.background = `var(--${share.state})`;
    return part;
  });
  return [
    prose("How the kernel’s issue slots were spent, on all SMs:"),
    html("div", { class: "slots" }, ...parts),
    legend(shares.map((share) => [stateSwatch(share.state), shareInWords(share)])),
  ];
}

/** @type {(rows: Row[], slots: number) => HTMLElement[]} */
function listingRows(rows, slots) {
  const most = Math.max(1, ...rows.map(({ counts }) => sum(counts?.stalls ?? [])));
  return rows.map(({ line, text, counts }, index) => {
    const [stalled, before] = [sum(counts?.stalls ?? []), rows[index - 1]?.line ?? line];
    const heat = html(
      "td",
      { class: "number heat" },
      stalled / slots >= LEAST_SHARE ? percent(stalled / slots) : "",
    );
    heat.style.setProperty("--heat", `${(100 * stalled) / most}%`);
    const [isPtx, isNewFile] = [fileOf(line) === "PTX", fileOf(before) !== fileOf(line)];
    const isAfterGap = isNewFile || (!isPtx && numberOf(line) > numberOf(before) + 1);
    return html(
      "tr",
      { class: isAfterGap ? "gap" : "", ...(counts ? { tabindex: -1 } : {}) },
      html("td", { class: "number faint" }, `${numberOf(line)}`),
      html(
        "td",
        { class: "code" },
        isNewFile ? html("b", {}, `${fileOf(line)}\n`) : null,
        (isPtx ? text?.trim().replace(/\s+/g, " ") : text) ?? "",
      ),
      html("td", { class: "number" }, counts ? count(counts.issued) : ""),
      html("td", { class: "number" }, `${counts?.lanes ?? ""}`),
      heat,
    );
  });
}

/** A click chooses a row, and the arrow keys the next one. @type {(rows: Row[], slots: number, name: string, choose: (row: Row, isStep: boolean) => void) => [HTMLElement, HTMLElement[]]} */
function listingPane(rows, slots, name, choose) {
  const elements = listingRows(rows, slots);
  const file = fileOf(rows[0]?.line ?? "");
  const box = pane(
    ["", file === "PTX" ? file : html("span", { class: "name" }, file), "issued", "lanes", "stalls"],
    elements,
    name,
  );
  const live = elements.filter((element) => element.hasAttribute("tabindex"));
  for (const element of live)
    element.addEventListener("click", () => choose(rows[elements.indexOf(element)], false));
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = step && live[live.findIndex((element) => element.classList.contains("chosen")) + step];
    if (!next) return;
    event.preventDefault();
    next.focus({ preventScroll: true });
    choose(rows[elements.indexOf(next)], true);
  });
  return [box, elements];
}

/** @type {(run: Run, row: Row, slots: number) => (Node | string | null)[]} */
function describeRow(run, { line, counts, lowered }, slots) {
  const stalls = stallShares(run, counts?.stalls ?? [], slots).map(shareInWords);
  return [
    html("strong", {}, lineInWords(line)),
    `: ${counted(counts?.issued ?? 0, "instruction")} issued`,
    typeof counts?.lanes === "number" ? `, on ${counts.lanes} of 32 lanes.` : ".",
    stalls.length > 0 ? ` Of all issue slots: ${stalls.join(", ")}.` : null,
    ...(lowered ? [" Runs as ", code(lowered)] : []),
  ];
}

/** @type {(stage: Stage) => View} */
export function drawListing({ run, kernel, select }) {
  const { source, ptx } = kernel.listing;
  const slots = Math.max(1, (kernel.cycles / SLOT) * run.device.sms * run.device.schedulers);
  const [sourcePane, sourceRows] = listingPane(source, slots, "Source", ({ line }, isStep) =>
    select({ line }, isStep),
  );
  const [ptxPane, ptxRows] = listingPane(ptx, slots, "PTX", (row, isStep) =>
    select({ line: row.source, ptx: numberOf(row.line) }, isStep),
  );
  const [detail, missing] = [readout(""), source.find(({ text }) => text === null)];
  return {
    nodes: [
      ...(run.functional ? [] : drawSlots(run, kernel, slots)),
      source.length === 0 ? note("This PTX names no lines of a source.") : null,
      missing
        ? note(code(fileOf(missing.line)), " was not found, so only its line numbers are shown.")
        : null,
      html("div", { class: "panes" }, source.length > 0 ? sourcePane : null, ptxPane),
      detail,
    ],
    follow(selected) {
      const instruction = ptx.find(({ line }) => numberOf(line) === selected.ptx);
      markRows(sourcePane, sourceRows, (index) => source[index].line === selected.line);
      markRows(ptxPane, ptxRows, (index) =>
        instruction ? ptx[index] === instruction : ptx[index].source === selected.line,
      );
      const row = instruction ?? [...source, ...ptx].find(({ line }) => line === selected.line);
      put(detail, row ? describeRow(run, row, slots) : ["This line costs little, and is left out here."]);
    },
  };
}
