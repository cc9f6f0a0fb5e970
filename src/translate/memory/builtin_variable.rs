//! Built-in variables, such as `GlobalInvocationId`. They have no memory: each load is a call.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Op};

use super::pointer::Chain;
use crate::builtin::Operation;
use crate::llvm::{Type, Value};
use crate::model::{Id, Instruction, Quirk, TypeId, Variable};
use crate::translate::call::{Call, Operand};
use crate::translate::declaration::{symbols, variable};
use crate::translate::{Body, Types};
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

/// Where a function's instructions have led from built-in variables.
#[derive(Default)]
pub struct BuiltinPlaces<'c> {
    /// By the id of a pointer, which has no value in the IR.
    pointers: FxHashMap<Id, BuiltinPlace<'c>>,
    /// By the id of what was loaded from there.
    loads: FxHashMap<Id, BuiltinPlace<'c>>,
}

impl<'c> BuiltinPlaces<'c> {
    pub fn note_load(&mut self, result: Id, from: BuiltinPlace<'c>) {
        self.loads.insert(result, from);
    }

    pub fn loaded_from(&self, result: Id) -> Option<BuiltinPlace<'c>> {
        self.loads.get(&result).copied()
    }
}

pub fn misused() -> Error {
    Error::unsupported("any use of a built-in variable but to load from it")
}

/// Whether this is a built-in variable whose loads are calls.
pub fn is_call(types: &Types<'_, '_>, variable: &Variable) -> bool {
    BuiltinPlace::of_variable(types, variable).is_some()
}

/// Where `pointer` points, if that is in a built-in variable whose loads are calls.
pub fn place<'c>(body: &Body<'_, 'c>, pointer: Id) -> Option<BuiltinPlace<'c>> {
    if body.values.get(pointer).is_some() {
        return None;
    }
    if let Some(variable) = body.source.variable(pointer) {
        return BuiltinPlace::of_variable(body.types, variable);
    }
    if let Some(&derived) = body.builtin_places.pointers.get(&pointer) {
        return Some(derived);
    }
    let constant_cast = body.source.expression(pointer).filter(|cast| keeps_address(cast.op))?;
    place(body, constant_cast.id(0))
}

fn keeps_address(op: Op) -> bool {
    matches!(op, Op::Bitcast | Op::CopyObject | Op::PtrCastToGeneric | Op::GenericCastToPtr)
}

/// If an instruction casts or moves a pointer into a built-in variable, this notes where the result
/// points and gives true. The instruction then needs no code.
pub fn follow(body: &mut Body<'_, '_>, instruction: Instruction) -> Result<bool> {
    let chain = Chain::of(body.source, instruction);
    let base = match &chain {
        Some(chain) => chain.base,
        None if keeps_address(instruction.op) => instruction.id(0),
        None => return Ok(false),
    };
    let Some(mut place) = place(body, base) else { return Ok(false) };
    if let Some(Chain { ty: Some(mut ty), element, indices, .. }) = chain {
        if let Some(element) = element {
            place = place.advance(body, element, ty)?;
        }
        for &index in indices {
            ty = body.source.components(ty).0;
            place = place.advance(body, Id(index), ty)?;
        }
    }
    body.builtin_places.pointers.insert(instruction.result_id(), place);
    Ok(true)
}

impl<'c> BuiltinPlace<'c> {
    fn of_variable(types: &Types<'_, 'c>, variable: &Variable) -> Option<Self> {
        let mode = &types.out.mode;
        if mode.has_builtin_globals() || mode.is_shader() {
            return None;
        }
        let builtin = types.source.built_in(variable.id)?;
        let is_stage_input = !abi::is_computed(builtin) || builtin == BuiltIn::HelperInvocation;
        if mode.has_stage_inputs() && is_stage_input {
            return None;
        }
        Some(Self { builtin, ty: variable.contents?, component: None })
    }

    /// Moves by `count` values of type `step`.
    fn advance(self, body: &mut Body<'_, 'c>, count: Id, step: TypeId) -> Result<Self> {
        let (source, b, int) = (body.source, &body.out.builder, body.out.context.int(32));
        let size = |ty| source.layout(ty).map_or(1, |layout| layout.size.max(1));
        let (step, component) = (size(step), size(source.components(self.ty).0));
        let count = body.value(count)?;
        let moved = match count.as_unsigned().map(|count| count.wrapping_mul(step)) {
            Some(0) => return Ok(self),
            Some(bytes) if bytes % component == 0 => int.const_int(bytes / component),
            None if step == component => b.resize_signed(count, int),
            _ => {
                return Err(Error::unsupported(
                    "a pointer into a component of a built-in variable",
                ));
            }
        };
        Ok(Self { component: Some(self.component.map_or(moved, |at| b.add(at, moved))), ..self })
    }

    /// An `OpVectorExtractDynamic` from the vector that was loaded here, as a call of its own. That is
    /// how producers write `get_global_id(axis)`, which OpenCL also defines for an axis past the third.
    pub fn load_component(
        self,
        body: &mut Body<'_, 'c>,
        extraction: Instruction,
    ) -> Result<Value<'c>> {
        let place = self.advance(body, extraction.id(1), extraction.ty())?;
        place.load(body.types, body.types.get(extraction.ty())?)
    }

    /// Loads a value of type `loaded`.
    pub fn load(self, types: &Types<'_, 'c>, loaded: Type<'c>) -> Result<Value<'c>> {
        let (out, b, ty) = (types.out, &types.out.builder, types.get(self.ty)?);
        let call = |operands, ty| {
            out.call_builtin(&Call::new(Operation::Variable(self.builtin), operands, ty))
        };
        // One call gives a scalar, and a client's library gives a mask whole. Any other vector takes a
        // call for each component.
        let is_one_call = ty.lanes().is_none() || is_mask(self.builtin) && !out.mode.is_native();
        let whole = if is_one_call { Some(call(Vec::new(), ty)?) } else { None };
        if let Some(whole) = whole
            && loaded == ty
        {
            return Ok(whole);
        }
        if loaded.scalar() != ty.scalar() || ty.lanes().is_none() {
            return Err(Error::unsupported("a load of a built-in variable as another type"));
        }
        let component = |offset| {
            let at = match self.component {
                Some(first) if offset == 0 => first,
                first => b.add(first.unwrap_or(b.context.i32(0)), b.context.i32(offset)),
            };
            match whole {
                Some(whole) => Ok(b.extract_element(whole, out.component(whole, at))),
                None => call(vec![Operand::int(at)], ty.scalar()),
            }
        };
        let Some(length) = loaded.lanes() else { return component(0) };
        let mut present = length;
        if out.quirks.allows(Quirk::ThreeLoadedAsFour) {
            present = length.min(ty.member_count() as u32);
        }
        let mut components = (0..present as i32).map(component).collect::<Result<Vec<_>>>()?;
        if out.mode.is_total() {
            components.resize(length as usize, loaded.scalar().zero());
        }
        Ok(b.compose(loaded, components))
    }
}

fn is_mask(builtin: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(
        builtin,
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask
    )
}

/// A built-in variable as an external global, for a client who asks for that and defines it.
pub fn declare_global<'c>(
    types: &Types<'_, 'c>,
    variable: &Variable,
    builtin: BuiltIn,
) -> Result<Value<'c>> {
    let out = types.out;
    let ty = types.get(variable.contents.ok_or_else(variable::untyped)?)?;
    let (symbol, space) = (format!("__spirv_BuiltIn{builtin:?}"), out.space(variable.storage)?);
    let global = out.vacate(&symbol).unwrap_or_else(|| out.module.add_global(&symbol, ty, space));
    if !global.is_global_variable() || global.ty().space() != Some(space) {
        return Err(symbols::imported_twice());
    }
    global.set_read_only(true);
    Ok(global)
}
