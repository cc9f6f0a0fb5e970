//! Accesses at an address that all lanes of a part share.

use super::accessed_type;
use crate::llvm::Value;
use crate::lower::emit::frame::DUMMY_BYTES;
use crate::lower::emit::mask::is_full;
use crate::lower::emit::{Emitter, OutputFunction, PerPart};

impl<'c> Emitter<'_, 'c, '_> {
    /// An address that all lanes of a part share, or a harmless one if the part has none.
    pub(in crate::lower::emit) fn shared_address(
        &self,
        pointer: Value<'c>,
        part: usize,
    ) -> Value<'c> {
        let address = self.scalar(pointer, part);
        if self.parts().len() == 1 {
            address
        } else {
            self.out.if_any_lane(self.mask[part], address)
        }
    }

    fn fits_dummy(&self, access: Value<'c>) -> bool {
        self.job.module.layout().size(accessed_type(access)) <= DUMMY_BYTES
    }

    pub(super) fn load_single(&self, load: Value<'c>) -> PerPart<'c> {
        let (builder, pointer) = (self.builder, load.operand(0));
        let copy = |address| builder.copy_instruction(load, &[address]);
        let of_part = |part| {
            if self.fits_dummy(load) {
                copy(self.shared_address(pointer, part))
            } else {
                let live = self.out.any(&[self.mask[part]]);
                builder.either(
                    live,
                    || vec![copy(self.scalar(pointer, part))],
                    || vec![load.ty().poison()],
                )[0]
            }
        };
        if self.shape(pointer).is_uniform() {
            vec![copy(self.scalar(pointer, 0))]
        } else {
            self.parts().map(of_part).collect()
        }
    }

    /// Where the lanes store different values to one address, the last wins.
    pub(super) fn store_single(&self, store: Value<'c>) {
        let (out, value, pointer) = (self.out, store.operand(0), store.operand(1));
        if self.shape(value).is_uniform() && self.shape(pointer).is_uniform() {
            self.builder.copy_instruction(store, &[self.scalar(value, 0), self.scalar(pointer, 0)]);
            return;
        }
        for part in self.parts() {
            let mask = self.mask[part];
            let live = if self.parts().len() == 1 {
                self.job.context.bool(true)
            } else {
                out.any(&[mask])
            };
            self.builder.when(live, || {
                let last = match self.shape(value).exact() {
                    Some(0) => self.scalar(value, part),
                    _ => out.lane(self.vector(value, part), value.ty(), out.last_lane(mask)),
                };
                self.builder.copy_instruction(store, &[last, self.scalar(pointer, part)]);
            });
        }
    }
}

impl<'c> OutputFunction<'_, 'c, '_> {
    pub(super) fn if_any_lane(&self, mask: Value<'c>, address: Value<'c>) -> Value<'c> {
        if is_full(mask) {
            address
        } else {
            self.builder.select(self.any(&[mask]), address, self.frame.dummy)
        }
    }
}
