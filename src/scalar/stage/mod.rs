//! Makes a kernel of a vertex or fragment shader, ahead of the lowering that all kernels share.
//!
//! The shader's inputs and outputs become private variables. A new entry point fills the inputs,
//! calls the shader, and hands on the outputs: `picture` does that for the pixels of an image, and
//! `records` for the elements of buffers. Four work-items in a row are a quad of 2×2 pixels.

mod picture;
mod quad;
mod records;

use spirv::{BuiltIn, Op, StorageClass};

use crate::Result;
use crate::abi::{Parameter, Part, Stage};
use crate::builtin::{Builtin, ImageShape, Operation};
use crate::llvm::{AttributePlace, Builder, Context, Linkage, Type, Value};
use crate::model::{EntryPoint, Module};
use crate::translate::{Declared, Native, Variable};

struct Wrapper<'a, 'c> {
    source: &'a Module,
    entry: &'a EntryPoint,
    context: &'c Context,
    native: &'a mut Native<'c>,
    builder: &'a Builder<'c>,
    /// The instruction that the code being written is for.
    offset: u32,
}

/// Without `has_levels`, no sampler depends on the level of detail, so sampling takes no derivatives.
pub(crate) fn wrap(
    source: &Module,
    native: &mut Native<'_>,
    entry: &EntryPoint,
    parameters: &[Parameter],
    stage: &Stage,
    has_levels: bool,
) -> Result<()> {
    let context = native.module.context;
    for variable in &mut native.variables {
        if matches!(variable.storage, StorageClass::Input | StorageClass::Output) {
            make_private(variable);
        }
    }
    let builder = &Builder::new(context);
    let mut wrapper = Wrapper { source, entry, context, native, builder, offset: entry.offset };
    let has_quads = wrapper.define_quad_operations(has_levels);
    let kernel =
        wrapper.native.module.add_function("spirl.stage", context.void().function(&[], false));
    builder.at_end(context.append_block(kernel, ""));
    match &stage.picture {
        Some(picture) => wrapper.cover_picture(&stage.parts, picture, parameters, has_quads)?,
        None => wrapper.run_record(&stage.parts, parameters),
    }
    builder.ret(None);
    native.entry = kernel;
    Ok(())
}

/// An output that the shader leaves unwritten is zero, so that every run gives the same.
fn make_private(variable: &mut Variable<'_>) {
    let global = variable.global;
    global.set_initializer(global.initializer().unwrap_or(global.value_type().zero()));
    global.set_read_only(false);
    global.set_linkage(Linkage::Internal);
    variable.storage = StorageClass::Private;
}

/// The scalars of a value, in order.
fn scalars<'c>(builder: &Builder<'c>, value: Value<'c>) -> Vec<Value<'c>> {
    if !value.ty().is_composite() {
        return vec![value];
    }
    let parts = (0..value.ty().member_count() as u32).map(|at| builder.extract(value, at));
    parts.flat_map(|part| scalars(builder, part)).collect()
}

/// A value whose scalars `next` gives in order, each for its type.
fn assemble<'c>(
    builder: &Builder<'c>,
    ty: Type<'c>,
    next: &mut impl FnMut(Type<'c>) -> Value<'c>,
) -> Value<'c> {
    if !ty.is_composite() {
        return next(ty);
    }
    let part = |at| assemble(builder, ty.member(at), next);
    builder.compose(ty, (0..ty.member_count() as u32).map(part).collect::<Vec<_>>())
}

impl<'c> Wrapper<'_, 'c> {
    /// Calls a built-in, which the library defines as it does the shader's own.
    fn call(&mut self, builtin: Builtin, result: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let name = format!("spirl.{}", builtin.operation);
        let function = self.native.module.add_function(&name, result.function(&parameters, false));
        function.add_attribute(AttributePlace::Function, self.context.attribute("convergent", 0));
        self.native.builtins.push(Declared { function, builtin, first_use: self.offset });
        self.builder.call(function, arguments)
    }

    fn call_on_image(&mut self, op: Op, result: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let image =
            Some(ImageShape { dim: spirv::Dim::Dim2D, arrayed: false, multisampled: false });
        self.call(Builtin { image, ..Builtin::plain(Operation::Core(op)) }, result, arguments)
    }

    fn global_id(&mut self, axis: i32, ty: Type<'c>) -> Value<'c> {
        let id = Builtin::plain(Operation::Variable(BuiltIn::GlobalInvocationId));
        self.call(id, ty, &[self.context.i32(axis)])
    }

    /// The global that lowering replaces by a parameter, as it does a resource's.
    fn parameter(&mut self, parameter: &Parameter) -> Value<'c> {
        let global = self.native.module.add_global("spirl.port", self.context.pointer(0), 0);
        let storage = StorageClass::StorageBuffer;
        self.native.variables.push(Variable { global, id: parameter.id, storage });
        global
    }

    /// The address and the type of a part, unless only debug information mentions it.
    fn place(&self, part: Part) -> Option<(Value<'c>, Type<'c>)> {
        let global = self.native.variables.iter().find(|it| it.id == part.variable)?.global;
        let Some(member) = part.member else { return Some((global, global.value_type())) };
        let path = [0, member as i32].map(|index| self.context.i32(index));
        Some((
            self.builder.gep(global.value_type(), global, &path),
            global.value_type().member(member),
        ))
    }

    fn output(&self, part: Part) -> Vec<Value<'c>> {
        let value = self.place(part).map(|(address, ty)| self.builder.load(ty, address));
        value.map_or_else(Vec::new, |value| scalars(self.builder, value))
    }

    /// Calls the shader, and gives whether it discarded its fragment or was a helper from the start.
    fn call_shader(&self) -> Value<'c> {
        self.builder.call(self.native.entry, &[]);
        let no = self.context.bool(false);
        self.native.helper.map_or(no, |flag| self.builder.load(no.ty(), flag))
    }
}
