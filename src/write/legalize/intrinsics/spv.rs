//! The `llvm.spv.*` intrinsics that clang writes for the functions of its headers `gpuintrin.h` and
//! `__clang_spirv_builtins.h`, which HIP, SYCL and OpenMP use.

use spirv::{BuiltIn, MemorySemantics, Op, Scope};

use super::{Expansion, Intrinsic};
use crate::builtin::Operation;
use crate::builtin::ordering::SHARED_MEMORY;
use crate::write::legalize::{builtin_variables, builtins};
use crate::write::target::storage_of;

#[rustfmt::skip]
fn variable(name: &str) -> Option<BuiltIn> {
    use BuiltIn::*;
    Some(match name {
        "thread.id" => GlobalInvocationId, "thread.id.in.group" => LocalInvocationId,
        "group.id" => WorkgroupId, "num.workgroups" => NumWorkgroups, "workgroup.size" => WorkgroupSize,
        "global.size" => GlobalSize, "global.offset" => GlobalOffset,
        "subgroup.id" => SubgroupId, "num.subgroups" => NumSubgroups, "subgroup.size" => SubgroupSize,
        "subgroup.max.size" => SubgroupMaxSize, "subgroup.local.invocation.id" => SubgroupLocalInvocationId,
        _ => return None,
    })
}

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn spv(self, name: &str) -> Expansion<'c> {
        let Some(name) = name.strip_prefix("spv.") else { return Ok(None) };
        let word = |word: u32| self.it.context.i32(word as i32);
        let (group, sub_group) = (word(Scope::Workgroup as u32), word(Scope::Subgroup as u32));
        let (op, operands) = match (name, self.arguments) {
            ("generic.cast.to.ptr.explicit", &[pointer]) => {
                (Op::GenericCastToPtrExplicit, vec![pointer, word(storage_of(self.result)? as u32)])
            }
            ("group.memory.barrier.with.group.sync", _) => {
                let semantics = MemorySemantics::SEQUENTIALLY_CONSISTENT | SHARED_MEMORY;
                (Op::ControlBarrier, vec![group, group, word(semantics.bits())])
            }
            ("wave.ballot", &[vote]) => (Op::GroupNonUniformBallot, vec![sub_group, vote]),
            ("wave.readlane", &[value, lane]) => {
                (Op::GroupNonUniformShuffle, vec![sub_group, value, lane])
            }
            _ => {
                let axis = self.arguments.first().copied();
                let query = |it| builtin_variables::query(self.it, it, axis, self.result);
                return variable(name).map(query).transpose();
            }
        };
        builtins::call(self.it, self.b, Operation::Core(op), &operands, self.result).map(Some)
    }
}
