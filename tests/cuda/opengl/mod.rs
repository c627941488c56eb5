//! Sharing with OpenGL, on Mesa's software renderer.

use crate::common::{Folder, Output};
use crate::tools;
use std::path::Path;

/// Runs a program of the repository. `options` go to `exec`.
fn exec(folder: &Folder, prefix: &str, path: &str, options: &str) -> Output {
    tools::pocl();
    tools::opengl();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    let command =
        format!("LIBGL_ALWAYS_SOFTWARE=1 {prefix} $fermisim exec '{}' {options}", path.display());
    tools::shell(folder, &command).succeeded()
}

#[test]
fn cuda_shares_buffers_and_images_only_while_they_are_mapped() {
    for (arguments, stale) in [("", "OpenGL buffer"), ("texture", "OpenGL renderbuffer")] {
        let options = format!("-l EGL -l GL -d gtx280 -- {arguments}");
        let Output { stdout, stderr, .. } =
            exec(&Folder::new(), "", "tests/cuda/opengl/sharing.cu", &options);
        assert_eq!(stdout, "ok\n");
        assert!(
            stderr.contains("OpenGL buffer 1 is not mapped")
                && stderr.contains("no OpenGL context")
        );
        let says_so = |line: &str| line.contains(stale) && line.contains("not mapped any more");
        assert!(stderr.lines().any(says_so), "{stderr}");
    }
}

#[test]
fn opencl_shares_them_only_while_they_are_acquired() {
    let output = exec(&Folder::new(), "", "tests/cuda/opengl/sharing.c", "-l EGL -l GL");
    assert_eq!(output.stdout, "ok\n");
    assert!(output.stderr.contains("OpenGL buffer 1 is used, and is not acquired"));
}

#[test]
fn the_example_draws_in_a_window_and_mapping_takes_time() {
    let folder = Folder::new();
    let options = "-l glut -l GL --json-out out.json -- 2 last.ppm";
    exec(&folder, "xvfb-run -a -s '-screen 0 640x480x24'", "examples/opengl/waves.cu", options);
    let picture = folder.read("last.ppm");
    let pixels = picture.strip_prefix(b"P6 256 256 255\n").unwrap();
    // The second frame's waves have moved on by 0.3, and both come from 32 pixels beside the middle.
    let height = (0.25 * 32.0_f32 - 0.3).sin();
    let middle = &pixels[3 * (127 * 256 + 128)..][..3];
    assert!((f32::from(middle[2]) - (127.5 + 127.5 * height)).abs() < 1.5, "{middle:?}");

    let results: serde_json::Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
    let copies = results["copies"].as_array().unwrap();
    let bytes: Vec<_> = copies.iter().map(|copy| copy["bytes"].as_u64().unwrap()).collect();
    assert_eq!(bytes, [0, 1 << 18, 0, 1 << 18]);
    assert!(copies.iter().all(|copy| copy["end_us"].as_f64() > copy["start_us"].as_f64()));
}
