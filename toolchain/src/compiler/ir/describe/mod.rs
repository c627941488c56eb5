//! Describes the user's variables, from the metadata of optimised IR.
//!
//! LLVM's DWARF for PTX has no place for a variable that moves between registers. But its back end
//! follows them, and says in comments where each is. So every variable is renamed to a number here,
//! every location gets its scope's number for a column, and `ptx/marks.rs` reads the comments.

mod arguments;
mod doubts;
mod scopes;
mod statics;
mod types;

pub use arguments::{Unchanged, unchanged};

use super::debug_info::{Annotation, DebugInfo};
use super::locations::IsUsers;
use super::module::{Function, IrInstruction, Module};
use super::syntax::{split, take_type, value_of};
use crate::compiler::ptx::marks::Draft;
use crate::description::{Formula, Home, Step};
use doubts::Doubts;
use scopes::{Scopes, Source, VariableId};
use std::collections::{HashMap, HashSet};

/// New nodes are numbered far beyond the module's own metadata.
const FIRST_NODE: usize = 800_000_000;
/// A column has 16 bits.
const MOST_SCOPES: usize = 1 << 16;

/// The nodes that are added to a module, each once.
#[derive(Default)]
struct NewNodes(HashMap<String, String>);

impl NewNodes {
    fn add(&mut self, text: String) -> String {
        let name = format!("!{}", FIRST_NODE + self.0.len());
        self.0.entry(text).or_insert(name).clone()
    }
}

/// Returns a draft for each function that has code of the user's, by its name in PTX.
pub fn run(
    module: &mut Module,
    unchanged: &Unchanged,
    is_users: IsUsers<'_>,
) -> HashMap<String, Draft> {
    let info = DebugInfo::new(&module.lines);
    let source = Source::new(&info, is_users, statics::all(module, &info, is_users));
    let (mut drafts, mut nodes) = (HashMap::new(), NewNodes::default());
    for function in &mut module.functions {
        let node =
            function.header.rsplit_once("!dbg ").and_then(|(_, rest)| rest.split(' ').next());
        let Some(node) = node.and_then(|node| info.calls(node).next()) else { continue };
        let scopes = Scopes::new(&source, node);
        let mut writer = Writer { source: &source, function: node, scopes, nodes: &mut nodes };
        let name = function.name()[1..].trim_matches('"').to_owned();
        drafts.extend(writer.relocate(function).then(|| {
            let unchanged = unchanged.get(function.name());
            (name, writer.annotate(function, unchanged))
        }));
        let stays = |found: &IrInstruction| !found.is_annotation() || is_renamed(found);
        function.blocks.iter_mut().for_each(|block| block.instructions.retain(stays));
    }
    let mut added: Vec<_> = nodes.0.iter().map(|(text, name)| format!("{name} = {text}")).collect();
    added.sort();
    module.lines.extend(added);
    module.additions.declare("void @llvm.dbg.value(metadata, metadata, metadata)");
    for line in module.lines.iter_mut().filter(|line| line.contains("!DICompileUnit(")) {
        *line = line.replace("emissionKind: FullDebug", "emissionKind: DebugDirectivesOnly");
    }
    drafts
}

fn is_renamed(instruction: &IrInstruction) -> bool {
    let number = instruction.annotation().and_then(|found| found.variable[1..].parse().ok());
    number >= Some(FIRST_NODE)
}

/// The bits of a constant such as `i32 -5` or `float 1.0`.
fn constant_bits(operand: &str) -> Option<u64> {
    let (ty, value) = take_type(operand);
    let double = || match value.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(f64::from_bits),
        None => value.parse().ok(),
    };
    match (ty, value) {
        (_, "null" | "false") => Some(0),
        (_, "true") => Some(1),
        ("float", _) => Some((double()? as f32).to_bits().into()),
        ("double", _) => Some(double()?.to_bits()),
        _ => value.parse::<i64>().ok().map(|value| value as u64),
    }
}

struct Writer<'a, 'n> {
    source: &'a Source<'a>,
    /// The node of the function.
    function: &'a str,
    scopes: Scopes<'a>,
    nodes: &'n mut NewNodes,
}

impl Writer<'_, '_> {
    /// Gives the user's code its scopes' numbers for columns. Says whether there was any.
    fn relocate(&mut self, function: &mut Function) -> bool {
        let (Source { info, is_users, .. }, mut moved) = (self.source, HashMap::new());
        for instruction in function.instructions_mut().filter(|found| !found.is_annotation()) {
            let Some(old) = instruction.attached("!dbg") else { continue };
            let relocated =
                || {
                    let file = info.field(info.field(old, "scope")?, "file")?;
                    info.file_of(old).filter(|name| is_users(name))?;
                    let (line, scope) = (info.field(old, "line")?, self.scopes.at(old));
                    let (function, column) =
                        (self.function, if scope < MOST_SCOPES { scope } else { 0 });
                    let block = format!(
                        "!DILexicalBlockFile(scope: {function}, file: {file}, discriminator: 0)"
                    );
                    let block = self.nodes.add(block);
                    Some(self.nodes.add(format!(
                        "!DILocation(line: {line}, column: {column}, scope: {block})"
                    )))
                };
            if let Some(new) = moved.entry(old.to_owned()).or_insert_with(relocated) {
                instruction.set_location(new);
            }
        }
        moved.values().any(Option::is_some)
    }

    /// Renames the variables in annotations. `unchanged` is given for a kernel.
    fn annotate(mut self, function: &mut Function, unchanged: Option<&HashSet<usize>>) -> Draft {
        let (mut draft, function_node) = (Draft::default(), self.function);
        let (doubts, mut rewritten) = (Doubts::new(function), Vec::new());
        let mut numbers = HashMap::<VariableId, usize>::new();
        let (mut is_fixed, mut is_stale) = (HashSet::new(), HashSet::new());
        for instruction in function.instructions().filter(|found| found.is_annotation()) {
            let identified = instruction.annotation().and_then(|found| {
                Some((self.scopes.variable(found.variable, instruction.attached("!dbg")?)?, found))
            });
            let Some((id, found)) = identified else {
                rewritten.push(None);
                continue;
            };
            let argument = self.source.info.number::<usize>(found.variable, "arg");
            if let Some((argument, unchanged)) = argument.filter(|_| id.0 == 0).zip(unchanged) {
                let formula =
                    Formula { steps: vec![Step::Parameter(argument - 1)], is_address: true };
                if unchanged.contains(&argument) {
                    self.scopes.list[id.0].variables[id.1].home = Home::Fixed(formula);
                    is_fixed.insert(id);
                } else if found.is_declaration && is_only_read(function, value_of(found.operand)) {
                    // The optimiser has dropped the stores to this structure.
                    is_stale.insert(id);
                } else if !numbers.contains_key(&id) {
                    draft.at_entry.push((numbers.len(), formula));
                }
            }
            if is_fixed.contains(&id) || is_stale.contains(&id) {
                rewritten.push(None);
                continue;
            }
            let number = *numbers.entry(id).or_insert_with(|| {
                draft.variables.push(id);
                draft.variables.len() - 1
            });
            let variable = format!("!DILocalVariable(name: \"{number}\", scope: {function_node})");
            rewritten.push(Some(as_value(&found, &self.nodes.add(variable), &doubts)));
        }
        let location = self.nodes.add(format!("!DILocation(line: 0, scope: {function_node})"));
        let annotations = function.instructions_mut().filter(|found| found.is_annotation());
        for (instruction, text) in annotations.zip(rewritten) {
            if let Some(text) = text {
                instruction.text = text;
                instruction.set_location(&location);
            }
        }
        (draft.description, draft.symbols) = self.scopes.finish();
        draft
    }
}

/// Whether `address` is a parameter that `function` does not write through.
fn is_only_read(function: &Function, address: &str) -> bool {
    let head = function.header.split_once(function.name()).map_or("", |(_, rest)| rest);
    let list = split(head, b' ')[0].strip_prefix('(').and_then(|list| list.strip_suffix(')'));
    let parameter =
        split(list.unwrap_or_default(), b',').into_iter().find(|p| value_of(p) == address);
    parameter.is_some_and(|text| text.contains(" readonly ") || text.contains(" readnone "))
}

/// An annotation as a call of `llvm.dbg.value`, of which the back end will make a comment.
fn as_value(found: &Annotation<'_>, variable: &str, doubts: &Doubts<'_>) -> String {
    let exact = |operand: &str| match constant_bits(operand) {
        // The comment would have only seven digits of a float.
        Some(bits) => format!("i64 {}", bits as i64),
        None if value_of(operand).starts_with('%') && !doubts.may_be_altered(operand) => {
            operand.into()
        }
        None => "i64 undef".into(),
    };
    let operand = match found.operand.strip_prefix("!DIArgList(").and_then(|s| s.strip_suffix(')'))
    {
        Some(list) => {
            let operands: Vec<String> = split(list, b',').into_iter().map(exact).collect();
            format!("!DIArgList({})", operands.join(", "))
        }
        None => exact(found.operand),
    };
    let inside = found.expression.trim_start_matches("!DIExpression(").trim_end_matches(')');
    let mut steps: Vec<&str> = inside.split(", ").filter(|step| !step.is_empty()).collect();
    // NVIDIA's DWARF names a variable's address space with these four.
    if let Some(last) = steps.iter().position(|&step| step == "DW_OP_xderef") {
        steps.drain(last.saturating_sub(3)..=last);
    }
    if found.is_declaration {
        let end = steps.iter().position(|&step| step == "DW_OP_LLVM_fragment");
        steps.insert(end.unwrap_or(steps.len()), "DW_OP_deref");
    }
    let expression = format!("!DIExpression({})", steps.join(", "));
    format!(
        "call void @llvm.dbg.value(metadata {operand}, metadata {variable}, metadata {expression})"
    )
}
