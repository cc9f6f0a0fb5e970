//! Guesses how fast a value moves from lane to lane, where it has no stride.
//!
//! The column that a resampling kernel reads, `(int)(x * scale)`, grows with `x` in uneven steps, so the
//! lanes' data lie close together. Vector code tests that before it relies on it.

use rustc_hash::FxHashMap;

use super::{Divergence, Stride};
use crate::llvm::{Opcode, Value};

/// How many instructions a value is followed through.
const DEPTH: u32 = 48;

pub(super) struct Drifts<'a, 'c> {
    shapes: &'a Divergence<'c>,
    known: FxHashMap<Value<'c>, Option<f64>>,
}

impl<'a, 'c> Drifts<'a, 'c> {
    pub fn new(shapes: &'a Divergence<'c>) -> Self {
        Self { shapes, known: FxHashMap::default() }
    }

    /// The likely distance between the values of two neighbouring lanes. `None` if it may be any.
    pub fn of(&mut self, value: Value<'c>) -> Option<f64> {
        self.within(value, DEPTH)
    }

    fn within(&mut self, value: Value<'c>, depth: u32) -> Option<f64> {
        match self.shapes.shape(value).stride {
            Stride::Exact(stride) | Stride::Likely(stride) => Some(stride.unsigned_abs() as f64),
            Stride::Pattern(pattern) => Some(pattern.reach() as f64 / f64::from(pattern.lanes)),
            Stride::Unknown => {
                if let Some(&drift) = self.known.get(&value) {
                    return drift;
                }
                let drift = self.of_operation(value, depth.checked_sub(1)?);
                self.known.insert(value, drift);
                drift
            }
        }
    }

    fn of_operation(&mut self, value: Value<'c>, depth: u32) -> Option<f64> {
        use Opcode::*;
        let (shapes, opcode) = (self.shapes, value.opcode()?);
        let mut drift = |index| self.within(value.operand(index), depth);
        // An unknown factor is taken for a scale if it is a float, and for a pitch if it is an integer.
        let factor = |index| {
            let it = value.operand(index);
            let is_scale = it.ty().is_float() && shapes.shape(it).exact() == Some(0);
            let constant = it.as_float().or(it.as_signed().map(|it| it as f64));
            constant.map(f64::abs).or(is_scale.then_some(1.0))
        };
        let moving = || u32::from(factor(0).is_some());
        let shift = || Some(f64::from(u8::try_from(value.operand(1).as_unsigned()?).ok()?).exp2());
        let is_by_uniform = || shapes.shape(value.operand(1)).exact() == Some(0);
        Some(match opcode {
            Trunc | ZExt | SExt | FPTrunc | FPExt | Freeze | FNeg => drift(0)?,
            SIToFP | UIToFP | FPToSI | FPToUI => drift(0)?,
            Add | Sub | FAdd | FSub => drift(0)? + drift(1)?,
            And | Or if value.ty().bits() == Some(1) => drift(0).and(drift(1))?,
            Or if value.is_disjoint() => drift(0)? + drift(1)?,
            Mul | FMul => drift(moving())? * factor(1 - moving())?,
            Shl => drift(0)? * shift()?,
            LShr | AShr if is_by_uniform() => drift(0)? / shift().unwrap_or(1.0),
            UDiv | SDiv | FDiv if is_by_uniform() => drift(0)? / factor(1).unwrap_or(1.0),
            And | URem | SRem if is_by_uniform() => drift(0)?,
            // A choice that follows the lanes' places goes one way in most parts.
            ICmp | FCmp => drift(0).and(drift(1)).map(|_| 0.0)?,
            Select => drift(0).and(drift(1))?.max(drift(2)?),
            Call => match value.called_intrinsic()?.strip_prefix("llvm.")? {
                "abs" | "fabs" | "fptosi.sat" | "fptoui.sat" | "lrint" => drift(0)?,
                "ceil" | "floor" | "rint" | "round" | "roundeven" | "trunc" => drift(0)?,
                "smax" | "smin" | "umax" | "umin" | "maxnum" | "minnum" | "usub.sat" => {
                    drift(0)?.max(drift(1)?)
                }
                "fma" | "fmuladd" => drift(moving())? * factor(1 - moving())? + drift(2)?,
                _ => return None,
            },
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Drifts;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn a_scaled_column_drifts_and_a_scaled_row_jumps() {
        let body = "%real = sitofp i32 %x to float
    %scaled = fmul float %real, 0.75
    %cell = fptosi float %scaled to i32
    %column = mul i32 %cell, 4
    %row = mul i32 %cell, %n
    %place = getelementptr i32, ptr %a, i32 %x
    %loaded = load i32, ptr %place
    %is_odd = trunc i32 %loaded to i1
    %chosen = select i1 %is_odd, i32 5, i32 900
    ret void";
        analyse(body, |it| {
            let mut drifts = Drifts::new(&it.shapes);
            let found = ["column", "row", "loaded", "chosen"].map(|name| drifts.of(it.value(name)));
            assert_eq!(found, [Some(3.0), None, None, None]);
        });
    }
}
