// The bar at the top: the selection, and a link to each section.

import { fixed, html, put } from "./dom.js";
import { warpsOf } from "./sample.js";
import { addressOf, linesOf } from "./selection.js";
import { count, fileOf, numberOf } from "./words.js";

/** @type {(id: string) => HTMLSelectElement} */
const listOf = (id) => /** @type {HTMLSelectElement} */ (fixed(`#${id}`));

/** @type {(id: string, options: [string, string][]) => void} */
function offer(id, options) {
  put(
    listOf(id),
    options.map(([value, text]) => html("option", { value }, text)),
  );
  listOf(id).disabled = options.length === 0;
}

/** @type {() => HTMLAnchorElement[]} */
const sectionLinks = () => [...fixed("nav").querySelectorAll("a")];

/** Marks the link to the section at the top of the window. @type {() => void} */
function markCurrentLink() {
  const edge = fixed("nav").getBoundingClientRect().bottom + 60;
  const links = sectionLinks();
  const current = links.find((link) => fixed(`#${link.dataset.view}`).getBoundingClientRect().bottom > edge);
  if (!current || current.getAttribute("aria-current") === "true") return;
  // In a narrow window the links scroll.
  fixed(".links").scrollLeft = current.offsetLeft - (fixed(".links").clientWidth - current.offsetWidth) / 2;
  for (const link of links) link.setAttribute("aria-current", String(link === current));
}

/** @type {() => void} */
function followScrolling() {
  markCurrentLink();
  for (const section of document.querySelectorAll("section"))
    section.classList.toggle("reached", section.getBoundingClientRect().top < innerHeight / 3);
}

/** @type {(run: Run, select: Select) => void} */
export function startBar(run, select) {
  /** @type {(kernel: Kernel) => string} */
  const cost = ({ instructions, cycles }) =>
    run.functional ? `${count(instructions)} instructions` : `${count(cycles)} cycles`;
  offer(
    "kernel",
    run.kernels.map((kernel, number) => [
      `${number}`,
      `${kernel.name}<<<${kernel.shape}>>>, ${cost(kernel)}`,
    ]),
  );
  let isKeyHeld = false;
  fixed("nav").addEventListener("keydown", ({ repeat }) => (isKeyHeld = repeat));
  fixed("nav").addEventListener("keyup", () => (isKeyHeld = false));
  listOf("kernel").addEventListener("change", () =>
    select({ kernel: listOf("kernel").selectedIndex }, isKeyHeld),
  );
  listOf("line").addEventListener("change", () => select({ line: listOf("line").value }, isKeyHeld));
  listOf("warp").addEventListener("change", () => select({ warp: listOf("warp").value }, isKeyHeld));
  for (const link of sectionLinks()) {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      select({ view: link.dataset.view });
    });
  }
  addEventListener("scroll", followScrolling, { passive: true });
}

/** @type {(kernel: Kernel | undefined) => void} */
export function fillBar(kernel) {
  const lines = kernel ? [...linesOf(kernel)] : [];
  const hasOneFile = new Set(lines.map(([line]) => fileOf(line))).size === 1;
  offer(
    "line",
    lines.map(([line, text]) => [line, `${hasOneFile ? numberOf(line) : line}: ${text.slice(0, 60)}`]),
  );
  offer("warp", kernel ? warpsOf(kernel).map(({ key, name }) => [key, name]) : []);
  // What is scrolled to must clear the bar, whose height depends on the window and the fonts.
  document.documentElement.style.setProperty("--bar", `${fixed("nav").offsetHeight}px`);
}

/** @type {(run: Run, selected: Selected) => void} */
export function followBar(run, selected) {
  listOf("kernel").selectedIndex = selected.kernel;
  listOf("line").value = selected.line ?? "";
  listOf("warp").value = selected.warp ?? "";
  for (const link of sectionLinks())
    link.href = addressOf(run, { ...selected, view: link.dataset.view ?? null });
  followScrolling();
}
