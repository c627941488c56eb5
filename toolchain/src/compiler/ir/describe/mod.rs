//! Describes the user's variables, from the metadata of optimised IR.
//!
//! LLVM's DWARF for PTX has no place for a variable that moves between registers. But its back end
//! follows them, and says in comments where each is. So every variable is renamed to a number here,
//! every location gets its scope's number for a column, and `ptx/marks.rs` reads the comments.

mod assignments;
mod doubts;
mod repairs;
mod scopes;
mod statics;
mod types;
mod values;
pub mod witnesses;

pub use assignments::Assignments;

use super::debug_info::{Annotation, DBG_VALUE, DebugInfo};
use super::locations::IsUsers;
use super::module::{Function, IrInstruction, Module};
use super::syntax::{split, value_of};
use crate::compiler::ptx::marks::Draft;
use crate::compiler::ptx::order::ORDER;
use crate::description::{Formula, Home, POSITION, Step};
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

    fn add_to(self, module: &mut Module) {
        let mut added: Vec<_> =
            self.0.iter().map(|(text, name)| format!("{name} = {text}")).collect();
        added.sort();
        module.lines.extend(added);
    }
}

/// The node that describes `function`.
fn subprogram<'a>(function: &Function, info: &DebugInfo<'a>) -> Option<&'a str> {
    info.calls(function.header.rsplit_once("!dbg ")?.1.split(' ').next()?).next()
}

/// Returns a draft for each function that has code of the user's, by its name in PTX.
pub fn run(
    module: &mut Module,
    assignments: &Assignments,
    is_users: IsUsers<'_>,
) -> HashMap<String, Draft> {
    let info = DebugInfo::new(&module.lines);
    let source = Source::new(&info, is_users, assignments, statics::all(module, &info, is_users));
    let (mut drafts, mut nodes) = (HashMap::new(), NewNodes::default());
    for function in &mut module.functions {
        let Some(node) = subprogram(function, &info) else { continue };
        let scopes = Scopes::new(&source, node);
        let mut writer = Writer { source: &source, function: node, scopes, nodes: &mut nodes };
        let name = function.name()[1..].trim_matches('"').to_owned();
        drafts.extend(writer.relocate(function).then(|| {
            let unchanged = assignments.unchanged.get(function.name());
            writer.end_values_at_joins(function);
            writer.follow_phis(function);
            writer.follow_widened_loads(function);
            (name, writer.annotate(function, unchanged))
        }));
        let stays = |found: &IrInstruction| {
            !found.is_annotation() || found.annotation().is_some_and(|at| is_new(at.variable))
        };
        function.blocks.iter_mut().for_each(|block| block.instructions.retain(stays));
        let order = nodes.add(format!("!DILocalVariable(name: \"{ORDER}\", scope: {node})"));
        witnesses::number_runs(function, &order);
    }
    nodes.add_to(module);
    module.additions.declare(DBG_VALUE);
    for line in module.lines.iter_mut().filter(|line| line.contains("!DICompileUnit(")) {
        *line = line.replace("emissionKind: FullDebug", "emissionKind: DebugDirectivesOnly");
    }
    drafts
}

fn is_new(node: &str) -> bool {
    node[1..].parse().ok() >= Some(FIRST_NODE)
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

    /// The variable that an annotation is about, if it is in a scope that has code.
    fn identify<'i>(&self, instruction: &'i IrInstruction) -> Option<(VariableId, Annotation<'i>)> {
        let found = instruction.annotation()?;
        Some((self.scopes.variable(found.variable, instruction.attached("!dbg")?)?, found))
    }

    /// Renames the variables in annotations. `unchanged` is given for a kernel.
    fn annotate(mut self, function: &mut Function, unchanged: Option<&HashSet<usize>>) -> Draft {
        let (mut draft, function_node) = (Draft::default(), self.function);
        let (doubts, mut rewritten) = (Doubts::new(function), Vec::new());
        let mut numbers = HashMap::<VariableId, usize>::new();
        let (mut is_fixed, mut is_stale) = (HashSet::new(), HashSet::new());
        for instruction in function.instructions().filter(|found| found.is_annotation()) {
            let Some((id, found)) = self.identify(instruction) else {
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
            let variable = &self.scopes.list[id.0].variables[id.1];
            if id.0 == 0 && variable.name == POSITION && !numbers.contains_key(&id) {
                let steps = vec![Step::Constant(variable.line.into())];
                draft.at_entry.push((numbers.len(), Formula { steps, is_address: false }));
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
            rewritten.push(Some(values::rewrite(
                &found,
                &self.nodes.add(variable),
                &doubts,
                self.source.needs_lists,
            )));
        }
        // What the back end puts before an annotation takes its location, so that is the next one's.
        let nowhere = self.nodes.add(format!("!DILocation(line: 0, scope: {function_node})"));
        let mut location = nowhere.clone();
        for instruction in
            function.blocks.iter_mut().flat_map(|block| &mut block.instructions).rev()
        {
            if !instruction.is_annotation() {
                location = instruction
                    .attached("!dbg")
                    .filter(|node| is_new(node))
                    .unwrap_or(&nowhere)
                    .into();
            } else if let Some(text) = rewritten.pop().flatten() {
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
