//! Our CUDA headers, which are embedded and unpacked into the cache.

use super::cache::{Cache, digest};
use super::cannot;
use crate::Result;
use include_dir::{Dir, DirEntry, include_dir};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/include");
static KEY: LazyLock<String> = LazyLock::new(|| digest(&files()));

/// The header that comes before every `.cu` file.
pub const PRELUDE: &str = "fermisim_prelude.h";
/// The folder of headers that serve if the system has none of their name.
pub const FALLBACK: &str = "fallback";
/// Code without line information of its own takes that of its caller: the user's line.
const PRELUDE_TEXT: &str = "\
#pragma clang system_header
#pragma clang attribute push(__attribute__((nodebug)), apply_to = hasType(functionType))
#include <cuda_runtime.h>
#pragma clang attribute pop
";

const SERIAL_OMP: &[u8] = include_bytes!("serial_omp.h");

fn files() -> Vec<(&'static Path, &'static [u8])> {
    let mut files = vec![
        (Path::new(PRELUDE), PRELUDE_TEXT.as_bytes()),
        (Path::new("fallback/omp.h"), SERIAL_OMP),
    ];
    let mut pending: Vec<_> = HEADERS.entries().iter().collect();
    while let Some(entry) = pending.pop() {
        match entry {
            DirEntry::Dir(folder) => pending.extend(folder.entries()),
            DirEntry::File(file) => files.push((file.path(), file.contents())),
        }
    }
    files
}

/// The text of one of our headers, by its path under `include/`.
pub fn header(name: &str) -> &'static str {
    HEADERS.get_file(name).and_then(|file| file.contents_utf8()).expect("the header is built in")
}

/// Whether `path`, which is that of one of our headers, comes before every `.cu` file.
pub fn is_in_prelude(path: &Path) -> bool {
    static NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
        let (all, mut names, mut pending) = (files(), BTreeSet::new(), vec![PRELUDE]);
        while let Some(name) = pending.pop() {
            if names.insert(name) {
                let named = all.iter().filter(|(path, _)| path.ends_with(name));
                pending.extend(named.flat_map(|(_, text)| included_by(text)));
            }
        }
        names
    });
    NAMES.iter().any(|name| path.ends_with(name))
}

/// The names in a header's `#include` lines, without any `../`.
fn included_by(text: &[u8]) -> impl Iterator<Item = &str> {
    let lines = str::from_utf8(text).unwrap_or_default().lines();
    let names =
        lines.filter_map(|line| line.strip_prefix("#include ")?.split(['"', '<', '>']).nth(1));
    names.map(|name| name.trim_start_matches("../"))
}

pub fn write_into(folder: &Path) -> Result<()> {
    for (name, contents) in files() {
        let path = folder.join(name);
        let parent = path.parent().unwrap_or(folder);
        std::fs::create_dir_all(parent).map_err(|error| cannot("create", parent, &error))?;
        super::write(&path, contents)?;
    }
    Ok(())
}

/// The folder that holds them.
pub fn unpack(cache: &Cache) -> Result<PathBuf> {
    cache.folder(&KEY, write_into)
}
