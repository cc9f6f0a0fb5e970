//! Built-ins of OpenCL C that LLVM's SPIR-V back end leaves as imports.
//!
//! A client links those with its own library. Code that runs here has only ours.

use spirv::{MemorySemantics, Op, Scope};

use super::image::first_enumerant;
use super::{Operand, Role};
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

const FENCE: MemorySemantics = MemorySemantics::ACQUIRE_RELEASE
    .union(MemorySemantics::WORKGROUP_MEMORY)
    .union(MemorySemantics::CROSS_WORKGROUP_MEMORY);

/// The name in a mangled symbol, and the codes of its parameters.
fn split_symbol(symbol: &str) -> Option<(&str, &str)> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

impl<'c> Translator<'_, 'c> {
    /// Writes a call of an import as the built-in that it names, if the native dialect knows that.
    pub(in crate::translate) fn call_known_import(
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
        let (name, codes) = split_symbol(symbol)?;
        let word = |role, word| Operand { role, ..Operand::literal(self.out.context, word) };
        let scope = word(Role::Scope, Scope::Device as u32);
        let is_query =
            result.is_int() && matches!(&arguments[..], [image] if image.image().is_some());
        match (name, &arguments[..]) {
            ("mem_fence" | "read_mem_fence" | "write_mem_fence", [_]) if result.is_void() => {
                Some((Op::MemoryBarrier, vec![scope, word(Role::Semantics, FENCE.bits())]))
            }
            ("get_image_channel_order", _) if is_query => Some((Op::ImageQueryOrder, arguments)),
            ("get_image_channel_data_type", _) if is_query => {
                Some((Op::ImageQueryFormat, arguments))
            }
            (_, [pointer @ Operand { role: Role::Pointer(_), .. }, values @ ..]) => {
                let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
                let (_, ops, _) =
                    ATOMICS.iter().find(|row| (row.0, row.2) == (name, values.len()))?;
                let fits = (result.is_int() || result.is_float() && name == "xchg")
                    && matches!(result.bits(), Some(32 | 64))
                    && values.iter().all(|value| value.value.ty() == result);
                let mut operands = vec![pointer.clone(), scope];
                operands.extend(std::iter::repeat_n(word(Role::Semantics, 0), values.len().max(1)));
                // SPIR-V has the comparator last.
                operands.extend(values.iter().rev().cloned());
                fits.then(|| (ops[usize::from(codes.ends_with(['j', 'm']))], operands))
            }
            _ => None,
        }
    }
}
