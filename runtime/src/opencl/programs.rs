//! Programs: making them from source or a binary, and asking about them.

use super::Call;
use super::calls::Api;
use super::contexts::Context;
use super::info::{ListIn, Request, text, uint, unknown, word};
use super::objects::Kind;
use super::status::{Code, Status, require};
use fermisim_sim::Module;
use fermisim_toolchain::compiler::{Signature, is_opencl_object};
use std::sync::Arc;

/// `cl_program_binary_type`
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BinaryType {
    #[default]
    None = 0,
    Object = 1,
    Library = 2,
    Executable = 4,
}

/// `cl_build_status`
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BuildStatus {
    Success = 0,
    #[default]
    None = -1,
    Error = -2,
}

#[derive(Default)]
pub struct Program {
    /// What messages call its source.
    pub name: String,
    pub source: Option<String>,
    /// An executable is PTX, and the others are bitcode.
    pub binary: Vec<u8>,
    pub binary_type: BinaryType,
    pub status: BuildStatus,
    pub options: String,
    pub log: String,
    /// Whether its source was compiled with `-cl-kernel-arg-info`.
    pub describes_arguments: bool,
    pub executable: Option<Executable>,
    /// All that it has loaded. Commands may still run an earlier build.
    pub modules: Vec<Module>,
    /// The handles of the kernels that have been made from it.
    pub kernels: Vec<u64>,
}

pub struct Executable {
    pub module: Module,
    pub signatures: Vec<Arc<Signature>>,
}

impl Kind for Program {
    const NOUN: &str = "program";
    const INVALID: Code = Code::InvalidProgram;
}

impl Program {
    pub fn keep(
        &mut self,
        binary: Vec<u8>,
        binary_type: BinaryType,
        executable: Option<Executable>,
    ) {
        self.modules.extend(executable.as_ref().map(|executable| executable.module.clone()));
        (self.binary, self.binary_type, self.executable) = (binary, binary_type, executable);
    }

    pub fn executable(&self) -> Status<&Executable> {
        let problem = "the program has not been built, or its build has failed";
        self.executable.as_ref().ok_or_else(|| Code::InvalidProgramExecutable.because(problem))
    }
}

pub fn register(api: &mut Api) {
    api.add_maker("clCreateProgramWithSource", from_source);
    api.add_maker("clCreateProgramWithBinary", from_binary);
    api.add_maker(
        "clCreateProgramWithBuiltInKernels",
        |call: &mut Call<'_>, [context, _, _, _]: [u64; 4]| {
            call.get::<Context>(context)?;
            Err(Code::InvalidValue.because("the device has no built-in kernels"))
        },
    );
    api.add_counting::<Program>("Program");
    api.add("clGetProgramInfo", describe);
    api.add("clGetProgramBuildInfo", describe_build);
}

impl Call<'_> {
    pub fn add_program(&mut self, program: Program, context: u64) -> Status<u64> {
        self.process.programs += 1;
        let name = match self.process.programs {
            1 => "program.cl".into(),
            number => format!("program{number}.cl"),
        };
        self.add_object(Program { name, ..program }, Some(context))
    }

    /// PTX is loaded at once, which tells whether it is valid.
    fn add_binary(&mut self, binary: Vec<u8>, context: u64) -> Status<u64> {
        if is_opencl_object(&binary) {
            let program = Program { binary, binary_type: BinaryType::Object, ..Program::default() };
            return self.add_program(program, context);
        }
        let problem =
            "the binary is not PTX, as `fermisim cc -ptx` and CL_PROGRAM_BINARIES give it";
        require(
            memchr::memmem::find(&binary, b".version").is_some(),
            Code::InvalidBinary,
            problem,
        )?;
        let handle = self.add_program(Program::default(), context)?;
        let executable = self.load(handle, &binary).map_err(|error| {
            self.process.objects.release(handle);
            Code::InvalidBinary.with(error)
        })?;
        self.get_mut::<Program>(handle)?.keep(binary, BinaryType::Executable, Some(executable));
        Ok(handle)
    }
}

fn from_source(call: &mut Call<'_>, context: u64, strings: ListIn, lengths: u64) -> Status<u64> {
    call.get::<Context>(context)?;
    let strings = call.read_list(strings, Code::InvalidValue)?;
    require(
        !strings.is_empty() && !strings.contains(&0),
        Code::InvalidValue,
        "a string is missing",
    )?;
    let lengths: Vec<u64> = match lengths {
        0 => vec![0; strings.len()],
        _ => call.client.read_many(lengths, strings.len())?,
    };
    let mut source = String::new();
    for (string, length) in strings.into_iter().zip(lengths) {
        let text = match length {
            0 => call.client.read_text(string)?,
            _ => String::from_utf8_lossy(&call.client.read_many(string, length as usize)?).into(),
        };
        // Programs often give the size of their buffer, whatever the file has filled of it.
        source.extend(text.split('\0').next());
    }
    call.add_program(Program { source: Some(source), ..Program::default() }, context)
}

fn from_binary(
    call: &mut Call<'_>,
    context: u64,
    devices: ListIn,
    [lengths, binaries, statuses]: [u64; 3],
) -> Status<u64> {
    call.get::<Context>(context)?;
    require(call.check_device_list(devices)?, Code::InvalidValue, "no device is given")?;
    require(
        lengths != 0 && binaries != 0,
        Code::InvalidValue,
        "the binaries or their lengths are null",
    )?;
    let (length, address): (u64, u64) = (call.client.read(lengths)?, call.client.read(binaries)?);
    let read = require(length != 0 && address != 0, Code::InvalidValue, "the binary is empty")
        .and_then(|()| call.client.read_many(address, length as usize))
        .and_then(|binary| call.add_binary(binary, context));
    call.client.write_if_wanted(statuses, read.as_ref().map_or_else(|it| it.code as i32, |_| 0))?;
    read
}

fn describe(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let (device, program) = (call.device_id()?, call.get::<Program>(handle)?);
    let value = match request.name {
        0x1160 => uint(call.process.objects.references(handle)),
        0x1161 => word(call.process.objects.context(handle)),
        0x1162 => uint(1_u32), // NUM_DEVICES
        0x1163 => word(device),
        0x1164 => text(program.source.as_deref().unwrap_or_default()),
        0x1165 => word(program.binary.len() as u64),
        0x1166 => return give_binary(call, &program.binary.clone(), request),
        0x1167 => word(program.executable()?.module.kernel_names().len() as u64),
        0x1168 => text(&program.executable()?.module.kernel_names().join(";")),
        _ => return unknown(),
    };
    call.answer(request, &value)
}

/// The value is the program's own pointer to where the binary goes.
fn give_binary(call: &mut Call<'_>, binary: &[u8], request: Request) -> Status {
    if request.value != 0 {
        request.check_room(size_of::<u64>())?;
        if let address @ 1.. = call.client.read::<u64>(request.value)? {
            call.client.write_bytes(address, binary)?;
        }
    }
    call.answer_size(request, size_of::<u64>())
}

fn describe_build(call: &mut Call<'_>, handle: u64, device: u64, request: Request) -> Status {
    call.get::<Program>(handle)?;
    call.check_device_id(device)?;
    let program = call.get::<Program>(handle)?;
    let value = match request.name {
        0x1181 => uint(program.status as u32),
        0x1182 => text(&program.options),
        0x1183 => text(&program.log),
        0x1184 => uint(program.binary_type as u32),
        _ => return unknown(),
    };
    call.answer(request, &value)
}
