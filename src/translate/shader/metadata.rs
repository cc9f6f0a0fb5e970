//! The metadata that describes a shader's stages and its interface.

use rustc_hash::FxHashSet;
use spirv::{ExecutionMode, SourceLanguage};

use super::variable::is_own;
use crate::Result;
use crate::llvm::{AttributePlace, Metadata, Value};
use crate::model::{self, EntryPoint, Mode, Type, TypeId};
use crate::translate::Translator;
use crate::translate::memory::layout::is_block;

impl<'c> Translator<'_, 'c> {
    pub fn describe_stage(&mut self, entry: &EntryPoint, function: Value<'c>) -> Result<()> {
        let (source, context) = (self.source, self.out.context);
        let stage = context.text_attribute("spirv.stage", &format!("{:?}", entry.model));
        function.add_attribute(AttributePlace::Function, stage);
        // Before SPIR-V 1.4 an entry point lists only its inputs and outputs.
        let listed = entry.interface.iter().filter_map(|&id| source.variable(id));
        let (mut interface, mut seen) = (Vec::new(), FxHashSet::default());
        for variable in listed.chain(source.used_variables(entry)) {
            if !is_own(variable.storage) && seen.insert(variable.id) {
                interface.push(self.shader_global(variable)?.as_metadata());
            }
        }
        let (model, name) = (context.number(entry.model as u32), context.text(&entry.name));
        let node = context.node(&[function.as_metadata(), model, name, context.node(&interface)]);
        self.out.module.add_metadata("spirv.EntryPoints", node);
        // A `WorkgroupSize` constant overrides the mode, or stands for it.
        let size = source.group_size(entry).map(|size| Mode {
            function: entry.function,
            kind: ExecutionMode::LocalSize,
            values: size.into(),
            offset: entry.offset,
        });
        let modes = source.modes_of(entry.function).iter();
        for mode in modes.filter(|mode| mode.kind != ExecutionMode::LocalSize).chain(&size) {
            let node = self.mode_node(mode, function)?;
            self.out.module.add_metadata("spirv.ExecutionMode", node);
        }
        Ok(())
    }

    fn mode_node(&mut self, mode: &Mode, function: Value<'c>) -> Result<Metadata<'c>> {
        let context = self.out.context;
        let mut node = vec![function.as_metadata(), context.number(mode.kind as u32)];
        node.extend(mode.values.iter().map(|&value| context.number(value)));
        if mode.kind == ExecutionMode::FPFastMathDefault {
            node[2] = self.ty(TypeId(mode.values[0]))?.poison().as_metadata();
        }
        Ok(context.node(&node))
    }

    pub fn describe_shader_module(&self) {
        let (source, context, module) = (self.source, self.out.context, &self.out.module);
        let numbers = |name, numbers: &[u32]| module.add_metadata(name, context.numbers(numbers));
        numbers("spirv.MemoryModel", &[source.addressing as u32, source.memory_model as u32]);
        let (language, version) = source.source.unwrap_or((SourceLanguage::Unknown, 0));
        numbers("spirv.Source", &[language as u32, version]);
        let capabilities: Vec<_> = source.capabilities.iter().map(|&one| one as u32).collect();
        numbers("spirv.Capabilities", &capabilities);
        if !source.extensions.is_empty() {
            let names: Vec<_> = source.extensions.iter().map(|name| context.text(name)).collect();
            module.add_metadata("spirv.Extensions", context.node(&names));
        }
        // An interface variable counts even if nothing uses it, so no pass may remove one.

        let kept = self.variables.iter().filter(|variable| !is_own(variable.storage));
        let kept: Vec<_> = kept.map(|variable| variable.global).collect();
        if !kept.is_empty() {
            module.keep_globals(&kept);
        }
    }

    pub(super) fn describe_shader_variable(
        &mut self,
        variable: &model::Variable,
        global: Value<'c>,
    ) {
        let (source, context) = (self.source, self.out.context);
        self.keep_decorations(variable.id, global);
        let Some(contents) = variable.contents else { return };
        if self.out.is_native() || is_own(variable.storage) {
            return;
        }
        context.attach(global, "spirv.Type", context.node(&[self.glsl_name(contents)]));
        let block = source.innermost(contents);
        if !matches!(source.ty(block), Type::Struct { .. }) {
            return;
        }
        if is_block(source, block) {
            context.attach(global, "spirv.BlockDecorations", self.decorations_node(block.into()));
        }
        let known = self.shader.member_lists.get(&block).copied();
        let members = known.unwrap_or_else(|| self.member_list(block));
        self.shader.member_lists.insert(block, members);
        context.attach(global, "spirv.Members", members);
    }

    fn member_list(&self, block: TypeId) -> Metadata<'c> {
        let (source, context) = (self.source, self.out.context);
        let member = |(index, &ty): (u32, &TypeId)| {
            let name = context.text(source.member_name(block, index).unwrap_or_default());
            let decorations = self.decoration_list(source.member_decorations(block, index));
            context.node(&[name, self.glsl_name(ty), decorations])
        };
        let members: Vec<_> = (0..).zip(source.members(block)).map(member).collect();
        context.node(&members)
    }

    /// GLSL's name for a type, since LLVM's types do not say which integers are signed.
    fn glsl_name(&self, ty: TypeId) -> Metadata<'c> {
        self.out.context.text(&model::spell(self.source, ty))
    }
}
