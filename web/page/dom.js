// Makes elements. Strings only ever become text nodes, so nothing in a run can become markup.

/** @typedef {Node | string | null} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @type {(element: Element, children: Child[]) => void} */
export const put = (element, children) =>
  element.replaceChildren(...children.filter((child) => child !== null));

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  put(element, children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[T]}
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** An element that `page.html` has. @type {(selector: string) => HTMLElement} */
export const fixed = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {(x: number, y: number, text: string, anchor?: string, style?: string) => SVGElement} */
export const label = (x, y, text, anchor = "start", style = "") =>
  svg("text", { x, y, "text-anchor": anchor, class: style }, text);

/** It is drawn for its width, so its text is never scaled. @type {(width: number, height: number, description: string, parts: Child[]) => SVGElement} */
export const figure = (width, height, description, parts) =>
  svg(
    "svg",
    { class: "figure", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": description },
    ...parts,
  );

/** @type {(text: string) => HTMLElement} */
export const code = (text) => html("code", {}, text);

/** Text in which backticks mark code. @type {(text: string) => Child[]} */
export const withCode = (text) =>
  text.split(/`([^`]*)`/).map((part, at) => (at % 2 === 1 ? code(part) : part));

/** A paragraph whose terms get explained. @type {(...children: Child[]) => HTMLElement} */
export const prose = (...children) => html("p", { class: "prose" }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const note = (...children) => html("p", { class: "note prose" }, ...children);

/** It stays in view for as long as its section does. @type {(text: string) => HTMLElement} */
export const readout = (text) => html("p", { class: "readout", "aria-live": "polite" }, text);

/** @type {(...children: Child[]) => HTMLElement} */
export const controls = (...children) => html("div", { class: "controls" }, ...children);

/** @type {(entries: [Node, string][]) => HTMLElement} */
export const legend = (entries) =>
  html(
    "ul",
    { class: "legend prose" },
    ...entries.map(([swatch, text]) => html("li", {}, swatch, html("span", {}, text))),
  );

/** @type {(style: string) => HTMLElement} */
export const swatch = (style) => html("i", { class: `swatch ${style}` });

/** @type {(text: string, act: () => void) => HTMLButtonElement} */
export function button(text, act) {
  const element = html("button", { type: "button" }, text);
  element.addEventListener("click", act);
  return element;
}

/**
 * A labelled list. `choose` is called now, and whenever the choice changes.
 * @type {(name: string, options: string[], first: number, choose: (index: number) => void) => HTMLElement}
 */
export function chooser(name, options, first, choose) {
  const list = html("select", {}, ...options.map((text) => html("option", {}, text)));
  list.selectedIndex = first;
  list.addEventListener("change", () => choose(list.selectedIndex));
  choose(first);
  return html("label", {}, `${name} `, list);
}

/** A table that scrolls by itself. @type {(headings: Child[], rows: HTMLElement[], name: string) => HTMLElement} */
export function pane(headings, rows, name) {
  const head = html("tr", { class: "prose" }, ...headings.map((text) => html("th", { scope: "col" }, text)));
  const table = html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows));
  return html("div", { class: "pane", tabindex: 0, role: "group", "aria-label": name }, table);
}

/** Marks rows, and scrolls their pane to them if they are its first or out of view. @type {(box: HTMLElement, rows: HTMLElement[], isChosen: (index: number) => boolean) => void} */
export function markRows(box, rows, isChosen) {
  const isFirst = !box.querySelector(".chosen");
  const chosen = rows.filter((row, index) => row.classList.toggle("chosen", isChosen(index)));
  const top = box.scrollTop + (box.querySelector("thead")?.offsetHeight ?? 0);
  const bottom = box.scrollTop + box.clientHeight;
  const isInView = chosen.some((row) => row.offsetTop >= top && row.offsetTop + row.offsetHeight <= bottom);
  if (chosen.length > 0 && (isFirst || !isInView)) box.scrollTop = chosen[0].offsetTop - box.clientHeight / 3;
}
