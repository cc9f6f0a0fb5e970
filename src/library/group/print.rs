//! `printf`, which describes its arguments and leaves the formatting to the launch's callback.

use std::mem::offset_of;

use super::{GroupOutcome, GroupWriter, Refusal};
use crate::abi::{Launch, PrintArgument, PrintKind};
use crate::llvm::{Opcode, Value};
use crate::primitive::{Input, Primitive};

const MOST_COMPONENTS: usize = 16;

impl<'c> GroupWriter<'_, 'c, '_> {
    fn at(&self, base: Value<'c>, offset: usize) -> Value<'c> {
        self.builder.offset(base, self.host.context.i64(offset as i64))
    }

    pub(super) fn print(&self) -> GroupOutcome<'c> {
        let (builder, context, pointer) =
            (&self.builder, self.host.context, self.host.context.pointer(0));
        let arguments = &self.operands;
        let words = size_of::<PrintArgument>() / 8 * arguments.len();
        let list = builder.alloca(context.int(64).array(words as u64));
        for (index, &argument) in arguments.iter().enumerate() {
            self.describe(self.at(list, index * size_of::<PrintArgument>()), argument)?;
        }
        let launch = self.input(Input::Launch, pointer);
        let [print, sink] = [offset_of!(Launch, print), offset_of!(Launch, sink)]
            .map(|it| builder.load(pointer, self.at(launch, it)));
        let ty = context.int(32).function(&[pointer, pointer, context.int(32)], false);
        let status =
            builder.call_pointer(ty, print, &[sink, list, self.int(arguments.len() as u32)]);
        Ok(Some(status))
    }

    fn describe(&self, record: Value<'c>, argument: Value<'c>) -> Result<(), Refusal> {
        let (builder, context, ty) = (&self.builder, self.host.context, argument.ty().scalar());
        let components = self.components(argument);
        let (kind, widening, to) = match () {
            () if components.len() > MOST_COMPONENTS || ty.is_aggregate() => {
                return Err(Refusal::Feature(format!("an argument of type {:?}", argument.ty())));
            }
            () if ty.is_pointer() => (PrintKind::Pointer, Opcode::PtrToInt, context.int(64)),
            () if ty.is_float() => (PrintKind::Float, Opcode::FPExt, context.float(64)),
            () => (PrintKind::Int, Opcode::ZExt, context.int(64)),
        };
        let header = [
            (offset_of!(PrintArgument, kind), kind as u32),
            (offset_of!(PrintArgument, bits), ty.bits().unwrap_or(64)),
            (offset_of!(PrintArgument, length), components.len() as u32),
        ];
        header.iter().for_each(|&(offset, value)| {
            _ = builder.store(self.int(value), self.at(record, offset))
        });
        let room = if argument.ty().is_pointer() && self.host.is_checked {
            self.primitive(Primitive::BytesLeft, context.int(64), &[argument])
        } else {
            context.int(64).all_ones()
        };
        builder.store(room, self.at(record, offset_of!(PrintArgument, room)));
        for (index, component) in components.into_iter().enumerate() {
            let place = self.at(record, offset_of!(PrintArgument, components) + 8 * index);
            builder.store(builder.cast(widening, component, to), place);
        }
        Ok(())
    }
}
