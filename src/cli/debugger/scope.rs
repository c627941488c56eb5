//! What names mean for one lane of a paused device.

use super::evaluate::NESTING;
use super::expression::INDICES;
use super::symbols::{Frame, KernelSymbols, Symbols};
use super::value::{Contents, Failure, Number, Outcome, Value, element_type, int, integer_type};
use crate::workload::Buffers;
use crate::{Error, Kernel, Result};
use fermisim_isa::WARP_SIZE;
use fermisim_isa::address_map::window_base;
use fermisim_isa::machine::{Parameter, Reg, Space};
use fermisim_sim::probe::{Paused, WarpView};
use fermisim_toolchain::description::{Description, Member, Type, Variable};
use std::borrow::Cow;
use std::sync::Arc;

const AXES: [&str; 3] = ["x", "y", "z"];
const OTHER_NAMES: [&str; 9] =
    ["$cycle", "$sm", "$warp", "$lane", "$pc", "shared", "local", "constant", "warpSize"];
/// The type of `threadIdx` and its like is in no description.
const DIM3: usize = usize::MAX;

#[derive(Clone)]
pub struct Scope<'a> {
    pub device: &'a Paused<'a>,
    pub buffers: &'a Buffers,
    pub thread: Option<(WarpView<'a>, usize)>,
    pub symbols: Option<Arc<KernelSymbols>>,
    /// Which of the thread's calls is in view. The innermost is 0.
    pub frame: usize,
}

/// `$r3` or `p0`.
pub fn register(name: &str) -> Option<Reg> {
    let name = name.trim_start_matches('$').to_ascii_lowercase();
    let number = |prefix: char| name.strip_prefix(prefix)?.parse::<u8>().ok().map(u32::from);
    let predicate = || number('p').filter(|&number| number < Reg::PREDICATES - 1);
    number('r').map(|number| Reg::PREDICATES + number).or_else(predicate).map(Reg)
}

/// The shared and constant variables, as the PTX has them.
fn untyped_variables(kernel: &Kernel) -> impl Iterator<Item = (Space, (String, u32, u32))> {
    let shared = kernel.shared_variables().map(|variable| (Space::Shared, variable));
    shared.chain(kernel.constant_variables().map(|variable| (Space::Const, variable)))
}

/// The types that a description's variables and members have, or point to, or are arrays of.
fn types(description: &Description) -> impl Iterator<Item = &Type> {
    let variables = description.scopes.iter().flat_map(|scope| &scope.variables);
    let declared = variables.chain(&description.globals).map(|variable| &variable.ty);
    let members = description.records.iter().flatten().map(|member| &member.ty);
    declared.chain(members).map(|mut ty| {
        while let Type::Pointer { to, .. } | Type::Reference(to) | Type::Array { of: to, .. } = ty {
            ty = to;
        }
        ty
    })
}

fn enumerators(description: &Description) -> impl Iterator<Item = (&Type, &(String, i64))> {
    types(description).flat_map(|ty| {
        let values = if let Type::Enum { values, .. } = ty { &values[..] } else { &[] };
        values.iter().map(move |value| (ty, value))
    })
}

/// The variable that `name` means in a frame. One on a later line hides none yet.
pub fn variable_named<'a>(frame: Frame<'a>, name: &str) -> Option<&'a Variable> {
    let named = frame.described?.variables().filter(|variable| variable.name == name);
    named.min_by_key(|variable| variable.line > frame.line.number)
}

/// Every name that means something in a kernel: in one frame, or with none, anywhere in it.
pub fn names_in(symbols: &KernelSymbols, frame: Option<Frame<'_>>) -> Vec<String> {
    let kernel = &symbols.kernel;
    let mut known: Vec<String> = untyped_variables(kernel).map(|(_, (name, ..))| name).collect();
    known.extend((0..kernel.registers()).map(|number| format!("$r{number}")));
    known.extend((0..kernel.compiled().parameters.len()).map(|number| format!("$arg{number}")));
    for description in symbols.descriptions() {
        let variables: Vec<&Variable> = match frame {
            Some(frame) => {
                frame.described.into_iter().flat_map(|found| found.variables()).collect()
            }
            None => description.scopes.iter().flat_map(|scope| &scope.variables).collect(),
        };
        if variables.iter().any(|variable| variable.name == "this") {
            known.extend(description.records.iter().flatten().map(|member| member.name.clone()));
        }
        known.extend(
            variables.into_iter().chain(&description.globals).map(|found| found.name.clone()),
        );
        known.extend(enumerators(description).map(|(_, (name, _))| name.clone()));
    }
    known
}

/// Fails unless `name` is among `known`, or means something everywhere.
pub fn check_name(name: &str, buffers: &Buffers, mut known: Vec<String>) -> Result<()> {
    known.extend(OTHER_NAMES.into_iter().chain(INDICES).map(String::from));
    known.extend(INDICES.iter().flat_map(|index| AXES.map(|axis| format!("{index}.{axis}"))));
    known.extend(buffers.by_name.keys().cloned());
    known.extend((0..Reg::PREDICATES - 1).map(|number| format!("$p{number}")));
    let is_it = |known: &String| {
        known == name || (name.starts_with('$') && known.eq_ignore_ascii_case(name))
    };
    if known.iter().any(is_it) {
        return Ok(());
    }
    let hint = match name.contains(char::is_lowercase) {
        true => "`info locals` and `info args` list the variables in scope",
        false => "the debugger knows no macro: write its value",
    };
    Err(Error::input(format!("nothing is called `{name}` here"))
        .help(fermisim_isa::did_you_mean(name, known.iter().filter(|_| name.len() > 4)))
        .hint(hint))
}

fn words(space: Space, offset: u32, len: Option<u64>) -> Value {
    let ty = Type::Array { of: integer_type(4, true).into(), len };
    Value::at(ty, u64::from(window_base(space)) + u64::from(offset))
}

fn argument(parameter: &Parameter) -> Value {
    let whole = words(Space::Param, parameter.offset, Some(u64::from(parameter.bytes / 4)));
    match parameter.scalar {
        None => whole,
        Some(ty) if ty.is_float() => whole.part(0, Type::Float { bytes: parameter.bytes }),
        Some(_) => whole.part(0, integer_type(parameter.bytes, true)),
    }
}

impl<'a> Scope<'a> {
    pub fn new(
        device: &'a Paused<'a>,
        buffers: &'a Buffers,
        symbols: &Symbols,
        thread: Option<(WarpView<'a>, usize)>,
    ) -> Self {
        let symbols = thread.map(|(warp, _)| symbols.of(warp.kernel));
        Self { device, buffers, thread, symbols, frame: 0 }
    }

    pub fn thread(&self) -> Result<(WarpView<'a>, usize)> {
        self.thread.ok_or_else(|| {
            Error::input("no warp is running")
                .hint("`run` starts again, and `back` returns to the last stop")
        })
    }

    /// The same, for another lane of the warp.
    pub fn for_lane(&self, lane: usize) -> Self {
        Self { thread: self.thread.map(|(warp, _)| (warp, lane)), ..self.clone() }
    }

    fn description(&self) -> Option<&Description> {
        Some(self.call()?.frame.described?.description)
    }

    pub fn record_named(&self, wanted: &str) -> Option<Type> {
        let is_it = |ty: &&Type| matches!(ty, Type::Record { name, .. } if name == wanted);
        types(self.description()?).find(is_it).cloned()
    }

    pub fn members(&self, ty: &Type) -> Cow<'_, [Member]> {
        let axis = |(name, number): (&str, u64)| Member {
            name: name.into(),
            ty: integer_type(4, false),
            bit_offset: 32 * number,
            width: None,
        };
        match *ty {
            Type::Record { index: DIM3, .. } => AXES.into_iter().zip(0..).map(axis).collect(),
            Type::Record { index, .. } => {
                let record = self.description().and_then(|found| found.records.get(index));
                record.map_or(&[][..], Vec::as_slice).into()
            }
            _ => Cow::default(),
        }
    }

    /// A record's own members, then those of its bases and its anonymous unions.
    pub fn named_members(&self, ty: &Type) -> Vec<Member> {
        let (mut named, mut level) = (Vec::new(), self.members(ty).into_owned());
        for _ in 0..NESTING {
            let (nameless, own): (Vec<_>, _) =
                level.into_iter().partition(|found| found.name.is_empty());
            named.extend(own);
            level = Vec::new();
            for outer in nameless {
                level.extend(self.members(&outer.ty).iter().map(|inner| Member {
                    bit_offset: outer.bit_offset.wrapping_add(inner.bit_offset),
                    ..inner.clone()
                }));
            }
        }
        named
    }

    pub fn look_up(&self, name: &str) -> Outcome<Value> {
        let buffer = self.buffers.by_name.get(name).map(|buffer| {
            let ty = Type::Array { of: element_type(buffer.element).into(), len: Some(buffer.len) };
            (Value::at(ty, buffer.device.address()), u128::from(buffer.device.address()))
        });
        match (self.in_source(name), buffer) {
            // A pointer to the buffer of its name is better seen as that, which has a length.
            (Some(Ok(pointer)), Some((buffer, address)))
                if self.points_to(&pointer, &buffer, address) =>
            {
                Ok(buffer)
            }
            (Some(variable), _) => variable,
            (None, Some((buffer, _))) => Ok(buffer),
            (None, None) => self.in_machine(name).map_err(Failure::Absent),
        }
    }

    fn points_to(&self, pointer: &Value, array: &Value, address: u128) -> bool {
        let (Type::Pointer { to, .. }, Type::Array { of, .. }) = (&pointer.ty, &array.ty) else {
            return false;
        };
        to == of && self.bits(pointer).is_ok_and(|bits| bits == address)
    }

    /// A variable of the call in view, a member of its object, a global variable or an enumerator.
    fn in_source(&self, name: &str) -> Option<Outcome<Value>> {
        let call = self.call()?;
        let description = call.frame.described?.description;
        if let Some(variable) = variable_named(call.frame, name) {
            return Some(self.variable(call, variable));
        }
        if let Some(this @ Variable { ty: Type::Pointer { to, .. }, .. }) =
            variable_named(call.frame, "this")
            && self.named_members(to).iter().any(|member| member.name == name)
        {
            return Some(self.variable(call, this).and_then(|this| self.member(this, name)));
        }
        if let Some(global) = description.globals.iter().find(|global| global.name == name) {
            return Some(self.variable(call, global));
        }
        let (ty, (_, value)) = enumerators(description).find(|(_, (known, _))| known == name)?;
        Some(Ok(Value::of(ty.clone(), Number::Integer((*value).into()))))
    }

    fn in_machine(&self, name: &str) -> Result<Value> {
        if name == "$cycle" {
            return Ok(Value::of(integer_type(8, true), Number::Integer(self.device.now.into())));
        }
        let (warp, lane) = self.thread()?;
        let dim3 = |axes: [u32; 3]| Value {
            ty: Type::Record { name: "dim3".into(), bytes: 12, index: DIM3 },
            contents: Contents::Bytes(
                axes.into_iter().flat_map(u32::to_le_bytes).map(Some).collect(),
            ),
        };
        let found = match name {
            "threadIdx" => Some(dim3(warp.thread_index(lane))),
            "blockIdx" => Some(dim3(warp.block_index)),
            "blockDim" => Some(dim3(warp.block)),
            "gridDim" => Some(dim3(warp.grid)),
            "warpSize" => Some(int(WARP_SIZE as i32)),
            "$sm" => Some(int(warp.sm as i32)),
            "$warp" => Some(int(warp.id.warp.into())),
            "$lane" => Some(int(lane as i32)),
            "$pc" => Some(int(warp.path.pc as i32)),
            "shared" => Some(words(Space::Shared, 0, None)),
            "local" => Some(words(Space::Local, 0, None)),
            "constant" => Some(words(Space::Const, 0, None)),
            _ if let Some(number) = name.strip_prefix("$arg") => {
                let parameters = &warp.kernel.compiled().parameters;
                number.parse().ok().and_then(|number: usize| parameters.get(number)).map(argument)
            }
            _ if name.starts_with('$') => {
                let word = register(name).and_then(|reg| self.device.register(&warp, reg, lane));
                word.map(|word| int(word as i32))
            }
            _ => untyped_variables(warp.kernel)
                .find(|(_, (known, ..))| known == name)
                .map(|(space, (_, offset, bytes))| words(space, offset, Some((bytes / 4).into()))),
        };
        found.ok_or_else(|| self.unknown(name))
    }

    fn unknown(&self, name: &str) -> Error {
        let frame = self.call().map(|call| call.frame);
        let known = self.symbols.iter().flat_map(|symbols| names_in(symbols, frame)).collect();
        match check_name(name, self.buffers, known) {
            Err(error) if frame.is_some_and(|frame| frame.described.is_none()) => {
                let help =
                    error.remedy().filter(|help| help.starts_with("did you")).map(String::from);
                Error::input(error.message()).help(help).hint(NO_VARIABLES)
            }
            Err(error) => error,
            Ok(()) => Error::input(format!("`{name}` has no value here")),
        }
    }
}

pub const NO_VARIABLES: &str =
    "this kernel's PTX names no variable: debug its `.cu` file, or find them in `info registers`";
