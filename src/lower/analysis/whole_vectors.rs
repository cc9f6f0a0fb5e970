//! Code that treats all components of a short vector alike, so that the vectors can be kept whole.
//!
//! The load of a `float4` for each lane reads four vectors, and transposes them into one for each
//! component. If all four then meet the same operations up to a store, it does not matter which
//! element lies where. Each component's instructions can then work on one of the vectors as it was
//! read, and neither the load nor the store needs a shuffle.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Divergence, InterleaveGroup, Stride, elementwise, is_same_operation};
use crate::llvm::{Opcode, Value};
use crate::lower::Job;

/// A value for each component.
type Tuple<'c> = Vec<Value<'c>>;

#[derive(Default)]
pub struct WholeVectors<'c> {
    /// The members of the groups that move without shuffles.
    accesses: FxHashSet<Value<'c>>,
    /// By instruction and operand, where that is uniform but differs between the components.
    repeated: FxHashMap<(Value<'c>, u32), RepeatedOperand<'c>>,
}

/// An operand such as the `(1, 2, 3, 4)` that scales every `float4`. Its vectors repeat the values in turn.
pub struct RepeatedOperand<'c> {
    /// Which of the vectors of memory the instruction works on.
    pub vector: usize,
    pub values: Tuple<'c>,
}

impl<'c> WholeVectors<'c> {
    /// All or nothing: the result covers every dense store among `groups` and all that those store, or is
    /// empty.
    pub fn find<'g>(
        job: &Job<'c, '_>,
        shapes: &Divergence<'c>,
        groups: impl Iterator<Item = &'g InterleaveGroup<'c>>,
    ) -> Self
    where
        'c: 'g,
    {
        let (stores, loads): (Vec<_>, Vec<_>) =
            groups.filter_map(dense_members).partition(|members| members[0].ty().is_void());
        let loads = loads.into_iter().collect();
        let search =
            TupleSearch { job, shapes, loads, pending: Vec::new(), found: Self::default() };
        search.run(&stores).unwrap_or_default()
    }

    pub fn holds(&self, group: &InterleaveGroup<'c>) -> bool {
        self.accesses.contains(&group.leader.access)
    }

    pub fn repeated_operand(
        &self,
        instruction: Value<'c>,
        index: u32,
    ) -> Option<&RepeatedOperand<'c>> {
        self.repeated.get(&(instruction, index))
    }
}

/// The members in the order of memory, if they have one type and fill the space up to the next lane's.
fn dense_members<'c>(group: &InterleaveGroup<'c>) -> Option<Tuple<'c>> {
    let mut members = group.members.clone();
    members.sort_by_key(|member| member.offset);
    let (_, ty) = members[0].access.accessed()?;
    let size = u64::from(ty.bits()?) / 8;
    let is_dense = group.stride == Stride::Exact(group.bytes() as i64)
        && members.len() > 1
        && (0..).zip(&members).all(|(index, member)| {
            member.offset == index * size && member.access.accessed().is_some_and(|it| it.1 == ty)
        });
    is_dense.then(|| members.iter().map(|member| member.access).collect())
}

/// Follows the stored values back to loads. Each step gives `None` if the vectors cannot be kept whole.
struct TupleSearch<'a, 'c, 'm> {
    job: &'a Job<'c, 'm>,
    shapes: &'a Divergence<'c>,
    /// The members of each dense group of loads.
    loads: FxHashSet<Tuple<'c>>,
    pending: Vec<Tuple<'c>>,
    found: WholeVectors<'c>,
}

impl<'c> TupleSearch<'_, 'c, '_> {
    fn run(mut self, stores: &[Tuple<'c>]) -> Option<WholeVectors<'c>> {
        for tuple in stores {
            self.follow(tuple.iter().map(|store| store.operand(0)).collect())?;
            self.found.accesses.extend(tuple);
        }
        let (mut tuples, mut members) = (FxHashSet::default(), self.found.accesses.clone());
        while let Some(tuple) = self.pending.pop() {
            if tuples.insert(tuple.clone()) {
                // A value that is kept whole mixes all components, so it can be in only one tuple, at one
                // index.
                if !tuple.iter().all(|&value| members.insert(value)) {
                    return None;
                }
                self.visit(&tuple)?;
            }
        }
        // A user outside the tuples would expect one component for each lane, and get the order of memory.
        let has_other_user = |value: &Value<'c>| value.users().any(|user| !members.contains(&user));
        (!tuples.iter().flatten().any(has_other_user)).then_some(self.found)
    }

    /// Takes the operands of a tuple, which must all vary or be one uniform value.
    fn follow(&mut self, tuple: Tuple<'c>) -> Option<()> {
        if tuple.iter().all(|&it| self.shapes.is_varying(it) && it.opcode().is_some()) {
            self.pending.push(tuple);
            return Some(());
        }
        tuple
            .iter()
            .all(|&it| it == tuple[0] && self.shapes.shape(it).exact() == Some(0))
            .then_some(())
    }

    fn visit(&mut self, tuple: &Tuple<'c>) -> Option<()> {
        let first = tuple[0];
        if self.loads.contains(tuple) {
            self.found.accesses.extend(tuple);
            return Some(());
        }
        let is_alike =
            |&other: &Value<'c>| is_same_operation(first, other) && other.block() == first.block();
        if !self.is_elementwise(first) || !tuple.iter().all(is_alike) {
            return None;
        }
        if first.is_phi() {
            return self.visit_phis(tuple);
        }
        for index in 0..first.operand_count() {
            let operands: Tuple<'c> = tuple.iter().map(|it| it.operand(index)).collect();
            self.follow(operands.clone()).or_else(|| self.repeat(tuple, index, operands))?;
        }
        Some(())
    }

    /// After a divergent branch a phi blends by the mask of lanes. That would be wrong here, since
    /// element `i` of a vector that is kept whole does not belong to lane `i`.
    fn visit_phis(&mut self, phis: &Tuple<'c>) -> Option<()> {
        if self.shapes.control.has_divergent_branch() {
            return None;
        }
        let by_block =
            |phi: &Value<'c>| phi.incoming().map(|(value, from)| (from, value)).collect();
        let incoming: Vec<FxHashMap<_, _>> = phis.iter().map(by_block).collect();
        for from in incoming[0].keys() {
            self.follow(incoming.iter().map(|values| values[from]).collect())?;
        }
        Some(())
    }

    /// Takes uniform operands that differ by component as a [`RepeatedOperand`]. Each instruction of the
    /// tuple then reads all of them, so they must be defined before its block.
    fn repeat(&mut self, tuple: &Tuple<'c>, index: u32, values: Tuple<'c>) -> Option<()> {
        let is_ready = |it: &Value<'c>| {
            it.ty().is_float()
                && self.shapes.shape(*it).exact() == Some(0)
                && (it.opcode().is_none() || it.block() != tuple[0].block())
        };
        if !values.iter().all(is_ready) {
            return None;
        }
        for (vector, &user) in tuple.iter().enumerate() {
            self.found
                .repeated
                .insert((user, index), RepeatedOperand { vector, values: values.clone() });
        }
        Some(())
    }

    /// Whether an instruction does the same to each element, whatever lane that is taken for.
    fn is_elementwise(&self, instruction: Value<'c>) -> bool {
        use Opcode::*;
        let is_number = |it: Value<'c>| it.ty().is_int() || it.ty().is_float();
        let is_listed = match instruction.opcode() {
            Some(Call) => elementwise(self.job, instruction).is_some(),
            Some(FNeg | FAdd | FSub | FMul | FDiv | Add | Sub | Mul | Shl | LShr | AShr) => true,
            Some(And | Or | Xor | ICmp | FCmp | Select | Freeze | Phi | BitCast) => true,
            Some(Trunc | ZExt | SExt | FPTrunc | FPExt | FPToSI | FPToUI | SIToFP | UIToFP) => true,
            _ => false,
        };
        is_listed && is_number(instruction) && is_number(instruction.operand(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::analysis::testing::analyse;
    use crate::lower::analysis::{AddressForm, interleave_groups};

    #[test]
    fn components_stay_together_only_if_they_meet_the_same_operation_in_their_places() {
        for (second, is_whole) in [
            ("fmul float %v1, 3.0", true),
            ("fadd float %v1, 3.0", false),
            ("fmul float %v0, 3.0", false),
        ] {
            let body = format!(
                "%p0 = getelementptr [2 x float], ptr %a, i32 %x
    %p1 = getelementptr float, ptr %p0, i32 1
    %v0 = load float, ptr %p0
    %v1 = load float, ptr %p1
    %w0 = fmul float %v0, 2.0
    %w1 = {second}
    store float %w0, ptr %p0
    store float %w1, ptr %p1
    ret void"
            );
            analyse(&body, |it| {
                let groups = interleave_groups(
                    it.job,
                    it.item,
                    &it.graph,
                    &it.shapes,
                    AddressForm::Anticipated,
                );
                let whole = WholeVectors::find(it.job, &it.shapes, groups.iter());
                assert_eq!(
                    groups.iter().map(|group| whole.holds(group)).collect::<Vec<_>>(),
                    [is_whole; 2],
                    "{second}"
                );
                assert_eq!(
                    whole.repeated_operand(it.value("w1"), 1).map(|it| it.vector),
                    is_whole.then_some(1)
                );
            });
        }
    }
}
