//! A pointer that knows how its pointee is laid out, and the loads and stores that convert values.

use super::layout::{MemberPlace, MemoryLayout, Padding, Parts, Rules, Stored};
use super::provenance::starts_shared;
use super::sharing::is_shared;
use crate::llvm::{self, IntPredicate, Value};
use crate::model::{Id, Type, TypeId};
use crate::translate::{Body, Output, Types};
use crate::{Error, Result};

/// In code that is lowered, an array of more parts than this is converted by a loop.
const MOST_UNROLLED_PARTS: u64 = 512;

/// An address, as a `getelementptr` that is still taking indices.
#[derive(Clone)]
pub struct Address<'a, 'c> {
    types: &'a Types<'a, 'c>,
    base: Value<'c>,
    /// The type that the indices go into; there are none yet without it.
    whole: Option<llvm::Type<'c>>,
    indices: Vec<Value<'c>>,
    pub in_bounds: bool,
    pub stored: Stored,
    /// Whether other invocations, or the system, may change the memory between two accesses.
    pub is_volatile: bool,
}

/// One of the loads or stores that an `OpLoad` or an `OpStore` has become.
#[derive(Clone, Copy)]
pub struct PartAccess<'c> {
    pub instruction: Value<'c>,
    pub is_volatile: bool,
}

/// Finding an address, and moving it.
impl<'a, 'c> Address<'a, 'c> {
    /// The address of a `ty` that `pointer` points at.
    pub fn of(body: &mut Body<'a, 'c>, pointer: Id, ty: TypeId) -> Result<Self> {
        let (source, types) = (body.source, body.types);
        let storage = source.storage(source.components(source.type_of(pointer)).0);
        let storage = storage.ok_or_else(|| source.unexpected(pointer, "a pointer"))?;
        let (base, mut stored) = (body.value(pointer)?, types.stored(ty, storage));
        let is_volatile = match body.pointers.provenance(pointer) {
            Some(provenance) => {
                if let Rules::Matrix { .. } = provenance.rules {
                    stored.rules = provenance.rules;
                }
                provenance.is_volatile
            }
            None => starts_shared(source, &body.analyses.sharing, pointer),
        };
        Ok(Self {
            types,
            base,
            whole: None,
            indices: Vec::new(),
            in_bounds: false,
            stored,
            is_volatile,
        })
    }

    /// The address of what a load or a store of a `ty` accesses. That is laid out as the pointer's
    /// pointee, whose strides may differ from those of `ty`.
    pub fn accessed(body: &mut Body<'a, 'c>, pointer: Id, ty: TypeId) -> Result<Self> {
        let pointee = body.source.pointee(body.source.type_of(pointer));
        let mut address = Self::of(body, pointer, pointee.unwrap_or(ty))?;
        let (source, sharing) = (body.source, &body.analyses.sharing);
        address.is_volatile |= sharing.points_at_shared_member(source, source.type_of(pointer));
        Ok(address)
    }

    /// The pointer itself. This writes the `getelementptr`, if one is pending.
    pub fn resolve(&mut self) -> Value<'c> {
        let b = &self.types.out.builder;
        if let Some(whole) = self.whole.take() {
            self.base = if self.in_bounds {
                b.gep_in_bounds(whole, self.base, &self.indices)
            } else {
                b.gep(whole, self.base, &self.indices)
            };
            self.indices.clear();
        }
        self.base
    }

    /// Moves by `count` objects, each of which is a `ty` with this padding.
    pub fn step_over(&mut self, (ty, padding): (llvm::Type<'c>, Padding), count: Value<'c>) {
        self.resolve();
        self.whole = Some(ty);
        self.indices.push(count);
        self.enter_padded(padding);
    }

    /// Moves from an element with its padding to the element itself.
    fn enter_padded(&mut self, padding: Padding) {
        match padding {
            Padding::None => {}
            Padding::After => self.indices.push(self.types.out.context.i32(0)),
            // The bytes have no parts to index, so further indices start anew.
            Padding::Overlap => _ = self.resolve(),
        }
    }

    /// Moves to a part of the object. The index of a member is a constant.
    pub fn descend(&mut self, index: Value<'c>) -> Result<()> {
        let (source, out, whole) = (self.types.source, self.types.out, self.stored);
        let (layout, zero) = (self.types.memory_layout(whole)?, out.context.i32(0));
        let is_struct = matches!(source.ty(whole.ty), Type::Struct { .. });
        let member = if is_struct { index.as_unsigned().unwrap_or(u64::MAX) as u32 } else { 0 };
        self.stored = whole.part(source, member)?;
        self.is_volatile |= is_struct && is_shared(source.member_decorations(whole.ty, member));
        if self.whole.is_none() {
            self.step_over((layout.ty, Padding::None), zero);
        }
        match layout.parts {
            Parts::Direct => self.indices.push(index),
            Parts::Elements(padding) => {
                self.indices.push(index);
                self.enter_padded(padding);
            }
            Parts::Rows(Padding::Overlap) => {
                return Err(Error::invalid("the rows of a matrix overlap"));
            }
            // A column starts in the first row, and its components are a stride apart.
            Parts::Rows(padding) => {
                self.indices.push(zero);
                self.enter_padded(padding);
                self.indices.push(index);
                self.resolve();
            }
            Parts::Members(members) => match members[member as usize] {
                MemberPlace::Field(field) => self.indices.push(out.context.i32(field as i32)),
                MemberPlace::InPadding(offset) => {
                    let byte = (out.context.int(8), Padding::Overlap);
                    self.step_over(byte, out.context.i64(offset.into()));
                }
            },
        }
        // In an array of buffers, the last index leads to a pointer to the buffer.
        if let Rules::Table(storage) = whole.rules
            && let Type::Struct { .. } = source.ty(self.stored.ty)
        {
            let entry = self.resolve();
            self.base = out.builder.load(out.pointer(storage)?, entry);
            self.stored.rules = Rules::Explicit;
        }
        Ok(())
    }

    /// The address of each part of the object, whose value is a `ty`.
    fn parts(mut self, ty: llvm::Type<'c>) -> Result<Vec<Self>> {
        self.types.out.expansion.spend(ty.member_count())?;
        self.resolve();
        let mut parts = Vec::new();
        for index in 0..ty.member_count() {
            let mut part = self.clone();
            part.descend(self.types.out.context.i32(index as i32))?;
            parts.push(part);
        }
        Ok(parts)
    }
}

/// Loading and storing. Where memory is laid out otherwise than the value, that takes several accesses.
impl<'c> Address<'_, 'c> {
    /// Loads the value, and adds the loads that this took to `loads`.
    pub fn load(mut self, loads: &mut Vec<PartAccess<'c>>) -> Result<Value<'c>> {
        let (out, b) = (self.types.out, &self.types.out.builder);
        let (ty, layout) =
            (self.types.get(self.stored.ty)?, self.types.memory_layout(self.stored)?);
        if let Parts::Rows(_) = layout.parts {
            return Ok(self.load_transposed(ty, layout.ty, loads));
        }
        if let Some(held) = self.single_access_type(&layout, ty) {
            let load = b.load(held, self.resolve());
            loads.push(self.part_access(load, held));
            return convert_representation(out, load, ty);
        }
        if self.is_converted_by_loop() {
            let copy = out.allocate(ty);
            self.for_each_element(copy, |element, in_copy| {
                b.store(element.load(loads)?, in_copy);
                Ok(())
            })?;
            let instruction = b.load(ty, copy);
            loads.push(PartAccess { instruction, is_volatile: false });
            return Ok(instruction);
        }
        let parts = self.parts(ty)?.into_iter().map(|part| part.load(loads));
        Ok(b.compose(ty, parts.collect::<Result<Vec<_>>>()?))
    }

    /// Stores a value, and adds the stores that this took to `stores`.
    pub fn store(mut self, value: Value<'c>, stores: &mut Vec<PartAccess<'c>>) -> Result<()> {
        let (out, b, ty) = (self.types.out, &self.types.out.builder, value.ty());
        if let Some(held) = self.single_access_type(&self.types.memory_layout(self.stored)?, ty) {
            let (pointer, value) = (self.resolve(), convert_representation(out, value, held)?);
            stores.push(self.part_access(b.store(value, pointer), held));
            return Ok(());
        }
        if self.is_converted_by_loop() {
            let copy = out.allocate(ty);
            stores.push(PartAccess { instruction: b.store(value, copy), is_volatile: false });
            return self.for_each_element(copy, |element, in_copy| {
                element.store(b.load(ty.element(), in_copy), stores)
            });
        }
        for (index, part) in (0..).zip(self.parts(ty)?) {
            part.store(b.extract(value, index), stores)?;
        }
        Ok(())
    }

    /// The type of the one access that moves a value of type `ty`, if one does.
    fn single_access_type(
        &self,
        layout: &MemoryLayout<'c>,
        ty: llvm::Type<'c>,
    ) -> Option<llvm::Type<'c>> {
        match (self.stored.rules, &layout.parts) {
            (Rules::Table(_), _) => None,
            (Rules::Natural, _) => Some(layout.ty),
            // A vector of three lies as an array, and is accessed as a vector of three all the same.
            (_, Parts::Direct) if ty.lanes().is_some() => Some(layout.ty.element().shaped_like(ty)),
            (_, Parts::Direct) => Some(layout.ty),
            // A square matrix that lies by rows has the type of its value, but must be transposed.
            (Rules::Matrix { by_rows: true, .. }, _) => None,
            (_, Parts::Elements(_)) if layout.ty == ty => Some(ty),
            _ => None,
        }
    }

    /// Loads a matrix of type `ty`, whose memory is this array of `rows`.
    fn load_transposed(
        mut self,
        ty: llvm::Type<'c>,
        rows: llvm::Type<'c>,
        loads: &mut Vec<PartAccess<'c>>,
    ) -> Value<'c> {
        let (b, base) = (&self.types.out.builder, self.resolve());
        let row_type = ty.element().scalar().vector(ty.member_count() as u32);
        let row = |at| b.gep(rows, base, &[b.context.i32(0), b.context.i32(at as i32)]);
        let pointers: Vec<_> = (0..rows.member_count()).map(row).collect();
        let rows: Vec<_> = pointers.into_iter().map(|pointer| b.load(row_type, pointer)).collect();
        loads.extend(rows.iter().map(|&load| self.part_access(load, row_type)));
        let column = |at| b.compose(ty.element(), rows.iter().map(|&row| b.extract(row, at)));
        b.compose(ty, (0..ty.member_count() as u32).map(column))
    }

    /// Whether this is an array so large that a loop moves it, through a copy on the stack.
    ///
    /// The access to that copy is listed with the loop's. If the loop's stood alone in the list, it
    /// would be taken for an access of the whole array, and get the array's alignment.
    fn is_converted_by_loop(&self) -> bool {
        let source = self.types.source;
        self.types.out.mode.is_native()
            && matches!(source.ty(self.stored.ty), Type::Array { length: 2.., .. })
            && source.type_record(self.stored.ty).parts > MOST_UNROLLED_PARTS
    }

    /// Writes a loop over this array. `visit` gets each element, and a pointer to the same element of
    /// `copy`, which is a variable that holds the array's value.
    fn for_each_element(
        mut self,
        copy: Value<'c>,
        visit: impl FnOnce(Self, Value<'c>) -> Result<()>,
    ) -> Result<()> {
        self.resolve();
        let (b, context, ty) =
            (&self.types.out.builder, self.types.out.context, copy.allocated_type());
        let (before, again) = (b.block(), b.new_block(""));
        b.jump(again);
        b.at_end(again);
        let index = b.phi(context.int(64), &[(context.i64(0), before)]);
        let in_copy = b.gep(ty.element(), copy, &[index]);
        self.descend(index)?;
        visit(self, in_copy)?;
        let (next, after) = (b.add(index, context.i64(1)), b.new_block(""));
        index.add_incoming(next, b.block());
        let length = context.i64(ty.member_count().cast_signed());
        b.branch(b.icmp(IntPredicate::ULT, next, length), again, after);
        b.at_end(after);
        Ok(())
    }

    /// Aligns an access of a `ty` here. No explicit layout promises more than the alignment of a scalar.
    fn part_access(&self, instruction: Value<'c>, mut ty: llvm::Type<'c>) -> PartAccess<'c> {
        if self.stored.rules != Rules::Natural {
            while ty.is_aggregate() {
                ty = ty.element();
            }
            instruction.set_alignment(self.types.out.module.layout().alignment(ty.scalar()));
        }
        PartAccess { instruction, is_volatile: self.is_volatile }
    }
}

/// The same value as another type with the same parts: a struct as one that is laid out otherwise, or a
/// `bool` as the integer that a buffer holds for it.
pub fn convert_representation<'c>(
    out: &Output<'c>,
    value: Value<'c>,
    to: llvm::Type<'c>,
) -> Result<Value<'c>> {
    let (b, from) = (&out.builder, value.ty());
    Ok(if from == to {
        value
    } else if value.is_zero() {
        to.zero()
    } else if from.is_aggregate() || to.is_aggregate() {
        out.expansion.spend(to.member_count())?;
        let mut whole = to.poison();
        for at in 0..to.member_count() as u32 {
            let part = convert_representation(out, b.extract(value, at), to.member(at))?;
            whole = b.insert(whole, part, at);
        }
        whole
    } else if to.bits() == Some(1) {
        b.icmp(IntPredicate::NE, value, from.zero())
    } else {
        b.resize_unsigned(value, to)
    })
}
