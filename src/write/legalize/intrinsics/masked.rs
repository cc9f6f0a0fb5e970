//! Accesses under a mask. Each lane is an access of its own, which a helper skips if the lane is off.

use super::{Expansion, Intrinsic};
use crate::llvm::Value;
use crate::write::legalize::alignment_at;
use crate::{Error, Result};

impl<'c> Intrinsic<'_, 'c> {
    pub(super) fn masked(self, name: &str) -> Expansion<'c> {
        if let Some(operation) = name.strip_prefix("experimental.vector.histogram.") {
            return self.histogram(operation).map(Some);
        }
        let (Some(name), Some(call)) = (name.strip_prefix("masked."), self.call) else {
            return Ok(None);
        };
        let is_load = !self.result.is_void();
        let place = u32::from(!is_load);
        let is_dense = matches!(name, "expandload" | "compressstore");
        let (operands, alignment) = match is_dense {
            true => (self.arguments.to_vec(), call.argument_alignment(place) as u32),
            false => call.masked_operands(place),
        };
        let (data, pointer, mask) = match operands[..] {
            [pointer, mask, otherwise] if is_load => (otherwise, pointer, mask),
            [data, pointer, mask] => (data, pointer, mask),
            _ => return Ok(None),
        };
        let mask = self.lanes(mask)?;
        let places = self.places(data, pointer, alignment, is_dense.then_some(&mask[..]))?;
        self.access_lanes(data, places, mask).map(Some)
    }

    /// Lanes may share an address, so each is done before the next.
    fn histogram(self, operation: &str) -> Result<Value<'c>> {
        let &[pointers, step, mask] = self.arguments else { unreachable!("the IR is verified") };
        for (pointer, is_on) in self.lanes(pointers)?.into_iter().zip(self.lanes(mask)?) {
            let new = self.fold(operation, vec![self.load_if(is_on, step, pointer, 1)?, step])?;
            self.it.store_if(is_on, new, pointer, 1)?;
        }
        Ok(self.it.nothing())
    }

    fn load_if(
        self,
        condition: Value<'c>,
        otherwise: Value<'c>,
        pointer: Value<'c>,
        alignment: u32,
    ) -> Result<Value<'c>> {
        let (name, ty) = (format!("load_if.{alignment}"), otherwise.ty());
        self.it.call_helper(&name, &[condition, otherwise, pointer], ty, |b, it| {
            Ok(b.either(it[0], || vec![b.load_aligned(ty, it[2], alignment)], || vec![it[1]]).pop())
        })
    }

    /// The address and the alignment of each lane. With `dense`, only the lanes that are on take room.
    pub(super) fn places(
        self,
        data: Value<'c>,
        pointer: Value<'c>,
        alignment: u32,
        dense: Option<&[Value<'c>]>,
    ) -> Result<Vec<(Value<'c>, u32)>> {
        if pointer.ty().lanes().is_some() {
            return Ok(self.lanes(pointer)?.into_iter().map(|lane| (lane, alignment)).collect());
        }
        let (b, size_type) = (self.b, self.it.size_type());
        let bits = data.ty().bits().unwrap_or(self.it.target.pointer_bits);
        if !bits.is_multiple_of(8) {
            return Err(Error::unsupported(format_args!("a masked access of {:?}", data.ty())));
        }
        let size = u64::from(bits / 8);
        let Some(mask) = dense else {
            let place = |lane| {
                (self.it.advance(pointer, lane * size), alignment_at(alignment, lane * size))
            };
            return Ok((0..data.ty().member_count()).map(place).collect());
        };
        let (mut places, mut next) = (Vec::new(), pointer);
        for &is_on in mask {
            places.push((next, alignment_at(alignment, size)));
            next = b.offset(next, b.select(is_on, size_type.const_int(size), size_type.zero()));
        }
        Ok(places)
    }

    /// Stores `data`, or loads and takes it for the lanes that are off.
    pub(super) fn access_lanes(
        self,
        data: Value<'c>,
        places: Vec<(Value<'c>, u32)>,
        mask: Vec<Value<'c>>,
    ) -> Result<Value<'c>> {
        let mut loaded = Vec::new();
        for ((lane, (pointer, alignment)), is_on) in
            self.lanes(data)?.into_iter().zip(places).zip(mask)
        {
            if self.result.is_void() {
                self.it.store_if(is_on, lane, pointer, alignment)?;
            } else {
                loaded.push(self.load_if(is_on, lane, pointer, alignment)?);
            }
        }
        Ok(if self.result.is_void() {
            self.it.nothing()
        } else {
            self.b.compose(self.result, loaded)
        })
    }
}
