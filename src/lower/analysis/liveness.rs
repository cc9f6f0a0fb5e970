//! Which results are still needed where a block starts.

use cranelift_entity::SecondaryMap;

use super::{BlockId, Graph};
use crate::llvm::Value;

/// By block, in the order of their definitions. A block's own phis are not among them.
pub type LiveValues<'c> = SecondaryMap<BlockId, Vec<Value<'c>>>;

/// Follows each result that `matters` back from its uses to its definition.
pub fn live_values<'c>(graph: &Graph<'c>, matters: impl Fn(Value<'c>) -> bool) -> LiveValues<'c> {
    let mut live = LiveValues::new();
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
                pending.extend(&graph[id].predecessors);
            }
        }
    }
    live
}

#[cfg(test)]
mod tests {
    use super::live_values;
    use crate::lower::analysis::testing::{analyse, names};

    #[test]
    fn a_value_is_live_up_to_its_last_use_and_all_round_a_loop_that_uses_it() {
        let body = "entry: %once = add i32 %n, 1
    %always = add i32 %n, 2
    br label %loop
    loop: %i = phi i32 [%once, %entry], [%next, %latch]
    %next = add i32 %i, %always
    br label %latch
    latch: %more = icmp slt i32 %next, %n
    br i1 %more, label %loop, label %exit
    exit: %last = add i32 %n, 3
    ret void";
        analyse(body, |it| {
            let live = live_values(&it.graph, |_| true);
            let live_at = |name| names(live[it.block_of(name)].iter().copied());
            assert_eq!(live_at("i"), ["always"]);
            assert_eq!(live_at("more"), ["always", "next"]);
            assert!(live_at("last").is_empty());
        });
    }
}
