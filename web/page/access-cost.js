// What one access cost, and why, in words. Its passes come from the simulator; no rule is repeated here.

import { lanesOf, sum } from "./numbers.js";
import { count, counted, rounded } from "./words.js";

export const [WORD_BYTES, SECTOR_BYTES, LINE_BYTES] = [4, 32, 128];

/** @type {(access: Access) => boolean} */
export const isOffChip = ({ space }) => space === "global" || space === "local";

/** @type {(pass: Pass) => number} */
export const bytesMoved = ({ sectors }) => SECTOR_BYTES * lanesOf(sectors ?? 0).length;

/** The passes of a shared access, without an atomic's later rounds. @type {(access: Access) => number} */
const firstRound = ({ passes }) => passes.filter(({ isRetry }) => !isRetry).length;

/** As in `32 passes`, `2 transactions` or `32 rounds`. @type {(access: Access, op: Operation) => string} */
export function costOf(access, op) {
  if (isOffChip(access)) return counted(access.passes.length, "transaction");
  if (op.kind !== "atomic") return counted(access.passes.length, "pass");
  const passes = firstRound(access);
  return (
    counted(access.rounds, "round") +
    (passes > 1 ? `, ${access.rounds > 1 ? "the first " : ""}of ${passes} passes` : "")
  );
}

/** Whether lanes of one half-warp name the same word and are served `together`, or else apart. @type {(access: Access, together: boolean) => boolean} */
function sharesWords({ passes, addresses }, together) {
  const served = passes.flatMap(({ lanes, word, isRetry }, pass) => {
    /** @type {(lane: number) => string} */
    const nameOf = (lane) => `${lane < 16} ${word} ${Math.floor((addresses[lane] ?? 0) / WORD_BYTES)}`;
    return isRetry ? [] : lanesOf(lanes).map((lane) => ({ name: nameOf(lane), pass }));
  });
  return served.some((a) =>
    served.some((b) => a !== b && a.name === b.name && (a.pass === b.pass) === together),
  );
}

/** @type {(access: Access, op: Operation, device: Device) => string[]} */
function explainBanks(access, op, { banks }) {
  const { bytes, rounds, passes } = access;
  const [needed, fewest] = [firstRound(access), passes.filter(({ isReplay }) => !isReplay).length];
  const isByWord = passes.some(({ word }) => word !== undefined);
  const [isBroadcast, sharesBadly] = [sharesWords(access, true), sharesWords(access, false)];
  return [
    rounds > 1
      ? `As many as ${rounds} lanes name the same word. Only one of them can lock it in a round, and the others try again.`
      : "",
    op.kind === "atomic" && rounds === 1
      ? "No two lanes name the same word, so each gets its lock at once."
      : "",
    needed > fewest
      ? `A bank serves one word at a time, so the bank conflict adds ${counted(needed - fewest, "pass")}.`
      : "There is no bank conflict.",
    sharesBadly && op.kind === "load"
      ? "On this device only one word in each pass can go to several lanes."
      : "",
    sharesBadly && op.kind !== "load"
      ? "On this device lanes that write different bytes of one word take turns."
      : "",
    isBroadcast && op.kind === "load" && !sharesBadly
      ? "Lanes that read the same word get it together, by broadcast."
      : "",
    banks === 16
      ? `The 16 banks serve a half-warp at a time${isByWord ? `, and each word of the ${bytes} bytes in turn` : ""}.`
      : "",
    banks > 16 && bytes > WORD_BYTES
      ? `At ${bytes} bytes a lane, the banks serve ${LINE_BYTES / bytes} lanes at a time.`
      : "",
    passes.some(({ lanes }) => lanes === 0)
      ? "A load of 16 bytes takes one more pass for each such group."
      : "",
  ];
}

/** @type {(access: Access, op: Operation, device: Device) => string[]} */
function explainTransactions({ space, bytes, addresses, passes, rounds, isThroughL1 }, op, { coalescing }) {
  const named = addresses.filter((address) => address !== null);
  // Each lane has local memory of its own, even at the same address.
  const wanted = bytes * (space === "local" ? named.length : new Set(named).size);
  const moved = sum(passes.map(bytesMoved));
  const isLaneByLane =
    coalescing === "InOrder" &&
    op.kind !== "atomic" &&
    passes.some((pass) => bytesMoved(pass) === SECTOR_BYTES);
  return [
    `${passes.length === 1 ? "It moves" : "They move"} ${count(moved)} bytes, for the ${count(wanted)} that the lanes want.`,
    rounds > 1
      ? `As many as ${rounds} lanes name the same word, and memory serves them one after another.`
      : "",
    space === "local"
      ? "The same word of all 32 lanes lies side by side, so lanes at different indices fall in different lines."
      : "",
    isThroughL1 ? "L1 serves whole lines of 128 bytes, and asks memory only for those that it lacks." : "",
    isLaneByLane
      ? "On this device a half-warp is coalesced only if its lanes name aligned values of 4, 8 or 16 bytes, in order. Otherwise each lane goes alone."
      : "",
    coalescing !== "Lines" && !isLaneByLane ? "Each half-warp has transactions of its own." : "",
    coalescing === "Lines" && space === "global" && bytes > WORD_BYTES
      ? `At ${bytes} bytes a lane, each ${LINE_BYTES / bytes} lanes have transactions of their own.`
      : "",
  ];
}

/** @type {(access: Access, op: Operation, device: Device) => string} */
export function explainCost(access, op, device) {
  const constant = [
    `The constant cache serves one address in a pass${device.banks === 16 ? ", and a half-warp at a time" : ""}.`,
  ];
  const explain = isOffChip(access)
    ? explainTransactions
    : access.space === "shared"
      ? explainBanks
      : () => constant;
  return explain(access, op, device).filter(Boolean).join(" ");
}

/** What its instruction cost in the whole run. @type {(access: Access, op: Operation) => string} */
export function averageCost(access, op) {
  const { issues, passes, retries } = access.charged;
  const [unit, plural] = isOffChip(access) ? ["transaction", "transactions"] : ["pass", "passes"];
  const more =
    op.kind === "atomic" && !isOffChip(access)
      ? `, and ${rounded(retries / issues)} rounds after the first`
      : "";
  return `Its ${counted(issues, "issue")} in the whole run took ${rounded(passes / issues)} ${passes === issues ? unit : plural} on average${more}${passes < issues ? ", as some had no lane on" : ""}.`;
}
