//! Loads and stores: from the instructions of a bundle to its fields, and the choice of a form.

mod addresses;
mod fields;
mod gather;
mod run;
mod scatter;
mod window;

use std::ops::Range;

use self::addresses::Addresses;
use super::mask::is_full;
use super::{Emitter, Parts, Site};
use crate::llvm::{IntPredicate, Opcode, Type, Value};
use crate::lower::analysis::accessed;
use crate::lower::plan::{Bundle, Form};
use crate::lower::primitive::Primitive;

/// A vector for each field of a lane's data, or `None` for a gap.
type Fields<'c> = Vec<Option<Value<'c>>>;

/// What one part moves for a bundle.
struct Transfer<'a, 'c, 'm> {
    site: &'a Site<'a, 'c, 'm>,
    /// The type of a field.
    ty: Type<'c>,
    field_bytes: u64,
    /// Which fields are accessed. The first and the last are.
    used: Vec<bool>,
    /// Each field is aligned to its size.
    is_aligned: bool,
    /// The vectors are those of memory in turn, and not one for each field.
    keeps_order: bool,
    mask: Value<'c>,
}

fn accessed_type(access: Value<'_>) -> Type<'_> {
    accessed(access).map_or(access.ty(), |(_, ty)| ty)
}

impl<'a, 'c, 'm> Emitter<'a, 'c, 'm> {
    /// A [`Primitive::Address`].
    pub(super) fn address(&self, call: Value<'c>) -> Parts<'c> {
        let shape = self.shape(call);
        let [object, offset] = [0, 1].map(|index| self.held_as(call.operand(index), shape));
        let place = |(object, offset)| {
            self.builder.offset(self.builder.offset(object, offset), call.operand(2))
        };
        object.into_iter().zip(offset).map(place).collect()
    }

    pub(super) fn access(&mut self, access: Value<'c>) {
        let loads = access.opcode() == Some(Opcode::Load);
        let pointer = access.operand((!loads).into());
        let parts = match self.version.bundles.get(&access) {
            Some(Some(bundle)) if loads => return self.load(bundle),
            Some(Some(bundle)) => return self.store(bundle),
            Some(None) => return,
            None if self.shape(pointer).exact() != Some(0) => self.lane_by_lane(access),
            None if loads => self.load_single(access),
            None => return self.store_single(access),
        };
        self.values.insert(access, parts);
    }

    /// An address that all lanes of a part share, or a harmless one if the part has none.
    pub(super) fn shared_address(&self, pointer: Value<'c>, part: usize) -> Value<'c> {
        let address = self.scalar(pointer, part);
        if self.parts().len() == 1 {
            address
        } else {
            self.site.if_any_lane(self.mask[part], address)
        }
    }

    fn fits_dummy(&self, access: Value<'c>) -> bool {
        self.job.module.layout().size(accessed_type(access)) <= super::frame::DUMMY_BYTES
    }

    fn load_single(&self, load: Value<'c>) -> Parts<'c> {
        let (builder, pointer) = (self.builder, load.operand(0));
        let copy = |address| builder.copy_instruction(load, &[address]);
        let of_part = |part| match self.fits_dummy(load) {
            true => copy(self.shared_address(pointer, part)),
            false => {
                let live = self.site.any(&[self.mask[part]]);
                builder.either(
                    live,
                    || vec![copy(self.scalar(pointer, part))],
                    || vec![load.ty().poison()],
                )[0]
            }
        };
        match self.shape(pointer).is_uniform() {
            true => vec![copy(self.scalar(pointer, 0))],
            false => self.parts().map(of_part).collect(),
        }
    }

    /// Where the lanes store different values to one address, the last wins.
    fn store_single(&self, store: Value<'c>) {
        let (site, value, pointer) = (self.site, store.operand(0), store.operand(1));
        if self.shape(value).is_uniform() && self.shape(pointer).is_uniform() {
            self.builder.copy_instruction(store, &[self.scalar(value, 0), self.scalar(pointer, 0)]);
            return;
        }
        for part in self.parts() {
            let mask = self.mask[part];
            let live = if self.parts().len() == 1 {
                self.job.context.bool(true)
            } else {
                site.any(&[mask])
            };
            self.builder.when(live, || {
                let last = match self.shape(value).exact() {
                    Some(0) => self.scalar(value, part),
                    _ => site.lane(self.vector(value, part), value.ty(), site.last_lane(mask)),
                };
                self.builder.copy_instruction(store, &[last, self.scalar(pointer, part)]);
            });
        }
    }

    fn keeps_order(&self, bundle: &Bundle<'c>) -> bool {
        self.version.alike.accesses.contains(&bundle.members[0].0)
    }

    fn transfer(&self, bundle: &Bundle<'c>, part: usize) -> Transfer<'a, 'c, 'm> {
        let Bundle { field_bytes, .. } = *bundle;
        let int = self.job.context.int(8 * field_bytes as u32);
        let first = accessed_type(bundle.members[0].0);
        let keeps_type = first.is_float() && first.bits() == int.bits() && field_bytes >= 4;
        let mut used = vec![false; (bundle.bytes / field_bytes) as usize];
        bundle.members.iter().for_each(|member| used[(member.1 / field_bytes) as usize] = true);
        let is_aligned = |member: &(Value<'c>, u64)| {
            u64::from(member.0.alignment()) >= field_bytes && member.1.is_multiple_of(field_bytes)
        };
        Transfer {
            site: self.site,
            ty: if keeps_type { first } else { int },
            field_bytes,
            used,
            is_aligned: bundle.members.iter().all(is_aligned),
            keeps_order: self.keeps_order(bundle),
            mask: self.mask[part],
        }
    }

    /// The first byte of lane 0's data, for an affine pointer.
    fn start(&self, bundle: &Bundle<'c>, part: usize) -> Value<'c> {
        self.builder.offset(
            self.scalar(bundle.pointer, part),
            self.job.context.i64(-(bundle.pointer_offset as i64)),
        )
    }

    fn addresses(&self, bundle: &Bundle<'c>, part: usize) -> Addresses<'c> {
        self.addresses_of(bundle.pointer, -(bundle.pointer_offset as i64), part)
    }

    /// The lanes of a pointer, each moved by `back`.
    pub(super) fn addresses_of(&self, pointer: Value<'c>, back: i64, part: usize) -> Addresses<'c> {
        let (builder, context) = (self.builder, self.job.context);
        if let Some(stride) = self.shape(pointer).exact().filter(|_| is_full(self.mask[part])) {
            let offsets = self.site.ramp(context.int(64), 0, stride);
            return Addresses {
                base: Some(self.scalar(pointer, part)),
                offsets,
                displacement: back,
            };
        }
        let is_marked = self.job.primitives.of(pointer) == Some(Primitive::Address);
        let object = is_marked.then(|| pointer.operand(0));
        if let Some((object, stride)) = object.and_then(|it| Some((it, self.shape(it).exact()?))) {
            let offsets = builder.add(
                self.vector(pointer.operand(1), part),
                self.site.ramp(context.int(32), 0, stride),
            );
            let displacement = pointer.operand(2).as_signed().unwrap_or(0) + back;
            return Addresses { base: Some(self.scalar(object, part)), offsets, displacement };
        }
        let offsets = builder.cast(
            Opcode::PtrToInt,
            self.vector(pointer, part),
            context.int(64).vector(self.job.lanes),
        );
        Addresses { base: None, offsets, displacement: back }
    }

    /// Whether the live lanes' addresses lie `stride` apart, and where lane 0's then is.
    fn test_stride(
        &self,
        addresses: &Addresses<'c>,
        stride: i64,
        mask: Value<'c>,
    ) -> (Value<'c>, Value<'c>) {
        let (site, builder) = (self.site, self.builder);
        let offsets = builder.freeze(addresses.offsets);
        let first = builder.extract(offsets, 0);
        let expected = builder.add(site.broadcast(first), site.ramp(first.ty(), 0, stride));
        let strays = site.restrict(mask, builder.icmp(IntPredicate::NE, offsets, expected));
        (site.likely(builder.not(site.any(&[strays]))), addresses.pointer(site, first))
    }

    fn load(&mut self, bundle: &Bundle<'c>) {
        let of_part = |part| {
            let transfer = self.transfer(bundle, part);
            let addresses = || self.addresses(bundle, part);
            match bundle.form {
                Form::Run(stride) => transfer.load_run(self.start(bundle, part), stride),
                Form::Windows(ref windows) => transfer.load_windows(&addresses(), windows),
                Form::Scattered => transfer.gather(&addresses(), bundle.is_in_loop),
                Form::Likely(stride) => {
                    let addresses = addresses();
                    let (holds, start) = self.test_stride(&addresses, stride, transfer.mask);
                    self.builder.either(
                        holds,
                        || transfer.load_run(start, stride),
                        || transfer.gather_briefly(&addresses),
                    )
                }
            }
        };
        let fields: Vec<_> = self.parts().map(of_part).collect();
        for &(load, offset) in &bundle.members {
            let (field, shift) = (offset / bundle.field_bytes, offset % bundle.field_bytes * 8);
            let take = if self.keeps_order(bundle) { Self::slice } else { Self::unpack };
            let parts =
                fields.iter().map(|fields| take(self, fields[field as usize], shift, load.ty()));
            self.values.insert(load, parts.collect());
        }
    }

    fn store(&self, bundle: &Bundle<'c>) {
        for part in self.parts() {
            let transfer = self.transfer(bundle, part);
            let fields = match transfer.keeps_order {
                true => self.joined_fields(bundle, &transfer, part),
                false => self.packed_fields(bundle, &transfer, part),
            };
            match bundle.form {
                Form::Run(stride) => transfer.store_run(self.start(bundle, part), stride, &fields),
                Form::Windows(ref windows) => {
                    transfer.store_windows(&self.addresses(bundle, part), windows, &fields)
                }
                Form::Scattered => transfer.scatter(&self.addresses(bundle, part), &fields),
                Form::Likely(stride) => {
                    let addresses = self.addresses(bundle, part);
                    let (holds, start) = self.test_stride(&addresses, stride, transfer.mask);
                    let run = || transfer.store_run(start, stride, &fields);
                    self.builder
                        .choose(holds, run, || transfer.scatter_briefly(&addresses, &fields));
                }
            }
        }
    }
}

impl<'c> Site<'_, 'c, '_> {
    fn if_any_lane(&self, mask: Value<'c>, address: Value<'c>) -> Value<'c> {
        if is_full(mask) {
            address
        } else {
            self.builder.select(self.any(&[mask]), address, self.frame.dummy)
        }
    }
}

impl<'c> Transfer<'_, 'c, '_> {
    fn vector_type(&self) -> Type<'c> {
        self.site.job.widen(self.ty)
    }

    /// Two neighbouring words of each lane.
    fn pair_type(&self) -> Type<'c> {
        self.site.job.widen(self.site.job.context.int(64))
    }

    /// The fields that each gather or scatter moves. Its price goes by the lanes, so words go in pairs.
    fn pieces(&self) -> Vec<Range<usize>> {
        let mut pieces: Vec<Range<usize>> = Vec::new();
        for field in (0..self.used.len()).filter(|&field| self.used[field]) {
            match pieces.last_mut() {
                Some(last) if self.field_bytes == 4 && last.start + 1 == field => last.end += 1,
                _ => pieces.push(field..field + 1),
            }
        }
        pieces
    }

    /// A pointer moved by a count of fields.
    fn step(&self, pointer: Value<'c>, fields: i64) -> Value<'c> {
        self.site
            .builder
            .offset(pointer, self.site.job.context.i64(fields * self.field_bytes as i64))
    }
}
