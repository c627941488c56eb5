//! The examples that are built into the binary. Each is an ordinary workload.

use crate::{Error, Result, files};
use fermisim_toolchain::{BuildOptions, Variables};
use include_dir::{Dir, include_dir};
use std::path::{Path, PathBuf};

static EXAMPLES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/examples");

fn files() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    EXAMPLES.files().filter_map(|file| Some((file.path().to_str()?, file.contents())))
}

pub fn names() -> Vec<&'static str> {
    let mut names: Vec<&str> = files().filter_map(|(name, _)| name.strip_suffix(".toml")).collect();
    names.sort_unstable();
    names
}

pub fn file(name: &str) -> Option<&'static [u8]> {
    EXAMPLES.get_file(name).map(|file| file.contents())
}

pub fn unknown(name: &str) -> Error {
    Error::input(format!("`{name}` is neither a file nor an example"))
        .help(fermisim_isa::did_you_mean(name, names()))
        .hint("`fermisim examples` lists the examples")
}

/// Whether a file of this name and `text` is an example's, whatever its line ends.
pub fn is_example(path: &Path, text: &str) -> bool {
    let original = path.file_name().and_then(|name| file(name.to_str()?));
    original.is_some_and(|original| String::from_utf8_lossy(original).lines().eq(text.lines()))
}

/// A copied example runs its PTX, so that it needs no compiler, until its source is edited or `-G`
/// or `-D` asks for other code.
pub fn source_to_compile(module: &Path, ptx: &str, build: &BuildOptions) -> Option<PathBuf> {
    let source = module.with_extension("cu");
    let is_unchanged = || files::read_text(&source).is_ok_and(|text| is_example(&source, &text));
    let is_users = |define: &String| !define.starts_with("__FERMISIM");
    let is_stale = || {
        build.variables == Variables::Kept || build.defines.iter().any(is_users) || !is_unchanged()
    };
    (is_example(module, ptx) && source.is_file() && is_stale()).then_some(source)
}

/// An example's workload and any other of its module, the files that it names, and their source. Or
/// the files of a folder, which holds examples that need a compiler.
pub fn files_of(name: &str) -> Result<Vec<(&'static str, &'static [u8])>> {
    if let Some(folder) = EXAMPLES.get_dir(name) {
        let files = folder.files();
        return Ok(files
            .filter_map(|it| Some((it.path().file_name()?.to_str()?, it.contents())))
            .collect());
    }
    let workload = format!("{name}.toml");
    let text = String::from_utf8_lossy(file(&workload).ok_or_else(|| unknown(name))?);
    let module = text.lines().find(|line| line.starts_with("module"));
    let is_used = |file: &str, contents: &[u8]| {
        file == workload
            || String::from_utf8_lossy(contents).lines().any(|line| Some(line) == module)
            || text.contains(&format!("\"{}\"", file.replace(".cu", ".ptx")))
    };
    Ok(files().filter(|(file, contents)| is_used(file, contents)).collect())
}
