//! Follows one warp, and says when it has gone a step.

use super::breakpoints::arrivals;
use super::focus::Focus;
use super::symbols::{KernelSymbols, Symbols};
use super::thread::active_lanes;
use fermisim_sim::probe::{Paused, WarpView};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    Instruction,
    Line,
    /// A line of this function or a caller.
    LineOverCalls,
    /// A line of a caller.
    Out,
}

#[derive(Clone, PartialEq)]
struct Position {
    /// That of real calls, then that of inlined ones.
    depth: (u32, usize),
    file: String,
    line: u32,
    /// The round of an unrolled loop.
    round: u32,
}

impl Position {
    fn new(warp: &WarpView<'_>, symbols: &KernelSymbols, pc: u32, frame: usize) -> Self {
        let frames = symbols.frames(pc);
        // A frame beyond the inlined ones is that of a real call.
        let (callers, frame) =
            ((frame + 1).saturating_sub(frames.len()), frame.min(frames.len() - 1));
        let inlined = if callers > 0 { usize::MAX } else { frames.len() - frame };
        let depth = (warp.path.call_depth.saturating_sub(callers as u32), inlined);
        let line = frames[frame].line;
        Self { depth, file: line.file.into(), line: line.number, round: symbols.stops.round(pc) }
    }
}

#[derive(Clone)]
pub struct Walk {
    pub focus: Focus,
    stride: Stride,
    /// Where its last stride ended.
    last: Option<Position>,
}

impl Walk {
    /// Starts at the warp's first instruction.
    pub fn new(focus: Focus, stride: Stride) -> Self {
        Self { focus, stride, last: None }
    }

    /// Starts where `warp` stands, in one of its frames.
    pub fn starting_at(self, warp: &WarpView<'_>, symbols: &Symbols, frame: usize) -> Self {
        let last = Position::new(warp, &symbols.of(warp.kernel), warp.path.pc, frame);
        Self { last: Some(last), ..self }
    }

    /// If the warp has gone a stride, the number of the frame in which it has.
    pub fn advance(&mut self, device: &Paused<'_>, symbols: &Symbols) -> Option<usize> {
        let warp = arrivals(device).find(|warp| warp.id == self.focus.id)?;
        if self.stride == Stride::Instruction {
            return Some(0);
        }
        let symbols = symbols.of(warp.kernel);
        let Some(last) = &self.last else {
            self.last = Some(Position::new(&warp, &symbols, warp.path.pc, 0));
            return Some(0);
        };
        let reached = [Some(warp.path.pc).filter(|_| active_lanes(&warp) != 0), warp.paired()];
        let starts = reached.into_iter().flatten().flat_map(|pc| {
            symbols.stops.frames.get(&pc).into_iter().flatten().map(move |&frame| (pc, frame))
        });
        let positions =
            starts.map(|(pc, frame)| (Position::new(&warp, &symbols, pc, frame), pc, frame));
        let is_new = |(now, ..): &(Position, u32, usize)| match self.stride {
            Stride::Out => now.depth < last.depth,
            Stride::LineOverCalls if now.depth > last.depth => false,
            _ => now != last,
        };
        let (now, pc, frame) = positions.filter(is_new).max_by_key(|(now, ..)| now.depth)?;
        self.last = Some(now);
        Some(if pc == warp.path.pc { frame } else { 0 })
    }
}
