//! The call graph, and what decides whether code can be a callee.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Effect, Opcode, Type, Value};
use crate::lower::Job;
use crate::primitive::Primitive;

/// A branch and an access take as long to compile as this many arithmetic instructions.
const BRANCH_SIZE: u64 = 6;
const ACCESS_SIZE: u64 = 4;

/// The function that an instruction calls, if that has a body.
pub fn callee(instruction: Value<'_>) -> Option<Value<'_>> {
    instruction.called_function().filter(|it| !it.is_declaration())
}

/// Each such call in a function, with its callee.
pub fn calls(function: Value<'_>) -> impl Iterator<Item = (Value<'_>, Value<'_>)> {
    function.instructions().filter_map(|call| Some((call, callee(call)?)))
}

/// A function and all that it reaches, in reverse post-order: without recursion, each follows its callers.
pub fn callers_first(root: Value<'_>) -> Vec<Value<'_>> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([root]));
    let mut path = vec![(root, calls(root))];
    while let Some((function, rest)) = path.last_mut() {
        match rest.next() {
            Some((_, next)) if seen.insert(next) => path.push((next, calls(next))),
            Some(_) => {}
            None => {
                order.push(*function);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

/// The sets of functions that call each other: the call graph's strongly connected components that have
/// a cycle, by Kosaraju's algorithm.
pub fn recursive_sets(root: Value<'_>) -> Vec<Vec<Value<'_>>> {
    let order = callers_first(root);
    let mut callers = FxHashMap::<_, Vec<_>>::default();
    for &function in &order {
        for (_, callee) in calls(function) {
            callers.entry(callee).or_default().push(function);
        }
    }
    let (mut sets, mut placed) = (Vec::new(), FxHashSet::default());
    for first in order {
        if placed.contains(&first) {
            continue;
        }
        // `first` joins its own set only if a path of callers leads back to it.
        let (mut set, mut pending) = (Vec::new(), vec![first]);
        while let Some(function) = pending.pop() {
            for &caller in callers.get(&function).into_iter().flatten() {
                if placed.insert(caller) {
                    set.push(caller);
                    pending.push(caller);
                }
            }
        }
        placed.insert(first);
        sets.extend((!set.is_empty()).then_some(set));
    }
    sets
}

/// How long an instruction takes to compile, where arithmetic on one number takes 1.
pub fn size_to_compile(instruction: Value<'_>) -> u64 {
    let components = |ty: Type<'_>| u64::from(ty.lanes().unwrap_or(1));
    match instruction.opcode() {
        _ if let Some((_, ty)) = instruction.accessed() => ACCESS_SIZE * components(ty),
        Some(Opcode::Br | Opcode::Switch) => {
            BRANCH_SIZE * (instruction.successors().count() as u64 - 1)
        }
        // Once vectors and aggregates are split, these only name their parts.
        Some(Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector) => 0,
        Some(Opcode::ExtractValue | Opcode::InsertValue) => 0,
        _ => components(instruction.ty()),
    }
}

/// Whether an instruction involves other work-items or ends the launch. The planner looks for those only
/// in the kernel's own code.
pub fn is_bound_to_kernel<'c>(job: &Job<'c, '_>, instruction: Value<'c>) -> bool {
    match job.primitives.of(instruction) {
        Some(primitive) => !matches!(primitive, Primitive::Input(_) | Primitive::Unset),
        None => matches!(
            instruction.effect(),
            Effect::OrderedLoad | Effect::OrderedStore | Effect::Update | Effect::Fence
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llvm::{Context, Module};

    #[test]
    fn only_the_functions_on_a_cycle_are_recursive() {
        let define = |(name, callees): (&str, &str)| {
            let calls: String = callees.chars().map(|it| format!("call void @{it}()\n")).collect();
            format!("define void @{name}() {{\n{calls}ret void\n}}\n")
        };
        let graph = [("a", "bd"), ("b", "c"), ("c", "bd"), ("d", "e"), ("e", "ef"), ("f", "")];
        let context = Context::new();
        let module = Module::parse(&context, &graph.map(define).concat()).unwrap();
        let spell = |set: &[Value]| set.iter().map(|it| it.name()).collect::<String>();
        let root = module.function("a").unwrap();
        assert_eq!(spell(&callers_first(root)), "abcdef");
        assert_eq!(
            recursive_sets(root).iter().map(|it| spell(it)).collect::<Vec<_>>(),
            ["cb", "e"]
        );
    }
}
