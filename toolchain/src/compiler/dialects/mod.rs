//! Second tries, for source that nvcc accepted and that clang at first refuses or misreads.
//!
//! No file is changed: clang is given mended copies to read in their place.

mod assembly;
pub mod diagnostics;
mod habits;
mod host_branches;
pub mod qualifiers;
mod refusals;

use super::flags::{Flags, Language};
use super::{read, write};
use crate::{Error, Result};
use diagnostics::{Diagnostic, Place};
use serde::{Deserialize, Serialize};
use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Tried in turn, unless the user has chosen a standard: one has a larger library, and the other
/// fewer keywords and library names to clash with.
pub const OTHER_STANDARDS: [&str; 2] = ["-std=gnu++17", "-std=gnu++98"];

/// A part of a file, and what replaces it. No edit adds or removes a line.
type Edit = (Range<usize>, String);

/// What it takes for clang to read one program.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialect {
    /// The flag of a standard other than the usual one.
    pub standard: Option<String>,
    /// By their canonical paths.
    sources: BTreeMap<PathBuf, Source>,
}

#[derive(Serialize, Deserialize)]
struct Source {
    /// As clang spells it.
    path: PathBuf,
    /// One character a byte, which keeps any encoding as it is.
    text: String,
    is_mended: bool,
    has_lost_habits: bool,
}

impl Dialect {
    pub fn load(path: &Path) -> Result<Self> {
        serde_json::from_slice(&read(path)?)
            .map_err(|error| Error::input(format!("cannot read `{}`: {error}", path.display())))
    }

    /// A path that is not Unicode cannot be saved, and then the next pass starts afresh.
    pub fn save(&self, path: &Path) -> Result<()> {
        write(path, serde_json::to_vec(self).unwrap_or_else(|_| b"{}".into()))
    }

    /// Reads those of `files` that it does not have yet. Only files that it has are mended.
    pub fn take_in<'a>(&mut self, files: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
        for path in files {
            if let Ok(canonical) = path.canonicalize()
                && let Entry::Vacant(entry) = self.sources.entry(canonical)
            {
                let (path, text) =
                    (path.clone(), read(path)?.into_iter().map(char::from).collect());
                entry.insert(Source { path, text, is_mended: false, has_lost_habits: false });
            }
        }
        Ok(())
    }

    /// Mends the habits of CUDA code that the text alone shows, and says whether there was any.
    pub fn mend_habits(&mut self) -> bool {
        let is_quoted = |name: &str| {
            let quoted = format!("\"{name}\"");
            self.sources.values().any(|source| source.text.contains(&quoted))
        };
        let mend = |source: &Source| {
            let text = (!source.has_lost_habits).then(|| habits::mend(&source.text, is_quoted));
            text.filter(|text| *text != source.text)
        };
        let texts: Vec<_> = self.sources.values().map(mend).collect();
        let mut has_mended = false;
        for (source, text) in self.sources.values_mut().zip(texts) {
            source.has_lost_habits = true;
            if let Some(text) = text {
                (source.text, source.is_mended, has_mended) = (text, true, true);
            }
        }
        has_mended
    }

    /// Mends what it can of `errors`, and says whether there was any.
    pub fn mend_refusals(&mut self, errors: &[Diagnostic]) -> bool {
        let mut edits = Vec::new();
        for error in errors {
            edits.extend(
                self.edit(&error.place, |text, at| refusals::remedy(&error.message, text, at)),
            );
            edits.extend(qualifiers::reconcile(self, error));
            edits.extend(host_branches::set_aside(self, error).into_iter().flatten());
        }
        self.apply(edits)
    }

    /// The same for the errors of a run with [`qualifiers::PROBE`].
    pub fn mend_probed(&mut self, errors: &[Diagnostic]) -> bool {
        let edits = errors.iter().filter_map(|error| qualifiers::inherit_device(self, error));
        self.apply(edits.collect())
    }

    /// The text of the file that has `place`, and the offset of the place in it.
    fn find(&self, place: &Place) -> Option<(&str, usize)> {
        let text = &self.sources.get(&place.file.canonicalize().ok()?)?.text;
        Some((text, place.offset(text)?))
    }

    fn edit(
        &self,
        place: &Place,
        make: impl FnOnce(&str, usize) -> Option<Edit>,
    ) -> Option<(PathBuf, Edit)> {
        let (text, at) = self.find(place)?;
        Some((place.file.canonicalize().ok()?, make(text, at)?))
    }

    fn apply(&mut self, mut edits: Vec<(PathBuf, Edit)>) -> bool {
        // From the end, so that offsets stay right. A template may be refused several times.
        edits.sort_by_key(|(path, (range, _))| (path.clone(), std::cmp::Reverse(range.start)));
        edits.dedup_by_key(|(path, (range, _))| (path.clone(), range.start));
        for (path, (range, text)) in &edits {
            let source = self.sources.get_mut(path).expect("an edit is of a file that was read");
            source.text.replace_range(range.clone(), text);
            source.is_mended = true;
        }
        !edits.is_empty()
    }

    /// The flags that have clang read it. The copies of mended files get paths that start with `stem`.
    pub fn flags(&self, stem: &Path) -> Result<Flags> {
        let mut flags = Flags::default();
        flags.add(&self.standard);
        let mended = self.sources.values().filter(|source| source.is_mended);
        for (number, source) in mended.enumerate() {
            let copy = stem.with_added_extension(number.to_string());
            write(&copy, source.text.chars().map(|c| c as u8).collect::<Vec<_>>())?;
            let pair = [source.path.as_os_str(), copy.as_os_str()].join(";".as_ref());
            flags.add(["-Xclang", "-remap-file"]).add_with("-Xclang", pair);
        }
        Ok(flags)
    }
}

/// The flags that change the standard for a second try, if that may help with `errors`.
pub fn other_standards(flags: &Flags, errors: &[Diagnostic]) -> &'static [&'static str] {
    let chosen = flags.0.iter().filter(|flag| flag.to_string_lossy().starts_with("-std=")).count();
    let is_cpp = matches!(flags.language(), Some(Language::Cuda | Language::Cpp));
    let is_final =
        |error: &Diagnostic| error.is_of_later_chip() || error.message.contains("file not found");
    if is_cpp && chosen == 1 && !errors.first().is_some_and(is_final) {
        &OTHER_STANDARDS
    } else {
        &[]
    }
}

/// Where the statement or declaration around `at` starts.
fn statement_start(text: &str, at: usize) -> usize {
    text[..at].rfind([';', '{', '}']).map_or(0, |end| end + 1)
}
