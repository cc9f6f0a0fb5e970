//! Shows a debugger the variables of code that is lowered.
//!
//! LLVM's own records of variables would not survive being written afresh as vector code. So each change of a
//! variable becomes calls of [`SHOW`], and the lowering keeps a copy of the variable for the debugger alone.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::graph::quoted;
use crate::builtin::Effects;
use crate::llvm::{self, Metadata, Opcode, TypeKind, Value};
use crate::model::{Id, Instruction, Module, Operand, Type, TypeId, spell};
use crate::translate::{Body, Output};

/// `(i32 size, i32 offset, i32 bytes, i64 bits)`: one number of the variable that [`SHOWN`] names.
pub(crate) const SHOW: &str = "spirl.show";
/// The kind of the metadata that has the variable.
pub(crate) const SHOWN: &str = "spirl.shown";
/// A larger variable would cost more than all the code around it.
const MOST_BYTES: u64 = 256;

/// A variable of the source, with the scope that it must be mentioned in.
#[derive(Clone, Copy)]
pub(super) struct Shown<'c> {
    pub variable: Metadata<'c>,
    pub scope: Metadata<'c>,
    pub inlined_at: Option<Metadata<'c>>,
}

/// The variables of one function that lie in memory.
#[derive(Default)]
pub(super) struct Watched<'c> {
    all: Vec<(Shown<'c>, Value<'c>, llvm::Type<'c>)>,
    /// The variable that each pointer points into.
    owners: FxHashMap<Id, usize>,
}

impl<'c> Watched<'c> {
    pub fn add(&mut self, body: &Body<'_, 'c>, pointer: Id, shown: Shown<'c>) {
        let source = body.source;
        let is_own = source
            .defining(pointer)
            .is_some_and(|it| matches!(it.op, Op::Variable | Op::FunctionParameter));
        let ty =
            source.pointee(source.type_of(pointer)).and_then(|ty| body.types.memory_type(ty).ok());
        if let Some((address, ty)) = body.values.get(pointer).zip(ty).filter(|_| is_own) {
            self.owners.insert(pointer, self.all.len());
            self.all.push((shown, address, ty));
        }
    }

    /// Shows what an instruction may have changed. Other work-items have run since a barrier began.
    pub fn follow(&mut self, body: &Body<'_, 'c>, instruction: Instruction, line: u32) {
        let mut used = body.source.operands(instruction).filter_map(Operand::id);
        let changed: Vec<_> = match instruction.op {
            Op::Load => return,
            Op::ControlBarrier => (0..self.all.len()).collect(),
            Op::Store => self.owners.get(&instruction.id(0)).copied().into_iter().collect(),
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain
            | Op::Bitcast => {
                let owner = used.find_map(|it| self.owners.get(&it).copied());
                return self.owners.extend(instruction.result.zip(owner));
            }
            _ => used.filter_map(|it| self.owners.get(&it).copied()).collect(),
        };
        for (shown, address, ty) in changed.into_iter().map(|it| self.all[it]) {
            if fits(body.out, ty) {
                shown.show(body, body.out.builder.load(ty, address), line);
            }
        }
    }
}

fn fits(out: &Output, ty: llvm::Type) -> bool {
    ty.is_sized() && out.module.layout().size(ty) <= MOST_BYTES
}

/// The size of a shader's variable as its debug information has it: with no gaps, and 32 bits for a `bool`.
fn packed_bytes(ty: llvm::Type) -> u64 {
    match ty.kind() {
        TypeKind::Struct => ty.members().map(packed_bytes).sum(),
        _ if ty.is_composite() => ty.member_count() * packed_bytes(ty.element()),
        TypeKind::Int { bits: 1 } => 4,
        _ => u64::from(ty.bits().unwrap_or(64) / 8),
    }
}

/// The same for a variable that has only a name, in a kernel or a shader.
fn shown_bytes(source: &Module, ty: TypeId) -> u64 {
    let whole = source.ty(ty);
    match (whole, whole.part(0).zip(whole.part_count())) {
        _ if source.is_kernel() => source.size_of(ty),
        (Type::Bool, _) => 4,
        (_, Some((part, count))) => count.saturating_mul(shown_bytes(source, part)),
        _ => source.size_of(ty),
    }
}

impl<'c> Shown<'c> {
    pub fn show(self, body: &Body<'_, 'c>, value: Value<'c>, line: u32) {
        let (out, is_packed) = (body.out, !body.source.is_kernel());
        let (b, context, layout) = (&out.builder, out.context, out.module.layout());
        let size = |ty| if is_packed { packed_bytes(ty) } else { layout.size(ty) };
        let (int, long) = (context.int(32), context.int(64));
        let ty = context.void().function(&[int, int, int, long], false);
        let function =
            out.module.function(SHOW).unwrap_or_else(|| out.declare(SHOW, ty, Effects::Memory));
        let mut pending = Vec::from_iter(fits(out, value.ty()).then_some((0, value)));
        while let Some((offset, part)) = pending.pop() {
            let own = part.ty();
            if own.is_composite() {
                let start = |at: u32| match own.kind() {
                    TypeKind::Struct if is_packed => {
                        own.members().take(at as usize).map(size).sum()
                    }
                    TypeKind::Struct => layout.member_offset(own, at),
                    _ => u64::from(at) * size(own.element()),
                };
                pending.extend(
                    (0..own.member_count() as u32)
                        .map(|at| (offset + start(at), b.extract(part, at))),
                );
                continue;
            }
            let bits = match own.bits() {
                _ if own.is_pointer() => b.cast(Opcode::PtrToInt, part, long),
                Some(bits @ ..=64) => b.resize_unsigned(b.bitcast(part, context.int(bits)), long),
                _ => continue,
            };
            let [whole, offset, bytes] =
                [size(value.ty()), offset, size(own)].map(|it| int.const_int(it));
            let call = out.call(ty, function, &[whole, offset, bytes, bits]);
            context.attach(call, SHOWN, self.variable);
            context.attach(call, "dbg", context.location((line, 0), self.scope, self.inlined_at));
        }
    }
}

/// A type of numbers, or a pointer to such, in LLVM's notation. It serves a variable that has only a name.
pub(super) fn type_text(source: &Module, ty: TypeId) -> Option<String> {
    let (name, bits) = (quoted(&spell(source, ty)), 8 * shown_bytes(source, ty));
    let basic = |encoding| {
        Some(format!(
            "!DIBasicType(name: {name}, size: {}, encoding: DW_ATE_{encoding})",
            bits.max(8)
        ))
    };
    match *source.ty(ty) {
        Type::Bool => basic("boolean"),
        Type::Int { signed, .. } => {
            basic(if signed || source.is_kernel() { "signed" } else { "unsigned" })
        }
        Type::Float { encoding: None, .. } => basic("float"),
        Type::Pointer { pointee, .. } => {
            // A pointer to a pointer could lead back to itself.
            let pointee = pointee.filter(|&it| source.storage(source.innermost(it)).is_none());
            let base = pointee.and_then(|it| type_text(source, it)).unwrap_or("null".into());
            Some(format!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {base}, size: 64)"))
        }
        ref whole @ (Type::Vector { .. } | Type::Matrix { .. } | Type::Array { .. }) => {
            Some(format!(
                "!DICompositeType(tag: DW_TAG_array_type, baseType: {}, size: {bits}, elements: !{{!DISubrange(count: {})}})",
                type_text(source, whole.part(0)?)?,
                whole.part_count()?
            ))
        }
        _ => None,
    }
}
