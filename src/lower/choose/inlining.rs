//! Which functions stay calls. Inlining gives the best code, and each copy takes time to compile.

use rustc_hash::FxHashMap;

use crate::llvm::{Opcode, Value};
use crate::lower::analysis::{callee, callers_first, is_bound_to_kernel, size_to_compile};
use crate::lower::kernel::ScalarKernel;
use crate::lower::{Job, Rule};

/// In the units of [`size_to_compile`]. A smaller function is about as large as a call of it, with the spills around that.
const LEAST_SIZE: u64 = 24;
/// What a function's further copies must add up to for it to stay a call: if its calls are cheap, and if
/// they stand in a loop or keep a variable out of registers.
const LEAST_SAVING: u64 = 1000;
const LEAST_SAVING_IF_DEAR: u64 = 6000;
/// In a large kernel, they must also add up to a third of it, or to this.
const LEAST_SAVING_IF_LARGE: u64 = 3000;

/// What a function would be with all its calls inlined.
#[derive(Clone, Copy, Default)]
struct Inlined {
    size: u64,
    must_be_inlined: bool,
}

/// How the kernel uses a function.
#[derive(Clone, Copy, Default)]
struct CalleeUsage {
    copies: u64,
    is_in_loop: bool,
    takes_variable: bool,
}

/// The functions that stay calls, each after its callers.
pub fn callees_to_keep<'c>(job: &Job<'c, '_>, kernel: &ScalarKernel<'c>) -> Vec<Value<'c>> {
    // The checks follow each pointer to its object, within one function.
    if !job.uses(Rule::KeepCalls) || job.checks.is_some() || job.is_robust {
        return Vec::new();
    }
    let order = callers_first(kernel.entry);
    let inlined = inlined_forms(job, kernel, &order);
    let mut usages =
        FxHashMap::from_iter([(kernel.entry, CalleeUsage { copies: 1, ..CalleeUsage::default() })]);
    let mut kept = Vec::new();
    for function in order {
        // A function that only dead code calls has no usage.
        let Some(mut usage) = usages.get(&function).copied() else { continue };
        let form = inlined[&function];
        let is_worth_it = job.constraints.keeps_all_calls
            || pays_to_keep(form, usage, inlined[&kernel.entry].size);
        if function != kernel.entry && !form.must_be_inlined && is_worth_it {
            kept.push(function);
            usage.copies = 1;
        }
        for (call, callee, is_in_loop) in call_sites(function) {
            let site = usages.entry(callee).or_default();
            site.copies = site.copies.saturating_add(usage.copies);
            site.is_in_loop |= usage.is_in_loop || is_in_loop;
            site.takes_variable |= call.arguments().any(|it| may_be_variable(it, usage));
        }
    }
    kept
}

fn pays_to_keep(Inlined { size, .. }: Inlined, usage: CalleeUsage, kernel_size: u64) -> bool {
    let is_dear = usage.is_in_loop || usage.takes_variable;
    let least = if is_dear {
        LEAST_SAVING_IF_DEAR
    } else {
        (kernel_size / 3).clamp(LEAST_SAVING, LEAST_SAVING_IF_LARGE)
    };
    size >= LEAST_SIZE && (usage.copies - 1).saturating_mul(size) >= least
}

/// Whether an argument points into a private variable, or may be one that its caller was given.
fn may_be_variable(argument: Value<'_>, caller: CalleeUsage) -> bool {
    let base = argument.without_offsets();
    let is_parameter = base.opcode().is_none() && !base.is_constant();
    base.opcode() == Some(Opcode::Alloca)
        || base.ty().is_pointer() && is_parameter && caller.takes_variable
}

fn inlined_forms<'c>(
    job: &Job<'c, '_>,
    kernel: &ScalarKernel<'c>,
    callers_first: &[Value<'c>],
) -> FxHashMap<Value<'c>, Inlined> {
    let mut forms = FxHashMap::<_, Inlined>::default();
    for &function in callers_first.iter().rev() {
        // Most of an image function folds away once the format and the sampler are known.
        let mut form =
            Inlined { size: 0, must_be_inlined: kernel.image_functions.contains(&function) };
        for instruction in function.instructions() {
            let part = match callee(instruction) {
                Some(callee) => forms[&callee],
                None => Inlined {
                    size: size_to_compile(instruction),
                    must_be_inlined: is_bound_to_kernel(job, instruction),
                },
            };
            form.size = form.size.saturating_add(part.size);
            form.must_be_inlined |= part.must_be_inlined;
        }
        forms.insert(function, form);
    }
    forms
}

/// Each call that can be reached, with its callee and whether it lies under a back edge.
fn call_sites(function: Value<'_>) -> Vec<(Value<'_>, Value<'_>, bool)> {
    let blocks = function.blocks_in_order();
    let places: FxHashMap<_, usize> = blocks.iter().copied().zip(0..).collect();
    let (mut sites, mut earliest_target) = (Vec::new(), usize::MAX);
    for (place, block) in blocks.into_iter().enumerate().rev() {
        let targets = block.terminator().into_iter().flat_map(Value::successors);
        earliest_target = targets.map(|it| places[&it]).fold(earliest_target, usize::min);
        let is_in_loop = earliest_target <= place;
        sites.extend(block.instructions().filter_map(|it| Some((it, callee(it)?, is_in_loop))));
    }
    sites
}
