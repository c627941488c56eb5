//! `fermisim inspect`

use super::options::{CompileOptions, DeviceOptions};
use crate::cli::terminal;
use crate::report::{self, Table};
use crate::workload::{self, embedded};
use crate::{Gpu, Kernel, Options, Result};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .ptx, .cu, .cl, .hlsl or .br file, or the name of a built-in example
    module: PathBuf,
    #[command(flatten)]
    device: DeviceOptions,
    /// Show this kernel alone, named as in the PTX or as in its C++ source
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// Spill to local memory above this many registers a thread
    #[arg(long, value_name = "N")]
    maxrregcount: Option<u32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compile: CompileOptions,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let device = arguments.device.resolve()?;
    let mut options = Options::default();
    (options.jobs, options.max_registers) = (1, arguments.maxrregcount);
    let build = arguments.compile.resolve(&device);
    let name = arguments.module.to_string_lossy();
    let (file_name, ptx) = match embedded::names().contains(&&*name) && !arguments.module.is_file()
    {
        true => workload::Workload::example(&name)?
            .module_text(workload::generation(&device))?
            .unwrap_or_default(),
        false => workload::read_module(&arguments.module, &build)?,
    };
    let module = Gpu::with_options(&device, &options)?.load(&file_name, &ptx)?;
    let names = arguments
        .kernel
        .as_deref()
        .map_or_else(|| crate::binding::kernel_names(&module), |name| vec![name]);
    let kernels: Vec<Kernel> =
        names.into_iter().map(|name| module.kernel(name)).collect::<Result<_>>()?;
    if arguments.json {
        let kernels: Vec<_> = kernels.iter().map(describe).collect();
        return terminal::print(&report::json(
            &json!({ "device": device.name(), "kernels": kernels }),
        ));
    }
    let mut table = Table::new(
        [
            "kernel",
            "registers",
            "shared bytes",
            "local bytes",
            "of them spills",
            "instructions",
            "needs cc",
        ],
        1..,
    );
    for kernel in &kernels {
        let counts = [
            kernel.registers(),
            kernel.shared_bytes(),
            kernel.local_bytes(),
            kernel.spill_bytes(),
            kernel.instructions() as u32,
        ];
        table.row(
            [kernel.display_name()]
                .into_iter()
                .chain(counts.map(|count| count.to_string()))
                .chain([kernel.needs().to_string()]),
        );
    }
    terminal::print(&format!(
        "{file_name} for the {} ({})\n\n{table}",
        device.title(),
        device.family()
    ))?;
    kernels.iter().try_for_each(|kernel| terminal::print(&listing(kernel)))
}

fn describe(kernel: &Kernel) -> serde_json::Value {
    let mut described = json!({
        "name": kernel.name(),
        "display_name": kernel.display_name(),
        "registers": kernel.registers(),
        "shared_bytes": kernel.shared_bytes(),
        "local_bytes": kernel.local_bytes(),
        "spill_bytes": kernel.spill_bytes(),
        "instructions": kernel.instructions(),
        "needs": kernel.needs().to_string(),
    });
    if let Some(packing) = &kernel.compiled().packing {
        described["clauses"] = packing.clauses.len().into();
        described["bundles"] = packing.bundles.len().into();
        described["filled_slots"] = packing.filled_slots().into();
    }
    described
}

fn listing(kernel: &Kernel) -> String {
    let line = |(pc, (line, text)): (usize, (u32, String))| {
        format!("{pc:>6}  {text:<60} // line {line}\n")
    };
    let packing = kernel.compiled().packing.as_ref().map_or(String::new(), |packing| {
        let (clauses, bundles, slots) =
            (packing.clauses.len(), packing.bundles.len(), packing.filled_slots());
        format!(" {clauses} clauses, and {bundles} bundles that fill {slots} slots")
    });
    format!(
        "\n{}:{packing}\n{}",
        kernel.name(),
        kernel.listing().into_iter().enumerate().map(line).collect::<String>()
    )
}
