//! Steps that launch a compute shader or a kernel of Brook+.

use super::Number;
use super::spec::{Argument, Given, Step, Value};
use super::steps::{Issuer, extent, required};
use crate::binding::{Array, Bound, Configure, Interface, StreamKernel};
use crate::{Arg, Error, Kernel, Result, Stream};
use fermisim_toolchain::compiler::interface::Role;
use std::collections::BTreeMap;

impl Issuer<'_> {
    pub(super) fn launch_bound(
        &mut self,
        (kernel, interface): (&Kernel, &Interface),
        step: &Step,
        (stream, iteration): (Stream, u64),
        configure: Configure<'_>,
    ) -> Result<()> {
        match interface {
            Interface::Shader(shader) => {
                let has_other_block = |block| self.dimensions(block).map(|it| it != shader.block);
                if step.block.as_ref().map_or(Ok(false), has_other_block)? {
                    let message = format!("`numthreads` makes blocks of {:?}", shader.block);
                    return Err(Error::input(message).hint("leave `block` out"));
                } else if step.args.is_some() || step.shape.is_some() {
                    return Err(Error::input("a shader takes no `args` or `shape`").hint(
                        "name its resources and constants, as in `bind = { input = \"a\" }`",
                    ));
                }
                let groups = self.dimensions(required(&step.grid, "grid", "[64]")?)?;
                let mut bound = BTreeMap::new();
                for (name, given) in step.bind.iter().flatten() {
                    let value =
                        self.bound(given, iteration).map_err(|it| self.workload.at(name, it));
                    bound.insert(name.get_ref().clone(), value?);
                }
                self.binder.dispatch(self.gpu, (kernel, shader), groups, &bound, configure)
            }
            Interface::Brook(interface) => {
                if step.grid.is_some() || step.block.is_some() || step.bind.is_some() {
                    return Err(Error::input(
                        "a kernel of Brook+ takes no `grid`, `block` or `bind`",
                    )
                    .hint("it takes `args`, and runs once for each element of its output"));
                }
                let mut bound = Vec::new();
                for given in step.args.iter().flat_map(|args| args.get_ref()) {
                    bound.push(self.bound(given, iteration)?);
                }
                if let Some(shape) = &step.shape {
                    give_shape(interface, &mut bound, shape)?;
                }
                self.binder.call(self.gpu, (kernel, interface), &bound, stream, configure)
            }
        }
    }

    fn array(&self, name: &str, offset: Option<u64>) -> Result<Array> {
        let buffer = self.buffer(name)?;
        let (start, bytes) = extent(buffer, offset, None)?;
        let shape = self.workload.spec.buffers[name].shape.clone().filter(|_| start == 0);
        let (pointer, element) = (buffer.device.offset(start), Some(buffer.element));
        Ok(Array { pointer, bytes, element, shape: shape.unwrap_or_default() })
    }

    fn bound(&self, given: &Given, iteration: u64) -> Result<Bound> {
        Ok(match given {
            Given::List(parts) => {
                let mut all = Vec::new();
                for part in parts {
                    let Bound::Numbers(numbers) = self.bound(part, iteration)? else {
                        return Err(Error::input("a list holds only numbers"));
                    };
                    all.extend(numbers);
                }
                Bound::Numbers(all)
            }
            Given::One(Value::Word(name)) if self.workload.spec.images.contains_key(&**name) => {
                Bound::Image(self.workload.image(name, self.buffers)?)
            }
            Given::One(Value::Word(name)) => Bound::Array(self.array(name, None)?),
            Given::One(Value::Table(Argument { sampler: Some(sampler), .. })) => {
                Bound::Sampler(*sampler)
            }
            Given::One(Value::Table(Argument { buffer: Some(name), offset, counter, .. })) => {
                let array = self.array(name, *offset)?;
                match counter {
                    Some(counter) => Bound::Counted(array, self.array(counter, None)?.pointer),
                    None => Bound::Array(array),
                }
            }
            Given::One(_) => match self.argument(given, iteration)? {
                Arg::Integer(value) => Bound::Numbers(vec![Number::Integer(value)]),
                Arg::Float(value) => Bound::Numbers(vec![Number::Float(value)]),
                Arg::Bytes(bytes) => Bound::Bytes(bytes),
                Arg::Image(texture) => Bound::Image(texture),
                _ => return Err(Error::input("only a kernel of OpenCL takes `local`")),
            },
        })
    }
}

/// A step's `shape` is that of the first stream that the kernel writes, or of the one that it reduces.
fn give_shape(kernel: &StreamKernel, bound: &mut [Bound], shape: &[u64]) -> Result<()> {
    let roles: &[Role] =
        if kernel.is_reduction() { &[Role::Input] } else { &[Role::Output, Role::Scatter] };
    let place = |role: &Role| kernel.parameters.iter().position(|it| it.role == *role);
    if let Some(Bound::Array(array)) = roles.iter().find_map(place).and_then(|at| bound.get_mut(at))
    {
        array.shape = super::buffers::checked_shape(shape)?.to_vec();
    }
    Ok(())
}
