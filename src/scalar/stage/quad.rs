//! Derivatives, as differences between the invocations of a quad.

use spirv::{BuiltIn, Dim, ExecutionMode, GlslStd450Op, Op, Scope};

use super::Wrapper;
use crate::builtin::{Builtin, Operation};
use crate::llvm::{AttributePlace, Opcode, Value};
use crate::{Error, Result};

/// The bit of an invocation's place in its quad that says which column it is in, or which row.
#[derive(Clone, Copy)]
enum Direction {
    X = 1,
    Y = 2,
}

#[derive(Clone, Copy)]
enum QuadRule {
    /// A coarse derivative is the same in the whole quad. A fine one is of the invocation's row or column.
    Derivative(Direction, bool),
    Width(bool),
    /// A pixel has one sample, at its centre.
    AtCentre,
    AtOffset,
    /// `OpGroupNonUniformQuadAllKHR` or `OpGroupNonUniformQuadAnyKHR`, by how it joins the votes.
    Vote(Opcode),
    /// The same instruction on an image, with the derivatives of its coordinates after its operands.
    ImplicitLevel,
    /// A read of an input attachment, whose coordinates count from the fragment.
    Attachment,
}

/// Where SPIR-V leaves the choice, a derivative is fine.
fn rule(builtin: &Builtin, has_levels: bool) -> Option<QuadRule> {
    use GlslStd450Op::{InterpolateAtCentroid, InterpolateAtOffset, InterpolateAtSample};
    Some(match builtin.operation {
        Operation::Core(Op::ImageQueryLod) => QuadRule::ImplicitLevel,
        Operation::Core(
            Op::ImageSampleImplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod,
        ) if has_levels => QuadRule::ImplicitLevel,
        Operation::Core(Op::ImageRead) if builtin.image?.dim == Dim::DimSubpassData => {
            QuadRule::Attachment
        }
        Operation::Core(Op::DPdx | Op::DPdxFine) => QuadRule::Derivative(Direction::X, true),
        Operation::Core(Op::DPdy | Op::DPdyFine) => QuadRule::Derivative(Direction::Y, true),
        Operation::Core(Op::DPdxCoarse) => QuadRule::Derivative(Direction::X, false),
        Operation::Core(Op::DPdyCoarse) => QuadRule::Derivative(Direction::Y, false),
        Operation::Core(Op::Fwidth | Op::FwidthFine) => QuadRule::Width(true),
        Operation::Core(Op::FwidthCoarse) => QuadRule::Width(false),
        Operation::Core(Op::GroupNonUniformQuadAllKHR) => QuadRule::Vote(Opcode::And),
        Operation::Core(Op::GroupNonUniformQuadAnyKHR) => QuadRule::Vote(Opcode::Or),
        Operation::Glsl(InterpolateAtCentroid | InterpolateAtSample) => QuadRule::AtCentre,
        Operation::Glsl(InterpolateAtOffset) => QuadRule::AtOffset,
        _ => return None,
    })
}

impl<'c> Wrapper<'_, 'c> {
    /// Gives a shader's derivatives their bodies, and says whether it looks at its neighbours.
    pub(super) fn define_quad_operations(&mut self, has_levels: bool) -> Result<bool> {
        let has = |mode| self.source.mode(self.entry.function, mode).is_some();
        if has(ExecutionMode::DerivativeGroupQuadsKHR) {
            self.arrange_in_squares()?;
        } else if self.native.helper.is_none() && !has(ExecutionMode::DerivativeGroupLinearKHR) {
            return Ok(false);
        }
        for declared in std::mem::take(&mut self.native.builtins) {
            let Some(rule) = rule(&declared.builtin, has_levels) else {
                self.native.builtins.push(declared);
                continue;
            };
            let function = declared.function;
            self.offset = declared.first_use;
            function.remove_attribute(AttributePlace::Function, "memory");
            self.builder.at_end(self.context.append_block(function, ""));
            let result = self.apply(rule, function, declared.builtin);
            self.builder.ret(Some(result));
        }
        self.offset = self.entry.offset;
        Ok(self.native.builtins.iter().any(|declared| {
            use Op::{GroupNonUniformQuadBroadcast, GroupNonUniformQuadSwap};
            matches!(
                declared.builtin.operation,
                Operation::Core(GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap)
            )
        }))
    }

    /// Renumbers a group's invocations, so that each four in a row have the ids of a square.
    fn arrange_in_squares(&mut self) -> Result<()> {
        use BuiltIn::{GlobalInvocationId, LocalInvocationId, LocalInvocationIndex, WorkgroupId};
        let size = self.source.group_size(self.entry).filter(|[x, y, _]| x % 2 == 0 && y % 2 == 0);
        let size = size.ok_or_else(|| {
            Error::invalid("derivatives in quads need a group of even width and height")
        })?;
        let (b, context, int) = (self.builder, self.context, self.context.int(32));
        let ([width, height, _], one) = (size.map(|it| context.i32(it as i32)), context.i32(1));
        for declared in std::mem::take(&mut self.native.builtins) {
            let Operation::Variable(
                variable @ (GlobalInvocationId | LocalInvocationId | LocalInvocationIndex),
            ) = declared.builtin.operation
            else {
                self.native.builtins.push(declared);
                continue;
            };
            let function = declared.function;
            b.at_end(context.append_block(function, ""));
            let place = self.local_index();
            let (quad, per_row) = (b.lshr(place, context.i32(2)), b.lshr(width, one));
            let x = b.or(b.shl(b.urem(quad, per_row), one), b.and(place, one));
            let row = b.or(b.shl(b.udiv(quad, per_row), one), b.and(b.lshr(place, one), one));
            let value = if variable == LocalInvocationIndex {
                b.add(b.mul(row, width), x)
            } else {
                let mut ids = [x, b.urem(row, height), b.udiv(row, height)];
                for (axis, id) in
                    ids.iter_mut().enumerate().filter(|_| variable == GlobalInvocationId)
                {
                    let group = self.by_axis(WorkgroupId, axis as i32, int);
                    *id = b.add(b.mul(group, context.i32(size[axis] as i32)), *id);
                }
                b.extract_element(
                    b.compose(int.vector(3), ids),
                    b.total_index(function.parameter(0), 3),
                )
            };
            b.ret(Some(b.resize(value, function.value_type().result(), false)));
        }
        Ok(())
    }

    fn apply(&mut self, rule: QuadRule, function: Value<'c>, builtin: Builtin) -> Value<'c> {
        let (b, first, ty) = (self.builder, function.parameter(0), function.value_type().result());
        match rule {
            QuadRule::Derivative(direction, fine) => self.derivative(first, direction, fine),
            QuadRule::Width(fine) => {
                let slopes = [Direction::X, Direction::Y]
                    .map(|direction| self.derivative(first, direction, fine));
                let [x, y] = slopes.map(|slope| b.apply("llvm.fabs", &[slope]));
                b.fadd(x, y)
            }
            QuadRule::ImplicitLevel => {
                let gradients = [Direction::X, Direction::Y]
                    .map(|it| self.derivative(function.parameter(1), it, false));
                self.call(builtin, ty, &function.parameters().chain(gradients).collect::<Vec<_>>())
            }
            QuadRule::Attachment => {
                let mut arguments: Vec<_> = function.parameters().collect();
                let pair = self.context.int(32).vector(2);
                if arguments[1].ty() == pair {
                    arguments[1] = b.add(arguments[1], b.compose(pair, self.pixel_position()));
                }
                self.call(builtin, ty, &arguments)
            }
            QuadRule::AtCentre => b.load(ty, first),
            QuadRule::AtOffset => {
                let centre = b.load(ty, first);
                (0..).zip([Direction::X, Direction::Y]).fold(centre, |value, (at, direction)| {
                    let step = b.extract(function.parameter(1), at);
                    let cast =
                        if step.ty().bits() < ty.bits() { Opcode::FPExt } else { Opcode::FPTrunc };
                    let step = b.cast(cast, step, ty.scalar());
                    let step = ty.lanes().map_or(step, |length| b.splat(step, length));
                    b.fadd(value, b.fmul(self.derivative(centre, direction, true), step))
                })
            }
            QuadRule::Vote(join) => (0..4).fold(first, |so_far, place| {
                b.binary(join, so_far, self.neighbour(first, self.context.i32(place)))
            }),
        }
    }

    fn derivative(&mut self, value: Value<'c>, direction: Direction, fine: bool) -> Value<'c> {
        let (b, bit) = (self.builder, self.context.i32(direction as i32));
        let mut start = bit.ty().zero();
        if fine {
            let lane = Builtin::plain(Operation::Variable(BuiltIn::SubgroupLocalInvocationId));
            start = b.and(self.call(lane, bit.ty(), &[]), self.context.i32(3 - direction as i32));
        }
        let [low, high] = [start, b.or(start, bit)].map(|place| self.neighbour(value, place));
        b.fsub(high, low)
    }

    /// The value of the invocation at this place in the quad.
    fn neighbour(&mut self, value: Value<'c>, place: Value<'c>) -> Value<'c> {
        let builtin = Builtin {
            constants: vec![Scope::Subgroup as u32],
            ..Builtin::plain(Operation::Core(Op::GroupNonUniformQuadBroadcast))
        };
        self.call(builtin, value.ty(), &[value, place])
    }
}
