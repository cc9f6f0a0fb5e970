//! The layout of the private variables that stay in memory.
//!
//! Where it can be, a variable is *interleaved*: word `i` of lane `l` lies at `i * lanes + l`, so that
//! a uniform index is one vector access. That is a rewrite of scalar code, which scales the offsets.

use rustc_hash::{FxHashMap, FxHashSet};

use super::address::rewrite_addresses;
use crate::abi::SCRATCH_ALIGNMENT;
use crate::llvm::{Opcode, Value};
use crate::lower::analysis::{Graph, Roots, callee};
use crate::lower::regions::Private;
use crate::lower::{Job, Rule};
use crate::primitive::{Input, Item};
use crate::{Limits, Result};

/// Each variable with its layout.
pub(super) fn lay_out<'c>(
    job: &Job<'c, '_>,
    item: &Item<'c>,
    callees: &[Item<'c>],
) -> Result<Vec<(Value<'c>, Private)>> {
    let interleaves = job.lanes > 1 && job.uses(Rule::InterleavePrivate);
    let items: Vec<_> = [item].into_iter().chain(callees).collect();
    let words = if interleaves { word_sizes(job, &items) } else { FxHashMap::default() };
    let word = |variable| words.get(&variable).copied().flatten();
    let mut privates = Vec::new();
    let mut total = 0u64;
    for variable in item.function.instructions().filter(|it| it.opcode() == Some(Opcode::Alloca)) {
        let count = variable.operand(0).as_unsigned().expect("other arrays are on the stack");
        let alignment = u64::from(variable.alignment()).max(word(variable).unwrap_or(1));
        Limits::check("the alignment of a private variable", alignment, SCRATCH_ALIGNMENT)?;
        let bytes = job.module.layout().size(variable.allocated_type()).saturating_mul(count);
        total = total.saturating_add(bytes);
        let limit = job.limits.private_bytes.min((1 << 29) / u64::from(job.lanes));
        Limits::check("the private memory of a work-item in bytes", total, limit)?;
        let bytes = bytes.max(1).next_multiple_of(alignment);
        privates.push((
            variable,
            Private { bytes, alignment, stride: word(variable).unwrap_or(bytes) },
        ));
    }
    if job.lanes > 1 {
        items.iter().for_each(|item| scale_offsets(job, item, word));
    }
    Ok(privates)
}

/// The widest access to an object; `None` if one is misaligned, its address escapes, or it is not private.
type Word = Option<u64>;

fn widest(first: Word, second: Word) -> Word {
    Some(first?.max(second?))
}

/// The size of the word in which each variable, and each pointer parameter of a callee, can be interleaved. A
/// callee has one layout for a parameter, so all the variables that are passed for it get the same word.
fn word_sizes<'c>(job: &Job<'c, '_>, items: &[&Item<'c>]) -> FxHashMap<Value<'c>, Word> {
    let parameters = items.iter().flat_map(|item| item.parameters());
    let objects = parameters.filter(|it| matches!(it.0, Input::Object(_))).map(|it| it.1);
    let objects: FxHashSet<_> = objects.collect();
    let (mut words, mut passed) = (FxHashMap::default(), FxHashSet::default());
    for item in items {
        let graph = Graph::new(item.function);
        let roots = Roots::new(job, item, &graph);
        for (_, user) in graph.instructions() {
            for (index, pointer) in
                (0..).zip(user.operands()).filter(|(_, it)| it.ty().is_pointer())
            {
                let Some(root) = roots.root(pointer) else { continue };
                let parameter =
                    callee(user).map(|it| it.parameter(index)).filter(|it| objects.contains(it));
                passed.extend(parameter.map(|parameter| (root, parameter)));
                let is_followed = parameter.is_some() || roots.root(user) == Some(root);
                let may_be_private = root.opcode().is_some() || objects.contains(&root);
                let word = words.entry(root).or_insert(may_be_private.then_some(1));
                *word = widest(*word, needed_word(job, user, index, is_followed));
            }
        }
    }
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for &(root, parameter) in &passed {
            let given = *words.entry(parameter).or_insert(Some(1));
            let word = widest(words[&root], given);
            for object in [root, parameter] {
                is_settled &= words.insert(object, word) == Some(word);
            }
        }
    }
    words
}

/// What one use of a pointer asks of its object. `is_followed` says that it only passes the pointer on to
/// other uses that are seen.
fn needed_word<'c>(job: &Job<'c, '_>, user: Value<'c>, operand: u32, is_followed: bool) -> Word {
    match user.accessed().filter(|it| it.0 == operand) {
        Some((_, ty)) => Some(job.module.layout().stored_size(ty))
            .filter(|&size| size.is_power_of_two() && size <= user.alignment().into()),
        None => (is_followed || user.opcode() == Some(Opcode::ICmp)).then_some(1),
    }
}

/// Scales the offsets into interleaved variables. The varying addresses in other small objects are
/// rewritten too, as object plus offset. A barrier then carries the offset, and not a pointer whose root
/// would be unknown after it.
fn scale_offsets<'c>(job: &Job<'c, '_>, item: &Item<'c>, word: impl Fn(Value<'c>) -> Option<u64>) {
    let int = job.context.int(32);
    rewrite_addresses(job, item, &job.shapes_in_group(item), |offsets, access, root, offset| {
        let builder = &offsets.builder;
        let mut offset = offsets.emit(&offset);
        if let Some(word) = word(root) {
            let size =
                access.accessed().map_or(word, |(_, ty)| job.module.layout().stored_size(ty));
            let within = if size == word {
                int.zero()
            } else {
                builder.and(offset, int.const_int(word - 1))
            };
            let scaled = builder.mul(builder.sub(offset, within), int.const_int(job.lanes.into()));
            offset = builder.add(scaled, within);
        }
        builder.offset(root, offset)
    });
}
