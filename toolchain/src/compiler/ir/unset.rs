//! For `--check memory`: makes a kernel tell when it uses a variable that it has not set.
//!
//! A variable gets a *twin* of its type. That starts as zero, and each store to the variable stores ones
//! to the same part of the twin. A load that finds zero there reads the variable's *mark*: a byte of
//! global memory that is named after it, and that the checker knows to be unwritten. Once the variable's
//! address has gone where it is not followed, all of it counts as set. A value that is only
//! [passed on](passed_on) has not been used.
//!
//! The optimiser removes most of this. A trial shows which variables are left in doubt, and only those
//! get a twin, so that other code is what it would be unchecked.

use super::debug_info::DebugInfo;
use super::module::{Function, IrInstruction, Module};
use super::syntax::{integer_bits, names, pointer_to, rename, take_type, value_of};
use fermisim_isa::services::UNSET_MARK;
use std::collections::{HashMap, HashSet};

/// An array with more elements stays in local memory, which the checker watches anyway.
const MOST_ELEMENTS: u64 = 256;

/// Where clang keeps a function's result.
const RESULT: &str = "%retval";

/// What all threads of a warp or a block must take part in, as assembly or as an intrinsic.
const COLLECTIVE: [&str; 4] = ["shfl.", "bar.", "barrier", "syncthreads"];

/// It is assembly because LLVM would make one load of those on two lines.
const USE: &str = r#"
define internal void @fermisim.use(i1 %is_set, i8 addrspace(1)* %mark) alwaysinline {
entry:
  br i1 %is_set, label %done, label %tell
tell:
  %unused = call i16 asm sideeffect "ld.volatile.global.u8 $0, [$1];", "=h,l"(i8 addrspace(1)* %mark) inaccessiblememonly nounwind nomerge
  br label %done
done:
  ret void
}"#;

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

    fn twin_in_memory(&self) -> String {
        format!("{}.memory", self.twin())
    }
}

/// Keeps the suspects of which a `trial` has left a check, and no twin in memory.
pub fn keep_those_in_doubt(suspects: &mut Vec<Suspect>, trial: &Module) {
    let marks: HashSet<&str> = trial.variables().map(|variable| variable.name).collect();
    let code = trial.functions.iter().flat_map(Function::instructions);
    let in_memory: Vec<_> = code.filter(|found| found.opcode() == "alloca").collect();
    suspects.retain(|suspect| {
        let twin = suspect.twin_in_memory();
        marks.contains(&*suspect.mark())
            && !in_memory.iter().any(|variable| variable.result.starts_with(&twin))
    });
}

/// `source_of` gives the text of a file, if that is the user's.
pub fn suspects(module: &Module, source_of: impl Fn(&str) -> Option<String>) -> Vec<Suspect> {
    let (places, mut vocabularies) = (DebugInfo::new(&module.lines), HashMap::new());
    let mut suspects = Vec::new();
    for (index, function) in module.functions.iter().enumerate() {
        let mut files = function.instructions().filter_map(|found| places.file_and_line(found));
        let Some((file, _)) = files.next() else { continue };
        let vocabulary =
            vocabularies.entry(file).or_insert_with(|| source_of(file).as_deref().map(words));
        let Some(vocabulary) = vocabulary else { continue };
        for variable in function.instructions().filter(|found| found.opcode() == "alloca") {
            if let Some(name) = name_in(vocabulary, &variable.result)
                && is_suspect(function, variable)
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
    // Old code often returns no result.
    variable.result != RESULT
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
    let access = uses.find(|found| found.opcode() != "bitcast" && !is_note(found));
    let has_start = first.iter().any(is_start);
    has_start
        && access.is_some_and(|found| {
            found.opcode() == "store" && value_of(found.operands()[1]) == address
        })
}

fn is_start(instruction: &IrInstruction) -> bool {
    instruction.text.contains("@llvm.lifetime.start")
}

/// Whether it only tells the optimiser or the debugger about a variable.
fn is_note(instruction: &IrInstruction) -> bool {
    ["@llvm.lifetime.", "@llvm.dbg.", "#dbg_"].iter().any(|note| instruction.text.contains(note))
}

fn words(source: &str) -> HashSet<String> {
    source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(String::from).collect()
}

/// The variable's name, which is in its source's `vocabulary`. clang adds a number to one that the
/// function has had already, and gives names with dots to its own.
fn name_in<'a>(vocabulary: &HashSet<String>, address: &'a str) -> Option<&'a str> {
    let mut name =
        address.strip_prefix('%').filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))?;
    while !vocabulary.contains(name) {
        name = name.strip_suffix(|c: char| c.is_ascii_digit())?;
    }
    Some(name)
}

pub fn watch(module: &mut Module, suspects: &[Suspect]) {
    if suspects.is_empty() {
        return;
    }
    let collectives = module.functions_reaching(is_collective);
    for neighbours in suspects.chunk_by(|one, next| one.function == next.function) {
        let function = &mut module.functions[neighbours[0].function];
        let passed_on = passed_on(function, &collectives);
        neighbours.iter().for_each(|suspect| Twin::add(function, suspect, &passed_on));
    }
    module.lines.extend(suspects.iter().map(|suspect| {
        format!("{} = internal addrspace(1) externally_initialized global i8 0", suspect.mark())
    }));
    module.functions.append(&mut Module::parse(USE, "").functions);
}

fn is_collective(instruction: &IrInstruction) -> bool {
    let text = &instruction.text;
    let is_primitive = text.contains(" asm ") || text.contains("@llvm.nvvm.");
    is_primitive && COLLECTIVE.iter().any(|name| text.contains(name))
}

/// The values that correct programs may leave unset: those that are copied to another variable, as in
/// the last round of a loop that fetches ahead, and those that idle threads give to `collectives`.
fn passed_on(function: &Function, collectives: &HashSet<String>) -> HashSet<String> {
    let variables = function.private_pointers();
    let passes_on = |found: &&IrInstruction| match found.opcode() {
        "store" => {
            let target = value_of(found.operands()[1]);
            target != RESULT && variables.contains(target)
        }
        _ => is_collective(found) || found.call().is_some_and(|(to, _)| collectives.contains(to)),
    };
    let texts = function.instructions().filter(passes_on).map(|found| &found.text);
    texts.flat_map(|text| names(text, b'%').map(|name| text[name].to_owned())).collect()
}

/// Writes the code that keeps one twin.
struct Twin<'a> {
    suspect: &'a Suspect,
    passed_on: &'a HashSet<String>,
    ty: String,
    /// For each pointer into the variable, that into the twin.
    pointers: HashMap<String, String>,
    names: usize,
    code: Vec<IrInstruction>,
}

impl<'a> Twin<'a> {
    fn add(function: &mut Function, suspect: &'a Suspect, passed_on: &'a HashSet<String>) {
        let (ty, pointers, code) = Default::default();
        let mut twin = Self { suspect, passed_on, ty, pointers, names: 0, code };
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
            _ if is_note(instruction) => {}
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
        let is_used = !load.result.starts_with("%bf.") && !self.passed_on.contains(&load.result);
        if ones(ty).is_none() || !is_used {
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
