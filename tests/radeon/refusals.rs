//! What a Radeon lacks is refused by name.

use crate::common::{Folder, fermisim};
use crate::tools::run;
use fermisim::Device;

#[test]
fn the_hd4870_refuses_what_it_lacked() {
    fermisim("run histogram -d hd4870").fails(
        1,
        &["atomics", "does not exist on the Radeon HD 4870", "--device hd5870", "histogram.ptx:"],
    );
    let folder = Folder::new();
    folder.write("k.cl", "__kernel void k(__global char *out) {\n#ifdef cl_khr_global_int32_base_atomics\n  atomic_inc((__global int *)out);\n#else\n  out[1] = 2;\n#endif\n}");
    run(&folder, "inspect k.cl -d hd4870").fails(1, &["less than a word", "k.cl:5"]);
    assert!(run(&folder, "inspect k.cl -d hd5870").succeeded().stdout.contains("atom."));
}

#[test]
fn only_a_radeon_has_amds_name_for_doubles() {
    let folder = Folder::new();
    folder.write("k.cl", "#ifndef cl_amd_fp64\n#error not AMD's\n#endif\n#pragma OPENCL EXTENSION cl_amd_fp64 : enable\n__kernel void k(__global double *out) { *out *= 3; }");
    run(&folder, "inspect k.cl -d hd5870 --clang-flag=-Werror").succeeded();
    run(&folder, "inspect k.cl -d gtx480").fails(2, &["not AMD's"]);
}

#[test]
fn traces_and_the_debugger_say_that_they_do_not_work() {
    let folder = Folder::new();
    folder
        .run("run saxpy -d hd5870 --record t")
        .fails(1, &["recording a trace does not work on a Radeon"]);
    assert!(!folder.path().join("t").exists());
    folder.run("run banks --record t").succeeded();
    folder.run("replay t -d hd5870").fails(1, &["replaying a trace"]);
    folder.run("debug saxpy -d hd4870").fails(1, &["the debugger", "gtx480"]);
}

#[test]
fn a_parameter_that_would_do_nothing_is_refused() {
    fermisim("run saxpy -d hd5870 --set scheduler=ccws").fails(2, &["`scheduler` describes an SM"]);
    fermisim("run saxpy -d hd5870 --set shuffles=true").fails(2, &["cannot be a Radeon"]);
    let folder = Folder::new();
    folder.write("d.toml", "base = 'hd5870'\nsms = 10\ndual_issue = true");
    folder.run("devices d.toml").fails(2, &["d.toml:3", "`dual_issue`"]);
}

#[test]
fn the_lists_of_all_boards_stay_nvidias_and_a_radeons_file_opens() {
    let names = |options: &str| {
        fermisim(&format!("devices --json {options}")).json().as_array().unwrap().len()
    };
    assert_eq!((names(""), names("--radeons")), (Device::boards().len(), 2));
    assert!(!Device::boards().iter().any(Device::is_radeon));
    let file = fermisim("devices hd5870").succeeded().stdout;
    assert_eq!(Device::from_toml("d.toml", &file).unwrap(), Device::named("hd5870").unwrap());
}
