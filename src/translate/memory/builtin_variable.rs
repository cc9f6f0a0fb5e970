//! Built-in variables, such as `GlobalInvocationId`. They have no memory: each load is a call.

use spirv::{BuiltIn, Op};

use super::pointer::Chain;
use crate::builtin::Operation;
use crate::llvm::{Type, Value};
use crate::model::{Id, Instruction, TypeId};
use crate::translate::Translator;
use crate::translate::call::{Call, Operand};
use crate::{Error, Result, abi};

/// A pointer to a built-in variable, or into one.
#[derive(Clone, Copy)]
pub struct BuiltinPlace<'c> {
    builtin: BuiltIn,
    /// The type of the whole variable.
    ty: TypeId,
    /// An `i32`; `None` at the start of the variable.
    component: Option<Value<'c>>,
}

impl<'c> Translator<'_, 'c> {
    pub fn builtin_place(&self, id: Id) -> Option<BuiltinPlace<'c>> {
        if self.builtin_globals || self.values[id.index()].is_some() || self.out.is_shader() {
            return None;
        }
        match self.source.variable(id) {
            Some(variable) => Some(BuiltinPlace {
                builtin: self.source.built_in(id).filter(|&builtin| self.is_call(builtin))?,
                ty: variable.contents?,
                component: None,
            }),
            None => self.body.builtin_places.get(&id).copied().or_else(|| self.constant_place(id)),
        }
    }

    fn is_call(&self, builtin: BuiltIn) -> bool {
        !self.shader.has_stage_inputs
            || abi::is_computed(builtin) && builtin != BuiltIn::HelperInvocation
    }

    /// A built-in variable's address, cast by a constant expression.
    fn constant_place(&self, id: Id) -> Option<BuiltinPlace<'c>> {
        let cast = self.source.expression(id).filter(|cast| keeps_address(cast.op))?;
        self.builtin_place(cast.id(0))
    }

    /// Follows a pointer into a built-in variable through an instruction, if it is such a one.
    pub fn derive_builtin_place(&mut self, instruction: Instruction) -> Result<bool> {
        let chain = Chain::of(self.source, instruction);
        let base = match &chain {
            Some(chain) => chain.base,
            None if keeps_address(instruction.op) => instruction.id(0),
            None => return Ok(false),
        };
        let Some(mut place) = self.builtin_place(base) else { return Ok(false) };
        if let Some(Chain { ty: Some(mut ty), element, indices, .. }) = chain {
            if let Some(element) = element {
                place = self.advance(place, element, ty)?;
            }
            for &index in indices {
                ty = self.source.components(ty).0;
                place = self.advance(place, Id(index), ty)?;
            }
        }
        self.body.builtin_places.insert(instruction.result_id(), place);
        Ok(true)
    }

    /// Moves a place by `count` values of type `step`.
    fn advance(
        &mut self,
        place: BuiltinPlace<'c>,
        count: Id,
        step: TypeId,
    ) -> Result<BuiltinPlace<'c>> {
        let size = |ty| self.source.layout(ty).map_or(1, |layout| layout.size.max(1));
        let (step, component) = (size(step), size(self.source.components(place.ty).0));
        let (count, b) = (self.value(count)?, &self.out.builder);
        let int = self.out.context.int(32);
        let moved = match count.as_unsigned().map(|count| count.wrapping_mul(step)) {
            Some(0) => return Ok(place),
            Some(bytes) if bytes % component == 0 => int.const_int(bytes / component),
            None if step == component => b.resize(count, int, true),
            _ => {
                return Err(Error::unsupported(
                    "a pointer into a component of a built-in variable",
                ));
            }
        };
        Ok(BuiltinPlace {
            component: Some(place.component.map_or(moved, |at| b.add(at, moved))),
            ..place
        })
    }

    /// A component of a loaded vector, as a call of its own. That is how producers write
    /// `get_global_id(axis)`, which OpenCL also defines for an axis past the third.
    pub fn load_builtin_component(&mut self, extraction: Instruction) -> Result<Value<'c>> {
        let (vector, ty) = (self.body.builtin_places[&extraction.id(0)], extraction.ty());
        let (place, ty) = (self.advance(vector, extraction.id(1), ty)?, self.ty(ty)?);
        self.load_builtin(place, ty)
    }

    pub fn load_builtin(&mut self, place: BuiltinPlace<'c>, loaded: Type<'c>) -> Result<Value<'c>> {
        use BuiltIn::{
            SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask,
        };
        let ty = self.ty(place.ty)?;
        let (out, b, context) = (&self.out, &self.out.builder, self.out.context);
        let call = |operands, ty| {
            out.call_builtin(&Call::new(Operation::Variable(place.builtin), operands, ty))
        };
        let is_mask = matches!(
            place.builtin,
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask
        );
        // A client's library gives a mask whole.
        let is_whole = ty.lanes().is_none() || is_mask && !out.is_native();
        let whole = is_whole.then(|| call(Vec::new(), ty)).transpose()?;
        let component = |offset| {
            let at = match place.component {
                Some(first) if offset == 0 => first,
                first => b.add(first.unwrap_or(context.i32(0)), context.i32(offset)),
            };
            whole.map_or_else(
                || call(vec![Operand::int(at)], ty.scalar()),
                |whole| Ok(b.extract_element(whole, out.component(whole, at))),
            )
        };
        match (whole, loaded.lanes()) {
            (Some(whole), _) if loaded == ty => Ok(whole),
            _ if loaded.scalar() != ty.scalar() || ty.lanes().is_none() => {
                Err(Error::unsupported("a load of a built-in variable as another type"))
            }
            (_, None) => component(0),
            (_, Some(length)) => {
                // Producers load three components as four.
                let present = length.min(ty.member_count() as u32);
                let mut components =
                    (0..present as i32).map(component).collect::<Result<Vec<_>>>()?;
                if out.is_total {
                    components.resize(length as usize, loaded.scalar().zero());
                }
                Ok(b.compose(loaded, components))
            }
        }
    }
}

fn keeps_address(op: Op) -> bool {
    matches!(op, Op::Bitcast | Op::CopyObject | Op::PtrCastToGeneric | Op::GenericCastToPtr)
}
