//! One invocation for each pixel of a picture, as for a triangle that covers it.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

use super::{Wrapper, assemble};
use crate::abi::{Parameter, Part, Picture, Port, Target};
use crate::llvm::{IntPredicate, Opcode, Type, Value};
use crate::{Error, Result};

/// A pixel, and the size of its picture.
#[derive(Clone, Copy)]
struct Pixel<'c> {
    position: [Value<'c>; 2],
    size: [Value<'c>; 2],
}

impl<'c> Wrapper<'_, 'c> {
    /// A row of work-items covers two rows of pixels. A quad that reaches past the edge runs helpers
    /// there, if the shader looks at its neighbours.
    pub(super) fn cover_picture(
        &mut self,
        parts: &[Part],
        picture: &Picture,
        parameters: &[Parameter],
        has_quads: bool,
    ) -> Result<()> {
        let (b, context, int) = (self.builder, self.context, self.context.int(32));
        let (targets, given) = parameters.split_at(picture.targets.len());
        let images: Vec<_> =
            targets.iter().map(|it| b.load(context.pointer(0), self.parameter(it))).collect();
        let size = self.call_on_image(Op::ImageQuerySize, int.vector(2), &images[..1]);
        let ([x, y], one) = (self.pixel_position(), context.i32(1));
        let pixel = Pixel { position: [x, y], size: [0, 1].map(|axis| b.extract(size, axis)) };
        let beyond =
            |axis: usize| b.icmp(IntPredicate::UGE, pixel.position[axis], pixel.size[axis]);
        let is_outside = b.or(beyond(0), beyond(1));
        if has_quads {
            if let Some(flag) = self.native.helper {
                b.store(is_outside, flag);
            }
        } else {
            self.leave_if(is_outside);
        }
        for part in parts.iter().filter(|part| part.storage == StorageClass::Input) {
            let Some((variable, ty)) = self.place(part) else { continue };
            let name = part.name(self.source);
            if let Some(parameter) =
                given.iter().find(|it| it.port == Some(Port::Input) && it.name == name)
            {
                let is_constant = picture.constants.contains(&name);
                let index = if is_constant { context.i64(0) } else { self.index_of(pixel) };
                let buffer = self.parameter(parameter);
                self.read_part(
                    part,
                    b.offset(buffer, b.mul(index, context.i64(parameter.bytes as i64))),
                );
                continue;
            }
            let value = self.input(part, ty, pixel).ok_or_else(|| {
                let problem = format_args!("the input {name:?} has not been given a value");
                self.source.blame_id(part.variable, Error::usage(problem))
            })?;
            b.store(value, variable);
        }
        self.leave_if(self.call_shader());
        let is_mask = |part: &&Part| {
            part.storage == StorageClass::Output
                && part.built_in(self.source) == Some(BuiltIn::SampleMask)
        };
        let mask = parts.iter().find(is_mask).and_then(|part| self.output(part).first().copied());
        if let Some(mask) = mask.filter(|mask| mask.ty() == int) {
            self.leave_if(b.icmp(IntPredicate::EQ, b.and(mask, one), int.zero()));
        }
        for (&target, image) in picture.targets.iter().zip(images) {
            let (position, colour) =
                (b.compose(int.vector(2), [x, y]), self.colour(parts, target)?);
            self.call_on_image(Op::ImageWrite, context.void(), &[image, position, colour]);
        }
        Ok(())
    }

    /// Four work-items in a row are a quad.
    pub(super) fn pixel_position(&mut self) -> [Value<'c>; 2] {
        let (b, int) = (self.builder, self.context.int(32));
        let [item, row, one] =
            [self.global_id(0, int), self.global_id(1, int), self.context.i32(1)];
        let half = b.lshr(item, one);
        [b.or(b.and(half, b.not(one)), b.and(item, one)), b.or(b.add(row, row), b.and(half, one))]
    }

    /// The number of a pixel, counted by rows. A helper past the edge takes that of its neighbour.
    fn index_of(&self, Pixel { position, size }: Pixel<'c>) -> Value<'c> {
        let (b, long) = (self.builder, self.context.int(64));
        let [x, y] = [0, 1].map(|axis| {
            let last = b.sub(size[axis], self.context.i32(1));
            b.resize(b.apply("llvm.umin", &[position[axis], last]), long, false)
        });
        b.add(b.mul(y, b.resize(size[0], long, false)), x)
    }

    fn leave_if(&self, condition: Value<'c>) {
        let b = self.builder;
        let [leave, go_on] = [(); 2].map(|()| b.new_block(""));
        b.branch(condition, leave, go_on);
        b.at_end(leave);
        b.ret(None);
        b.at_end(go_on);
    }

    /// The value of an input, if a picture has one for it.
    fn input(&self, part: &Part, ty: Type<'c>, pixel: Pixel<'c>) -> Option<Value<'c>> {
        use BuiltIn::*;
        let (b, source, float) = (self.builder, self.source, self.context.float(32));
        let has = |mode| source.mode(self.entry.function, mode).is_some();
        let [x, y, width, height] = [pixel.position, pixel.size].concat().try_into().ok()?;
        let centre = |n, shift| b.fadd(b.cast(Opcode::SIToFP, n, float), float.const_float(shift));
        let number = |kind| part.decoration(source, kind);
        let values = match part.built_in(source) {
            Some(FragCoord) if ty == float.vector(4) => {
                let shift = if has(ExecutionMode::PixelCenterInteger) { 0.0 } else { 0.5 };
                let from_bottom = || b.add(height, b.not(y));
                let y = if has(ExecutionMode::OriginLowerLeft) { from_bottom() } else { y };
                vec![centre(x, shift), centre(y, shift), float.zero(), float.const_float(1.0)]
            }
            None if ty == float.vector(2)
                && part.location == Some(0)
                && number(Decoration::Component).unwrap_or(0) == 0 =>
            {
                let fraction = |(n, length)| b.fdiv(centre(n, 0.5), centre(length, 0.0));
                [(x, width), (y, height)].map(fraction).into()
            }
            Some(SamplePosition) if ty == float.vector(2) => vec![float.const_float(0.5); 2],
            Some(FrontFacing) if ty.is_int() => return Some(ty.const_int(1)),
            Some(SampleMask) if ty == self.context.int(32).array(1) => vec![self.context.i32(1)],
            Some(SampleId | PrimitiveId | Layer | ViewportIndex | ViewIndex) => {
                return Some(ty.zero());
            }
            _ => return None,
        };
        let mut values = values.into_iter();
        Some(assemble(b, ty, &mut |ty| values.next().unwrap_or(ty.zero())))
    }

    /// The four channels of the outputs for a target. Those that are missing make it opaque black.
    fn colour(&self, parts: &[Part], target: Target) -> Result<Value<'c>> {
        let (b, source, mut channels) = (self.builder, self.source, [None; 4]);
        for part in parts {
            let Some(numbers) = part.numbers_for(source, target) else { continue };
            let first = part.decoration(source, Decoration::Component).unwrap_or(0) as usize;
            let values = self.output(part).into_iter().take(numbers.end).skip(numbers.start);
            channels.iter_mut().skip(first).zip(values).for_each(|(to, value)| *to = Some(value));
        }
        let ty =
            channels.iter().flatten().next().map_or(self.context.float(32), |value| value.ty());
        if ty.bits().is_none() || channels.iter().flatten().any(|value| value.ty() != ty) {
            return Err(Error::invalid(format_args!(
                "the outputs for {target} are not numbers of one type"
            )));
        }
        let one = if ty.is_float() { ty.const_float(1.0) } else { ty.const_int(1) };
        let defaults = [ty.zero(), ty.zero(), ty.zero(), one];
        Ok(b.compose(
            ty.vector(4),
            channels.iter().zip(defaults).map(|(own, or)| own.unwrap_or(or)),
        ))
    }
}
