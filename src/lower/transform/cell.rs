//! Takes a value out of SSA form, as LLVM's `reg2mem` does, so that the flow of control between its
//! definition and its uses can change. The `alloca` that then holds it is its *cell*.

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Value};

/// Stores an instruction's result to a variable, from which each use then loads it. `sroa` undoes this.
pub(super) fn demote_to_memory<'c>(builder: &Builder<'c>, value: Value<'c>, cell: Value<'c>) {
    load_at_uses(builder, value, cell);
    builder.after(value);
    builder.store(value, cell);
}

/// Has each use of a value load it from a cell. A phi does so at the end of the block that it comes from.
pub(super) fn load_at_uses<'c>(builder: &Builder<'c>, value: Value<'c>, cell: Value<'c>) {
    let load_before = |instruction| {
        builder.before(instruction);
        builder.load(value.ty(), cell)
    };
    for user in value.users().collect::<Vec<_>>() {
        if !user.is_phi() {
            user.replace_operand(value, load_before(user));
            continue;
        }
        let mut loads = FxHashMap::default();
        for (index, (_, from)) in (0..).zip(user.incoming()).filter(|(_, edge)| edge.0 == value) {
            let end = from.terminator().expect("the function is complete");
            user.set_operand(index, *loads.entry(from).or_insert_with(|| load_before(end)));
        }
    }
}
