//! Which code lowers which instruction.

use super::builder::Label;
use super::decode::Decoder;
use super::{Lowering, lacking};
use crate::diagnostic::{Diagnostic, Result, did_you_mean};
use crate::machine::{Guard, Origin};
use crate::passes::too_large;
use crate::ptx::ast::{Expr, Instruction, Statement};
use crate::{Feature, Type, limits};

type Handler = for<'m> fn(&mut Lowering<'m>, &mut Decoder<'m>) -> Result<()>;

const HANDLERS: &[(&[&str], Handler)] = &[
    (&["mov"], |l, d| l.mov(d)),
    (&["ld", "ldu"], |l, d| l.load(d)),
    (&["st"], |l, d| l.store(d)),
    (&["add", "sub", "mul", "mad", "div", "abs", "neg", "min", "max"], |l, d| {
        match d.has_float_type() {
            true => l.floating(d),
            false => l.arithmetic(d),
        }
    }),
    (&["addc", "subc", "madc", "mul24", "mad24", "sad", "rem"], |l, d| l.arithmetic(d)),
    (&["fma", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2"], |l, d| l.floating(d)),
    (&["copysign"], |l, d| l.copysign(d)),
    (&["testp"], |l, d| l.classify(d)),
    (&["set", "setp"], |l, d| l.comparison(d)),
    (&["selp", "slct"], |l, d| l.selection(d)),
    (&["and", "or", "xor", "not", "cnot"], |l, d| l.logic(d)),
    (&["shl", "shr"], |l, d| l.shift(d)),
    (&["shf", "prmt", "lop3"], |l, d| l.three_words(d)),
    (&["popc", "clz", "bfind", "brev", "bfe", "bfi"], |l, d| l.bit_field(d)),
    (&["cvt"], |l, d| l.convert(d)),
    (&["cvta", "isspacep"], |l, d| l.convert_address(d)),
    (&["atom", "red"], |l, d| l.atomic(d)),
    (&["prefetch", "prefetchu"], |l, d| l.prefetch(d)),
    (&["bra", "brx"], |l, d| l.branch(d)),
    (&["call"], |l, d| l.call(d)),
    (&["ret", "exit", "trap", "brkpt", "pmevent"], |l, d| l.simple_control(d)),
    (&["bar", "barrier"], |l, d| l.barrier(d)),
    (&["membar", "fence"], |l, d| l.fence(d)),
    (&["vote", "activemask"], |l, d| l.vote(d)),
    (&["shfl"], |l, d| l.shuffle(d)),
    (&["match"], |l, d| l.match_lanes(d)),
    (&["tex", "tld4", "txq", "suld", "sust", "sured", "suq"], |l, d| l.texture(d)),
    (&["vadd", "vsub", "vabsdiff", "vmin", "vmax", "vshl", "vshr", "vmad", "vset"], |l, d| {
        l.video(d)
    }),
];

/// The opcodes and types of later chips that no board has. They have no handlers, and are listed
/// so that the error can name the capability that has them.
const LATER: &[(&[&str], Feature, &str)] = &[
    (
        &["vadd2", "vsub2", "vavrg2", "vabsdiff2", "vmin2", "vmax2", "vset2"],
        Feature::SimdVideo,
        "SIMD video",
    ),
    (
        &["vadd4", "vsub4", "vavrg4", "vabsdiff4", "vmin4", "vmax4", "vset4"],
        Feature::SimdVideo,
        "SIMD video",
    ),
    (&["2dms", "a2dms"], Feature::MultiSampleTextures, "multi-sample textures"),
    (&["dp2a", "dp4a"], Feature::DotProducts, "dot products"),
    (&["nanosleep"], Feature::Sleep, "sleeping"),
    (&["wmma", "mma"], Feature::TensorCores, "tensor cores"),
    (&["tanh"], Feature::Tanh, "hardware tanh"),
    (&["redux"], Feature::WarpReduction, "warp reduction"),
    (&["cp", "mbarrier"], Feature::AsynchronousCopies, "asynchronous copies"),
    (&["bf16", "bf16x2"], Feature::Bfloat16, "bfloat16"),
];

impl<'m> Lowering<'m> {
    /// Lowers the statements of the function just entered. Its `ret`s lead to what comes next.
    pub(super) fn body(&mut self) -> Result<()> {
        let (source, first_label, end) = {
            let activation = self.activation();
            (activation.source, activation.first_label, activation.end)
        };
        for statement in source.body.iter().flatten() {
            self.work += usize::from(!matches!(statement, Statement::Mark(_)));
            if self.work.max(self.code.operations) > 2 * limits::KERNEL_OPERATIONS {
                return Err(too_large());
            }
            match statement {
                Statement::Label(number) => {
                    self.code.place(Label(first_label.0 + *number as u32));
                    self.note_label();
                }
                Statement::Mark(mark) => self.note_mark(mark),
                Statement::Instruction(instruction) => {
                    self.instruction(instruction)
                        .map_err(|error| error.at(instruction.origin.position))?;
                }
                declaration => self.declare(declaration)?,
            }
        }
        self.code.guard = None;
        self.code.place(end);
        self.note_label();
        self.complete_marks();
        Ok(())
    }

    fn instruction(&mut self, instruction: &'m Instruction) -> Result<()> {
        self.instructions += 1;
        self.note_instruction();
        self.code.origin = Origin { instance: self.instructions, ..instruction.origin };
        let mut decoder = Decoder::new(instruction, self.demote_doubles);
        let Decoder { mnemonic, opcode, .. } = decoder;
        for &(words, feature, what) in LATER {
            if mnemonic.split('.').any(|part| words.contains(&part)) && !self.features.has(feature)
            {
                return Err(lacking(feature, self.features, mnemonic, what));
            }
        }
        if decoder.has("f64") && self.demote_doubles {
            self.first_demotion.get_or_insert(instruction.origin.position);
        } else if decoder.has("f64") {
            self.require(Feature::Doubles, mnemonic, "double precision");
        }
        let (_, handler) =
            HANDLERS.iter().find(|(opcodes, _)| opcodes.contains(&opcode)).ok_or_else(|| {
                Diagnostic::new(format!("`{mnemonic}` is not an instruction of these chips"))
                    .help(did_you_mean(opcode, HANDLERS.iter().flat_map(|(opcodes, _)| *opcodes)))
                    .hint("the instructions of PTX 1.0 to 3.x are supported")
            })?;
        self.code.guard = match &instruction.guard {
            Some(Expr::Not(name)) => {
                Some(Guard { predicate: self.register(name, Type::Pred)?, negated: true })
            }
            Some(Expr::Name(name)) => {
                Some(Guard { predicate: self.register(name, Type::Pred)?, negated: false })
            }
            _ => None,
        };
        match decoder.is_half_arithmetic() {
            true => self.half_arithmetic(&mut decoder)?,
            false => handler(self, &mut decoder)?,
        }
        decoder.finish()
    }
}
