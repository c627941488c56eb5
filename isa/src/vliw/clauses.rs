//! Cuts a linked kernel into clauses and bundles, each as long as its operations allow.

use super::{Bundle, Clause, ClauseKind, Demand, OpenBundle, Packing, Place};
use crate::InstructionSet;
use crate::machine::{Access, Kernel, Op, Opcode, Reg, Space};
use crate::texture::Texture;
use rustc_hash::FxHashSet;

/// The limits of a clause, as LLVM's R600 back end has them.
const ALU_CLAUSE_SLOTS: u32 = 128;
const FETCH_CLAUSE_LENGTH: u32 = 16;

pub fn pack(kernel: &Kernel, set: InstructionSet) -> Packing {
    let mut packer = Packer::default();
    for ((pc, op), is_target) in (0..).zip(&kernel.ops).zip(jump_targets(kernel)) {
        packer.place(pc, op, is_target, set);
    }
    packer.close_bundle();
    Packing { takes_complete_path: needs_complete_path(&kernel.ops), ..packer.packing }
}

fn needs_complete_path(ops: &[Op]) -> bool {
    let is_of_surface =
        |op: &&Op| matches!(op.opcode, Opcode::Texture(Texture::SurfaceAddress { .. }));
    // An image is written by units of its own, however small its pixels.
    let of_images: FxHashSet<u32> =
        ops.iter().filter(is_of_surface).map(|op| op.origin.instance).collect();
    let is_global = |access: Access| matches!(access.space, Space::Global | Space::Generic);
    ops.iter().any(|op| match op.opcode {
        Opcode::Atomic(access, _) => is_global(access),
        Opcode::Store(access) => {
            is_global(access) && access.bytes < 4 && !of_images.contains(&op.origin.instance)
        }
        _ => false,
    })
}

/// Whether lanes can start or meet at each operation.
fn jump_targets(kernel: &Kernel) -> Vec<bool> {
    let mut is_target = vec![false; kernel.ops.len() + 1];
    kernel.callees.iter().for_each(|callee| is_target[callee.entry as usize] = true);
    for op in &kernel.ops {
        if let Opcode::Branch(branch) = op.opcode {
            is_target[branch.target as usize] = true;
            branch.reconverge.into_iter().for_each(|pc| is_target[pc as usize] = true);
        }
    }
    is_target
}

#[derive(Default)]
struct Packer {
    packing: Packing,
    bundle: OpenBundle,
    /// What the open bundle, or the open clause of fetches, writes. Nothing in it sees those values.
    written: Vec<Reg>,
    /// The slots that the open clause's operations take.
    clause_slots: u32,
}

impl Packer {
    fn place(&mut self, pc: u32, op: &Op, is_target: bool, set: InstructionSet) {
        let (kind, demand) = (ClauseKind::of(op, set), Demand::of(op, set));
        let mut registers = op.reads().chain(op.dst.iter().copied());
        let must_wait = registers.any(|reg| self.written.contains(&reg));
        let fits = |clause: &Clause| match kind {
            _ if is_target || clause.kind != kind => false,
            ClauseKind::Alu => self.clause_slots + u32::from(demand.slots()) <= ALU_CLAUSE_SLOTS,
            ClauseKind::Fetch => !must_wait && pc - clause.ops.start < FETCH_CLAUSE_LENGTH,
            ClauseKind::Export | ClauseKind::Control => false,
        };
        let starts_clause = !self.packing.clauses.last().is_some_and(fits);
        let is_alu = kind == ClauseKind::Alu;
        if starts_clause || (is_alu && (must_wait || !self.bundle.has_room_for(demand))) {
            self.close_bundle();
            let Packing { clauses, bundles, .. } = &mut self.packing;
            let bundle = bundles.len() as u32;
            if starts_clause {
                clauses.push(Clause { kind, ops: pc..pc, bundles: bundle..bundle });
                self.clause_slots = 0;
            }
            bundles.extend(is_alu.then_some(Bundle { pc, operations: 0, slots: 0 }));
        }

        let Packing { clauses, bundles, places, .. } = &mut self.packing;
        let (clause, bundle_count) = (clauses.len() - 1, bundles.len() as u32);
        (clauses[clause].ops.end, clauses[clause].bundles.end) = (pc + 1, bundle_count);
        places.push(Place {
            clause: clause as u32,
            bundle: bundle_count - u32::from(is_alu),
            slots: 0,
            needs_t_slot: is_alu && demand == Demand::Transcendental,
        });
        self.written.extend(&op.dst);
        if let Some(bundle) = bundles.last_mut().filter(|_| is_alu) {
            bundle.operations += 1;
            bundle.slots += demand.slots();
            self.clause_slots += u32::from(demand.slots());
            self.bundle.add(demand);
        }
    }

    fn close_bundle(&mut self) {
        let first = self.packing.bundles.last().map_or(0, |bundle| bundle.pc as usize);
        let places = self.packing.places[first..].iter_mut();
        places.zip(self.bundle.assign_slots()).for_each(|(place, slots)| place.slots = slots);
        self.bundle.clear();
        self.written.clear();
    }
}
