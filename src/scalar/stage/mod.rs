//! Makes a kernel of a pipeline's stage, ahead of the lowering that all kernels share.
//!
//! The shader's inputs and outputs become variables of its own. A new entry point fills the inputs,
//! calls the shader, and hands on the outputs: `picture` does that for the pixels of an image, and
//! `records` for the elements of buffers. `events` defines the instructions that emit and trace. Four
//! work-items in a row are a quad of 2×2 pixels.

mod events;
mod picture;
mod quad;
mod records;

use spirv::{BuiltIn, Decoration, Op, StorageClass};

pub(crate) use self::events::HAS_ROOM;
use crate::Result;
use crate::abi::{Parameter, Part, Signature, is_invocation_of_patch, is_shared_with_pipeline};
use crate::builtin::{Builtin, ImageShape, Operation};
use crate::llvm::{AttributePlace, Builder, Context, Linkage, Opcode, Type, Value};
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

/// Without `has_levels`, no sampler depends on the level of detail, so sampling takes no derivatives. A
/// compute shader gets only its derivatives.
pub(crate) fn wrap(
    source: &Module,
    native: &mut Native<'_>,
    entry: &EntryPoint,
    Signature { parameters, stage, .. }: &Signature,
    has_levels: bool,
) -> Result<()> {
    let context = native.module.context;
    let builder = &Builder::new(context);
    let mut wrapper = Wrapper { source, entry, context, native, builder, offset: entry.offset };
    let has_quads = wrapper.define_quad_operations(has_levels)?;
    let Some(stage) = stage else { return Ok(()) };
    wrapper.adopt_variables(stage.is_grouped);
    let kernel = wrapper.define("spirl.stage", context.void().function(&[], false));
    match &stage.picture {
        Some(picture) => wrapper.cover_picture(&stage.parts, picture, parameters, has_quads)?,
        None => wrapper.run_record(stage, parameters),
    }
    builder.ret(None);
    native.entry = kernel;
    Ok(())
}

/// What stands for an acceleration structure: its binding in the low 32 bits, and above those its set and
/// its place in an array, in 16 bits each.
fn name_structures<'c>(source: &Module, builder: &Builder<'c>, variable: &Variable<'c>) {
    let number = |kind| u64::from(source.decoration_value(variable.id, kind).unwrap_or(0));
    let first = number(Decoration::DescriptorSet) << 32 | number(Decoration::Binding);
    let (context, ty) = (builder.context, variable.global.value_type());
    let name = |index: u64| {
        builder.cast(
            Opcode::IntToPtr,
            context.i64((index << 48 | first) as i64),
            context.pointer(0),
        )
    };
    let names: Vec<_> = (0..ty.member_count()).map(name).collect();
    let is_array = ty.is_aggregate() && ty.element().is_pointer();
    if is_array || ty.is_pointer() {
        variable.global.set_initializer(if is_array {
            ty.const_composite(&names)
        } else {
            name(0)
        });
        variable.global.set_linkage(Linkage::Internal);
    }
}

/// The scalars of a value, in order.
pub(super) fn scalars<'c>(builder: &Builder<'c>, value: Value<'c>) -> Vec<Value<'c>> {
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
    /// Makes the pipeline's variables the shader's own. An output that it leaves unwritten is zero, so that
    /// every run gives the same.
    fn adopt_variables(&mut self, is_grouped: bool) {
        let source = self.source;
        for variable in &mut self.native.variables {
            if source.variable(variable.id).is_some_and(|it| source.is_acceleration_structure(it)) {
                name_structures(source, self.builder, variable);
            } else if is_shared_with_pipeline(variable.storage) {
                let global = variable.global;
                global.set_initializer(global.initializer().unwrap_or(global.value_type().zero()));
                global.set_read_only(false);
                global.set_linkage(Linkage::Internal);
                let is_shared =
                    is_grouped && !is_invocation_of_patch(source, self.entry, variable.id);
                variable.storage =
                    if is_shared { StorageClass::Workgroup } else { StorageClass::Private };
            }
        }
    }

    /// A new function, at whose start the builder then stands.
    fn define(&self, name: &str, ty: Type<'c>) -> Value<'c> {
        let function = self.native.module.add_function(name, ty);
        self.builder.at_end(self.context.append_block(function, ""));
        function
    }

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

    fn by_axis(&mut self, variable: BuiltIn, axis: i32, ty: Type<'c>) -> Value<'c> {
        self.call(Builtin::plain(Operation::Variable(variable)), ty, &[self.context.i32(axis)])
    }

    fn global_id(&mut self, axis: i32, ty: Type<'c>) -> Value<'c> {
        self.by_axis(BuiltIn::GlobalInvocationId, axis, ty)
    }

    fn local_index(&mut self) -> Value<'c> {
        let index = Builtin::plain(Operation::Variable(BuiltIn::LocalInvocationIndex));
        self.call(index, self.context.int(32), &[])
    }

    /// The global that lowering replaces by a parameter, as it does a resource's.
    fn parameter(&mut self, parameter: &Parameter) -> Value<'c> {
        let global = self.native.module.add_global("spirl.port", self.context.pointer(0), 0);
        let storage = StorageClass::StorageBuffer;
        self.native.variables.push(Variable { global, id: parameter.id, storage });
        global
    }

    /// The global of a part, unless only debug information mentions it.
    fn global(&self, part: &Part) -> Option<Value<'c>> {
        self.native.variables.iter().find(|it| it.id == part.variable).map(|it| it.global)
    }

    /// The address and the type of a part, or of the array of structs that it is in.
    fn place(&self, part: &Part) -> Option<(Value<'c>, Type<'c>)> {
        let global = self.global(part)?;
        let (mut address, mut ty) = (global, global.value_type());
        for &(_, member) in &part.path {
            if ty.kind() == crate::llvm::TypeKind::Struct {
                let path = [0, member as i32].map(|index| self.context.i32(index));
                (address, ty) = (self.builder.gep(ty, address, &path), ty.member(member));
            }
        }
        Some((address, ty))
    }

    fn output(&self, part: &Part) -> Vec<Value<'c>> {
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
