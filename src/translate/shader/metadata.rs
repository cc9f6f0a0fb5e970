//! The metadata that describes a shader's stages and its interface.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::ExecutionMode;

use super::variable::is_own;
use crate::Result;
use crate::llvm::{AttributePlace, Metadata, Value};
use crate::model::{self, DeclaredMode, EntryPoint, Module, Type, TypeId};
use crate::translate::declaration::symbols::Symbols;
use crate::translate::memory::layout::is_block;
use crate::translate::metadata::{decorations, module};
use crate::translate::{Output, Types, Variable};

pub fn describe_stage<'c>(
    types: &Types<'_, 'c>,
    symbols: &mut Symbols<'c>,
    entry: &EntryPoint,
    function: Value<'c>,
) -> Result<()> {
    let (source, context) = (types.source, types.out.context);
    let stage = context.text_attribute("spirv.stage", &format!("{:?}", entry.model));
    function.add_attribute(AttributePlace::Function, stage);
    // Before SPIR-V 1.4 an entry point lists only its inputs and outputs.
    let listed = entry.interface.iter().filter_map(|&id| source.variable(id));
    let (mut interface, mut seen) = (Vec::new(), FxHashSet::default());
    for variable in listed.chain(source.used_variables(entry)) {
        if !is_own(variable.storage) && seen.insert(variable.id) {
            interface.push(symbols.shader_global(types, variable)?.as_metadata());
        }
    }
    let (model, name) = (context.number(entry.model as u32), context.text(&entry.name));
    let node = context.node(&[function.as_metadata(), model, name, context.node(&interface)]);
    types.out.module.add_metadata("spirv.EntryPoints", node);
    // A `WorkgroupSize` constant overrides the mode, or stands for it.
    let size = source.group_size(entry).map(|size| DeclaredMode {
        function: entry.function,
        kind: ExecutionMode::LocalSize,
        values: size.into(),
        offset: entry.offset,
    });
    let modes = source.modes_of(entry.function).iter();
    for mode in modes.filter(|mode| mode.kind != ExecutionMode::LocalSize).chain(&size) {
        let node = mode_node(types, mode, function)?;
        types.out.module.add_metadata("spirv.ExecutionMode", node);
    }
    Ok(())
}

fn mode_node<'c>(
    types: &Types<'_, 'c>,
    mode: &DeclaredMode,
    function: Value<'c>,
) -> Result<Metadata<'c>> {
    let context = types.out.context;
    let mut node = vec![function.as_metadata(), context.number(mode.kind as u32)];
    node.extend(mode.values.iter().map(|&value| context.number(value)));
    if mode.kind == ExecutionMode::FPFastMathDefault {
        node[2] = types.get(TypeId(mode.values[0]))?.poison().as_metadata();
    }
    Ok(context.node(&node))
}

pub fn describe_module<'c>(source: &Module, out: &Output<'c>, variables: &[Variable<'c>]) {
    module::describe_memory_model(source, out);
    module::describe_language(source, out);
    let (context, module) = (out.context, &out.module);
    let capabilities: Vec<_> = source.capabilities.iter().map(|&one| one as u32).collect();
    module.add_metadata("spirv.Capabilities", context.numbers(&capabilities));
    if !source.extensions.is_empty() {
        let names: Vec<_> = source.extensions.iter().map(|name| context.text(name)).collect();
        module.add_metadata("spirv.Extensions", context.node(&names));
    }
    // An interface variable counts even if nothing uses it, so no pass may remove one.
    let kept = variables.iter().filter(|variable| !is_own(variable.storage));
    let kept: Vec<_> = kept.map(|variable| variable.global).collect();
    if !kept.is_empty() {
        module.keep_globals(&kept);
    }
}

/// The `spirv.Members` of each struct, which many variables may have.
pub(super) type MemberLists<'c> = FxHashMap<TypeId, Metadata<'c>>;

pub(super) fn describe_variable<'c>(
    types: &Types<'_, 'c>,
    member_lists: &mut MemberLists<'c>,
    variable: &model::Variable,
    global: Value<'c>,
) {
    let (source, context) = (types.source, types.out.context);
    decorations::keep(types, variable.id, global);
    let Some(contents) = variable.contents else { return };
    if types.out.mode.is_native() || is_own(variable.storage) {
        return;
    }
    context.attach(global, "spirv.Type", context.node(&[glsl_name(types, contents)]));
    let block = source.innermost(contents);
    if !matches!(source.ty(block), Type::Struct { .. }) {
        return;
    }
    if is_block(source, block) {
        context.attach(global, "spirv.BlockDecorations", decorations::of(types, block.into()));
    }
    let members = *member_lists.entry(block).or_insert_with(|| member_list(types, block));
    context.attach(global, "spirv.Members", members);
}

fn member_list<'c>(types: &Types<'_, 'c>, block: TypeId) -> Metadata<'c> {
    let (source, context) = (types.source, types.out.context);
    let member = |(index, &ty): (u32, &TypeId)| {
        let name = context.text(source.member_name(block, index).unwrap_or_default());
        let decorations = decorations::nodes(context, source.member_decorations(block, index));
        context.node(&[name, glsl_name(types, ty), context.node(&decorations)])
    };
    let members: Vec<_> = (0..).zip(source.members(block)).map(member).collect();
    context.node(&members)
}

/// GLSL's name for a type, since LLVM's types do not say which integers are signed.
fn glsl_name<'c>(types: &Types<'_, 'c>, ty: TypeId) -> Metadata<'c> {
    types.out.context.text(&model::spell(types.source, ty))
}
