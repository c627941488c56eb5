// The data that `src/report/page/` writes into the page.

/** A line of the source, as in `banks.cu:13`, or of the PTX, as in `PTX:79`. */
type LineName = string;

interface Device {
  title: string;
  cc: string;
  /** Its chip, if it is a Radeon. */
  radeon: string | null;
  sms: number;
  mhz: number;
  schedulers: number;
  registers: number;
  maxWarps: number;
  maxBlocks: number;
  banks: number;
  coalescing: "InOrder" | "Segments" | "Lines";
  gbs: number;
}

interface Finding {
  kind: string;
  /** In these two, backticks mark code. */
  text: string;
  advice: string;
  /** The share of its kernel's time, or else of the run, that fixing it would save. */
  gain: number;
  /** How many more have the same fault. The gain is that of fixing them too. */
  otherLines: number;
  /** Its kernel's name, and that kernel's place in `kernels` if it is shown. */
  name: string | null;
  kernel: number | null;
  line: LineName | null;
  ptxLine: number | null;
}

interface Row {
  line: LineName;
  /** Null if the file was not found. */
  text: string | null;
  counts?: { issued: number; lanes: number | null; stalls: number[] };
  hasAccess?: boolean;
  /** For PTX: its machine instructions, and the line that it came from, which may be itself. */
  lowered?: string;
  source?: LineName;
}

interface Operation {
  kind: "load" | "store" | "atomic" | "jump" | "exit" | "other";
  line: LineName;
  ptxLine: number;
  text?: string;
  source?: string | null;
}

/** One turn of an access in the load/store unit. */
interface Pass {
  lanes: number;
  /** The one word of each lane's value that it serves, if not all. */
  word?: number;
  /** Whether its lanes have had to wait, and whether that was for the lock of an atomic. */
  isReplay?: boolean;
  isRetry?: boolean;
  /** For a transaction: its line's address, and a bit for each sector that moves. */
  start?: number;
  sectors?: number;
}

interface Access {
  pc: number;
  space: "shared" | "global" | "local" | "constant" | "parameter";
  block: number;
  warp: number;
  bytes: number;
  addresses: (number | null)[];
  passes: Pass[];
  /** For an atomic, the most lanes that name one word. */
  rounds: number;
  isThroughL1: boolean;
  /** What its instruction was charged in the whole run. */
  charged: { issues: number; passes: number; retries: number };
}

interface Sample {
  sm: number;
  isTimed: boolean;
  grid: number[];
  /** Nine numbers an issue: see `issuesOf`. */
  issues: number[];
  /** The cycle from which only block 0 was recorded. */
  othersEnd: number | null;
  ops: Record<number, Operation>;
  accesses: Access[];
}

/** Operations that were done, and the billions a second that the device can do. */
interface Roof {
  done: number;
  peak: number;
}

interface Kernel {
  name: string;
  shape: string;
  launches: number;
  cycles: number;
  instructions: number;
  issued: number;
  stalls: number[];
  roofs: Record<"single" | "double" | "half" | "instructions", Roof>;
  dramBytes: number;
  fill: {
    /** Blocks that an SM can hold, the most that one held, and those of the longest launch. */
    blocks: number;
    resident: number;
    gridBlocks: number;
    /** What each block takes. */
    threads: number;
    warps: number;
    threadRegisters: number;
    registers: number;
    sharedBytes: number;
    /** The shared memory of an SM while this kernel runs. */
    sharedCapacity: number;
    limitedBy: string;
  };
  listing: { source: Row[]; ptx: Row[]; leftOut: number };
  sample: Sample | null;
}

interface Span {
  name: string;
  stream: number;
  engine: string;
  row: number;
  isKernel: boolean;
  /** Its place in `kernels`, if it is one that is shown. */
  kernel: number | null;
  isRange: boolean;
  start: number;
  end: number;
  waited: string | null;
}

interface Problem {
  kind: string;
  lines: string[];
  place: string | null;
  help: string | null;
}

/** Counters over time, by the columns of `--counters`. Null is where there was nothing to measure. */
type Series = { start_us: number[]; end_us: number[] } & Record<string, (number | null)[]>;

interface Run {
  /** Sentences that say what the figures leave out. */
  coverage: string[];
  partial: boolean;
  versions: string;
  series: Series;
  device: Device;
  functional: boolean;
  /** In a sampled run, how much was timed. */
  estimate: string | null;
  us: number;
  stallNames: string[];
  stallMeanings: string[];
  findings: Finding[];
  errors: Problem[];
  allErrors: number;
  warnings: Problem[];
  allWarnings: number;
  kernels: Kernel[];
  allKernels: number;
  spans: Span[];
  allSpans: number;
}
