//! Special registers: `%tid`, `%clock` and the rest.

use super::Lowering;
use super::builder::{Value, narrow};
use crate::Feature;
use crate::alu::IntOp;
use crate::machine::{Opcode, Operand, Special, Uniform};

pub const COMMON_NAMES: [&str; 9] = [
    "%tid.x",
    "%ntid.x",
    "%ctaid.x",
    "%nctaid.x",
    "%laneid",
    "%warpid",
    "%smid",
    "%clock",
    "%clock64",
];

impl Lowering<'_> {
    pub(super) fn special(&mut self, name: &str) -> Option<Value> {
        let (register, element) = name.split_once('.').unwrap_or((name, ""));
        let axis =
            ["x", "y", "z"].iter().position(|known| *known == element).map(|axis| axis as u8);
        let mut read = |special: Special| self.code.word(Opcode::Special(special), &[]);
        let numbered = |stem: &str, count: u32| {
            name.strip_prefix(stem)
                .and_then(|number| number.parse::<u32>().ok())
                .is_some_and(|number| number < count)
        };
        let word = match (register, element) {
            ("%tid" | "%ntid" | "%ctaid" | "%nctaid", "w") => Operand::ZERO,
            ("%tid", _) => read(Special::Thread(axis?)),
            ("%ctaid", _) => read(Special::Block(axis?)),
            ("%ntid", _) => Operand::Uniform(Uniform::BlockSize(axis?)),
            ("%nctaid", _) => Operand::Uniform(Uniform::GridSize(axis?)),
            ("%laneid", "") => read(Special::Lane),
            ("%warpid", "") => read(Special::Warp),
            ("%smid", "") => read(Special::Sm),
            ("%clock", "") => read(Special::Clock),
            ("%nwarpid", "") => Operand::Uniform(Uniform::WarpsPerSm),
            ("%nsmid", "") => Operand::Uniform(Uniform::SmCount),
            ("%gridid", "") => Operand::Uniform(Uniform::GridId),
            ("%dynamic_smem_size", "") => Operand::Uniform(Uniform::DynamicSharedBytes),
            ("%total_smem_size", "") => {
                let parts = [Uniform::DynamicSharedBase, Uniform::DynamicSharedBytes];
                self.code.int(IntOp::Add, &parts.map(Operand::Uniform))
            }
            ("%clock64" | "%clock_hi", "") => {
                self.require(Feature::Ptx2Instructions, name, "the 64-bit clock");
                let clock = self.code.wide(Opcode::Special(Special::Clock), &[]);
                return Some(if name == "%clock64" { clock } else { narrow(clock[1]) });
            }
            ("%globaltimer" | "%globaltimer_lo" | "%globaltimer_hi", "") => {
                self.require(Feature::GlobalTimer, name, "the global timer");
                Operand::ZERO
            }
            ("%envreg1", "") => Operand::Uniform(Uniform::GridBarrier { high: true }),
            ("%envreg2", "") => Operand::Uniform(Uniform::GridBarrier { high: false }),
            ("%envreg3", "") => Operand::Uniform(Uniform::GlobalOffset(0)),
            ("%envreg4", "") => Operand::Uniform(Uniform::GlobalOffset(1)),
            ("%envreg5", "") => Operand::Uniform(Uniform::GlobalOffset(2)),
            ("%envreg6", "") => Operand::Uniform(Uniform::WorkDimensions),
            // A profiler would set the `%pm` counters, and a driver the other `%envreg`s. Here they
            // read zero.
            _ if numbered("%pm", 8) || numbered("%envreg", 32) => Operand::ZERO,
            _ => self.lane_mask(name.strip_prefix("%lanemask_")?)?,
        };
        Some(narrow(word))
    }

    fn lane_mask(&mut self, relation: &str) -> Option<Operand> {
        let (pattern, flip): (u32, u32) = match relation {
            "eq" => (1, 0),
            "ge" => (!0, 0),
            "gt" => (!1, 0),
            "lt" => (!0, !0),
            "le" => (!1, !0),
            _ => return None,
        };
        let lane = self.code.word(Opcode::Special(Special::Lane), &[]);
        let shifted = self.code.int(IntOp::Shl, &[Operand::Imm(pattern), lane]);
        Some(self.code.int(IntOp::Xor, &[shifted, Operand::Imm(flip)]))
    }
}
