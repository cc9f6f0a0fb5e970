//! Code that treats all components of a short vector alike, and so needs no shuffles.
//!
//! The load of a `float4` for each lane reads four vectors, and transposes them into one for each
//! component. If all four then meet the same operations up to a store, it does not matter which
//! element lies where: each component's instructions can work on one of the vectors as it was read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{Bundle, Bundles, Form};
use crate::llvm::{Opcode, Value};
use crate::lower::Job;
use crate::lower::analysis::{Divergence, Exit, accessed, elementwise};

/// A value for each component.
type Tuple<'c> = Vec<Value<'c>>;

#[derive(Default)]
pub(in crate::lower) struct Alike<'c> {
    /// The members of the bundles that move without shuffles.
    pub accesses: FxHashSet<Value<'c>>,
    /// By instruction and operand: the instruction's component, and the uniform values of all
    /// components, where those differ. Its vector repeats them in turn.
    pub repeated: FxHashMap<(Value<'c>, u32), (usize, Tuple<'c>)>,
}

struct Search<'a, 'c> {
    shapes: &'a Divergence<'c>,
    /// The loads of each dense bundle.
    loads: FxHashSet<Tuple<'c>>,
    /// No phi picks its value by the lane.
    is_convergent: bool,
    pending: Vec<Tuple<'c>>,
    alike: Alike<'c>,
}

impl<'c> Alike<'c> {
    /// Holds every dense store of a function with all that it stores, or else nothing.
    pub(super) fn find(job: &Job<'c, '_>, shapes: &Divergence<'c>, bundles: &Bundles<'c>) -> Self {
        let dense = bundles.values().flatten().filter_map(|bundle| dense(job, bundle));
        let (stores, loads): (Vec<_>, _) = dense.partition(|members| members[0].ty().is_void());
        let search = Search {
            shapes,
            loads: loads.into_iter().collect(),
            is_convergent: shapes.flow.steps.iter().all(|it| matches!(it.exit, Exit::Together(_))),
            pending: Vec::new(),
            alike: Self::default(),
        };
        search.run(&stores).unwrap_or_default()
    }
}

/// The members in the order of memory, if they have one type and fill the space up to the next lane's.
fn dense<'c>(job: &Job<'c, '_>, bundle: &Bundle<'c>) -> Option<Tuple<'c>> {
    let mut members = bundle.members.clone();
    members.sort_by_key(|&(_, offset)| offset);
    let (_, ty) = accessed(members[0].0)?;
    let size = u64::from(ty.bits()?) / 8;
    let fills = |(field, &(access, offset)): (u64, &(Value<'c>, u64))| {
        offset == field * size && accessed(access).is_some_and(|it| it.1 == ty)
    };
    let is_dense = bundle.form == Form::Run(bundle.bytes as i64)
        && members.len() > 1
        && (0..).zip(&members).all(fills);
    (is_dense && job.cpu.masks_memory(bundle.field_bytes))
        .then(|| members.iter().map(|it| it.0).collect())
}

impl<'c> Search<'_, 'c> {
    fn run(mut self, stores: &[Tuple<'c>]) -> Option<Alike<'c>> {
        for tuple in stores {
            self.follow(tuple.iter().map(|store| store.operand(0)).collect())?;
            self.alike.accesses.extend(tuple);
        }
        let (mut tuples, mut members) = (FxHashSet::default(), self.alike.accesses.clone());
        while let Some(tuple) = self.pending.pop() {
            if tuples.insert(tuple.clone()) {
                // A vector holds elements of all components, so it can have only one place.
                tuple.iter().all(|&value| members.insert(value)).then_some(())?;
                self.visit(&tuple)?;
            }
        }
        let is_read_alike = |value: &Value<'c>| value.users().all(|user| members.contains(&user));
        tuples.iter().flatten().all(is_read_alike).then_some(self.alike)
    }

    fn follow(&mut self, tuple: Tuple<'c>) -> Option<()> {
        let stride = |value: &Value<'c>| self.shapes.shape(*value).exact();
        if tuple.iter().all(|it| stride(it).is_none() && it.opcode().is_some()) {
            self.pending.push(tuple);
            return Some(());
        }
        tuple.iter().all(|it| *it == tuple[0] && stride(it) == Some(0)).then_some(())
    }

    fn visit(&mut self, tuple: &Tuple<'c>) -> Option<()> {
        let first = tuple[0];
        if self.loads.contains(tuple) {
            self.alike.accesses.extend(tuple);
            return Some(());
        }
        tuple.iter().all(|&it| is_same_operation(first, it)).then_some(())?;
        if first.is_phi() {
            self.is_convergent.then_some(())?;
            let edges =
                |phi: &Value<'c>| phi.incoming().map(|(value, from)| (from, value)).collect();
            let edges: Vec<FxHashMap<_, _>> = tuple.iter().map(edges).collect();
            let mut sources = edges[0].keys();
            return sources
                .try_for_each(|from| self.follow(edges.iter().map(|it| it[from]).collect()));
        }
        (0..first.operand_count()).try_for_each(|index| {
            let operands: Tuple<'c> = tuple.iter().map(|it| it.operand(index)).collect();
            self.follow(operands.clone()).or_else(|| self.repeat(tuple, index, operands))
        })
    }

    /// Each instruction reads all the operands, so those must be ready before its block.
    fn repeat(&mut self, tuple: &Tuple<'c>, index: u32, operands: Tuple<'c>) -> Option<()> {
        let is_ready = |it: &Value<'c>| {
            it.ty().is_float()
                && self.shapes.shape(*it).exact() == Some(0)
                && (it.opcode().is_none() || it.block() != tuple[0].block())
        };
        let entry = |(component, &user)| ((user, index), (component, operands.clone()));
        (operands.iter().all(is_ready))
            .then(|| self.alike.repeated.extend(tuple.iter().enumerate().map(entry)))
    }
}

/// Whether two instructions do the same to each element, whatever lane it is taken for.
fn is_same_operation<'c>(first: Value<'c>, other: Value<'c>) -> bool {
    use Opcode::*;
    let is_number = |it: Value<'c>| it.ty().is_int() || it.ty().is_float();
    let has_same_kind = || match first.opcode() {
        Some(ICmp) => first.int_predicate() == other.int_predicate(),
        Some(FCmp) => first.float_predicate() == other.float_predicate(),
        Some(Call) => first.callee() == other.callee() && elementwise(first).is_some(),
        Some(FNeg | FAdd | FSub | FMul | FDiv | Add | Sub | Mul | Shl | LShr | AShr) => true,
        Some(And | Or | Xor | Select | Freeze | Phi | BitCast | Trunc | ZExt | SExt) => true,
        Some(FPTrunc | FPExt | FPToSI | FPToUI | SIToFP | UIToFP) => true,
        _ => false,
    };
    first.opcode() == other.opcode()
        && has_same_kind()
        && first.block() == other.block()
        // An `or` without common bits is emitted as an `add`.
        && first.is_disjoint() == other.is_disjoint()
        && first.ty() == other.ty()
        && first.operand(0).ty() == other.operand(0).ty()
        && is_number(first)
        && is_number(first.operand(0))
}
