//! Passes a pointer into a small object as the start of that object and a 32-bit offset.
//!
//! The callee then knows as much of its addresses as the kernel does: they can be affine without a test,
//! its gathers take 32-bit offsets, and a private variable can stay interleaved.

use rustc_hash::FxHashMap;

use super::callee::append_parameters;
use super::offsets::Offsets;
use crate::llvm::Value;
use crate::lower::Job;
use crate::lower::analysis::{Graph, Roots, callee};
use crate::primitive::{Input, Item};

/// What all calls pass for a parameter. Each is weaker than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PassedPointer {
    Start,
    Inside,
    Unknown,
}

/// The callees, of which each follows its callers, with what is then known of their parameters.
pub(super) fn split_pointer_arguments<'c>(
    job: &Job<'c, '_>,
    kernel: &Item<'c>,
    callees: &[Value<'c>],
) -> Vec<Item<'c>> {
    if job.lanes == 1 || callees.is_empty() {
        return callees.iter().copied().map(Item::callee).collect();
    }
    let mut passed = FxHashMap::default();
    note_calls(job, kernel, &mut passed);
    let mut items = Vec::new();
    // By callee, the place of each pointer that has an offset, and the place of that.
    let mut splits = FxHashMap::default();
    for &function in callees {
        let (item, places) =
            add_offsets(job, function, &passed.remove(&function).unwrap_or_default());
        note_calls(job, &item, &mut passed);
        splits.insert(item.function, places);
        items.push(item);
    }
    for caller in [kernel].into_iter().chain(&items) {
        pass_offsets(job, caller, &splits);
    }
    items
}

fn note_calls<'c>(
    job: &Job<'c, '_>,
    caller: &Item<'c>,
    passed: &mut FxHashMap<Value<'c>, Vec<PassedPointer>>,
) {
    let graph = Graph::new(caller.function);
    let roots = Roots::new(job, caller, &graph);
    for (_, call) in graph.instructions() {
        let Some(callee) = callee(call) else { continue };
        let so_far =
            passed.entry(callee).or_insert(vec![PassedPointer::Start; call.arguments().count()]);
        for (so_far, argument) in so_far.iter_mut().zip(call.arguments()) {
            *so_far = (*so_far).max(match roots.small_object(argument) {
                Some(root) if root == argument => PassedPointer::Start,
                Some(_) => PassedPointer::Inside,
                None => PassedPointer::Unknown,
            });
        }
    }
}

/// Its calls pass offsets of zero for now.
fn add_offsets<'c>(
    job: &Job<'c, '_>,
    function: Value<'c>,
    passed: &[PassedPointer],
) -> (Item<'c>, Vec<[u32; 2]>) {
    let inside = (0..).zip(passed).filter(|it| *it.1 == PassedPointer::Inside).map(|it| it.0);
    let places: Vec<_> = inside.zip(passed.len() as u32..).map(<[u32; 2]>::from).collect();
    let zeros = vec![job.context.i32(0); places.len()];
    let types: Vec<_> = zeros.iter().map(|it| it.ty()).collect();
    let (function, _) = append_parameters(job, function, &types, |_, _| zeros.clone());

    let builder = job.builder();
    builder.at_start(function);
    for [start, offset] in places.iter().map(|pair| pair.map(|at| function.parameter(at))) {
        let pointer = builder.offset(start, offset);
        start.replace_uses(pointer);
        pointer.set_operand(0, start);
    }
    let mut item = Item::callee(function);
    for (index, _) in (0..).zip(passed).filter(|it| *it.1 != PassedPointer::Unknown) {
        item.inputs[index as usize] = Input::Object(index);
    }
    (item, places)
}

fn pass_offsets<'c>(
    job: &Job<'c, '_>,
    caller: &Item<'c>,
    splits: &FxHashMap<Value<'c>, Vec<[u32; 2]>>,
) {
    let graph = Graph::new(caller.function);
    let calls: Vec<_> =
        graph.instructions().filter_map(|(_, it)| Some((it, callee(it)?))).collect();
    let roots = Roots::new(job, caller, &graph);
    let offsets = Offsets::new(job, &graph, &roots);
    for (call, callee) in calls {
        offsets.builder.before(call);
        for &[start, offset] in &splits[&callee] {
            let pointer = call.operand(start);
            call.set_operand(start, roots.root(pointer).expect("every call passes a small object"));
            call.set_operand(offset, offsets.emit(&offsets.sum(pointer)));
        }
    }
}
