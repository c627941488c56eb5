//! Moves values out of their registers: a word to the frame in local memory, a predicate to a
//! word. Each use reloads the value and each write stores it.

use super::function::Function;
use crate::Type;
use crate::alu::{Alu, Comparison};
use crate::machine::{Access, Op, Opcode, Operand, Reg, Space};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
enum Home {
    Frame(Access),
    Word(Reg),
}

pub fn rewrite(function: &mut Function, spilled: &[Reg]) {
    let mut homes = vec![None; function.regs.len()];
    for &reg in spilled {
        homes[reg.index()] = Some(match function.is_predicate(reg) {
            true => Home::Word(function.new_reg(false)),
            false => {
                let slot = function.reserve(4, 4);
                function.first_spill_slot.get_or_insert(slot);
                function.history.iter_mut().for_each(|history| history.spilled.push((reg, slot)));
                Home::Frame(Access::word(Space::Frame, slot))
            }
        });
    }
    function.expand_ops(|function, mut op, out| {
        let origin = op.origin;
        let mut stand_in = |home: Home| {
            let reg = function.new_reg(matches!(home, Home::Word(_)));
            function.regs[reg.index()].is_temporary = true;
            reg
        };
        let mut reloaded = SmallVec::<[(Reg, Reg); 4]>::new();
        op.rename_reads(|reg| {
            let Some(home) = homes[reg.index()] else { return reg };
            if let Some(&(_, copy)) = reloaded.iter().find(|(original, _)| *original == reg) {
                return copy;
            }
            let copy = stand_in(home);
            reloaded.push((reg, copy));
            out.push(match home {
                Home::Frame(slot) => Op::new(Opcode::Load(slot), &[copy], &[Operand::ZERO], origin),
                Home::Word(word) => {
                    let is_set = Opcode::Alu(Alu::Compare(Comparison::NE, Type::U32, false));
                    Op::new(is_set, &[copy], &[Operand::Reg(word), Operand::ZERO], origin)
                }
            });
            copy
        });
        let mut stores = SmallVec::<[Op; 1]>::new();
        for reg in &mut op.dst {
            let Some(home) = homes[reg.index()] else { continue };
            *reg = stand_in(home);
            let value = Operand::Reg(*reg);
            let store = match home {
                Home::Frame(slot) => {
                    Op::new(Opcode::Store(slot), &[], &[Operand::ZERO, value], origin)
                }
                Home::Word(word) => Op::new(
                    Opcode::Alu(Alu::Select),
                    &[word],
                    &[Operand::Imm(1), Operand::ZERO, value],
                    origin,
                ),
            };
            stores.push(store.guarded(op.guard));
        }
        out.push(op);
        out.extend(stores);
    });
}
