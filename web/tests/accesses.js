// Accesses: the picture, the caption and the simulator's charge agree, and are what the Guide says.

import assert from "node:assert/strict";
import { lineWith, report } from "./reports.js";

const DEVICES = ["8800gtx", "gtx280", "gtx480"];

/** By comment in `accesses.cu`: the cost on each device, and the bytes that move. @type {Record<string, (string | null)[]>} */
const COSTS = {
  "shared row": ["2 passes", "2 passes", "1 pass"],
  "shared column": ["32 passes", "32 passes", "32 passes"],
  "shared broadcast": ["2 passes", "2 passes", "1 pass"],
  "shared pairs": ["4 passes", "4 passes", "1 pass"],
  "shared bytes": ["8 passes", "8 passes", "1 pass"],
  "shared shorts": ["4 passes", "4 passes", "1 pass"],
  "shared doubles": ["8 passes", "8 passes", "2 passes"],
  "shared vectors": ["32 passes", "32 passes", "8 passes"],
  "shared byte stores": ["8 passes", "8 passes", "1 pass"],
  constant: ["8 passes", "8 passes", "4 passes"],
  "global bytes": ["32 transactions; 1,024", "2 transactions; 64", "1 transaction; 128"],
  "global shorts": ["32 transactions; 1,024", "2 transactions; 64", "1 transaction; 128"],
  "global shifted": ["32 transactions; 1,024", "3 transactions; 224", "2 transactions; 256"],
  "global doubles": ["2 transactions; 256", "2 transactions; 256", "2 transactions; 256"],
  "global vectors": ["4 transactions; 512", "4 transactions; 512", "4 transactions; 512"],
  "global column": ["32 transactions; 1,024", "32 transactions; 1,024", "32 transactions; 1,024"],
  "shared atomic on one word": [null, "32 rounds, the first of 2 passes", "32 rounds"],
  "shared atomic on a row": [null, "1 round, of 2 passes", "1 round"],
  "shared atomic on two words of a bank": [
    null,
    "16 rounds, the first of 4 passes",
    "16 rounds, the first of 2 passes",
  ],
  "global atomic on one word": [null, "2 transactions; 64", "1 transaction; 32"],
  "local scattered": ["32 transactions; 1,024", "32 transactions; 1,024", "32 transactions; 4,096"],
};

/** @type {(reader: import("./reader.js").Reader) => void} */
export function testAccesses(reader) {
  /** @type {(comment: string) => Promise<void>} */
  const goTo = (comment) => reader.pick("#line", `${lineWith("accesses.cu", comment)}:`);

  for (const [column, device] of DEVICES.entries()) {
    reader.test(`each access costs what the Guide says on the ${device}, and is drawn so`, async () => {
      await reader.open(report(`exec accesses.cu -d ${device}`));
      for (const [comment, costs] of Object.entries(COSTS)) {
        if (costs[column] === null) continue;
        await goTo(comment);
        const [cost, moved] = costs[column].split("; ");
        const [caption, charge] = await reader.texts("#accesses :is(.caption, .note)");
        assert.ok(
          caption.startsWith(`This ${comment.split(" ")[0]} `) && caption.includes(`takes ${cost}.`),
          `${comment}: ${caption}`,
        );

        // It ran once, so the run's average is what the simulator charged for it.
        const [, passes, retries = 0] =
          charge.match(/took (\d+) \w+ on average(?:, and (\d+) rounds)?/) ?? [];
        const [first, second = 1] = cost.match(/\d+/g)?.map(Number) ?? [];
        assert.deepEqual(
          [+passes, +retries],
          cost.includes("round") ? [second, first - 1] : [first, 0],
          comment,
        );
        assert.equal(await reader.count("#accesses .pass"), +passes + +retries, comment);
        if (!moved) continue;
        assert.match(caption, new RegExp(`moves? ${moved} bytes`), comment);
        assert.equal(32 * (await reader.count("#accesses rect.moved")), +moved.replace(",", ""), comment);
      }
    });
  }

  reader.test("a conflict is one column, and values are as wide as their bytes", async () => {
    await reader.open(report("exec accesses.cu -d gtx480"));
    /** The distinct columns, and each cell's width in words. @type {(comment: string) => Promise<number[]>} */
    const shapeOf = async (comment) => {
      await goTo(comment);
      const [track, cell] = [await reader.box("#accesses .track"), await reader.box("#accesses .word rect")];
      const columns = await reader.page.$$eval(
        "#accesses .word rect",
        (all) => new Set(all.map((each) => each.getAttribute("x"))).size,
      );
      return [columns, 2 ** Math.round(Math.log2((32 * cell.width) / track.width))];
    };
    assert.deepEqual(await shapeOf("shared column"), [1, 1]);
    assert.equal(await reader.count("#accesses .late .word"), 31);
    assert.deepEqual(await shapeOf("shared bytes"), [8, 1]);
    assert.match(await reader.text("#accesses .caption"), /no bank conflict.*broadcast/);
    assert.deepEqual(await shapeOf("shared doubles"), [16, 2]);
    assert.deepEqual(await shapeOf("global bytes"), [32, 0.25]);
    assert.deepEqual(await shapeOf("global vectors"), [8, 4]);
    await reader.click("#accesses .word:nth-of-type(2)");
    assert.match(await reader.text("#accesses .readout"), /^Lane 1: 16 bytes at 0x\w+10\.$/);
  });

  reader.test("the atomic of `ballot` takes a round for each lane, and one after the vote", async () => {
    for (const [example, rounds] of Object.entries({ ballot: 32, "ballot-fixed": 1 })) {
      await reader.open(report(`run ${example}`));
      const option = (await reader.texts("#accesses option")).find((text) => text.includes("shared atomic"));
      await reader.pick("#accesses select", option ?? "an atomic");
      assert.equal(parseInt(await reader.text("#accesses .cost")), rounds);
      assert.equal(await reader.count("#accesses .pass"), rounds);
    }
  });
}
