//! Textures and surfaces in host programs.

use crate::common::Folder;
use crate::tools::run;

#[test]
fn the_runtime_api_binds_linear_memory_arrays_and_surfaces() {
    let folder = Folder::new();
    folder.write("textures.cu", include_str!("programs/textures.cu"));
    for options in ["-d 8800gtx", "-d gtx480 -DFERMI"] {
        let output = run(&folder, &format!("exec textures.cu {options}"));
        assert_eq!(output.stdout, "done\n", "{options}: {}", output.stderr);
        assert!(output.stderr.contains("`pitched` is bound to nothing"), "{}", output.stderr);
    }
}

#[test]
fn the_driver_api_binds_an_array() {
    let folder = Folder::new();
    folder.write("driver.c", include_str!("programs/driver_textures.c"));
    assert_eq!(run(&folder, "exec driver.c -d gtx280").succeeded().stdout, "done\n");
}

#[test]
fn texture_objects_are_refused_with_their_capability() {
    let folder = Folder::new();
    let unused = "template <class T> struct Iterator {
        cudaTextureObject_t object;
        void bind() { cudaResourceDesc r = {}; cudaCreateTextureObject(&object, &r, 0, 0); }
        __device__ T first() { return tex1Dfetch<T>(object, 0); }
    };";
    folder.write("object.cu", format!("{unused} int main() {{ Iterator<int> i; }}"));
    run(&folder, "exec object.cu").succeeded();
    for call in [
        "int main() { Iterator<int>().bind(); }",
        "__global__ void k(Iterator<int> i) { i.first(); }",
    ] {
        folder.write("object.cu", format!("{unused} {call}"));
        run(&folder, "exec object.cu").fails(2, &["objects need compute capability 3.0"]);
    }
}
