//! What a kernel's code says of its accesses before it runs: what each is for, and which of them could
//! race at all. The others are not watched, which spares the loads of arrays that are only read.

mod flow;
mod phases;
mod role;

pub use role::Role;

use crate::kernel::Grid;
use crate::memory::GlobalMemory;
use fermisim_isa::alu::AtomicOp;
use fermisim_isa::machine::{Opcode, Space};
use flow::{Flow, Sources, TESTED};
use rustc_hash::{FxHashMap, FxHashSet};

/// The accesses to global memory that one line of the source makes for one purpose. An unrolled loop
/// has many operations, and one site.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Site {
    /// The first of its operations.
    pub pc: u32,
    pub role: Role,
    pub bytes: u8,
    /// Whether the thread acts on what it finds, and so may have waited for another.
    pub acquires: bool,
    /// Two sites of a launch that have the same constant always store the same value.
    pub constant: Option<u64>,
}

pub struct Sites {
    /// By operation.
    sites: Vec<Option<Site>>,
    flow: Flow,
    may_race_in_shared_memory: Vec<bool>,
    pub has_fence: bool,
}

/// Whether a lock can be built from this atomic.
pub fn may_lock(op: AtomicOp) -> bool {
    matches!(op, AtomicOp::Cas | AtomicOp::Exch)
}

impl Sites {
    pub fn new(grid: &Grid) -> Self {
        let (ops, flow) = (&grid.code.compiled.ops, Flow::new(&grid.code.compiled));
        let own_ops = || (0..).zip(ops).filter(|&(pc, _)| !grid.is_in_service(pc));
        let has_fence = own_ops().any(|(_, op)| matches!(op.opcode, Opcode::Fence { .. }));
        let (mut sites, mut firsts) = (vec![None; ops.len()], FxHashMap::default());
        for (pc, op) in own_ops() {
            let Some(access) = op.opcode.access() else { continue };
            if matches!(access.space, Space::Global | Space::Generic) {
                let facts = &flow.facts[pc as usize];
                let (role, bytes) = (Role::of(op.opcode, facts, has_fence), access.bytes);
                let acquires = role == Role::Poll || (role.is_atomic() && facts.uses & TESTED != 0);
                let constant = facts.constant.filter(|_| role.is_store());
                let first =
                    firsts.entry((grid.kernel.line(pc), role, bytes, acquires)).or_insert(pc);
                sites[pc as usize] = Some(Site { pc: *first, role, bytes, acquires, constant });
            }
        }
        forget_mixed_constants(&mut sites);
        let may_race_in_shared_memory = phases::may_race_in_shared_memory(ops);
        Self { sites, flow, may_race_in_shared_memory, has_fence }
    }

    #[inline(always)]
    pub fn at(&self, pc: u32) -> Option<&Site> {
        self.sites[pc as usize].as_ref()
    }

    /// For each operation, whether this launch must show it to the race checker. One that `is_alone`
    /// can race only with itself.
    pub fn watched(&self, grid: &Grid, memory: &GlobalMemory, is_alone: bool) -> Vec<bool> {
        let pointers = self.flow.uniforms.iter().map(|&uniform| grid.pointee(uniform, memory));
        let pointees: Vec<Option<u64>> = pointers.collect();
        // An address that is computed from no known pointer may lie anywhere, which is `None`.
        let allocations = |sources: Sources| {
            let named = (0..pointees.len()).filter(|bit| sources >> bit & 1 != 0);
            let known: Vec<_> = named.map(|bit| pointees[bit]).filter(Option::is_some).collect();
            if known.is_empty() { vec![None] } else { known }
        };
        let accesses = || {
            let each = self.sites.iter().zip(&self.flow.facts).enumerate();
            each.filter_map(|(pc, (site, facts))| Some((pc, site.as_ref()?, facts.address)))
        };
        let kinds: FxHashSet<_> = accesses().map(|(_, site, from)| (site.role, from)).collect();
        let uses: FxHashSet<(Role, Option<u64>)> = (kinds.iter())
            .flat_map(|&(role, from)| allocations(from).into_iter().map(move |one| (role, one)))
            .collect();
        let may_race = |&(role, from): &(Role, Sources)| {
            let own = allocations(from);
            let may_overlap =
                |other: Option<u64>| other.is_none() || own == [None] || own.contains(&other);
            uses.iter().any(|&(other, there)| role.conflicts_with(other) && may_overlap(there))
        };
        let racy: FxHashSet<_> = kinds.into_iter().filter(may_race).collect();
        let has_lock = uses.iter().any(|&(role, _)| role == Role::Lock);

        let mut watched = self.may_race_in_shared_memory.clone();
        for (pc, site, from) in accesses() {
            let synchronises = site.acquires || (has_lock && site.role.is_atomic());
            watched[pc] |= !is_alone || synchronises || racy.contains(&(site.role, from));
        }
        watched
    }
}

/// A site whose operations store different constants has none.
fn forget_mixed_constants(sites: &mut [Option<Site>]) {
    let differs = |site: &&Site| sites[site.pc as usize] != Some(**site);
    let mixed: FxHashSet<u32> =
        sites.iter().flatten().filter(differs).map(|site| site.pc).collect();
    for site in sites.iter_mut().flatten().filter(|site| mixed.contains(&site.pc)) {
        site.constant = None;
    }
}
