//! The intrinsics on floats that OpenCL.std lacks, or has in another form.

use spirv::{FPRoundingMode, Op, OpenclStd100Op};

use super::{Expansion, Intrinsic, limits};
use crate::builtin::Operation;
use crate::builtin::decode::{Instruction, Operand};
use crate::llvm::{FloatPredicate, IntPredicate, Opcode, Type, Value};
use crate::write::legalize::brain_floats::{is_brain_float, narrow, widen};
use crate::write::legalize::{builtins, width};
use crate::{Error, Result};

/// The fields of a float's bits.
#[derive(Clone, Copy)]
struct Fields {
    fraction_bits: u64,
    bias: u64,
}

impl Fields {
    fn of(value: Value<'_>) -> Self {
        let (fraction_bits, bias) = match width(value) {
            16 => (10, 15),
            32 => (23, 127),
            _ => (52, 1023),
        };
        Self { fraction_bits, bias }
    }

    /// The bits of infinity, which are those of the exponent.
    fn infinity(self) -> u64 {
        (2 * self.bias + 1) << self.fraction_bits
    }

    fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }
}

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn float(self, name: &str) -> Expansion<'c> {
        let (b, ty, context) = (self.b, self.result, self.it.context);
        let Some(&x) = self.arguments.first() else { return Ok(None) };
        if name == "convert.from.fp16" {
            return Ok(Some(b.cast(Opcode::FPExt, b.bitcast(x, context.float(16)), ty)));
        }
        if !x.ty().scalar().is_float() || is_brain_float(x.ty()) {
            return Ok(None);
        }
        Ok(Some(match name {
            "convert.to.fp16" => b.bitcast(b.cast(Opcode::FPTrunc, x, context.float(16)), ty),
            "canonicalize" => b.fmul(x, ty.const_float(1.0)),
            "lround" | "llround" => b.cast(Opcode::FPToSI, self.apply("round", &[x])?, ty),
            "lrint" | "llrint" => b.cast(Opcode::FPToSI, self.apply("rint", &[x])?, ty),
            "ldexp" | "powi" => self.apply(name, &[x, self.exponent(self.arguments[1])?])?,
            "minimum" | "minimumnum" | "maximum" | "maximumnum" => self.extreme(name)?,
            "fptosi.sat" | "fptoui.sat" => self.saturating_conversion(x, name == "fptosi.sat"),
            "fptrunc.round" => self.rounded_conversion(Op::FConvert, self.arguments[1])?,
            "is.fpclass" => self.is_in_classes(x, self.literal(1)),
            "frexp" => self.fraction_and_exponent(x),
            "sincos" => b.compose(ty, [self.apply("sin", &[x])?, self.apply("cos", &[x])?]),
            "sincospi" => b.compose(
                ty,
                [
                    self.extended(OpenclStd100Op::sinpi, x)?,
                    self.extended(OpenclStd100Op::cospi, x)?,
                ],
            ),
            "modf" => {
                let whole = self.apply("trunc", &[x])?;
                let fraction = b.select(
                    b.fcmp(FloatPredicate::OEQ, x, whole),
                    x.ty().zero(),
                    b.fsub(x, whole),
                );
                b.compose(ty, [self.apply("copysign", &[fraction, x])?, whole])
            }
            _ => return Ok(None),
        }))
    }

    /// An intrinsic on `bfloat` is that on `float`, except for `fma`, which would round twice.
    pub(super) fn brain_float(self, name: &str) -> Expansion<'c> {
        let (b, context) = (self.b, self.it.context);
        if name == "fma" || !self.arguments.iter().any(|it| is_brain_float(it.ty())) {
            return Ok(None);
        }
        let wide_type =
            |ty: Type<'c>| if is_brain_float(ty) { context.float(32).shaped_like(ty) } else { ty };
        let widened = |&it: &Value<'c>| if is_brain_float(it.ty()) { widen(b, it) } else { it };
        let narrowed = |it, ty| if is_brain_float(ty) { narrow(b, it) } else { it };
        let arguments: Vec<_> = self.arguments.iter().map(widened).collect();
        if !self.result.is_aggregate() {
            let value = self.other(name, &arguments, wide_type(self.result))?;
            return Ok(Some(narrowed(value, self.result)));
        }
        let members: Vec<_> = self.result.members().map(wide_type).collect();
        let whole = self.other(name, &arguments, context.structure(&members, false))?;
        let member = |(at, ty)| narrowed(b.extract(whole, at), ty);
        Ok(Some(b.compose(self.result, (0..).zip(self.result.members()).map(member))))
    }

    fn extended(self, op: OpenclStd100Op, x: Value<'c>) -> Result<Value<'c>> {
        let lane =
            |x: Value<'c>| builtins::call(self.it, self.b, Operation::OpenCl(op), &[x], x.ty());
        Ok(self.of_lanes(x.ty(), self.lanes(x)?.into_iter().map(lane).collect::<Result<_>>()?))
    }

    /// The nearest `i32`, which is as good an exponent as any beyond it.
    fn exponent(self, mut exponent: Value<'c>) -> Result<Value<'c>> {
        let int = self.it.context.int(32).shaped_like(exponent.ty());
        if width(exponent) > 32 {
            let [lowest, highest] =
                limits(self.b, int, true).map(|it| self.b.resize(it, exponent.ty(), true));
            exponent = self.apply("smin", &[self.apply("smax", &[exponent, lowest])?, highest])?;
        }
        Ok(self.b.resize(exponent, int, true))
    }

    /// Unlike `minnum` these put −0 below +0, and those without `num` give a NaN for a NaN.
    fn extreme(self, name: &str) -> Result<Value<'c>> {
        let (b, x, y) = (self.b, self.arguments[0], self.arguments[1]);
        let (plain, join) =
            if name.starts_with("min") { ("minnum", Opcode::Or) } else { ("maxnum", Opcode::And) };
        let of_equals = b.bitcast(b.binary(join, self.bits_of(x), self.bits_of(y)), x.ty());
        let number =
            b.select(b.fcmp(FloatPredicate::OEQ, x, y), of_equals, self.apply(plain, &[x, y])?);
        Ok(match name.ends_with("num") {
            true => number,
            false => {
                b.select(b.fcmp(FloatPredicate::UNO, x, y), x.ty().const_float(f64::NAN), number)
            }
        })
    }

    fn saturating_conversion(self, x: Value<'c>, signed: bool) -> Value<'c> {
        let (b, ty) = (self.b, self.result);
        let [lowest, highest] = limits(b, ty, signed);
        // Both ends are powers of two, or else infinite.
        let end = 2f64.powi((ty.bits().unwrap_or(1) - u32::from(signed)) as i32);
        let is_low =
            b.fcmp(FloatPredicate::OLE, x, x.ty().const_float(if signed { -end } else { 0.0 }));
        let is_high = b.fcmp(FloatPredicate::OGE, x, x.ty().const_float(end));
        let is_outside = b.or(b.or(is_low, is_high), b.fcmp(FloatPredicate::UNO, x, x));
        let opcode = if signed { Opcode::FPToSI } else { Opcode::FPToUI };
        let inside = b.cast(opcode, b.select(is_outside, x.ty().zero(), x), ty);
        b.select(is_low, lowest, b.select(is_high, highest, inside))
    }

    /// Converts the first argument, by a mode such as `metadata !"round.upward"`.
    pub(super) fn rounded_conversion(self, op: Op, mode: Value<'c>) -> Result<Value<'c>> {
        let rounding = match mode.as_text().unwrap_or_default().as_str() {
            "round.tonearest" | "round.dynamic" => FPRoundingMode::RTE,
            "round.towardzero" => FPRoundingMode::RTZ,
            "round.upward" => FPRoundingMode::RTP,
            "round.downward" => FPRoundingMode::RTN,
            other => return Err(Error::unsupported(format_args!("the mode {other}"))),
        };
        let lane = |x| {
            let (operation, operands, result) =
                (Operation::Core(op), vec![Operand::Value(x)], self.result.scalar());
            builtins::write(
                self.it,
                self.b,
                Instruction {
                    operation,
                    operands,
                    result,
                    rounding: Some(rounding),
                    saturate: false,
                },
            )
        };
        let lanes = self.lanes(self.arguments[0])?.into_iter().map(lane).collect::<Result<_>>()?;
        Ok(self.of_lanes(self.result, lanes))
    }

    /// Each class is a range of bit patterns. The bits of `classes` stand for the two kinds of NaN,
    /// and then for the classes from −∞ to +∞.
    fn is_in_classes(self, x: Value<'c>, classes: u64) -> Value<'c> {
        let (b, bits, fields) = (self.b, self.bits_of(x), Fields::of(x));
        let (sign, infinity, normal) =
            (1 << (width(x) - 1), fields.infinity(), fields.least_normal());
        let magnitude = b.and(bits, bits.ty().const_int(sign - 1));
        let quiet = infinity + normal / 2;
        let positive = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let negative = positive.clone().map(|range| sign + range.start..sign + range.end);
        let nans = [infinity + 1..quiet, quiet..sign].map(|range| (magnitude, range));
        let numbers = negative.into_iter().rev().chain(positive).map(|range| (bits, range));
        let mut found = self.result.zero();
        for (class, (value, range)) in nans.into_iter().chain(numbers).enumerate() {
            if classes >> class & 1 != 0 {
                let [start, length] =
                    [range.start, range.end - range.start].map(|it| value.ty().const_int(it));
                found = b.or(b.icmp(IntPredicate::ULT, b.sub(value, start), length), found);
            }
        }
        found
    }

    /// `frexp`. A subnormal number is scaled first, and zero, infinity and NaN stay as they are.
    fn fraction_and_exponent(self, x: Value<'c>) -> Value<'c> {
        const SUBNORMAL: u64 = 0b00_1001_0000;
        const NORMAL: u64 = 0b01_0000_1000;
        let (b, fields, exponent_type) = (self.b, Fields::of(x), self.result.member(1));
        let truths = Intrinsic { result: self.it.context.int(1).shaped_like(x.ty()), ..self };
        let is_subnormal = truths.is_in_classes(x, SUBNORMAL);
        let has_exponent = b.or(is_subnormal, truths.is_in_classes(x, NORMAL));
        let scaled = b.fmul(x, x.ty().const_float(fields.least_normal() as f64));
        let bits = self.bits_of(b.select(is_subnormal, scaled, x));
        let number = |number| bits.ty().const_int(number);

        let field = b.lshr(b.and(bits, number(fields.infinity())), number(fields.fraction_bits));
        let half = fields.bias - 1;
        let exponent =
            b.sub(field, b.select(is_subnormal, number(half + fields.fraction_bits), number(half)));
        let fraction =
            b.or(b.and(bits, number(!fields.infinity())), number(half << fields.fraction_bits));
        let fraction = b.select(has_exponent, b.bitcast(fraction, x.ty()), x);
        let exponent =
            b.select(has_exponent, b.resize(exponent, exponent_type, true), exponent_type.zero());
        b.compose(self.result, [fraction, exponent])
    }
}
