//! Built-ins of OpenCL C that LLVM's SPIR-V back end leaves as imports.
//!
//! A client links those with its own library. Code that runs here has only ours.

use spirv::{FPRoundingMode, MemorySemantics, Op, Scope, StorageClass};

use super::image::first_enumerant;
use super::{Call, Operand, Role, rounding_suffix};
use crate::Result;
use crate::builtin::Operation;
use crate::llvm::{Type, Value};
use crate::model::{Function, Instruction};
use crate::translate::Translator;

/// Each atomic's name, its instructions for signed and unsigned values, and its number of values.
const ATOMICS: &[(&str, [Op; 2], usize)] = &[
    ("inc", [Op::AtomicIIncrement; 2], 0),
    ("dec", [Op::AtomicIDecrement; 2], 0),
    ("add", [Op::AtomicIAdd; 2], 1),
    ("sub", [Op::AtomicISub; 2], 1),
    ("min", [Op::AtomicSMin, Op::AtomicUMin], 1),
    ("max", [Op::AtomicSMax, Op::AtomicUMax], 1),
    ("and", [Op::AtomicAnd; 2], 1),
    ("or", [Op::AtomicOr; 2], 1),
    ("xor", [Op::AtomicXor; 2], 1),
    ("xchg", [Op::AtomicExchange; 2], 1),
    ("cmpxchg", [Op::AtomicCompareExchange; 2], 2),
];

const CASTS: [(&str, StorageClass); 3] = [
    ("__to_global", StorageClass::CrossWorkgroup),
    ("__to_local", StorageClass::Workgroup),
    ("__to_private", StorageClass::Function),
];

const FENCE: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE
    .union(MemorySemantics::WORKGROUP_MEMORY)
    .union(MemorySemantics::CROSS_WORKGROUP_MEMORY);

/// The name in a mangled symbol, and the codes of its parameters.
fn split_symbol(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

/// The rounding that the name of a conversion asks for.
fn rounding(symbol: &str) -> Option<FPRoundingMode> {
    use FPRoundingMode::{RTE, RTN, RTP, RTZ};
    let (name, _) = split_symbol(symbol)?;
    [RTE, RTZ, RTP, RTN].into_iter().find(|&mode| name.ends_with(rounding_suffix(mode)))
}

/// The instruction that converts the type of this code to a float.
fn conversion_from(codes: &str) -> Op {
    match codes.chars().next_back() {
        _ if codes.ends_with("Dh") => Op::FConvert,
        Some('h' | 't' | 'j' | 'm') => Op::ConvertUToF,
        Some('f' | 'd') => Op::FConvert,
        _ => Op::ConvertSToF,
    }
}

impl<'c> Translator<'_, 'c> {
    /// Writes a call of an import as the built-in that it names, if the native dialect knows that.
    pub fn call_known_import(
        &mut self,
        instruction: Instruction,
        callee: &Function,
    ) -> Result<Option<Value<'c>>> {
        if !self.out.is_native() || !callee.blocks.is_empty() {
            return Ok(None);
        }
        let symbol = self.source.linkage(callee.id).map(|(symbol, _)| symbol);
        let symbol = symbol.filter(|symbol| !self.exports.contains_key(symbol)).unwrap_or_default();
        let arguments =
            instruction.ids(1).map(|id| self.operand(id)).collect::<Result<Vec<_>>>()?;
        let result = self.ty(instruction.ty())?;
        let Some((op, operands)) = self.recognise(&symbol, arguments, result) else {
            return Ok(None);
        };
        let call = self.call_of(Operation::Core(op), operands, instruction.result_type)?;
        let call = Call { rounding: rounding(&symbol), ..call };
        let value = self.out.call_builtin(&call)?;
        Ok(Some(
            first_enumerant(op)
                .map_or(value, |first| self.out.builder.add(value, result.const_int(first))),
        ))
    }

    fn recognise(
        &self,
        symbol: &str,
        arguments: Vec<Operand<'c>>,
        result: Type<'c>,
    ) -> Option<(Op, Vec<Operand<'c>>)> {
        let (name, codes) = split_symbol(symbol).unwrap_or((symbol, ""));
        let word = |role, word| Operand { role, ..Operand::literal(self.out.context, word) };
        let scope = word(Role::Scope, Scope::Device as u32);
        let is_query =
            result.is_int() && matches!(&arguments[..], [image] if image.image().is_some());
        match (name, &arguments[..]) {
            _ if codes.is_empty() && !name.starts_with("__") => None,
            ("mem_fence" | "read_mem_fence" | "write_mem_fence", [_]) if result.is_void() => {
                Some((Op::MemoryBarrier, vec![scope, word(Role::Semantics, FENCE.bits())]))
            }
            ("sub_group_barrier", [_] | [_, _]) if result.is_void() => {
                let group = word(Role::Scope, Scope::Subgroup as u32);
                // Only the form with a scope can order memory for other sub-groups.
                let memory = if arguments.len() == 1 { group.clone() } else { scope };
                Some((Op::ControlBarrier, vec![group, memory, word(Role::Semantics, FENCE.bits())]))
            }
            (_, [from]) if name.starts_with("convert_half") => {
                let (op, from) = (conversion_from(codes), from.value.ty());
                let is_number = if op == Op::FConvert {
                    from.scalar().is_float()
                } else {
                    from.scalar().is_int()
                };
                let fits = is_number && result == self.out.context.float(16).shaped_like(from);
                fits.then_some((op, arguments))
            }
            (_, [pointer @ Operand { role: Role::Pointer(_), .. }])
                if let Some(&(_, storage)) = CASTS.iter().find(|row| row.0 == name)
                    && result.is_pointer() =>
            {
                Some((
                    Op::GenericCastToPtrExplicit,
                    vec![pointer.clone(), word(Role::Literal, storage as u32)],
                ))
            }
            ("get_image_channel_order", _) if is_query => Some((Op::ImageQueryOrder, arguments)),
            ("get_image_channel_data_type", _) if is_query => {
                Some((Op::ImageQueryFormat, arguments))
            }
            (_, [pointer @ Operand { role: Role::Pointer(_), .. }, values @ ..]) => {
                let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
                // OpenCL C 2.0's forms may name an order and a scope, for which the strongest will do.
                let (name, values, codes, order) = match name.strip_prefix("fetch_") {
                    Some(name) => (
                        name.trim_end_matches("_explicit"),
                        values.get(..1)?,
                        codes.split("12memory_order").next()?,
                        MemorySemantics::SEQUENTIALLY_CONSISTENT.bits(),
                    ),
                    None => (name, values, codes, 0),
                };
                let (_, ops, _) =
                    ATOMICS.iter().find(|row| (row.0, row.2) == (name, values.len()))?;
                let fits = (result.is_int() || result.is_float() && name == "xchg")
                    && matches!(result.bits(), Some(32 | 64))
                    && values.iter().all(|value| value.value.ty() == result);
                let mut operands = vec![pointer.clone(), scope];
                operands
                    .extend(std::iter::repeat_n(word(Role::Semantics, order), values.len().max(1)));
                // SPIR-V has the comparator last.
                operands.extend(values.iter().rev().cloned());
                fits.then(|| (ops[usize::from(codes.ends_with(['j', 'm']))], operands))
            }
            _ => None,
        }
    }
}
