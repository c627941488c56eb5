//! The mnemonics of arithmetic operations in listings.

use super::{Alu, Comparison, FloatMode, FloatOp, IntOp, Round};
use crate::listing::lowercase;
use std::fmt;

fn suffixes(round: Round, flush: bool, saturate: bool) -> String {
    let round = match round {
        Round::Nearest => "",
        Round::Zero => ".rz",
        Round::Down => ".rm",
        Round::Up => ".rp",
    };
    format!("{round}{}{}", if flush { ".ftz" } else { "" }, if saturate { ".sat" } else { "" })
}

fn float_name(op: FloatOp, mode: FloatMode) -> String {
    let negations = match (mode.negates_product, mode.negates_addend) {
        (false, false) => "",
        (true, false) => ".negmul",
        (false, true) => ".negadd",
        (true, true) => ".neg",
    };
    format!("{}{negations}{}", lowercase(op), suffixes(mode.round, mode.flush, mode.saturate))
}

impl fmt::Display for Alu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |signed: bool| if signed { 's' } else { 'u' };
        match *self {
            Self::Mov => f.write_str("mov"),
            Self::Select => f.write_str("sel"),
            Self::Int(IntOp::Extend(bits), signed) => write!(f, "extend.{}{bits}", sign(signed)),
            Self::Int(op, signed) => write!(f, "{}.{}32", lowercase(op), sign(signed)),
            Self::Long(op, signed) => write!(f, "{}.{}64", lowercase(op), sign(signed)),
            Self::Single(op, mode) => write!(f, "{}.f32", float_name(op, mode)),
            Self::Double(op, mode) => write!(f, "{}.f64", float_name(op, mode)),
            Self::Half(half) => {
                let suffixes = suffixes(Round::Nearest, half.flush, half.saturate);
                let ty = if half.is_pair { "f16x2" } else { "f16" };
                write!(f, "{}{suffixes}.{ty}", lowercase(half.op))
            }
            Self::ShuffleInRange(mode) => write!(f, "inrange.{}", lowercase(mode)),
            Self::Convert(cvt) => {
                let whole = if cvt.integral { ".int" } else { "" };
                write!(
                    f,
                    "cvt{whole}{}.{}.{}",
                    suffixes(cvt.round, cvt.flush, cvt.saturate),
                    cvt.to,
                    cvt.from
                )
            }
            Self::Compare(comparison, ty, flush) => {
                let mut names = Comparison::ORDERED.iter().chain(&Comparison::FLOAT);
                let name =
                    names.find(|(_, known)| *known == comparison).map_or("", |(name, _)| name);
                write!(f, "setp.{name}{}.{ty}", suffixes(Round::Nearest, flush, false))
            }
            Self::Classify(test, ty) => write!(f, "testp.{}.{ty}", lowercase(test)),
            Self::Video(video) => {
                write!(f, "v{}", lowercase(video.op).split([' ', '(']).next().unwrap_or_default())
            }
            Self::COPY_PREDICATE => f.write_str("mov.pred"),
            Self::NOT_PREDICATE => f.write_str("not.pred"),
            Self::AND_PREDICATES => f.write_str("and.pred"),
            Self::OR_PREDICATES => f.write_str("or.pred"),
            Self::XOR_PREDICATES => f.write_str("xor.pred"),
            Self::Logic(table) => write!(f, "logic.{table:04b}.pred"),
        }
    }
}
