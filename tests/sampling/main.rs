//! `--sample` computes every value, times a part, and comes close to the exact run.

#[path = "../common/mod.rs"]
mod common;
mod estimates;
mod outputs;

use common::Folder;

/// A folder with the workload `w.toml`. Its `steps` can name the `plans` of `walk.ptx` as `plan0` and so on.
fn workload(plans: &[[u32; 3]], steps: &[String]) -> Folder {
    let plan = |(number, plan): (usize, &[u32; 3])| {
        format!("buffers.plan{number} = {{ type = 'u32', init = {{ values = {plan:?} }} }}\n")
    };
    let folder = Folder::new();
    folder.write("walk.ptx", include_str!("walk.ptx")).write(
        "w.toml",
        format!(
            "module = 'walk.ptx'
            buffers.data = {{ type = 'u32', len = 1048576, init = 'iota' }}
            buffers.out = {{ type = 'u32', len = 1048576 }}
            buffers.other = {{ type = 'u32', len = 1048576 }}
            {}steps = [{}]",
            plans.iter().enumerate().map(plan).collect::<String>(),
            steps.join(",\n")
        ),
    );
    folder
}

fn launch(blocks: u32, plan: usize, knee: u32) -> String {
    format!(
        "{{ launch = 'walk', grid = {blocks}, block = 128, args = ['data', 'out', 'plan{plan}', {knee}] }}"
    )
}

/// One launch that is just long enough to be sampled.
fn even_launch() -> Folder {
    workload(&[[40, 40, 1]], &[launch(6000, 0, 0)])
}
