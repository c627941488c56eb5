//! What is known of a kernel's source: which calls each operation is in, and where variables are.

use super::stops::Stops;
use crate::{Kernel, Module};
use fermisim_isa::locate::{Locator, Marked};
use fermisim_isa::machine::{Op, Opcode, Operand, Space};
use fermisim_sim::probe::Line;
use fermisim_toolchain::description::{Description, Home, POSITION, Scope, Step, Type, Variable};
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

/// The modules that have been loaded, and the symbols of the kernels that have been asked for.
#[derive(Default)]
pub struct Symbols {
    pub modules: Vec<Module>,
    known: Mutex<HashMap<CodeId, Arc<KernelSymbols>>>,
}

/// Tells one compiled form of a kernel from all others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CodeId(usize);

impl CodeId {
    pub fn of(kernel: &Kernel) -> Self {
        Self(std::ptr::from_ref(kernel.compiled()).addr())
    }
}

impl Symbols {
    pub fn of(&self, kernel: &Kernel) -> Arc<KernelSymbols> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = known.entry(CodeId::of(kernel));
        Arc::clone(entry.or_insert_with(|| Arc::new(KernelSymbols::new(kernel))))
    }

    /// A kernel that this device refuses has no code to break in, and is never launched.
    pub fn all(&self) -> Vec<Arc<KernelSymbols>> {
        let compile = |module: &Module| -> Vec<Kernel> {
            module.kernel_names().into_iter().filter_map(|name| module.kernel(name).ok()).collect()
        };
        self.modules.iter().flat_map(compile).map(|kernel| self.of(&kernel)).collect()
    }
}

/// A piece of a variable at an operation: the operation, the function's instance, and the piece.
type PieceAt = (u32, usize, u32);

pub struct KernelSymbols {
    pub kernel: Kernel,
    locator: Option<Locator>,
    /// By the locator's instances.
    descriptions: Vec<Option<Description>>,
    pub stops: Stops,
    found: Mutex<HashMap<PieceAt, Option<Arc<Marked>>>>,
}

/// One call that an operation is in. It has been inlined into the next.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub line: Line<'a>,
    /// `None` if the compiler has said nothing of the function.
    pub described: Option<Described<'a>>,
}

#[derive(Clone, Copy)]
pub struct Described<'a> {
    pub description: &'a Description,
    pub instance: usize,
    /// The innermost scope, and the outermost of the same call.
    scope: usize,
    pub outermost: usize,
}

impl<'a> Described<'a> {
    fn new(description: &'a Description, instance: usize, scope: usize) -> Self {
        let scope = if scope < description.scopes.len() { scope } else { 0 };
        let open = Self { description, instance, scope, outermost: scope };
        Self { outermost: open.scope_numbers().last().unwrap_or(scope), ..open }
    }

    fn scope_numbers(self) -> impl Iterator<Item = usize> {
        let outer = move |&number: &usize| {
            let Scope { parent, function, .. } = &self.description.scopes[number];
            parent.filter(|_| function.is_none())
        };
        std::iter::successors(Some(self.scope), outer)
    }

    pub fn function(self) -> &'a str {
        self.description.scopes[self.outermost].function.as_deref().unwrap_or_default()
    }

    /// Those of the innermost scope come first.
    pub fn variables(self) -> impl Iterator<Item = &'a Variable> {
        let all =
            self.scope_numbers().flat_map(move |number| &self.description.scopes[number].variables);
        all.filter(|variable| variable.name != POSITION)
    }
}

impl KernelSymbols {
    fn new(kernel: &Kernel) -> Self {
        let locator = kernel.locator();
        let instances = locator.iter().flat_map(|locator| &locator.instances);
        let descriptions =
            instances.map(|found| Description::decode(found.description.as_ref()?)).collect();
        let (stops, found) = Default::default();
        let symbols = Self { kernel: kernel.clone(), locator, descriptions, stops, found };
        Self { stops: Stops::new(&symbols), ..symbols }
    }

    pub fn descriptions(&self) -> impl Iterator<Item = &Description> {
        self.descriptions.iter().flatten()
    }

    /// The calls that operation `pc` is in, the innermost first. There is at least one.
    pub fn frames(&self, pc: u32) -> Vec<Frame<'_>> {
        let (mut frames, origin) = (Vec::new(), self.kernel.compiled().ops[pc as usize].origin);
        let mut next = self.locator.as_ref().map(|locator| (locator.instance_at(pc), origin));
        while let Some(((instance, origin), locator)) = next.zip(self.locator.as_ref()) {
            next = locator.instances[instance].caller;
            let Some(description) = &self.descriptions[instance] else { continue };
            let mut place = Some((origin.column as usize, self.kernel.line_of(origin)));
            while let Some((scope, line)) = place {
                let described = Described::new(description, instance, scope);
                let Scope { parent, called_at, .. } = &description.scopes[described.outermost];
                let called_at = called_at.as_ref().map(|(file, number)| Line {
                    file: file.trim_start_matches("./"),
                    number: *number,
                    is_ptx: false,
                });
                frames.push(Frame { line, described: Some(described) });
                place = parent.zip(called_at);
            }
        }
        if frames.is_empty() {
            frames.push(Frame { line: self.kernel.line(pc), described: None });
        }
        frames
    }

    /// For each operation, which round of an unrolled loop it is in.
    pub fn rounds(&self) -> Option<Vec<u32>> {
        let mut counters = HashSet::new();
        for (instance, description) in self.descriptions.iter().enumerate() {
            let scopes = description.iter().flat_map(|description| &description.scopes);
            for variable in scopes.flat_map(|scope| &scope.variables) {
                if let (Type::Integer { .. }, Home::Pieces(pieces)) = (&variable.ty, &variable.home)
                {
                    counters.extend(pieces.iter().map(|piece| (instance, piece.number)));
                }
            }
        }
        Some(self.locator.as_ref()?.rounds(|instance, piece| counters.contains(&(instance, piece))))
    }

    pub fn find(&self, pc: u32, instance: usize, piece: u32) -> Option<Arc<Marked>> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let look = || self.locator.as_ref()?.find(pc, instance, piece).map(Arc::new);
        found.entry((pc, instance, piece)).or_insert_with(look).clone()
    }

    /// The line whose values the variables of `call` have at `pc`.
    fn position(&self, pc: u32, call: Described<'_>) -> Option<u32> {
        let variables = &call.description.scopes[call.outermost].variables;
        let Home::Pieces(pieces) = &variables.iter().find(|found| found.name == POSITION)?.home
        else {
            return None;
        };
        let marked = self.find(pc, call.instance, pieces.first()?.number)?;
        match call.description.formulas.get(marked.formula as usize)?.steps[..] {
            [Step::Constant(line)] => Some(line as u32),
            _ => None,
        }
    }

    /// Whether operation `pc` has been moved from its line, past one that may change `variable`.
    pub fn has_passed_a_change(&self, pc: u32, frame: Frame<'_>, variable: &Variable) -> bool {
        let Some(call) = frame.described.filter(|call| !call.description.has_anchors) else {
            return false;
        };
        let (own, mut spans) = (frame.line.number, variable.changed_at.iter());
        match self.position(pc, call) {
            Some(found) if found == own => false,
            Some(found) if found < own => spans.any(|&(first, last)| first < own && found <= last),
            Some(found) => spans.any(|&(first, last)| first <= found && own <= last),
            None => spans.any(|&span| span != (variable.line, variable.line)),
        }
    }

    /// Whether operation `pc` has changed places with a store to the thread's own memory.
    pub fn has_passed_a_local_store(&self, pc: u32) -> bool {
        let ops = &self.kernel.compiled().ops;
        let is_store = |op: &Op| matches!(op.opcode, Opcode::Store(to) if matches!(to.space, Space::Local | Space::Generic));
        let own = ops[pc as usize].origin.instance;
        self.stops.block_of(pc).any(|other| {
            let op = &ops[other as usize];
            is_store(op) && op.origin.instance != own && (other < pc) != (op.origin.instance < own)
        })
    }

    /// The words of the generic address of one of an instance's symbols.
    pub fn symbol(&self, instance: usize, number: usize) -> Option<[Operand; 2]> {
        *self.locator.as_ref()?.instances[instance].symbols.get(number)?
    }
}
