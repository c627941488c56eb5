//! What `fermisim cc` tells build tools about itself, so that they drive it as they do nvcc.

use crate::cli::terminal;
use fermisim_toolchain::compiler::TOOLKIT_VARIABLE;
use fermisim_toolchain::{BuildOptions, Toolchain};
use std::path::PathBuf;

/// The nvcc whose command line we take. From 12.0 on, CMake knows that it has C++20.
const RELEASE: [(&str, u32); 3] = [("MAJOR", 12), ("MINOR", 0), ("BUILD", 0)];

/// What `--version` prints. Tools search it for nvcc's own phrases.
pub fn version() -> String {
    let [major, minor, build] = RELEASE.map(|(_, number)| number);
    format!(
        "fermisim cc {}\n\
         It stands in for nvcc: NVIDIA (R) Cuda compiler driver\n\
         Cuda compilation tools, release {major}.{minor}, V{major}.{minor}.{build}\n",
        env!("CARGO_PKG_VERSION")
    )
}

/// The macros with that release, if one of `sources` itself asks for the whole of it, as CMake's
/// probe does. Libraries must not see them: they would include all the headers of CUDA 12.
pub fn version_macros(sources: &[PathBuf], options: &BuildOptions) -> Vec<String> {
    let asks = |path: &PathBuf| {
        options.language_of(path).is_some()
            && path.is_file()
            && std::fs::read_to_string(path).is_ok_and(|text| text.contains("__CUDACC_VER_BUILD__"))
    };
    let macros = RELEASE.map(|(part, number)| format!("__CUDACC_VER_{part}__={number}"));
    if sources.iter().any(asks) { macros.into() } else { Vec::new() }
}

/// What `-v` prints, in nvcc's form. From it CMake learns where the toolkit is, what architecture
/// is the default, and how to link a program by itself.
pub fn show_settings(toolchain: &Toolchain, options: &BuildOptions) {
    let Some(top) = std::env::var_os(TOOLKIT_VARIABLE).map(PathBuf::from) else {
        return terminal::warn(&format!("#$ CLANG={}", toolchain.compiler().display()));
    };
    let (top, clang, linker) =
        (top.display(), toolchain.compiler().display(), toolchain.linker(options).display());
    let libraries = format!("\"-L{top}/lib64\"");
    terminal::warn(&format!(
        "#$ TOP={top}\n\
         #$ INCLUDES=\"-I{top}/include\"\n\
         #$ LIBRARIES={libraries}\n\
         #$ \"{clang}\" -arch compute_70\n\
         #$ \"{linker}\" {libraries} -lcudadevrt -lcudart_static -lstdc++ -lm -lpthread -ldl"
    ));
}
