// A banner for each of the run's errors and warnings.

import { html, note, withCode } from "./dom.js";

const BANNERS_AT_FIRST = 3;

/** @type {(severity: string, problems: Problem[], all: number) => Node[]} */
function drawBanners(severity, problems, all) {
  const banners = problems.map(({ kind, lines, place, help }) => {
    const title = kind === "defect" ? "Defect" : severity;
    const details = [...lines.slice(1), place && lines[0]?.includes(place) ? null : place, help].filter(
      (line) => line !== null,
    );
    return html(
      "p",
      { class: `banner ${severity.toLowerCase()} ${kind}`, role: "alert" },
      html("strong", {}, ...withCode(`${title}: ${lines[0] ?? ""}`)),
      ...details.flatMap((line) => [html("br"), ...withCode(line)]),
    );
  });
  // The last error is the one that ended the run, so it stays in view.
  const folded = banners.splice(BANNERS_AT_FIRST - 1, Math.max(0, banners.length - BANNERS_AT_FIRST));
  const leftOut = all > problems.length ? note(`The JSON results have ${all - problems.length} more.`) : null;
  if (folded.length === 0) return banners;
  return [
    ...banners,
    html("details", {}, html("summary", {}, `and ${folded.length} more`), ...folded, leftOut),
  ];
}

/** @type {(run: Run) => Node[]} */
export function drawProblems(run) {
  return [
    ...drawBanners("Error", run.errors, run.allErrors),
    ...drawBanners("Warning", run.warnings, run.allWarnings),
  ];
}
