// Explains each term where a section first uses it: on hover, on focus, or at a tap.

import { fixed, html, put, withCode } from "./dom.js";
import { clamp } from "./numbers.js";

/** A pattern for each term, with its meaning. Longer terms come before those that they begin with. @type {[string, string][]} */
const TERMS = [
  [
    "SMs?",
    "A streaming multiprocessor: one of the GPU’s cores, with its own registers, shared memory and arithmetic units.",
  ],
  ["SIMDs?", "A Radeon’s core, which stands where NVIDIA has an SM."],
  ["wavefronts?", "64 consecutive threads of a block, which a Radeon runs together."],
  ["bundles?", "Up to five independent operations of each thread, which a Radeon starts at once."],
  ["clauses?", "A run of bundles, or of loads, that a wavefront finishes before it is scheduled again."],
  ["half-warps?", "Lanes 0 to 15, or 16 to 31. Before Fermi, memory serves a warp half by half."],
  ["warps?", "32 consecutive threads of a block, which run each instruction together."],
  ["lanes?", "One of the 32 threads of a warp. A lane that is off does no work, but takes the same time."],
  ["blocks?", "A group of threads that stays on one SM, where they can share memory and meet at barriers."],
  ["grid", "All the blocks of one launch."],
  [
    "issue slots?",
    "A chance to start an instruction for one warp. Each of an SM’s schedulers has one every two cycles.",
  ],
  [
    "issue[sd]?",
    "To issue an instruction is to start it for one warp. It counts once, however many lanes are on.",
  ],
  [
    "stalls?",
    "An issue slot in which no warp could issue. It is charged to the line that had to wait, which may come after the line that was slow.",
  ],
  [
    "PTX",
    "NVIDIA’s portable assembly language. CUDA is compiled to it, and it is lowered to the machine instructions that are timed.",
  ],
  [
    "compute capability",
    "NVIDIA’s version number for what a chip can do: 1.0 is G80, 1.3 is GT200, and 2.0 is Fermi.",
  ],
  [
    "DRAM",
    "The memory chips on the board, which hold global and local memory. A load from them takes hundreds of cycles.",
  ],
  ["global memory", "The device’s main memory, in DRAM, which all threads see."],
  ["shared memory", "A small, fast memory on the SM. Each block has a part of its own."],
  [
    "local memory",
    "A thread’s own arrays, and values for which it has no register. Despite the name it lies in DRAM.",
  ],
  [
    "constant (?:memory|cache)",
    "Read-only memory whose cache serves one address at a time, to all the lanes that name it.",
  ],
  ["L1", "The SM’s own cache, on Fermi. It holds memory in lines of 128 bytes."],
  [
    "memory queue|memory requests under way",
    "The requests that an SM has under way to memory. When it is full, no load or store can start until an answer comes.",
  ],
  [
    "load/store unit",
    "The part of an SM that serves memory instructions, one pass or transaction at a time.",
  ],
  [
    "bank conflicts?",
    "Lanes need different words from the same bank of shared memory, so they must take turns.",
  ],
  [
    "banks?",
    "Shared memory is dealt out to its banks word by word. Each bank can deliver one word in a pass.",
  ],
  ["pass(?:es)?", "One turn of an access, in which each bank, or the constant cache, delivers one word."],
  ["words?", "Four bytes: one `int` or `float`."],
  [
    "transactions?",
    "One request to memory, for 32 to 128 neighbouring bytes. They all move, whether or not a lane wants them.",
  ],
  [
    "(?:un)?coalesc(?:ed|ing|es?)",
    "An access is coalesced if its lanes name neighbouring addresses, and so can share few transactions.",
  ],
  [
    "atomics?",
    "An operation such as `atomicAdd`, which reads, changes and writes a word with no other thread in between.",
  ],
  [
    "diverge(?:nce|nt|s)?",
    "The lanes of a warp take different sides of a branch. The warp runs one side after the other, each with some lanes off.",
  ],
  ["reconverges?", "Lanes that took different paths meet again, and go on together."],
  [
    "predicated",
    "The compiler has turned a short branch into a condition on each instruction. The warp issues it, and only lanes that meet the condition act.",
  ],
  ["barriers?", "`__syncthreads()`: each warp waits there until all warps of its block have come."],
  ["latency", "The time from asking for a result to having it. Other warps hide it by running meanwhile."],
  ["occupancy", "The warps that fit on an SM at once, as a share of the most that it has places for."],
  [
    "registers?",
    "Where a thread keeps its variables. An SM’s registers are divided among all the threads that it holds.",
  ],
  ["spills?", "A value that is kept in local memory because its thread has too few registers."],
  [
    "waves?",
    "As many blocks as all the SMs hold at once. A last wave that is not full leaves part of the device idle.",
  ],
  [
    "roofs?",
    "The highest rate that a kernel could reach: on the slope DRAM’s bandwidth sets it, and on the flat the arithmetic units do, if all they run is multiply-adds.",
  ],
  ["GFLOP/s", "Billions of floating-point operations a second. A multiply-add counts as two."],
  ["streams?", "A queue of kernels and copies that run in order. Work in different streams may overlap."],
  [
    "engines?",
    "A part of the device that does one kind of work: the compute engine runs kernels, and a copy engine moves data.",
  ],
  [
    "sample",
    "A detailed record of the one SM that got block 0, from the start of the kernel’s longest launch.",
  ],
];

const ANY_TERM = new RegExp(
  `(?<![\\w/-])(?:${TERMS.map(([pattern]) => `(${pattern})`).join("|")})(?![\\w/-])`,
  "gi",
);

/** Turns the first use of each term in the prose of `section` into a button. @type {(section: HTMLElement) => void} */
export function explainTerms(section) {
  const known = new Set([...section.querySelectorAll(".term")].map((term) => term.getAttribute("data-term")));
  for (const paragraph of section.querySelectorAll(".prose")) {
    const [walker, texts] = [
      document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT),
      /** @type {Text[]} */ ([]),
    ];
    while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
    for (const text of texts.filter((text) => !text.parentElement?.closest("button, code, .name"))) {
      const parts = [];
      let end = 0;
      for (const match of text.data.matchAll(ANY_TERM)) {
        const term = String(match.slice(1).findIndex((group) => group !== undefined));
        if (known.has(term)) continue;
        known.add(term);
        parts.push(
          text.data.slice(end, match.index),
          html("button", { type: "button", class: "term", "data-term": term }, match[0]),
        );
        end = match.index + match[0].length;
      }
      if (parts.length > 0) text.replaceWith(...parts, text.data.slice(end));
    }
  }
}

/** Shows the meaning of `term` beside it, or hides the meaning. @type {(term: Element | null) => void} */
function showMeaning(term) {
  const tip = fixed("#meaning");
  document.querySelector(".term[aria-describedby]")?.removeAttribute("aria-describedby");
  tip.hidden = term === null;
  if (term === null) return;
  term.setAttribute("aria-describedby", tip.id);
  put(tip, withCode(TERMS[Number(term.getAttribute("data-term"))][1]));
  const { left, top, bottom } = term.getBoundingClientRect();
  const isBelow = bottom + tip.offsetHeight < innerHeight;
  tip.style.left = `${clamp(left, 8, document.documentElement.clientWidth - tip.offsetWidth - 8)}px`;
  tip.style.top = `${scrollY + (isBelow ? bottom : top - tip.offsetHeight)}px`;
}

/** @type {() => void} */
export function startTerms() {
  for (const type of ["click", "focusin", "mousemove"]) {
    document.addEventListener(type, ({ target }) => {
      if (target instanceof Element && !target.closest("#meaning")) showMeaning(target.closest(".term"));
    });
  }
  document.addEventListener("keydown", ({ key }) => key === "Escape" && showMeaning(null));
  addEventListener("resize", () => showMeaning(null));
}
