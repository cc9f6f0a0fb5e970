//! Moves the last bits of each inexact result, which shows how far rounding alone can move the outputs.

use std::mem::offset_of;

use rustc_hash::FxHashSet;
use spirv::{Capability, GlslStd450Op, Op, OpenclStd100Op};

use super::Subject;
use crate::abi::Launch;
use crate::builtin::Operation;
use crate::llvm::{Builder, FloatPredicate, IntPredicate, Opcode, Value};
use crate::model::Module;
use crate::translate::Declared;

pub(super) struct Disturber<'a, 'c, 'm> {
    subject: &'a Subject<'c, 'm>,
    builder: Builder<'c>,
    inexact_builtins: FxHashSet<Value<'c>>,
    /// Vulkan lets a shader take every result to be finite, unless it asks otherwise. Any other is then
    /// undefined, and gets some finite value.
    assumes_finite: bool,
}

#[rustfmt::skip]
fn is_inexact(operation: Operation) -> bool {
    use {GlslStd450Op as Glsl, OpenclStd100Op as Cl};
    match operation {
        Operation::Glsl(op) => !matches!(op,
            Glsl::Round | Glsl::RoundEven | Glsl::Trunc | Glsl::FAbs | Glsl::FSign | Glsl::Floor | Glsl::Ceil
            | Glsl::FMin | Glsl::FMax | Glsl::FClamp | Glsl::NMin | Glsl::NMax | Glsl::NClamp | Glsl::Step
            | Glsl::UnpackHalf2x16 | Glsl::PackDouble2x32 | Glsl::FaceForward),
        Operation::OpenCl(op) => (op as u32) < Cl::s_abs as u32 && !matches!(op,
            Cl::round | Cl::rint | Cl::trunc | Cl::fabs | Cl::sign | Cl::floor | Cl::ceil | Cl::fmin | Cl::fmax
            | Cl::fmin_common | Cl::fmax_common | Cl::fclamp | Cl::step | Cl::copysign | Cl::nextafter | Cl::nan),
        Operation::Core(op) => matches!(op,
            Op::FmaKHR | Op::FRem | Op::FMod | Op::GroupFAdd | Op::GroupFMulKHR | Op::GroupNonUniformFAdd
            | Op::GroupNonUniformFMul),
        Operation::Variable(_) => false,
    }
}

impl<'a, 'c, 'm> Disturber<'a, 'c, 'm> {
    pub fn new(subject: &'a Subject<'c, 'm>, source: &Module, builtins: &[Declared<'c>]) -> Self {
        let inexact = builtins.iter().filter(|it| is_inexact(it.builtin.operation));
        let keeps = [Capability::SignedZeroInfNanPreserve, Capability::FloatControls2];
        Self {
            subject,
            builder: Builder::new(subject.context),
            inexact_builtins: inexact.map(|it| it.function).collect(),
            assumes_finite: !source.is_kernel()
                && !keeps.into_iter().any(|it| source.has_capability(it)),
        }
    }

    pub fn function(&self, function: Value<'c>) {
        let rounds = |it: &Value<'c>| match it.opcode() {
            Some(Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FRem) => true,
            Some(Opcode::Call) if it.ty().scalar().is_float() => {
                self.inexact_builtins.contains(&it.callee())
                    || matches!(
                        it.called_intrinsic(),
                        Some("llvm.fma" | "llvm.fmuladd" | "llvm.sqrt")
                    )
            }
            _ => false,
        };
        let results: Vec<_> = function.instructions().filter(rounds).collect();
        let Some(&first) = results.first() else { return };
        self.builder.at_start(first.block().function());
        let seed = self.subject.launch_field(&self.builder, offset_of!(Launch, disturbance));
        for (salt, result) in (1..).zip(results) {
            let users: Vec<_> = result.users().collect();
            self.builder.after(result);
            let moved = self.moved(result, seed, salt);
            users.into_iter().for_each(|user| user.replace_operand(result, moved));
        }
    }

    /// Up to two units in the last place away, by a hash of the value. `salt` tells the instructions apart.
    fn moved(&self, value: Value<'c>, seed: Value<'c>, salt: u64) -> Value<'c> {
        let (b, ty) = (&self.builder, value.ty());
        let int = b.context.int(32).shaped_like(ty);
        let width = ty.bits().expect("it is a float");
        let bits = b.bitcast(value, b.context.int(width).shaped_like(ty));
        let seed = ty.lanes().map_or(seed, |length| b.splat(seed, length));
        let mixed =
            b.xor(b.resize(bits, int, false), b.mul(seed, int.const_int((salt * 0x9E37_79B9) | 1)));
        let hash =
            b.mul(b.xor(mixed, b.lshr(mixed, int.const_int(15))), int.const_int(0x85EB_CA6B));
        let units = b.sub(
            b.lshr(b.mul(b.lshr(hash, int.const_int(16)), int.const_int(5)), int.const_int(16)),
            int.const_int(2),
        );
        // Stepping the bits moves a float by units in its last place, unless that leaves the finite numbers.
        let stepped = b.bitcast(b.add(bits, b.resize(units, bits.ty(), true)), ty);
        let is_finite = |it| {
            b.fcmp(FloatPredicate::OLT, b.apply("llvm.fabs", &[it]), ty.const_float(f64::INFINITY))
        };
        let is_seeded = b.icmp(IntPredicate::NE, seed, int.zero());
        let is_moved = b.and(
            b.and(is_seeded, is_finite(stepped)),
            b.fcmp(FloatPredicate::ONE, value, ty.zero()),
        );
        let otherwise = if self.assumes_finite { ty.const_float(0.75) } else { value };
        b.select(is_finite(value), b.select(is_moved, stepped, value), otherwise)
    }
}
