//! One invocation for each element of the buffers of inputs and outputs.

use super::{Wrapper, assemble};
use crate::abi::{Parameter, Part, Port};
use crate::llvm::{IntPredicate, Type, Value};

impl<'a, 'c> Wrapper<'a, 'c> {
    pub(super) fn run_record(&mut self, parts: &[Part], parameters: &[Parameter]) {
        let (builder, byte) = (self.builder, self.context.int(8));
        let index = self.global_id(0, self.context.int(64));
        let of = |port| parameters.iter().enumerate().filter(move |(_, it)| it.port == Some(port));
        for (at, parameter) in of(Port::Input) {
            let Some((variable, ty)) = self.place(parts[at]) else { continue };
            builder.store(self.load_record(parameter, index, ty), variable);
        }

        let discarded = self.call_shader();
        for (at, parameter) in of(Port::Output).chain(of(Port::Discarded)) {
            let values = parts.get(at).map_or_else(|| vec![discarded], |&part| self.output(part));
            let mut next = self.record(parameter, index);
            for value in values {
                let is_bool = value.ty().bits() == Some(1);
                let value = if is_bool { builder.resize(value, byte, false) } else { value };
                // A discarded fragment's outputs are zero. What it had written so far could differ
                // between equivalent shaders.
                let kept = builder.select(discarded, value.ty().zero(), value);
                builder.store(if at < parts.len() { kept } else { value }, next(value.ty()));
            }
        }
    }

    pub(super) fn load_record(
        &mut self,
        parameter: &Parameter,
        index: Value<'c>,
        ty: Type<'c>,
    ) -> Value<'c> {
        let (builder, byte, mut next) =
            (self.builder, self.context.int(8), self.record(parameter, index));
        assemble(builder, ty, &mut |ty| match ty.bits() {
            Some(1) => builder.icmp(IntPredicate::NE, builder.load(byte, next(byte)), byte.zero()),
            _ => builder.load(ty, next(ty)),
        })
    }

    /// Gives the address of each scalar of a record in turn.
    fn record(
        &mut self,
        parameter: &Parameter,
        index: Value<'c>,
    ) -> impl FnMut(Type<'c>) -> Value<'c> + use<'a, 'c> {
        let (builder, buffer) = (self.builder, self.parameter(parameter));
        let start =
            builder.offset(buffer, builder.mul(index, index.ty().const_int(parameter.bytes)));
        let mut position = 0;
        move |ty| {
            position += 1;
            builder.gep(ty, start, &[index.ty().const_int(position - 1)])
        }
    }
}
