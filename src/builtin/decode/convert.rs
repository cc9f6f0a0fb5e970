//! Functions whose names hold a type, a length or a rounding: `convert_`, `vload` and `vstore`.

use spirv::{FPRoundingMode, Op, OpenclStd100Op};

use super::{Call, Decoded, Instruction, Operand, require};
use crate::builtin::{CType, Operation, rounding_suffix};

/// A name less its suffix for rounding, and that.
pub(super) fn split_rounding(name: &str) -> (&str, Option<FPRoundingMode>) {
    let mut modes = (0..).map_while(FPRoundingMode::from_u32);
    let split =
        modes.find_map(|mode| Some((name.strip_suffix(rounding_suffix(mode))?, Some(mode))));
    split.unwrap_or((name, None))
}

/// A name less the length at its end, and that.
fn split_length(name: &str) -> (&str, Option<u32>) {
    let rest = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    (rest, name[rest.len()..].parse().ok())
}

impl<'c> Call<'_, 'c> {
    pub(super) fn conversion(&self, name: &str) -> Decoded<'c> {
        if let Some(target) = name.strip_prefix("convert_") {
            self.convert(target)
        } else if name.starts_with("vload") || name.starts_with("vstore") {
            self.vector_data(name)
        } else if name.starts_with("intel_convert_bfloat16") {
            self.core(Op::ConvertFToBF16INTEL, self.all_arguments())
        } else if name.starts_with("intel_convert_as_bfloat16") {
            self.core(Op::ConvertBF16ToFINTEL, self.all_arguments())
        } else {
            None
        }
    }

    /// `target` is such as `uchar4_sat_rte`.
    fn convert(&self, target: &str) -> Decoded<'c> {
        let (target, mut rounding) = split_rounding(target);
        let mut saturate = target.ends_with("_sat");
        let to = CType::from_opencl_name(target.trim_end_matches("_sat"))?;
        let (&[value], [from]) = (self.arguments, self.types) else { return None };
        require(to.number_type(self.context)? == self.result)?;
        require(value.ty().lanes() == self.result.lanes())?;
        let widens = value.ty().bits() <= self.result.bits();
        let op = match (from.component(), to.component()) {
            (&CType::Int { signed, .. }, &CType::Int { signed: to_signed, .. }) => {
                if !saturate || signed == to_signed && widens {
                    return Some(Ok(self.builder.resize(value, self.result, signed)));
                }
                // Nothing is rounded, and a change of sign saturates by itself.
                (rounding, saturate) = (None, signed == to_signed);
                match (signed, to_signed) {
                    (true, true) => Op::SConvert,
                    (false, false) => Op::UConvert,
                    (true, false) => Op::SatConvertSToU,
                    (false, true) => Op::SatConvertUToS,
                }
            }
            (CType::Float { .. }, CType::Int { signed: true, .. }) => Op::ConvertFToS,
            (CType::Float { .. }, CType::Int { signed: false, .. }) => Op::ConvertFToU,
            _ if saturate => return None,
            (CType::Int { signed: true, .. }, _) => Op::ConvertSToF,
            (CType::Int { signed: false, .. }, _) => Op::ConvertUToF,
            (CType::Float { .. }, _) if value.ty() == self.result => return Some(Ok(value)),
            (CType::Float { .. }, _) => {
                rounding = rounding.filter(|_| !widens);
                Op::FConvert
            }
            _ => return None,
        };
        let (operation, operands) = (Operation::Core(op), vec![Operand::Argument(0)]);
        let result = self.result;
        Some(self.host.write(Instruction { operation, operands, result, rounding, saturate }))
    }

    /// A load's instruction ends in the length, and a store's in the rounding.
    fn vector_data(&self, name: &str) -> Decoded<'c> {
        use OpenclStd100Op::*;
        let (name, rounding) = split_rounding(name);
        let (name, count) = split_length(name);
        let op = match (name, count, rounding) {
            ("vload", Some(_), None) => vloadn,
            ("vload_half" | "vloada_half", None, None) => vload_half,
            ("vload_half", Some(_), None) => vload_halfn,
            ("vloada_half", Some(_), None) => vloada_halfn,
            ("vstore", Some(_), None) => vstoren,
            ("vstore_half" | "vstorea_half", None, None) => vstore_half,
            ("vstore_half" | "vstorea_half", None, Some(_)) => vstore_half_r,
            ("vstore_half", Some(_), None) => vstore_halfn,
            ("vstore_half", Some(_), Some(_)) => vstore_halfn_r,
            ("vstorea_half", Some(_), None) => vstorea_halfn,
            ("vstorea_half", Some(_), Some(_)) => vstorea_halfn_r,
            _ => return None,
        };
        let (data, literal) = match (name.starts_with("vload"), self.arguments) {
            (true, [_, _]) => (self.result, count),
            (false, [data, _, _]) => (data.ty(), rounding.map(|mode| mode as u32)),
            _ => return None,
        };
        require(data.lanes() == count && self.arguments.last()?.ty().is_pointer())?;
        let mut operands = self.all_arguments();
        operands.extend(literal.map(|word| self.word(word)));
        Some(self.write(Operation::OpenCl(op), operands, self.result))
    }
}
