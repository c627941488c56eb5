//! Building, compiling and linking programs. Each is done by the time that its call returns.

use super::Call;
use super::calls::Api;
use super::contexts::{Context, check_notify};
use super::info::ListIn;
use super::programs::{BinaryType, BuildStatus, Executable, Program};
use super::status::{Code, Status, require};
use fermisim_sim::{Cause, Error, Module};
use fermisim_toolchain::compiler::{Signature, Text};
use fermisim_toolchain::{BuildOptions, Toolchain};
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

/// A binary or why there is none, and what the compiler has said.
type Built = (fermisim_toolchain::Result<Vec<u8>>, String);

pub fn register(api: &mut Api) {
    api.add("clBuildProgram", build);
    api.add("clCompileProgram", compile);
    api.add_maker("clLinkProgram", link);
}

fn explain(failure: fermisim_toolchain::Error) -> Error {
    let error = Error::input(failure.message).help(failure.help).because(Cause::Compilation);
    match failure.location {
        Some(place) => error.stated_at(&place.file, place.line),
        None => error,
    }
}

/// Makes `source` into a binary of this type, with `objects` linked in.
fn translate(
    source: &Text<'_>,
    objects: &[Vec<u8>],
    to: BinaryType,
    options: &BuildOptions,
) -> Built {
    let linking =
        |toolchain: &Toolchain, options: &BuildOptions| toolchain.linking(objects, options);
    if to != BinaryType::Executable {
        return source.compile(options, |toolchain, path: &Path, options| {
            toolchain.opencl_object(path, &linking(toolchain, options)?)
        });
    }
    let (ptx, log) = source.compile(options, |toolchain, path, options| {
        toolchain.ptx(path, &linking(toolchain, options)?)
    });
    (ptx.map(String::into_bytes), log)
}

impl Call<'_> {
    fn read_options(&mut self, address: u64) -> Status<String> {
        if address == 0 { Ok(String::new()) } else { self.client.read_text(address) }
    }

    fn build_options(&self, text: &str, invalid: Code) -> Status<BuildOptions> {
        let (mut options, folder) = (self.server.settings.kernels.clone(), self.peer.folder());
        let added = options.add_build_options(text, &folder);
        added.map_err(|error| invalid.with(Error::input(error.message).help(error.help)))?;
        options.include_dirs.push(folder);
        Ok(options)
    }

    /// Checks what building and compiling have in common, and returns the options.
    fn begin_build(
        &mut self,
        handle: u64,
        devices: ListIn,
        options: u64,
        notify: [u64; 2],
    ) -> Status<String> {
        let Program { kernels, .. } = self.get(handle)?;
        let has_kernels = kernels.iter().any(|&kernel| self.process.objects.references(kernel) > 0);
        self.check_device_list(devices)?;
        check_notify(notify)?;
        require(!has_kernels, Code::InvalidOperation, "the program still has kernels")?;
        self.read_options(options)
    }

    /// Keeps what has come of a build, loads it if it can run, and tells the program's function.
    fn end_build(
        &mut self,
        handle: u64,
        (binary, mut log): Built,
        binary_type: BinaryType,
        options: String,
        [function, data]: [u64; 2],
    ) -> Status<Result<(), Error>> {
        let outcome = binary.map_err(explain).and_then(|binary| match binary_type {
            BinaryType::Executable => Ok((Some(self.load(handle, &binary)?), binary)),
            _ => Ok((None, binary)),
        });
        match &outcome {
            Err(error) if !log.contains("error") => _ = writeln!(log, "error: {error}"),
            Ok((Some(it), _)) if options.contains("-cl-nv-verbose") => {
                log += &resources(&it.module)
            }
            _ => {}
        }
        let program = self.get_mut::<Program>(handle)?;
        if program.source.is_some() {
            program.describes_arguments = options.contains("-cl-kernel-arg-info");
        }
        (program.options, program.log, program.status) = (options, log, BuildStatus::Error);
        program.executable = None;
        let outcome = outcome.map(|(executable, binary)| {
            program.keep(binary, binary_type, executable);
            program.status = BuildStatus::Success;
        });
        if function != 0 {
            self.prepare_callbacks()?;
            self.process.notify(function, [handle, data, 0]);
        }
        Ok(outcome)
    }

    pub fn load(&mut self, handle: u64, binary: &[u8]) -> Result<Executable, Error> {
        let Ok(Program { name, source, .. }) = self.process.objects.get(handle) else {
            return Err(Error::input("the program has been released"));
        };
        let ptx = String::from_utf8_lossy(binary);
        let module = self.gpu.driver().load(&format!("PTX of {name}"), &ptx, &mut |_, _| {
            Err(Error::input("OpenCL has no managed variables"))
        })?;
        source.iter().for_each(|text| module.keep_source(name, text));
        // What the device lacks is an error of the build.
        let compiled =
            module.kernel_names().iter().try_for_each(|name| module.kernel(name).map(drop));
        compiled.inspect_err(|_| _ = self.gpu.driver().unload(&module))?;
        Ok(Executable { module, signatures: Signature::all_in(&ptx).map(Arc::new).collect() })
    }
}

/// What ptxas says with `-v`.
fn resources(module: &Module) -> String {
    let kernels = module.kernel_names().into_iter().filter_map(|name| module.kernel(name).ok());
    let lines = kernels.map(|kernel| {
        let (name, registers) = (kernel.name(), kernel.registers());
        let (shared, local) = (kernel.shared_bytes(), kernel.local_bytes());
        format!("{name}: {registers} registers, {shared} bytes shared, {local} bytes local\n")
    });
    lines.collect()
}

fn build(
    call: &mut Call<'_>,
    handle: u64,
    devices: ListIn,
    options: u64,
    notify: [u64; 2],
) -> Status {
    let text = call.begin_build(handle, devices, options, notify)?;
    let options = call.build_options(&text, Code::InvalidBuildOptions)?;
    let Program { name, source, binary, binary_type, .. } = call.get(handle)?;
    let to = BinaryType::Executable;
    let built = match (source, binary_type) {
        (Some(text), _) => translate(&Text { name, text, headers: &[] }, &[], to, &options),
        (None, BinaryType::Executable) => (Ok(binary.clone()), String::new()),
        (None, _) => translate(
            &Text { name, text: "", headers: &[] },
            std::slice::from_ref(binary),
            to,
            &options,
        ),
    };
    call.end_build(handle, built, to, text, notify)?
        .map_err(|it| Code::BuildProgramFailure.with(it))
}

fn compile(
    call: &mut Call<'_>,
    handle: u64,
    devices: ListIn,
    options: u64,
    headers: ListIn,
    names: u64,
    notify: [u64; 2],
) -> Status {
    let text = call.begin_build(handle, devices, options, notify)?;
    let names = call.read_list(ListIn { items: names, ..headers }, Code::InvalidValue)?;
    let mut texts = Vec::new();
    for (header, name) in call.read_list(headers, Code::InvalidValue)?.into_iter().zip(names) {
        let source = call.get::<Program>(header)?.source.clone().unwrap_or_default();
        texts.push((call.client.read_text(name)?, source));
    }
    let options = call.build_options(&text, Code::InvalidCompilerOptions)?;
    let Program { name, source: Some(source), .. } = call.get(handle)? else {
        return Err(Code::InvalidOperation.because("the program has no source"));
    };
    let built =
        translate(&Text { name, text: source, headers: &texts }, &[], BinaryType::Object, &options);
    let outcome = call.end_build(handle, built, BinaryType::Object, text, notify)?;
    outcome.map_err(|error| Code::CompileProgramFailure.with(error))
}

fn link(
    call: &mut Call<'_>,
    context: u64,
    devices: ListIn,
    options: u64,
    inputs: ListIn,
    notify: [u64; 2],
) -> Status<u64> {
    const FOR_LIBRARIES: [&str; 2] = ["-create-library", "-enable-link-options"];
    call.get::<Context>(context)?;
    call.check_device_list(devices)?;
    check_notify(notify)?;
    let (mut objects, mut describes_arguments) = (Vec::new(), false);
    for input in call.read_list(inputs, Code::InvalidValue)? {
        let program @ Program { binary, binary_type, .. } = call.get(input)?;
        describes_arguments |= program.describes_arguments;
        let is_object = matches!(binary_type, BinaryType::Object | BinaryType::Library);
        require(is_object, Code::InvalidOperation, "a program is no compiled object or library")?;
        objects.push(binary.clone());
    }
    require(!objects.is_empty(), Code::InvalidValue, "no program is given")?;
    let text = call.read_options(options)?;
    let (own, others): (Vec<_>, Vec<_>) =
        text.split(' ').partition(|word| FOR_LIBRARIES.contains(word));
    let to =
        if own.contains(&FOR_LIBRARIES[0]) { BinaryType::Library } else { BinaryType::Executable };
    let options = call.build_options(&others.join(" "), Code::InvalidLinkerOptions)?;

    let handle =
        call.add_program(Program { describes_arguments, ..Program::default() }, context)?;
    let Program { name, .. } = call.get(handle)?;
    let built = translate(&Text { name, text: "", headers: &[] }, &objects, to, &options);
    let outcome = call.end_build(handle, built, to, text, notify)?;
    outcome.map(|()| handle).map_err(|error| {
        call.process.objects.release(handle);
        Code::LinkProgramFailure.with(error)
    })
}
