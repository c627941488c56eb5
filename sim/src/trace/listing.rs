//! A listing as a machine program, so that the same SM can time it.

use super::{Instruction, MemorySpace, Operation};
use crate::base::{Error, MAX_REGISTERS, Result};
use fermisim_isa::alu::AtomicOp;
use fermisim_isa::machine::{
    Access, Barrier, Branch, Caching, Class, Kernel, Op, Opcode, Operand, Origin, Reg, Space,
};
use fermisim_isa::texture::{Geometry, Texture};
use fermisim_isa::{Diagnostic, Feature, Features, Position, Problem};

impl MemorySpace {
    pub(crate) fn of(space: Space) -> Self {
        match space {
            Space::Global => Self::Global,
            Space::Shared => Self::Shared,
            Space::Local | Space::Frame | Space::Outgoing => Self::Local,
            Space::Const => Self::Constant,
            Space::Param => Self::Parameter,
            Space::Generic => Self::Generic,
        }
    }

    pub(crate) fn in_machine(self) -> Space {
        match self {
            Self::Global => Space::Global,
            Self::Shared => Space::Shared,
            Self::Local => Space::Local,
            Self::Constant => Space::Const,
            Self::Parameter => Space::Param,
            Self::Generic => Space::Generic,
        }
    }
}

impl Operation {
    /// The feature that it needs, if it needs one, and that feature's name.
    fn needs(self) -> Option<(Feature, &'static str)> {
        Some(match self {
            Self::Double => (Feature::Doubles, "double precision"),
            Self::Atomic(MemorySpace::Shared, 8) => {
                (Feature::WideSharedAtomics, "64-bit shared atomics")
            }
            Self::Atomic(MemorySpace::Shared, _) => (Feature::SharedAtomics, "shared atomics"),
            Self::Atomic(_, 8) => (Feature::WideGlobalAtomics, "64-bit global atomics"),
            Self::Atomic(..) => (Feature::GlobalAtomics, "global atomics"),
            _ => return None,
        })
    }

    fn opcode(self) -> Opcode {
        let access =
            |space: MemorySpace, bytes: u8| Access { bytes, ..Access::word(space.in_machine(), 0) };
        match self {
            Self::Simple => Opcode::Step(Class::Simple),
            Self::Multiply => Opcode::Step(Class::Multiply),
            Self::Integer => Opcode::Step(Class::Integer),
            Self::Transcendental => Opcode::Step(Class::Transcendental),
            Self::Double => Opcode::Step(Class::Double),
            Self::Branch => Opcode::Branch(Branch { target: 0, reconverge: None, inverted: false }),
            Self::Barrier => Opcode::Barrier(Barrier::Sync),
            Self::Fence => Opcode::Fence { device_wide: true },
            Self::Exit => Opcode::Exit,
            Self::Load(space, bytes) => Opcode::Load(access(space, bytes)),
            Self::LoadFromL2(space, bytes) => {
                Opcode::Load(Access { caching: Caching::SkipL1, ..access(space, bytes) })
            }
            Self::Store(space, bytes) => Opcode::Store(access(space, bytes)),
            Self::Atomic(space, bytes) => Opcode::Atomic(access(space, bytes), AtomicOp::Add),
            Self::Texture => Opcode::Texture(Texture::Fetch {
                geometry: Geometry::LINE,
                float_coordinates: false,
            }),
        }
    }
}

pub struct CompiledListing {
    pub kernel: Kernel,
    /// A line for each instruction, for messages to point into.
    pub text: String,
    /// Why the device cannot run it, if it cannot: the newest of the features that it lacks.
    pub refusal: Option<Diagnostic>,
}

pub fn compile_listing(
    name: &str,
    listing: &[Instruction],
    features: Features,
) -> Result<CompiledListing> {
    // The highest numbers share their registers with the lowest.
    let register = |&number: &u8| Reg(Reg::PREDICATES + u32::from(number) % MAX_REGISTERS);
    let mut kernel = Kernel { name: name.to_owned(), is_listing: true, ..Kernel::default() };
    let (mut text, mut refusal, mut newest_lacking) = (String::new(), None, None);
    for (line, instruction) in (1..).zip(listing) {
        if instruction
            .operation
            .access()
            .is_some_and(|(_, bytes)| !matches!(bytes, 1 | 2 | 4 | 8 | 16))
        {
            return Err(Error::input("the trace is corrupt: an access has an impossible size"));
        }
        let origin = Origin { position: Position { line, column: 1 }, ..Origin::default() };
        let opcode = instruction.operation.opcode();
        // Only a barrier's and an address's operands mean anything; the rest are there to wait for.
        let reads = instruction.reads.iter().take(8).map(|number| Operand::Reg(register(number)));
        let (dst, src) = (
            instruction.writes.iter().take(4).map(register).collect(),
            [Operand::ZERO; 3].into_iter().chain(reads).collect(),
        );
        kernel.ops.push(Op { opcode, guard: None, dst, src, origin, serial: None });

        if let Some((feature, what)) = instruction.operation.needs() {
            let needs = feature.since();
            kernel.needs = kernel.needs.max(needs);
            if !features.has(feature) && Some(needs) > newest_lacking {
                let message = format!("the trace's use of {what} needs compute capability {needs}");
                let diagnostic = Diagnostic::new(message).at(origin.position);
                refusal = Some(Diagnostic { problem: Problem::Needs(feature), ..diagnostic });
                newest_lacking = Some(needs);
            }
        }
        let name = if instruction.name.is_empty() {
            opcode.to_string()
        } else {
            instruction.name.replace(char::is_control, " ")
        };
        let source = if instruction.line == 0 {
            String::new()
        } else {
            format!(" (source line {})", instruction.line)
        };
        text += &format!("pc {:#x} {name}{source}\n", instruction.pc);
    }
    let used = kernel.ops.iter().flat_map(|op| op.reads().chain(op.dst.iter().copied()));
    kernel.registers = used.map(|reg| reg.0 + 1 - Reg::PREDICATES).max().unwrap_or(1);
    Ok(CompiledListing { kernel, text, refusal })
}
