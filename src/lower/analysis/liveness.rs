//! Which results are still needed where a block starts.

use super::{BlockId, Graph};
use crate::llvm::Value;

/// By block, in the order of their definitions. A block's own phis are not among them.
pub(in crate::lower) type LiveValues<'c> = Vec<Vec<Value<'c>>>;

/// Follows each result that `matters` back from its uses to its definition.
pub(in crate::lower) fn live_values<'c>(
    graph: &Graph<'c>,
    matters: impl Fn(Value<'c>) -> bool,
) -> LiveValues<'c> {
    let mut live = vec![Vec::new(); graph.end()];
    let mut pending: Vec<BlockId> = Vec::new();
    for (home, value) in graph.instructions().filter(|&(_, value)| matters(value)) {
        for user in value.users() {
            if user.is_phi() {
                let edges = user.incoming().filter(|&(incoming, _)| incoming == value);
                pending.extend(edges.filter_map(|(_, from)| graph.id(from)));
            } else {
                pending.extend(graph.id(user.block()));
            }
        }
        while let Some(id) = pending.pop() {
            if id != home && live[id].last() != Some(&value) {
                live[id].push(value);
                pending.extend(&graph.nodes[id].predecessors);
            }
        }
    }
    live
}
