// Whatever a program is called or says, the page shows as text.

import assert from "node:assert/strict";
import { PHONE } from "./reader.js";
import { report, write } from "./reports.js";

const MARKUP = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>&amp; /*data*/ /*script*/";

/** @type {(reader: import("./reader.js").Reader) => void} */
export function testSafety(reader) {
  reader.test("markup in a program stays text, in the page and in its address", async () => {
    const long = "n".repeat(150);
    write(
      "<i>&#.cu",
      `struct img; template <class T> __global__ void ${long}(int *out) {\n  out[32 * threadIdx.x] = 1; // ${MARKUP}\n}\n` +
        `int main() { int *out; cudaMalloc(&out, 1 << 17); ${long}<img><<<64, 1024>>>(out); }`,
    );
    write("d.toml", `base = 'gtx480'\ntitle = '${MARKUP}'`);
    await reader.open(report("exec <i>&#.cu -d d.toml"), "", PHONE);
    assert.equal(await reader.text("h1"), `${long}<img> on the ${MARKUP}`);
    assert.ok((await reader.text(".findings .place")).startsWith(`${long}<img>, <i>&#.cu line 2`));
    for (const part of ["#source tr.chosen", "#accesses"])
      assert.ok((await reader.text(part)).includes(MARKUP));
    assert.deepEqual([await reader.count("img"), await reader.count("script")], [0, 2]);
    assert.ok((await reader.page.evaluate(() => document.documentElement.scrollWidth)) <= PHONE.width);

    const other = (await reader.texts("#line option")).find((text) => !text.startsWith("2:"));
    await reader.pick("#line", other ?? "another line");
    const selection = await reader.selection();
    await reader.page.reload();
    assert.deepEqual(await reader.selection(), selection);
  });
}
