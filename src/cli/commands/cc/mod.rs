//! `fermisim cc`

mod flags;
mod identity;
mod request;

use crate::build_error::from_toolchain;
use crate::cli::terminal;
use crate::files::{self, Destination, NewFile};
use crate::{ComputeCapability, Device, Error, Gpu, Options, Result};
use fermisim_runtime::LIBRARY;
use fermisim_toolchain::compiler::{AFTER_FERMI, Language, check_input, is_opencl};
use fermisim_toolchain::{BuildOptions, Toolchain};
use request::{Goal, Request};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    /// Files and flags, as for nvcc
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<String>,
}

const HELP: &str = "\
Compile and link as nvcc does, as in `make NVCC=\"fermisim cc\"`

Usage: fermisim cc [FLAGS] FILE...

What to make (a program, unless one of these is given):
  -c  -dc  -dlink  -lib  -shared  -ptx  -cubin  -fatbin  -E  -M  -MM
  -o FILE  -odir FOLDER  -MD  -MMD  -MP  -MF FILE  -MT TARGET
  --toolkit FOLDER    write bin/nvcc, include/ and lib64/, for CMake or a Makefile that calls gcc

Source and host code:
  -I  -D  -U  -isystem  -include  -x c|c++|cu  -std  -O  -g  -w  -m64
  -l  -L  -Xcompiler FLAGS  -Xlinker FLAGS  --clang PATH
  -ccbin PATH         the compiler of plain C and C++ files, or its folder

Device code:
  -arch  -code  -gencode  --device NAME    [default: every device]
  -G                  keep every variable and line, for `fermisim debug`
  -rdc=true           link device code across files
  -use_fast_math  -ftz  -prec-div  -prec-sqrt  -fmad  -maxrregcount N
  -Xptxas -v  -Xptxas -dlcm=cg

Others:
  -run  -run-args A,B  --options-file FILE  -forward-unknown-to-host-compiler  -v  --version

nvcc's long spellings work too. Run the program with `fermisim exec`, or directly.
";

pub fn run(arguments: &Arguments) -> Result<u8> {
    let mut request = Request::parse(&arguments.words)?;
    request.build.defines.extend(identity::version_macros(&request.inputs, &request.build));
    match request.goal {
        Goal::Help => terminal::print(HELP)?,
        Goal::Version => terminal::print(&identity::version())?,
        _ => make(&request)?,
    }
    if !request.runs || request.goal != Goal::Program {
        return Ok(0);
    }
    let program = Path::new(".").join(request.output_or("a.out"));
    let status = Command::new(&program).args(&request.run_arguments).status();
    let status = status.map_err(|error| files::cannot("run", &program, &error))?;
    Ok(super::exec::exit_code(status))
}

fn make(request: &Request) -> Result<()> {
    let build = &request.build;
    let toolchain = Toolchain::find(build).map_err(from_toolchain);
    if let Some(toolchain) = toolchain.as_ref().ok().filter(|_| request.is_verbose) {
        identity::show_settings(toolchain, build);
    }
    if request.goal != Goal::Toolkit {
        check_files(request)?;
    }
    let toolchain = toolchain?;
    let simulator = || {
        fermisim_toolchain::own_command()
            .map_err(|error| files::cannot("find", "fermisim".as_ref(), &error))
    };
    match request.goal {
        Goal::Toolkit => {
            return toolchain
                .write_toolkit(&request.output_or(""), &LIBRARY, &simulator()?)
                .map_err(from_toolchain);
        }
        Goal::Program => {
            let destination = Destination::claim(&request.output_or("a.out"))?;
            let built = toolchain.program(&request.inputs, build, &LIBRARY, Some(&simulator()?));
            let program = read(&built.map_err(from_toolchain)?)?;
            let file = create(&destination)?;
            file.make_executable()?;
            file.write_with(|out| out.write_all(&program))?;
        }
        Goal::Archive => {
            let destination = Destination::claim(&request.output_or("a.a"))?;
            let objects = toolchain.objects(&request.inputs, build).map_err(from_toolchain)?;
            let archive = toolchain.archive(&objects).map_err(from_toolchain)?;
            write(&destination, &read(&archive)?)?;
        }
        Goal::DeviceLink => {
            let destination = Destination::claim(&request.output_or("a_dlink.o"))?;
            let object = toolchain.device_link(&request.inputs, build).map_err(from_toolchain)?;
            write(&destination, &read(&object)?)?;
        }
        Goal::Ptx if request.inputs.iter().all(|input| is_opencl(input)) => {
            translate_opencl(request, &toolchain)?
        }
        Goal::Preprocessed | Goal::Dependencies => describe_all(request, &toolchain)?,
        _ => translate_each(request, &toolchain)?,
    }
    let is_cuda = |input: &&PathBuf| build.language_of(input) == Some(Language::Cuda);
    for source in request.inputs.iter().filter(is_cuda).filter(|_| request.shows_resources) {
        show_resources(request, &toolchain, source)?;
    }
    Ok(())
}

fn check_files(request: &Request) -> Result<()> {
    if request.inputs.is_empty() {
        return Err(Error::input("there are no input files").hint("see `fermisim cc --help`"));
    }
    for input in &request.inputs {
        files::open(input)?;
        if is_opencl(input) && request.goal == Goal::Ptx {
            continue;
        }
        check_input(input, &request.build).map_err(from_toolchain).map_err(|error| {
            error.help(is_opencl(input).then(|| "`-ptx` compiles OpenCL C".into()))
        })?;
    }
    let kernels = request.inputs.iter().filter(|input| is_opencl(input)).count();
    match (1..request.inputs.len()).contains(&kernels) {
        true => Err(Error::input("OpenCL C and CUDA cannot be compiled in one command")),
        false => Ok(()),
    }
}

/// Makes the binaries that `clCreateProgramWithBinary` takes.
fn translate_opencl(request: &Request, toolchain: &Toolchain) -> Result<()> {
    if request.inputs.len() > 1 && request.output.is_some() {
        return Err(Error::input("`-o` names one file, and there are several to make"));
    }
    for source in &request.inputs {
        let name = request.output.clone().unwrap_or_else(|| default_name(request, source, "ptx"));
        let product = claim_product(request, &name)?;
        write(&product, toolchain.ptx(source, &request.build).map_err(from_toolchain)?.as_bytes())?;
    }
    Ok(())
}

fn claim_product(request: &Request, name: &Path) -> Result<Destination> {
    match request.goal != Goal::Object && files::has_suffix(name, "ptx") {
        true => Destination::claim_generated(name, |_| true),
        false => Destination::claim(name),
    }
}

fn sources(request: &Request) -> Result<Vec<(&Path, Language)>> {
    let mut sources = Vec::new();
    for input in &request.inputs {
        sources.extend(request.build.language_of(input).map(|language| (&**input, language)));
    }
    if sources.is_empty() {
        return Err(Error::input("none of the input files is source code"));
    }
    Ok(sources)
}

/// The name of the output for `source`, unless `-o` gives one.
fn default_name(request: &Request, source: &Path, suffix: &str) -> PathBuf {
    request.output_folder.join(source.file_name().unwrap_or_default()).with_extension(suffix)
}

/// For `-E` and `-M`, which make one text of all the source files.
fn describe_all(request: &Request, toolchain: &Toolchain) -> Result<()> {
    let is_preprocessed = |start: &[u8]| start.starts_with(b"# 1 \"");
    let name = request.rules.file.as_ref().or(request.output.as_ref());
    let destination = name.map(|name| Destination::claim_generated(name, is_preprocessed));
    let (destination, mut text) = (destination.transpose()?, Vec::new());
    for (source, language) in sources(request)? {
        if name.is_some_and(|name| name.is_file()) {
            // These goals bypass the cache, which otherwise knows what was read.
            let headers = toolchain.headers_of(source, &request.build, true);
            files::note_inputs(headers.map_err(from_toolchain)?)?;
        }
        text.extend(match request.goal {
            Goal::Preprocessed => {
                toolchain.preprocess(source, language, &request.build).map_err(from_toolchain)?
            }
            _ => rule(request, toolchain, source, &default_name(request, source, "o"))?.into(),
        });
    }
    match destination {
        Some(destination) => write(&destination, &text),
        None => terminal::print(&text),
    }
}

/// For flags such as `-c` and `-ptx`, which make one file for each source file.
fn translate_each(request: &Request, toolchain: &Toolchain) -> Result<()> {
    let (build, sources) = (&request.build, sources(request)?);
    if sources.len() > 1 && request.output.is_some() {
        return Err(Error::input("`-o` names one file, and there are several to make"));
    }
    let suffix = match request.goal {
        Goal::Ptx => "ptx",
        Goal::Cubin => "cubin",
        Goal::FatBinary => "fatbin",
        _ => "o",
    };
    // Every output is checked before the first is made.
    let mut jobs = Vec::new();
    for (source, language) in sources {
        let name = request.output.clone().unwrap_or_else(|| default_name(request, source, suffix));
        let product = claim_product(request, &name)?;
        let has_rules = request.goal == Goal::Object && request.rules.while_compiling;
        let rules = request.rules.file.clone().unwrap_or(name.with_extension("d"));
        let rules = has_rules.then(|| Destination::claim(&rules)).transpose()?;
        jobs.push((source, language, product, rules));
    }
    for (source, language, product, rules) in jobs {
        let bytes = match request.goal {
            // There is no machine code, and `cuModuleLoad` takes PTX under any name.
            Goal::Ptx | Goal::Cubin => sole_ptx(request, toolchain, source)?.1.into_bytes(),
            Goal::FatBinary => read(&toolchain.fat_binary(source, build).map_err(from_toolchain)?)?,
            _ => read(&toolchain.object(source, language, build).map_err(from_toolchain)?)?,
        };
        write(&product, &bytes)?;
        if let Some(rules) = rules {
            write(&rules, rule(request, toolchain, source, product.name())?.as_bytes())?;
        }
    }
    Ok(())
}

/// The rule for `make` that says what `object` is made from.
fn rule(request: &Request, toolchain: &Toolchain, source: &Path, object: &Path) -> Result<String> {
    let escape = |path: &Path| {
        path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#")
    };
    let rules = &request.rules;
    let headers = toolchain
        .headers_of(source, &request.build, !rules.without_system_headers)
        .map_err(from_toolchain)?;
    let target = rules.target.clone().unwrap_or_else(|| escape(object));
    let mut text = format!("{target} : {}", escape(source));
    text.extend(headers.iter().map(|header| format!(" \\\n    {}", escape(header))));
    text.push('\n');
    if rules.with_phony_targets {
        text.extend(headers.iter().map(|header| format!("\n{}:\n", escape(header))));
    }
    Ok(text)
}

/// The PTX of `source` for one of its architectures, and which that is.
fn sole_ptx(
    request: &Request,
    toolchain: &Toolchain,
    source: &Path,
) -> Result<(ComputeCapability, String)> {
    let capability = match request.prefers_later()? {
        true => AFTER_FERMI,
        false => toolchain.sole_capability(source, &request.build).map_err(from_toolchain)?,
    };
    let build = BuildOptions { capability, ..request.build.clone() };
    Ok((capability, toolchain.ptx(source, &build).map_err(from_toolchain)?))
}

/// What ptxas says with `-v`.
fn show_resources(request: &Request, toolchain: &Toolchain, source: &Path) -> Result<()> {
    let (capability, ptx) = sole_ptx(request, toolchain, source)?;
    let is_later = |board: &Device| board.reported_capability() == capability;
    let device =
        Device::with_capability(capability).or_else(|| Device::boards().into_iter().find(is_later));
    let device =
        device.ok_or_else(|| Error::input(format!("no board has capability {capability}")))?;
    let mut options = Options::default();
    options.jobs = 1;
    let module = Gpu::with_options(&device, &options)?.load(&source.to_string_lossy(), &ptx)?;
    for name in module.kernel_names() {
        terminal::warn(&match module.kernel(name) {
            Ok(kernel) => format!(
                "{} on cc {capability}: {} registers, {} bytes shared, {} bytes local, {} of them spills",
                kernel.display_name(),
                kernel.registers(),
                kernel.shared_bytes(),
                kernel.local_bytes(),
                kernel.spill_bytes()
            ),
            Err(error) => format!("{name} on cc {capability}: {}", error.message()),
        });
    }
    Ok(())
}

fn create(destination: &Destination) -> Result<NewFile> {
    files::note_compiler_inputs()?;
    destination.create()
}

fn write(destination: &Destination, bytes: &[u8]) -> Result<()> {
    create(destination)?.write_with(|out| out.write_all(bytes))
}

fn read(product: &Path) -> Result<Vec<u8>> {
    std::fs::read(product).map_err(|error| files::cannot("read", product, &error))
}
