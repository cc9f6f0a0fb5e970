//! What every step of one lowering shares.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use std::collections::BTreeSet;

use strum::VariantArray;

use super::Rule;
use super::analysis::Shape;
use super::choices::Constraints;
use super::geometry::Geometry;
use super::step::{Halt, Step, Watch, is_template};
use crate::abi::{ArgumentFact, Checks, Facts, Offence, Parameter};
use crate::cpu::Cpu;
use crate::library::Features;
use crate::llvm::{AttributePlace, Builder, Context, Machine, Module, Pragmas, Type, Value};
use crate::primitive::{Axis, Input, Item, Passing, Primitive, Primitives};
use crate::{Error, Limits, Result};

/// LLVM keeps a copy of a function's attributes for each one that is added, so only this many of its
/// parameters get any.
pub(super) const MOST_WITH_ATTRIBUTES: u32 = 1024;

pub(super) struct Job<'c, 'm> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    pub primitives: &'m Primitives<'c, 'm>,
    pub features: Features<'c>,
    pub machine: &'m Machine,
    pub cpu: &'m Cpu,
    /// How many work-items a gang should have.
    pub width: Option<u32>,
    pub constraints: &'m Constraints,
    pub checks: Option<Checks>,
    pub is_robust: bool,
    pub is_debugged: bool,
    /// It is debugged at width 1.
    pub shows_variables: bool,
    pub pragmas: Pragmas,
    pub limits: &'m Limits,
    pub is_shader: bool,
    /// A shader may choose among its buffers other than by an index.
    pub has_variable_pointers: bool,
    pub parameters: &'m [Parameter],
    /// By parameter.
    pub passing: &'m [Passing],
    pub facts: &'m Facts,
    pub geometry: Geometry,
    /// The size of each local variable by its offset, once they are laid out.
    pub local_sizes: OnceCell<FxHashMap<u64, u64>>,
    /// The lanes of one vector, which is also the size of a sub-group.
    pub lanes: u32,
    pub watch: Watch<'m>,
}

/// What is known of the memory that an input points at.
#[derive(Clone, Copy)]
pub(super) struct Object {
    /// It has at most 2³⁰ bytes, so the low 32 bits of an offset decide the place.
    pub is_small: bool,
    /// It overlaps no other object.
    pub is_distinct: bool,
    /// Its size, if that is known and all work-items share the object.
    pub bytes: Option<u64>,
    /// The launch gave it: it is a buffer, or the texels of an image.
    pub is_buffer: bool,
}

impl Object {
    /// A variable that the kernel declares.
    pub const OWN: Self = Self { is_small: true, is_distinct: true, bytes: None, is_buffer: false };
}

impl<'c> Job<'c, '_> {
    /// Runs a step that rewrites the module, unless it is skipped.
    pub fn step(&self, step: Step, work: impl FnOnce() -> Result<()>) -> Result<(), Halt> {
        if self.watch.first <= Some(step) {
            work()?;
        }
        self.done(step)
    }

    /// Marks the end of a step.
    pub fn done(&self, step: Step) -> Result<(), Halt> {
        self.watch.done(step, self.module)
    }

    pub fn uses(&self, rule: Rule) -> bool {
        // Whoever asks for a width of 1 wants to vectorise the loops in their own way.
        let is_left_to_user = rule == Rule::VectorizeLoops && self.width == Some(1);
        !is_left_to_user && !self.constraints.without.contains(&rule)
    }

    pub fn rules_left_out(&self) -> BTreeSet<Rule> {
        Rule::VARIANTS.iter().copied().filter(|&rule| !self.uses(rule)).collect()
    }

    pub fn set_lanes(&mut self, lanes: u32) {
        (self.lanes, self.geometry) =
            (lanes, Geometry::new(self.facts, self.geometry.visibility, lanes));
    }

    /// The functions that the steps work on: all that have a body, except the templates.
    pub fn live_functions(&self) -> impl Iterator<Item = Value<'c>> + use<'c> {
        self.module.functions().filter(|&it| !it.is_declaration() && !is_template(it))
    }

    pub fn builder(&self) -> Builder<'c> {
        Builder::new(self.context)
    }

    /// Ends the launch unless a condition holds, in code with checks or without. `site` is the offset of the
    /// instruction to blame.
    pub fn require(&self, builder: &Builder<'c>, offence: Offence, holds: Value<'c>, site: u32) {
        let mut operands = vec![holds];
        if self.checks.is_some() {
            let id_type = self.geometry.grid_type(self.context);
            let id = |axis| {
                self.primitives.call(builder, Primitive::Input(Input::GlobalId(axis)), id_type, &[])
            };
            operands.push(self.context.i32(site as i32));
            operands.extend(Axis::ALL.map(id));
        }
        self.primitives.call(builder, Primitive::Require(offence), self.context.void(), &operands);
    }

    pub fn pointer(&self) -> Type<'c> {
        self.context.pointer(0)
    }

    /// The type that holds one value for each lane: a vector, or a struct of such.
    pub fn widen(&self, ty: Type<'c>) -> Type<'c> {
        if !ty.is_composite() {
            return ty.vector(self.lanes);
        }
        let members = (0..ty.member_count() as u32).map(|index| self.widen(ty.member(index)));
        self.context.structure(&members.collect::<Vec<_>>(), false)
    }

    pub fn run_passes(&self, pipeline: &str) -> Result<()> {
        if cfg!(debug_assertions) {
            self.module.verify().map_err(Error::internal)?;
        }
        self.module.run_passes(pipeline, self.machine).map_err(Error::internal)
    }

    /// The shapes of a whole kernel's inputs, across one group.
    pub fn shapes_in_group(&self, item: &Item<'c>) -> Vec<Shape> {
        item.inputs.iter().map(|&input| self.geometry.shape_in_group(input)).collect()
    }

    pub fn fact(&self, argument: usize) -> &ArgumentFact {
        self.facts.arguments.get(argument).unwrap_or(&ArgumentFact::Unknown)
    }

    pub fn object(&self, input: Input) -> Option<Object> {
        let (is_small, is_distinct) = match input {
            Input::Local(offset) => {
                let bytes = self.local_sizes.get().and_then(|sizes| sizes.get(&offset)).copied();
                return Some(Object { bytes, ..Object::OWN });
            }
            Input::Private(_) => return Some(Object::OWN),
            Input::Program(_) => (false, true),
            Input::Object(_) => (true, false),
            Input::Texels(index) => match *self.fact(index) {
                ArgumentFact::Image { small, disjoint, .. } => (small, disjoint),
                _ => (false, false),
            },
            Input::Argument(index) => match (self.passing[index], self.fact(index)) {
                (Passing::Buffer, &ArgumentFact::Buffer { small, disjoint, bytes }) => {
                    return Some(Object {
                        is_small: small,
                        is_distinct: disjoint,
                        bytes,
                        is_buffer: true,
                    });
                }
                (Passing::Buffer, _) => (false, false),
                (Passing::Local | Passing::InPlace, _) => return Some(Object::OWN),
                (Passing::Value, _) => return None,
            },
            _ => return None,
        };
        let is_buffer = matches!(input, Input::Argument(_) | Input::Texels(_));
        Some(Object { is_small, is_distinct, bytes: None, is_buffer })
    }

    /// Whether nothing writes the memory that an input points at while the kernel runs.
    pub fn is_immutable(&self, input: Input) -> bool {
        match input {
            Input::Argument(index) => self.passing[index] == Passing::InPlace,
            _ => input == Input::Launch,
        }
    }

    /// A function without a body, whose parameters say what is known of these inputs.
    pub fn declare(
        &self,
        name: &str,
        result: Type<'c>,
        signature: &[(Input, Type<'c>)],
    ) -> Item<'c> {
        let (inputs, types): (Vec<_>, Vec<_>) = signature.iter().copied().unzip();
        let function = self.module.add_function(name, result.function(&types, false));
        if self.watch.last.is_some() {
            inputs
                .iter()
                .zip(function.parameters())
                .for_each(|(input, it)| it.set_name(&input.to_string()));
        }
        for (index, &(input, ty)) in (0..MOST_WITH_ATTRIBUTES).zip(signature) {
            let add =
                |attribute| function.add_attribute(AttributePlace::Parameter(index), attribute);
            if let Some(range) = self.geometry.range(input) {
                add(self.context.range_attribute(ty.bits().unwrap_or(64), range));
                add(self.context.attribute("noundef", 0));
            }
            if self.is_immutable(input) {
                add(self.context.attribute("noalias", 0));
                add(self.context.attribute("readonly", 0));
            }
        }
        Item { function, inputs }
    }

    /// Tells LLVM which parameters overlap no other. That lets it move accesses across any
    /// synchronisation, so it is only for code in which none is left.
    pub fn declare_distinct(&self, item: &Item<'c>) {
        // A carried pointer may point into one of these objects, which `noalias` would deny.
        if item
            .parameters()
            .any(|(input, it)| matches!(input, Input::Carried(_)) && may_point(it.ty()))
        {
            return;
        }
        for (index, &input) in (0..MOST_WITH_ATTRIBUTES).zip(&item.inputs) {
            if self.object(input).is_some_and(|object| object.is_distinct) {
                let attribute = self.context.attribute("noalias", 0);
                item.function.add_attribute(AttributePlace::Parameter(index), attribute);
            }
        }
    }
}

pub(super) fn may_point(ty: Type<'_>) -> bool {
    ty.scalar().is_pointer() || ty.is_aggregate()
}
