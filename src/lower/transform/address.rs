//! Addresses in small objects as 32-bit offsets.
//!
//! An index that is affine in 32 bits need not be so in 64, since it may wrap between two lanes. But
//! an access must lie within its object, so in one of at most 2³⁰ bytes the low 32 bits of the offset
//! decide the place. Extensions then drop out, and with them every question of wrapping.

use super::normalize;
use super::offsets::Offsets;
use crate::Result;
use crate::llvm::{Linear, Value};
use crate::lower::Job;
use crate::lower::analysis::{Divergence, Graph, Roots, Shape, ShapeScope};
use crate::primitive::{Item, Primitive};

/// A constant this large stays in the 32-bit offset, so that the offset and the displacement cannot
/// overflow when added.
const LARGEST_DISPLACEMENT: u32 = 1 << 28;

/// Calls `rewrite` before each access to a small object at an address that differs in the group, with
/// the access, the object and the offset. What it returns replaces the address.
pub(super) fn rewrite_addresses<'c>(
    job: &Job<'c, '_>,
    item: &Item<'c>,
    group_shapes: &[Shape],
    mut rewrite: impl FnMut(&Offsets<'_, 'c, '_>, Value<'c>, Value<'c>, Linear<'c>) -> Value<'c>,
) {
    let graph = Graph::new(item.function);
    let shapes = Divergence::new(job, &graph, group_shapes, ShapeScope::Group);
    let roots = Roots::new(job, item, &graph);
    let offsets = Offsets::new(job, &graph, &roots);
    for (_, access) in graph.instructions().collect::<Vec<_>>() {
        let Some((operand, ty)) = access.accessed() else { continue };
        let pointer = access.operand(operand);
        if let Some(root) =
            roots.small_object(pointer).filter(|_| !shapes.shape(pointer).is_uniform())
        {
            offsets.builder.before(access);
            access.set_operand(operand, rewrite(&offsets, access, root, offsets.sum(pointer)));
            access.set_alignment(access.alignment().min(job.module.layout().alignment(ty)));
        }
    }
}

/// Makes each such address a [`Primitive::Address`], whose form no pass of LLVM can change. With each
/// function go the shapes of its parameters across a group.
pub fn mark_addresses<'a, 'c: 'a>(
    job: &Job<'c, '_>,
    items: impl Iterator<Item = (&'a Item<'c>, Vec<Shape>)>,
) -> Result<()> {
    if job.lanes == 1 {
        return Ok(());
    }
    for (item, shapes) in items {
        rewrite_addresses(job, item, &shapes, |offsets, _, root, offset| {
            mark(job, offsets, root, offset)
        });
    }
    normalize(job, "early-cse,adce")
}

fn mark<'c>(
    job: &Job<'c, '_>,
    offsets: &Offsets<'_, 'c, '_>,
    root: Value<'c>,
    mut offset: Linear<'c>,
) -> Value<'c> {
    let constant = offset.constant as i32;
    let displacement = if constant.unsigned_abs() < LARGEST_DISPLACEMENT { constant } else { 0 };
    offset.constant = (constant - displacement).into();
    let operands = [root, offsets.emit(&offset), job.context.i32(displacement)];
    job.primitives.call(&offsets.builder, Primitive::Address, job.pointer(), &operands)
}
