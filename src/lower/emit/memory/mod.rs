//! Loads and stores. An interleave group moves in its chosen form, as a vector for each field.

mod addresses;
mod fields;
mod gather;
mod near;
mod prefetch;
mod run;
mod scatter;
mod single;
mod table;
mod window;

use self::addresses::Addresses;
use super::mask::is_full;
use super::{Emitter, OutputFunction, PerPart};
use crate::llvm::{IntPredicate, Opcode, Type, Value};
use crate::lower::analysis::{GroupMember, InterleaveGroup, Stride};
use crate::lower::choices::{AccessForm, GroupAccess};
use crate::primitive::{Input, Primitive};

/// A vector for each field of a lane's data, or `None` for a gap.
type StoredFields<'c> = Vec<Option<Value<'c>>>;

/// What one part moves for a group.
struct PartTransfer<'a, 'c, 'm> {
    out: &'a OutputFunction<'a, 'c, 'm>,
    group: &'a InterleaveGroup<'c>,
    /// The type of a field.
    ty: Type<'c>,
    /// The vectors are kept whole: they are those of memory in turn, and not one for each field.
    keeps_order: bool,
    mask: Value<'c>,
}

fn accessed_type(access: Value<'_>) -> Type<'_> {
    access.accessed().map_or(access.ty(), |(_, ty)| ty)
}

impl<'a, 'c, 'm> Emitter<'a, 'c, 'm> {
    /// A [`Primitive::Address`].
    pub(super) fn address(&self, call: Value<'c>) -> PerPart<'c> {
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
        self.prefetch(access, pointer);
        let parts = match self.version.accesses.of(access) {
            Some(grouped) if !grouped.is_led_by(access) => return,
            Some(grouped) if loads => return self.load(grouped),
            Some(grouped) => return self.store(grouped),
            None if self.shape(pointer).exact() != Some(0) => self.lane_by_lane(access),
            None if loads => self.load_single(access),
            None => return self.store_single(access),
        };
        self.values.insert(access, parts);
    }

    fn transfer(&self, group: &'a InterleaveGroup<'c>, part: usize) -> PartTransfer<'a, 'c, 'm> {
        let int = self.job.context.int(8 * group.field_bytes as u32);
        let first = accessed_type(group.members[0].access);
        let keeps_type = first.is_float() && first.bits() == int.bits() && group.field_bytes >= 4;
        let keeps_order = self.version.whole_vectors.holds(group);
        PartTransfer {
            out: self.out,
            group,
            ty: if keeps_type { first } else { int },
            keeps_order,
            mask: self.mask[part],
        }
    }

    /// The first byte of lane 0's data, for an affine pointer.
    fn start(&self, group: &InterleaveGroup<'c>, part: usize) -> Value<'c> {
        let back = self.job.context.i64(-(group.leader.offset as i64));
        self.builder.offset(self.scalar(group.pointer(), part), back)
    }

    /// Whether a run lies at a constant place within a private variable. Its dead lanes then have memory
    /// there too, which no other thread can reach.
    fn is_fixed_private(&self, group: &InterleaveGroup<'c>, stride: i64) -> bool {
        let pointer = group.pointer();
        if self.job.primitives.of(pointer) != Some(Primitive::Address) {
            return false;
        }
        let input = self.version.item.parameters().find(|it| it.1 == pointer.operand(0));
        let Some((Input::Private(variable), _)) = input else { return false };
        let [Some(offset), Some(displacement)] = [1, 2].map(|at| pointer.operand(at).as_signed())
        else {
            return false;
        };
        let lanes = i64::from(self.job.lanes);
        let start = offset + displacement - group.leader.offset as i64;
        let end = start + (lanes - 1) * stride + group.bytes() as i64;
        start >= 0 && end <= self.out.plan.scalar.privates[variable].bytes as i64 * lanes
    }

    fn addresses(&self, group: &InterleaveGroup<'c>, part: usize) -> Addresses<'c> {
        self.addresses_of(group.pointer(), -(group.leader.offset as i64), part)
    }

    /// The lanes of a pointer, each moved by `back`.
    pub(super) fn addresses_of(&self, pointer: Value<'c>, back: i64, part: usize) -> Addresses<'c> {
        let (builder, context) = (self.builder, self.job.context);
        if let Some(stride) = self.shape(pointer).exact().filter(|_| is_full(self.mask[part])) {
            let offsets = self.out.ramp(context.int(64), 0, stride);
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
                self.out.ramp(context.int(32), 0, stride),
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
        let (out, builder) = (self.out, self.builder);
        let offsets = builder.freeze(addresses.offsets);
        let first = builder.extract(offsets, 0);
        let expected = builder.add(out.broadcast(first), out.ramp(first.ty(), 0, stride));
        let misfits = out.restrict(mask, builder.icmp(IntPredicate::NE, offsets, expected));
        (out.likely(builder.not(out.any(&[misfits]))), addresses.pointer(out, first))
    }

    fn load(&mut self, access: &'a GroupAccess<'c>) {
        let group = &access.group;
        let fields: Vec<_> = self.parts().map(|part| self.load_fields(access, part)).collect();
        let take = if self.version.whole_vectors.holds(group) { Self::slice } else { Self::unpack };
        for &GroupMember { access: load, offset } in &group.members {
            let (field, shift) =
                ((offset / group.field_bytes) as usize, offset % group.field_bytes * 8);
            let parts = fields.iter().map(|fields| take(self, fields[field], shift, load.ty()));
            self.values.insert(load, parts.collect());
        }
    }

    fn load_fields(
        &self,
        GroupAccess { group, form }: &'a GroupAccess<'c>,
        part: usize,
    ) -> Vec<Value<'c>> {
        let transfer = self.transfer(group, part);
        match *form {
            AccessForm::Run(stride) if self.is_fixed_private(group, stride) => {
                transfer.unmasked().load_run(self.start(group, part), stride)
            }
            AccessForm::Run(stride) => transfer.load_run(self.start(group, part), stride),
            AccessForm::Windows(ref windows) => {
                transfer.load_windows(&self.addresses(group, part), windows)
            }
            AccessForm::Near { registers, otherwise } => {
                transfer.load_near(&self.addresses(group, part), registers, otherwise)
            }
            AccessForm::Scattered(form) => {
                transfer.load_scattered(&self.addresses(group, part), form)
            }
            AccessForm::Tested { stride, otherwise } => {
                let addresses = self.addresses(group, part);
                let (holds, start) = self.test_stride(&addresses, stride, transfer.mask);
                let run = || transfer.load_run(start, stride);
                self.builder.either(holds, run, || transfer.load_scattered(&addresses, otherwise))
            }
        }
    }

    fn store(&self, GroupAccess { group, form }: &'a GroupAccess<'c>) {
        for part in self.parts() {
            let transfer = self.transfer(group, part);
            let fields = &if transfer.keeps_order {
                self.joined_fields(&transfer, part)
            } else {
                self.packed_fields(&transfer, part)
            };
            match *form {
                AccessForm::Run(stride) if self.is_fixed_private(group, stride) => {
                    transfer.store_own_run(self.start(group, part), stride, fields)
                }
                AccessForm::Run(stride) => {
                    transfer.store_run(self.start(group, part), stride, fields)
                }
                AccessForm::Windows(ref windows) => {
                    transfer.store_windows(&self.addresses(group, part), windows, fields)
                }
                AccessForm::Near { .. } => unreachable!("only a load has this form"),
                AccessForm::Scattered(form) => {
                    transfer.store_scattered(&self.addresses(group, part), fields, form)
                }
                AccessForm::Tested { stride, otherwise } => {
                    let addresses = self.addresses(group, part);
                    let (holds, start) = self.test_stride(&addresses, stride, transfer.mask);
                    let run = || transfer.store_run(start, stride, fields);
                    self.builder.choose(holds, run, || {
                        transfer.store_scattered(&addresses, fields, otherwise)
                    });
                }
            }
        }
    }
}

impl<'c> PartTransfer<'_, 'c, '_> {
    fn unmasked(&self) -> Self {
        Self { mask: self.out.full_mask(), ..*self }
    }

    fn vector_type(&self) -> Type<'c> {
        self.out.job.widen(self.ty)
    }

    /// Two neighbouring words of each lane.
    fn pair_type(&self) -> Type<'c> {
        self.out.job.widen(self.out.job.context.int(64))
    }

    /// Of one lane, with the gaps.
    fn field_count(&self) -> u32 {
        self.group.is_used.len() as u32
    }

    /// The addresses with constant offsets, if they have a pattern and no lane is dead.
    fn spelt_out(&self, addresses: &Addresses<'c>) -> Addresses<'c> {
        match self.group.stride {
            Stride::Pattern(pattern) if is_full(self.mask) => Addresses {
                base: Some(addresses.of_lane(self.out, 0)),
                offsets: self.out.by_lane(self.out.job.context.int(64), |it| pattern.offset(it)),
                displacement: 0,
            },
            _ => Addresses { ..*addresses },
        }
    }

    /// A pointer moved by a count of fields.
    fn step(&self, pointer: Value<'c>, fields: i64) -> Value<'c> {
        self.out
            .builder
            .offset(pointer, self.out.job.context.i64(fields * self.group.field_bytes as i64))
    }
}
