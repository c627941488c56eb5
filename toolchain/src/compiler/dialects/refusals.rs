//! Mends what clang has refused and nvcc let pass, at the place that the error names.

use super::{Edit, statement_start};
use regex_lite::Regex;
use std::sync::LazyLock;

/// Part of an error's message, and the edit for that error at an offset of a file's text.
type Remedy = (&'static str, fn(&str, usize) -> Option<Edit>);

const REMEDIES: [Remedy; 13] = [
    ("type specifier", type_of_main),
    ("loop to follow '#pragma", drop_pragma),
    ("ordered comparison between pointer and zero", null_pointer),
    ("cast from pointer to smaller type", narrow_pointer),
    ("initialization is not supported for __shared__", unconstructed),
    ("using declaration resolved to type without 'typename'", using_typename),
    ("follows non-inline definition", drop_inline),
    ("from dependent base class", |_, at| Some((at..at, "this->".into()))),
    ("missing 'typename' prior to", |_, at| Some((at..at, "typename ".into()))),
    ("use 'template' keyword to treat", member_template),
    ("missing 'template' keyword prior to", member_template),
    ("reference to non-static member function must be called", member_template),
    ("reference to overloaded function could not be resolved", member_template),
];

pub fn remedy(message: &str, text: &str, at: usize) -> Option<Edit> {
    let (_, edit) = REMEDIES.iter().find(|(sign, _)| message.contains(sign))?;
    edit(text, at)
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is valid")
}

fn type_of_main(text: &str, at: usize) -> Option<Edit> {
    let is_main = text[at..].strip_prefix("main")?.trim_start().starts_with('(');
    is_main.then(|| (at..at, "int ".into()))
}

/// `#pragma unroll` before something that is no loop.
fn drop_pragma(text: &str, at: usize) -> Option<Edit> {
    static PRAGMA: LazyLock<Regex> = LazyLock::new(|| regex(r"#[ \t]*pragma[ \t]+(?:no)?unroll.*"));
    let start = statement_start(text, at);
    let found = PRAGMA.find(&text[start..at])?;
    Some((start + found.start()..start + found.end(), String::new()))
}

/// `pointer > 0`
fn null_pointer(text: &str, at: usize) -> Option<Edit> {
    static ZERO: LazyLock<Regex> = LazyLock::new(|| regex(r"^[<>]=?\s*(0|NULL)\b"));
    let zero = at + ZERO.captures(&text[at..])?.get(1)?.start();
    Some((zero..zero, "(void *)".into()))
}

/// `(int)pointer`
fn narrow_pointer(text: &str, at: usize) -> Option<Edit> {
    let end = at + 1 + text[at..].strip_prefix('(')?.find(')')? + 1;
    Some((end..end, "(long)".into()))
}

/// nvcc ran no constructor for a `__shared__` object. So each becomes a reference to plain bytes.
fn unconstructed(text: &str, at: usize) -> Option<Edit> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        let declarator = r"\w+ *(?:\[[^\]\n]*\] *)*";
        let names = format!("{declarator}(?:, *{declarator})*");
        regex(&format!(r"(?:static +)?__shared__ +(?:static +)?([^;=(){{}}\n]+?) *\b({names});"))
    });
    static DECLARATOR: LazyLock<Regex> = LazyLock::new(|| regex(r"(\w+) *((?:\[[^\]]*\] *)*)"));
    let start = statement_start(text, at);
    let is_in_function = text[..at].matches('{').count() > text[..at].matches('}').count();
    let found = DECLARATION.captures(&text[start..]).filter(|_| is_in_function)?;
    let whole = found.get(0).map(|whole| start + whole.start()..start + whole.end())?;
    let mut references = String::new();
    for declarator in DECLARATOR.captures_iter(&found[2]) {
        let (name, extents) = (&declarator[1], &declarator[2]);
        let ty = format!("__type_of_{name}");
        references += &format!(
            "typedef {} {ty}{extents}; __shared__ __align__(__alignof__({ty})) char \
             __{name}[sizeof({ty})]; {ty} &{name} = *({ty} *)__{name}; ",
            &found[1]
        );
    }
    whole.contains(&at).then_some((whole, references))
}

/// `using Base::type;`, where `Base` depends on a template's parameters.
fn using_typename(text: &str, at: usize) -> Option<Edit> {
    let end = text[..at].rfind("using")? + "using".len();
    Some((end..end, " typename".into()))
}

/// `object.method<N>()` or `Type::method<N>()`, where the type depends on a template's parameters.
fn member_template(text: &str, at: usize) -> Option<Edit> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"^(?:\w*\s*(?:\.|->|::)\s*)*(\w+)\s*<"));
    let name = at + NAME.captures(&text[at..])?.get(1)?.start();
    let is_member = [".", "->", "::"].iter().any(|sign| text[..name].trim_end().ends_with(sign));
    is_member.then(|| (name..name, "template ".into()))
}

/// `inline` on a declaration that comes after the function's definition.
fn drop_inline(text: &str, at: usize) -> Option<Edit> {
    static INLINE: LazyLock<Regex> = LazyLock::new(|| regex(r"\binline\b"));
    let start = statement_start(text, at);
    let found = INLINE.find_iter(&text[start..at]).last()?;
    Some((start + found.start()..start + found.end(), " ".repeat(found.len())))
}
