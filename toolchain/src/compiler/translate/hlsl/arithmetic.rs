//! What each operation on values is in OpenCL C. In a formula, `A`, `B`, `C` and `D` are the operands.

use super::function::Function;
use super::memory::{from_words, to_words};
use super::module::Operands;
use super::shapes::Shape;
use crate::Result;
use rspirv::dr::Instruction;
use rspirv::spirv::{Decoration, GlslStd450Op, Op};

/// For one scalar of the result. Where SPIR-V leaves a result open, or glslang has chosen the operation
/// of GLSL, this is Direct3D's.
fn formula(opcode: Op) -> Option<&'static str> {
    Some(match opcode {
        Op::IAdd | Op::FAdd => "A + B",
        Op::ISub | Op::FSub => "A - B",
        Op::IMul | Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => "A * B",
        Op::FDiv => "A / B",
        Op::UDiv => "B ? A / B : ~0u",
        Op::UMod => "B ? A % B : ~0u",
        Op::SDiv => "B ? (int)A / (int)B : -1",
        Op::SMod | Op::SRem => "B ? (int)A % (int)B : -1",
        Op::FMod | Op::FRem => "fmod(A, B)",
        Op::SNegate | Op::FNegate => "-A",
        Op::ShiftLeftLogical => "A << B",
        Op::ShiftRightLogical => "A >> B",
        Op::ShiftRightArithmetic => "(int)A >> B",
        Op::BitwiseAnd | Op::LogicalAnd => "A & B",
        Op::BitwiseOr | Op::LogicalOr => "A | B",
        Op::BitwiseXor => "A ^ B",
        Op::Not => "~A",
        Op::LogicalNot => "!A",
        Op::BitCount => "popcount(A)",
        Op::BitReverse => "__builtin_bitreverse32(A)",
        Op::IEqual | Op::FOrdEqual | Op::LogicalEqual => "A == B",
        Op::INotEqual | Op::FOrdNotEqual | Op::FUnordNotEqual | Op::LogicalNotEqual => "A != B",
        Op::ULessThan | Op::FOrdLessThan => "A < B",
        Op::ULessThanEqual | Op::FOrdLessThanEqual => "A <= B",
        Op::UGreaterThan | Op::FOrdGreaterThan => "A > B",
        Op::UGreaterThanEqual | Op::FOrdGreaterThanEqual => "A >= B",
        Op::SLessThan => "(int)A < (int)B",
        Op::SLessThanEqual => "(int)A <= (int)B",
        Op::SGreaterThan => "(int)A > (int)B",
        Op::SGreaterThanEqual => "(int)A >= (int)B",
        Op::IsNan => "isnan(A)",
        Op::IsInf => "isinf(A)",
        Op::Select => "A ? B : C",
        Op::ConvertFToU => "convert_uint_sat(A)",
        Op::ConvertFToS => "convert_int_sat(A)",
        Op::ConvertSToF => "(int)A",
        Op::ConvertUToF | Op::FConvert => "A",
        _ => return None,
    })
}

/// The same for the intrinsic functions. Direct3D's are the hardware's approximations.
fn function_formula(function: GlslStd450Op) -> Option<&'static str> {
    use GlslStd450Op::*;
    Some(match function {
        Round | RoundEven => "rint(A)",
        Trunc => "trunc(A)",
        Floor => "floor(A)",
        Ceil => "ceil(A)",
        Fract => "A - floor(A)",
        FAbs => "fabs(A)",
        SAbs => "abs((int)A)",
        FSign => "(A > 0) - (A < 0)",
        SSign => "((int)A > 0) - ((int)A < 0)",
        Radians => "radians(A)",
        Degrees => "degrees(A)",
        Sin => "native_sin(A)",
        Cos => "native_cos(A)",
        Tan => "native_sin(A) / native_cos(A)",
        Asin => "asin(A)",
        Acos => "acos(A)",
        Atan => "atan(A)",
        Atan2 => "atan2(A, B)",
        Sinh => "sinh(A)",
        Cosh => "cosh(A)",
        Tanh => "tanh(A)",
        // Microsoft's compiler multiplies for a square, which makes it right for a negative base.
        Pow => "__builtin_constant_p(B) && B == 2 ? A * A : native_exp2(B * native_log2(A))",
        Exp => "native_exp(A)",
        Exp2 => "native_exp2(A)",
        Log => "native_log(A)",
        Log2 => "native_log2(A)",
        Ldexp => "A * native_exp2((float)B)",
        Sqrt => "sqrt(A)",
        InverseSqrt => "native_rsqrt(A)",
        FMin | NMin => "fmin(A, B)",
        FMax | NMax => "fmax(A, B)",
        UMin => "min(A, B)",
        UMax => "max(A, B)",
        SMin => "min((int)A, (int)B)",
        SMax => "max((int)A, (int)B)",
        FClamp | NClamp => "fmin(fmax(A, B), C)",
        UClamp => "min(max(A, B), C)",
        SClamp => "min(max((int)A, (int)B), (int)C)",
        FMix => "A + C * (B - A)",
        Step => "B >= A",
        SmoothStep => {
            "({ float t = fmin(fmax((C - A) / (B - A), 0.0f), 1.0f); t * t * (3 - 2 * t); })"
        }
        // `spirv-opt` makes one of any product and sum. Only a board that can fuse them should.
        Fma => "(A * B + C)",
        FindILsb => "A ? 31 - clz(A & -A) : ~0u",
        FindUMsb => "31 - clz(A)",
        FindSMsb => "31 - clz((int)A < 0 ? ~A : A)",
        _ => return None,
    })
}

/// `formula` for each of `count` scalars. An operand of one scalar serves for all.
fn apply(formula: &str, operands: &[Vec<String>], count: usize) -> Vec<String> {
    let fill = |index: usize| {
        let piece = |letter: char| match operands.get((letter as usize).wrapping_sub('A' as usize))
        {
            Some(operand) => operand[index % operand.len()].clone(),
            None => letter.into(),
        };
        format!("({})", formula.chars().map(piece).collect::<String>())
    };
    (0..count).map(fill).collect()
}

fn dot<'s>(
    a: impl IntoIterator<Item = &'s String>,
    b: impl IntoIterator<Item = &'s String>,
) -> String {
    let products: Vec<String> = a.into_iter().zip(b).map(|(a, b)| format!("{a} * {b}")).collect();
    format!("({})", products.join(" + "))
}

/// The product of matrices that are stored by columns, of which the first has so many `rows`.
fn product(left: &[String], right: &[String], rows: usize) -> Vec<String> {
    let columns = right.chunks(left.len() / rows);
    columns
        .flat_map(|column| (0..rows).map(move |row| dot(left[row..].iter().step_by(rows), column)))
        .collect()
}

fn determinant(matrix: &[String]) -> String {
    let side = matrix.len().isqrt();
    let term = |column: usize| {
        let minor: Vec<String> = (side..matrix.len())
            .filter(|at| at % side != column)
            .map(|at| matrix[at].clone())
            .collect();
        format!(" {} {} * {}", ["+", "-"][column % 2], matrix[column], determinant(&minor))
    };
    if side == 1 {
        matrix[0].clone()
    } else {
        format!("({})", (0..side).map(term).collect::<String>())
    }
}

impl Function<'_> {
    fn operands(&mut self, it: &Instruction, first: usize) -> Result<Vec<Vec<String>>> {
        it.words(first).into_iter().map(|id| self.scalars(id)).collect()
    }

    /// The result of an operation that only moves scalars about, or `None` for any other.
    pub fn rearrange(&mut self, it: &Instruction) -> Result<Option<Vec<String>>> {
        Ok(Some(match it.class.opcode {
            Op::CompositeConstruct => self.operands(it, 0)?.concat(),
            Op::CompositeExtract => {
                self.scalars(it.word(0))?[self.shape_of(it.word(0))?.part(&it.words(1))].to_vec()
            }
            Op::CompositeInsert => {
                let mut whole = self.scalars(it.word(1))?;
                whole.splice(self.result_shape(it)?.part(&it.words(2)), self.scalars(it.word(0))?);
                whole
            }
            Op::VectorShuffle => {
                let both = [self.scalars(it.word(0))?, self.scalars(it.word(1))?].concat();
                it.words(2)
                    .into_iter()
                    .map(|index| both.get(index as usize).unwrap_or(&both[0]).clone())
                    .collect()
            }
            Op::Transpose => {
                let (matrix, rows) =
                    (self.scalars(it.word(0))?, self.shape_of(it.word(0))?.part(&[0]).len());
                (0..rows).flat_map(|row| matrix[row..].iter().step_by(rows).cloned()).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The expressions for the result of any other operation.
    pub fn compute(&mut self, it: &Instruction) -> Result<Vec<String>> {
        if it.class.opcode == Op::ExtInst {
            return self.call(it);
        }
        let unknown = self.unsupported(format!("the operation {}", it.class.opname));
        let shape = it.result_type.and_then(|ty| self.module.shape(ty)).ok_or(unknown)?;
        let (count, operands) = (shape.scalars().len(), self.operands(it, 0)?);
        let is_precise = self
            .module
            .decoration(it.result_id.unwrap_or(0), None, Decoration::NoContraction)
            .is_some();
        Ok(match (it.class.opcode, &operands[..]) {
            (Op::FMul | Op::VectorTimesScalar, _)
                if is_precise && shape.words() as usize == count =>
            {
                let unfused = r#"({ float p; __asm__("mul.rn.ftz.f32 %0, %1, %2;" : "=f"(p) : "f"(A), "f"(B)); p; })"#;
                apply(unfused, &operands, count)
            }
            (opcode, _) if let Some(formula) = formula(opcode) => apply(formula, &operands, count),
            (Op::Bitcast, [from]) => {
                from_words(&shape, to_words(&self.shape_of(it.word(0))?, from))
            }
            (Op::Any, [all]) => vec![all.join(" | ")],
            (Op::All, [all]) => vec![all.join(" & ")],
            (Op::Dot, [a, b]) => vec![dot(a, b)],
            (Op::VectorTimesMatrix, [vector, matrix]) => product(vector, matrix, 1),
            (Op::MatrixTimesVector, [matrix, vector]) => product(matrix, vector, count),
            (Op::MatrixTimesMatrix, _) if !self.module.factors.contains(&it.word(1)) => {
                apply("A * B", &operands, count)
            }
            (Op::MatrixTimesMatrix | Op::OuterProduct, [left, right]) => {
                product(left, right, shape.part(&[0]).len())
            }
            (Op::VectorExtractDynamic, [vector, index]) => {
                let choices = vector
                    .iter()
                    .enumerate()
                    .map(|(at, scalar)| format!("{} == {at} ? {scalar} : ", index[0]));
                vec![choices.chain(["0".into()]).collect()]
            }
            (Op::VectorInsertDynamic, [vector, new, index]) => vector
                .iter()
                .enumerate()
                .map(|(at, old)| format!("{} == {at} ? {} : {old}", index[0], new[0]))
                .collect(),
            _ => return Err(self.unsupported(format!("the operation {}", it.class.opname))),
        })
    }

    fn call(&mut self, it: &Instruction) -> Result<Vec<String>> {
        use GlslStd450Op::*;
        let function =
            GlslStd450Op::from_u32(it.word(1)).ok_or_else(|| self.unsupported("this function"))?;
        if let Modf | Frexp | ModfStruct | FrexpStruct = function {
            return self.split_number(it, function);
        }
        let (shape, operands): (Shape, _) = (self.result_shape(it)?, self.operands(it, 2)?);
        let each = |formula: &str, operands: &[&[String]]| {
            let operands: Vec<Vec<String>> =
                operands.iter().map(|operand| operand.to_vec()).collect();
            apply(formula, &operands, operands[0].len())
        };
        Ok(match (function, &operands[..]) {
            (_, _) if let Some(formula) = function_formula(function) => {
                apply(formula, &operands, shape.scalars().len())
            }
            (Length, [a]) => vec![format!("sqrt{}", dot(a, a))],
            (Distance, [a, b]) => {
                let apart = each("A - B", &[a, b]);
                vec![format!("sqrt{}", dot(&apart, &apart))]
            }
            (Normalize, [a]) => each("A * native_rsqrt(B)", &[a, &[dot(a, a)]]),
            (Cross, [a, b]) => [(1, 2), (2, 0), (0, 1)]
                .map(|(i, j)| format!("{} * {} - {} * {}", a[i], b[j], a[j], b[i]))
                .into(),
            (Reflect, [ray, normal]) => each("A - 2 * C * B", &[ray, normal, &[dot(ray, normal)]]),
            (Refract, [ray, normal, ratio]) => {
                let formula = "({ float k = 1 - C * C * (1 - D * D); k < 0 ? 0 : C * A - (C * D + sqrt(k)) * B; })";
                each(formula, &[ray, normal, ratio, &[dot(ray, normal)]])
            }
            (FaceForward, [normal, ray, other]) => {
                each("B < 0 ? A : -A", &[normal, &[dot(ray, other)]])
            }
            (Determinant, [matrix]) => vec![determinant(matrix)],
            (PackHalf2x16, [pair]) => {
                vec![format!("__fermisim_half({}) | __fermisim_half({}) << 16", pair[0], pair[1])]
            }
            (UnpackHalf2x16, [word]) => [0, 1]
                .map(|half| {
                    format!("({{ uint both = {}; vload_half({half}, (half *)&both); }})", word[0])
                })
                .into(),
            (PackDouble2x32 | UnpackDouble2x32, [from]) => {
                from_words(&shape, to_words(&self.shape_of(it.word(2))?, from))
            }
            _ => return Err(self.unsupported(format!("the function {function:?}"))),
        })
    }

    /// `modf` and `frexp`, which give their second part through a pointer, or after the first.
    fn split_number(&mut self, it: &Instruction, function: GlslStd450Op) -> Result<Vec<String>> {
        let number = [self.scalars(it.word(2))?];
        let formulas = match function {
            GlslStd450Op::Modf | GlslStd450Op::ModfStruct => ["A - trunc(A)", "trunc(A)"],
            _ => ["({ int e; frexp(A, &e); })", "({ int e; frexp(A, &e); e; })"],
        };
        let [first, second] = formulas.map(|formula| apply(formula, &number, number[0].len()));
        if it.operands.len() < 4 {
            return Ok([first, second].concat());
        }
        let pointer = self.pointer(it.word(3))?;
        let ty = super::function::c_type(pointer.shape.scalars()[0].1);
        self.store_scalars(
            &pointer,
            &second.iter().map(|part| format!("(({ty}){part})")).collect::<Vec<_>>(),
        );
        Ok(first)
    }
}
