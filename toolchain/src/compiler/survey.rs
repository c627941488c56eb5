//! Looks for the tools and libraries that builds use, in the way that a build would find them.

use super::flags::Flags;
use super::toolchain::{capture, find_program};
use super::{BuildOptions, Toolchain, write};
use regex_lite::Regex;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The oldest clang whose IR we can rewrite.
const OLDEST_CLANG: u32 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Clang,
    CppLibrary,
    Linker,
    Archiver,
    Gcc,
    OpenMp,
    Thrust,
    Cub,
    Make,
    CMake,
    Glslang,
    SpirvTools,
}

/// Where a part is, and its version if it says.
pub struct Found {
    pub path: PathBuf,
    pub version: Option<String>,
    pub is_too_old: bool,
}

pub struct Survey {
    options: BuildOptions,
    toolchain: Option<Toolchain>,
}

impl Survey {
    pub fn new(options: BuildOptions) -> Self {
        Self { toolchain: Toolchain::find(&options).ok(), options }
    }

    pub fn find(&self, part: Part) -> Option<Found> {
        let (toolchain, options) = (self.toolchain.as_ref(), &self.options);
        let at = |path| Found { path, version: None, is_too_old: false };
        let header = |name| match toolchain {
            Some(clang) => clang.find_header(name, options).map(at),
            None => in_usual_folders(name, options).map(at),
        };
        match part {
            Part::Clang => Toolchain::find_clang(options).ok().and_then(|(path, _)| clang(&path)),
            Part::CppLibrary => header("cstddef"),
            Part::Linker => program("ld".as_ref()),
            Part::Archiver => program("ar".as_ref()),
            Part::Gcc => program("g++".as_ref()),
            Part::OpenMp => {
                header("omp.h").filter(|_| toolchain.is_some_and(Toolchain::has_openmp))
            }
            Part::Thrust => header("thrust/version.h"),
            Part::Cub => header("cub/version.cuh"),
            Part::Make => program("make".as_ref()),
            Part::CMake => program("cmake".as_ref()),
            Part::Glslang => program("glslangValidator".as_ref()),
            Part::SpirvTools => program("spirv-opt".as_ref()),
        }
    }

    /// The `N` of a clang that is called `clang-N`, and so is not the system's usual one.
    pub fn number_of_clang(&self) -> Option<String> {
        let name = self.toolchain.as_ref()?.compiler().file_name()?;
        first_match(r"^clang-(\d+)$", name.as_encoded_bytes())
    }

    /// The major version of the gcc whose C++ library clang looks for: the newest that has left
    /// any files, which need not be that of `g++`.
    pub fn gcc_of_clang(&self) -> Option<String> {
        let said = capture(self.toolchain.as_ref()?.command().arg("-v")).ok()?.stderr;
        first_match(r"Selected GCC installation: .*/(\d+)", &said)
    }
}

fn first_match(pattern: &str, text: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(text);
    Some(Regex::new(pattern).expect("it is valid").captures(&text)?[1].to_owned())
}

fn program(name: &Path) -> Option<Found> {
    let path = find_program(name)?;
    let said = capture(Command::new(&path).arg("--version")).ok()?.stdout;
    let version = first_match(r"(?:^|\s)(\d+(?:\.\d+)+)", &said);
    Some(Found { path, version, is_too_old: false })
}

fn clang(path: &Path) -> Option<Found> {
    let found = program(path)?;
    let major = found.version.as_ref().and_then(|text| text.split('.').next()?.parse().ok());
    Some(Found { is_too_old: major.is_some_and(|major: u32| major < OLDEST_CLANG), ..found })
}

/// Looks for a header where there is no clang to ask.
fn in_usual_folders(name: &str, options: &BuildOptions) -> Option<PathBuf> {
    let mut folders = options.include_dirs.clone();
    folders.extend(["/usr/local/include", "/usr/include"].map(PathBuf::from));
    let versions = Path::new("/usr/include/c++").read_dir().into_iter().flatten().flatten();
    folders.extend(versions.map(|version| version.path()));
    folders.into_iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

impl Toolchain {
    fn find_header(&self, name: &str, options: &BuildOptions) -> Option<PathBuf> {
        let scratch = self.cache.scratch().ok()?;
        let source = scratch.path().join("probe.cpp");
        write(&source, format!("#include <{name}>\n")).ok()?;
        // With `-MG` it does not matter whether all that the header includes is there.
        let mut flags = Flags::default();
        let files = self.list_files(&source, flags.add_preprocessor(options).add(["-MG"]));
        let path = files.ok()?.ok()?.into_iter().find(|path| path.ends_with(name))?;
        path.canonicalize().ok()
    }
}
