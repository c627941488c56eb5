//! Compiles source that is in no file. It goes into the cache, under a path that no result shows.

use super::cache::digest;
use super::{BuildOptions, Toolchain, cannot, keep_diagnostics, write};
use crate::{Error, Result};
use std::path::{Component, Path};

/// How the folders of such sources begin. They are the user's, although they are in the cache.
pub(super) const FOLDER_PREFIX: &str = "text-";

#[derive(Hash)]
pub struct Text<'a> {
    /// What messages call it. The suffix tells its language.
    pub name: &'a str,
    pub text: &'a str,
    /// The names and texts of headers that it can include.
    pub headers: &'a [(String, String)],
}

/// What a compilation makes.
pub trait Product {
    fn without_folder(self, folder: &str) -> Self;
}

impl Product for String {
    fn without_folder(self, folder: &str) -> Self {
        self.replace(&format!("{folder}/"), "").replace(&format!("\"{folder}\" "), "")
    }
}

impl Product for Vec<u8> {
    fn without_folder(self, _: &str) -> Self {
        self
    }
}

impl Text<'_> {
    /// What `build` makes of it as a file, and what the compiler has said.
    pub fn compile<P: Product>(
        &self,
        options: &BuildOptions,
        build: impl FnOnce(&Toolchain, &Path, &BuildOptions) -> Result<P>,
    ) -> (Result<P>, String) {
        let key = format!("{FOLDER_PREFIX}{}", digest(self));
        let placed = Toolchain::find(options).and_then(|toolchain| {
            Ok((toolchain.cache.folder(&key, |folder| self.write_into(folder))?, toolchain))
        });
        let (folder, toolchain) = match placed {
            Ok(placed) => placed,
            Err(error) => return (Err(error), String::new()),
        };
        let (mut options, shown) = (options.clone(), folder.to_string_lossy());
        options.include_dirs.insert(0, folder.clone());
        options.flags.push(format!("-fmacro-prefix-map={shown}/="));
        options.flags.push("-fdebug-compilation-dir=.".into());
        let (product, said) =
            keep_diagnostics(|| build(&toolchain, &folder.join(self.name), &options));
        let product = product.map(|product| product.without_folder(&shown)).map_err(|mut error| {
            error.message = error.message.without_folder(&shown);
            if let Some(place) = &mut error.location {
                place.file = std::mem::take(&mut place.file).without_folder(&shown);
            }
            error
        });
        (product, said.without_folder(&shown))
    }

    fn write_into(&self, folder: &Path) -> Result<()> {
        // Of two headers with one name, the first counts.
        for (name, text) in self.headers.iter().rev() {
            let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if !Path::new(name).components().all(is_inside) {
                return Err(Error::input(format!("a header cannot be named `{name}`"))
                    .hint("give it a relative path without `..`"));
            }
            let path = folder.join(name);
            let parent = path.parent().unwrap_or(folder);
            std::fs::create_dir_all(parent).map_err(|error| cannot("create", parent, &error))?;
            write(&path, text)?;
        }
        write(&folder.join(self.name), self.text)
    }
}
