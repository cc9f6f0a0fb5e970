//! Which accesses fetch memory ahead.
//!
//! A CPU follows only so many streams, starts anew on each page, and looks no further ahead than its window of
//! instructions. A kernel with many buffers, or with much work or a barrier between two accesses, then waits
//! for memory and computes in turn.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::cpu::CACHE_LINE;
use crate::llvm::Value;
use crate::lower::analysis::{Divergence, Graph, Roots, Stream};
use crate::lower::choices::Accesses;
use crate::lower::{Job, Rule};
use crate::primitive::Item;

/// How many bytes ahead. That is about the latency of memory, for a kernel that it bounds.
const DISTANCE: i64 = 2048;
/// What all streams have fetched ahead must fit the first cache.
const MOST_FETCHED: i64 = 24 << 10;
/// A smaller buffer stays in the caches.
const SMALLEST_BUFFER: u64 = 512 << 10;
const LINE: i64 = CACHE_LINE as i64;

/// For the leader of a group: what to fetch, as offsets from its address in lane 0.
pub(super) fn prefetches<'c>(
    job: &Job<'c, '_>,
    item: &Item<'c>,
    graph: &Graph<'c>,
    shapes: &Divergence<'c>,
    accesses: &Accesses<'c>,
) -> FxHashMap<Value<'c>, Vec<i64>> {
    if !job.uses(Rule::Prefetch) || job.checks.is_some() || accesses.iter().next().is_none() {
        return FxHashMap::default();
    }
    let (roots, mut fetched) = (Roots::new(job, item, graph), FxHashSet::default());
    let mut wanted = Vec::new();
    for group in accesses.iter().map(|access| &access.group) {
        let Some(stream) = Stream::of(job, &roots, shapes, group) else { continue };
        if stream.buffer_bytes.is_some_and(|bytes| bytes < SMALLEST_BUFFER)
            || stream.may_be_walked(job, graph)
            || stream.is_shared(item)
        {
            continue;
        }
        // Neighbours in a stencil share their lines.
        let lines =
            (0..stream.span.abs()).step_by(LINE as usize).map(|it| it * stream.span.signum());
        let lines: Vec<_> = lines.filter(|&offset| fetched.insert(stream.line(offset))).collect();
        wanted.extend((!lines.is_empty()).then_some((group.leader.access, stream.span, lines)));
    }
    let distance = (MOST_FETCHED / wanted.len().max(1) as i64 / LINE * LINE).min(DISTANCE);
    let ahead = |(access, span, lines): (_, i64, Vec<i64>)| {
        let distance = distance.max(span.abs()) * span.signum();
        (access, lines.into_iter().map(|line| line + distance).collect())
    };
    wanted.into_iter().map(ahead).collect()
}
