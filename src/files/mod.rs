//! Reading and writing the user's files.

mod destination;
mod device;
mod ledger;
mod new_file;

pub use destination::Destination;
pub use device::{default_device, device_file, find_device};
pub use ledger::{forget_files, note_compiler_inputs, note_inputs};
pub use new_file::NewFile;

use crate::{Error, Result};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The most that a workload or device file may hold; PTX has the same limit.
const TEXT_BYTES: u64 = fermisim_isa::limits::MODULE_BYTES as u64;

/// The suffixes of files that people write by hand, which no output may replace.
const SOURCE_SUFFIXES: &str = "cu cuh cl c cc cp cpp cxx c++ h hh hpp hxx h++ inc inl ipp tpp tcc \
    ptx toml hlsl hip cuf f f90 s asm rs py sh";
const SOURCE_NAMES: [&str; 3] = ["Makefile", "GNUmakefile", "CMakeLists.txt"];

fn is_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    SOURCE_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
        || SOURCE_SUFFIXES.split(' ').any(|known| has_suffix(path, known))
}

/// Whether `path` has the extension `suffix`, in any letter case.
pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(suffix))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn cannot(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::input(format!("cannot {verb} `{}`: {error}", path.display()))
}

/// Opens an input, unless an output is about to replace it.
pub fn open(path: &Path) -> Result<File> {
    note_inputs([path])?;
    File::open(path).map_err(|error| {
        let neighbours = folder_of(path).read_dir().into_iter().flatten().flatten().take(10_000);
        let names = neighbours.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let wanted = path.file_name().unwrap_or_default().to_string_lossy();
        let suggestion = fermisim_isa::did_you_mean(&wanted, names.filter(|name| *name != wanted));
        cannot("read", path, &error).help(suggestion)
    })
}

pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open(path)?
        .take(TEXT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| cannot("read", path, &error))?;
    if bytes.len() as u64 > TEXT_BYTES {
        let message = format!("`{}` is over the limit of {} MiB", path.display(), TEXT_BYTES >> 20);
        return Err(Error::input(message).hint("keep large data in .npy files"));
    }
    if let [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] = bytes[..] {
        let message = format!("`{}` looks like UTF-16 without a byte-order mark", path.display());
        return Err(Error::input(message).hint("save it as UTF-8"));
    }
    Ok(end_lines_with_lf(&decode(&bytes)))
}

/// A lone CR ends a line too, or a comment would swallow the line after it. CRLF stays.
fn end_lines_with_lf(text: &str) -> String {
    if !text.contains('\r') {
        return text.to_owned();
    }
    let mut mended = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let length = line.strip_suffix('\n').map_or(line, |line| line.trim_end_matches('\r')).len();
        let (contents, end) = line.split_at(length);
        match contents.contains('\r') {
            true => mended.push_str(&contents.replace('\r', "\n")),
            false => mended.push_str(contents),
        }
        mended.push_str(end);
    }
    mended
}

/// UTF-8, or the UTF-16 that PowerShell's `>` writes. Other bytes can only be in comments and
/// paths, so they are replaced, not refused.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &rest.as_chunks().0.iter().map(|pair| unit(*pair)).collect::<Vec<_>>(),
        )
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}
