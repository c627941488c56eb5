// One selection drives the page, and lives in its address.

import assert from "node:assert/strict";
import { report } from "./reports.js";

const transpose = () => report("run transpose -d gtx280");

/** An example, a kind of finding that it has, its section, and what that must then say. @type {[string, string, string, RegExp][]} */
const SHOWN = [
  ["banks", "bank_conflict", "accesses", /shared load .* takes 32 passes/],
  ["ballot", "shared_atomic_collisions", "accesses", /32 lanes name the same word/],
  ["transpose -d gtx280", "uncoalesced", "accesses", /global store .* takes 32 transactions/],
  ["divergence", "divergence", "lanes", /diverges at line 6/],
  ["registers -d 8800gtx", "registers", "fill", /limited by registers/],
  ["doubles", "double_precision", "roofline", /in double precision/],
  ["engines -d gtx480", "one_copy_engine", "streams", /copy 0/],
];

/** @type {(reader: import("./reader.js").Reader) => void} */
export function testSelection(reader) {
  const address = () =>
    reader.page.evaluate(() => Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  /** @type {(id: string) => Promise<void>} */
  const assertAtTop = async (id) => {
    const gap = (await reader.box(`#${id}`)).top - (await reader.box("nav")).bottom;
    assert.ok(gap >= 0 && gap < 40, `${id} is ${gap} below the bar`);
  };
  /** @type {(steps: number) => Promise<unknown>} */
  const travel = (steps) =>
    reader.page.evaluate(
      (steps) => new Promise((done) => (addEventListener("hashchange", () => done(0)), history.go(steps))),
      steps,
    );

  reader.test("a finding has its place, gain and advice, and Show leads to its picture", async () => {
    for (const [example, kind, section, says] of SHOWN) {
      const page = report(`run ${example}`);
      /** @type {{ kind: string, text: string, advice: string, share: number, gain?: number, line: number | null }[]} */
      const findings = page.results.findings;
      const rank = findings.findIndex((finding) => finding.kind === kind);
      assert.ok(rank >= 0, `${example} has no ${kind}`);
      const [{ text, advice, share, line }, item] = [findings[rank], `[data-rank="${rank + 1}"]`];
      await reader.open(page);
      const plain = [text, advice].map((words) => words.replaceAll("`", ""));
      assert.deepEqual(await reader.texts(`${item} :is(.text, .advice)`), plain);
      const [bar, meter] = [await reader.box(`${item} .meter i`), await reader.box(`${item} .meter`)];
      for (const shown of [
        parseFloat(await reader.text(`${item} .gain strong`)) / 100,
        bar.width / meter.width,
      ])
        assert.ok(Math.abs(shown - share) < 0.01, `${kind}: ${shown}`);

      await reader.press(`${item} > button`, "Enter");
      assert.equal(await reader.sectionAtTop(), section, kind);
      assert.match(await reader.text(`#${section}`), says);
      if (line !== null) assert.equal((await reader.selection())[1], `${line}`);
    }
  });

  reader.test("the kernel is marked in Findings and Streams, and can be chosen there", async () => {
    await reader.open(transpose());
    for (const kernel of ["transpose_tiled", "transpose_naive"]) {
      if (kernel === "transpose_tiled") await reader.pick("#kernel", kernel);
      else await reader.click('#streams .span[aria-label^="transpose_naive"]');
      const places = await reader.texts(".findings .place");
      assert.deepEqual(
        await reader.texts('.findings [aria-current="true"] .place'),
        places.filter((place) => place.startsWith(kernel)),
      );
      const marked = await reader.page.$$eval("#streams .chosen", (all) =>
        all.map((span) => span.getAttribute("aria-label")?.split(",")[0]),
      );
      assert.deepEqual(marked, [kernel]);
      assert.ok((await reader.text("#roofline .prose")).startsWith(kernel));
      assert.equal((await address()).kernel, kernel);
    }
  });

  reader.test("launches of one kernel that differ are told apart", async () => {
    for (const [key, shape] of Object.entries({ scatter: "15, 512", "scatter~2": "15, 64" })) {
      await reader.open(report("exec paths.cu -d gtx480"), `#kernel=${key}`);
      assert.ok((await reader.text("#kernel option:checked")).startsWith(`scatter<<<${shape}>>>`));
      const marked = await reader.page.$$eval("#streams .kernel", (all) =>
        all.map((span) => span.matches(".chosen")),
      );
      assert.deepEqual([marked.indexOf(true), marked.lastIndexOf(true)], key === "scatter" ? [2, 2] : [5, 5]);
    }
  });

  reader.test("Accesses follows the line, and the line follows Accesses", async () => {
    await reader.open(report("run banks"));
    await reader.click("#source .pane tbody tr:nth-child(14)");
    assert.match(await reader.text("#accesses .caption"), /^This global store .* 1 transaction\./);
    await reader.press("#source tr.chosen", "ArrowUp");
    assert.match(await reader.text("#accesses .caption"), /^This shared load .* 32 passes\./);
    await reader.pick("#line", "11:");
    assert.match(await reader.text("#accesses"), /banks.cu line 11 has no load, store or atomic/);
    await reader.pick("#accesses select", "line 10: global load");
    assert.match(await reader.text("#source tr.chosen"), /mine\[k \* ROWS\][^]*ld\.global/);
    assert.equal((await address()).line, "banks.cu:10");
  });

  reader.test("the warp is one for the bar, Warps and Lanes", async () => {
    await reader.open(report("run banks"));
    await reader.click("#timeline .names div:nth-child(3)");
    await reader.press("#warps", "ArrowDown");
    await reader.page.waitForFunction(() => location.hash.includes("warp=15.1"));
    const name = "block 15, warp 1";
    assert.deepEqual([(await reader.selection())[2], await reader.text(".names .chosen")], [name, name]);
    for (const part of ["#lanes .prose", "#timeline .readout"])
      assert.match(await reader.text(part), /^Block 15, warp 1\b/);
  });

  reader.test("a link, a reload, Back and Forward all restore the selection", async () => {
    await reader.open(transpose());
    const first = await reader.selection();
    await reader.pick("#kernel", "transpose_tiled");
    const second = await reader.selection();
    await reader.pick("#line", "16:");
    await reader.pick("#warp", "block (0,0), warp 5");
    await reader.click('nav [data-view="lanes"]');
    const last = ["transpose_tiled", "16", "block (0,0), warp 5"];
    const link = await reader.page.evaluate(() => location.hash);

    await reader.page.reload();
    await reader.settle();
    assert.deepEqual(await reader.selection(), last);
    await assertAtTop("lanes");
    await travel(-3);
    assert.deepEqual(await reader.selection(), second);
    await travel(-1);
    assert.deepEqual(await reader.selection(), first);
    await travel(4);
    assert.deepEqual(await reader.selection(), last);

    await reader.open(transpose(), link);
    assert.deepEqual([await reader.selection(), await reader.sectionAtTop()], [last, "lanes"]);
  });

  reader.test("a bad or stale address keeps what it can", async () => {
    await reader.open(report("run banks"));
    const usual = ["row_sums", "13", "block 0, warp 0"];
    /** @type {[string, string[]][]} */
    const cases = [
      ["#kernel=row_sums&line=14&warp=999.9&ptx=x", ["row_sums", "14", "block 0, warp 0"]],
      ["#kernel=gone&line=10&warp=15.1", usual],
      ["#line=other.cu:10&warp=15.1&view=constructor", ["row_sums", "13", "block 15, warp 1"]],
      ["#%E0%A4%A&=&&__proto__=1&line=-1&ptx=1e99&view=<b>", usual],
    ];
    for (const [hash, selection] of cases) {
      await reader.page.evaluate((hash) => void (location.hash = hash), hash);
      await reader.settle();
      assert.deepEqual(await reader.selection(), selection, hash);
    }
    await reader.open(report("run banks"), "#roofline");
    assert.deepEqual(await reader.selection(), usual);
    await assertAtTop("roofline");
  });
}
