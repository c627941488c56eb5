// Lanes, Warps, Occupancy, Roofline and Streams show what the run did.

import assert from "node:assert/strict";
import { lineWith, report, write } from "./reports.js";

const paths = () => report("exec paths.cu -d gtx480");

/** @type {(reader: import("./reader.js").Reader) => void} */
export function testPictures(reader) {
  /** Each row of Lanes: what happened, and its lanes that work, wait and are gone. @type {() => Promise<string[]>} */
  const path = () =>
    reader.page.$$eval("#lanes tbody tr", (rows) =>
      rows.map((row) => {
        const lanes = [".on", ".waiting", ".gone"].map((state) => row.querySelectorAll(state).length);
        return `${row.querySelector(".change")?.textContent?.replace(/ at line \d+/, "")} ${lanes.join("/")}`;
      }),
    );

  reader.test("each side of a branch is beside its own code", async () => {
    await reader.open(report("run divergence"));
    assert.deepEqual(await path(), [
      "starts 32/0/0",
      "diverges 16/16/0",
      "other path 16/16/0",
      "reconverges 32/0/0",
    ]);
    const sides = await reader.page.$$eval("#lanes tbody tr", (rows) =>
      rows
        .slice(1, 3)
        .map(
          (row) =>
            `${row.querySelector("i")?.className}: ${row.querySelector(".code")?.textContent?.match(/<<|>>/)}`,
        ),
    );
    // Lane 0 is even, and even elements are shifted left.
    assert.deepEqual(sides.sort(), ["on: <<", "waiting: >>"]);
    assert.match(await reader.text("#lanes .end"), /^The sample follows this warp to its end at cycle/);
  });

  reader.test("lanes that have ended, or never were, do not look like divergence", async () => {
    await reader.open(paths(), "#kernel=nested&warp=0.0");
    const split = ["diverges 12/12/8", "other path 12/12/8", "reconverges 24/0/8"];
    const changes = async () => (await path()).filter((row) => !/^(predicated|goes on)/.test(row));
    assert.deepEqual(await changes(), ["starts 32/0/0", "loses 8 lanes 24/0/8", ...split]);
    assert.ok(
      (await reader.text("#lanes .change")).includes(`loses 8 lanes at line ${lineWith("paths.cu", "exit")}`),
    );
    await reader.pick("#warp", "block 0, warp 1");
    assert.deepEqual(await changes(), [
      "starts 8/0/24",
      "diverges 4/4/24",
      "other path 4/4/24",
      "reconverges 8/0/24",
    ]);
  });

  reader.test("Lanes and Warps say where the sample ends", async () => {
    await reader.open(paths(), "#kernel=endless");
    assert.match(await reader.text("#lanes .end"), /sample ends at cycle [\d,]+, before the warp does/);
    assert.match(await reader.text("#lanes .prose"), /instructions in the sample, with 32 of 32 lanes/);
    assert.match(await reader.text("#sampled"), /the first 16,000 issues.*follow 0 to/);
    await reader.open(report("run doubles"));
    await reader.click("#timeline .controls button:nth-of-type(3)");
    assert.match(await reader.text("#timeline .legend"), /not in the sample/);
  });

  reader.test("waits for the memory queue are named, and only where it is full", async () => {
    await reader.open(paths(), "#kernel=scatter");
    const share = (await reader.text("#timeline .legend")).match(/(\d+)% waits for room in the memory queue/);
    assert.ok(Number(share?.[1]) > 80, `${share}`);
    await reader.click("#warps");
    assert.match(
      await reader.text("#timeline .readout"),
      /st\.global.* cycles waiting for room in the memory queue/,
    );
    await reader.pick("#kernel", "nested");
    assert.doesNotMatch(await reader.text("#timeline .legend"), /memory queue/);
  });

  reader.test("rows are named by block and warp, and the timeline zooms", async () => {
    await reader.open(paths(), "#kernel=cached");
    assert.deepEqual((await reader.texts("#timeline .names div")).slice(0, 2), [
      "block (0,0), warp 0",
      "block (5,1), warp 0",
    ]);
    const picture = () => reader.page.$eval("canvas", (canvas) => canvas.toDataURL());
    const [range, before] = [await reader.text("#range"), await picture()];
    await reader.click("#timeline .controls button");
    assert.ok((await reader.text("#range")) !== range && (await picture()) !== before);
    await reader.press("#warps", "-");
    assert.equal(await reader.text("#range"), range);
  });

  reader.test("Occupancy knows how much shared memory L1 has taken", async () => {
    await reader.open(paths(), "#kernel=cached");
    assert.match(await reader.text("#fill .limit"), /^shared bytes12 ?12,032 of 16,384/);
    assert.match(
      await reader.text("#fill .prose"),
      /40 blocks, and the device has room for 30 at once.* 2 waves/,
    );
    assert.equal(await reader.count("#fill .wave .on"), 40);
  });

  reader.test("each precision is measured against its own roof", async () => {
    const claims = async () =>
      (await reader.texts("#roofline .prose:not(.note)")).map((text) => {
        const [, rate, precision, share, roof] =
          text
            .replaceAll(/(\d),(\d)/g, "$1$2")
            .match(/([\d.]+) GFLOP\/s in (\w+) precision: ([\d.]+)% of its roof of ([\d.]+)/) ?? [];
        assert.ok(Math.abs((100 * +rate) / +roof - +share) < 1, text);
        return { rate: +rate, precision, share: +share, roof: +roof };
      });
    // Each lane for doubles does a multiply-add a cycle: 30 at 1296 MHz, 60 at 1401, and 224 at 1147.
    for (const [device, peak] of Object.entries({ gtx280: 77.8, gtx480: 168, c2050: 514 })) {
      await reader.open(report(`run doubles -d ${device}`));
      const [{ precision, roof, share }] = await claims();
      assert.deepEqual([precision, roof], ["double", peak]);
      assert.ok(share > 15 && share <= 100);
    }
    await reader.open(paths(), "#kernel=mixed");
    const [double, single] = await claims();
    const { cycles } = paths().results.kernels[3];
    const rate = (2 * 256 * 30 * 512 * 1.401) / cycles;
    assert.deepEqual(
      [double.roof, single.roof, await reader.count("#roofline .point.chosen")],
      [168, 1345, 2],
    );
    for (const each of [double, single])
      assert.ok(Math.abs(each.rate / rate - 1) < 0.01, `${each.rate} ${rate}`);
    await reader.pick("#kernel", "scatter");
    await reader.pick("#roofline select", "floating");
    assert.equal(
      await reader.text("#roofline .prose:not(.note)"),
      "scatter has no floating-point operations.",
    );
  });

  reader.test("Streams groups by engine or stream, and the keyboard reads it", async () => {
    await reader.open(report("run engines -d c2050"));
    assert.equal(await reader.count("#streams .span"), 18);
    assert.match(await reader.text("#streams svg"), /copy 1/);
    await reader.press("#streams .span", "ArrowRight");
    assert.match(await reader.text("#streams .readout"), /in stream/);
    await reader.pick("#streams select", "by stream");
    assert.match(await reader.text("#streams svg"), /stream 6/);
    assert.equal(await reader.count("#streams .chosen"), 6);
    const { width } = await reader.box("#streams .chosen rect");
    await reader.pick("#streams label:nth-child(2) select", "the selected kernel");
    assert.ok((await reader.box("#streams .chosen rect")).width > 1.1 * width);
  });

  reader.test("Counters has a curve for what was measured, and the keyboard reads it", async () => {
    await reader.open(report("run bfs -d gtx480"));
    assert.equal(await reader.count('#counters [data-counter="l2_hit_rate"]'), 1);
    assert.equal(await reader.count('#counters [data-counter="texture_hit_rate"]'), 0);
    await reader.press("#counters svg", "ArrowRight");
    assert.match(await reader.text("#counters .readout"), /^At .* Warps on an SM: [\d.]+\./);
  });

  reader.test("a run without cycles, or without kernels, makes none up", async () => {
    await reader.open(report("run banks --functional"));
    assert.equal(await reader.text("#timeline > div"), "A functional run has no cycles.");
    assert.doesNotMatch(await reader.text("#lanes > div"), /cycle/);
    write("copy.toml", "buffers.x = { type = 'u8', len = 9 }\nsteps = [{ copy = 'x', to = 'device' }]");
    await reader.open(report("run copy.toml"), "#kernel=gone&line=3&view=lanes");
    assert.equal(await reader.text("#lanes > div"), "No kernel ran.");
    assert.equal(await reader.count("#streams .copy.span"), 1);
  });
}
