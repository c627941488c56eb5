//! `fermisim cc` as build tools drive it, the host compiler, and `fermisim doctor`.

use crate::common::Folder;
use crate::tools::{self, fermisim, output, run, shell};
use std::os::unix::fs::PermissionsExt;

#[test]
fn flags_come_from_files_and_those_of_gcc_reach_host_code() {
    let folder = Folder::new();
    folder.write(
        "main.cpp",
        r#"#include <stdio.h>
           int main(int, char **words) { printf("%s %d %s", TEXT, (char)200, words[2]); return 3; }"#,
    );
    folder.write("inner.rsp", r#"-DTEXT="\"a b\"" -funsigned-char"#);
    folder.write("outer.rsp", "--options-file inner.rsp\n-Werror main.cpp");
    let flags = "-Wall -Ofast -arch=sm_75 -lineinfo --ptxas-options=-v,-warn-spills -lcudadevrt \
                 -Xcompiler -fopenmp,-Wl,-z,now -Werror all-warnings -optf outer.rsp -run -run-args x,y";
    let ran = run(&folder, &format!("cc {flags}"));
    assert_eq!((ran.code, &*ran.stdout), (3, "a b 200 y"), "{}", ran.stderr);

    folder.write("empty.c", "");
    run(&folder, "cc -c empty.c -nostdinc").fails(2, &["no flag `-nostdinc`"]);
    run(&folder, "cc -c empty.c -nostdinc -forward-unknown-to-host-compiler").succeeded();
    run(folder.write("loop.rsp", "-optf loop.rsp"), "cc -optf loop.rsp").fails(2, &["loop.rsp"]);
    run(folder.write("open.rsp", "-D'A"), "cc --options-file=open.rsp").fails(2, &["not closed"]);
}

#[test]
fn a_program_that_only_asks_about_the_device_prints_nothing_else() {
    let folder = Folder::new();
    folder.write(
        "ask.c",
        r#"#include <cuda_runtime.h>
           #include <stdio.h>
           int main(void) {
             struct cudaDeviceProp device;
             cudaGetDeviceProperties(&device, 0);
             printf("%d%d ", device.major, device.minor);
           }"#,
    );
    let ran = shell(&folder, "$fermisim cc ask.c; ./a.out; FERMISIM_DEVICE=gtx280 ./a.out");
    assert_eq!((&*ran.stdout, &*ran.stderr), ("20 13 ", ""));
}

#[test]
fn the_chosen_host_compiler_gets_plain_files_alone() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path().join("bin")).unwrap();
    let clang = tools::clang();
    folder.write("bin/gcc", format!("#!/bin/sh\nexec '{}' -DCHOSEN=1 \"$@\"\n", clang.display()));
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(folder.path().join("bin/gcc"), executable).unwrap();
    folder.write("chosen.h", "#include <cuda_runtime.h>\n#ifndef CHOSEN\n#define CHOSEN 0\n#endif");
    folder.write("a.c", "#include \"chosen.h\"\nint in_c(void) { return CHOSEN; }");
    folder.write(
        "b.cpp",
        "#include \"chosen.h\"\n#include <optional>\n#include <string>
         int in_cpp() { return std::stoi(*std::optional<std::string>(\"2\")) * CHOSEN; }",
    );
    folder.write(
        "main.cu",
        "#include \"chosen.h\"
         extern \"C\" int in_c(); int in_cpp();
         int main() { return in_c() + in_cpp() + 4 * CHOSEN; }",
    );
    let files = "a.c b.cpp main.cu";
    assert_eq!(run(&folder, &format!("exec {files} --ccbin bin/gcc")).code, 3);
    assert_eq!(run(&folder, &format!("cc {files} -arch=sm_20 -ccbin bin -run")).code, 3);
    run(&folder, &format!("exec {files} --ccbin g++-0.1")).fails(0, &["warning", "`g++-0.1`"]);
}

#[test]
fn doctor_tries_a_program_and_says_what_to_install() {
    let folder = Folder::new();
    let healthy = run(&folder, "doctor --json").json();
    assert_eq!((&healthy["works"], &healthy["tools"][0]["name"]), (&true.into(), &"clang".into()));
    for tool in healthy["tools"].as_array().unwrap().iter().filter(|tool| tool["required"] == true)
    {
        assert!(std::path::Path::new(tool["path"].as_str().unwrap()).exists(), "{tool}");
    }

    let bare = output(fermisim(&folder, "doctor").env("PATH", "").env_remove("FERMISIM_CLANG"));
    assert_eq!(bare.code, 2);
    assert!(bare.stdout.contains("does not build"), "{}", bare.stdout);
    let command = bare.stdout.split("To install the rest:").nth(1).unwrap();
    for package in [" clang ", " binutils ", " cmake"] {
        assert!(command.contains(package), "{command}");
    }
}
