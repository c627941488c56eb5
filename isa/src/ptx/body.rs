//! The statements of a function.

use super::ast::{Ast, Expr, Function, Instruction, StateSpace, Statement};
use super::cursor::Cursor;
use super::declarations::state_space;
use super::lexer::Token;
use super::lines;
use super::top_level::{annotation, defined_twice, tuning_directive};
use crate::diagnostic::Result;
use crate::limits;
use crate::machine::Origin;

/// Reads from `{` to its `}` into `function`, which is the module's `index`th.
pub fn parse(
    cursor: &mut Cursor<'_>,
    ast: &mut Ast,
    function: &mut Function,
    index: usize,
) -> Result<()> {
    cursor.expect("{")?;
    let mut statements = Vec::new();
    let (mut scopes, mut scope_count) = (vec![0], 1);
    let mut source = None;
    // Where the block in hand starts, if it follows a jump and has had no `.loc` of its own yet.
    let mut other_path = None;
    // In PTX 1.x a kernel may declare its parameters in its body.
    let parameters_follow = function.is_kernel && ast.version < (2, 0);
    while let Some(&scope) = scopes.last() {
        let is_extern = cursor.linkage();
        if cursor.token == Token::Word && cursor.peek() == ":" {
            statements.push(label(cursor, function, scope)?);
        } else if cursor.token == Token::Word || cursor.text == "@" {
            let instruction = instruction(cursor, ast, source)?;
            if instruction.ends_block() {
                other_path = instruction.guard.is_none().then_some(statements.len() + 1);
            }
            statements.push(Statement::Instruction(instruction));
        } else if cursor.eat(".loc") {
            source = Some((cursor.count()?, cursor.count()?)).filter(|&(_, line)| line != 0);
            if let Some(start) = other_path.take() {
                lines::forget(&mut statements[start..]);
            }
            function.first_line = function.first_line.or(source);
            cursor.skip_line();
        } else if cursor.text == "{" {
            if scopes.len() > limits::NESTING {
                return Err(cursor.too_deep());
            }
            cursor.advance();
            statements.push(Statement::Open(scope_count));
            scopes.push(scope_count);
            scope_count += 1;
        } else if cursor.eat("}") {
            scopes.pop();
            statements.extend((!scopes.is_empty()).then_some(Statement::Close));
        } else if state_space(cursor.text).is_some() {
            for mut variable in cursor.variables(is_extern)? {
                match variable.space {
                    StateSpace::Param if parameters_follow && scope == 0 => {
                        function.parameters.push(variable);
                    }
                    StateSpace::Reg | StateSpace::Param => {
                        statements.push(Statement::Declare(variable.into()))
                    }
                    _ => {
                        variable.owner = Some(index);
                        function.variables.insert(variable.name.clone(), ast.variables.len());
                        statements.push(Statement::Variable(ast.variables.len()));
                        ast.variables.push(variable);
                    }
                }
            }
        } else if !annotation(cursor, ast)? && !tuning_directive(cursor, function)? {
            return Err(cursor.unexpected("an instruction, a declaration or `}`"));
        }
    }
    lines::fill_in(&mut statements);
    function.body = Some(statements);
    Ok(())
}

fn label(cursor: &mut Cursor<'_>, function: &mut Function, scope: u32) -> Result<Statement> {
    let position = cursor.position;
    let name = cursor.name()?;
    cursor.expect(":")?;
    if cursor.eat(".branchtargets") || cursor.eat(".calltargets") {
        return Ok(Statement::Targets(name, cursor.list(";", Cursor::names)?.concat()));
    }
    if cursor.eat(".callprototype") {
        cursor.parameters()?;
        cursor.expect("_")?;
        cursor.parameters()?;
        cursor.eat(".noreturn");
        return cursor.expect(";").map(|()| Statement::Targets(name, Vec::new()));
    }
    let number = function.labels.len();
    match function.labels.insert((scope, name.clone()), number) {
        None => Ok(Statement::Label(number)),
        Some(_) => Err(defined_twice(&name, position)),
    }
}

fn instruction(
    cursor: &mut Cursor<'_>,
    ast: &mut Ast,
    source: Option<(u32, u32)>,
) -> Result<Instruction> {
    let origin = Origin { position: cursor.position, source, ..Origin::default() };
    let guard = match cursor.eat("@") {
        true if cursor.eat("!") => Some(Expr::Not(cursor.name()?)),
        true => Some(Expr::Name(cursor.name()?)),
        false => None,
    };
    let mut mnemonic = cursor.take(Token::Word, "an instruction")?.to_owned();
    if mnemonic.starts_with("ld") && mnemonic.ends_with(".const") {
        cursor.skip_bank()?;
    }
    while cursor.token == Token::Directive && cursor.position.line == origin.position.line {
        mnemonic.push_str(cursor.advance());
    }
    let is_call = mnemonic.starts_with("call");
    let operands = cursor.list(";", |cursor| match is_call && cursor.eat("(") {
        true => cursor.list(")", Cursor::operand).map(Expr::List),
        false => cursor.operand(),
    })?;
    if mnemonic.starts_with("mov") || mnemonic.starts_with("cvta") {
        let symbol = operands.get(1).and_then(Expr::symbol).filter(|name| !name.starts_with('%'));
        ast.address_taken.extend(symbol.map(str::to_owned));
    }
    Ok(Instruction { mnemonic, guard, operands, origin })
}
