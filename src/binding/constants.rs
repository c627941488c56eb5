//! Fills a shader's constant buffers from the values of their members.

use super::{Bound, Fitted, wrong};
use crate::{Launch, Module, Result};
use fermisim_bulk::values::{Element, Number};
use fermisim_sim::driver::ConstantSource;
use fermisim_toolchain::compiler::interface::{ConstantBuffer, Member, Scalar, Shader};
use std::collections::BTreeMap;

/// The bytes of `value` as an `element`. As in C, a negative number may stand for an unsigned one's bits.
pub fn encode(element: Element, value: Number) -> Fitted<Vec<u8>> {
    let bits = match (element, value) {
        (Element::U32, Number::Integer(..0)) => Element::I32.try_encode(value),
        _ => element.try_encode(value),
    };
    let bits = bits.map_err(|error| format!("cannot take this value: {}", error.message()))?;
    Ok(bits.to_le_bytes()[..element.bytes()].to_vec())
}

/// Scalars that a list leaves out stay zero.
fn write_member(bytes: &mut [u8], member: &Member, values: &[Number]) -> Fitted<()> {
    if values.len() > member.scalars.len() {
        return Err(format!("has {} values, and is given {}", member.scalars.len(), values.len()));
    }
    for (&(word, scalar), &value) in member.scalars.iter().zip(values) {
        let encoded = match scalar {
            Scalar::Bool => encode(Element::U32, Number::Integer((value.as_f64() != 0.0).into())),
            Scalar::Int => encode(Element::I32, value),
            Scalar::Uint => encode(Element::U32, value),
            Scalar::Float => encode(Element::F32, value),
            Scalar::Double => encode(Element::F64, value),
        }?;
        bytes[4 * word as usize..][..encoded.len()].copy_from_slice(&encoded);
    }
    Ok(())
}

pub fn fill(
    launch: Launch,
    module: &Module,
    shader: &Shader,
    buffer: &ConstantBuffer,
    bound: &BTreeMap<String, Bound>,
) -> Result<Launch> {
    let (symbol, room) = module.symbol(&buffer.symbol)?;
    let wrong = |name: &str, problem: &str| wrong(&shader.name, name, problem);
    let is_member = buffer.members.iter().any(|member| member.name == buffer.name);
    let whole = bound.get(&buffer.name).filter(|_| !is_member);
    if let Some(member) = buffer.members.iter().find(|member| bound.contains_key(&member.name))
        && whole.is_some()
    {
        return Err(wrong(&member.name, &format!("is bound, and so is all of `{}`", buffer.name)));
    }
    let source = match whole {
        Some(Bound::Array(array)) => ConstantSource::Memory {
            address: array.pointer.address(),
            bytes: array.bytes.min(room),
        },
        Some(Bound::Bytes(bytes)) => {
            ConstantSource::Bytes(bytes.iter().copied().take(room as usize).collect())
        }
        Some(_) => {
            return Err(wrong(&buffer.name, "is a constant buffer")
                .hint("bind each of its members by name, or a buffer that holds its bytes"));
        }
        None => {
            let mut bytes = vec![0; room as usize];
            for member in &buffer.members {
                match bound.get(&member.name) {
                    Some(Bound::Numbers(values)) => write_member(&mut bytes, member, values),
                    Some(_) => Err("is a constant, and takes a number or a list of them".into()),
                    None if member.is_used => Err("is not bound".into()),
                    None => Ok(()),
                }
                .map_err(|problem| wrong(&member.name, &problem))?;
            }
            ConstantSource::Bytes(bytes.into())
        }
    };
    Ok(launch.constants(module, symbol, source))
}
