//! Finds the source files that PTX says it was compiled from.

use crate::Kernel;
use crate::files;
use crate::workload::embedded;
use fermisim_sim::SourceText;
use fermisim_sim::probe::Line;
use fermisim_toolchain::source_lines;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// PTX from someone else could name any file, and a report gets passed on.
const SOURCE_SUFFIXES: [&str; 15] = [
    "cu", "cuh", "cl", "hlsl", "hlsli", "br", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "inc",
    "inl",
];

#[derive(Default)]
pub struct Sources {
    folders: Vec<PathBuf>,
    /// The files read so far, by the module's name and the file's.
    read: Mutex<BTreeMap<[String; 2], Option<Arc<SourceText>>>>,
}

impl Sources {
    /// Looks in the current folder, and in those of `files`.
    pub fn beside(files: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let folders = files.into_iter().filter_map(|file| Some(file.as_ref().parent()?.to_owned()));
        Self { folders: folders.collect(), ..Self::default() }
    }

    pub fn look_beside(&mut self, file: &Path) {
        self.folders.extend(file.parent().map(Path::to_owned));
    }

    pub fn file(&self, kernel: &Kernel, name: &str) -> Option<Arc<SourceText>> {
        if let Some(kept) = kernel.kept_source().filter(|kept| kept.name == name) {
            return Some(Arc::clone(kept));
        }
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        let find =
            || Some(Arc::new(SourceText::new(name, &self.find(kernel.ptx(), Path::new(name))?)));
        read.entry([kernel.ptx().name.clone(), name.to_owned()]).or_insert_with(find).clone()
    }

    /// The text of a line of the source, or of the PTX.
    pub fn text(&self, kernel: &Kernel, line: Line<'_>) -> Option<String> {
        match line.is_ptx {
            true => Some(kernel.ptx().line(line.number).to_owned()),
            false => Some(self.file(kernel, line.file)?.line(line.number).to_owned()),
        }
    }

    fn find(&self, ptx: &SourceText, path: &Path) -> Option<String> {
        let name = path.file_name()?;
        if embedded::is_example(Path::new(&ptx.name), &ptx.text) {
            return Some(String::from_utf8_lossy(embedded::file(name.to_str()?)?).into_owned());
        }
        let is_source = |path: &PathBuf| {
            let real = path.canonicalize().unwrap_or_default();
            real.is_file()
                && real
                    .extension()
                    .is_some_and(|found| SOURCE_SUFFIXES.iter().any(|&known| found == known))
        };
        let nearby = self.folders.iter().flat_map(|folder| [folder.join(path), folder.join(name)]);
        let found = std::iter::once(path.to_owned()).chain(nearby).find(is_source)?;
        let text = files::read_text(&found).ok()?;
        // The numbers of these lines come from clang.
        Some(
            source_lines(&text)
                .flat_map(|line| [line.trim_end_matches(['\r', '\n']), "\n"])
                .collect(),
        )
    }
}
