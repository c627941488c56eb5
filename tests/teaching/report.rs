use crate::common::Folder;
use crate::tools;

/// The tests themselves are in `web/tests/`, in the page's own language.
#[test]
fn the_page_works_in_chromium_and_firefox() {
    tools::browsers();
    let script = format!(
        "cd '{}/web'; npm ls >/dev/null || npm ci --no-audit --no-fund; FERMISIM=$fermisim npm test",
        env!("CARGO_MANIFEST_DIR")
    );
    tools::shell(&Folder::new(), &script).succeeded();
}

#[test]
fn the_sample_is_the_same_however_the_run_is_made() {
    let folder = Folder::new();
    let kernels = |arguments: &str| {
        folder.run(&format!("{arguments} -d gtx280 --report page.html")).succeeded();
        let page = String::from_utf8(folder.read("page.html")).unwrap();
        let data = page.split(r#"id="data">"#).nth(1).unwrap().split("</script>").next().unwrap();
        serde_json::from_str::<serde_json::Value>(data).unwrap()["kernels"].take()
    };
    let plain = kernels("run coalescing --no-shortcuts --jobs 1");
    assert!(plain[0]["sample"]["issues"].as_array().unwrap().len() > 1000);
    assert!(kernels("run coalescing --jobs 2 --record trace") == plain);
    assert!(kernels("replay trace") == plain);
}

#[test]
fn the_page_does_not_grow_with_the_run() {
    let folder = Folder::new();
    folder.write("engines.ptx", include_str!("../../examples/engines.ptx"));
    let size = |launches: u32, rounds: u32| {
        let launch = |rounds: u32| {
            format!("{{ launch = 'count_up', grid = 1, block = 32, args = ['x', {rounds}] }}")
        };
        let steps = format!(
            "steps = [{{ repeat = {launches}, steps = [{}] }}, {}]",
            launch(1),
            launch(rounds)
        );
        folder.write(
            "w.toml",
            format!("module = 'engines.ptx'\nbuffers.x = {{ type = 'f32', len = 32 }}\n{steps}"),
        );
        folder.run("run w.toml --report page.html --jobs 1").succeeded();
        folder.read("page.html").len() as f64
    };
    let (short, long) = (size(1100, 20_000), size(4000, 200_000));
    assert!(long < 1.01 * short && long < 1e6, "{short} {long}");
}

#[test]
fn only_source_files_are_taken_into_a_page() {
    let folder = Folder::new();
    let ptx = include_str!("../../examples/saxpy.ptx").replace("saxpy.cu", "private.txt");
    folder.write("m.ptx", ptx).write("private.txt", "do not pass on\n".repeat(20));
    folder.write("w.toml", "module = 'm.ptx'\nsteps = [{ launch = 'saxpy', grid = 1, block = 1, args = [0, 0, 0, 0] }]");
    folder.run("run w.toml --report page.html").succeeded();
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    assert!(page.contains("private.txt") && !page.contains("do not pass on"));
}
