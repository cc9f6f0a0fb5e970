//! Matches a pipeline's calls with a module's functions, and says what does not fit.

use spirv::{FunctionParameterAttribute, LinkageType};

use super::reach::Reach;
use super::{Call, Element, Feed, Operand, Pipeline, Reducer};
use crate::model::{Function, Id, Module, Type, TypeId, spell};
use crate::{Error, Result};

/// One parameter, with what it is given.
pub(super) struct Slot {
    pub feed: Feed,
    /// Its own type.
    pub declared: TypeId,
    /// The type of what it is given, which a pointer parameter points at.
    pub value: TypeId,
    label: String,
}

/// A leading parameter for the result, which the caller does not list.
#[derive(Clone, Copy)]
struct Hidden {
    /// What it points at, if another function has settled that.
    expected: Option<TypeId>,
}

/// A call whose parameters all fit.
pub(super) struct Stage<'m> {
    pub function: &'m Function,
    name: &'m str,
    pub slots: Vec<Slot>,
    /// The type of what it returns, or writes through its [`Feed::Output`].
    pub result: Option<TypeId>,
}

pub(super) struct Reduction<'m> {
    /// The first parameter of each of these is a [`Feed::Output`] that is read too.
    pub accumulate: Stage<'m>,
    pub combine: Stage<'m>,
    pub init: Option<Stage<'m>>,
    pub finish: Option<Stage<'m>>,
    pub accumulator: TypeId,
}

pub(super) struct Bound<'m> {
    pub stages: Vec<Stage<'m>>,
    pub reduction: Option<Reduction<'m>>,
    pub result: TypeId,
}

impl<'m> Bound<'m> {
    pub fn new(module: &'m Module, pipeline: &'m Pipeline) -> Result<Self> {
        if !module.is_kernel() || module.pointer_bytes() != 8 {
            return Err(Error::unsupported("an element kernel outside a 64-bit Kernel module"));
        }
        let mut stages: Vec<Stage<'m>> = Vec::new();
        for Call { function, feeds } in &pipeline.calls {
            let stage = Stage::new(module, function, None, feeds, stages.last())?;
            if stage.result.is_none() {
                return Err(Error::usage(format_args!(
                    "{function} returns nothing, and no parameter is its output"
                )));
            }
            stages.push(stage);
        }
        let reduction = pipeline
            .reducer
            .as_ref()
            .map(|it| Reduction::new(module, it, stages.last()))
            .transpose()?;
        let last = match &reduction {
            Some(reduction) => Some(reduction.finish.as_ref().unwrap_or(&reduction.accumulate)),
            None => stages.last(),
        };
        let result = last
            .and_then(|stage| stage.result)
            .ok_or_else(|| Error::usage("there is nothing to call"))?;
        Ok(Self { stages, reduction, result })
    }

    /// One of [`Bound::per_item`] alone, which reads the result before it from an array.
    pub fn only(mut self, index: usize) -> Self {
        self.stages = self.stages.into_iter().skip(index).take(1).collect();
        if let Some(result) = self.stages.first().and_then(|stage| stage.result) {
            (self.reduction, self.result) = (None, result);
        }
        let accumulate = self.reduction.iter_mut().map(|it| &mut it.accumulate);
        let slots = self.stages.iter_mut().chain(accumulate).flat_map(|stage| &mut stage.slots);
        slots.filter(|slot| slot.feed == Feed::Previous).for_each(|slot| slot.feed = Feed::Array);
        self
    }

    /// The sign of a map's result, which a producer states where C extends that to an `int`.
    pub fn returns_signed(&self, module: &Module) -> Option<bool> {
        use spirv::FunctionParameterAttribute::{Sext, Zext};
        let function = self.stages.last().filter(|_| self.reduction.is_none())?.function;
        let signs = [(Sext, true), (Zext, false)];
        let stated = signs.into_iter().find(|sign| module.has_attribute(function.id, sign.0));
        stated.map(|(_, is_signed)| is_signed)
    }

    /// The calls that run for each item.
    pub fn per_item(&self) -> impl Iterator<Item = &Stage<'m>> {
        self.stages.iter().chain(self.reduction.iter().map(|it| &it.accumulate))
    }

    pub fn operands(&self, module: &Module) -> Vec<Operand> {
        let slots =
            self.per_item().flat_map(|stage| stage.slots.iter().map(move |slot| (stage, slot)));
        let given = slots.filter(|(_, slot)| {
            matches!(slot.feed, Feed::Array | Feed::Uniform | Feed::Constant(_) | Feed::Data)
        });
        let describe = |(stage, slot): (&Stage<'m>, &Slot)| Operand {
            function: stage.name.into(),
            parameter: slot.label.clone(),
            feed: slot.feed.clone(),
            element: Element::of(module, slot.value),
        };
        given.map(describe).collect()
    }
}

impl<'m> Reduction<'m> {
    fn new(module: &'m Module, reducer: &'m Reducer, previous: Option<&Stage<'m>>) -> Result<Self> {
        let Call { function, feeds } = &reducer.accumulate;
        let stage = |name, expected, feeds: &[Feed], previous| {
            Stage::new(module, name, Some(Hidden { expected }), feeds, previous)
        };
        let accumulate = stage(function, None, feeds, previous)?;
        let accumulator = accumulate.slots[0].value;
        let combine =
            stage(&reducer.combine, Some(accumulator), &[Feed::Previous], Some(&accumulate))?;
        let init = reducer
            .init
            .as_ref()
            .map(|name| stage(name, Some(accumulator), &[], None))
            .transpose()?;
        let finish = reducer
            .finish
            .as_ref()
            .map(|name| stage(name, None, &[Feed::Previous], Some(&accumulate)))
            .transpose()?;
        if let Some(other) = init
            .iter()
            .chain([&combine])
            .find(|it| !module.same_type(it.slots[0].value, accumulator))
        {
            return Err(Error::usage(format_args!(
                "{function} accumulates {}, and {} accumulates {}",
                spell(module, accumulator),
                other.name,
                spell(module, other.slots[0].value)
            )));
        }
        Ok(Self { accumulate, combine, init, finish, accumulator })
    }
}

/// The function that a module defines and exports by a name.
pub(crate) fn exported<'m>(module: &'m Module, name: &str) -> Result<&'m Function> {
    let name_of = |function: &Function| {
        module.linkage(function.id).filter(|it| it.1 != LinkageType::Import).map(|it| it.0)
    };
    let defined = || module.functions.iter().filter(|function| !function.blocks.is_empty());
    defined().find(|function| name_of(function).is_some_and(|own| own == name)).ok_or_else(|| {
        let names: Vec<_> = defined().filter_map(name_of).take(50).collect();
        let names = if names.is_empty() { "nothing".into() } else { names.join(", ") };
        Error::usage(format_args!(
            "no function is exported as {name:?}; the module exports {names}"
        ))
    })
}

impl<'m> Stage<'m> {
    fn new(
        module: &'m Module,
        name: &'m str,
        first: Option<Hidden>,
        feeds: &[Feed],
        previous: Option<&Self>,
    ) -> Result<Self> {
        let function = exported(module, name)?;
        let returns_struct = |&id: &Id| module.has_attribute(id, FunctionParameterAttribute::Sret);
        let first = first.or(function
            .parameters
            .first()
            .is_some_and(returns_struct)
            .then_some(Hidden { expected: None }));
        let hidden = usize::from(first.is_some());
        if function.parameters.len() != feeds.len() + hidden {
            let types: Vec<_> =
                function.parameters.iter().map(|&id| spell(module, module.type_of(id))).collect();
            let (given, besides) = (feeds.len(), if hidden == 1 { " after the first" } else { "" });
            return Err(Error::usage(format_args!(
                "{name} takes ({}), and was given {given} arguments{besides}",
                types.join(", ")
            )));
        }

        let slot = |(position, (&id, feed)): (usize, (&Id, Feed))| {
            let label = module.name(id).map_or_else(|| (position + 1).to_string(), Into::into);
            let declared = module.type_of(id);
            let mut slot =
                Slot { feed, declared, value: module.pointee(declared).unwrap_or(declared), label };
            let expected = match slot.feed {
                Feed::Previous => previous.and_then(|stage| stage.result),
                _ => first.filter(|_| position == 0).and_then(|it| it.expected),
            };
            let overreach = slot.settle(module, || Reach::of(module, function, id), expected);
            match overreach.or_else(|| slot.objection(module, previous)) {
                None => Ok(slot),
                Some(cause) => Err(Error::usage(format_args!(
                    "parameter {} of {name} is {}, {cause}",
                    slot.label,
                    spell(module, declared)
                ))),
            }
        };
        let feeds = first.map(|_| Feed::Output).into_iter().chain(feeds.iter().cloned());
        let slots = function
            .parameters
            .iter()
            .zip(feeds)
            .enumerate()
            .map(slot)
            .collect::<Result<Vec<_>>>()?;
        let returned = Some(function.result).filter(|&ty| *module.ty(ty) != Type::Void);
        let mut results = slots
            .iter()
            .filter(|slot| slot.feed == Feed::Output)
            .map(|slot| slot.value)
            .chain(returned);
        let result = results.next();
        if results.next().is_some() {
            return Err(Error::usage(format_args!("{name} has more than one result")));
        }
        if let Some(ty) = result.filter(|&ty| !is_data(module, ty)) {
            return Err(Error::unsupported(format_args!(
                "a result of type {}, as {name} has,",
                spell(module, ty)
            )));
        }
        Ok(Self { function, name, slots, result })
    }
}

/// Whether an array can hold values of a type.
fn is_data(module: &Module, ty: TypeId) -> bool {
    use Type::*;
    let is_plain = matches!(
        module.ty(ty),
        Bool | Int { width: 8 | 16 | 32 | 64, .. } | Float { .. } | Array { .. } | Struct { .. }
    );
    let is_vector = matches!(module.ty(ty), Vector { .. }) && *module.scalar(ty) != Bool;
    (is_plain || is_vector) && module.layout(ty).is_some_and(|layout| layout.size > 0)
}

impl Slot {
    /// Finds a type for the value behind a pointer that has room for what the function touches, or
    /// says that there is none.
    fn settle(
        &mut self,
        module: &Module,
        reach: impl FnOnce() -> Reach,
        expected: Option<TypeId>,
    ) -> Option<String> {
        if self.feed == Feed::Data || module.pointee(self.declared).is_none() {
            return None;
        }
        let reach = reach();
        let view =
            reach.view.filter(|_| matches!(module.ty(self.value), Type::Int { width: 8, .. }));
        let mut candidates = [Some(self.value), view, expected].into_iter().flatten();
        let Some(fitting) = candidates.find(|&ty| reach.fits(module, ty)) else {
            return Some(format!(
                "and more than one {} is reached through it. Point at a struct or an array type; \
                 LLVM's SPIR-V back end keeps that only at -O0, or for a struct that is passed by value",
                spell(module, self.value)
            ));
        };
        self.value = fitting;
        None
    }

    fn objection(&self, module: &Module, previous: Option<&Stage<'_>>) -> Option<String> {
        let is_pointer = module.storage(self.declared).is_some();
        let is_number = matches!(module.scalar(self.value), Type::Int { .. } | Type::Float { .. });
        Some(match &self.feed {
            Feed::Data | Feed::Output if !is_pointer => "and it must be a pointer".into(),
            Feed::Data => return None,
            _ if !is_data(module, self.value) => "which no array or argument can give".into(),
            Feed::Coordinate(3..) | Feed::Extent(3..) => "and there are only three axes".into(),
            Feed::Coordinate(_) | Feed::Extent(_)
                if !matches!(module.ty(self.declared), Type::Int { .. }) =>
            {
                "and a coordinate or an extent is an integer".into()
            }
            Feed::Constant(bytes)
                if !is_number || bytes.len() as u64 != Element::of(module, self.value).bytes =>
            {
                format!("and the constant is {} bytes of numbers", bytes.len())
            }
            Feed::Previous => match previous.and_then(|stage| Some((stage.name, stage.result?))) {
                None => "and there is no call before whose result it could take".into(),
                Some((name, ty)) if !module.same_type(ty, self.value) => {
                    format!("and {name} gives {}", spell(module, ty))
                }
                Some(_) => return None,
            },
            _ => return None,
        })
    }
}
