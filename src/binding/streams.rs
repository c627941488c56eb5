//! Calls a kernel of Brook+.

use super::constants::encode;
use super::{Array, Binder, Bound, Configure, Fitted, words, wrong};
use crate::{Arg, Error, Gpu, Kernel, Launch, Pointer, Result, Stream};
use fermisim_bulk::values::Element;
use fermisim_toolchain::compiler::interface::{Role, Scalar, StreamKernel, StreamParameter};

const BLOCK_THREADS: u32 = 256;
const TILE_SIDE: u32 = 16;

/// Width, height and depth.
type Extents = [u32; 3];

/// A stream or an array, in elements of its parameter's type.
#[derive(Clone, Copy)]
struct Shaped {
    pointer: Pointer,
    extents: Extents,
    /// If not, it is a row unless another shape of as many elements fits better.
    has_shape: bool,
}

enum Argument {
    Constant(Vec<u8>),
    Stream(Role, Shaped),
}

fn count(extents: Extents) -> u32 {
    extents.iter().product()
}

/// The type of a scalar or a vector's components, and how many it has.
fn components(parameter: &StreamParameter) -> Option<(Element, usize)> {
    let scalar = parameter.type_name.trim_end_matches(['2', '3', '4']);
    let element = match scalar {
        "float" => Element::F32,
        "double" => Element::F64,
        "int" => Element::I32,
        "uint" => Element::U32,
        "short" => Element::I16,
        "ushort" => Element::U16,
        "char" => Element::I8,
        "uchar" => Element::U8,
        _ => return None,
    };
    Some((element, parameter.bytes as usize / element.bytes()))
}

fn constant(parameter: &StreamParameter, bound: &Bound) -> Fitted<Vec<u8>> {
    let (mut bytes, ty) = (Vec::new(), &parameter.type_name);
    match (bound, components(parameter)) {
        (Bound::Bytes(given), _) if given.len() == parameter.bytes as usize => bytes.extend(given),
        (Bound::Numbers(values), Some((element, count))) if values.len() == count => {
            for &value in values {
                bytes.extend(encode(element, value)?);
            }
        }
        (_, Some((_, 1))) => return Err(format!("is a `{ty}`, and takes a number")),
        (_, Some((_, count))) => return Err(format!("is a `{ty}`, and takes {count} numbers")),
        (_, None) => return Err(format!("is a `{ty}`, and takes its {} bytes", parameter.bytes)),
    }
    // OpenCL pads a vector of three to four.
    if components(parameter).is_some() {
        bytes.resize(bytes.len().next_power_of_two(), 0);
    }
    Ok(bytes)
}

/// A shape may count the elements, or the scalars of their vectors too.
fn shaped(parameter: &StreamParameter, array: &Array) -> Fitted<Shaped> {
    let scalar = components(parameter).and_then(|(element, _)| match element {
        Element::F32 => Some(Scalar::Float),
        Element::F64 => Some(Scalar::Double),
        Element::I32 | Element::U32 => Some(Scalar::Int),
        _ => None,
    });
    let elements = u64::from(array.count(parameter.bytes, scalar)?);
    let mut shape = if array.shape.is_empty() { vec![elements] } else { array.shape.clone() };
    let each = (shape.iter().product::<u64>() / elements).max(1);
    match shape[..] {
        [_, .., last] if last == each && each > 1 => drop(shape.pop()),
        [.., ref mut last] => *last /= each,
        [] => {}
    }
    if shape.len() > 3 || shape.iter().product::<u64>() != elements {
        return Err(format!(
            "is given {elements} elements of `{}`, which do not make the shape {:?} of up to three extents",
            parameter.type_name, array.shape
        ));
    }
    let extent = |axis: usize| shape.iter().rev().nth(axis).map_or(1, |&extent| extent as u32);
    Ok(Shaped {
        pointer: array.pointer,
        extents: [0, 1, 2].map(extent),
        has_shape: shape.len() > 1,
    })
}

impl Binder {
    /// Queues `kernel` over its output's elements, or the passes of its reduction.
    pub fn call(
        &mut self,
        gpu: &mut Gpu,
        (kernel, interface): (&Kernel, &StreamKernel),
        bound: &[Bound],
        stream: Stream,
        configure: Configure<'_>,
    ) -> Result<()> {
        let StreamKernel { name, parameters } = interface;
        if bound.len() != parameters.len() {
            let names: Vec<&str> = parameters.iter().map(|it| it.name.as_str()).collect();
            let (wanted, given) = (names.len(), bound.len());
            return Err(Error::input(format!(
                "kernel `{name}` takes {wanted} arguments, not {given}"
            ))
            .help(format!("its parameters are ({})", names.join(", "))));
        }
        let argument = |(parameter, bound): (&StreamParameter, &Bound)| {
            match (parameter.role, bound) {
                (Role::Constant, _) => constant(parameter, bound).map(Argument::Constant),
                (role, Bound::Array(array)) => {
                    shaped(parameter, array).map(|shaped| Argument::Stream(role, shaped))
                }
                _ => Err("is a stream, and takes a buffer".into()),
            }
            .map_err(|problem| wrong(name, &parameter.name, problem))
        };
        let arguments = parameters.iter().zip(bound).map(argument).collect::<Result<Vec<_>>>()?;
        let configure = |launch| configure(launch).stream(stream);
        match parameters.iter().find(|parameter| parameter.role == Role::Reduction) {
            Some(result) => self.reduce(gpu, kernel, &arguments, result.bytes, stream, &configure),
            None => map(gpu, kernel, arguments, &configure),
        }
    }

    /// Shrinks each axis in turn, by the kernel's factor a pass, until it is as long as the result's.
    fn reduce(
        &mut self,
        gpu: &mut Gpu,
        kernel: &Kernel,
        arguments: &[Argument],
        element_bytes: u32,
        stream: Stream,
        configure: Configure<'_>,
    ) -> Result<()> {
        let [input, result] = [Role::Input, Role::Reduction]
            .map(|role| streams(arguments, role).next().expect("the translation has checked that"));
        let (mut extents, goal) = (input.extents, result.extents);
        if (0..3).any(|axis| !extents[axis].is_multiple_of(goal[axis])) {
            let [from, to] = [extents, goal].map(written);
            return Err(Error::input(format!("`{}` cannot reduce {from} to {to}", kernel.name()))
                .hint("each extent of the result must divide the input's"));
        }
        let (mut from, mut turn) = (input.pointer, false);
        loop {
            // With nothing to shrink, one pass copies.
            let axis = (0..3).find(|&axis| extents[axis] != goal[axis]).unwrap_or(0);
            let before = extents[axis] / goal[axis];
            let after = before.div_ceil(StreamKernel::REDUCTION_FACTOR);
            extents[axis] = after * goal[axis];
            let (threads, step) = (count(extents), extents[..axis].iter().product::<u32>());
            let to = match extents == goal {
                true => result.pointer,
                false => {
                    self.scratch(gpu, stream, turn, u64::from(threads) * u64::from(element_bytes))?
                }
            };
            let mut launch = configure(cover([threads, 1, 1]));
            for argument in arguments {
                if let Argument::Constant(bytes) = argument {
                    launch = launch.arg(Arg::Bytes(bytes.clone()));
                }
            }
            gpu.launch(
                kernel,
                &launch.arg(from).arg(to).arg(threads).arg(step).arg(before).arg(after),
            )?;
            if extents == goal {
                return Ok(());
            }
            (from, turn) = (to, !turn);
        }
    }

    fn scratch(
        &mut self,
        gpu: &mut Gpu,
        stream: Stream,
        turn: bool,
        bytes: u64,
    ) -> Result<Pointer> {
        let fits =
            |it: &&(Stream, bool, Pointer, u64)| (it.0, it.1) == (stream, turn) && it.3 >= bytes;
        if let Some(&(.., pointer, _)) = self.scratch.iter().find(fits) {
            return Ok(pointer);
        }
        let bytes = bytes.next_power_of_two();
        let pointer = gpu.allocate("a reduction's partial results", bytes)?;
        self.scratch.push((stream, turn, pointer, bytes));
        Ok(pointer)
    }
}

fn streams(arguments: &[Argument], wanted: Role) -> impl Iterator<Item = Shaped> {
    arguments.iter().filter_map(move |argument| match *argument {
        Argument::Stream(role, shaped) if role == wanted => Some(shaped),
        _ => None,
    })
}

/// As the source would declare it.
fn written(extents: Extents) -> String {
    let used = extents.iter().rposition(|&extent| extent > 1).unwrap_or(0);
    let parts: Vec<String> = extents[..=used].iter().rev().map(u32::to_string).collect();
    format!("<{}>", parts.join(", "))
}

/// A thread for each element.
fn cover([width, height, depth]: Extents) -> Launch {
    let [x, y] = if height == 1 { [BLOCK_THREADS, 1] } else { [TILE_SIDE; 2] };
    Launch::new([width.div_ceil(x), height.div_ceil(y), depth], [x, y, 1]).work_dimensions(3)
}

fn map(
    gpu: &mut Gpu,
    kernel: &Kernel,
    mut arguments: Vec<Argument>,
    configure: Configure<'_>,
) -> Result<()> {
    let outputs = || streams(&arguments, Role::Output).chain(streams(&arguments, Role::Scatter));
    let first = outputs().next().expect("only a kernel with an output can be launched");
    let fellow = |other: &Shaped| other.has_shape && count(other.extents) == count(first.extents);
    let domain =
        outputs().chain(streams(&arguments, Role::Input)).find(fellow).unwrap_or(first).extents;
    for argument in &mut arguments {
        if let Argument::Stream(_, shaped) = argument
            && !shaped.has_shape
            && count(shaped.extents) == count(domain)
        {
            shaped.extents = domain;
        }
    }
    if let Some(other) = streams(&arguments, Role::Output).find(|other| other.extents != domain) {
        let [one, other] = [domain, other.extents].map(written);
        let name = kernel.name();
        return Err(Error::input(format!(
            "the output streams of `{name}` differ: {one} and {other}"
        ))
        .hint("give them one shape, or scatter into an array"));
    }
    let kernel = match streams(&arguments, Role::Input).all(|input| input.extents == domain) {
        true => kernel.clone(),
        false => kernel.module().kernel(&[kernel.name(), StreamKernel::RESIZING].concat())?,
    };
    let int4 = |[x, y, z]: Extents| words(&[x, y, z, 1]);
    let mut launch = configure(cover(domain));
    for argument in arguments {
        launch = match argument {
            Argument::Constant(bytes) => launch.arg(Arg::Bytes(bytes)),
            Argument::Stream(_, shaped) => launch.arg(shaped.pointer).arg(int4(shaped.extents)),
        };
    }
    gpu.launch(&kernel, &launch.arg(int4(domain)))
}
