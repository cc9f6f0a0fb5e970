//! Matches a pipeline's calls with a module's functions, and says what does not fit.

use spirv::{FunctionParameterAttribute, LinkageType};

use super::reach::Reach;
use super::{Call, Element, Feed, Operand, Pipeline, Reducer};
use crate::model::{Function, Id, Module, Type, TypeId, spell};
use crate::{Error, Result};

const MOST_NAMES_SHOWN: usize = 50;

/// One parameter, with what it is given.
pub(super) struct BoundParameter {
    pub feed: Feed,
    /// Its own type.
    pub declared: TypeId,
    /// The type of what it is given, which a pointer parameter points at.
    pub value: TypeId,
    label: String,
}

/// A leading parameter for the result, which the caller does not list.
#[derive(Clone, Copy)]
struct ResultParameter {
    /// What it points at, if another function has settled that.
    expected: Option<TypeId>,
}

/// A call whose parameters all fit.
pub(super) struct BoundCall<'m> {
    pub function: &'m Function,
    name: &'m str,
    pub parameters: Vec<BoundParameter>,
    /// The type of what it returns, or writes through its [`Feed::Output`].
    pub result: Option<TypeId>,
}

pub(super) struct BoundReducer<'m> {
    /// The first parameter of each of these is a [`Feed::Output`] that is read too.
    pub accumulate: BoundCall<'m>,
    pub combine: BoundCall<'m>,
    pub init: Option<BoundCall<'m>>,
    pub finish: Option<BoundCall<'m>>,
    pub accumulator: TypeId,
}

pub(super) struct BoundPipeline<'m> {
    pub calls: Vec<BoundCall<'m>>,
    pub reduction: Option<BoundReducer<'m>>,
    pub result: TypeId,
}

impl<'m> BoundPipeline<'m> {
    pub fn new(module: &'m Module, pipeline: &'m Pipeline) -> Result<Self> {
        if !module.is_kernel() || module.pointer_bytes() != 8 {
            return Err(Error::unsupported("an element kernel outside a 64-bit Kernel module"));
        }
        let mut calls: Vec<BoundCall<'m>> = Vec::new();
        for Call { function, feeds } in &pipeline.calls {
            let call = BoundCall::new(module, function, None, feeds, calls.last())?;
            if call.result.is_none() {
                return Err(Error::usage(format_args!(
                    "{function} returns nothing, and no parameter is its output"
                )));
            }
            calls.push(call);
        }
        let reduction = match &pipeline.reducer {
            Some(reducer) => Some(BoundReducer::new(module, reducer, calls.last())?),
            None => None,
        };
        let result = last_call(&calls, reduction.as_ref())
            .and_then(|call| call.result)
            .ok_or_else(|| Error::usage("there is nothing to call"))?;
        Ok(Self { calls, reduction, result })
    }

    /// One of [`BoundPipeline::per_item`] alone, which reads the result before it from an array.
    pub fn only(mut self, index: usize) -> Self {
        self.calls = self.calls.into_iter().skip(index).take(1).collect();
        if let Some(result) = self.calls.first().and_then(|call| call.result) {
            (self.reduction, self.result) = (None, result);
        }
        let accumulate = self.reduction.as_mut().map(|reduction| &mut reduction.accumulate);
        for call in self.calls.iter_mut().chain(accumulate) {
            for parameter in &mut call.parameters {
                if parameter.feed == Feed::Previous {
                    parameter.feed = Feed::Array;
                }
            }
        }
        self
    }

    /// The call that gives the result.
    pub fn last(&self) -> Option<&BoundCall<'m>> {
        last_call(&self.calls, self.reduction.as_ref())
    }

    /// The calls that run for each item.
    pub fn per_item(&self) -> impl Iterator<Item = &BoundCall<'m>> {
        self.calls.iter().chain(self.reduction.iter().map(|it| &it.accumulate))
    }

    pub fn operands(&self, module: &Module) -> Vec<Operand> {
        let mut operands = Vec::new();
        for call in self.per_item() {
            for parameter in &call.parameters {
                if matches!(
                    parameter.feed,
                    Feed::Array | Feed::Uniform | Feed::Constant(_) | Feed::Data
                ) {
                    operands.push(Operand {
                        function: call.name.into(),
                        parameter: parameter.label.clone(),
                        feed: parameter.feed.clone(),
                        element: Element::of(module, parameter.value),
                    });
                }
            }
        }
        operands
    }
}

fn last_call<'a, 'm>(
    calls: &'a [BoundCall<'m>],
    reduction: Option<&'a BoundReducer<'m>>,
) -> Option<&'a BoundCall<'m>> {
    match reduction {
        Some(reduction) => Some(reduction.finish.as_ref().unwrap_or(&reduction.accumulate)),
        None => calls.last(),
    }
}

impl<'m> BoundReducer<'m> {
    fn new(
        module: &'m Module,
        reducer: &'m Reducer,
        previous: Option<&BoundCall<'m>>,
    ) -> Result<Self> {
        let Call { function, feeds } = &reducer.accumulate;
        let call = |name, expected, feeds: &[Feed], previous| {
            BoundCall::new(module, name, Some(ResultParameter { expected }), feeds, previous)
        };
        let accumulate = call(function, None, feeds, previous)?;
        let accumulator = accumulate.parameters[0].value;
        let combine =
            call(&reducer.combine, Some(accumulator), &[Feed::Previous], Some(&accumulate))?;
        let init = match &reducer.init {
            Some(name) => Some(call(name, Some(accumulator), &[], None)?),
            None => None,
        };
        let finish = match &reducer.finish {
            Some(name) => Some(call(name, None, &[Feed::Previous], Some(&accumulate))?),
            None => None,
        };
        let disagrees =
            |call: &&BoundCall| !module.same_type(call.parameters[0].value, accumulator);
        if let Some(other) = init.iter().chain([&combine]).find(disagrees) {
            return Err(Error::usage(format_args!(
                "{function} accumulates {}, and {} accumulates {}",
                spell(module, accumulator),
                other.name,
                spell(module, other.parameters[0].value)
            )));
        }
        Ok(Self { accumulate, combine, init, finish, accumulator })
    }
}

/// The function that a module defines and exports by a name.
pub(crate) fn exported<'m>(module: &'m Module, name: &str) -> Result<&'m Function> {
    let mut others = Vec::new();
    for function in module.functions.iter().filter(|function| !function.blocks.is_empty()) {
        match module.linkage(function.id) {
            None | Some((_, LinkageType::Import)) => {}
            Some((symbol, _)) if symbol == name => return Ok(function),
            Some((symbol, _)) => others.push(symbol),
        }
    }
    others.truncate(MOST_NAMES_SHOWN);
    let names = if others.is_empty() { "nothing".into() } else { others.join(", ") };
    Err(Error::usage(format_args!(
        "no function is exported as {name:?}; the module exports {names}"
    )))
}

impl<'m> BoundCall<'m> {
    fn new(
        module: &'m Module,
        name: &'m str,
        first: Option<ResultParameter>,
        feeds: &[Feed],
        previous: Option<&Self>,
    ) -> Result<Self> {
        let function = exported(module, name)?;
        let returns_struct = |&id: &Id| module.has_attribute(id, FunctionParameterAttribute::Sret);
        let is_sret = function.parameters.first().is_some_and(returns_struct);
        let first = first.or(is_sret.then_some(ResultParameter { expected: None }));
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

        let mut parameters = Vec::new();
        let feeds = first.map(|_| Feed::Output).into_iter().chain(feeds.iter().cloned());
        for (position, (&id, feed)) in function.parameters.iter().zip(feeds).enumerate() {
            let expected = match (&feed, first) {
                (Feed::Previous, _) => previous.and_then(|call| call.result),
                (_, Some(first)) if position == 0 => first.expected,
                _ => None,
            };
            let label = module.name(id).map_or_else(|| (position + 1).to_string(), Into::into);
            let declared = module.type_of(id);
            let value = module.pointee(declared).unwrap_or(declared);
            let mut parameter = BoundParameter { feed, declared, value, label };
            let overreach =
                parameter.choose_pointee(module, || Reach::of(module, function, id), expected);
            if let Some(cause) = overreach.or_else(|| parameter.objection(module, previous)) {
                return Err(Error::usage(format_args!(
                    "parameter {} of {name} is {}, {cause}",
                    parameter.label,
                    spell(module, declared)
                )));
            }
            parameters.push(parameter);
        }
        let result = only_result(module, function, name, &parameters)?;
        Ok(Self { function, name, parameters, result })
    }
}

/// The type that a function returns or writes through an output parameter. It may not do both.
fn only_result(
    module: &Module,
    function: &Function,
    name: &str,
    parameters: &[BoundParameter],
) -> Result<Option<TypeId>> {
    let outputs = parameters.iter().filter(|parameter| parameter.feed == Feed::Output);
    let mut results: Vec<_> = outputs.map(|parameter| parameter.value).collect();
    if *module.ty(function.result) != Type::Void {
        results.push(function.result);
    }
    match results[..] {
        [] => Ok(None),
        [ty] if is_data(module, ty) => Ok(Some(ty)),
        [ty] => Err(Error::unsupported(format_args!(
            "a result of type {}, as {name} has,",
            spell(module, ty)
        ))),
        _ => Err(Error::usage(format_args!("{name} has more than one result"))),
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

impl BoundParameter {
    /// Chooses the type of the value behind a pointer, so that it has room for all that the function
    /// touches. If no candidate has, gives the end of the message that says so.
    fn choose_pointee(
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

    /// Why the parameter cannot take its feed, as the end of a message.
    fn objection(&self, module: &Module, previous: Option<&BoundCall<'_>>) -> Option<String> {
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
            Feed::Previous => match previous.and_then(|call| Some((call.name, call.result?))) {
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
