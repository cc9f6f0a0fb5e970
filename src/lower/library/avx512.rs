//! The instructions of AVX-512 that take floats apart and estimate roots, which LLVM offers only
//! for particular vector types.
//!
//! The library calls a declared function for one lane. The vectoriser writes the instruction for as
//! many as it has, and [`expand_scalars`] does so where a call is the same for all lanes.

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

const PREFIX: &str = "spirl.avx512.";

impl Avx512 {
    pub(super) fn apply<const N: usize>(self, operands: [Expr<'_>; N]) -> Expr<'_> {
        let (first, body) = (operands[0], operands[0].body);
        let ty = first.ty().function(&operands.map(Expr::ty), false);
        let callee = body.ir.declare(&format!("{PREFIX}{self:?}.f{}", first.width()), ty);
        for name in ["memory", "nounwind", "speculatable", "willreturn"] {
            callee.add_attribute(AttributePlace::Function, body.context().attribute(name, 0));
        }
        first.with(body.ir.call(callee, &operands.map(|each| each.value)))
    }

    /// The instruction that a value is a call of.
    pub fn of(value: Value<'_>) -> Option<Self> {
        Self::declared_as((value.opcode() == Some(Opcode::Call)).then(|| value.callee())?)
    }

    fn declared_as(function: Value<'_>) -> Option<Self> {
        let name = function.name();
        let (name, _) = name.strip_prefix(PREFIX)?.split_once('.')?;
        INTRINSICS.map(|row| row.0).into_iter().find(|each| format!("{each:?}") == name)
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

/// Writes the instruction for each call that is left.
pub(super) fn expand_scalars(module: &Module<'_>) {
    let ir = Builder::new(module.context);
    for function in module.functions().collect::<Vec<_>>() {
        let Some(instruction) = Avx512::declared_as(function) else { continue };
        for call in function.users().collect::<Vec<_>>() {
            ir.before(call);
            call.replace_uses(instruction.emit(&ir, &call.arguments().collect::<Vec<_>>()));
            call.erase();
        }
        function.erase_function();
    }
}
