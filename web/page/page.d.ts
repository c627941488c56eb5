// What the page's modules pass to each other.

interface Issue {
  cycle: number;
  block: number;
  warp: number;
  op: Operation;
  /** The lanes on its path, and those of them that its guard let through. */
  active: number;
  ran: number;
  /** When it lacked only a unit and a slot, and the stall that ended then. */
  ready: number;
  reason: number;
  /** For how many of the cycles after that the memory queue was full. */
  withoutRoom: number;
}

interface Warp {
  /** As in `15.3`, for warp 3 of block 15. */
  key: string;
  /** As in `block 15, warp 3`. */
  name: string;
  issues: Issue[];
  /** Whether the sample has it to its end. */
  isWhole: boolean;
}

/** What the whole page shows, and its address holds. */
interface Selected {
  /** A place in `kernels`. */
  kernel: number;
  line: LineName | null;
  /** One line of the PTX that came from `line`. */
  ptx: number | null;
  /** The key of a warp. */
  warp: string | null;
  /** The id of the section to scroll to. */
  view: string | null;
}

/** Changes the selection. A step, as by an arrow key, makes no entry in the browser's history. */
type Select = (change: Partial<Selected>, isStep?: boolean) => void;

/** What a section is drawn from. `width` is its own, in pixels. */
interface Stage {
  run: Run;
  kernel: Kernel;
  select: Select;
  width: number;
}

/** A section's content. `follow` is called once that is in the page, and at each new selection. */
interface View {
  nodes: (Node | string | null)[];
  follow?: (selected: Selected) => void;
}
