//! Runs a block's turn as `functional.rs` does, but each operation in one call for its whole group.
//!
//! The block's registers are then in a [`BlockFile`], where most addresses are affine. What is
//! rare, or watched, or about to fault is *lent* to the plain path, with the registers that it names.

mod access;
mod lending;
mod paths;
mod scattered;
mod straight;

use crate::base::WarpSlot;
use crate::kernel::{BlockCode, Grid};
use crate::sm::core::Core;
use crate::sm::execute::{Outcome, Residents};
use crate::sm::functional::BlockTurn;
use fermisim_warp::{BlockFile, LaneMask, Lanes, Writers};
use paths::{Group, Paths};
use std::ops::ControlFlow;
use straight::Halt;

const REMEMBERED_STARTS: usize = 32;

/// Where the values of the block in a slot are.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Home {
    /// It has none yet.
    Nowhere,
    #[default]
    Warps,
    File,
}

/// What a block slot keeps from turn to turn.
#[derive(Default)]
pub struct GroupRunner {
    file: BlockFile,
    paths: Paths,
    group: Group,
    /// The lanes that passed the guard of a branch or an exit.
    passed: Lanes,
    /// The threads of the group that passed the last guard, if not all did.
    guarded: Writers,
    /// Where the last access of each operation began, by its number modulo their count.
    last_starts: [u32; REMEMBERED_STARTS],
    home: Home,
    /// The number of the launch that the file is laid out for.
    launch: Option<u32>,
    /// The warps that have yet to get the results of an operation that was lent, and which that was.
    owed: Vec<(WarpSlot, u32)>,
}

impl GroupRunner {
    /// A block has taken the slot. If it `is_untimed`, it will start here.
    pub fn start_block(&mut self, is_untimed: bool) {
        self.home = if is_untimed { Home::Nowhere } else { Home::Warps };
        self.owed.clear();
    }

    /// Gives the same results as [`run_block_plainly`](crate::sm::functional::run_block_plainly).
    #[inline(always)]
    pub fn run(
        &mut self,
        core: &mut Core,
        turn: &mut BlockTurn<'_>,
        code: &BlockCode,
    ) -> Outcome<()> {
        self.take_over(&core.residents, turn, code);
        while self.paths.find(&mut self.group, code) {
            let halt = core.level.run(
                #[inline(always)]
                || self.run_straight(core, turn, code),
            );
            self.paths.follow(&self.group);
            let members = self.group.writers.warps;
            if self.get_past(halt, core, turn, code)?.is_break() {
                self.paths.resting = self.paths.resting | members;
                break;
            }
        }
        let Residents { blocks, warps, .. } = &mut core.residents;
        self.paths.write(&mut blocks[turn.block.index()], warps);
        Ok(())
    }

    #[inline(always)]
    fn take_over(&mut self, residents: &Residents, turn: &BlockTurn<'_>, code: &BlockCode) {
        let Grid { number, constants, .. } = turn.grid;
        if self.launch.replace(*number) != Some(*number) {
            let constants = &constants[..turn.grid.code.constants.len()];
            self.file.lay_out(code.layout, turn.grid.warps_per_block(), constants);
        }
        let block = &residents.blocks[turn.block.index()];
        self.paths.read(block, &residents.warps, residents.at_barrier, code);
        match std::mem::replace(&mut self.home, Home::File) {
            Home::Nowhere => self.file.reset(),
            Home::Warps => self.take_all(residents, turn.grid, code),
            Home::File => self.take_owed(residents, turn.grid),
        }
    }

    /// Deals with what has halted the group, and says whether the turn goes on.
    #[inline(always)]
    fn get_past(
        &mut self,
        halt: Halt,
        core: &mut Core,
        turn: &mut BlockTurn<'_>,
        code: &BlockCode,
    ) -> Outcome<ControlFlow<()>> {
        let Self { paths, group, passed, .. } = self;
        let tally = &mut core.launches[turn.launch.index()].statistics.tallies[group.pc as usize];
        let warps = &mut core.residents.warps;
        match halt {
            Halt::Meeting => paths.reconverge(group.writers.warps, warps, code),
            Halt::Branch(branch) => {
                paths.branch(group, (branch, passed), tally, warps, code);
                if turn.now >= turn.end {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Halt::Exit => {
                let ended = paths.exit(group, passed, tally, warps, code);
                core.residents.end_warps(turn.block, ended);
                if paths.running() == LaneMask::NONE {
                    core.depart(turn.launch, turn.now);
                }
            }
            Halt::EndOfTurn => return Ok(ControlFlow::Break(())),
            Halt::Probe => self.probe(core, turn),
            Halt::Lend => return self.lend(core, turn, code),
        }
        Ok(ControlFlow::Continue(()))
    }
}
