//! Inline assembly, which is passed on for the client's back end to read.

use spirv::Decoration;

use crate::llvm::{AttributePlace, Value};
use crate::model::{Instruction, Type, TypeId, decode_string};
use crate::translate::Translator;
use crate::{Error, Result};

/// What one of LLVM's constraints stands for, in the order in which they must come.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind {
    Output,
    Input,
    Clobber,
}

/// What a list of constraints asks of a call.
#[derive(Debug, Default, PartialEq)]
struct Shape {
    results: usize,
    /// For each argument, whether the operand is the memory that it points at.
    indirect: Vec<bool>,
}

/// Reads constraints of the common forms: a class, a register in braces, or the number of an output.
fn shape(constraints: &str) -> Option<Shape> {
    let (mut shape, mut last) = (Shape::default(), Kind::Output);
    // For each output, whether an input may yet be tied to it.
    let mut is_free = Vec::new();
    for constraint in constraints.split(',').filter(|_| !constraints.is_empty()) {
        let (kind, code) = match constraint.split_at_checked(1)? {
            ("=", code) => (Kind::Output, code),
            ("~", code) if code.starts_with('{') => (Kind::Clobber, code),
            _ => (Kind::Input, constraint),
        };
        let (is_indirect, code) = code.strip_prefix('*').map_or((false, code), |it| (true, it));
        let code = code.strip_prefix(if kind == Kind::Output { '&' } else { '%' }).unwrap_or(code);
        let is_valid = match code.chars().next()? {
            '{' => code.find('}') == Some(code.len() - 1),
            '0'..='9' if kind == Kind::Input => {
                std::mem::take(is_free.get_mut(code.parse::<usize>().ok()?)?)
            }
            _ => code.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '.'),
        };
        if !is_valid || kind < std::mem::replace(&mut last, kind) {
            return None;
        }
        is_free.extend((kind == Kind::Output).then_some(true));
        match kind {
            Kind::Output if !is_indirect => shape.results += 1,
            Kind::Output | Kind::Input => shape.indirect.push(is_indirect),
            Kind::Clobber => {}
        }
    }
    Some(shape)
}

impl<'c> Translator<'_, 'c> {
    pub fn assembly_call(&mut self, call: Instruction) -> Result<Value<'c>> {
        if self.out.is_native() {
            return Err(Error::unsupported("running inline assembly"));
        }
        let source = self.source;
        let assembly = source.defining(call.id(0)).expect("the call is validated");
        self.expansion.spend(assembly.operands.len() as u64)?;
        let (text, rest) = assembly.string(2);
        let (constraints, _) = decode_string(rest);
        let shape = shape(&constraints).ok_or_else(|| {
            Error::unsupported(format_args!("the constraint list {constraints:?}"))
        })?;
        let results = match source.ty(call.ty()) {
            Type::Void => Some(0),
            Type::Struct { members } => Some(members.len()).filter(|&count| count > 1),
            _ => Some(1),
        };
        let is_struct = self.ty(call.ty())?.is_aggregate();
        if (Some(shape.results), shape.indirect.len()) != (results, call.ids(1).len())
            || shape.results == 1 && is_struct
        {
            return Err(Error::invalid(format_args!(
                "its type does not fit the constraints {constraints:?}"
            )));
        }
        let (ty, arguments) = (self.ty(TypeId(assembly.word(0)))?, self.values_of(call.ids(1))?);
        let has_effects = source.has_decoration(call.id(0), Decoration::SideEffectsINTEL);
        let callee = ty.assembly(&text, &constraints, has_effects);
        let value = self.out.builder.call_pointer(ty, callee, &arguments);
        // It may hold a barrier.
        self.out.mark(value, "convergent");
        for ((index, id), _) in (0..).zip(call.ids(1)).zip(shape.indirect).filter(|it| it.1) {
            let pointee =
                source.pointee(source.type_of(id)).filter(|&it| source.layout(it).is_some());
            let pointee = pointee.ok_or_else(|| source.unexpected(id, "a pointer to data"))?;
            let element =
                self.out.context.type_attribute("elementtype", self.memory_type(pointee)?);
            value.add_attribute(AttributePlace::Parameter(index), element);
        }
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraints_are_counted() {
        assert_eq!(shape(""), Some(Shape::default()));
        let all = shape("=&rw,=*m,={r1},0,rw.u,*m,~{memory}");
        assert_eq!(all, Some(Shape { results: 2, indirect: vec![true, false, false, true] }));
    }

    #[test]
    fn what_llvm_would_not_read_back_is_refused() {
        for bad in
            [",", "r,", "r,=r", "~{a},r", "~r", "=", "0", "=r,0,0", "=0", "{a", "!i", "&r", "é"]
        {
            assert_eq!(shape(bad), None, "{bad}");
        }
    }
}
