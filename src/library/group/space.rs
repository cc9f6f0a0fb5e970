//! What can be asked of a pointer at run time: its storage class, and the length of its array.

use spirv::{MemorySemantics, Op, StorageClass};

use super::{GroupOutcome, GroupWriter, Refusal};
use crate::llvm::{IntPredicate, Opcode, Value};
use crate::primitive::{Input, Passing, Primitive};

impl<'c> GroupWriter<'_, 'c, '_> {
    fn address(&self, pointer: Value<'c>) -> Value<'c> {
        self.builder.cast(Opcode::PtrToInt, pointer, self.host.context.int(64))
    }

    fn start_of(&self, input: Input) -> Value<'c> {
        self.address(self.input(input, self.host.context.pointer(0)))
    }

    fn size_of(&self, argument: usize) -> Value<'c> {
        self.input(Input::ArgumentBytes(argument), self.host.context.int(64))
    }

    fn arguments(&self, passing: Passing) -> impl Iterator<Item = usize> {
        (0..self.host.passing.len()).filter(move |&index| self.host.passing[index] == passing)
    }

    /// Local and private memory both lie in the scratch memory, and all else is global.
    pub(super) fn space(&self, op: Op) -> GroupOutcome<'c> {
        let (builder, [pointer]) = (&self.builder, self.take()?);
        let within = |start, bytes| {
            builder.icmp(IntPredicate::ULT, builder.sub(self.address(pointer), start), bytes)
        };
        let between = |start, end| {
            within(self.start_of(start), builder.sub(self.start_of(end), self.start_of(start)))
        };
        let is_private = between(Input::PrivateStart, Input::PrivateEnd);
        let in_argument =
            |index| within(self.start_of(Input::Argument(index)), self.size_of(index));
        let in_arguments = self.arguments(Passing::Local).map(in_argument);
        let is_local = in_arguments
            .fold(between(Input::Scratch, Input::PrivateStart), |any, it| builder.or(any, it));

        if op == Op::GenericPtrMemSemantics {
            let [local, global] =
                [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY];
            return Ok(Some(builder.select(
                is_local,
                self.int(local.bits()),
                self.int(global.bits()),
            )));
        }
        let fits = match StorageClass::from_u32(self.constant(0)?) {
            Some(StorageClass::Workgroup) => is_local,
            Some(StorageClass::Function) => is_private,
            Some(StorageClass::CrossWorkgroup) => builder.not(builder.or(is_local, is_private)),
            _ => return Err(Refusal::Types),
        };
        Ok(Some(builder.select(fits, pointer, pointer.ty().zero())))
    }

    /// The operand is the variable of a buffer, and the constants are its array's offset and stride.
    pub(super) fn array_length(&self) -> GroupOutcome<'c> {
        let (builder, context, [block]) = (&self.builder, self.host.context, self.take()?);
        let bytes = self.primitive(Primitive::BytesOf, context.int(64), &[block]);
        let after_head =
            builder.apply("llvm.usub.sat", &[bytes, context.i64(self.constant(0)?.into())]);
        let length = builder.udiv(after_head, context.i64(self.constant(1)?.max(1).into()));
        let most = builder.resize(self.result.all_ones(), length.ty(), false);
        Ok(Some(builder.resize(builder.apply("llvm.umin", &[length, most]), self.result, false)))
    }
}
