// The blocks on one SM against each resource that they share, and the grid against all the SMs.

import { html, note, prose } from "./dom.js";
import { count, counted, percent } from "./words.js";

/** @type {(name: string, each: number, total: number, blocks: Kernel["fill"], isLimit: boolean) => HTMLElement} */
function drawResource(name, each, total, { blocks, resident }, isLimit) {
  const parts = Array.from({ length: each > 0 ? blocks : 0 }, (_, block) => {
    const part = html(
      "i",
      { class: block < resident ? "block" : "block absent" },
      each / total > 0.07 ? `${block + 1}` : "",
    );
    part.style.width = `${(100 * each) / total}%`;
    return part;
  });
  return html(
    "div",
    { class: isLimit ? "resource limit" : "resource" },
    html("span", {}, name),
    html("div", { class: "meter" }, ...parts),
    html("span", {}, `${count(each * blocks)} of ${count(total)}${isLimit ? ": the limit" : ""}`),
  );
}

/** A column for each SM, with a place for each block that it can hold. @type {(name: string, blocks: number, sms: number, places: number) => HTMLElement} */
function drawWave(name, blocks, sms, places) {
  const columns = Array.from({ length: sms }, (_, sm) => {
    const cells = Array.from({ length: places }, (_, place) =>
      html("i", { class: place * sms + sm < blocks ? "on" : "" }),
    );
    return html("div", {}, ...cells);
  });
  return html(
    "div",
    { class: "resource" },
    html("span", {}, name),
    html(
      "div",
      { class: "wave", role: "img", "aria-label": `${blocks} of ${sms * places} places taken` },
      ...columns,
    ),
    html("span", {}, `${count(blocks)} of ${counted(sms * places, "block")}`),
  );
}

/** @type {(device: Device, kernel: Kernel) => Node[]} */
function drawWaves({ sms }, { fill: { blocks, gridBlocks }, launches }) {
  const atOnce = sms * blocks;
  const waves = Math.ceil(gridBlocks / atOnce);
  const last = gridBlocks - (waves - 1) * atOnce;
  const outcome =
    waves > 1
      ? `If all took equally long, they would run in ${count(waves)} waves.`
      : `So they all run in one wave${last < sms ? `, and leave ${counted(sms - last, "SM")} with none` : ""}.`;
  return [
    prose(
      `The grid${launches > 1 ? " of the longest launch" : ""} has `,
      html("strong", {}, counted(gridBlocks, "block")),
      `, and the device has room for ${count(atOnce)} at once. ${outcome} Each column is an SM.`,
    ),
    ...(waves > 1
      ? [drawWave(waves > 2 ? `waves 1 to ${count(waves - 1)}` : "wave 1", atOnce, sms, blocks)]
      : []),
    drawWave(`wave ${count(waves)}`, last, sms, blocks),
  ];
}

/** @type {(stage: Stage) => View} */
export function drawFill({ run: { device }, kernel }) {
  const { fill } = kernel;
  /** @type {[string, number, number, string][]} */
  const resources = [
    ["registers", fill.registers, device.registers, "registers"],
    ["shared bytes", fill.sharedBytes, fill.sharedCapacity, "shared memory"],
    ["places for warps", fill.warps, device.maxWarps, "warps"],
    ["places for blocks", 1, device.maxBlocks, "blocks"],
  ];
  const limits = fill.limitedBy.split(" and ");
  return {
    nodes: [
      prose(
        "An SM can hold ",
        html("strong", {}, counted(fill.blocks, "block")),
        ` of this kernel, limited by ${fill.limitedBy}. That is ${fill.blocks * fill.warps} of ${device.maxWarps} warps, or `,
        html("strong", {}, `${percent((fill.blocks * fill.warps) / device.maxWarps)} occupancy`),
        `. A block has ${counted(fill.threads, "thread")} of ${counted(fill.threadRegisters, "register")}. Rounded up, it takes ` +
          `${count(fill.registers)} registers and ${count(fill.sharedBytes)} bytes of shared memory.`,
      ),
      ...resources.map(([name, each, total, limit]) =>
        drawResource(name, each, total, fill, limits.includes(limit)),
      ),
      fill.resident < fill.blocks
        ? note(`No SM got more than ${counted(fill.resident, "block")} at once. The rest are dashed.`)
        : null,
      ...drawWaves(device, kernel),
    ],
  };
}
