//! The layout of the private variables that stay in memory.
//!
//! Where it can be, a variable is *interleaved*: word `i` of lane `l` lies at `i * lanes + l`, so that
//! a uniform index is one vector access. That is a rewrite of scalar code, which scales the offsets.

use rustc_hash::FxHashMap;

use super::address::rewrite_addresses;
use crate::abi::SCRATCH_ALIGNMENT;
use crate::llvm::{Opcode, Value};
use crate::lower::analysis::{Graph, Roots};
use crate::lower::regions::Private;
use crate::lower::{Job, Rule};
use crate::primitive::Item;
use crate::{Error, Limits, Result};

/// Each variable with its layout.
pub(super) fn lay_out<'c>(job: &Job<'c, '_>, item: &Item<'c>) -> Result<Vec<(Value<'c>, Private)>> {
    let interleaves = job.lanes > 1 && job.uses(Rule::InterleavePrivate);
    let words = if interleaves { word_sizes(job, item) } else { FxHashMap::default() };
    let word = |variable| words.get(&variable).copied().flatten();
    let mut privates = Vec::new();
    let mut total = 0u64;
    for variable in item.function.instructions().filter(|it| it.opcode() == Some(Opcode::Alloca)) {
        let count = variable.operand(0).as_unsigned();
        let count = count.ok_or_else(|| Error::unsupported("running a variable-length array"))?;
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
        scale_offsets(job, item, word);
    }
    Ok(privates)
}

/// For each object, its widest access; `None` if one is misaligned or its address escapes.
fn word_sizes<'c>(job: &Job<'c, '_>, item: &Item<'c>) -> FxHashMap<Value<'c>, Option<u64>> {
    let graph = Graph::new(item.function);
    let roots = Roots::new(job, item, &graph);
    let mut words = FxHashMap::default();
    for (_, user) in graph.instructions() {
        for (index, pointer) in (0..).zip(user.operands()).filter(|(_, it)| it.ty().is_pointer()) {
            let Some(root) = roots.root(pointer).filter(|it| it.opcode().is_some()) else {
                continue;
            };
            let needed = match user.accessed().filter(|&(operand, _)| operand == index) {
                Some((_, ty)) => Some(job.module.layout().stored_size(ty))
                    .filter(|&size| size.is_power_of_two() && size <= user.alignment().into()),
                None => (roots.root(user) == Some(root) || user.opcode() == Some(Opcode::ICmp))
                    .then_some(1),
            };
            let word = words.entry(root).or_insert(Some(1));
            *word = word.zip(needed).map(|(word, needed): (u64, u64)| word.max(needed));
        }
    }
    words
}

/// Also leaves every other address as an object plus an offset, so that no pointer into a known
/// object has to outlive a barrier and lose its root.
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
