//! The text form of machine operations, for `inspect`.

use crate::machine::{
    Access, Caching, Class, Exchange, Op, Opcode, Operand, Reg, Special, Uniform,
};
use std::fmt;

const AXES: [char; 3] = ['x', 'y', 'z'];

pub(crate) fn lowercase(name: impl fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.checked_sub(Self::PREDICATES) {
            Some(number) => write!(f, "r{number}"),
            None => write!(f, "p{}", self.0),
        }
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Reg(reg) => reg.fmt(f),
            Self::Imm(value) if (value as i32).unsigned_abs() < 1 << 16 => (value as i32).fmt(f),
            Self::Imm(value) => write!(f, "{value:#x}"),
            Self::Uniform(Uniform::Param(offset)) => write!(f, "param[{offset}]"),
            Self::Uniform(Uniform::Const(offset)) => write!(f, "const[{offset}]"),
            Self::Uniform(Uniform::BlockSize(axis)) => write!(f, "ntid.{}", AXES[axis as usize]),
            Self::Uniform(Uniform::GridSize(axis)) => write!(f, "nctaid.{}", AXES[axis as usize]),
            Self::Uniform(Uniform::GlobalOffset(axis)) => write!(f, "envreg{}", 3 + axis),
            Self::Uniform(Uniform::GridBarrier { high }) => {
                write!(f, "envreg{}", 2 - u8::from(high))
            }
            Self::Uniform(other) => f.write_str(&lowercase(other)),
        }
    }
}

fn memory_mnemonic(name: &str, access: Access) -> String {
    let caching = match access.caching {
        Caching::Default => "",
        Caching::SkipL1 => ".cg",
        Caching::Volatile => ".volatile",
    };
    let kind = if access.signed { 's' } else { 'b' };
    format!("{name}.{}{caching}.{kind}{}", lowercase(access.space), u32::from(access.bytes) * 8)
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Alu(alu) | Self::SharedOperand(_, alu, _) => alu.fmt(f),
            Self::Step(Class::Control) => f.write_str("ssy"),
            Self::Step(class) => write!(f, "step.{}", lowercase(class)),
            Self::Special(Special::Thread(axis)) => write!(f, "read.tid.{}", AXES[axis as usize]),
            Self::Special(Special::Block(axis)) => write!(f, "read.ctaid.{}", AXES[axis as usize]),
            Self::Special(other) => write!(f, "read.{}", lowercase(other)),
            Self::Load(access) => f.write_str(&memory_mnemonic("ld", access)),
            Self::Store(access) => f.write_str(&memory_mnemonic("st", access)),
            Self::Atomic(access, op) => {
                f.write_str(&memory_mnemonic(&format!("atom.{}", lowercase(op)), access))
            }
            Self::Texture(texture) => texture.fmt(f),
            Self::Vote(vote) => write!(f, "vote.{}", lowercase(vote)),
            Self::Exchange(Exchange::Shuffle(mode)) => write!(f, "shfl.{}", lowercase(mode)),
            Self::Exchange(Exchange::MatchAny) => f.write_str("match.any"),
            Self::Exchange(Exchange::MatchAll) => f.write_str("match.all"),
            Self::Exchange(Exchange::Sync) => f.write_str("bar.warp"),
            Self::Barrier(barrier) => write!(f, "bar.{}", lowercase(barrier)),
            Self::Fence { device_wide: true } => f.write_str("membar.gl"),
            Self::Fence { device_wide: false } => f.write_str("membar.cta"),
            Self::Branch(branch) => {
                write!(f, "bra {}", branch.target)?;
                branch.reconverge.map_or(Ok(()), |at| write!(f, " (reconverge at {at})"))
            }
            Self::Call { target: Some(target), .. } => write!(f, "call {target}"),
            Self::Call { target: None, .. } => f.write_str("call"),
            Self::Return | Self::Exit | Self::Trap | Self::Nop => f.write_str(&lowercase(self)),
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(guard) = self.guard {
            write!(f, "@{}{} ", if guard.negated { "!" } else { "" }, guard.predicate)?;
        }
        let mut sources: Vec<String> = self.src.iter().map(Operand::to_string).collect();
        if let Opcode::SharedOperand(access, _, position) = self.opcode {
            let base = sources.remove(0);
            sources[usize::from(position)] = format!("shared[{base}{:+}]", access.offset);
        } else if let Some(access) = self.opcode.access() {
            let base: Vec<String> = sources.drain(..access.address_words()).collect();
            sources.insert(0, format!("[{}{:+}]", base.join(":"), access.offset));
        }
        let operands: Vec<String> = self.dst.iter().map(Reg::to_string).chain(sources).collect();
        write!(
            f,
            "{}{}{}",
            self.opcode,
            if operands.is_empty() { "" } else { " " },
            operands.join(", ")
        )
    }
}
