//! Cuts the PTX that clang writes into its outermost statements, and says what each declares.

/// Which files can refer to a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    /// Its own file alone.
    Internal,
    /// All, and one of them defines it.
    External,
    /// All, and any of them may define it: a template or an inline function.
    Weak,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Kernel,
    Function,
    Global,
    Constant,
    Shared,
}

#[derive(Clone)]
pub struct Symbol {
    pub name: String,
    pub kind: Kind,
    pub linkage: Linkage,
    pub is_definition: bool,
}

#[derive(Clone)]
pub struct Statement {
    pub text: String,
    /// `None` for a directive such as `.version`.
    pub symbol: Option<Symbol>,
}

/// These end with their line, and not with a semicolon.
const ONE_LINE: [&str; 4] = [".version", ".target", ".address_size", ".file"];

pub fn parse(ptx: &str) -> Vec<Statement> {
    let (mut statements, mut rest) = (Vec::new(), ptx.trim_start());
    while !rest.is_empty() {
        let (text, after) = rest.split_at(length_of_first(rest));
        statements.push(Statement { text: text.to_owned(), symbol: Symbol::declared_by(text) });
        rest = after.trim_start();
    }
    statements
}

fn length_of_first(text: &str) -> usize {
    if ONE_LINE.iter().any(|directive| text.starts_with(directive)) {
        return text.find('\n').unwrap_or(text.len());
    }
    let (mut depth, mut is_initialised) = (0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'=' if depth == 0 => is_initialised = true,
            b';' if depth == 0 => return at + 1,
            b'}' if depth == 1 && !is_initialised => return at + 1,
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// A statement up to its body or its initial value.
fn head(text: &str) -> &str {
    text.split(['{', '=', ';']).next().unwrap_or(text)
}

/// Whether `c` can be in a name, a register or a mnemonic.
pub fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_$%.".contains(c)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

impl Statement {
    /// What is left of a definition when another file's is used instead.
    pub fn as_declaration(&self) -> String {
        head(&self.text).replacen(".weak", ".extern", 1) + ";"
    }
}

impl Symbol {
    fn declared_by(text: &str) -> Option<Self> {
        let head = head(text);
        let kind = words(head).take(2).find_map(|word| match word {
            ".entry" => Some(Kind::Kernel),
            ".func" => Some(Kind::Function),
            ".global" => Some(Kind::Global),
            ".const" => Some(Kind::Constant),
            ".shared" => Some(Kind::Shared),
            _ => None,
        })?;
        let is_name = |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit());
        let name = words(head).filter(is_name).find(|word| !word.starts_with("func_retval"))?;
        let is_code = matches!(kind, Kind::Kernel | Kind::Function);
        let is_definition =
            if is_code { text.ends_with('}') } else { !text.starts_with(".extern") };
        // clang makes visible all that the host names. Only the host can launch a kernel, and it
        // says from which file, so each file keeps its own.
        let linkage = match words(head).next()? {
            _ if kind == Kind::Kernel || (!is_code && is_static(name)) => Linkage::Internal,
            ".visible" | ".extern" => Linkage::External,
            ".weak" => Linkage::Weak,
            _ => Linkage::Internal,
        };
        Some(Self { name: name.to_owned(), kind, linkage, is_definition })
    }
}

/// Whether a variable's mangled name says that it is `static`, or in a namespace with no name.
fn is_static(name: &str) -> bool {
    let Some(mut rest) = name.strip_prefix("_ZN").or(name.strip_prefix("_Z")) else { return false };
    // Each namespace is its length and its name.
    while let digits @ 1.. = rest.bytes().take_while(u8::is_ascii_digit).count() {
        let after = rest[..digits].parse().ok().and_then(|length| rest[digits..].get(length..));
        rest = after.unwrap_or_default();
    }
    rest.starts_with('L') || name.contains("12_GLOBAL__N_1")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_static_variable_is_told_by_its_name() {
        for name in ["_ZL4mine", "_ZN2ns5innerL4mineE", "_ZN12_GLOBAL__N_14mineE"] {
            assert!(is_static(name), "{name}");
        }
        for name in ["Limit", "_ZN2ns5LimitE", "_Z5tableILi3EE", "_ZN99L"] {
            assert!(!is_static(name), "{name}");
        }
    }
}
