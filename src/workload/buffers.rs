//! A workload's buffers, placed on the device and, where steps copy them, on the host.

use super::check::Expectation;
use super::contents::{Values, check_iota};
use super::spec::{self, Contents, Step, Value};
use super::{Element, Workload, npy};
use crate::files::NewFile;
use crate::outcome::Check;
use crate::{Error, Gpu, Module, Pointer, Result};
use std::collections::{BTreeMap, BTreeSet};
use toml::Spanned;

#[derive(Clone, Copy)]
pub struct Buffer {
    pub element: Element,
    pub len: u64,
    pub device: Pointer,
    /// The same as `device` if no step copies it.
    pub host: Pointer,
    /// The copy that is checked and dumped: the host's if a step copies the buffer back.
    result: Pointer,
}

#[derive(Clone, Default)]
pub struct Buffers {
    pub module: Option<Module>,
    pub by_name: BTreeMap<String, Buffer>,
}

impl Buffer {
    fn bytes(&self) -> u64 {
        self.len * self.element.bytes() as u64
    }
}

impl Buffers {
    pub fn dump(&self, gpu: &mut Gpu, name: &str, file_name: &str, file: NewFile) -> Result<()> {
        let buffer = self.by_name[name];
        gpu.access(buffer.result, buffer.bytes(), |bytes| {
            file.write_with(|out| {
                if npy::is_npy(file_name) {
                    npy::write(out, buffer.element, bytes)
                } else {
                    out.write_all(bytes)
                }
            })
        })?
    }
}

/// Three extents, and the channels or components.
pub(super) fn checked_shape(shape: &[u64]) -> Result<&[u64]> {
    let count = shape.iter().try_fold(1u64, |count, &extent| count.checked_mul(extent));
    if (1..=4).contains(&shape.len()) && count.is_some_and(|count| count > 0) {
        return Ok(shape);
    }
    Err(Error::input("a `shape` is one to four positive whole numbers")
        .hint("write `[256]`, or `[480, 640]` for 480 rows"))
}

/// Collects the buffers that steps copy, each with where to.
fn copied<'a>(steps: &'a [Spanned<Step>], found: &mut BTreeSet<(&'a str, &'a str)>) {
    for step in steps.iter().map(Spanned::get_ref) {
        found.extend(
            step.copy
                .iter()
                .zip(&step.to)
                .map(|(buffer, to)| (buffer.get_ref().as_str(), to.get_ref().as_str())),
        );
        copied(step.steps.as_deref().unwrap_or_default(), found);
    }
}

impl Workload {
    /// Loads the module, and allocates and fills the buffers, at no simulated cost.
    pub fn set_up(&self, gpu: &mut Gpu) -> Result<Buffers> {
        let module = self.module_text(super::generation(gpu.device()))?;
        let module = module.map(|(name, ptx)| gpu.load(&name, &ptx)).transpose()?;
        let mut copies = BTreeSet::new();
        copied(&self.spec.steps, &mut copies);
        let mut in_order: Vec<_> = self.spec.buffers.iter().collect();
        in_order.sort_by_key(|(name, _)| name.span().start);
        let mut by_name = BTreeMap::new();
        for (name, buffer) in in_order {
            let goes_to = |side: &str| copies.contains(&(name.get_ref().as_str(), side));
            let placed = self.place(
                gpu,
                module.as_ref(),
                name.get_ref(),
                buffer,
                [goes_to("device"), goes_to("host")],
            );
            by_name.insert(name.get_ref().clone(), placed.map_err(|error| self.at(name, error))?);
        }
        let buffers = Buffers { module, by_name };
        self.compile_kernels(&self.spec.steps, &buffers).map(|()| buffers)
    }

    fn initial_values(
        &self,
        init: &Spanned<Value<Contents>>,
        buffer: &spec::Buffer,
    ) -> Result<Values> {
        let values = match init.get_ref() {
            Value::Table(Contents { tolerance: Some(_), .. }) => {
                Err(Error::input("`tolerance` belongs in `expect`"))
            }
            described => Values::new(described, buffer, &self.home),
        };
        values.map_err(|error| self.at(init, error))
    }

    fn expectation(
        &self,
        expect: &Spanned<Value<Contents>>,
        buffer: &spec::Buffer,
    ) -> Result<Expectation> {
        Expectation::new(expect.get_ref(), buffer, &self.home)
            .map_err(|error| self.at(expect, error))
    }

    fn place(
        &self,
        gpu: &mut Gpu,
        module: Option<&Module>,
        name: &str,
        spec: &spec::Buffer,
        [copied_in, copied_out]: [bool; 2],
    ) -> Result<Buffer> {
        let (element, size) = (spec.element, spec.element.bytes() as u64);
        let symbol = spec.symbol.as_ref().map(|symbol| {
            let module = module.ok_or_else(|| Error::input("a `symbol` needs a `module`"))?;
            module.symbol(symbol.get_ref()).map_err(|error| self.at(symbol, error))
        });
        let symbol = symbol.transpose()?;
        let init = spec
            .init
            .as_ref()
            .map(|init| Ok((init, self.initial_values(init, spec)?.len)))
            .transpose()?;
        let expect = spec
            .expect
            .as_ref()
            .map(|expect| Ok((expect, self.expectation(expect, spec)?.len())))
            .transpose()?;
        let shape = spec.shape.as_deref().map(checked_shape).transpose()?;
        let len = spec
            .len
            .or(init.and_then(|(_, len)| len))
            .or(symbol.map(|(_, bytes)| bytes / size))
            .or(expect.and_then(|(_, len)| len))
            .or(shape.map(|shape| shape.iter().product()));
        let len = len.ok_or_else(|| {
            Error::input(format!("buffer `{name}` has no `len`"))
                .hint("say how many elements it has")
        })?;
        for (described, found) in [init, expect].into_iter().flatten() {
            check_iota(described.get_ref(), element, len)
                .map_err(|error| self.at(described, error))?;
            if let Some(found) = found.filter(|&found| found != len) {
                let error = Error::input(format!(
                    "there are {found} values for the {len} elements of buffer `{name}`"
                ));
                return Err(
                    self.at(described, error.hint("make them the same; `len` can be left out"))
                );
            }
        }
        let bytes = len.saturating_mul(size);
        let device = match symbol {
            Some((_, room)) if bytes > room => {
                return Err(Error::input(format!(
                    "buffer `{name}` has {bytes} bytes, and its symbol only {room}"
                )));
            }
            Some((pointer, _)) => pointer,
            None => gpu.allocate(name, bytes)?,
        };
        if copied_in && symbol.is_none() {
            gpu.driver().mark_uninitialised(device.address());
        }
        let host = if copied_in || copied_out { gpu.allocate_host(name, bytes)? } else { device };
        let starts_at = [(host != device).then_some(host), (!copied_in).then_some(device)];
        for (init, pointer) in starts_at
            .into_iter()
            .flatten()
            .filter_map(|pointer| Some((spec.init.as_ref()?, pointer)))
        {
            let mut values = self.initial_values(init, spec)?;
            // New memory is zero already, and costs nothing until it is touched.
            if !values.is_zero() || symbol.is_some() {
                gpu.access(pointer, bytes, |bytes| values.produce(bytes))?
                    .map_err(|error| self.at(init, error))?;
            }
        }
        Ok(Buffer { element, len, device, host, result: if copied_out { host } else { device } })
    }

    /// Compares every buffer that has an `expect`.
    pub fn check(&self, gpu: &mut Gpu, buffers: &Buffers) -> Result<Vec<Check>> {
        let expected = self
            .spec
            .buffers
            .iter()
            .filter_map(|(name, spec)| Some((name.get_ref(), spec, spec.expect.as_ref()?)));
        let check = |(name, spec, expect): (&String, _, _)| {
            let buffer = buffers.by_name[name];
            let expectation = self.expectation(expect, spec)?;
            let compared = gpu.access(buffer.result, buffer.bytes(), |bytes| {
                expectation.compare(name, buffer.element, bytes)
            })?;
            let failure = compared
                .map_err(|error| self.at(expect, error))?
                .map(|error| self.at(expect, error));
            Ok(Check {
                buffer: name.clone(),
                values: buffer.len,
                passed: failure.is_none(),
                failure,
            })
        };
        expected.map(check).collect()
    }
}
