//! Keeps large values out of registers, and refuses what is too large to lower.
//!
//! SPIR-V can load, store and pass an array whole. LLVM's passes and the vectoriser take such a value
//! apart, at a cost that grows faster than its size. So each large value gets a variable of its own,
//! and moves between variables by `memcpy`, which costs the same at any size.

use rustc_hash::FxHashMap;
use spirv::StorageClass::{Function, Input, Output, Private};

use super::{check_inlined_size, inline};
use crate::llvm::{Builder, Module, Opcode, Type, TypeKind, Value};
use crate::translate::{Origin, Variable};
use crate::{Error, Limits, Result};

/// A value of more numbers than this is large.
const MOST_IN_REGISTERS: u64 = 256;
/// The most numbers in an operand of a built-in or a parameter of an entry point, which stay whole.
const MOST_WHOLE: u64 = 4096;

/// Checks the sizes in a module and rewrites its large values. The `entries` keep their signatures.
pub(crate) fn fit<'c>(
    module: &Module<'c>,
    entries: &[Value<'c>],
    variables: &[Variable<'c>],
    limits: &Limits,
) -> Result<()> {
    check_widths(module, limits)?;
    (variables.iter())
        .filter(|it| matches!(it.storage, Private | Function | Input | Output))
        .try_for_each(|it| check_private(module, it.global.value_type(), limits))?;
    let passes_large = |function: &Value<'c>| {
        !function.is_declaration()
            && !entries.contains(function)
            && (is_large(function.value_type().result())
                || function.parameters().any(|it| is_large(it.ty())))
    };
    let passers: Vec<_> = module.functions().filter(passes_large).collect();
    if !passers.is_empty() {
        check_inlined_size(limits, entries)?;
        passers.into_iter().for_each(|function| inline(module, function));
        module.run_passes_for_any_target("always-inline").map_err(Error::internal)?;
    }
    let builder = &Builder::new(module.context);
    module.functions().collect::<Vec<_>>().into_iter().try_for_each(|function| {
        Mover { module, limits, builder, function, places: FxHashMap::default() }.run()
    })
}

/// Refuses the integers and vectors that a code generator would take too long over.
fn check_widths(module: &Module<'_>, limits: &Limits) -> Result<()> {
    let stored = |it: Value<'_>| it.opcode() == Some(Opcode::Store);
    for instruction in module.functions().flat_map(Value::instructions) {
        let ty = if stored(instruction) { instruction.operand(0).ty() } else { instruction.ty() };
        let (bits, components) = (ty.bits().unwrap_or(0), ty.lanes().unwrap_or(0));
        Limits::check("the width of an integer", bits.into(), limits.lowered_integer_bits)?;
        Limits::check("the length of a vector", components.into(), limits.lowered_components)?;
    }
    Ok(())
}

fn check_private<'c>(module: &Module<'c>, ty: Type<'c>, limits: &Limits) -> Result<()> {
    let bytes = module.layout().size(ty);
    Limits::check("the private memory of a work-item in bytes", bytes, limits.private_bytes)
}

/// Stores a constant, by a fill or a copy if it is large. Constants lie in the address space `space`.
pub(crate) fn store_constant<'c>(
    module: &Module<'c>,
    builder: &Builder<'c>,
    (value, space): (Value<'c>, u32),
    to: (Value<'c>, u32),
) {
    let (layout, ty) = (module.layout(), value.ty());
    let bytes = || module.context.i64(layout.size(ty).cast_signed());
    if value.is_undefined() {
        return;
    }
    if !is_large(ty) {
        builder.store_aligned(value, to.0, to.1);
    } else if value.is_zero() {
        builder.clear(to.0, bytes(), to.1);
    } else {
        let from = module.add_constant("spirl.constant", value, space);
        builder.copy_between(to, (from, layout.alignment(ty)), bytes(), false);
    }
}

fn is_large(ty: Type<'_>) -> bool {
    ty.is_aggregate() && numbers(ty, MOST_IN_REGISTERS) > MOST_IN_REGISTERS
}

/// The numbers in a value, or any count above `most`. What is empty counts as one.
fn numbers(ty: Type<'_>, most: u64) -> u64 {
    let count = match ty.kind() {
        TypeKind::Array { length: 0 } => 0,
        TypeKind::Array { length } => length.saturating_mul(numbers(ty.element(), most)),
        TypeKind::Struct => (0..ty.member_count() as u32).fold(0, |count, index| match count {
            _ if count > most => count,
            _ => count.saturating_add(numbers(ty.member(index), most - count)),
        }),
        _ => ty.member_count(),
    };
    count.max(1)
}

struct Mover<'a, 'c> {
    module: &'a Module<'c>,
    limits: &'a Limits,
    builder: &'a Builder<'c>,
    function: Value<'c>,
    /// The memory that holds each large value, aligned as its type is.
    places: FxHashMap<Value<'c>, Value<'c>>,
}

impl<'c> Mover<'_, 'c> {
    fn run(mut self) -> Result<()> {
        let mut affected = Vec::new();
        for instruction in self.function.instructions() {
            let reads_large = || instruction.operands().any(|it| is_large(it.ty()));
            match instruction.opcode() {
                Some(Opcode::Alloca) => {
                    check_private(self.module, instruction.allocated_type(), self.limits)?
                }
                Some(Opcode::Store | Opcode::ExtractValue | Opcode::Call) if reads_large() => {
                    affected.push(instruction)
                }
                _ if is_large(instruction.ty()) => affected.push(instruction),
                _ => {}
            }
        }
        for parameter in self.function.parameters().filter(|it| is_large(it.ty())) {
            if !affected.is_empty() {
                let place = self.variable(whole(parameter.ty())?)?;
                self.builder.store(parameter, place);
                self.places.insert(parameter, place);
            }
        }
        for &instruction in affected.iter().filter(|it| is_large(it.ty())) {
            let place =
                self.reusable(instruction).map_or_else(|| self.variable(instruction.ty()), Ok)?;
            self.places.insert(instruction, place);
        }
        let mut replaced = Vec::new();
        for instruction in affected {
            replaced.extend(self.rewrite(instruction)?.then_some(instruction));
        }
        replaced
            .iter()
            .filter(|it| is_large(it.ty()))
            .for_each(|it| it.replace_uses(it.ty().poison()));
        replaced.into_iter().for_each(Value::erase);
        Ok(())
    }

    /// Leaves the builder right after the new variable.
    fn variable(&self, ty: Type<'c>) -> Result<Value<'c>> {
        check_private(self.module, ty, self.limits)?;
        self.builder.at_start(self.function);
        Ok(self.builder.alloca(ty))
    }

    /// The variable that an `insertvalue` can update in place, if nothing else needs the old value. A
    /// chain of insertions would else copy the whole value for each.
    fn reusable(&self, instruction: Value<'c>) -> Option<Value<'c>> {
        let old =
            (instruction.opcode() == Some(Opcode::InsertValue)).then(|| instruction.operand(0))?;
        let &place = self.places.get(&old)?;
        let is_last_use = old.opcode().is_some()
            && old.block() == instruction.block()
            && old.users().nth(1).is_none();
        is_last_use.then_some(place)
    }

    /// Writes what stands for an instruction, and says whether that can go.
    fn rewrite(&mut self, instruction: Value<'c>) -> Result<bool> {
        let (builder, ty) = (self.builder, instruction.ty());
        let operand = |index| instruction.operand(index);
        let own = self.places.get(&instruction).map(|&place| self.aligned(place, ty));
        let previous = instruction.previous();
        builder.before(instruction);
        match (instruction.opcode(), own) {
            (Some(Opcode::Load), Some(own)) => {
                self.copy(own, (operand(0), instruction.alignment()), ty, instruction.is_volatile())
            }
            (Some(Opcode::Store), _) if instruction.is_volatile() => {
                let from = self.place(operand(0))?;
                self.copy((operand(1), instruction.alignment()), from, operand(0).ty(), true)
            }
            (Some(Opcode::Store), _) => {
                self.write(operand(0), (operand(1), instruction.alignment()))?
            }
            (Some(Opcode::ExtractValue), _) => {
                let whole = self.place(operand(0))?;
                let member = self.member(whole, operand(0).ty(), instruction);
                match own {
                    Some(own) => self.copy(own, member, ty, false),
                    None => instruction.replace_uses(builder.load_aligned(ty, member.0, member.1)),
                }
            }
            (Some(Opcode::InsertValue), Some(own)) => {
                self.write(operand(0), own)?;
                self.write(operand(1), self.member(own, ty, instruction))?;
            }
            (Some(Opcode::Freeze), Some(own)) => self.write(operand(0), own)?,
            (Some(Opcode::Select), Some(own)) => {
                let (yes, no) = (self.place(operand(1))?, self.place(operand(2))?);
                self.copy(own, (builder.select(operand(0), yes.0, no.0), own.1), ty, false);
            }
            (Some(Opcode::Phi), Some(own)) => return self.phi(instruction, own).map(|()| true),
            _ => return self.keep_whole(instruction).map(|()| false),
        }
        // A checked run names the instruction that an access came from.
        let context = self.module.context;
        let last = instruction.previous().filter(|&it| Some(it) != previous);
        if let Some((origin, last)) = Origin::of(context, instruction).zip(last) {
            origin.attach(context, last);
        }
        Ok(true)
    }

    /// Each edge writes a second variable, which is copied to the phi's own at the start of its block. Writing
    /// that directly would be the lost-copy problem: its old value may still be needed on the edge.
    fn phi(&mut self, phi: Value<'c>, own: (Value<'c>, u32)) -> Result<()> {
        let crossing = (self.variable(phi.ty())?, own.1);
        for (value, from) in phi.incoming() {
            self.builder.before(from.terminator().expect("it branches to the phi"));
            self.write(value, crossing)?;
        }
        self.builder.after(phi);
        self.copy(own, crossing, phi.ty(), false);
        Ok(())
    }

    fn keep_whole(&self, instruction: Value<'c>) -> Result<()> {
        for (index, operand) in (0..).zip(instruction.operands()).filter(|it| is_large(it.1.ty())) {
            let ty = whole(operand.ty())?;
            if let Some(&place) = self.places.get(&operand) {
                instruction.set_operand(index, self.builder.load(ty, place));
            }
        }
        if let Some(&place) = self.places.get(&instruction) {
            whole(instruction.ty())?;
            self.builder.after(instruction);
            self.builder.store(instruction, place);
        }
        Ok(())
    }

    fn aligned(&self, place: Value<'c>, ty: Type<'c>) -> (Value<'c>, u32) {
        (place, self.module.layout().alignment(ty))
    }

    /// Memory that holds a large value, which is a constant unless it has a variable already.
    fn place(&mut self, value: Value<'c>) -> Result<(Value<'c>, u32)> {
        check_private(self.module, value.ty(), self.limits)?;
        let constant = || self.module.add_constant("spirl.constant", value, 0);
        let place = *self.places.entry(value).or_insert_with(constant);
        Ok(self.aligned(place, value.ty()))
    }

    /// The member that an `extractvalue` or an `insertvalue` names.
    fn member(&self, whole: (Value<'c>, u32), ty: Type<'c>, by: Value<'c>) -> (Value<'c>, u32) {
        let layout = self.module.layout();
        let (offset, _) = by.member_path().into_iter().fold((0, ty), |(offset, ty), index| {
            (offset + layout.member_offset(ty, index), ty.member(index))
        });
        let address = self.builder.offset(whole.0, self.module.context.i64(offset.cast_signed()));
        (address, 1 << (offset | u64::from(whole.1)).trailing_zeros())
    }

    fn write(&mut self, value: Value<'c>, to: (Value<'c>, u32)) -> Result<()> {
        if !is_large(value.ty()) {
            self.builder.store_aligned(value, to.0, to.1);
        } else if value.is_undefined() || value.is_zero() {
            store_constant(self.module, self.builder, (value, 0), to);
        } else {
            let from = self.place(value)?;
            if from.0 != to.0 {
                self.copy(to, from, value.ty(), false);
            }
        }
        Ok(())
    }

    fn copy(&self, to: (Value<'c>, u32), from: (Value<'c>, u32), ty: Type<'c>, is_volatile: bool) {
        let bytes = self.module.context.i64(self.module.layout().size(ty).cast_signed());
        self.builder.copy_between(to, from, bytes, is_volatile);
    }
}

fn whole(ty: Type<'_>) -> Result<Type<'_>> {
    match numbers(ty, MOST_WHOLE) {
        ..=MOST_WHOLE => Ok(ty),
        _ => Err(Error::limit(
            "an argument of a built-in or an entry point",
            format_args!("{MOST_WHOLE} numbers"),
        )),
    }
}
