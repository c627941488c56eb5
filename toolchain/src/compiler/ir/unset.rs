//! For `--check memory`: makes a kernel tell when it uses a variable that it has not set.
//!
//! A variable gets a *twin* of its type. That starts as zero, and each store to the variable stores ones
//! to the same part of the twin. A load that finds zero there reads the variable's *mark*: a byte of
//! global memory that is named after it, and that the checker knows to be unwritten. Once the variable's
//! address has gone where it is not followed, all of it counts as set.
//!
//! The optimiser removes most of this. A trial shows which variables are left in doubt, and only those
//! get a twin, so that other code is what it would be unchecked.

use super::debug_info::DebugInfo;
use super::module::{Function, IrInstruction, Module};
use super::syntax::{integer_bits, names, pointer_to, rename, take_type, value_of};
use fermisim_isa::services::UNSET_MARK;
use std::collections::HashMap;

/// An array with more elements stays in local memory, which the checker watches anyway.
const MOST_ELEMENTS: u64 = 256;

const USE: &str = r"
define internal void @fermisim.use(i1 %is_set, i8 addrspace(1)* %mark) alwaysinline {
entry:
  br i1 %is_set, label %done, label %tell
tell:
  %unused = load volatile i8, i8 addrspace(1)* %mark
  br label %done
done:
  ret void
}";

/// A variable that is not plainly set where it is declared.
pub struct Suspect {
    number: usize,
    function: usize,
    /// The result of its `alloca`.
    address: String,
    name: String,
}

impl Suspect {
    fn mark(&self) -> String {
        format!("@{UNSET_MARK}{}_{}", self.number, self.name)
    }

    fn twin(&self) -> String {
        format!("%twin.{}.of", self.number)
    }

    /// Whether a trial has left both a check of it, and no twin in memory.
    pub fn is_in_doubt(&self, optimised: &str) -> bool {
        optimised.contains(&format!("{} = ", self.mark()))
            && !optimised.contains(&self.twin_in_memory())
    }

    fn twin_in_memory(&self) -> String {
        format!("{}.memory", self.twin())
    }
}

/// `source_of` gives the text of a file, if that is the user's.
pub fn suspects(module: &Module, source_of: impl Fn(&str) -> Option<String>) -> Vec<Suspect> {
    let (places, mut sources) = (DebugInfo::new(&module.lines), HashMap::new());
    let mut suspects = Vec::new();
    for (index, function) in module.functions.iter().enumerate() {
        let mut files = function.instructions().filter_map(|found| places.file_and_line(found));
        let Some((file, _)) = files.next() else { continue };
        let Some(source) = sources.entry(file).or_insert_with(|| source_of(file)) else { continue };
        for variable in function.instructions().filter(|found| found.opcode() == "alloca") {
            if is_suspect(function, variable)
                && let Some(name) = name_in(source, &variable.result)
            {
                let (number, address) = (suspects.len(), variable.result.clone());
                suspects.push(Suspect { number, function: index, address, name: name.to_owned() });
            }
        }
    }
    suspects
}

fn is_suspect(function: &Function, variable: &IrInstruction) -> bool {
    let ty = variable.operands()[0];
    let lengths = ty.split('[').filter_map(|part| part.split_once(" x ")?.0.parse::<u64>().ok());
    // clang keeps a function's result in `retval`, and old code often returns none.
    variable.result != "%retval"
        && lengths.fold(1, u64::saturating_mul) <= MOST_ELEMENTS
        && !is_set_at_once(function, &variable.result)
}

/// Whether the first thing that is done with the variable is a store, on a straight way from its start.
fn is_set_at_once(function: &Function, address: &str) -> bool {
    let mentions =
        |found: &&IrInstruction| names(&found.text, b'%').any(|at| found.text[at] == *address);
    let mut blocks = function.blocks.iter().map(|block| &block.instructions);
    let Some(first) = blocks.find(|code| code.iter().any(|found| mentions(&found))) else {
        return true;
    };
    let mut uses = first.iter().filter(mentions);
    let access = uses.find(|found| found.opcode() != "bitcast" && !is_start(found));
    let has_start = first.iter().any(is_start);
    has_start
        && access.is_some_and(|found| {
            found.opcode() == "store" && value_of(found.operands()[1]) == address
        })
}

fn is_start(instruction: &IrInstruction) -> bool {
    instruction.text.contains("@llvm.lifetime.start")
}

/// The variable's name in `source`. clang adds a number to one that the function has had already, and
/// gives names with dots to its own.
fn name_in<'a>(source: &str, address: &'a str) -> Option<&'a str> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut name =
        address.strip_prefix('%').filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))?;
    while !source.split(|c| !is_in_word(c)).any(|word| word == name) {
        name = name.strip_suffix(|c: char| c.is_ascii_digit())?;
    }
    Some(name)
}

pub fn watch(module: &mut Module, suspects: &[Suspect]) {
    for suspect in suspects {
        Twin::add(&mut module.functions[suspect.function], suspect);
        let mark = suspect.mark();
        module
            .lines
            .push(format!("{mark} = internal addrspace(1) externally_initialized global i8 0"));
    }
    if !suspects.is_empty() {
        module.functions.append(&mut Module::parse(USE, "").functions);
    }
}

/// Writes the code that keeps one twin.
struct Twin<'a> {
    suspect: &'a Suspect,
    ty: String,
    /// For each pointer into the variable, that into the twin.
    pointers: HashMap<String, String>,
    names: usize,
    code: Vec<IrInstruction>,
}

impl<'a> Twin<'a> {
    fn add(function: &mut Function, suspect: &'a Suspect) {
        let (ty, pointers, code) = Default::default();
        let mut twin = Self { suspect, ty, pointers, names: 0, code };
        for block in &mut function.blocks {
            for instruction in std::mem::take(&mut block.instructions) {
                twin.follow(&instruction);
                twin.code.push(instruction);
            }
            block.instructions = std::mem::take(&mut twin.code);
        }
    }

    fn follow(&mut self, instruction: &IrInstruction) {
        let IrInstruction { result, text, .. } = instruction;
        if *result == self.suspect.address {
            return self.declare(instruction);
        } else if !names(text, b'%').any(|name| self.pointers.contains_key(&text[name])) {
            return;
        }
        let operands = instruction.operands();
        let mut moved = text.clone();
        rename(&mut moved, b'%', |name| self.pointers.get(name).cloned());
        match instruction.opcode() {
            "getelementptr" | "bitcast" => {
                let pointer = self.value(moved);
                self.pointers.insert(result.clone(), pointer);
            }
            "load" => self.check(instruction, moved),
            "store"
                if !self.pointers.contains_key(value_of(operands[0]))
                    && let ty = take_type(operands[0].trim_start_matches("volatile ")).0
                    && let Some(ones) = ones(ty) =>
            {
                let to = IrInstruction::parse(&moved).operands()[1..].join(", ");
                self.effect(format!("store {ty} {ones}, {to}"));
            }
            _ if is_start(instruction) => self.clear(),
            _ if text.contains("@llvm.lifetime.end") => {}
            // Nothing may come before a `phi`, so its variable is never checked again.
            "phi" => self.pointers.clear(),
            _ => self.effect(format!("store i1 true, i1* {}.escaped", self.suspect.twin())),
        }
    }

    fn declare(&mut self, alloca: &IrInstruction) {
        let (twin, memory) = (self.suspect.twin(), self.suspect.twin_in_memory());
        self.ty = alloca.operands()[0].to_owned();
        self.effect(format!("{memory} = {}", alloca.text));
        self.effect(format!("{twin}.escaped = alloca i1"));
        self.pointers.insert(alloca.result.clone(), memory);
        self.clear();
    }

    fn clear(&mut self) {
        let (ty, twin) = (&self.ty, self.suspect.twin_in_memory());
        self.effect(format!("store {ty} zeroinitializer, {} {twin}, align 1", pointer_to(ty, "")));
        self.effect(format!("store i1 false, i1* {}.escaped", self.suspect.twin()));
    }

    /// Whole structures and vectors are copied with their unset parts, and to set a bit field is to load it.
    fn check(&mut self, load: &IrInstruction, of_twin: String) {
        let ty = load.operands()[0].trim_start_matches("volatile ");
        if ones(ty).is_none() || load.result.starts_with("%bf.") {
            return;
        }
        let differs = if matches!(ty, "float" | "double") { "fcmp une" } else { "icmp ne" };
        let found = self.value(of_twin.replacen("load volatile", "load", 1));
        let is_stored = self.value(format!("{differs} {ty} {found}, zeroinitializer"));
        let has_escaped = self.value(format!("load i1, i1* {}.escaped", self.suspect.twin()));
        let is_set = self.value(format!("or i1 {is_stored}, {has_escaped}"));
        let place =
            load.attached("!dbg").map(|place| format!(", !dbg {place}")).unwrap_or_default();
        let mark = self.suspect.mark();
        self.effect(format!(
            "call void @fermisim.use(i1 {is_set}, i8 addrspace(1)* {mark}){place}"
        ));
    }

    fn value(&mut self, text: String) -> String {
        self.names += 1;
        let name = format!("{}.{}", self.suspect.twin(), self.names);
        self.effect(format!("{name} = {text}"));
        name
    }

    fn effect(&mut self, line: String) {
        self.code.push(IrInstruction::parse(&line));
    }
}

/// The value of a scalar type that has all bits set.
fn ones(ty: &str) -> Option<String> {
    match ty {
        "float" => Some("0xFFFFFFFFE0000000".into()),
        "double" => Some("0xFFFFFFFFFFFFFFFF".into()),
        _ if ty.ends_with('*') || ty.starts_with("ptr") => {
            Some(format!("inttoptr (i64 -1 to {ty})"))
        }
        _ => integer_bits(ty).map(|_| "-1".into()),
    }
}
