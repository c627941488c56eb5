//! Kernels, and their arguments.

use super::Call;
use super::calls::Api;
use super::images::Shape;
use super::info::{ListOut, Request, text, uint, unknown, word, words};
use super::memory::{Memory, READ_ONLY, WRITE_ONLY};
use super::objects::Kind;
use super::programs::Program;
use super::samplers::Sampler;
use super::status::{Code, Status, require};
use fermisim_isa::machine::{Parameter, Space};
use fermisim_sim::driver::answer;
use fermisim_sim::trace::{KernelQuestion, Question, Topic};
use fermisim_sim::{Device, Error};
use fermisim_toolchain::compiler::{KernelArgument, Signature};
use std::sync::Arc;

pub struct Kernel {
    program: u64,
    pub code: fermisim_sim::Kernel,
    /// `None` for PTX from another compiler.
    pub signature: Option<Arc<Signature>>,
    pub arguments: Vec<Option<Value>>,
}

#[derive(Clone)]
pub enum Value {
    Bytes(Vec<u8>),
    Memory(u64),
    Local(u64),
}

/// What a parameter takes.
enum Expected {
    Buffer,
    /// With the flag that the image must not have.
    Image(Shape, u64),
    Sampler,
    Local,
    Bytes,
    /// Eight bytes, which are a buffer if they are the handle of one.
    Unknown,
}

impl Kind for Kernel {
    const NOUN: &str = "kernel";
    const INVALID: Code = Code::InvalidKernel;
}

pub fn register(api: &mut Api) {
    api.add_maker("clCreateKernel", create);
    api.add("clCreateKernelsInProgram", create_all);
    api.add_counting::<Kernel>("Kernel");
    api.add("clSetKernelArg", set_argument);
    api.add("clGetKernelInfo", describe);
    api.add("clGetKernelArgInfo", describe_argument);
    api.add("clGetKernelWorkGroupInfo", describe_work_group);
}

impl Kernel {
    fn parameter(&self, index: u32) -> Status<(&Parameter, Option<&KernelArgument>)> {
        let parameter = self.code.compiled().parameters.get(index as usize).ok_or_else(|| {
            let (name, count) = (self.code.name(), self.arguments.len());
            Code::InvalidArgIndex
                .because(format!("`{name}` has {count} arguments, counted from 0, so no {index}"))
        })?;
        Ok((parameter, self.signature.as_ref().and_then(|it| it.arguments.get(index as usize))))
    }

    /// As in "argument 2, `out`, of `scale`".
    pub fn argument_name(&self, index: u32) -> String {
        let known = self.parameter(index).ok().and_then(|(_, described)| described);
        let name = known.map_or(String::new(), |known| format!(", `{}`,", known.name));
        format!("argument {index}{name} of `{}`", self.code.name())
    }

    fn expected(&self, index: u32) -> Status<Expected> {
        let (parameter, described) = self.parameter(index)?;
        Ok(match (described, parameter.points_to) {
            (Some(it), _) if let Some(shape) = Shape::named(&it.base_type) => Expected::Image(
                shape,
                if it.access == "write_only" { READ_ONLY } else { WRITE_ONLY },
            ),
            (Some(it), _) if it.base_type == "sampler_t" => Expected::Sampler,
            (_, Some(Space::Shared)) => Expected::Local,
            (_, Some(_)) => Expected::Buffer,
            (Some(it), _) if it.space == "global" => Expected::Buffer,
            (None, _) if parameter.bytes == 8 => Expected::Unknown,
            _ => Expected::Bytes,
        })
    }

    pub fn required_size(&self) -> Option<[u32; 3]> {
        self.signature
            .as_ref()
            .and_then(|it| it.required_size)
            .or(self.code.compiled().required_block)
    }

    /// The most work-items that a group of it can have.
    pub fn largest_group(&self, device: &Device) -> u32 {
        answer(device, &self.code, LARGEST_GROUP).min(super::device::most_work_items(device))
    }
}

const LARGEST_GROUP: KernelQuestion = KernelQuestion {
    topic: Topic::LargestBlock,
    threads: u32::MAX,
    dynamic_shared_bytes: 0,
    prefers_l1: false,
};

impl Call<'_> {
    fn add_kernel(&mut self, program: u64, name: &str) -> Status<u64> {
        let executable = self.get::<Program>(program)?.executable()?;
        let names = executable.module.kernel_names();
        if !names.contains(&name) {
            let error = Error::input(format!("the program has no kernel `{name}`"));
            return Err(
                Code::InvalidKernelName.with(error.help(fermisim_isa::did_you_mean(name, names)))
            );
        }
        let code = executable.module.kernel(name)?;
        let signature = executable.signatures.iter().find(|it| it.name == name).cloned();
        let arguments = vec![None; code.compiled().parameters.len()];
        let handle =
            self.add_object(Kernel { program, code, signature, arguments }, Some(program))?;
        let mut kernels = std::mem::take(&mut self.get_mut::<Program>(program)?.kernels);
        // Those that have died are dropped whenever the list would have to grow.
        if kernels.len() == kernels.capacity() {
            kernels.retain(|&kernel| self.get::<Kernel>(kernel).is_ok());
        }
        kernels.push(handle);
        self.get_mut::<Program>(program)?.kernels = kernels;
        Ok(handle)
    }

    fn read_argument(
        &mut self,
        kernel: u64,
        index: u32,
        bytes: u64,
        address: u64,
    ) -> Status<Value> {
        let expected = self.get::<Kernel>(kernel)?.expected(index)?;
        let wanted = match expected {
            Expected::Local => {
                require(bytes > 0, Code::InvalidArgSize, "`__local` memory needs a size")?;
                require(
                    address == 0,
                    Code::InvalidArgValue,
                    "`__local` memory takes a null value",
                )?;
                return Ok(Value::Local(bytes));
            }
            Expected::Bytes => self.get::<Kernel>(kernel)?.parameter(index)?.0.bytes.into(),
            _ => size_of::<u64>() as u64,
        };
        let problem = format!("it has {wanted} bytes, not {bytes}");
        require(bytes == wanted, Code::InvalidArgSize, &problem)?;
        let may_be_null = matches!(expected, Expected::Buffer | Expected::Unknown);
        require(address != 0 || may_be_null, Code::InvalidArgValue, "its value is null")?;
        if let Expected::Bytes = expected {
            return self.client.read_many(address, bytes as usize).map(Value::Bytes);
        }
        let handle = if address == 0 { 0 } else { self.client.read(address)? };
        let memory = self.process.objects.get_beside::<Memory>(handle, kernel);
        match expected {
            Expected::Sampler => {
                return Ok(Value::Bytes(word(self.get::<Sampler>(handle)?.bits())));
            }
            Expected::Image(shape, forbidden) => {
                let memory = memory?;
                require(
                    memory.as_image()?.shape == shape,
                    Code::InvalidArgValue,
                    "it is another type of image",
                )?;
                require(
                    memory.flags & forbidden == 0,
                    Code::InvalidArgValue,
                    "the image's flags forbid its use",
                )?;
            }
            Expected::Unknown if memory.is_err() => return Ok(Value::Bytes(word(handle))),
            _ if handle == 0 => return Ok(Value::Bytes(word(handle))),
            _ => require(
                memory?.image.is_none(),
                Code::InvalidMemObject,
                "that is an image, not a buffer",
            )?,
        }
        Ok(Value::Memory(handle))
    }
}

fn create(call: &mut Call<'_>, program: u64, name: u64) -> Status<u64> {
    call.get::<Program>(program)?.executable()?;
    require(name != 0, Code::InvalidValue, "the name is null")?;
    let name = call.client.read_text(name)?;
    call.add_kernel(program, &name)
}

fn create_all(call: &mut Call<'_>, program: u64, list: ListOut) -> Status {
    let module = call.get::<Program>(program)?.executable()?.module.clone();
    let names = module.kernel_names();
    if list.items != 0 {
        require(list.room as usize >= names.len(), Code::InvalidValue, "the list is too short")?;
        let kernels: Status<Vec<u64>> =
            names.iter().map(|name| call.add_kernel(program, name)).collect();
        call.client.write_bytes(list.items, &words(&kernels?))?;
    }
    call.client.write_if_wanted(list.count, names.len() as u32)
}

fn set_argument(call: &mut Call<'_>, handle: u64, index: u32, bytes: u64, address: u64) -> Status {
    call.get::<Kernel>(handle)?.parameter(index)?;
    let value = call.read_argument(handle, index, bytes, address);
    let kernel = call.get_mut::<Kernel>(handle)?;
    kernel.arguments[index as usize] = Some(value.map_err(|mut failure| {
        failure.reason =
            failure.reason.map(|it| it.after(&format!("{}: ", kernel.argument_name(index))));
        failure
    })?);
    Ok(())
}

fn describe(call: &mut Call<'_>, handle: u64, request: Request) -> Status {
    let kernel = call.get::<Kernel>(handle)?;
    let value = match request.name {
        0x1190 => text(kernel.code.name()),
        0x1191 => uint(kernel.arguments.len() as u32),
        0x1192 => uint(call.process.objects.references(handle)),
        0x1193 => word(call.process.objects.context(handle)),
        0x1194 => word(kernel.program),
        0x1195 => {
            text(&kernel.signature.as_ref().map_or(String::new(), |it| it.attributes.join(" ")))
        }
        _ => return unknown(),
    };
    call.answer(request, &value)
}

fn describe_argument(call: &mut Call<'_>, handle: u64, index: u32, request: Request) -> Status {
    let kernel = call.get::<Kernel>(handle)?;
    let is_asked_for = call.get::<Program>(kernel.program)?.describes_arguments;
    let described = kernel.parameter(index)?.1.filter(|_| is_asked_for);
    let argument = described.ok_or(Code::KernelArgInfoNotAvailable)?;
    // Each list is in the order of its constants, and the next constant stands for none of them.
    let among =
        |names: [&str; 3], name: &str| names.iter().take_while(|&&it| it != name).count() as u32;
    let qualifier = |name| 1_u64 << among(["const", "restrict", "volatile"], name);
    let value = match request.name {
        0x1196 => uint(0x119b + among(["global", "local", "constant"], &argument.space)),
        0x1197 => uint(0x11a0 + among(["read_only", "write_only", "read_write"], &argument.access)),
        0x1198 => text(&argument.type_name),
        0x1199 => word(argument.qualifiers.split_whitespace().map(qualifier).sum::<u64>()),
        0x119a => text(&argument.name),
        _ => return unknown(),
    };
    call.answer(request, &value)
}

fn describe_work_group(call: &mut Call<'_>, handle: u64, device: u64, request: Request) -> Status {
    call.get::<Kernel>(handle)?;
    if device != 0 {
        call.check_device_id(device)?;
    }
    let kernel = call.get::<Kernel>(handle)?;
    let local =
        |value: &Option<Value>| if let Some(Value::Local(bytes)) = value { *bytes } else { 0 };
    let value = match request.name {
        0x11b0 => {
            let largest = kernel.largest_group(call.gpu.device()).into();
            let question = Question::Kernel(kernel.code.name().into(), LARGEST_GROUP);
            call.note_answer(|| "CL_KERNEL_WORK_GROUP_SIZE".into(), question, largest);
            word(largest)
        }
        0x11b1 => words(&kernel.required_size().unwrap_or_default().map(u64::from)),
        0x11b2 => word(
            kernel
                .arguments
                .iter()
                .map(local)
                .fold(kernel.code.shared_bytes().into(), u64::saturating_add),
        ),
        0x11b3 => word(super::device::lockstep_size(call.gpu.device())), // PREFERRED_WORK_GROUP_SIZE_MULTIPLE
        0x11b4 => word(kernel.code.local_bytes()),
        _ => return unknown(),
    };
    call.answer(request, &value)
}
