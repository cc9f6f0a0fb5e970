//! The way that conditions go for a work-item that does most of a region's work.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Graph;
use crate::llvm::{Opcode, Value};

/// The conditions that most accesses to memory depend on, each with the value that lets those run.
pub fn main_path<'c>(graph: &Graph<'c>) -> FxHashMap<Value<'c>, bool> {
    let mut accesses_before = SecondaryMap::<_, usize>::new();
    for (id, node) in graph.nodes() {
        let own = node.block.instructions().filter_map(Value::accessed).count();
        accesses_before[id.next()] = accesses_before[id] + own;
    }
    let mut pending = Vec::new();
    for (id, node) in graph.nodes() {
        let &[from] = &node.predecessors[..] else { continue };
        let dominated = accesses_before[node.subtree_end] - accesses_before[id];
        if let Some(condition) = graph.condition(from)
            && 2 * dominated > accesses_before[graph.end()]
        {
            pending.push((condition, graph[from].successors[0] == id));
        }
    }
    let mut values = FxHashMap::default();
    while let Some((condition, value)) = pending.pop() {
        if values.insert(condition, value).is_none() {
            pending.extend(implied(condition, value));
        }
    }
    values
}

/// What the value of a condition says of the conditions that it is made of.
fn implied(condition: Value<'_>, value: bool) -> Vec<(Value<'_>, bool)> {
    let operand = |index| (condition.operand(index), value);
    let is =
        |index, constant: bool| condition.operand(index).as_unsigned() == Some(constant.into());
    match (condition.opcode(), value) {
        (Some(Opcode::And), true) | (Some(Opcode::Or), false) => vec![operand(0), operand(1)],
        (Some(Opcode::Select), true) if is(2, false) => vec![operand(0), operand(1)],
        (Some(Opcode::Select), false) if is(1, true) => vec![operand(0), operand(2)],
        (Some(Opcode::Xor), _) if is(1, true) => vec![(condition.operand(0), !value)],
        (Some(Opcode::Freeze), _) => vec![operand(0)],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::main_path;
    use crate::lower::analysis::testing::analyse;

    #[test]
    fn an_early_return_is_not_taken_by_those_who_do_the_work() {
        let body = "%low = icmp slt i32 %x, %n
    %high = icmp sgt i32 %x, 99
    %outside = or i1 %low, %high
    br i1 %outside, label %exit, label %work
    work: store i32 0, ptr %a
    br label %exit
    exit: ret void";
        analyse(body, |it| {
            let path = main_path(&it.graph);
            assert_eq!(["low", "high"].map(|name| path[&it.value(name)]), [false, false]);
        });
    }
}
