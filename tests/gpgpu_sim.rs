//! Device files from GPGPU-Sim's configurations.

mod common;

use common::Folder;
use serde_json::Value;

const CONFIG: &str = "\
# A small Fermi
-gpgpu_compute_capability_major 2
-gpgpu_compute_capability_minor 0
-gpgpu_n_clusters 3   # of two SMs
-gpgpu_n_cores_per_cluster 2
-gpgpu_shader_registers 16384
-gpgpu_shader_core_pipeline 1024:32
-gpgpu_shader_cta 4
-gpgpu_scheduler gto
-gpgpu_num_reg_banks 16
-an_option_of_my_own 7
";

fn import(config: impl AsRef<[u8]>) -> (Value, String) {
    let folder = Folder::new();
    let run = folder.write("c.config", config).run("devices import c.config -o d.toml").succeeded();
    folder.run("run saxpy -d d.toml").succeeded();
    (folder.run("devices d.toml --json").json(), run.stdout + &run.stderr)
}

#[test]
fn options_are_carried_over_or_listed() {
    let (device, said) = import(CONFIG);
    let device = device.get(0).unwrap_or(&device);
    for (name, value) in [("sms", 6), ("registers", 16384), ("max_warps", 32), ("max_blocks", 4)] {
        assert_eq!(device[name], value, "{name}");
    }
    assert_eq!(device["scheduler"], "greedy-then-oldest");
    assert!(said.contains("gpgpu_num_reg_banks") && said.contains("an_option_of_my_own"));
    assert!(!said.contains("gpgpu_shader_cta"));
}

#[test]
fn a_file_from_another_system_means_the_same() {
    let saved = format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"));
    assert_eq!(import(saved), import(CONFIG));
}

#[test]
fn a_bad_value_is_named_with_its_line() {
    let folder = Folder::new();
    for (good, bad, place) in [("clusters 3", "clusters three", "c:4"), ("1024:32", "x", "c:7")] {
        folder.write("c", CONFIG.replace(good, bad));
        folder.run("devices import c -o d.toml").fails(2, &[place]);
        assert!(!folder.path().join("d.toml").exists());
    }
    folder.write("c", "sms = 4").run("devices import c").fails(2, &["c:1"]);
}
