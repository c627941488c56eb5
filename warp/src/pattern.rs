//! The addresses of one access, and the moving of its data.
//!
//! Most half-warps read one word or consecutive ones. Noticing that once, with two vector
//! comparisons, gives banks, coalescing and copying a fast path each.

use crate::lanes::{HALF_WARP, HalfWarp, LaneMask, Lanes, WARP_SIZE};
use fermisim_isa::alu::AtomicOp;

/// The addresses of a half-warp.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// All sixteen lanes name this address.
    Same(u32),
    /// All sixteen lanes, one after another from this address.
    Run(u32),
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub addresses: Lanes,
    pub lanes: LaneMask,
    /// The bytes that each lane moves.
    pub bytes: u32,
    pub halves: [Shape; 2],
}

/// The shapes of the addresses `offset` after `bases`, for accesses of `bytes`.
#[inline(always)]
fn shapes(bases: &Lanes, offset: u32, bytes: u32) -> [Shape; 2] {
    let ([low, high], steps) = (bases.halves(), Lanes::multiples(bytes));
    [shape(low, offset, steps), shape(high, offset, steps)]
}

#[inline(always)]
fn shape(bases: &HalfWarp, offset: u32, steps: &Lanes) -> Shape {
    match bases[0].wrapping_add(offset) {
        start if is_run(bases, steps) && start < u32::MAX - 256 => Shape::Run(start),
        address if is_same(bases) => Shape::Same(address),
        _ => Shape::Other,
    }
}

#[inline(always)]
pub fn is_same(words: &HalfWarp) -> bool {
    *words == [words[0]; HALF_WARP]
}

#[inline(always)]
pub fn is_run(words: &HalfWarp, steps: &Lanes) -> bool {
    let mut run = [words[0]; HALF_WARP];
    for lane in 0..HALF_WARP {
        run[lane] = run[lane].wrapping_add(steps[lane]);
    }
    *words == run
}

impl Pattern {
    /// With `find_shapes` off, everything goes lane by lane.
    #[inline(always)]
    pub fn new(addresses: Lanes, lanes: LaneMask, bytes: u32, find_shapes: bool) -> Self {
        let mut halves = [Shape::Other; 2];
        if find_shapes && (lanes.0 as u16 == u16::MAX || lanes.0 >> HALF_WARP == u16::MAX.into()) {
            halves = shapes(&addresses, 0, bytes);
            for (shape, half) in halves.iter_mut().zip(LaneMask::HALVES) {
                if lanes & half != half {
                    *shape = Shape::Other;
                }
            }
        }
        Self { addresses, lanes, bytes, halves }
    }

    /// Calls `visit` with the start and length of ranges that cover what `group` touches.
    #[inline(always)]
    pub fn for_each_span(&self, group: LaneMask, mut visit: impl FnMut(u32, u32)) {
        for (half, shape) in LaneMask::HALVES.into_iter().zip(self.halves) {
            match shape {
                Shape::Same(address) if !(half & group).is_empty() => visit(address, self.bytes),
                Shape::Run(start) if half & group == half => {
                    visit(start, HALF_WARP as u32 * self.bytes)
                }
                _ => (half & group & self.lanes)
                    .into_iter()
                    .for_each(|lane| visit(self.addresses[lane], self.bytes)),
            }
        }
    }

    /// Reads word `word` of each lane's data. `memory` starts at address `origin`, and holds all
    /// that the lanes name.
    #[inline(always)]
    pub fn load(&self, memory: &[u8], origin: u32, word: usize, signed: bool, into: &mut Lanes) {
        let at = |address: u32| address.wrapping_sub(origin) as usize + 4 * word;
        let mut scattered = self.lanes;
        for half in 0..2 {
            let words = &mut into.halves_mut()[half];
            match (self.halves[half], self.bytes) {
                (Shape::Same(address), 4..) => *words = [read_word(memory, at(address)); HALF_WARP],
                (Shape::Run(start), 4) => *words = read_run(memory, at(start)),
                _ => continue,
            }
            scattered = scattered & !LaneMask::HALVES[half];
        }
        match self.bytes {
            1 => {
                for lane in scattered {
                    into[lane] = extend(memory[at(self.addresses[lane])].into(), 1, signed);
                }
            }
            2 => {
                for lane in scattered {
                    let at = at(self.addresses[lane]);
                    into[lane] =
                        extend(u16::from_le_bytes([memory[at], memory[at + 1]]).into(), 2, signed);
                }
            }
            _ => {
                let words = memory.as_chunks().0;
                for lane in scattered {
                    into[lane] = u32::from_le_bytes(words[at(self.addresses[lane]) / 4]);
                }
            }
        }
    }

    /// Writes word `word` of each lane's data. Of lanes with one address, the highest wins.
    #[inline(always)]
    pub fn store(&self, memory: &mut [u8], origin: u32, word: usize, from: &Lanes) {
        let at = |address: u32| address.wrapping_sub(origin) as usize + 4 * word;
        for (half, shape) in self.halves.into_iter().enumerate() {
            let lanes = LaneMask::HALVES[half] & self.lanes;
            match (shape, self.bytes) {
                (Shape::Run(start), 4) => {
                    let words: HalfWarp =
                        std::array::from_fn(|lane| from[half * HALF_WARP + lane].to_le());
                    memory[at(start)..][..size_of::<HalfWarp>()]
                        .copy_from_slice(bytemuck::bytes_of(&words));
                }
                (_, 4..) => {
                    let words = memory.as_chunks_mut().0;
                    for lane in lanes {
                        words[at(self.addresses[lane]) / 4] = from[lane].to_le_bytes();
                    }
                }
                _ => {
                    for lane in lanes {
                        let at = at(self.addresses[lane]);
                        memory[at + self.bytes as usize - 1] = (from[lane] >> 8) as u8;
                        memory[at] = from[lane] as u8;
                    }
                }
            }
        }
    }

    /// Applies an atomic lane after lane. `data` holds its operands' words, and gets the old values.
    #[inline(always)]
    pub fn update(&self, memory: &mut [u8], origin: u32, op: AtomicOp, data: &mut [Lanes]) {
        if (op, self.bytes) == (AtomicOp::Add, 4) {
            let (operands, words) = (&mut data[0], memory.as_chunks_mut().0);
            let indices = Lanes::from_fn(|lane| self.addresses[lane].wrapping_sub(origin) / 4);
            let mut add = |lane: usize| {
                let word = &mut words[indices[lane] as usize];
                let old = u32::from_le_bytes(*word);
                *word = old.wrapping_add(std::mem::replace(&mut operands[lane], old)).to_le_bytes();
            };
            match self.lanes {
                LaneMask::ALL => {
                    for lane in 0..WARP_SIZE {
                        add(lane)
                    }
                }
                lanes => {
                    for lane in lanes {
                        add(lane)
                    }
                }
            }
            return;
        }
        let words = self.bytes as usize / 4;
        for lane in self.lanes {
            let at = self.addresses[lane].wrapping_sub(origin) as usize;
            if self.bytes == 2 {
                let old = u16::from_le_bytes([memory[at], memory[at + 1]]);
                let swap = if op == AtomicOp::Cas { data[1][lane] } else { 0 };
                let new = op.apply(old.into(), (data[0][lane] as u16).into(), swap.into());
                memory[at..at + 2].copy_from_slice(&(new as u16).to_le_bytes());
                data[0][lane] = old.into();
                continue;
            }
            let join = |word: &dyn Fn(usize) -> u32| {
                u64::from(word(0)) | if words == 2 { u64::from(word(1)) << 32 } else { 0 }
            };
            let old = join(&|word| read_word(memory, at + 4 * word));
            let swap = if op == AtomicOp::Cas { join(&|word| data[words + word][lane]) } else { 0 };
            let new = op.apply(old, join(&|word| data[word][lane]), swap);
            write_word(memory, at, new as u32);
            data[0][lane] = old as u32;
            if words == 2 {
                write_word(memory, at + 4, (new >> 32) as u32);
                data[1][lane] = (old >> 32) as u32;
            }
        }
    }
}

/// Extends the low `bytes` of `word`.
#[inline(always)]
pub fn extend(word: u32, bytes: u32, signed: bool) -> u32 {
    let spare = 32 - 8 * bytes;
    if signed { ((word << spare) as i32 >> spare) as u32 } else { word << spare >> spare }
}

#[inline(always)]
pub fn read_run(memory: &[u8], at: usize) -> HalfWarp {
    let mut words: HalfWarp = bytemuck::pod_read_unaligned(&memory[at..at + size_of::<HalfWarp>()]);
    for word in &mut words {
        *word = u32::from_le(*word);
    }
    words
}

#[inline(always)]
pub fn read_word(memory: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(memory[at..at + 4].try_into().expect("four bytes"))
}

#[inline(always)]
fn write_word(memory: &mut [u8], at: usize, word: u32) {
    memory[at..at + 4].copy_from_slice(&word.to_le_bytes());
}
