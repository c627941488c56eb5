// The data that `src/report/` writes into the page.

interface Device {
  title: string;
  cc: string;
  sms: number;
  mhz: number;
  schedulers: number;
  registers: number;
  sharedBytes: number;
  maxWarps: number;
  maxBlocks: number;
  banks: number;
  gbs: number;
  /** Billions of thread instructions a second, at best. */
  singleRate: number;
  doubleRate: number | null;
}

interface Finding {
  kind: string;
  sentence: string;
  name: string | null;
  /** Its place in `kernels`, if it is shown. */
  kernel: number | null;
  ptxLine: number | null;
  cycles: number;
}

interface Row {
  line: number;
  /** Null if the file was not found. */
  text: string | null;
  counts?: { issued: number; lanes: number | null; stalls: number[] };
  file?: string;
  /** For PTX: its machine instructions, and its place among the source's rows. */
  lowered?: string;
  source?: number | null;
}

interface Operation {
  line: number;
  ptxLine: number;
  text?: string;
  source?: string | null;
}

interface Access {
  pc: number;
  block: number;
  warp: number;
  space: "shared" | "global" | "constant";
  bytes: number;
  addresses: (number | null)[];
  passes: number;
  /** Start and size. */
  segments: [number, number][];
}

interface Sample {
  sm: number;
  /** Nine numbers an issue: see `issuesOf`. */
  issues: number[];
  othersEnd: number | null;
  firstBlockEnds: number | null;
  ops: Record<number, Operation>;
  accesses: Access[];
}

interface Issue {
  cycle: number;
  place: number;
  block: number;
  warp: number;
  pc: number;
  active: number;
  ran: number;
  /** When it lacked only a unit and a slot, and the stall that ended then. */
  ready: number;
  reason: number;
}

interface Kernel {
  name: string;
  shape: string;
  launches: number;
  cycles: number;
  instructions: number;
  threadInstructions: number;
  issued: number;
  stalls: number[];
  flops: number;
  dramBytes: number;
  /** What each block takes. */
  fill: {
    blocks: number;
    resident: number;
    warps: number;
    threadRegisters: number;
    registers: number;
    sharedBytes: number;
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

interface Run {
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
