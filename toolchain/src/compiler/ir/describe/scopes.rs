//! Numbers the scopes of one function, with those of the calls inlined into it, and their variables.

use super::Assignments;
use super::statics::{self, Static};
use super::types::{Types, name_of};
use super::values;
use super::witnesses::JOIN;
use crate::compiler::ir::debug_info::DebugInfo;
use crate::compiler::ir::locations::{IsUsers, users_own};
use crate::description::{Description, Home, Scope, Variable, quotable};
use std::collections::HashMap;

/// A node of a scope or a variable, with the call that it was inlined at.
type Inlined<'a> = (&'a str, Option<&'a str>);
/// A variable's scope, and its index there.
pub type VariableId = (usize, usize);

/// What all functions of a module share.
pub struct Source<'a> {
    pub info: &'a DebugInfo<'a>,
    pub is_users: IsUsers<'a>,
    pub needs_lists: bool,
    assignments: &'a Assignments,
    /// For the node of each witness of joins, that of its variable.
    pub witnessed: HashMap<&'a str, &'a str>,
    /// The local variables of each scope.
    locals: HashMap<&'a str, Vec<&'a str>>,
    statics: Vec<Static<'a>>,
}

impl<'a> Source<'a> {
    pub fn new(
        info: &'a DebugInfo<'a>,
        is_users: IsUsers<'a>,
        assignments: &'a Assignments,
        statics: Vec<Static<'a>>,
    ) -> Self {
        let (witnessed, locals) = Default::default();
        let mut source = Self {
            info,
            is_users,
            needs_lists: values::needs_lists(info),
            assignments,
            witnessed,
            locals,
            statics,
        };
        let (witnesses, variables): (Vec<_>, Vec<_>) = info
            .all("DILocalVariable")
            .into_iter()
            .partition(|node| name_of(info, node).starts_with(JOIN));
        for variable in variables {
            let name = name_of(info, variable);
            // The compiler's own, such as those of a loop over a range, have no line.
            let is_written = info.field(variable, "line").is_some() || name == "this";
            if let Some(scope) =
                source.scope_of(variable).filter(|_| is_written && !name.is_empty())
            {
                source.locals.entry(scope).or_default().push(variable);
            }
        }
        for witness in witnesses {
            let name = &name_of(info, witness)[JOIN.len()..];
            let locals = source.scope_of(witness).and_then(|scope| source.locals.get(scope));
            let own = locals.into_iter().flatten().filter(|node| name_of(info, node) == name);
            source.witnessed.extend(own.map(|&node| (witness, node)));
        }
        source
    }

    /// The scope that `node` is in. One that only changes the file does not count.
    fn scope_of(&self, node: &str) -> Option<&'a str> {
        let outer = |scope: &&str| self.info.field(scope, "scope");
        let mut scopes = std::iter::successors(outer(&node), outer);
        scopes.find(|scope| self.info.kind(scope) != Some("DILexicalBlockFile"))
    }
}

pub struct Scopes<'a> {
    source: &'a Source<'a>,
    types: Types<'a>,
    pub list: Vec<Scope>,
    numbers: HashMap<Inlined<'a>, usize>,
    variables: HashMap<Inlined<'a>, VariableId>,
    symbols: Vec<String>,
}

impl<'a> Scopes<'a> {
    /// `function` is the node of the function itself.
    pub fn new(source: &'a Source<'a>, function: &'a str) -> Self {
        let (list, numbers, variables, symbols) = Default::default();
        let types = Types::new(source.info);
        let mut scopes = Self { source, types, list, numbers, variables, symbols };
        scopes.number((function, None));
        scopes
    }

    /// The number of the scope that a location is in.
    pub fn at(&mut self, location: &str) -> usize {
        let call = self.source.info.field(location, "inlinedAt");
        self.source.scope_of(location).map_or(0, |scope| self.number((scope, call)))
    }

    /// The variable `node`, as annotated at `location`, if it is in a scope that has code.
    pub fn variable(&self, node: &str, location: &str) -> Option<VariableId> {
        let variables: &HashMap<Inlined<'_>, _> = &self.variables;
        variables.get(&(node, self.source.info.field(location, "inlinedAt"))).copied()
    }

    fn number(&mut self, (node, call): Inlined<'a>) -> usize {
        if let Some(&number) = self.numbers.get(&(node, call)) {
            return number;
        }
        let Source { info, is_users, .. } = *self.source;
        let mut scope = Scope::default();
        if info.kind(node) == Some("DISubprogram") {
            let caller = call.and_then(|call| users_own(info, call, is_users));
            scope.function = Some(name_of(info, node));
            scope.parent = caller.map(|caller| self.at(caller));
            scope.called_at =
                caller.and_then(|at| Some((quotable(info.file_of(at)?), info.number(at, "line")?)));
        } else {
            scope.parent = self.source.scope_of(node).map(|outer| self.number((outer, call)));
        }
        if info.file_of(node).is_some_and(is_users) {
            scope.variables = self.declare((node, call));
        }
        self.numbers.insert((node, call), self.list.len());
        self.list.push(scope);
        self.list.len() - 1
    }

    /// The variables of the scope that is to be listed next.
    fn declare(&mut self, (scope, call): Inlined<'a>) -> Vec<Variable> {
        let (info, mut variables) = (self.source.info, Vec::new());
        let mut locals = self.source.locals.get(scope).cloned().unwrap_or_default();
        locals.sort_by_key(|node| info.number(node, "arg").unwrap_or(u32::MAX));
        for node in locals {
            self.variables.insert((node, call), (self.list.len(), variables.len()));
            variables.push(Variable {
                name: name_of(info, node),
                ty: self.types.in_field(node, "type"),
                line: info.number(node, "line").unwrap_or(0),
                is_argument: info.field(node, "arg").is_some(),
                changed_at: self.source.assignments.spans(info, node),
                home: Home::Pieces(Vec::new()),
            });
        }
        variables.extend(self.statics(Some(scope)));
        for parameter in info.listed(scope, "templateParams") {
            let value = info.field(parameter, "value").and_then(values::constant_bits);
            variables.extend(value.map(|value| {
                let ty = self.types.in_field(parameter, "type");
                statics::constant(name_of(info, parameter), ty, value)
            }));
        }
        variables
    }

    fn statics(&mut self, owner: Option<&str>) -> Vec<Variable> {
        let owned = self.source.statics.iter().filter(|found| found.owner == owner);
        owned.map(|found| found.describe(&mut self.types, &mut self.symbols)).collect()
    }

    /// The description, and the symbols that it numbers.
    pub fn finish(mut self) -> (Description, Vec<String>) {
        let globals = self.statics(None);
        let (scopes, records) = (self.list, self.types.finish());
        (Description { scopes, globals, records, ..Description::default() }, self.symbols)
    }
}
