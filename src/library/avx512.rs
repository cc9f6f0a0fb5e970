//! The instructions of AVX-512 that take floats apart and estimate roots, which LLVM offers only
//! for particular vector types.
//!
//! The library calls a declared function for one lane. The vectoriser writes the instruction for as
//! many as it has.

use super::Expr;
use crate::llvm::{AttributePlace, Builder, Module, Opcode, Value};

/// An instruction that works on each lane of floats or doubles alike at every width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Avx512 {
    /// `x 2^⌊y⌋`.
    Scale,
    /// `⌊log₂ |x|⌋`.
    Exponent,
    /// The significand in [1, 2); 1 for zero and infinity, and NaN below zero.
    Significand,
    /// `x - ⌊x⌋`; 0 for infinity.
    Fraction,
    /// `1 / √x` within 2⁻¹⁴.
    InverseRoot,
}

/// Each instruction's intrinsic and its immediate operand.
const INTRINSICS: [(Avx512, &str, Option<i32>); 5] = [
    (Avx512::Scale, "mask.scalef", None),
    (Avx512::Exponent, "mask.getexp", None),
    (Avx512::Significand, "mask.getmant", Some(0b1100)),
    (Avx512::Fraction, "mask.reduce", Some(0b1001)),
    (Avx512::InverseRoot, "rsqrt14", None),
];

/// The functions that stand for the instructions in one module: for each, that of floats and that of doubles.
#[derive(Clone, Copy)]
pub(crate) struct Avx512Functions<'c>([[Value<'c>; 2]; INTRINSICS.len()]);

impl<'c> Avx512Functions<'c> {
    pub(super) fn declare(module: &Module<'c>) -> Self {
        let context = module.context;
        let declare = |instruction: Avx512, name: &str, bits| {
            let (float, arity) =
                (context.float(bits), if instruction == Avx512::Scale { 2 } else { 1 });
            let ty = float.function(&vec![float; arity], false);
            let function = module.add_function(&format!("spirl.avx512.{name}.f{bits}"), ty);
            for name in ["memory", "nounwind", "speculatable", "willreturn"] {
                function.add_attribute(AttributePlace::Function, context.attribute(name, 0));
            }
            function
        };
        Self(
            INTRINSICS.map(|(instruction, name, _)| {
                [32, 64].map(|bits| declare(instruction, name, bits))
            }),
        )
    }

    /// The instruction that a value is a call of.
    pub fn called_by(&self, value: Value<'c>) -> Option<Avx512> {
        let callee = (value.opcode() == Some(Opcode::Call)).then(|| value.callee())?;
        let row = self.0.iter().position(|functions| functions.contains(&callee))?;
        Some(INTRINSICS[row].0)
    }
}

impl Avx512 {
    pub(super) fn apply<const N: usize>(self, operands: [Expr<'_>; N]) -> Expr<'_> {
        let (first, body) = (operands[0], operands[0].body);
        let functions = body.features.avx512.expect("the caller has asked for it");
        let [single, double] = functions.0[self as usize];
        first.with(
            body.ir.call(first.by_precision(single, double), &operands.map(|each| each.value)),
        )
    }

    /// Writes the instruction for scalars, or for vectors of any length.
    pub fn emit<'c>(self, ir: &Builder<'c>, operands: &[Value<'c>]) -> Value<'c> {
        let ty = operands[0].ty();
        let Some(length) = ty.lanes() else {
            let vectors: Vec<_> = operands.iter().map(|&scalar| ir.splat(scalar, 2)).collect();
            return ir.extract(self.emit(ir, &vectors), 0);
        };
        let bits = ty.bits().expect("the operands are floats");
        let whole = length.next_power_of_two().clamp(128 / bits, 512 / bits);
        if length == whole {
            return self.emit_register(ir, operands, bits, length);
        }
        // Too short a vector is padded, and too long a one is halved.
        let half = if length < whole { whole } else { length.next_power_of_two() / 2 };
        let part = |from: u32| {
            let picks: Vec<_> = (from..from + half).map(|lane| lane % length).collect();
            let parts: Vec<_> = operands.iter().map(|&all| ir.shuffle(all, all, &picks)).collect();
            self.emit(ir, &parts)
        };
        let low = part(0);
        let high = if length > half { part(half) } else { low };
        ir.shuffle(low, high, &(0..length).collect::<Vec<_>>())
    }

    fn emit_register<'c>(
        self,
        ir: &Builder<'c>,
        operands: &[Value<'c>],
        bits: u32,
        length: u32,
    ) -> Value<'c> {
        const CURRENT_ROUNDING: i32 = 4;
        let (_, name, immediate) = INTRINSICS[self as usize];
        let (context, size) = (ir.context, bits * length);
        let mut arguments = operands.to_vec();
        arguments.extend(immediate.map(|immediate| context.i32(immediate)));
        arguments.extend([operands[0].ty().zero(), context.int(length.max(8)).all_ones()]);
        arguments.extend(
            (size == 512 && self != Self::InverseRoot).then(|| context.i32(CURRENT_ROUNDING)),
        );
        let kind = if bits == 32 { "ps" } else { "pd" };
        ir.intrinsic(&format!("llvm.x86.avx512.{name}.{kind}.{size}"), &[], &arguments)
    }
}
