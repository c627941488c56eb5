// Shows a long list a page at a time.

import { button, html } from "./dom.js";
import { count } from "./words.js";

export class Pager {
  /**
   * @param {string} noun What the items are, as in `Warps`.
   * @param {number} total
   * @param {number} size
   * @param {() => void} onTurn
   */
  constructor(noun, total, size, onTurn) {
    this.noun = noun;
    this.total = total;
    this.size = size;
    this.onTurn = onTurn;
    /** The first item of the page. None is shown until `turnTo` is called. */
    this.first = -1;
    this.back = button("Previous", () => this.turnTo(this.first - size));
    this.forward = button("Next", () => this.turnTo(this.first + size));
    this.place = html("span");
    this.element = html("span", { class: "controls pager" }, this.place, this.back, this.forward);
    this.element.hidden = total <= size;
  }

  /** Turns to the page that has item `index`. @type {(index: number) => void} */
  turnTo(index) {
    const first = index - (index % this.size);
    if (first === this.first) return;
    const end = Math.min(this.total, first + this.size);
    this.first = first;
    this.place.textContent = `${this.noun} ${count(first + 1)} to ${count(end)} of ${count(this.total)}`;
    this.back.disabled = first === 0;
    this.forward.disabled = end === this.total;
    this.onTurn();
  }

  /** @type {<T>(items: T[]) => T[]} */
  pageOf(items) {
    return items.slice(this.first, this.first + this.size);
  }
}
