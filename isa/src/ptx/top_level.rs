//! Module directives and function headers.

use super::ast::{Ast, Function, Item, StateSpace, Variable};
use super::body;
use super::cursor::Cursor;
use super::declarations::state_space;
use super::lexer::Token;
use crate::diagnostic::{Diagnostic, Position, Result, did_you_mean};
use crate::limits;

const DIRECTIVES: [&str; 14] = [
    ".version",
    ".target",
    ".address_size",
    ".file",
    ".section",
    ".pragma",
    ".entry",
    ".func",
    ".global",
    ".const",
    ".shared",
    ".local",
    ".visible",
    ".extern",
];

pub fn parse(source: &str) -> Result<Ast> {
    if source.len() > limits::MODULE_BYTES {
        let message = format!("the module is over the limit of {} MiB", limits::MODULE_BYTES >> 20);
        return Err(Diagnostic::new(message).hint("split it into several modules"));
    }
    // PTX cut out of a binary often keeps its terminating zero.
    let mut cursor = Cursor::new(source.trim_end_matches('\0'));
    if cursor.text != ".version" {
        let mut error = cursor.unexpected("`.version`");
        if cursor.text != "#" {
            error.help = Some("a PTX module starts with a line such as `.version 2.3`".into());
        }
        return Err(error);
    }
    let mut ast = Ast::default();
    while cursor.token != Token::End {
        let is_extern = cursor.linkage();
        if cursor.eat(".version") {
            let version = cursor.text.split_once('.');
            ast.version = version
                .and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok()))
                .ok_or_else(|| cursor.unexpected("a version such as 2.3"))?;
            cursor.advance();
        } else if cursor.eat(".target") {
            loop {
                let name = cursor.name()?;
                let number = name.strip_prefix("sm_").or(name.strip_prefix("compute_"));
                ast.targets_tesla |= matches!(number, Some("10" | "11" | "12" | "13"));
                ast.demotes_doubles |= name == "map_f64_to_f32";
                ast.is_opencl |= name == "texmode_independent";
                if !cursor.eat(",") {
                    break;
                }
            }
        } else if cursor.eat(".address_size") {
            if !matches!(cursor.text, "32" | "64") {
                return Err(cursor.unexpected("32 or 64"));
            }
            // The size is not kept, since each address is as wide as the register that holds it.
            cursor.advance();
        } else if matches!(cursor.text, ".entry" | ".func") {
            function(&mut cursor, &mut ast)?;
        } else if state_space(cursor.text).is_some_and(|space| space != StateSpace::Param) {
            for variable in cursor.variables(is_extern)? {
                declare(&mut ast, variable)?;
            }
        } else if !annotation(&mut cursor, &mut ast)? {
            let mut error = cursor.unexpected("a directive such as `.entry`");
            error.help = did_you_mean(cursor.text, DIRECTIVES).or(error.help);
            return Err(error);
        }
    }
    let initial_values = ast.variables.iter().flat_map(|variable| &variable.initialiser);
    ast.address_taken
        .extend(initial_values.filter_map(|(_, value)| value.symbol().map(Into::into)));
    Ok(ast)
}

/// Reads a directive that may stand anywhere and does not change what runs.
pub fn annotation(cursor: &mut Cursor<'_>, ast: &mut Ast) -> Result<bool> {
    if cursor.eat(".file") {
        let number = cursor.count()?;
        let mut path = cursor.take(Token::Text, "a file name in quotes")?;
        if cursor.token == Token::Text {
            path = cursor.advance();
        }
        ast.files.insert(number, file_name(path.trim_matches('"')));
        cursor.skip_line();
    } else if cursor.eat(".pragma") {
        cursor.list(";", |cursor| cursor.take(Token::Text, "a pragma in quotes"))?;
    } else if cursor.eat(".section") {
        cursor.advance();
        cursor.skip_braces()?;
    } else {
        return Ok(cursor.eat(";"));
    }
    Ok(true)
}

/// Compilers write each byte beyond ASCII in octal. Other backslashes belong to Windows's paths.
fn file_name(written: &str) -> String {
    let mut parts = written.split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()) {
            Some(byte @ 0x80..) => bytes.extend([byte].iter().chain(&part.as_bytes()[3..])),
            _ => bytes.extend(b"\\".iter().chain(part.as_bytes())),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| written.to_owned())
}

fn declare(ast: &mut Ast, variable: Variable) -> Result<()> {
    if variable.space == StateSpace::Reg {
        ast.registers.push(variable);
        return Ok(());
    }
    match ast.names.get(&variable.name) {
        None => {
            ast.names.insert(variable.name.clone(), Item::Variable(ast.variables.len()));
            ast.variables.push(variable);
        }
        Some(&Item::Variable(index)) if ast.variables[index].is_extern => {
            ast.variables[index] = variable
        }
        Some(Item::Variable(_)) if variable.is_extern => {}
        Some(_) => return Err(defined_twice(&variable.name, variable.position)),
    }
    Ok(())
}

pub fn defined_twice(name: &str, position: Position) -> Diagnostic {
    Diagnostic::new(format!("`{name}` is defined twice")).at(position).hint("rename one of them")
}

fn function(cursor: &mut Cursor<'_>, ast: &mut Ast) -> Result<()> {
    let start = cursor.offset();
    let mut function = Function { is_kernel: cursor.advance() == ".entry", ..Function::default() };
    if !function.is_kernel {
        function.returns = cursor.parameters()?;
    }
    function.position = cursor.position;
    function.name = cursor.name()?;
    function.parameters = cursor.parameters()?;
    while tuning_directive(cursor, &mut function)?
        || (cursor.text == ".pragma" && annotation(cursor, ast)?)
    {}

    let index = match ast.names.get(&function.name) {
        Some(&Item::Function(index)) => index,
        Some(Item::Variable(_)) => return Err(defined_twice(&function.name, function.position)),
        None => {
            ast.names.insert(function.name.clone(), Item::Function(ast.functions.len()));
            ast.functions.push(Function::default());
            ast.functions.len() - 1
        }
    };
    if cursor.text == "{" {
        body::parse(cursor, ast, &mut function, index)?;
    } else if function.is_kernel && cursor.text != ";" {
        return Err(cursor.unexpected("`{`"));
    }
    function.text_bytes = cursor.offset() - start;
    match (&ast.functions[index].body, &function.body) {
        (Some(_), Some(_)) => return Err(defined_twice(&function.name, function.position)),
        (Some(_), None) => {}
        (None, _) => ast.functions[index] = function,
    }
    Ok(())
}

/// Reads `.maxntid` or one of its like, if one comes next.
pub fn tuning_directive(cursor: &mut Cursor<'_>, function: &mut Function) -> Result<bool> {
    if cursor.eat(".maxnreg") {
        function.max_registers = Some(cursor.count()?);
    } else if cursor.eat(".minnctapersm") || cursor.eat(".maxnctapersm") {
        function.min_blocks = Some(cursor.count()?);
    } else if cursor.eat(".maxntid") {
        function.max_threads = Some(block_shape(cursor)?.into_iter().fold(1, u32::saturating_mul));
    } else if cursor.eat(".reqntid") {
        function.required_block = Some(block_shape(cursor)?);
    } else {
        return Ok(cursor.eat(".noreturn"));
    }
    Ok(true)
}

fn block_shape(cursor: &mut Cursor<'_>) -> Result<[u32; 3]> {
    let mut shape = [cursor.count()?, 1, 1];
    for extent in &mut shape[1..] {
        if cursor.eat(",") {
            *extent = cursor.count()?;
        }
    }
    Ok(shape)
}
