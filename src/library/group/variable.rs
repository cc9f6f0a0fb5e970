//! The built-in variables.

use spirv::BuiltIn::{self, *};

use super::{GroupOutcome, GroupWriter, Refusal, require};
use crate::llvm::{IntPredicate, Value};
use crate::primitive::{Axis, Input};

/// Whether a variable shows the groups, and whether the sub-groups.
pub(super) fn visibility(variable: BuiltIn) -> (bool, bool) {
    match variable {
        GlobalInvocationId | GlobalSize | GlobalOffset | GlobalLinearId | WorkDim | DeviceIndex => {
            (false, false)
        }
        LocalInvocationId | LocalInvocationIndex | WorkgroupId | NumWorkgroups => (true, false),
        WorkgroupSize | EnqueuedWorkgroupSize => (true, false),
        _ => (true, true),
    }
}

impl<'c> GroupWriter<'_, 'c, '_> {
    pub(super) fn variable(&self, variable: BuiltIn) -> GroupOutcome<'c> {
        let (builder, lanes) = (&self.builder, self.int(self.host.lanes));
        let sub_groups = |size| {
            builder.udiv(builder.add(self.items(size), self.int(self.host.lanes - 1)), lanes)
        };
        let first_of_sub_group =
            || builder.sub(self.count(Input::LocalIndex), self.count(Input::Lane));
        let value = match variable {
            GlobalInvocationId => self.by_axis(Input::GlobalId, 0)?,
            LocalInvocationId => self.by_axis(Input::LocalId, 0)?,
            WorkgroupId => self.by_axis(Input::GroupId, 0)?,
            GlobalOffset => self.by_axis(Input::GlobalOffset, 0)?,
            GlobalSize => self.by_axis(Input::GlobalSize, 1)?,
            WorkgroupSize => self.by_axis(Input::LocalSize, 1)?,
            EnqueuedWorkgroupSize => self.by_axis(Input::GroupSize, 1)?,
            NumWorkgroups => self.by_axis(Input::GroupCount, 1)?,
            WorkDim => self.count(Input::Dimensions),
            LocalInvocationIndex => self.count(Input::LocalIndex),
            GlobalLinearId => self.global_index(),
            DeviceIndex => self.int(0),
            SubgroupLocalInvocationId => self.count(Input::Lane),
            SubgroupId => builder.udiv(first_of_sub_group(), lanes),
            NumSubgroups => sub_groups(Input::LocalSize),
            NumEnqueuedSubgroups => sub_groups(Input::GroupSize),
            // OpenCL's last sub-group may be smaller, while Vulkan's has inactive invocations.
            SubgroupSize if self.host.has_short_sub_group => {
                let left = builder.sub(self.items(Input::LocalSize), first_of_sub_group());
                builder.apply("llvm.umin", &[left, lanes])
            }
            SubgroupSize | SubgroupMaxSize => lanes,
            SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => {
                self.lane_mask(variable)
            }
            _ => return Err(Refusal::Unknown),
        };
        require(self.result.is_int())?;
        Ok(Some(builder.resize(value, self.result, false)))
    }

    /// A component of a vector, which past the third is as for an unused dimension.
    fn by_axis(&self, input: fn(Axis) -> Input, beyond: u64) -> Result<Value<'c>, Refusal> {
        let ([component], wide) = (self.take()?, self.host.context.int(64));
        Ok(Axis::ALL.into_iter().fold(wide.const_int(beyond), |other, axis| {
            let is_it = self.builder.icmp(IntPredicate::EQ, component, self.int(axis as u32));
            self.builder.select(is_it, self.input(input(axis), wide), other)
        }))
    }

    fn global_index(&self) -> Value<'c> {
        let (builder, wide) = (&self.builder, self.host.context.int(64));
        Axis::ALL.into_iter().rev().fold(wide.zero(), |index, axis| {
            let [id, offset, size] = [Input::GlobalId, Input::GlobalOffset, Input::GlobalSize]
                .map(|it| self.input(it(axis), wide));
            builder.add(builder.mul(index, size), builder.sub(id, offset))
        })
    }

    /// The 64 bits of a mask, or one word of the 128.
    fn lane_mask(&self, variable: BuiltIn) -> Value<'c> {
        let builder = &self.builder;
        let (own, below) = (self.own_bit(), self.bits_below());
        let bits = match variable {
            SubgroupEqMask => own,
            SubgroupLtMask => below,
            SubgroupLeMask => builder.or(below, own),
            SubgroupGeMask => builder.and(builder.not(below), self.all_bits()),
            _ => builder.and(builder.not(builder.or(below, own)), self.all_bits()),
        };
        self.operands.first().map_or(bits, |&word| {
            builder.extract_element(self.ballot_words(bits), builder.total_index(word, 4))
        })
    }
}
