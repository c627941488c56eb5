//! From clang's IR to PTX, with the rewrites that make device code mean what it meant to nvcc.
//!
//! LLVM takes what C leaves undefined for impossible, knows nothing of warps, and has faults in
//! its back end. So clang stops before and after its optimiser, and the IR is rewritten as text.

// Reading and writing IR.
mod builder;
mod debug_info;
mod module;
mod signatures;
mod syntax;

// The rewrites.
mod aliases;
mod bit_fields;
mod casts;
mod cycles;
mod describe;
mod divisors;
mod indices;
mod keep;
mod locations;
mod locks;
mod opencl_printf;
mod parameters;
mod ranges;
mod restrict;
mod results;
mod shifts;
mod speculation;
mod unset;
mod unsupported;
mod variables;
mod vectors;
mod votes;

use super::flags::Flags;
use super::ptx::{marks, registers};
use super::toolchain::{capture, report, run};
use super::{BuildOptions, Signature, Toolchain, Variables, read, write};
use crate::Result;
use debug_info::DebugInfo;
use describe::Assignments;
use module::Module;
use std::path::Path;

/// The flags that have clang write IR as its front end made it.
pub const UNOPTIMISED_IR: [&str; 3] = ["-emit-llvm", "-Xclang", "-disable-llvm-passes"];

const BACK_END: [&str; 2] = ["-Xclang", "-disable-llvm-passes"];
/// Later back ends would repeat a comment at the start of each block, even if its register has changed.
const COMMENTS: [&str; 5] = [
    "-fverbose-asm",
    "-mllvm",
    "-livedebugvalues-input-bb-limit=0",
    "-mllvm",
    "-livedebugvalues-input-dbg-value-limit=0",
];
/// From clang 17 on, the optimiser would write annotations of another kind.
const NO_TRACKING: [&str; 2] = ["-Xclang", "-fexperimental-assignment-tracking=disabled"];

fn before_optimising(module: &mut Module, options: &BuildOptions) -> variables::Hidden {
    bit_fields::widen_storage(module);
    results::clear_structures(module);
    indices::read_registers(module);
    ranges::widen(module);
    locks::keep_in_loops(module);
    speculation::forbid(module, options.is_checked);
    votes::keep_apart(module);
    restrict::share_between_threads(module);
    module.rewrite(vectors::widen_copy);
    module.rewrite(divisors::hide);
    module.rewrite(shifts::define_beyond_width);
    module.rewrite(casts::saturate);
    aliases::separate_shared(module);
    variables::hide(module)
}

fn after_optimising(module: &mut Module, hidden: &variables::Hidden) {
    variables::restore(module, hidden);
    indices::copy_to_stack(module);
    locks::remove_marks(module);
    module.rewrite(ranges::read_register);
    module.rewrite(shifts::keep_sign);
    module.rewrite(casts::use_cvt);
    parameters::keep_alignment(module);
    cycles::cut(module);
}

impl Toolchain {
    /// Replaces the unoptimised IR of `source`, which is in `path`, with PTX.
    pub(super) fn finish_device_code(
        &self,
        source: &Path,
        path: &Path,
        options: &BuildOptions,
    ) -> Result<()> {
        let failure = format!("`{}` does not compile", source.display());
        let output = || read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let input = path.with_extension("ll");
        let clang_on = |module: &Module, step: &[&str]| {
            let mut command = self.command();
            command.args(flags(module, options).0).args(step).arg("-o").args([path, &input]);
            write(&input, module.to_string()).map(|()| command)
        };

        let unoptimised = output()?;
        let is_users = |file: &str| self.is_users(file.as_ref());
        let is_described = options.variables != Variables::Unnamed;
        let optimise = |watched: &[unset::Suspect]| {
            let mut module = Module::parse(&unoptimised, "before");
            unset::watch(&mut module, watched);
            opencl_printf::call_vprintf(&mut module)?;
            let assignments =
                if is_described { Assignments::new(&module) } else { Assignments::default() };
            let hidden = before_optimising(&mut module, options);
            match options.variables {
                Variables::Unnamed => {}
                Variables::Described => describe::witnesses::add(&mut module, &is_users),
                Variables::Kept => keep::variables_and_lines(&mut module, &assignments, &is_users),
            }
            let mut optimiser = clang_on(&module, &["-emit-llvm"])?;
            if is_described && DebugInfo::new(&module.lines).clang_version() >= Some(17) {
                optimiser.args(NO_TRACKING);
            }
            run(&mut optimiser, &failure).map(|_| (hidden, assignments))
        };
        let mut suspects = Vec::new();
        if options.is_checked {
            suspects =
                unset::suspects(&Module::parse(&unoptimised, ""), |file| self.users_text(file));
        }
        if !suspects.is_empty() {
            let trial = optimise(&suspects).and_then(|_| output())?;
            unset::keep_those_in_doubt(&mut suspects, &Module::parse(&trial, ""));
        }
        let (hidden, assignments) = optimise(&suspects)?;

        let mut module = Module::parse(&output()?, "after");
        locations::move_to_callers(&mut module, &is_users);
        let mut drafts = match is_described {
            true => describe::run(&mut module, &assignments, &is_users),
            false => Default::default(),
        };
        after_optimising(&mut module, &hidden);
        unsupported::refuse_packed_addresses(&module)?;
        unsupported::refuse_long_doubles(&module)?;
        let mut back_end = clang_on(&module, &BACK_END)?;
        match drafts.is_empty() {
            true => back_end.arg("-fno-verbose-asm"),
            false => back_end.args(COMMENTS).args(registers::PRINT_MACHINE_CODE),
        };
        let mut outcome = capture(&mut back_end)?;
        let listings = registers::take_listings(&mut outcome.stderr);
        if !outcome.status.success() {
            unsupported::find(&module, &String::from_utf8_lossy(&outcome.stderr))?;
        }
        report(outcome, &failure)?;
        let mut ptx = cycles::rejoin(&output()?);
        if !drafts.is_empty() {
            let has_anchors = options.variables == Variables::Kept;
            drafts.values_mut().for_each(|draft| draft.description.has_anchors = has_anchors);
            ptx = marks::add(&ptx, &listings, drafts);
        }
        ptx.extend(signatures::read(&module).iter().map(Signature::pragma));
        ptx.extend(clang_version(&unoptimised).map(fermisim_isa::clang_pragma));
        write(path, ptx)
    }

    fn users_text(&self, file: &str) -> Option<String> {
        let bytes = self.is_users(file.as_ref()).then(|| read(file.as_ref()).ok())??;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// As in `14.0.6`. It stands in the metadata at the end of `ir`.
fn clang_version(ir: &str) -> Option<&str> {
    ir.rsplit_once("clang version ")?.1.split(|c: char| c != '.' && !c.is_ascii_digit()).next()
}

fn flags(module: &Module, options: &BuildOptions) -> Flags {
    let mut flags = Flags::default();
    flags.add(["-x", "ir", "-target", module.triple(), "-march=sm_20", "-S", "-w"]);
    flags.add(["-nocudalib", "--cuda-path=/nonexistent"]).add_device_code(options);
    // NVIDIA's OpenCL compiler was built on LLVM, which unrolls long loops of known length in part.
    if !module.triple().ends_with("nvcl") {
        flags.add(["-mllvm", "-unroll-allow-partial=false"]);
    }
    // Else an instruction with no line would seem to be on that of the one before.
    flags.add(["-mllvm", "-use-unknown-locations=Enable"]);
    // Older clangs do not apply `-ffp-contract` to IR.
    let contracts =
        options.contract && !options.flags.iter().any(|flag| flag == "-ffp-contract=off");
    flags.add(["-mllvm", if contracts { "-nvptx-fma-level=2" } else { "-nvptx-fma-level=0" }]);
    flags.add(options.flags.iter().filter(|flag| flag.starts_with("-O") || flag.starts_with("-f")));
    flags
}
