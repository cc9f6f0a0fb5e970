//! A shader's variables outside functions. Those that the pipeline provides are external globals.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::ending;
use super::metadata::{self, MemberLists};
use crate::llvm::{Linkage, Type, Value};
use crate::model::{Id, Module, Variable};
use crate::translate::Types;
use crate::translate::declaration::{symbols, variable};
use crate::translate::memory::layout::Rules;
use crate::{Error, Result};

/// The globals of a shader. A kernel has none of these.
#[derive(Default)]
pub struct ShaderVariables<'c> {
    /// The global of each variable that has been asked for.
    globals: FxHashMap<Id, Value<'c>>,
    /// The buffers that may be the same memory as another.
    aliased: FxHashSet<Id>,
    /// The one global of all the work-group's blocks, once it is declared.
    shared_blocks: Option<Value<'c>>,
    /// What stands for the pipeline, in a shader that runs here and can end early.
    pub ending_flags: Option<ending::Flags<'c>>,
    member_lists: MemberLists<'c>,
}

impl<'c> ShaderVariables<'c> {
    pub fn new(source: &Module) -> Self {
        Self { aliased: aliased_buffers(source), ..Self::default() }
    }

    /// Whether the global of a variable holds the buffer's address, and is not the buffer itself. LLVM
    /// takes two globals for different memory, so a buffer that may alias another is reached this way.
    pub fn holds_address(&self, types: &Types<'_, 'c>, variable: &Variable) -> bool {
        self.aliased.contains(&variable.id)
            && !types.out.mode.is_native()
            && !is_table(types, variable)
    }

    /// The global of a variable, if it has one already.
    pub fn declared(&self, types: &Types<'_, 'c>, variable: &Variable) -> Option<Value<'c>> {
        if let Some(flags) = self.ending_flags
            && types.source.built_in(variable.id) == Some(BuiltIn::HelperInvocation)
        {
            flags.helper
        } else if is_shared_block(types, variable) {
            self.shared_blocks
        } else {
            self.globals.get(&variable.id).copied()
        }
    }

    pub fn declare(&mut self, types: &Types<'_, 'c>, variable: &Variable) -> Result<Value<'c>> {
        if is_shared_block(types, variable) {
            return Ok(*self.shared_blocks.insert(declare_shared_blocks(types)?));
        }
        let (source, out, &Variable { id, storage, initializer, .. }) =
            (types.source, types.out, variable);
        let holds_address = self.holds_address(types, variable);
        let ty = if holds_address { out.pointer(storage)? } else { contents(types, variable)? };
        let symbol = out.own_symbol(&name(source, variable));
        let global = out.module.add_global(&symbol, ty, out.space(storage)?);
        global.set_read_only(holds_address || is_read_only(types, variable));
        global.set_alignment(variable::alignment(types, id, ty));
        if symbols::is_import(source, id) {
            return Err(Error::unsupported("a variable that a shader imports"));
        }
        if is_own(storage) {
            global.set_linkage(Linkage::Internal);
        } else if initializer.is_some() && storage != StorageClass::Output {
            // The initialiser of an input or a uniform is only a default, which the pipeline may replace.
            global.set_externally_initialized();
        }
        metadata::describe_variable(types, &mut self.member_lists, variable, global);
        self.globals.insert(id, global);
        Ok(global)
    }

    /// Whether a variable that has just been declared still needs its initial value.
    pub fn needs_definition(types: &Types<'_, 'c>, variable: &Variable) -> bool {
        use StorageClass::{CallableDataKHR, Output, RayPayloadKHR};
        let starts_unset = types.out.mode.is_cpu()
            && matches!(variable.storage, Output | RayPayloadKHR | CallableDataKHR);
        !is_shared_block(types, variable)
            && (is_own(variable.storage) || starts_unset || variable.initializer.is_some())
    }
}

/// Whether only the module's own code sees a storage class.
pub(super) fn is_own(storage: StorageClass) -> bool {
    matches!(storage, StorageClass::Private | StorageClass::Workgroup)
}

/// The buffers that are decorated `Aliased`, or that share their binding with another.
fn aliased_buffers(source: &Module) -> FxHashSet<Id> {
    let (mut aliased, mut first_at) = (FxHashSet::default(), FxHashMap::default());
    for &Variable { id, storage, .. } in &source.variables {
        if !matches!(storage, StorageClass::Uniform | StorageClass::StorageBuffer) {
            continue;
        }
        let set = source.decoration_value(id, Decoration::DescriptorSet);
        let binding = source.decoration_value(id, Decoration::Binding);
        let first = *first_at.entry((set, binding)).or_insert(id);
        if first != id && binding.is_some() {
            aliased.extend([first, id]);
        } else if source.has_decoration(id, Decoration::Aliased) {
            aliased.insert(id);
        }
    }
    aliased
}

/// Whether a variable is an array of buffers, whose memory holds a pointer to each.
fn is_table(types: &Types<'_, '_>, variable: &Variable) -> bool {
    variable
        .contents
        .is_some_and(|ty| matches!(types.stored(ty, variable.storage).rules, Rules::Table(_)))
}

fn is_shared_block(types: &Types<'_, '_>, variable: &Variable) -> bool {
    variable.storage == StorageClass::Workgroup && types.layouts.has_shared_blocks
}

/// The type of a variable's memory. An untyped one has only bytes.
fn contents<'c>(types: &Types<'_, 'c>, variable: &Variable) -> Result<Type<'c>> {
    match variable.contents {
        Some(ty) => Ok(types.memory_layout(types.stored(ty, variable.storage))?.ty),
        None => Ok(types.out.context.int(8).array(0)),
    }
}

/// Whether an invocation always reads the same there.
fn is_read_only(types: &Types<'_, '_>, variable: &Variable) -> bool {
    use StorageClass::*;
    let is_writable = |ty| types.source.has_decoration(ty, Decoration::BufferBlock);
    match variable.storage {
        _ if is_table(types, variable) => true,
        Input => !types.source.has_decoration(variable.id, Decoration::Volatile),
        Uniform => !variable.contents.is_none_or(is_writable),
        UniformConstant | PushConstant | ShaderRecordBufferKHR => true,
        _ => false,
    }
}

/// One global, as large as the largest of the work-group's blocks.
fn declare_shared_blocks<'c>(types: &Types<'_, 'c>) -> Result<Value<'c>> {
    /// That of the widest scalar.
    const ALIGNMENT: u32 = 8;
    let (out, mut bytes, mut is_cleared) = (types.out, 0, false);
    for variable in types.source.variables.iter().filter(|it| is_shared_block(types, it)) {
        bytes = out.module.layout().size(contents(types, variable)?).max(bytes);
        is_cleared |= variable.initializer.is_some();
    }
    let (ty, space) = (out.context.int(8).array(bytes), out.space(StorageClass::Workgroup)?);
    let global = out.module.add_global(&out.own_symbol("workgroup"), ty, space);
    global.set_linkage(Linkage::Internal);
    global.set_alignment(ALIGNMENT);
    if is_cleared {
        global.set_initializer(ty.zero());
    } else {
        out.leave_unset(global);
    }
    Ok(global)
}

/// GLSL's blocks often have no name but their type's, and a stripped module has none at all.
fn name(source: &Module, variable: &Variable) -> String {
    let id = variable.id;
    let block = variable.contents.map(|ty| source.innermost(ty));
    if let Some(name) = source.name(id).or_else(|| source.name(block?)) {
        return name.to_owned();
    }
    if let Some(builtin) = source.built_in(id) {
        return format!("{builtin:?}");
    }
    let numbers = [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location];
    let numbers = numbers.into_iter().filter_map(|kind| source.decoration_value(id, kind));
    numbers.fold(format!("{:?}", variable.storage), |name, number| format!("{name}.{number}"))
}
