//! Runs a program that exists already. If nvcc linked it to NVIDIA's shared runtime or driver,
//! our runtime library is loaded in their place. OpenCL's loader is led to our driver.

mod elf;

use crate::compiler::{BuildOptions, Toolchain, cannot, find_program, is_executable, read};
use crate::{Error, Result, RuntimeLibrary, fatbin};
use elf::Elf;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const RUNTIME: &str = "libcudart.so";
const DRIVER: &str = "libcuda.so.1";
/// NVIDIA's libraries that are machine code for later GPUs.
const CLOSED_LIBRARIES: [&str; 8] = [
    "libcublas",
    "libcufft",
    "libcurand",
    "libcusparse",
    "libcusolver",
    "libcudnn",
    "libnpp",
    "libnccl",
];

pub fn prepare(
    program: &Path,
    options: &BuildOptions,
    library: &RuntimeLibrary,
) -> Result<Command> {
    let on_path = (!program.exists()).then(|| find_program(program)).flatten();
    let path = on_path.unwrap_or_else(|| Path::new(".").join(program));
    let mut command = Command::new(&path);
    let files =
        read_program(&path, program)?.map_or(Vec::new(), |main| with_libraries(main, &path));
    let has_our_runtime = files.iter().any(|file| file.has_our_runtime);
    let needed: BTreeSet<&String> = files.iter().flat_map(|file| &file.needed).collect();
    let refuse = |problem: &str| Error::input(format!("`{}` {problem}", program.display()));
    if let Some(name) =
        needed.iter().find(|name| CLOSED_LIBRARIES.iter().any(|c| name.starts_with(c)))
    {
        return Err(refuse(&format!("needs NVIDIA's `{name}`, which cannot be simulated"))
            .hint("if that is cuBLAS or cuRAND, build it with `fermisim cc`, which has its own"));
    }
    let runtime = needed.iter().find(|name| name.starts_with(RUNTIME));
    let uses_driver = needed.iter().any(|name| name.starts_with("libcuda.so"));
    let fat_binaries: Vec<_> = files.iter().flat_map(|file| &file.fat_binaries).collect();
    let with_code: Vec<_> = fat_binaries.iter().filter(|bytes| fatbin::has_code(bytes)).collect();
    if runtime.is_none() && !uses_driver && (has_our_runtime || fat_binaries.is_empty()) {
        // A script or an interpreter may come to OpenCL in any way.
        let has_compiler = Toolchain::find_for_c(options).is_ok();
        if has_compiler || needed.iter().any(|name| name.starts_with("libOpenCL")) {
            let driver = offer_opencl(&mut command, options, library)?;
            // The driver's clocks must come before the C library's.
            if !has_our_runtime && is_loadable(&driver) {
                preload(&mut command, &[driver])?;
            }
        }
        return Ok(command);
    } else if runtime.is_none() && (!with_code.is_empty() || !uses_driver) {
        return Err(refuse("has NVIDIA's runtime linked statically, so it cannot be replaced")
            .hint("link it again with `nvcc -cudart shared`"));
    }
    let mut modules = with_code.iter().map(|bytes| fatbin::ptx_for(bytes, options.capability));
    if !modules.clone().any(|ptx| ptx.is_ok()) {
        modules.try_for_each(|ptx| ptx.map(drop))?;
    }
    let soname = runtime.map_or("libcudart.so.4", |name| name.as_str());
    preload(&mut command, &build_libraries(soname, &files, options, library)?)?;
    Ok(command)
}

/// Makes our driver the only one that OpenCL's loader finds, and returns its path.
pub fn offer_opencl(
    command: &mut Command,
    options: &BuildOptions,
    library: &RuntimeLibrary,
) -> Result<PathBuf> {
    let [driver, vendors] = Toolchain::find_for_c(options)?.opencl_driver(library)?;
    command.env("OCL_ICD_VENDORS", vendors).env_remove("OCL_ICD_FILENAMES");
    Ok(driver)
}

/// Reads the executable at `path`. Returns `None` for a script.
fn read_program(path: &Path, name: &Path) -> Result<Option<Elf>> {
    let refuse = |problem: &str| Error::input(format!("`{}` {problem}", name.display()));
    let no_program = || {
        refuse("is not a program")
            .hint("give a .cu file with a `main`, or an executable; kernels alone need a workload")
    };
    let found = path.metadata().map_err(|error| cannot("read", name, &error))?;
    let bytes = if found.is_file() { read(path)? } else { return Err(no_program()) };
    let elf = match &bytes[..] {
        [b'#', b'!', ..] => None,
        [0x7f, b'E', b'L', b'F', 1, ..] => {
            return Err(refuse("is a 32-bit program").hint("build it again with `nvcc -m64`"));
        }
        [0x7f, b'E', b'L', b'F', ..] => {
            Some(Elf::parse(&bytes).map_err(|error| refuse(&format!("is damaged: {error}")))?)
        }
        _ => return Err(no_program()),
    };
    match elf {
        Some(Elf { is_program: false, .. }) => Err(no_program()),
        Some(Elf { is_for_this_machine: false, .. }) => {
            Err(refuse("is for another kind of processor"))
        }
        _ if !is_executable(path) => Err(refuse("may not be executed").hint("use `chmod +x`")),
        _ => Ok(elf),
    }
}

/// `main`, and the libraries of its own that it needs: those in its run path or LD_LIBRARY_PATH.
fn with_libraries(main: Elf, path: &Path) -> Vec<Elf> {
    let mut folders: Vec<PathBuf> = std::env::var_os("LD_LIBRARY_PATH")
        .map_or(Vec::new(), |list| std::env::split_paths(&list).collect());
    let (mut files, mut seen, mut pending) =
        (Vec::new(), BTreeSet::new(), vec![(main, path.to_owned())]);
    while let Some((file, path)) = pending.pop() {
        let origin = path.canonicalize().unwrap_or(path).with_file_name("");
        let origin = origin.to_string_lossy();
        let expand =
            |folder: &String| folder.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin);
        folders.extend(file.run_path.iter().map(|folder| expand(folder).into()));
        for name in &file.needed {
            let is_nvidias =
                CLOSED_LIBRARIES.iter().chain(&["libcuda.", RUNTIME]).any(|c| name.starts_with(c));
            if is_nvidias || !seen.insert(name.clone()) {
                continue;
            }
            let direct = name.contains('/').then(|| PathBuf::from(name));
            let mut places =
                direct.into_iter().chain(folders.iter().map(|folder| folder.join(name)));
            // What cannot be found or read is left for the loader to judge.
            let Some(path) = places.find(|path| path.is_file()) else { continue };
            pending
                .extend(read(&path).ok().and_then(|b| Elf::parse(&b).ok()).map(|elf| (elf, path)));
        }
        files.push(file);
    }
    files
}

/// Our runtime library under `soname`, and an empty one with the driver's name that leads to it.
fn build_libraries(
    soname: &str,
    files: &[Elf],
    options: &BuildOptions,
    library: &RuntimeLibrary,
) -> Result<[PathBuf; 2]> {
    let version = soname.strip_prefix(RUNTIME).and_then(|rest| rest.split('.').nth(1));
    let abi = version.and_then(|major| major.parse().ok()).unwrap_or(library.own_abi);
    let is_missing = |name: &&String| {
        !(library.implements)(name) && !files.iter().any(|f| f.exports.contains(name))
    };
    let missing: BTreeSet<&String> =
        files.iter().flat_map(|f| &f.imports).filter(is_missing).collect();
    let source = (library.source)(abi, &missing.into_iter().cloned().collect::<Vec<_>>());
    let toolchain = Toolchain::find_for_c(options)?;
    let runtime = toolchain.shared_library("libfermisim-runtime.so", soname, &source, None)?;
    let driver = toolchain.shared_library("libfermisim-driver.so", DRIVER, "", Some(&runtime))?;
    Ok([runtime, driver])
}

fn is_loadable(library: &Path) -> bool {
    !library.to_string_lossy().contains([':', ';', '$'])
}

/// A preloaded library answers to its soname before any run path is searched. LD_PRELOAD cannot
/// hold a path with a space, so it gets the names, and LD_LIBRARY_PATH the folders.
fn preload(command: &mut Command, libraries: &[PathBuf]) -> Result<()> {
    let (mut names, mut folders) = (Vec::new(), Vec::new());
    for library in libraries {
        let folder = library.parent().unwrap_or(library);
        if !is_loadable(library) {
            return Err(Error::input(format!(
                "libraries cannot be loaded from `{}`",
                folder.display()
            ))
            .hint("set FERMISIM_CACHE to a folder with no `:`, `;` or `$` in its path"));
        }
        names.extend(library.file_name().map(OsString::from));
        folders.push(folder.into());
    }
    for (variable, mut list) in [("LD_PRELOAD", names), ("LD_LIBRARY_PATH", folders)] {
        list.extend(std::env::var_os(variable).filter(|value| !value.is_empty()));
        command.env(variable, list.join(":".as_ref()));
    }
    // gcc's address sanitiser stops a program in which its own library is not the first.
    let mut sanitiser = OsString::from("verify_asan_link_order=0:");
    sanitiser.extend(std::env::var_os("ASAN_OPTIONS"));
    command.env("ASAN_OPTIONS", sanitiser);
    Ok(())
}
