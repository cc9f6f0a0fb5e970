//! AMD's extended instruction sets, and NVIDIA's access chain by bytes.

use rspirv::grammar::{self, ExtInstOp, InstructionTable};

use crate::builtin::Effects;
use crate::llvm::Value;
use crate::model::{self, Instruction, Type};
use crate::translate::Body;
use crate::translate::call::Operand;
use crate::{Error, Result};

const TRINARY: &str = "SPV_AMD_shader_trinary_minmax";

fn instruction_set(name: &str) -> Option<(&'static InstructionTable<ExtInstOp>, Effects)> {
    Some(match name {
        TRINARY => (&grammar::SPV_AMD_SHADER_TRINARY_MINMAX_INSTRUCTION_TABLE, Effects::None),
        // One of its instructions reads a clock.
        "SPV_AMD_gcn_shader" => (&grammar::SPV_AMD_GCN_SHADER_INSTRUCTION_TABLE, Effects::Memory),
        "SPV_AMD_shader_ballot" => {
            (&grammar::SPV_AMD_SHADER_BALLOT_INSTRUCTION_TABLE, Effects::Convergent)
        }
        "SPV_AMD_shader_explicit_vertex_parameter" => {
            (&grammar::SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER_INSTRUCTION_TABLE, Effects::Reads)
        }
        _ => return None,
    })
}

/// An instruction of a set that the model does not know, as a call that has its name.
pub fn extended<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    let (source, number) = (body.source, instruction.word(1));
    let set = source.name(instruction.id(0)).unwrap_or_default();
    if body.out.mode.is_native()
        && set == TRINARY
        && let Some(value) = trinary(body, instruction)?
    {
        return Ok(value);
    }
    let known = instruction_set(set).filter(|_| body.out.mode.is_shader());
    let known = known.and_then(|(table, effects)| Some((table.lookup_opcode(number)?, effects)));
    let Some((form, effects)) = known else {
        return Err(Error::unsupported(format_args!("instruction {number} of the set {set:?}")));
    };
    if instruction.ids(2).len() != form.operands.len() {
        let (name, count) = (form.opname, form.operands.len());
        return Err(Error::invalid(format_args!("{name} takes {count} operands")));
    }
    let operands = Operand::all_of(body, instruction.ids(2))?;
    let ty = body.types.get(instruction.ty())?;
    Ok(body.out.call_named(form.opname, &operands, ty, effects))
}

/// The least, the greatest or the middle of three numbers. The set counts through floats, unsigned and signed
/// integers for each.
fn trinary<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Option<Value<'c>>> {
    let (number, b, ty) =
        (instruction.word(1).wrapping_sub(1), &body.out.builder, body.types.get(instruction.ty())?);
    let [x, y, z] = body.values_of(instruction.ids(2))?[..] else { return Ok(None) };
    let fits = if number % 3 == 0 { ty.scalar().is_float() } else { ty.scalar().is_int() };
    if number >= 9 || !fits || [x, y, z].iter().any(|it| it.ty() != ty) {
        return Ok(None);
    }
    let names =
        [["llvm.minnum", "llvm.maxnum"], ["llvm.umin", "llvm.umax"], ["llvm.smin", "llvm.smax"]];
    let [min, max] =
        names[number as usize % 3].map(|name| move |left, right| b.apply(name, &[left, right]));
    Ok(Some(match number / 3 {
        0 => min(min(x, y), z),
        1 => max(max(x, y), z),
        _ => max(min(x, y), min(max(x, y), z)),
    }))
}

/// The base, plus a stride times an index, plus an offset. All three are unsigned.
pub fn raw_access_chain<'c>(
    body: &mut Body<'_, 'c>,
    instruction: Instruction,
) -> Result<Value<'c>> {
    let source = body.source;
    if instruction.optional(4).is_some_and(|robustness| robustness != 0) {
        return Err(Error::unsupported("a raw access chain that checks its bounds"));
    }
    let ids: Vec<_> = source.operands(instruction).filter_map(model::Operand::id).collect();
    let storage = source.storage(source.type_of(ids[0]));
    if storage.is_none() || storage != source.storage(instruction.ty()) {
        return Err(source.unexpected(ids[0], "a pointer in the storage class of the result"));
    }
    let is_int = |id| matches!(source.value_type(id), Type::Int { .. });
    if let Some(&wrong) = ids[1..].iter().find(|&&id| !is_int(id)) {
        return Err(source.unexpected(wrong, "an integer"));
    }
    let (values, b) = (body.values_of(ids)?, &body.out.builder);
    let [stride, index, offset] =
        [1, 2, 3].map(|at| b.resize_unsigned(values[at], body.out.size_type()));
    Ok(b.offset(values[0], b.add(b.mul(stride, index), offset)))
}
