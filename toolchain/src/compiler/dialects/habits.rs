//! Mends the habits of CUDA code that can be told from the text alone. No line is added or removed.

use super::assembly;
use regex_lite::{Captures, Regex};
use std::sync::LazyLock;

/// `<<< >>>` with any spaces inside, as some editors format it.
static LAUNCH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(operator\s*)?<(\s*)<(\s*)<([^;]*?)>(\s*)>(\s*)>(\s*\()").expect("it is valid")
});

/// A `static` variable at the start of a line, with its qualifiers and its name.
static STATIC_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^(?:__\w+__ +)*static [^(){};=\[]*?(\w+) *[\[;=]").expect("it is valid")
});

/// `__device__` beside `__shared__` adds nothing, and clang refuses it in a function.
static DEVICE_AND_SHARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"__device__([ \t]+)__shared__|__shared__([ \t]+)__device__").expect("it is valid")
});

/// A macro's definition up to a `#pragma` in it, and the pragma's words.
static PRAGMA_IN_MACRO: LazyLock<Regex> = LazyLock::new(|| {
    let head = r"[ \t]*#[ \t]*define[ \t](?:[^\n#\x22/]|\\\r?\n)*";
    Regex::new(&format!(r"(?m)^({head})#[ \t]*pragma[ \t]+([^\r\n\\/\x22]*)")).expect("it is valid")
});

/// `is_quoted` says whether a name is the whole of a string somewhere in the program.
///
/// A library's headers run to megabytes, so each habit is first looked for without its pattern.
pub fn mend(text: &str, is_quoted: impl Fn(&str) -> bool) -> String {
    let text = expose_named_variables(&close_up_launches(text), is_quoted);
    assembly::double_percents(&pragmas_in_macros(&drop_device_of_shared(&text)))
}

fn drop_device_of_shared(text: &str) -> String {
    if !text.contains("__shared__") {
        return text.to_owned();
    }
    DEVICE_AND_SHARED.replace_all(text, "__shared__$1$2          ").into_owned()
}

/// nvcc preprocessed twice, so a macro could expand to a `#pragma`.
fn pragmas_in_macros(text: &str) -> String {
    let may_be_in_macro = |(at, _): (usize, &str)| {
        let before = text[..at].trim_end_matches([' ', '\t', '#']);
        !before.ends_with('\n') || before.trim_end().ends_with('\\')
    };
    if !text.match_indices("pragma").any(may_be_in_macro) {
        return text.to_owned();
    }
    PRAGMA_IN_MACRO.replace_all(text, "${1}_Pragma(\"$2\")").into_owned()
}

/// Takes `static` from the device variables that a string names, as the old
/// `cudaMemcpyToSymbol("name", ...)` does. clang would take them for unused by the host, and fold them.
fn expose_named_variables(text: &str, is_quoted: impl Fn(&str) -> bool) -> String {
    let is_on_device = |code: &str| code.contains("__device__") || code.contains("__constant__");
    let may_declare_one =
        |statement: &str| statement.contains("static ") && is_on_device(statement);
    let mut heads = text.split_inclusive([';', '=', '[', '(']).filter(|head| !head.ends_with('('));
    if !heads.any(may_declare_one) {
        return text.to_owned();
    }
    let expose = |found: &Captures| match is_on_device(&found[0]) && is_quoted(&found[1]) {
        true => found[0].replacen("static ", "       ", 1),
        false => found[0].to_owned(),
    };
    STATIC_VARIABLE.replace_all(text, expose).into_owned()
}

/// The spaces move outside the brackets, so that lines and columns stay.
fn close_up_launches(text: &str) -> String {
    if !text.split_whitespace().collect::<String>().contains("<<<") {
        return text.to_owned();
    }
    let close_up = |found: &Captures| match found.get(1) {
        Some(_) => found[0].to_owned(),
        None => ["<<<", &found[2], &found[3], &found[4], &found[5], &found[6], ">>>", &found[7]]
            .concat(),
    };
    LAUNCH.replace_all(text, close_up).into_owned()
}

#[cfg(test)]
mod tests {
    use super::pragmas_in_macros;

    #[test]
    fn only_a_pragma_inside_a_macro_becomes_an_operator() {
        for (written, mended) in [
            ("#define U #pragma unroll 4\r\n", "#define U _Pragma(\"unroll 4\")\r\n"),
            ("# define Q \\\n#pragma quiet\nint a;", "# define Q \\\n_Pragma(\"quiet\")\nint a;"),
            (
                "#define L(n) \\\n #pragma unroll\\\n for",
                "#define L(n) \\\n _Pragma(\"unroll\")\\\n for",
            ),
        ] {
            assert_eq!(pragmas_in_macros(written), mended);
        }
        let others = "#define A\n#pragma once\n#define B \"#pragma x\"\n#define C // #pragma y";
        assert_eq!(pragmas_in_macros(others), others);
    }
}
