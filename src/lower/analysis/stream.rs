//! Accesses that sweep a buffer: one part's data lie together, and the next part's follow.

use super::address::SplitAddress;
use super::row_walk::step_per_round;
use super::{AddressForm, BlockId, Divergence, Graph, InterleaveGroup, Roots, Stride};
use crate::cpu::CACHE_LINE;
use crate::llvm::Value;
use crate::lower::Job;
use crate::primitive::{Input, Item};

/// The lanes' data lie together if they span no more.
const WIDEST_SPAN: u64 = 1024;
const PAGE: u64 = 4096;
/// How many of the instructions that make an address are looked at.
const MOST_STEPS: usize = 64;

pub struct Stream<'c> {
    /// The bytes that one part moves through, negative if it goes down.
    pub span: i64,
    pub buffer_bytes: Option<u64>,
    pointer: Value<'c>,
    block: BlockId,
    address: SplitAddress<'c>,
}

impl<'c> Stream<'c> {
    pub fn of(
        job: &Job<'c, '_>,
        roots: &Roots<'c>,
        shapes: &Divergence<'c>,
        group: &InterleaveGroup<'c>,
    ) -> Option<Self> {
        let (pointer, block) = (group.pointer(), group.block);
        let buffer_bytes = roots.buffer(pointer)?.bytes;
        let span = match group.stride {
            Stride::Pattern(pattern) => group.span(pattern) as i64,
            stride => stride.expected()?.checked_mul(job.lanes.into())?,
        };
        (1..=WIDEST_SPAN).contains(&span.unsigned_abs()).then(|| {
            let address = SplitAddress::of(job, roots, shapes, AddressForm::Final, pointer);
            Self { span, buffer_bytes, pointer, block, address }
        })
    }

    /// Is equal for the places, in this stream or another, that likely share a cache line.
    pub fn line(&self, offset: i64) -> impl Eq + std::hash::Hash + use<'c> {
        let (address, line) = (&self.address, CACHE_LINE as i64);
        let number = (address.displacement + offset + line / 2).div_euclid(line);
        (address.base(), address.terms().to_vec(), number)
    }

    /// Whether a loop may walk along it, and not leap from page to page.
    pub fn may_be_walked(&self, job: &Job<'c, '_>, graph: &Graph<'c>) -> bool {
        let node = &graph[self.block];
        let is_whole_loop = node.latch == Some(self.block);
        let step = is_whole_loop.then(|| step_per_round(job, node.block, self.pointer)).flatten();
        node.depth > 0 && step.is_none_or(|step| step.unsigned_abs() <= PAGE)
    }

    /// Whether its address ignores an axis of the grid that the kernel works along, as those of a matrix product do.
    /// Other work-items then keep its data in the caches.
    pub fn is_shared(&self, item: &Item<'c>) -> bool {
        let (mut sources, mut next) = (vec![self.pointer], 0);
        while let Some(&value) = sources.get(next) {
            if next == MOST_STEPS {
                return false;
            }
            let operands = value.opcode().into_iter().flat_map(|_| value.operands());
            for operand in operands.filter(|it| !it.is_constant()) {
                if !sources.contains(&operand) {
                    sources.push(operand);
                }
            }
            next += 1;
        }
        let axes = || {
            item.used_parameters().filter_map(|(input, parameter)| match input {
                Input::GlobalId(axis) | Input::GroupId(axis) => {
                    Some((axis, sources.contains(&parameter)))
                }
                _ => None,
            })
        };
        axes().any(|(axis, _)| !axes().any(|other| other == (axis, true)))
    }
}
