//! Issues a workload's steps to the GPU.

use super::buffers::{Buffer, Buffers};
use super::images::sampler_argument;
use super::spec::{Argument, CachePreference, Given, Step, Value};
use super::{Number, Workload};
use crate::binding::{Binder, Interface};
use crate::build_error::from_toolchain;
use crate::{Arg, Error, Event, Gpu, Kernel, Launch, Pointer, Result, Stream};
use std::collections::BTreeMap;
use std::rc::Rc;
use toml::Spanned;

/// The most steps that a workload may have, counting each repetition.
const MAX_STEPS: u64 = 100_000;

/// Each kind of step, with the keys that may go with it.
const KINDS: [(&str, &[&str]); 7] = [
    (
        "launch",
        &[
            "grid",
            "block",
            "shared",
            "registers",
            "cache",
            "args",
            "bind",
            "shape",
            "textures",
            "stream",
        ],
    ),
    ("copy", &["to", "offset", "to_offset", "len", "pinned", "stream"]),
    ("memset", &["value", "offset", "len", "stream"]),
    ("event", &["stream"]),
    ("wait", &["stream"]),
    ("synchronize", &["stream"]),
    ("repeat", &["steps"]),
];

macro_rules! keys_of {
    ($step:expr, $($key:ident),+) => {
        [$($step.$key.as_ref().map(|_| stringify!($key))),+].into_iter().flatten()
    };
}

fn check_keys(step: &Step) -> Result<()> {
    let kinds: Vec<&str> =
        keys_of!(step, launch, copy, memset, event, wait, synchronize, repeat).collect();
    let Some((kind, allowed)) = KINDS.iter().find(|(kind, _)| kinds == [*kind]) else {
        return Err(Error::input("a step must do one thing").help(format!(
            "give it one of {}",
            KINDS.map(|(kind, _)| format!("`{kind}`")).join(", ")
        )));
    };
    let mut others = keys_of!(
        step, stream, grid, block, shared, registers, cache, args, bind, shape, textures, to,
        offset, to_offset, len, pinned, value, steps
    );
    match others.find(|key| !allowed.contains(key)) {
        Some(key) => Err(Error::input(format!("a `{kind}` step takes no `{key}`"))
            .help(format!("it takes {}", allowed.join(", ")))),
        None => Ok(()),
    }
}

pub(super) fn required<'a, T>(value: &'a Option<T>, key: &str, example: &str) -> Result<&'a T> {
    value.as_ref().ok_or_else(|| {
        Error::input(format!("this step has no `{key}`")).help(format!("add `{key} = {example}`"))
    })
}

/// The kernels that `steps` name, repeats included.
pub(super) fn launched(steps: &[Spanned<Step>]) -> Vec<&Spanned<String>> {
    let mut names = Vec::new();
    for step in steps.iter().map(Spanned::get_ref) {
        names.extend(&step.launch);
        names.extend(launched(step.steps.as_deref().unwrap_or_default()));
    }
    names
}

pub(super) struct Issuer<'a> {
    pub workload: &'a Workload,
    pub buffers: &'a Buffers,
    pub gpu: &'a mut Gpu,
    pub binder: Binder,
    /// Of the shaders and the kernels of Brook+, which the module is searched for once.
    interfaces: Rc<[Interface]>,
    events: BTreeMap<&'a str, Event>,
}

impl Workload {
    /// Checks the steps' keys, and counts them with repeats written out.
    pub(super) fn count_steps(&self, steps: &[Spanned<Step>]) -> Result<u64> {
        steps.iter().try_fold(0, |count: u64, step| {
            let Step { repeat, steps: inner, .. } = step.get_ref();
            check_keys(step.get_ref()).map_err(|error| self.at(step, error))?;
            let each = self.count_steps(inner.as_deref().unwrap_or_default())?.max(1);
            let count = count.saturating_add(each.saturating_mul(repeat.unwrap_or(1)));
            let too_many = || {
                Error::input(format!("the workload is over the limit of {MAX_STEPS} steps"))
                    .hint("repeat less")
            };
            (count <= MAX_STEPS).then_some(count).ok_or_else(|| self.at(step, too_many()))
        })
    }

    /// Compiles what the steps launch, so that a mistake shows before anything runs.
    pub(super) fn compile_kernels(&self, steps: &[Spanned<Step>], buffers: &Buffers) -> Result<()> {
        launched(steps).into_iter().try_for_each(|name| self.kernel(name, buffers).map(drop))
    }

    fn kernel(&self, name: &Spanned<String>, buffers: &Buffers) -> Result<Kernel> {
        let no_module = || {
            Error::input("a launch needs a `module`")
                .hint("add `module = \"kernels.ptx\"` at the top")
        };
        buffers
            .module
            .as_ref()
            .ok_or_else(no_module)
            .and_then(|module| module.kernel(name.get_ref()))
            .map_err(|error| self.at(name, error))
    }

    pub fn issue(&self, gpu: &mut Gpu, buffers: &Buffers) -> Result<()> {
        self.bind_textures(gpu, buffers, &BTreeMap::new())?;
        let interfaces = buffers.module.iter().flat_map(|it| Interface::all_in(it.ptx())).collect();
        let (binder, events) = Default::default();
        Issuer { workload: self, buffers, gpu, binder, interfaces, events }
            .steps(&self.spec.steps, 0)
    }
}

impl<'a> Issuer<'a> {
    fn steps(&mut self, steps: &'a [Spanned<Step>], iteration: u64) -> Result<()> {
        steps.iter().try_for_each(|step| {
            self.step(step.get_ref(), iteration).map_err(|error| self.workload.at(step, error))
        })
    }

    fn step(&mut self, step: &'a Step, iteration: u64) -> Result<()> {
        let stream = Stream::new(step.stream.unwrap_or(0));
        if let Some(kernel) = &step.launch {
            self.launch(kernel, step, stream, iteration)
        } else if let Some(buffer) = &step.copy {
            self.copy(buffer, step, stream)
        } else if let Some(name) = &step.memset {
            let buffer = self.named_buffer(name)?;
            let (offset, bytes) = extent(buffer, step.offset, step.len)?;
            self.gpu.memset(buffer.device.offset(offset), step.value.unwrap_or(0), bytes, stream)
        } else if let Some(name) = &step.event {
            self.events.insert(name.get_ref(), self.gpu.record_event(stream));
            Ok(())
        } else if let Some(name) = &step.wait {
            let event = self.event(name.get_ref())?;
            self.gpu.wait_event(stream, &event);
            Ok(())
        } else if let Some(what) = &step.synchronize {
            self.synchronize(what.get_ref(), stream)
        } else {
            let steps =
                required(&step.steps, "steps", "[{ launch = \"kernel\", grid = 1, block = 32 }]")?;
            (0..step.repeat.unwrap_or(0)).try_for_each(|iteration| self.steps(steps, iteration))
        }
    }

    fn event(&self, name: &str) -> Result<Event> {
        self.events.get(name).cloned().ok_or_else(|| {
            Error::input(format!("no earlier step records an event `{name}`"))
                .help(fermisim_isa::did_you_mean(name, self.events.keys()))
                .help(format!("record it first, with `event = \"{name}\"`"))
        })
    }

    fn synchronize(&mut self, what: &toml::Value, stream: Stream) -> Result<()> {
        let event = match what {
            toml::Value::Boolean(true) => self.gpu.record_event(stream),
            toml::Value::String(name) => self.event(name)?,
            _ => {
                return Err(Error::input(format!("cannot synchronize with {what}"))
                    .hint("write `true`, with or without a `stream`, or an event's name"));
            }
        };
        self.gpu.synchronize_event(&event)
    }

    pub(super) fn buffer(&self, name: &str) -> Result<Buffer> {
        self.workload.check_buffer_name(name).map(|()| self.buffers.by_name[name])
    }

    fn named_buffer(&self, name: &Spanned<String>) -> Result<Buffer> {
        self.buffer(name.get_ref()).map_err(|error| self.workload.at(name, error))
    }

    fn copy(&mut self, name: &Spanned<String>, step: &Step, stream: Stream) -> Result<()> {
        let (buffer, to) = (self.named_buffer(name)?, required(&step.to, "to", "\"device\"")?);
        let (offset, bytes) = extent(buffer, step.offset, step.len)?;
        let (target, to, from) = match to.get_ref().as_str() {
            "device" => (buffer, buffer.device, buffer.host),
            "host" => (buffer, buffer.host, buffer.device),
            other => {
                let unknown = |_| {
                    let known = ["device", "host"]
                        .into_iter()
                        .chain(self.buffers.by_name.keys().map(String::as_str));
                    let error = Error::input(format!("cannot copy to `{other}`"))
                        .help(fermisim_isa::did_you_mean(other, known));
                    self.workload.at(
                        to,
                        error.hint("a copy goes to \"device\", to \"host\" or to another buffer"),
                    )
                };
                let target = self.buffer(other).map_err(unknown)?;
                (target, target.device, buffer.device)
            }
        };
        let elements = bytes.div_ceil(target.element.bytes() as u64);
        let (to_offset, _) = extent(target, step.to_offset.or(step.offset), Some(elements))?;
        let copy = if step.pinned == Some(false) { Gpu::copy_pageable } else { Gpu::copy };
        copy(self.gpu, to.offset(to_offset), from.offset(offset), bytes, stream)
    }

    fn launch(
        &mut self,
        name: &'a Spanned<String>,
        step: &Step,
        stream: Stream,
        iteration: u64,
    ) -> Result<()> {
        let kernel = self.workload.kernel(name, self.buffers)?;
        let configure = |mut launch: Launch| {
            if let Some(registers) = step.registers {
                launch = launch.registers(registers);
            }
            if step.cache == Some(CachePreference::L1) {
                launch = launch.prefer_l1();
            }
            launch.shared_bytes(step.shared.unwrap_or(0)).stream(stream)
        };
        let interfaces = Rc::clone(&self.interfaces);
        if let Some(interface) = interfaces.iter().find(|it| it.name() == kernel.name()) {
            return self.launch_bound((&kernel, interface), step, (stream, iteration), &configure);
        } else if step.bind.is_some() || step.shape.is_some() {
            return Err(Error::input("`bind` is for HLSL, and `shape` for Brook+")
                .hint("this kernel takes `grid`, `block` and `args`"));
        }
        let grid = self.dimensions(required(&step.grid, "grid", "[64]")?)?;
        let block = self.dimensions(required(&step.block, "block", "[256]")?)?;
        let module = self.workload.spec.module.as_ref().map_or("", |module| module.get_ref());
        let mut launch = configure(Launch::new(grid, block));
        if fermisim_toolchain::compiler::is_opencl(module.as_ref()) {
            fermisim_toolchain::compiler::check_nd_range(grid, block).map_err(from_toolchain)?;
            let sizes = [&step.grid, &step.block].into_iter().flatten();
            let written = sizes.filter_map(|size| size.get_ref().as_array()).map(Vec::len);
            launch = launch.work_dimensions(written.max().unwrap_or(1) as u32);
        }
        let at_args = |error: Error| match &step.args {
            Some(args) if error.kind() == crate::ErrorKind::Input => self.workload.at(args, error),
            _ => error,
        };
        for argument in step.args.iter().flat_map(Spanned::get_ref) {
            launch = launch.arg(self.argument(argument, iteration).map_err(at_args)?);
        }
        if let Some(substitutes) = &step.textures {
            self.workload.bind_textures(self.gpu, self.buffers, substitutes)?;
        }
        self.gpu.launch(&kernel, &launch).map_err(at_args)?;
        if step.textures.is_some() {
            self.workload.bind_textures(self.gpu, self.buffers, &BTreeMap::new())?;
        }
        Ok(())
    }

    pub(super) fn dimensions(&self, written: &Spanned<toml::Value>) -> Result<[u32; 3]> {
        let listed = written
            .get_ref()
            .as_array()
            .map_or(std::slice::from_ref(written.get_ref()), Vec::as_slice);
        let extents: Option<Vec<u32>> =
            listed.iter().map(|extent| extent.as_integer()?.try_into().ok()).collect();
        let invalid = || {
            Error::input("a size is one to three whole numbers").hint("write `[256]` or `[16, 16]`")
        };
        let extents = extents
            .filter(|extents| (1..=3).contains(&extents.len()))
            .ok_or_else(|| self.workload.at(written, invalid()))?;
        Ok(std::array::from_fn(|axis| extents.get(axis).copied().unwrap_or(1)))
    }

    fn pointer(&self, name: &str, offset: Option<u64>) -> Result<Pointer> {
        let buffer = self.buffer(name)?;
        extent(buffer, offset, None).map(|(offset, _)| buffer.device.offset(offset))
    }

    pub(super) fn argument(&self, given: &Given, iteration: u64) -> Result<Arg> {
        let Given::One(written) = given else {
            return Err(Error::input("an argument cannot be a list")
                .hint("write a vector as `{ fields = [{ f32 = 1.0 }, { f32 = 2.0 }] }`"));
        };
        Ok(match written {
            Value::Number(Number::Integer(value)) => Arg::Integer(*value),
            Value::Number(Number::Float(value)) => Arg::Float(*value),
            Value::Word(buffer) => self.pointer(buffer, None)?.into(),
            Value::Table(table) => self.table_argument(table, iteration)?,
        })
    }

    fn table_argument(&self, table: &Argument, iteration: u64) -> Result<Arg> {
        let kinds = keys_of!(table, buffer, iteration, bytes, fields, local, image, sampler);
        let is_one_kind = kinds.count() == 1
            && table.counter.is_none()
            && (table.offset.is_none() || table.buffer.is_some());
        Ok(match Some(table).filter(|_| is_one_kind) {
            Some(Argument { buffer: Some(name), offset, .. }) => {
                self.pointer(name, *offset)?.into()
            }
            Some(Argument { iteration: Some(first), .. }) => {
                Arg::Integer(i128::from(*first) + i128::from(iteration))
            }
            Some(Argument { bytes: Some(bytes), .. }) => Arg::Bytes(bytes.clone()),
            Some(Argument { fields: Some(fields), .. }) => Arg::Bytes(self.structure(fields)?),
            Some(Argument { local: Some(bytes), .. }) => Arg::Local(bytes.get()),
            Some(Argument { image: Some(name), .. }) => {
                Arg::Image(self.workload.image(name, self.buffers)?)
            }
            Some(Argument { sampler: Some(sampler), .. }) => sampler_argument(*sampler)?,
            _ => {
                return Err(Error::input(
                    "an argument's table has one of `buffer`, `iteration`, `bytes`, `fields`, `local`, `image` and `sampler`",
                ));
            }
        })
    }

    /// Fields laid out as a 64-bit C compiler would.
    fn structure(&self, fields: &[Value<BTreeMap<super::Element, Number>>]) -> Result<Vec<u8>> {
        let (mut bytes, mut align) = (Vec::new(), 1);
        for field in fields {
            let encoded = match field {
                Value::Word(buffer) => Some((self.pointer(buffer, None)?.address(), 8)),
                Value::Table(typed) if let [(ty, value)] = Vec::from_iter(typed)[..] => {
                    Some((ty.try_encode(*value)?, ty.bytes()))
                }
                _ => None,
            };
            let invalid = || {
                Error::input("a field is invalid")
                    .hint("write a buffer's name, or a type with its value, as in `{ f32 = 1.5 }`")
            };
            let (bits, size) = encoded.ok_or_else(invalid)?;
            bytes.resize(bytes.len().next_multiple_of(size), 0);
            bytes.extend(&bits.to_le_bytes()[..size]);
            align = align.max(size);
        }
        bytes.resize(bytes.len().next_multiple_of(align), 0);
        Ok(bytes)
    }
}

/// The offset and length in bytes of `len` elements from `offset`, or of all from there on.
pub(super) fn extent(buffer: Buffer, offset: Option<u64>, len: Option<u64>) -> Result<(u64, u64)> {
    let (offset, size) = (offset.unwrap_or(0), buffer.element.bytes() as u64);
    let len = len.unwrap_or(buffer.len.saturating_sub(offset));
    if offset.saturating_add(len) > buffer.len {
        let error = Error::input(format!(
            "{len} elements from {offset} go past the end of a buffer of {}",
            buffer.len
        ));
        return Err(error.hint("`offset` and `len` count elements, not bytes"));
    }
    Ok((offset * size, len * size))
}
