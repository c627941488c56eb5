//! Kernel arguments, checked against the kernel's parameters.

use crate::base::{Error, Pointer, Result};
use crate::device::Texture;
use crate::kernel::Kernel;
use fermisim_isa::Type;
use fermisim_isa::machine::Parameter;

/// A kernel argument. A number is converted to its parameter's type, if it fits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Arg {
    /// For an integer or float parameter.
    Integer(i128),
    /// For a float parameter.
    Float(f64),
    /// For a pointer parameter of either width.
    Pointer(Pointer),
    /// The exact bytes, as for a structure.
    Bytes(Vec<u8>),
    /// For an OpenCL `__local` pointer: this many bytes of shared memory.
    Local(u32),
    /// For an OpenCL `__constant` pointer: only this many bytes from there on.
    #[doc(hidden)]
    Constant(Pointer, u64),
    /// For an OpenCL image.
    #[doc(hidden)]
    Image(Texture),
}

macro_rules! conversions {
    ($($variant:ident: $($ty:ty),+;)+) => {$($(
        impl From<$ty> for Arg {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

conversions! {
    Integer: i8, i16, i32, i64, u8, u16, u32, u64;
    Float: f32, f64;
    Pointer: Pointer;
}

/// The bytes of the kernel's parameter space.
pub fn pack(kernel: &Kernel, args: &[Arg]) -> Result<Vec<u8>> {
    let (compiled, name) = (&kernel.code.compiled, kernel.display_name());
    if args.len() != compiled.parameters.len() {
        let types: Vec<String> = compiled.parameters.iter().map(type_name).collect();
        return Err(Error::input(format!(
            "kernel `{name}` takes {} arguments, not {}",
            types.len(),
            args.len()
        ))
        .help(format!("its parameters are ({})", types.join(", "))));
    }
    let mut bytes = vec![0; compiled.parameter_bytes.next_multiple_of(4) as usize];
    for (number, (parameter, arg)) in (1..).zip(compiled.parameters.iter().zip(args)) {
        let encoded =
            encode(arg, parameter).map_err(|problem| {
                Error::input(format!("argument {number} of kernel `{name}` {problem}"))
                    .help(format!("parameter `{}` is a {}", parameter.name, type_name(parameter)))
            })?;
        bytes[parameter.offset as usize..][..encoded.len()].copy_from_slice(&encoded);
    }
    Ok(bytes)
}

fn type_name(parameter: &Parameter) -> String {
    parameter
        .scalar
        .map_or_else(|| format!("{}-byte structure", parameter.bytes), |ty| ty.to_string())
}

fn encode(arg: &Arg, parameter: &Parameter) -> std::result::Result<Vec<u8>, &'static str> {
    let ty = match (arg, parameter.scalar) {
        (Arg::Bytes(bytes), _) if bytes.len() == parameter.bytes as usize => {
            return Ok(bytes.clone());
        }
        (Arg::Bytes(_), _) => return Err("has the wrong number of bytes"),
        (Arg::Local(_), _) => return Err("is not a `__local` pointer"),
        (_, None) => return Err("must be given as bytes or fields"),
        (_, Some(ty)) => ty,
    };
    // Compilers declare signed parameters as unsigned, so either range is taken.
    let fits = |value: i128| (-1 << (ty.bits() - 1)..1 << ty.bits()).contains(&value);
    let bits = match (arg, ty) {
        (&Arg::Integer(value), Type::F32 | Type::F64) => {
            return encode(&Arg::Float(value as f64), parameter);
        }
        (&Arg::Integer(value), _) if fits(value) => value as u64,
        (&Arg::Integer(_), _) => return Err("is out of range"),
        (&Arg::Float(value), Type::F32 | Type::B32)
            if (value as f32).classify() != value.classify() && !(value as f32).is_subnormal() =>
        {
            return Err("is out of range");
        }
        (&Arg::Float(value), Type::F32 | Type::B32) => (value as f32).to_bits().into(),
        (&Arg::Float(value), Type::F64 | Type::B64) => value.to_bits(),
        (Arg::Float(_), _) => return Err("is a float"),
        (Arg::Pointer(pointer), _) if pointer.is_on_host() => return Err("points to host memory"),
        (Arg::Pointer(pointer), _)
            if !ty.is_float() && ty.bits() >= 32 && fits(pointer.0.into()) =>
        {
            pointer.0
        }
        _ => return Err("is a buffer, and no pointer to it fits there"),
    };
    Ok(bits.to_le_bytes()[..ty.bytes() as usize].to_vec())
}
