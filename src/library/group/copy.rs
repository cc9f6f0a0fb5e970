//! Asynchronous copies, which the work-items share out and finish at once.

use spirv::{Scope, StorageClass};

use super::{GroupOutcome, GroupWriter};
use crate::primitive::Input;

impl<'c> GroupWriter<'_, 'c, '_> {
    pub(super) fn copy(&self) -> GroupOutcome<'c> {
        let (builder, wide) = (&self.builder, self.host.context.int(64));
        let [element_bytes, to, from, count, stride, event] = self.take()?;
        let (first, step) = if self.constant(0)? == Scope::Subgroup as u32 {
            let before = builder.sub(self.count(Input::LocalIndex), self.count(Input::Lane));
            let left = builder.sub(self.items(Input::LocalSize), before);
            (
                self.count(Input::Lane),
                builder.apply("llvm.umin", &[left, self.int(self.host.lanes)]),
            )
        } else {
            (self.count(Input::LocalIndex), self.items(Input::LocalSize))
        };
        let [element_bytes, count, stride, first, step] =
            [element_bytes, count, stride, first, step].map(|it| builder.resize(it, wide, false));
        builder.repeat(first, count, step, |index| {
            let dense = builder.mul(index, element_bytes);
            let mut offsets = [dense, builder.mul(dense, stride)];
            if self.builtin.storage != Some(StorageClass::Workgroup) {
                offsets.reverse();
            }
            builder.copy(
                builder.offset(to, offsets[0]),
                builder.offset(from, offsets[1]),
                element_bytes,
                1,
            );
        });
        Ok(Some(event))
    }
}
