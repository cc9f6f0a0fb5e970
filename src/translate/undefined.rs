//! Values for what SPIR-V leaves undefined and no operation computes: `OpUndef`, and unset variables.
//!
//! To SPIR-V such a value is any bits, and has no other effect. LLVM's `undef` may differ from use to
//! use, and a branch on it lets LLVM delete all that follows. `llvm/total.rs` has the operations.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::{Body, Output};
use crate::Result;
use crate::llvm::{FloatPredicate, IntPredicate, Type, TypeKind, Value};
use crate::model::{self, Flow, Function, Id, Instruction, Module, Operand, TypeId};

/// The kind of metadata on the `memset` that fills an unset variable, in code that is lowered.
pub(crate) const UNSET: &str = "spirl.unset";

/// What each byte of an undefined value is, where that is to differ from zero. It makes a large number of any type.
pub(crate) const OTHER_FILLING: u8 = 0x4b;

impl<'c> Output<'c> {
    fn varies_undefined(&self) -> bool {
        self.mode.cpu_options().is_some_and(|it| it.varies_undefined)
    }

    /// The value of an unset variable or an `OpUndef`, in a type that has a zero.
    pub fn filling(&self, ty: Type<'c>) -> Value<'c> {
        /// A larger constant would take long to build, and stays zero.
        const MOST_BYTES: u64 = 1 << 12;
        let bits = u64::from_le_bytes([OTHER_FILLING; 8]);
        match ty.kind() {
            _ if !self.varies_undefined()
                || !ty.is_sized()
                || self.module.layout().size(ty) > MOST_BYTES =>
            {
                ty.zero()
            }
            TypeKind::Int { .. } => ty.const_int(bits),
            TypeKind::Float { .. } => ty.const_float_bits(bits),
            _ if ty.is_composite() && self.module.layout().size(ty) > 0 => {
                let members = (0..ty.member_count() as u32).map(|at| self.filling(ty.member(at)));
                ty.const_composite(&members.collect::<Vec<_>>())
            }
            _ => ty.zero(),
        }
    }

    /// The value of `OpUndef`.
    pub fn undefined(&self, ty: Type<'c>) -> Value<'c> {
        if self.mode.is_total() && has_zero(ty) { self.filling(ty) } else { ty.undef() }
    }

    /// The index of a vector's component, as an instruction gives it.
    pub fn component(&self, vector: Value<'c>, index: Value<'c>) -> Value<'c> {
        if self.mode.is_total() {
            self.builder.total_index(index, vector.ty().member_count())
        } else {
            index
        }
    }

    /// Makes a new allocation hold zeros, in its padding too.
    pub fn fill_unset(&self, allocation: Value<'c>) {
        let (builder, layout) = (&self.builder, self.module.layout());
        let (ty, count) = (allocation.allocated_type(), allocation.operand(0));
        if !self.mode.is_total() || !has_zero(ty) {
            return;
        }
        let has_padding = ty.is_aggregate() || layout.size(ty) != layout.stored_size(ty);
        if !has_padding && count.as_unsigned() == Some(1) {
            builder.store(self.filling(ty), allocation);
            return;
        }
        let size = self.size_type();
        let bytes =
            builder.mul(builder.resize_unsigned(count, size), size.const_int(layout.size(ty)));
        let fill = builder.clear(allocation, bytes, allocation.alignment());
        if self.varies_undefined() {
            fill.set_operand(1, self.context.int(8).const_int(OTHER_FILLING.into()));
        }
        if self.mode.is_cpu() {
            self.context.attach(fill, UNSET, self.context.node(&[]));
        }
    }

    /// Gives a work-group's variable no initial value, as a GPU's back end demands.
    pub fn leave_unset(&self, global: Value<'c>) {
        global.set_initializer(global.value_type().undef());
        if self.mode.is_total() {
            // LLVM then takes it to hold unknown bits, and folds no load of it to `undef`.
            global.set_externally_initialized();
        }
    }
}

/// An instruction's result, but another one where its operands leave it undefined and that is asked for.
pub(super) fn vary<'c>(
    body: &mut Body<'_, 'c>,
    instruction: Instruction,
    result: Value<'c>,
) -> Result<Value<'c>> {
    let (out, b) = (body.out, &body.out.builder);
    let Some(bits) = result.ty().bits().filter(|_| out.varies_undefined()) else {
        return Ok(result);
    };
    let is_undefined = match instruction.op {
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            let amount = b.resize_unsigned(
                body.value(instruction.id(1))?,
                b.context.int(64).shaped_like(result.ty()),
            );
            b.icmp(IntPredicate::UGE, amount, amount.ty().const_int(bits.into()))
        }
        Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => {
            let divisor = body.value(instruction.id(1))?;
            b.icmp(IntPredicate::EQ, divisor, divisor.ty().zero())
        }
        op @ (Op::ConvertFToS | Op::ConvertFToU)
            if !body.source.has_decoration(
                instruction.result_id(),
                spirv::Decoration::SaturatedConversion,
            ) =>
        {
            let whole = b.apply("llvm.trunc", &[body.value(instruction.id(0))?]);
            let end = f64::from(bits - u32::from(op == Op::ConvertFToS)).exp2();
            let least = if op == Op::ConvertFToS { -end } else { 0.0 };
            let is_low = b.fcmp(FloatPredicate::ULT, whole, whole.ty().const_float(least));
            b.or(is_low, b.fcmp(FloatPredicate::UGE, whole, whole.ty().const_float(end)))
        }
        _ => return Ok(result),
    };
    Ok(b.pick(is_undefined, out.filling(result.ty()), result))
}

/// Images, samplers and the like have no zero. Using an undefined one is undefined behaviour anyway.
fn has_zero(ty: Type<'_>) -> bool {
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match ty.kind() {
            _ if ty.is_opaque() => return false,
            TypeKind::Array { .. } => pending.push(ty.element()),
            TypeKind::Struct if seen.insert(ty) => {
                pending.extend((0..ty.member_count() as u32).map(|index| ty.member(index)));
            }
            _ => {}
        }
    }
    true
}

/// The variables of a function that may be read before they are written. That is all of them, but
/// for those whose first use is a store of the whole that dominates every other use.
pub(super) fn read_unset(source: &Module, function: &Function) -> FxHashSet<Id> {
    // The variables that still look set, each with the block of its first store once that is found.
    let mut first_stores: FxHashMap<Id, Option<u32>> = FxHashMap::default();
    let mut unset = FxHashSet::default();
    let mut flow = None;
    for &block in &function.order {
        for instruction in source.instructions(&function.blocks[block as usize]) {
            if instruction.op == Op::Variable && is_stored_whole(source, instruction.ty()) {
                first_stores.insert(instruction.result_id(), None);
            } else if matches!(instruction.op, Op::Variable | Op::UntypedVariableKHR) {
                unset.insert(instruction.result_id());
            }
            if first_stores.is_empty() || source.is_non_semantic(instruction) {
                continue;
            }
            for (place, id) in source.operands(instruction).filter_map(Operand::id).enumerate() {
                let is_set = match first_stores.get_mut(&id) {
                    None => continue,
                    Some(first @ None) => {
                        *first = Some(block);
                        instruction.op == Op::Store && place == 0
                    }
                    Some(&mut Some(first)) => {
                        first == block
                            || first == function.order[0]
                            || flow
                                .get_or_insert_with(|| Flow::of(source, function))
                                .dominates(first, block)
                    }
                };
                if !is_set {
                    first_stores.remove(&id);
                    unset.insert(id);
                }
            }
        }
    }
    unset
}

/// Whether a store through such a pointer sets all that can be read through it. A kernel can cast the
/// pointer, and so read the padding.
fn is_stored_whole(source: &Module, pointer: TypeId) -> bool {
    let has_padding = |ty| match *source.ty(ty) {
        model::Type::Vector { count, .. } => !count.is_power_of_two(),
        model::Type::Array { .. } | model::Type::Struct { .. } => true,
        _ => false,
    };
    !source.is_kernel() || source.pointee(pointer).is_some_and(|ty| !has_padding(ty))
}
