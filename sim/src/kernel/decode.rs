//! Turns the compiler's operations into [`Decoded`] ones.

use super::operation::{
    Action, BarrierOp, Callee, Control, Decoded, ExchangeOp, MemoryOp, TextureOp,
};
use crate::base::Transfer;
use fermisim_isa::alu::{Alu, IntOp};
use fermisim_isa::machine::{Access, Op, Opcode, Operand, Reg};
use fermisim_warp::{Level, Predicate, Source, WarpFn, index_reader, warp_function};
use rustc_hash::FxHashMap;

pub struct Decoder {
    level: Level,
    /// The register past the kernel's own, which holds an operand from shared memory.
    latch: Reg,
    /// As [`Code::computes`].
    pub computes: Vec<WarpFn>,
    pub constants: ConstantPool,
}

/// The operands that are not registers, each kept once.
#[derive(Default)]
pub struct ConstantPool {
    pub operands: Vec<Operand>,
    sources: FxHashMap<Operand, Source>,
}

impl ConstantPool {
    fn source(&mut self, operand: Operand) -> Source {
        operand.reg().map(Source::register).unwrap_or_else(|| {
            *self.sources.entry(operand).or_insert_with(|| {
                self.operands.push(operand);
                Source::constant(self.operands.len() - 1)
            })
        })
    }
}

impl Decoder {
    pub fn new(registers: u32, level: Level) -> Self {
        let latch = Reg(Reg::PREDICATES + registers);
        Self { level, latch, computes: Vec::new(), constants: ConstantPool::default() }
    }

    pub fn decode(&mut self, ops: &[Op]) -> Vec<Decoded> {
        let mut decoded = Vec::new();
        for (pc, op) in ops.iter().enumerate() {
            let mut action = self.action(op);
            if let Action::Memory(access) = &mut action {
                access.follows_its_shift = pc > 0 && shifts_address_of(&ops[pc - 1], op);
            }
            let guard = op
                .guard
                .map_or(Predicate::ALWAYS, |guard| Predicate::new(guard.predicate, guard.negated));
            let computed = self.computes.len() as u32;
            decoded.push(Decoded {
                action,
                guard,
                private_run: 0,
                run_computes: computed..computed,
            });
        }
        decoded
    }

    fn action(&mut self, op: &Op) -> Action {
        if let Some(parts) = op.split_shared_operand(self.latch)
            && let [Action::Memory(mut load), Action::Compute(Some(_))] =
                parts.map(|part| self.action(&part))
        {
            load.then.end += 1;
            return Action::Memory(load);
        }
        let Self { level, computes, constants, .. } = self;
        let mut source =
            |index: usize| constants.source(op.src.get(index).copied().unwrap_or(Operand::ZERO));
        let predicate = |index: usize| Predicate::of_operand(op.src.get(index).copied());
        let computed = computes.len() as u32;
        let mut memory = |transfer: Transfer, access: Access| {
            let address = [source(0), source(if access.wide_address { 1 } else { usize::MAX })];
            let data = (access.address_words()..op.src.len()).map(&mut source).collect();
            Action::Memory(Box::new(MemoryOp {
                transfer,
                access,
                address,
                data,
                results: op.dst.clone(),
                then: computed..computed,
                follows_its_shift: false,
                regular: None,
                shared_run: None,
                may_be_rows: false,
            }))
        };
        match op.opcode {
            Opcode::Load(access) | Opcode::SharedOperand(access, ..) => {
                memory(Transfer::Load, access)
            }
            Opcode::Store(access) => memory(Transfer::Store, access),
            Opcode::Atomic(access, atomic) => memory(Transfer::Atomic(atomic), access),
            Opcode::Alu(alu) => {
                computes.push(warp_function(alu, op, *level, &mut source));
                Action::Compute(Some(computed))
            }
            Opcode::Step(_) | Opcode::Nop => Action::Compute(None),
            Opcode::Special(special) => {
                match op.dst.first().and_then(|&to| index_reader(special, to, *level)) {
                    Some(read) => {
                        computes.push(read);
                        Action::Compute(Some(computed))
                    }
                    None => Action::Special(special, op.dst[..].into()),
                }
            }
            Opcode::Texture(operation) => Action::Texture(Box::new(TextureOp {
                operation,
                handle: source(0),
                operands: [1, 2, 3, 4].map(source),
                results: op.dst.clone(),
            })),
            Opcode::Branch(branch) => Action::Branch(branch),
            Opcode::Call { target, caller_frame } => {
                let callee = target.map_or_else(|| Callee::Indirect(source(0)), Callee::Direct);
                Action::Control(Control::Call { callee, caller_frame })
            }
            Opcode::Return => Action::Control(Control::Return),
            Opcode::Exit => Action::Control(Control::Exit),
            Opcode::Barrier(kind) => Action::Control(Control::Barrier(BarrierOp {
                kind,
                number: source(0),
                threads: source(1),
                predicate: predicate(2),
                result: op.dst.first().copied(),
                of_block: op.block_barrier(),
            })),
            Opcode::Vote(kind) => Action::Control(Control::Vote {
                kind,
                predicate: predicate(0),
                members: source(1),
                result: op.dst[0],
            }),
            Opcode::Exchange(kind) => Action::Control(Control::Exchange(ExchangeOp {
                kind,
                members: source(0),
                operands: [1, 2, 3].map(source),
                result: op.dst.first().copied(),
            })),
            Opcode::Fence { device_wide } => Action::Control(Control::Fence { device_wide }),
            Opcode::Trap => Action::Control(Control::Trap),
        }
    }
}

fn shifts_address_of(shift: &Op, access: &Op) -> bool {
    let address = access.src.first().and_then(|address| address.reg());
    matches!(shift.opcode, Opcode::Alu(Alu::Int(IntOp::Shl, _)))
        && shift.dst.first().copied() == address
}
