//! Turns masked stores of one constant lane into plain ones.
//!
//! LLVM 22 does so too, but for AVX-512 it may have merged a truncation into the store first. It then
//! writes the element at its old size, over its neighbours.

use crate::llvm::Value;
use crate::lower::Job;

/// For code that no pass will change any more, since any may find a mask to be constant.
pub(super) fn unmask_single_lanes<'c>(job: &Job<'c, '_>, function: Value<'c>) {
    let builder = job.builder();
    let stores =
        function.instructions().filter(|&it| it.called_intrinsic() == Some("llvm.masked.store"));
    for store in stores.collect::<Vec<_>>() {
        let Some(mask) = store.arguments().last().filter(|mask| mask.is_constant()) else {
            continue;
        };
        builder.before(store);
        let is_live = |&lane: &u32| builder.extract(mask, lane).as_unsigned() == Some(1);
        let live: Vec<_> = (0..mask.ty().member_count() as u32).filter(is_live).collect();
        if let [lane] = live[..] {
            let element = builder.extract(store.operand(0), lane);
            let place =
                builder.gep(element.ty(), store.operand(1), &[job.context.i64(lane.into())]);
            builder.store_aligned(element, place, 1);
            store.erase();
        }
    }
}
