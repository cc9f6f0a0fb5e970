//! A pointer that knows how its pointee is laid out, and the loads and stores that convert values.

use spirv::{Op, StorageClass};

use super::layout::{Member, Padding, Parts, Rules, Shape, Stored};
use super::pointer::is_access_chain;
use super::sharing::is_shared;
use crate::llvm::{self, Value};
use crate::model::{Function, Id, Operand, Type, TypeId};
use crate::translate::Translator;
use crate::translate::instruction::body::Body;
use crate::{Error, Result};

/// In code that is lowered, an array of more parts than this is converted by a loop.
const MOST_UNROLLED_PARTS: u64 = 512;

/// An address, as a `getelementptr` that is still taking indices.
#[derive(Clone)]
pub struct Address<'c> {
    base: Value<'c>,
    /// The type that the indices go into; there are none yet without it.
    whole: Option<llvm::Type<'c>>,
    indices: Vec<Value<'c>>,
    pub in_bounds: bool,
    pub stored: Stored,
    /// Whether other invocations, or the system, may change the memory between two accesses.
    pub volatile: bool,
}

/// What the way to a pointer says of its pointee, and its type does not.
#[derive(Clone, Copy)]
pub struct Provenance {
    rules: Rules,
    volatile: bool,
}

impl Body<'_, '_> {
    pub fn copy_provenance(&mut self, from: Id, to: Id) {
        let known = self.provenance.get(&from).copied();
        self.provenance.extend(known.map(|provenance| (to, provenance)));
    }
}

impl<'c> Address<'c> {
    pub fn new(base: Value<'c>, stored: Stored) -> Self {
        Self { base, whole: None, indices: Vec::new(), in_bounds: false, stored, volatile: false }
    }
}

impl<'c> Translator<'_, 'c> {
    /// The address of a `ty` that `pointer` points at.
    pub fn address(&mut self, pointer: Id, ty: TypeId) -> Result<Address<'c>> {
        let source = self.source;
        let storage = source.storage(source.components(source.type_of(pointer)).0);
        let storage = storage.ok_or_else(|| source.unexpected(pointer, "a pointer"))?;
        let mut address = Address::new(self.value(pointer)?, self.stored(ty, storage));
        if let Some(provenance) = self.body.provenance.get(&pointer) {
            address.volatile = provenance.volatile;
            if let Rules::Matrix { .. } = provenance.rules {
                address.stored.rules = provenance.rules;
            }
        } else {
            address.volatile = self.starts_shared(pointer);
        }
        Ok(address)
    }

    /// The address of what a load or a store of a `ty` accesses.
    pub fn accessed(&mut self, pointer: Id, ty: TypeId) -> Result<Address<'c>> {
        // The two types may differ in their strides.
        self.address(pointer, self.source.pointee(self.source.type_of(pointer)).unwrap_or(ty))
    }

    /// Whether a pointer that has no recorded provenance points at shared memory.
    fn starts_shared(&self, pointer: Id) -> bool {
        let source = self.source;
        if source.variable(pointer).is_some() {
            return is_shared(source.decorations(pointer));
        }
        // A kernel's parameter only records how OpenCL C declared it.
        if !source.is_kernel() && is_shared(source.decorations(pointer)) {
            return true;
        }
        self.sharing.may_reach(source, source.type_of(pointer))
            && !source.defining(pointer).is_some_and(|it| is_access_chain(it.op))
    }

    /// Whether others may write an image while the code reads it.
    pub fn is_shared_image(&self, image: Id) -> bool {
        let source = self.source;
        let Some(load) = source.defining(image).filter(|it| it.op == Op::Load) else {
            return self.sharing.may_hold(source.type_of(image));
        };
        let pointer = load.id(0);
        let is_copy = matches!(
            source.storage(source.type_of(pointer)),
            Some(StorageClass::Function | StorageClass::Private)
        );
        match self.body.provenance.get(&pointer) {
            Some(provenance) => provenance.volatile,
            None if is_copy => self.sharing.may_hold(source.type_of(image)),
            None => self.starts_shared(pointer),
        }
    }

    /// Notes what later uses of `pointer` must know of `address`.
    pub fn record_address(&mut self, pointer: Id, address: &Address<'c>) {
        let (rules, volatile) = (address.stored.rules, address.volatile);
        if volatile || matches!(rules, Rules::Matrix { .. }) {
            self.body.provenance.insert(pointer, Provenance { rules, volatile });
        }
    }

    /// A matrix's layout is known only along access chains, so a pointer to one may go nowhere else.
    pub fn refuse_lost_layouts(&self, function: &Function) -> Result<()> {
        use Op::{FunctionCall, Phi, ReturnValue, Select};
        let (source, known) = (self.source, &self.body.provenance);
        let has_layout =
            |id| matches!(known.get(&id), Some(Provenance { rules: Rules::Matrix { .. }, .. }));
        if known.is_empty() {
            return Ok(());
        }
        let lost = function
            .reachable_blocks()
            .flat_map(|block| source.instructions(block))
            .filter(|one| matches!(one.op, FunctionCall | Phi | ReturnValue | Select | Op::Store))
            .find(|&one| {
                let passed = source.operands(one).skip((one.op == Op::Store).into());
                passed.filter_map(Operand::id).any(has_layout)
            });
        lost.map_or(Ok(()), |instruction| {
            let error = Error::unsupported("a variable pointer into a matrix in a buffer");
            Err(source.blame(instruction.offset, error))
        })
    }

    /// The pointer itself.
    pub fn resolve(&self, address: &mut Address<'c>) -> Value<'c> {
        let b = &self.out.builder;
        if let Some(whole) = address.whole.take() {
            let gep =
                if address.in_bounds { llvm::Builder::gep_in_bounds } else { llvm::Builder::gep };
            address.base = gep(b, whole, address.base, &address.indices);
            address.indices.clear();
        }
        address.base
    }

    /// Moves an address by `count` objects, each of which is a `ty` with this padding.
    pub fn step_over(
        &self,
        address: &mut Address<'c>,
        (ty, padding): (llvm::Type<'c>, Padding),
        count: Value<'c>,
    ) {
        self.resolve(address);
        address.whole = Some(ty);
        address.indices.push(count);
        self.skip_padding(address, padding);
    }

    fn skip_padding(&self, address: &mut Address<'c>, padding: Padding) {
        match padding {
            Padding::None => {}
            Padding::After => address.indices.push(self.out.context.i32(0)),
            Padding::Overlap => drop(self.resolve(address)),
        }
    }

    /// Moves an address to a part of its object. The index of a member is a constant.
    pub fn descend(&mut self, address: &mut Address<'c>, index: Value<'c>) -> Result<()> {
        let (source, context, whole) = (self.source, self.out.context, address.stored);
        let (shape, zero) = (self.shape(whole)?, context.i32(0));
        let is_struct = matches!(source.ty(whole.ty), Type::Struct { .. });
        let member = if is_struct { index.as_unsigned().unwrap_or(u64::MAX) as u32 } else { 0 };
        address.stored = whole.part(source, member)?;
        address.volatile |= is_struct && is_shared(source.member_decorations(whole.ty, member));
        if address.whole.is_none() {
            self.step_over(address, (shape.ty, Padding::None), zero);
        }
        match shape.parts {
            Parts::Direct => address.indices.push(index),
            Parts::Elements(padding) => {
                address.indices.push(index);
                self.skip_padding(address, padding);
            }
            Parts::Rows(Padding::Overlap) => {
                return Err(Error::invalid("the rows of a matrix overlap"));
            }
            Parts::Rows(padding) => {
                address.indices.push(zero);
                self.skip_padding(address, padding);
                address.indices.push(index);
                self.resolve(address);
            }
            Parts::Members(members) => match members[member as usize] {
                Member::Field(field) => address.indices.push(context.i32(field as i32)),
                Member::Tucked(offset) => {
                    let byte = (context.int(8), Padding::Overlap);
                    self.step_over(address, byte, context.i64(offset.into()));
                }
            },
        }
        if let (Rules::Table(storage), Type::Struct { .. }) =
            (whole.rules, source.ty(address.stored.ty))
        {
            let entry = self.resolve(address);
            address.base = self.out.builder.load(self.out.pointer(storage)?, entry);
            address.stored.rules = Rules::Explicit;
        }
        Ok(())
    }

    /// Loads a value, and lists the loads that this took.
    pub fn read(
        &mut self,
        mut address: Address<'c>,
        loads: &mut Vec<(Value<'c>, bool)>,
    ) -> Result<Value<'c>> {
        let ty = self.ty(address.stored.ty)?;
        if let Some((row, rows)) = self.rows(&mut address, ty)? {
            let b = &self.out.builder;
            let rows: Vec<_> = rows.into_iter().map(|pointer| b.load(row, pointer)).collect();
            rows.iter().for_each(|&load| self.list_access(load, &address, row, loads));
            let column = |at| b.compose(ty.element(), rows.iter().map(|&row| b.extract(row, at)));
            return Ok(b.compose(ty, (0..ty.member_count() as u32).map(column)));
        }
        let Some(held) = self.accessed_whole(address.stored, ty)? else {
            if self.is_converted_by_loop(address.stored) {
                let copy = self.out.allocate(ty);
                self.each_element(address, copy, |this, element, own| {
                    this.read(element, loads).map(|value| _ = this.out.builder.store(value, own))
                })?;
                let load = self.out.builder.load(ty, copy);
                loads.push((load, false));
                return Ok(load);
            }
            let mut parts = Vec::new();
            for part in self.part_addresses(address, ty)? {
                parts.push(self.read(part, loads)?);
            }
            return Ok(self.out.builder.compose(ty, parts));
        };
        let load = self.out.builder.load(held, self.resolve(&mut address));
        self.list_access(load, &address, held, loads);
        self.reshape(load, ty)
    }

    /// Stores a value, and lists the stores that this took.
    pub fn write(
        &mut self,
        mut address: Address<'c>,
        value: Value<'c>,
        stores: &mut Vec<(Value<'c>, bool)>,
    ) -> Result<()> {
        let Some(held) = self.accessed_whole(address.stored, value.ty())? else {
            if self.is_converted_by_loop(address.stored) {
                let copy = self.out.allocate(value.ty());
                stores.push((self.out.builder.store(value, copy), false));
                return self.each_element(address, copy, |this, element, own| {
                    this.write(element, this.out.builder.load(value.ty().element(), own), stores)
                });
            }
            for (index, part) in (0..).zip(self.part_addresses(address, value.ty())?) {
                self.write(part, self.out.builder.extract(value, index), stores)?;
            }
            return Ok(());
        };
        let (pointer, value) = (self.resolve(&mut address), self.reshape(value, held)?);
        self.list_access(self.out.builder.store(value, pointer), &address, held, stores);
        Ok(())
    }

    /// The access to the copy is then listed too, since a lone access would count as one of the whole.
    fn is_converted_by_loop(&self, stored: Stored) -> bool {
        self.out.is_native()
            && matches!(self.source.ty(stored.ty), Type::Array { length: 2.., .. })
            && self.source.type_record(stored.ty).parts > MOST_UNROLLED_PARTS
    }

    /// Writes a loop over the elements of an array, and those of a variable that holds its value.
    fn each_element(
        &mut self,
        mut array: Address<'c>,
        copy: Value<'c>,
        body: impl FnOnce(&mut Self, Address<'c>, Value<'c>) -> Result<()>,
    ) -> Result<()> {
        self.resolve(&mut array);
        let (b, context, ty) = (&self.out.builder, self.out.context, copy.allocated_type());
        let (before, again) = (b.block(), b.new_block(""));
        b.jump(again);
        b.at_end(again);
        let index = b.phi(context.int(64), &[(context.i64(0), before)]);
        let own = b.gep(ty.element(), copy, &[index]);
        self.descend(&mut array, index)?;
        body(self, array, own)?;
        let b = &self.out.builder;
        let (next, after) = (b.add(index, context.i64(1)), b.new_block(""));
        index.add_incoming(next, b.block());
        let length = context.i64(ty.member_count().cast_signed());
        b.branch(b.icmp(llvm::IntPredicate::ULT, next, length), again, after);
        b.at_end(after);
        Ok(())
    }

    /// The type of a row and a pointer to each, if this is a matrix that lies by rows.
    fn rows(
        &mut self,
        matrix: &mut Address<'c>,
        ty: llvm::Type<'c>,
    ) -> Result<Option<(llvm::Type<'c>, Vec<Value<'c>>)>> {
        let Shape { ty: whole, parts: Parts::Rows(_) } = self.shape(matrix.stored)? else {
            return Ok(None);
        };
        let (context, base) = (self.out.context, self.resolve(matrix));
        let row = |at| self.out.builder.gep(whole, base, &[context.i32(0), context.i32(at as i32)]);
        let row_type = ty.element().scalar().vector(ty.member_count() as u32);
        Ok(Some((row_type, (0..whole.member_count()).map(row).collect())))
    }

    /// The type of the one access that moves a value of type `ty`, if one does.
    fn accessed_whole(
        &mut self,
        stored: Stored,
        ty: llvm::Type<'c>,
    ) -> Result<Option<llvm::Type<'c>>> {
        let shape = self.shape(stored)?;
        Ok(match (stored.rules, shape.parts) {
            (Rules::Table(_), _) => None,
            (Rules::Natural, _) => Some(shape.ty),
            // A vector of three is accessed as three, though LLVM gives it room for four.
            (_, Parts::Direct) if ty.lanes().is_some() => Some(shape.ty.element().shaped_like(ty)),
            (_, Parts::Direct) => Some(shape.ty),
            // Square matrices that lie by rows have the type of their values, and are still transposed.
            (Rules::Matrix { by_rows: true, .. }, _) => None,
            (_, Parts::Elements(_)) => Some(ty).filter(|&ty| ty == shape.ty),
            _ => None,
        })
    }

    fn part_addresses(
        &mut self,
        mut whole: Address<'c>,
        ty: llvm::Type<'c>,
    ) -> Result<Vec<Address<'c>>> {
        self.expansion.spend(ty.member_count())?;
        self.resolve(&mut whole);
        let part = |index| {
            let mut part = whole.clone();
            self.descend(&mut part, self.out.context.i32(index as i32)).map(|()| part)
        };
        (0..ty.member_count()).map(part).collect()
    }

    /// No explicit layout promises more than the alignment of a scalar.
    fn list_access(
        &self,
        access: Value<'c>,
        address: &Address<'c>,
        mut ty: llvm::Type<'c>,
        list: &mut Vec<(Value<'c>, bool)>,
    ) {
        if address.stored.rules != Rules::Natural {
            while ty.is_aggregate() {
                ty = ty.element();
            }
            access.set_alignment(self.out.module.layout().alignment(ty.scalar()));
        }
        list.push((access, address.volatile));
    }

    /// The same value as another type with the same parts. A buffer holds a `bool` as an integer.
    pub fn reshape(&self, value: Value<'c>, to: llvm::Type<'c>) -> Result<Value<'c>> {
        let (b, from) = (&self.out.builder, value.ty());
        Ok(if from == to {
            value
        } else if value.is_zero() {
            to.zero()
        } else if from.is_aggregate() || to.is_aggregate() {
            self.expansion.spend(to.member_count())?;
            let mut whole = to.poison();
            for at in 0..to.member_count() as u32 {
                whole = b.insert(whole, self.reshape(b.extract(value, at), to.member(at))?, at);
            }
            whole
        } else if to.bits() == Some(1) {
            b.icmp(llvm::IntPredicate::NE, value, from.zero())
        } else {
            b.resize(value, to, false)
        })
    }
}
