// The page can be read: on a phone, in either scheme of colours, and without knowing its terms.

import assert from "node:assert/strict";
import { DESKTOP, PHONE } from "./reader.js";
import { report } from "./reports.js";

/** Runs in the page. The texts that are too small, or too pale by the measure of WCAG. @type {() => string[]} */
function illegibleTexts() {
  /** @type {(colour: string) => number} */
  const luminance = (colour) => {
    const [red, green, blue] = (colour.match(/[\d.]+/g) ?? []).map(
      (value) => ((+value / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  /** @type {(element: Element) => string} */
  const behind = (element) => {
    const box = element.matches(":is(.word, .span) text") && element.parentElement?.querySelector("rect");
    const colour = box ? getComputedStyle(box).fill : getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") && element.parentElement ? behind(element.parentElement) : colour;
  };
  const isIllegible = (/** @type {Element} */ element) => {
    const { color, fill, fontSize } = getComputedStyle(element);
    const [a, b] = [element.matches("text") ? fill : color, behind(element)].map(
      (colour) => luminance(colour) + 0.05,
    );
    return Math.max(a / b, b / a) < 4.5 || parseFloat(fontSize) < 11;
  };
  const hasText = (/** @type {Element} */ element) =>
    element.getClientRects().length > 0 &&
    [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  return [...document.querySelectorAll("body *")]
    .filter(hasText)
    .filter(isIllegible)
    .map((element) => element.outerHTML.slice(0, 100));
}

/** Runs in the page. What sticks out at the sides, but for the bar's links, which scroll. @type {() => string[]} */
function overflowing() {
  const isOutside = (/** @type {Element} */ element) => {
    const { left, right } = element.getBoundingClientRect();
    return left < 0 || right > document.documentElement.clientWidth;
  };
  return [...document.querySelectorAll("body *:not(.links a)")]
    .filter(isOutside)
    .map((element) => element.outerHTML.slice(0, 100));
}

/** @type {(reader: import("./reader.js").Reader) => void} */
export function testLook(reader) {
  reader.test("all text is legible, and nothing sticks out at 390 pixels", async () => {
    for (const example of ["transpose -d gtx280", "ballot", "engines -d c2050"]) {
      await reader.open(report(`run ${example}`));
      assert.deepEqual(await reader.page.evaluate(illegibleTexts), []);
      await reader.page.setViewport(PHONE);
      await reader.settle();
      assert.deepEqual(
        [await reader.page.evaluate(illegibleTexts), await reader.page.evaluate(overflowing)],
        [[], []],
      );
    }
    const red = await reader.page.evaluate(() =>
      parseInt(getComputedStyle(document.body).backgroundColor.slice(4)),
    );
    assert.equal(red < 128 ? "dark" : "light", reader.scheme);
  });

  if (reader.scheme === "dark") return;

  reader.test("the bar hides no heading, and readouts stay in view", async () => {
    for (const window of [DESKTOP, PHONE]) {
      await reader.open(report("run ballot"), "", window);
      const sections = await reader.page.$$eval("section", (all) => all.map(({ id }) => id));
      for (const id of sections) {
        await reader.press(`nav [data-view="${id}"]`, "Enter");
        assert.equal(await reader.sectionAtTop(), id);
        if (!["source", "timeline", "accesses", "streams"].includes(id)) continue;
        const { top, bottom } = await reader.box(`#${id} .readout`);
        assert.ok(
          top > (await reader.box(`#${id} h2`)).bottom && bottom <= window.height + 1,
          `${id}: ${top} to ${bottom}`,
        );
      }
    }
  });

  reader.test("a readout covers nothing of a section that has not been reached", async () => {
    await reader.open(report("run divergence"));
    await reader.page.mouse.move(0, 0);
    const [panes, readout] = [await reader.box("#source .panes"), await reader.box("#source .readout")];
    assert.ok(readout.top >= panes.bottom);
  });

  reader.test("a term is explained at a tap, on focus and on hover", async () => {
    await reader.open(report("run banks"), "", PHONE);
    const meaning = async () => {
      await reader.settle();
      const { left, right, top, bottom } = await reader.box("#meaning");
      assert.ok(left >= 0 && right <= PHONE.width && top >= 0 && bottom <= PHONE.height);
      return reader.text("#meaning:not([hidden])");
    };
    await reader.page.touchscreen.tap(...(await reader.reach("#source .term")));
    assert.match(await meaning(), /^A chance to start an instruction/);
    await reader.page.touchscreen.tap(...(await reader.reach("#source h2")));
    assert.equal(await meaning(), "");
    await reader.press("#timeline h2", "Tab");
    assert.match(await meaning(), /^32 consecutive threads/);
    await reader.page.keyboard.press("Escape");
    assert.equal(await meaning(), "");
    await reader.page.mouse.move(...(await reader.reach("#roofline .term")));
    assert.match(await meaning(), /^Billions of floating-point operations/);
  });
}
