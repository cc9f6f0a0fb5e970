//! Asks for memory that a later gang will use.

use crate::llvm::{AttributePlace, HIDDEN_EFFECT, Value};
use crate::lower::emit::Emitter;

impl<'c> Emitter<'_, 'c, '_> {
    /// Writes the prefetches that go with an access. They cannot fault, so they need no mask.
    pub(super) fn prefetch(&self, access: Value<'c>, pointer: Value<'c>) {
        let Some(offsets) = self.version.prefetches.get(&access) else { return };
        let (builder, context) = (self.builder, self.job.context);
        let [reads, nearest_cache, data] = [0, 3, 1].map(|it| context.i32(it));
        for part in self.parts() {
            let first = match self.shape(pointer).exact() {
                Some(_) => self.scalar(pointer, part),
                None => self.addresses_of(pointer, 0, part).of_lane(self.out, 0),
            };
            for &offset in offsets {
                let line = builder.offset(first, context.i64(offset));
                let operands = [line, reads, nearest_cache, data];
                let call = builder.intrinsic("llvm.prefetch", &[line.ty()], &operands);
                // LLVM would else take it for a store, and move no load past it.
                call.add_attribute(
                    AttributePlace::Function,
                    context.attribute("memory", HIDDEN_EFFECT),
                );
            }
        }
    }
}
