//! The commands that show values: `print`, `x`, `lanes`, `info locals` and `info args`.

use super::expression::Expression;
use super::format::{FORMATS, Printer, or_missing, type_name};
use super::scope::{NO_VARIABLES, Scope};
use super::thread::{active_lanes, path_of};
use super::value::{Contents, Failure, Outcome, Value, integer_type, mistake};
use crate::{Error, Result};
use fermisim_isa::address_map::{space_of, window_base};
use fermisim_toolchain::description::Type;

const MOST_ELEMENTS: i128 = 4096;
/// The widest that a value may be, for eight lanes to share a row.
const WIDEST_CELL: usize = 18;

/// The letters after a leading `/`, and the rest.
fn split_letters(text: &str) -> (&str, &str) {
    let Some(rest) = text.strip_prefix('/') else { return ("", text) };
    rest.split_once(' ').map_or((rest, ""), |(letters, rest)| (letters, rest.trim()))
}

fn split_format(text: &str) -> Result<(Option<char>, &str)> {
    let (letters, text) = split_letters(text);
    if letters.len() > 1 || !FORMATS.contains(letters) {
        return Err(Error::input(format!("there is no format `{letters}`"))
            .hint("there are d, u, x, t and f"));
    }
    Ok((letters.chars().next(), text))
}

/// `first`, and what follows it in its array.
fn elements(
    scope: &Scope<'_>,
    first: &Value,
    count: i128,
    format: Option<char>,
) -> Outcome<Vec<String>> {
    if !(1..=MOST_ELEMENTS).contains(&count) {
        return mistake(format!("from 1 to {MOST_ELEMENTS} elements can be shown"));
    }
    let show = |index| or_missing(Printer::new(scope, format).show(&scope.element(first, index)?));
    (0..count).map(show).collect()
}

/// The array that `a[i]@…`, `*p@…` or `a@…` counts along. With one index, an array of rows counts
/// as one long row.
fn counted_from(scope: &Scope<'_>, first: &Expression) -> Outcome<Value> {
    let open_ended = |of: &Type| Type::Array { of: of.clone().into(), len: None };
    let Expression::Index(array, index) = first else {
        let value = scope.evaluate(first)?;
        return match (&value.ty, &value.contents) {
            (Type::Array { .. } | Type::Pointer { .. }, _) => Ok(value),
            (ty, &Contents::At(address)) => Ok(Value::at(open_ended(ty), address)),
            _ => mistake("only an element of an array can stand before `@`"),
        };
    };
    let array = scope.as_array(&scope.evaluate(array)?)?;
    let mut scalar = &array.ty;
    while let Type::Array { of, .. } = scalar {
        scalar = of;
    }
    let size = scalar.bytes().unwrap_or(0);
    let offset = (scope.integer(index)? as u64).wrapping_mul(size);
    Ok(match &array.contents {
        Contents::At(address) => Value::at(open_ended(scalar), address.wrapping_add(offset)),
        Contents::Bytes(bytes) => {
            let len = (bytes.len() as u64).saturating_sub(offset).checked_div(size);
            array.part(offset, Type::Array { of: scalar.clone().into(), len })
        }
    })
}

fn shown(scope: &Scope<'_>, text: &str, format: Option<char>) -> Outcome<String> {
    let Some((first, count)) = text.split_once('@') else {
        return Printer::new(scope, format).show_alone(&scope.evaluate(&Expression::parse(text)?)?);
    };
    let (first, count) = (Expression::parse(first)?, scope.integer(&Expression::parse(count)?)?);
    Ok(format!("{{{}}}", elements(scope, &counted_from(scope, &first)?, count, format)?.join(", ")))
}

pub fn print(scope: &Scope<'_>, text: &str) -> Result<String> {
    let (format, text) = split_format(text)?;
    Ok(format!("{text} = {}", or_missing(shown(scope, text, format)).map_err(Failure::into_error)?))
}

pub fn type_of(scope: &Scope<'_>, text: &str) -> Result<String> {
    let expression = Expression::parse(text)?;
    let frame = scope.call().map(|call| call.frame);
    // A variable has its type even where it has no value.
    let ty = match frame.and_then(|frame| super::scope::variable_named(frame, text)) {
        Some(variable) => variable.ty.clone(),
        None => scope.evaluate(&expression).map_err(Failure::into_error)?.ty,
    };
    let members = scope.named_members(&ty);
    let members =
        members.iter().map(|found| format!("\n  {}: {}", found.name, type_name(&found.ty)));
    Ok(format!("type = {}{}", type_name(&ty), members.collect::<String>()))
}

/// One expression in each lane of the warp.
pub fn lanes(scope: &Scope<'_>, text: &str) -> Result<String> {
    let ((warp, _), (format, text)) = (scope.thread()?, split_format(text)?);
    let (expression, mut first_error) = (Expression::parse(text)?, None);
    let mut cells = Vec::new();
    for lane in 0..32 {
        let own = scope.for_lane(lane);
        let value = || Printer::new(&own, format).show(&own.evaluate(&expression)?);
        cells.push(match path_of(&warp, lane).map(|_| value()) {
            Some(Ok(shown)) => Some(shown),
            Some(Err(Failure::Missing(why))) if active_lanes(&warp) >> lane & 1 == 1 => {
                Some(why.into())
            }
            Some(Err(Failure::Absent(error) | Failure::Mistake(error))) => {
                first_error.get_or_insert(error);
                None
            }
            _ => None,
        });
    }
    match first_error.filter(|_| cells.iter().all(Option::is_none)) {
        Some(error) => Err(error),
        None => Ok(format!("{text}\n{}", by_lane(&cells, active_lanes(&warp)))),
    }
}

/// Eight lanes a row, the inactive ones in brackets. A dash stands for no value.
pub fn by_lane(cells: &[Option<String>], active: u32) -> String {
    if let Some(first) = cells[0].as_ref().filter(|_| cells.iter().all(|cell| *cell == cells[0])) {
        return format!("     all lanes: {first}\n");
    }
    let width = cells.iter().flatten().map(String::len).max().unwrap_or(1);
    let (columns, width) = if width > WIDEST_CELL { (1, 0) } else { (8, width + 2) };
    let cell = |lane: usize| {
        let text = match &cells[lane] {
            None => "- ".into(),
            Some(shown) if active >> lane & 1 == 1 => format!("{shown} "),
            Some(shown) => format!("({shown})"),
        };
        format!("{text:>width$}")
    };
    let row = |first: usize| {
        let cells: String = (first..first + columns).map(cell).collect();
        format!("     {first:>2}: {}\n", cells.trim_end())
    };
    (0..32).step_by(columns).map(row).collect()
}

/// The arguments of the call in view, or else its local variables, the innermost first.
pub fn variables(scope: &Scope<'_>, are_arguments: bool) -> Result<String> {
    scope.thread()?;
    let call = scope.call().ok_or_else(|| Error::input("this thread has exited"))?;
    let Some(described) = call.frame.described else { return Ok(format!("None: {NO_VARIABLES}")) };
    let mut text = String::new();
    for variable in described.variables().filter(|found| found.is_argument == are_arguments) {
        if are_arguments || variable.line <= call.frame.line.number {
            let value = scope.variable(call, variable).and_then(|value| scope.referent(value));
            let shown =
                or_missing(value.and_then(|value| Printer::new(scope, None).show_alone(&value)));
            let shown =
                shown.unwrap_or_else(|failure| format!("<{}>", failure.into_error().message()));
            text += &format!("{} = {shown}\n", variable.name);
        }
    }
    Ok(match (text.is_empty(), are_arguments) {
        (false, _) => text,
        (true, true) => "No arguments".into(),
        (true, false) => "No locals".into(),
    })
}

pub fn examine(scope: &Scope<'_>, text: &str) -> Result<String> {
    let (modifiers, text) = split_letters(text);
    let (digits, letters) = modifiers
        .split_at(modifiers.find(|c: char| !c.is_ascii_digit()).unwrap_or(modifiers.len()));
    if let Some(unknown) = letters.chars().find(|&c| !FORMATS.contains(c) && !"bhwg".contains(c)) {
        return Err(Error::input(format!("there is no format `{unknown}`"))
            .hint("formats are d, u, x, t and f, and sizes b, h, w and g"));
    }
    let (address, mut ty) =
        start_of(scope, &Expression::parse(text)?).map_err(Failure::into_error)?;
    let format = letters.chars().find(|&c| FORMATS.contains(c));
    let size = letters.chars().find_map(|c| "bhwg".find(c)).map(|power| 1 << power);
    if format.is_some() || size.is_some() {
        let bytes = size.unwrap_or(ty.bytes().unwrap_or(4) as u32);
        ty = match format {
            Some('f') => Type::Float { bytes: bytes.max(4) },
            _ => integer_type(bytes, matches!(format, Some('d') | None)),
        };
    }
    let (count, bytes) =
        (if digits.is_empty() { 8 } else { digits.parse().unwrap_or(0) }, ty.bytes().unwrap_or(0));
    let array = Value::at(Type::Array { of: ty.into(), len: None }, address);
    let shown =
        elements(scope, &array, count, format.or(Some('d'))).map_err(Failure::into_error)?;
    let width = shown.iter().map(String::len).max().unwrap_or(0);
    let offset = address - u64::from(window_base(space_of(address)));
    let row = |(number, row): (u64, &[String])| {
        let cells: Vec<String> = row.iter().map(|cell| format!("{cell:>width$}")).collect();
        format!("{:#010x}:  {}\n", offset + 8 * number * bytes, cells.join("  "))
    };
    Ok((0..).zip(shown.chunks(8)).map(row).collect())
}

/// The address that `expression` stands for, and the type of the numbers there.
fn start_of(scope: &Scope<'_>, expression: &Expression) -> Outcome<(u64, Type)> {
    let value = &scope.evaluate(expression)?;
    let array = scope.as_array(value).ok();
    let address = scope.number(array.as_ref().unwrap_or(value))?.integer()? as u64;
    let mut ty = array.map(|array| array.ty);
    while let Some(Type::Array { of, .. }) = ty {
        ty = Some(*of);
    }
    let is_number = |ty: &Type| matches!(ty, Type::Integer { .. } | Type::Float { .. });
    Ok((address, ty.filter(is_number).unwrap_or_else(|| integer_type(4, true))))
}
