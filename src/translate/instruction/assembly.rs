//! Inline assembly, which is passed on for the client's back end to read.

use spirv::Decoration;

use crate::llvm::{AttributePlace, Value};
use crate::model::{Instruction, Type, TypeId, decode_string};
use crate::translate::Body;
use crate::{Error, Result};

/// What one of LLVM's constraints stands for, in the order in which they must come.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Constraint {
    Output,
    Input,
    Clobber,
}

/// What a list of constraints asks of a call.
#[derive(Debug, Default, PartialEq)]
struct AssemblySignature {
    results: usize,
    /// For each argument, whether the operand is the memory that it points at.
    indirect: Vec<bool>,
}

/// Reads constraints of the common forms: a class, a register in braces, or the number of an output.
fn read_constraints(constraints: &str) -> Option<AssemblySignature> {
    let (mut signature, mut last) = (AssemblySignature::default(), Constraint::Output);
    // For each output, whether an input may yet be tied to it.
    let mut is_free = Vec::new();
    for constraint in constraints.split(',').filter(|_| !constraints.is_empty()) {
        let (kind, code) = match constraint.split_at_checked(1)? {
            ("=", code) => (Constraint::Output, code),
            ("~", code) if code.starts_with('{') => (Constraint::Clobber, code),
            _ => (Constraint::Input, constraint),
        };
        let (is_indirect, code) = code.strip_prefix('*').map_or((false, code), |it| (true, it));
        let code =
            code.strip_prefix(if kind == Constraint::Output { '&' } else { '%' }).unwrap_or(code);
        let is_valid = match code.chars().next()? {
            '{' => code.find('}') == Some(code.len() - 1),
            '0'..='9' if kind == Constraint::Input => {
                std::mem::take(is_free.get_mut(code.parse::<usize>().ok()?)?)
            }
            _ => code.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '.'),
        };
        if !is_valid || kind < std::mem::replace(&mut last, kind) {
            return None;
        }
        if kind == Constraint::Output {
            is_free.push(true);
        }
        match kind {
            Constraint::Output if !is_indirect => signature.results += 1,
            Constraint::Output | Constraint::Input => signature.indirect.push(is_indirect),
            Constraint::Clobber => {}
        }
    }
    Some(signature)
}

pub fn call<'c>(body: &mut Body<'_, 'c>, instruction: Instruction) -> Result<Value<'c>> {
    if body.out.mode.is_native() {
        return Err(Error::unsupported("running inline assembly"));
    }
    let source = body.source;
    let assembly = source.defining(instruction.id(0)).expect("the call is validated");
    body.out.expansion.spend(assembly.operands.len() as u64)?;
    let (text, rest) = assembly.string(2);
    let (constraints, _) = decode_string(rest);
    let signature = read_constraints(&constraints)
        .ok_or_else(|| Error::unsupported(format_args!("the constraint list {constraints:?}")))?;
    let results = match source.ty(instruction.ty()) {
        Type::Void => Some(0),
        Type::Struct { members } => Some(members.len()).filter(|&count| count > 1),
        _ => Some(1),
    };
    let is_struct = body.types.get(instruction.ty())?.is_aggregate();
    if (Some(signature.results), signature.indirect.len()) != (results, instruction.ids(1).len())
        || signature.results == 1 && is_struct
    {
        return Err(Error::invalid(format_args!(
            "its type does not fit the constraints {constraints:?}"
        )));
    }
    let (ty, arguments) =
        (body.types.get(TypeId(assembly.word(0)))?, body.values_of(instruction.ids(1))?);
    let has_effects = source.has_decoration(instruction.id(0), Decoration::SideEffectsINTEL);
    let callee = ty.assembly(&text, &constraints, has_effects);
    let value = body.out.builder.call_pointer(ty, callee, &arguments);
    // It may hold a barrier.
    body.out.mark(value, "convergent");
    for ((index, id), is_indirect) in (0..).zip(instruction.ids(1)).zip(signature.indirect) {
        if !is_indirect {
            continue;
        }
        let pointee = source.pointee(source.type_of(id)).filter(|&it| source.layout(it).is_some());
        let pointee = pointee.ok_or_else(|| source.unexpected(id, "a pointer to data"))?;
        let element =
            body.out.context.type_attribute("elementtype", body.types.memory_type(pointee)?);
        value.add_attribute(AttributePlace::Parameter(index), element);
    }
    Ok(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_are_counted() {
        assert_eq!(read_constraints(""), Some(AssemblySignature::default()));
        let all = read_constraints("=&rw,=*m,={r1},0,rw.u,*m,~{memory}");
        assert_eq!(
            all,
            Some(AssemblySignature { results: 2, indirect: vec![true, false, false, true] })
        );
    }

    #[test]
    fn what_llvm_would_not_read_back_is_refused() {
        for bad in
            [",", "r,", "r,=r", "~{a},r", "~r", "=", "0", "=r,0,0", "=0", "{a", "!i", "&r", "é"]
        {
            assert_eq!(read_constraints(bad), None, "{bad}");
        }
    }
}
