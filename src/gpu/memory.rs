//! Puts each variable in the memory that a GPU has for it. Code keeps using generic pointers, which
//! are as wide as SPIR-V's; a pass then infers the address space of an access where it can.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::StorageClass;

use super::kernel::Kernel;
use super::target::{GLOBAL_SPACE, Gpu, LOCAL_SPACE};
use crate::llvm::{self, Builder, Opcode, Value};
use crate::model::{Id, Module};
use crate::scalar::{own_copy, relocate};
use crate::translate::Variable;
use crate::{Error, Limits, Result};

/// The variables that have no address until a kernel runs.
#[derive(Default)]
pub(super) struct Unplaced<'c> {
    private: Vec<Value<'c>>,
    resources: FxHashMap<Id, Value<'c>>,
}

impl<'c> Unplaced<'c> {
    /// Moves the other variables to global or local memory. `local` has those that the library added.
    pub fn sort(
        gpu: &Gpu,
        source: &Module,
        module: &llvm::Module<'c>,
        variables: &[Variable<'c>],
        mut local: FxHashSet<Value<'c>>,
    ) -> Result<Self> {
        use StorageClass::*;
        let mut unplaced = Self::default();
        for &Variable { global, id, storage } in variables {
            let refuse = |what: &str| Err(source.blame_id(id, gpu.refuse(what)));
            match storage {
                Workgroup if global.initializer().is_some_and(|it| !it.is_undefined()) => {
                    return refuse("a work-group's variable with an initialiser");
                }
                Workgroup => _ = local.insert(global),
                Uniform | StorageBuffer | PushConstant => _ = unplaced.resources.insert(id, global),
                _ if global.is_declaration() => return refuse(&format!("a {storage:?} variable")),
                Private | Function if !global.is_read_only() => unplaced.private.push(global),
                _ => {}
            }
        }
        let sizes = local.iter().map(|it| module.layout().size(it.value_type()));
        let local_bytes = sizes.fold(0, u64::saturating_add);
        Limits::check("the local memory in bytes", local_bytes, source.limits.local_bytes)?;
        let stays: FxHashSet<_> =
            unplaced.private.iter().chain(unplaced.resources.values()).collect();
        let is_moved =
            |global: &Value<'c>| global.ty().space() == Some(0) && !stays.contains(global);
        for global in module.globals().filter(is_moved).collect::<Vec<_>>() {
            module.move_global(
                global,
                if local.contains(&global) { LOCAL_SPACE } else { GLOBAL_SPACE },
            );
        }
        Ok(unplaced)
    }

    pub fn is_empty(&self) -> bool {
        self.private.is_empty() && self.resources.is_empty()
    }

    /// Gives the variables their places in a kernel that calls no function.
    pub fn place(&self, module: &llvm::Module<'c>, kernel: &Kernel<'c>) -> Result<()> {
        let builder = &Builder::new(module.context);
        let resource = |&(id, address): &(Id, _)| Some((*self.resources.get(&id)?, address));
        let mut places: Vec<_> = kernel.resources.iter().filter_map(resource).collect();
        builder.before(kernel.start);
        let copy = |&global: &Value<'c>| (global, own_copy(module, builder, global, GLOBAL_SPACE));
        places.extend(self.private.iter().map(copy));
        relocate(builder, kernel.function, places)?;
        kernel.start.erase();
        Ok(())
    }
}

/// Has a function copy its `byval` parameters itself: AMD's back end wants those on the stack.
pub(super) fn copy_parameters<'c>(module: &llvm::Module<'c>, function: Value<'c>) {
    let (builder, layout) = (Builder::new(module.context), module.layout());
    for (index, parameter) in (0..).zip(function.parameters()) {
        let Some((ty, stated)) = function.copied_parameter(index) else { continue };
        function.pass_by_address(index);
        builder.at_start(function);
        let copy = builder.alloca(ty);
        copy.set_alignment(copy.alignment().max(stated));
        parameter.replace_uses(copy);
        builder.copy(copy, parameter, module.context.i64(layout.size(ty).cast_signed()), stated);
    }
}

/// Replaces each query for the size of a buffer by the parameter that follows the buffer's.
pub(super) fn answer_size_queries(queries: &[Value<'_>]) -> Result<()> {
    for call in queries.iter().flat_map(|query| query.users()).collect::<Vec<_>>() {
        let cast = Some(call.operand(0)).filter(|it| it.opcode() == Some(Opcode::AddrSpaceCast));
        let parameters = call.block().function().parameters();
        let size = parameters.skip_while(|&it| Some(it) != cast.map(|cast| cast.operand(0))).nth(1);
        call.replace_by(size.ok_or_else(|| {
            Error::unsupported("the length of an array in a buffer that is chosen at run time")
        })?);
    }
    Ok(())
}

/// Moves each allocation to the stack's address space, once the module has the GPU's layout.
pub(super) fn move_allocations(
    gpu: &Gpu,
    module: &llvm::Module<'_>,
    limits: &Limits,
) -> Result<()> {
    let builder = Builder::new(module.context);
    for function in module.functions().collect::<Vec<_>>() {
        let allocations = function.instructions().filter(|it| it.opcode() == Some(Opcode::Alloca));
        let mut bytes = 0u64;
        for allocation in allocations.collect::<Vec<_>>() {
            if allocation.operand(0).as_unsigned() != Some(1) {
                return Err(gpu.refuse("an array of variable length"));
            }
            bytes = bytes.saturating_add(module.layout().size(allocation.allocated_type()));
            Limits::check(
                "the private memory of a function in bytes",
                bytes,
                limits.private_bytes,
            )?;
            if gpu.family.stack_space != 0 {
                builder.move_allocation(allocation);
            }
        }
    }
    Ok(())
}
