//! Shifts that LLVM would give another value than the hardware does.

use super::builder::{Builder, opaque};
use super::module::IrInstruction;
use super::syntax::{integer_bits, value_of};

/// The hardware shifts every bit out if the count is the width or more, and `(1 << n) - 1` counts
/// on that. Where LLVM finds such a count to be a constant, it drops the code that uses the result.
pub fn define_beyond_width(shift: &IrInstruction, code: &mut Builder<'_, '_>) -> Option<String> {
    if !matches!(shift.opcode(), "shl" | "lshr" | "ashr") {
        return None;
    }
    let (ty, value, count) = shift.binary()?;
    let bits = integer_bits(ty)?;
    if count.parse::<u32>().is_ok_and(|count| count < bits) {
        return None;
    }
    let is_beyond = code.value(format!("icmp uge {ty} {count}, {bits}"));
    let is_known = code.is_constant("i1", &is_beyond);
    let is_emptied = code.value(format!("select i1 {is_known}, i1 {is_beyond}, i1 false"));
    let fill = match shift.opcode() {
        "ashr" => code.value(format!("ashr {ty} {value}, {}", bits - 1)),
        _ => "0".to_owned(),
    };
    let shifted = code.value(shift.text.clone());
    Some(format!("select i1 {is_emptied}, {ty} {fill}, {ty} {shifted}"))
}

/// Some back ends make an unsigned `bfe` of `(x & -16) >> 4`, which loses the sign. They leave
/// alone a shift that is written in PTX.
pub fn keep_sign(shift: &IrInstruction, code: &mut Builder<'_, '_>) -> Option<String> {
    let (ty, value, count) = (shift.opcode() == "ashr").then(|| shift.binary())??;
    // A packed bit-field can have an odd width, which the back end makes 32 or 64.
    let (bits @ 17..=64, count) = (integer_bits(ty)?, count.parse::<u32>().ok()?) else {
        return None;
    };
    // The back end moves a mask past a change of width.
    let mut source = code.definition(value)?;
    while matches!(source.opcode(), "sext" | "trunc") {
        source = code.definition(value_of(source.text.rsplit_once(" to ")?.0))?;
    }
    let (_, _, mask) = (source.opcode() == "and").then(|| source.binary())??;
    if !mask.starts_with('-') {
        return None;
    }
    let wide_bits = bits.next_power_of_two();
    let (wide, ptx) = (format!("i{wide_bits}"), format!("shr.s{wide_bits} $0, $1, {count};"));
    if bits == wide_bits {
        return Some(opaque(&ptx, ty, ty, value));
    }
    let extended = code.value(format!("sext {ty} {value} to {wide}"));
    let shifted = code.value(opaque(&ptx, &wide, &wide, &extended));
    Some(format!("trunc {wide} {shifted} to {ty}"))
}
