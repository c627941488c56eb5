//! The names of nvcc's flags, and files of them.

use crate::{Error, Result, files};

#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Nothing,
    /// `-flag VALUE` or `-flag=VALUE`; one letter may have it joined on.
    Value,
    /// A flag that takes several values, with commas between them.
    List,
}
use Takes::{List, Nothing, Value};

/// Each flag's short and long name.
const FLAGS: &[(&str, &str, Takes)] = &[
    ("c", "compile", Nothing),
    ("link", "link", Nothing),
    ("lib", "lib", Nothing),
    ("ptx", "ptx", Nothing),
    ("cubin", "cubin", Nothing),
    ("fatbin", "fatbin", Nothing),
    ("E", "preprocess", Nothing),
    ("M", "generate-dependencies", Nothing),
    ("MM", "generate-nonsystem-dependencies", Nothing),
    ("MD", "generate-dependencies-with-compile", Nothing),
    ("MMD", "generate-nonsystem-dependencies-with-compile", Nothing),
    ("MP", "generate-dependency-targets", Nothing),
    ("MF", "dependency-output", Value),
    ("MT", "dependency-target-name", Value),
    ("h", "help", Nothing),
    ("V", "version", Nothing),
    ("o", "output-file", Value),
    ("odir", "output-directory", Value),
    ("x", "x", Value),
    ("I", "include-path", List),
    ("isystem", "system-include", List),
    ("include", "pre-include", List),
    ("D", "define-macro", Value),
    ("U", "undefine-macro", List),
    ("l", "library", List),
    ("L", "library-path", List),
    ("shared", "shared", Nothing),
    ("O", "optimize", Value),
    ("g", "debug", Nothing),
    ("G", "device-debug", Nothing),
    ("G0", "G0", Nothing),
    ("lineinfo", "generate-line-info", Nothing),
    ("pg", "profile", Nothing),
    ("w", "disable-warnings", Nothing),
    ("m", "machine", Value),
    ("std", "std", Value),
    ("ccbin", "compiler-bindir", Value),
    ("Xcompiler", "compiler-options", Value),
    ("Xlinker", "linker-options", List),
    ("Xptxas", "ptxas-options", List),
    ("arch", "gpu-architecture", Value),
    ("arch", "gpu-name", Value),
    ("code", "gpu-code", List),
    ("gencode", "generate-code", Value),
    ("maxrregcount", "maxrregcount", Value),
    ("use_fast_math", "use_fast_math", Nothing),
    ("use_fast_math", "use-fast-math", Nothing),
    ("ftz", "ftz", Value),
    ("prec-div", "prec-div", Value),
    ("prec-sqrt", "prec-sqrt", Value),
    ("fmad", "fmad", Value),
    ("default-stream", "default-stream", Value),
    ("res-usage", "resource-usage", Nothing),
    ("rdc", "relocatable-device-code", Value),
    ("dc", "device-c", Nothing),
    ("dlink", "device-link", Nothing),
    ("dw", "device-w", Nothing),
    ("run", "run", Nothing),
    ("run-args", "run-args", List),
    ("v", "verbose", Nothing),
    ("optf", "options-file", Value),
    ("forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Nothing),
    ("forward-unknown-to-host-compiler", "forward-unknown-opts", Nothing),
    ("device", "device", Value),
    ("clang", "clang", Value),
    ("toolkit", "toolkit", Value),
];

/// Flags that ask for what is always so, or are about tools that are not run.
const WITHOUT_EFFECT: &[(&str, &str, Takes)] = &[
    ("keep", "keep", Nothing),
    ("keep-dir", "keep-dir", Value),
    ("save-temps", "save-temps", Nothing),
    ("cudart", "cudart", Value),
    ("t", "threads", Value),
    ("Xopencc", "opencc-options", Value),
    ("Xcudafe", "Xcudafe", Value),
    ("Xfatbin", "Xfatbin", Value),
    ("Werror", "Werror", Value),
    ("host-compilation", "host-compilation", Value),
    ("pthread", "pthread", Nothing),
    ("expt-relaxed-constexpr", "expt-relaxed-constexpr", Nothing),
    ("expt-extended-lambda", "expt-extended-lambda", Nothing),
    ("extended-lambda", "extended-lambda", Nothing),
    ("Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", Nothing),
    ("Wno-deprecated-declarations", "Wno-deprecated-declarations", Nothing),
    ("forward-unknown-to-host-linker", "forward-unknown-to-host-linker", Nothing),
    ("allow-unsupported-compiler", "allow-unsupported-compiler", Nothing),
    ("src-in-ptx", "source-in-ptx", Nothing),
    ("dopt", "dopt", Value),
    ("dlto", "dlink-time-opt", Nothing),
    ("nodlink", "no-device-link", Nothing),
    ("cudadevrt", "cudadevrt", Value),
    ("Xnvlink", "nvlink-options", Value),
    ("restrict", "restrict", Nothing),
    ("extra-device-vectorization", "extra-device-vectorization", Nothing),
    ("split-compile", "split-compile", Value),
    ("no-compress", "no-compress", Nothing),
    ("compress-mode", "compress-mode", Value),
    ("diag-suppress", "diag-suppress", Value),
    ("diag-warn", "diag-warn", Value),
    ("diag-error", "diag-error", Value),
    ("err-no", "display-error-number", Nothing),
    ("Wdefault-stream-launch", "Wdefault-stream-launch", Nothing),
    ("Wext-lambda-captures-this", "Wext-lambda-captures-this", Nothing),
    ("Wreorder", "Wreorder", Nothing),
    ("target-dir", "target-directory", Value),
];

/// How the flags start that Makefiles pass to nvcc though they are gcc's.
const HOST_PREFIXES: [&str; 11] =
    ["-W", "-f", "-m", "-g", "-O", "-pedantic", "-pipe", "-pie", "-no-pie", "-rdynamic", "-static"];

/// The kinds of warning that nvcc's `-Werror` takes. Before any other word it is gcc's.
pub const WARNING_KINDS: [&str; 7] = [
    "all-warnings",
    "cross-execution-space-call",
    "default-stream-launch",
    "deprecated-declarations",
    "ext-lambda-captures-this",
    "missing-launch-bounds",
    "reorder",
];

/// Files of flags may name others, to this depth.
const NESTING: usize = 15;

fn all() -> impl Iterator<Item = &'static (&'static str, &'static str, Takes)> {
    FLAGS.iter().chain(WITHOUT_EFFECT)
}

/// The flag of nvcc's that `word` is, by its short name, and the value that it holds.
pub fn identify(word: &str) -> Option<(&'static str, Takes, Option<&str>)> {
    let bare = word.strip_prefix('-')?.trim_start_matches('-');
    let (name, value) = bare.split_once('=').map_or((bare, None), |(a, b)| (a, Some(b)));
    let named = all().find(|(short, long, _)| name == *short || name == *long);
    if let Some(&(short, _, takes)) = named.filter(|flag| flag.2 != Nothing || value.is_none()) {
        return Some((short, takes, value));
    }
    let joined = word.get(1..2).filter(|letter| match *letter {
        "O" | "m" | "t" => word[2..].parse::<u8>().is_ok(),
        _ => "IDULl".contains(letter),
    });
    let &(short, _, takes) = all().find(|(short, ..)| Some(*short) == joined)?;
    Some((short, takes, Some(&word[2..])))
}

pub fn is_host_flag(word: &str) -> bool {
    HOST_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

pub fn unknown(word: &str) -> Error {
    Error::input(format!("`fermisim cc` has no flag `{word}`"))
        .help(fermisim_isa::did_you_mean(word, all().map(|(short, ..)| format!("-{short}"))))
        .hint("see `fermisim cc --help`; the host compiler's flags go after `-Xcompiler`")
}

/// `words`, with the words of each `--options-file` in its place.
pub fn expand(words: Vec<String>, depth: usize) -> Result<Vec<String>> {
    let (mut expanded, mut words) = (Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let Some(("optf", _, joined)) = identify(&word) else {
            expanded.push(word);
            continue;
        };
        let names = joined.map(String::from).or_else(|| words.next());
        for name in names.ok_or_else(|| needs_value(&word))?.split(',') {
            if depth == NESTING {
                return Err(Error::input(format!("the options in `{name}` name their own file")));
            }
            let inside = shlex::split(&files::read_text(name.as_ref())?)
                .ok_or_else(|| Error::input(format!("a quote in `{name}` is not closed")))?;
            expanded.extend(expand(inside, depth + 1)?);
        }
    }
    Ok(expanded)
}

pub fn needs_value(word: &str) -> Error {
    Error::input(format!("`{word}` needs a value"))
}
