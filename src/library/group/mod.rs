//! The built-ins that involve the launch or other work-items, in terms of the primitives.

mod ballot;
mod concurrent;
mod copy;
mod print;
mod space;
mod sub_group;
mod variable;
mod work_group;

use std::cell::RefCell;

use spirv::{BuiltIn, Op, OpenclStd100Op, Scope, StorageClass};

use super::call::{Call, Outcome, Refusal, require};
use super::image::block;
use super::{Features, Routine};
use crate::Result;
use crate::builtin::{Builtin, Form, Operation};
use crate::llvm::{AttributePlace, Builder, Context, Module, Type, Value};
use crate::primitive::{Axis, Combiner, Global, Input, Passing, Primitive, Primitives};

/// What a built-in returns, if anything.
type GroupOutcome<'c> = Result<Option<Value<'c>>, Refusal>;

/// What the built-ins need to know of where they run.
pub(crate) struct Host<'a, 'c, 'm> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    pub primitives: &'a Primitives<'c, 'm>,
    pub features: &'a Features<'c>,
    pub passing: &'a [Passing],
    /// The size of a sub-group.
    pub lanes: u32,
    /// Whether the last sub-group may report a smaller size.
    pub has_short_sub_group: bool,
    /// Whether the sub-groups of a work-group run at the same time.
    pub is_concurrent: bool,
    pub is_checked: bool,
}

/// Writes the body of one built-in.
struct GroupWriter<'a, 'c, 'm> {
    host: &'a Host<'a, 'c, 'm>,
    builder: Builder<'c>,
    builtin: &'a Builtin,
    operands: Vec<Value<'c>>,
    result: Type<'c>,
    /// The kernel's variables, to which collectives add theirs.
    variables: RefCell<&'a mut Vec<Global<'c>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum GroupFamily {
    Variable(BuiltIn),
    Print,
    Clock,
    Barrier,
    Copy,
    Space(Op),
    ArrayLength,
    /// An operation across a sub-group or a work-group.
    Collective(Op, Scope),
}

fn family(builtin: &Builtin) -> Option<GroupFamily> {
    use Op::*;
    let op = match builtin.operation {
        Operation::Variable(variable) => return Some(GroupFamily::Variable(variable)),
        Operation::OpenCl(OpenclStd100Op::printf) => return Some(GroupFamily::Print),
        Operation::Core(op) => op,
        _ => return None,
    };
    let scope = builtin.constants.first().and_then(|&word| Scope::from_u32(word));
    Some(match op {
        ControlBarrier | GroupWaitEvents => GroupFamily::Barrier,
        GroupAsyncCopy | UntypedGroupAsyncCopyKHR => GroupFamily::Copy,
        GenericCastToPtrExplicit | GenericPtrMemSemantics => GroupFamily::Space(op),
        ArrayLength => GroupFamily::ArrayLength,
        ReadClockKHR => GroupFamily::Clock,
        GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap => {
            GroupFamily::Collective(op, scope?)
        }
        SubgroupBallotKHR
        | SubgroupFirstInvocationKHR
        | SubgroupReadInvocationKHR
        | SubgroupAllKHR
        | SubgroupAnyKHR
        | SubgroupAllEqualKHR
        | SubgroupShuffleINTEL
        | SubgroupShuffleDownINTEL
        | SubgroupShuffleUpINTEL
        | SubgroupShuffleXorINTEL
        | SubgroupBlockReadINTEL
        | SubgroupBlockWriteINTEL
        | SubgroupImageBlockReadINTEL
        | SubgroupImageBlockWriteINTEL => GroupFamily::Collective(op, Scope::Subgroup),
        _ if matches!(builtin.operation.row()?.form, Form::Group(_)) => {
            GroupFamily::Collective(op, scope?)
        }
        _ => return None,
    })
}

/// What a kernel can tell of the way that its work-items are grouped.
#[derive(Clone, Copy, Default)]
pub(crate) struct GroupVisibility {
    pub groups: bool,
    pub sub_groups: bool,
}

/// What a kernel that uses these built-ins can tell.
pub(crate) fn visibility<'a>(builtins: impl Iterator<Item = &'a Builtin>) -> GroupVisibility {
    let mut visibility = GroupVisibility::default();
    for builtin in builtins {
        let in_sub_group = builtin.constants.first() == Some(&(Scope::Subgroup as u32));
        let (groups, sub_groups) = match family(builtin) {
            Some(GroupFamily::Variable(variable)) => variable::visibility(variable),
            Some(GroupFamily::Barrier | GroupFamily::Copy) => (true, in_sub_group),
            Some(GroupFamily::Collective(..)) => (true, true),
            _ => (false, false),
        };
        visibility.groups |= groups;
        visibility.sub_groups |= sub_groups;
    }
    visibility
}

/// Whether a built-in may be reached by only some work-items of a sub-group. All must reach a barrier,
/// and the instructions of the capabilities `Groups` and `GroupUniformArithmeticKHR`.
pub(crate) fn is_non_uniform(builtin: &Builtin) -> bool {
    let Some(GroupFamily::Collective(op, _)) = family(builtin) else { return false };
    let uniform = [
        Op::GroupAll as u32..=Op::GroupSMax as u32,
        Op::GroupIMulKHR as u32..=Op::GroupLogicalXorKHR as u32,
    ];
    !uniform.iter().any(|range| range.contains(&(op as u32)))
}

/// Gives a declared function the body of its built-in, from here or from the rest of the library.
pub(crate) fn define<'c>(
    host: &Host<'_, 'c, '_>,
    function: Value<'c>,
    builtin: &Builtin,
    variables: &mut Vec<Global<'c>>,
) -> Result<()> {
    let Some(family) = family(builtin) else {
        return super::define(host.module, function, builtin, host.features);
    };
    let (operands, result) = (function.parameters().collect(), function.value_type().result());
    let writer = GroupWriter {
        host,
        builder: Builder::new(host.context),
        builtin,
        operands,
        result,
        variables: variables.into(),
    };
    writer.builder.at_end(host.context.append_block(function, ""));
    // What the declaration promised of the built-in need not hold of the code that implements it.
    function.remove_attribute(AttributePlace::Function, "memory");
    let outcome = match family {
        GroupFamily::Collective(Op::SubgroupImageBlockReadINTEL, _) => {
            return writer.with_lane(function, block::read);
        }
        GroupFamily::Collective(Op::SubgroupImageBlockWriteINTEL, _) => {
            return writer.with_lane(function, block::write);
        }
        GroupFamily::Variable(variable) => writer.variable(variable),
        GroupFamily::Print => writer.print(),
        GroupFamily::Clock => writer.clock(),
        GroupFamily::Barrier => writer.control_barrier(),
        GroupFamily::Copy => writer.copy(),
        GroupFamily::Space(op) => writer.space(op),
        GroupFamily::ArrayLength => writer.array_length(),
        GroupFamily::Collective(op, Scope::Subgroup) => writer.sub_group(op),
        GroupFamily::Collective(op, Scope::Workgroup) => writer.work_group(op),
        GroupFamily::Collective(_, scope) => Err(Refusal::Feature(format!("the scope {scope:?}"))),
    };
    let finish = |result| {
        writer.builder.ret(result);
        super::verify(function)
    };
    outcome.and_then(finish).map_err(|refusal| super::explain(refusal, builtin.operation, function))
}

/// The operation that a group instruction folds its operands with.
fn combiner(op: Op) -> Option<Combiner> {
    use Op::*;
    Some(match op {
        GroupIAdd | GroupNonUniformIAdd => Combiner::Add,
        GroupFAdd | GroupNonUniformFAdd => Combiner::FloatAdd,
        GroupIMulKHR | GroupNonUniformIMul => Combiner::Multiply,
        GroupFMulKHR | GroupNonUniformFMul => Combiner::FloatMultiply,
        GroupSMin | GroupNonUniformSMin => Combiner::SignedMin,
        GroupSMax | GroupNonUniformSMax => Combiner::SignedMax,
        GroupUMin | GroupNonUniformUMin => Combiner::UnsignedMin,
        GroupUMax | GroupNonUniformUMax => Combiner::UnsignedMax,
        GroupFMin | GroupNonUniformFMin => Combiner::FloatMin,
        GroupFMax | GroupNonUniformFMax => Combiner::FloatMax,
        GroupBitwiseAndKHR
        | GroupLogicalAndKHR
        | GroupNonUniformBitwiseAnd
        | GroupNonUniformLogicalAnd => Combiner::And,
        GroupBitwiseOrKHR
        | GroupLogicalOrKHR
        | GroupNonUniformBitwiseOr
        | GroupNonUniformLogicalOr => Combiner::Or,
        GroupBitwiseXorKHR
        | GroupLogicalXorKHR
        | GroupNonUniformBitwiseXor
        | GroupNonUniformLogicalXor => Combiner::Xor,
        _ => return None,
    })
}

impl<'c> GroupWriter<'_, 'c, '_> {
    fn take<const N: usize>(&self) -> Result<[Value<'c>; N], Refusal> {
        self.operands.get(..N).and_then(|first| first.try_into().ok()).ok_or(Refusal::Types)
    }

    /// Leaves the body to a routine of the library, which gets the lane as its last operand.
    fn with_lane(self, function: Value<'c>, routine: fn(Call<'_>) -> Outcome<'_>) -> Result<()> {
        let lane = self.count(Input::Lane);
        let body = Routine { ir: self.builder, features: self.host.features };
        super::complete(&body, function, self.builtin, Some(lane), routine)
    }

    fn constant(&self, index: usize) -> Result<u32, Refusal> {
        self.builtin.constants.get(index).copied().ok_or(Refusal::Types)
    }

    fn primitive(
        &self,
        primitive: Primitive,
        result: Type<'c>,
        arguments: &[Value<'c>],
    ) -> Value<'c> {
        self.host.primitives.call(&self.builder, primitive, result, arguments)
    }

    fn input(&self, input: Input, ty: Type<'c>) -> Value<'c> {
        self.primitive(Primitive::Input(input), ty, &[])
    }

    /// A position or a size within a group.
    fn count(&self, input: Input) -> Value<'c> {
        self.input(input, self.host.context.int(32))
    }

    fn int(&self, value: u32) -> Value<'c> {
        self.host.context.i32(value as i32)
    }

    fn to_int(&self, value: Value<'c>) -> Value<'c> {
        self.builder.resize(value, self.host.context.int(32), false)
    }

    /// The work-items of this group, or of a whole one.
    fn items(&self, size: fn(Axis) -> Input) -> Value<'c> {
        Axis::ALL
            .into_iter()
            .fold(self.int(1), |all, axis| self.builder.mul(all, self.count(size(axis))))
    }

    /// Applies a function of a scalar to each component of a vector, or to a scalar itself.
    fn each_component(&self, value: Value<'c>, of: impl Fn(Value<'c>) -> Value<'c>) -> Value<'c> {
        match value.ty().lanes() {
            Some(count) => self
                .builder
                .compose(value.ty(), (0..count).map(|at| of(self.builder.extract(value, at)))),
            None => of(value),
        }
    }

    fn components(&self, value: Value<'c>) -> Vec<Value<'c>> {
        value.ty().lanes().map_or(vec![value], |count| {
            (0..count).map(|at| self.builder.extract(value, at)).collect()
        })
    }

    /// The processor's counter of cycles, as one integer or as its low and high words.
    fn clock(&self) -> GroupOutcome<'c> {
        require(
            self.result.bits().map(|bits| bits * self.result.lanes().unwrap_or(1)) == Some(64),
        )?;
        let cycles = self.builder.intrinsic("llvm.readcyclecounter", &[], &[]);
        Ok(Some(self.builder.bitcast(cycles, self.result)))
    }

    fn new_local(&self, ty: Type<'c>) -> Value<'c> {
        let global = self.host.module.add_global("spirl.collective", ty, 0);
        self.variables.borrow_mut().push(Global {
            global,
            storage: StorageClass::Workgroup,
            input: None,
        });
        global
    }
}
