// Runs every test in Chromium and in Firefox, on pages that are opened from `file://`.
// `FERMISIM` names the binary that writes them, and `BROWSERS` may name one browser.

import { after, before, describe } from "node:test";
import { testAccesses } from "./accesses.js";
import { testLook } from "./look.js";
import { testPictures } from "./pictures.js";
import { Reader } from "./reader.js";
import { testSafety } from "./safety.js";
import { testSelection } from "./selection.js";

/** @type {(browser: string, scheme: "light" | "dark", suites: ((reader: Reader) => void)[]) => void} */
function run(browser, scheme, suites) {
  describe(`${browser}, ${scheme}`, () => {
    const reader = new Reader(browser, scheme);
    before(() => reader.start());
    after(() => reader.stop());
    for (const suite of suites) suite(reader);
  });
}

for (const browser of (process.env.BROWSERS ?? "chromium firefox").split(" ")) {
  run(browser, "light", [testAccesses, testPictures, testSelection, testSafety, testLook]);
  run(browser, "dark", [testLook]);
}
