//! Types: of LLVM's own, and of a value, where a pointer's depends on what it stands for.

use rspirv::dr::Operand;
use spirv::{
    AccessQualifier, Capability, Decoration, Dim, FPEncoding, ImageFormat, Op, StorageClass, Word,
};

use super::{Section, Writer};
use crate::llvm::{Type, TypeKind, Value};
use crate::write::referents::{Member, Referent};
use crate::write::target::{is_legal_width, storage_of};
use crate::{Error, Result};

impl<'c> Writer<'_, 'c> {
    /// A pointer within it points at bytes.
    pub(super) fn ty(&mut self, ty: Type<'c>) -> Result<Word> {
        if let Some(&known) = self.types.get(&ty) {
            return Ok(known);
        }
        let id = self.new_type(ty)?;
        self.types.insert(ty, id);
        Ok(id)
    }

    /// The type of a value that stands for `referent` if it is a pointer.
    pub(super) fn type_for(
        &mut self,
        ty: Type<'c>,
        referent: impl FnOnce() -> Referent<'c>,
    ) -> Result<Word> {
        match ty.kind() {
            TypeKind::Pointer { .. } => match referent() {
                Referent::Handle(handle) => self.ty(handle),
                referent => {
                    let pointee = self.pointee(referent)?;
                    self.pointer(storage_of(ty)?, pointee)
                }
            },
            _ if ty.bits() == Some(16)
                && ty.scalar().is_float()
                && !ty.scalar().is_brain_float() =>
            {
                self.needs.capability(Capability::Float16)?;
                self.ty(ty)
            }
            _ => self.ty(ty),
        }
    }

    pub(super) fn type_of(&mut self, value: Value<'c>) -> Result<Word> {
        let legal = self.legal;
        self.type_for(value.ty(), || legal.referents.of(value))
    }

    pub(super) fn type_of_member(&mut self, ty: Type<'c>, member: Member<'c>) -> Result<Word> {
        let legal = self.legal;
        self.type_for(ty, || legal.referents.of_member(member))
    }

    /// What a pointer that is no handle points at.
    pub(super) fn pointee(&mut self, referent: Referent<'c>) -> Result<Word> {
        match referent {
            Referent::Slot(variable) => {
                self.type_of_member(variable.allocated_type(), Member::Contents(variable))
            }
            Referent::Data(ty) => self.ty(ty),
            Referent::Handle(_) => Err(used_as_both()),
        }
    }

    pub(super) fn pointer(&mut self, storage: StorageClass, pointee: Word) -> Result<Word> {
        if storage == StorageClass::Generic {
            self.needs.capability(Capability::GenericPointer)?;
        }
        self.declare(Op::TypePointer, None, &[storage as Word, pointee])
    }

    pub(super) fn function_type(&mut self, function: Value<'c>) -> Result<Word> {
        let mut types = vec![self.result_type(function)?];
        for parameter in function.parameters() {
            types.push(self.type_of(parameter)?);
        }
        self.declare(Op::TypeFunction, None, &types)
    }

    pub(super) fn result_type(&mut self, function: Value<'c>) -> Result<Word> {
        self.type_of_member(function.value_type().result(), Member::Result(function))
    }

    fn new_type(&mut self, ty: Type<'c>) -> Result<Word> {
        use Capability::{BFloat16TypeKHR, Float16Buffer, Float64, Int8, Int16, Int64, Vector16};
        let (op, operands, capability) = match ty.kind() {
            TypeKind::Void => (Op::TypeVoid, vec![], None),
            TypeKind::Int { bits: 1 } => (Op::TypeBool, vec![], None),
            // Only a `target(…)` type can still hold one.
            TypeKind::Int { bits } if !is_legal_width(bits) => {
                return Err(Error::unsupported(format_args!("the type {ty:?} within another")));
            }
            TypeKind::Int { bits } => {
                let capability =
                    [(8, Int8), (16, Int16), (64, Int64)].into_iter().find(|row| row.0 == bits);
                (Op::TypeInt, vec![bits, 0], capability.map(|row| row.1))
            }
            // Legalising has left nothing that computes with it, so its bits will do.
            TypeKind::Float { bits }
                if ty.is_brain_float() && !self.needs.options.allows(BFloat16TypeKHR) =>
            {
                return self.ty(self.context.int(bits));
            }
            TypeKind::Float { bits } if ty.is_brain_float() => {
                (Op::TypeFloat, vec![bits, FPEncoding::BFloat16KHR as Word], Some(BFloat16TypeKHR))
            }
            TypeKind::Float { bits: 16 } => (Op::TypeFloat, vec![16], Some(Float16Buffer)),
            TypeKind::Float { bits } => {
                (Op::TypeFloat, vec![bits], (bits == 64).then_some(Float64))
            }
            TypeKind::Vector { length } => (
                Op::TypeVector,
                vec![self.ty(ty.element())?, length],
                (length > 4).then_some(Vector16),
            ),
            // Only a value can have this type, and it holds as little.
            TypeKind::Array { length: 0 } => return self.ty(self.context.structure(&[], false)),
            TypeKind::Array { length } => {
                let bits = if length > i32::MAX as u64 { 64 } else { 32 };
                let element = self.ty(ty.element())?;
                (
                    Op::TypeArray,
                    vec![element, self.constant(self.context.int(bits).const_int(length))?],
                    None,
                )
            }
            TypeKind::Pointer { .. } => {
                let byte = self.ty(self.context.int(8))?;
                return self.pointer(storage_of(ty)?, byte);
            }
            TypeKind::Struct => return self.structure(ty),
            TypeKind::Function | TypeKind::Other => return self.handle(ty),
        };
        self.needs.any_of(capability.as_slice())?;
        self.declare(op, None, &operands)
    }

    /// Two structs with the same members are two types.
    fn structure(&mut self, ty: Type<'c>) -> Result<Word> {
        let members: Vec<_> = ty.members().map(|member| self.ty(member)).collect::<Result<_>>()?;
        let id = self.out.id();
        self.write(Section::Globals, Op::TypeStruct, &[vec![id], members].concat())?;
        self.out.name(id, &ty.struct_name().unwrap_or_default())?;
        if ty.is_packed() {
            self.decorate(id, Decoration::CPacked, &[])?;
        }
        Ok(id)
    }

    /// A `target("spirv.NAME", …)` has the name of its instruction, and that one's operands.
    fn handle(&mut self, ty: Type<'c>) -> Result<Word> {
        let refusal = || Error::unsupported(format_args!("the type {ty:?}"));
        let handle = ty.as_target_type().ok_or_else(refusal)?;
        let name = handle.name.trim_start_matches("spirv.").trim_start_matches("Signed");
        let opname = format!("Type{name}");
        let entry = rspirv::grammar::INSTRUCTION_TABLE.iter().find(|entry| entry.opname == opname);
        let entry = entry.ok_or_else(refusal)?;
        let operands = match (entry.opcode, &handle.types[..], &handle.integers[..]) {
            (Op::TypeImage, &[texel], numbers) => {
                self.image(texel, numbers)?.ok_or_else(refusal)?
            }
            (Op::TypeSampledImage | Op::TypeVmeImageINTEL, types, numbers) => {
                vec![self.ty(self.context.target_type("spirv.Image", types, numbers))?]
            }
            (Op::TypePipe, [], &[access]) if AccessQualifier::from_u32(access).is_some() => {
                vec![access]
            }
            (Op::TypeCooperativeMatrixKHR, &[component], numbers @ [_, _, _, _]) => {
                if component.is_brain_float() {
                    self.needs.capability(Capability::BFloat16CooperativeMatrixKHR)?;
                }
                let mut operands = vec![self.ty(component)?];
                for &number in numbers {
                    operands.push(self.word(number)?);
                }
                operands
            }
            (Op::TypeVoid | Op::TypeBool, ..) => return Err(refusal()),
            // Its one operand is its result.
            (_, [], []) if entry.operands.len() == 1 => Vec::new(),
            _ => return Err(refusal()),
        };
        if entry.opcode == Op::TypeSampler {
            self.needs.capability(Capability::ImageBasic)?;
        }
        let id = self.declare(entry.opcode, None, &operands)?;
        self.handle_types.insert(id, entry.opcode);
        Ok(id)
    }

    /// The operands of an `OpTypeImage`, if these numbers are such.
    fn image(&mut self, texel: Type<'c>, numbers: &[u32]) -> Result<Option<Vec<Word>>> {
        let &[dim, 0..=2, 0..=1, 0..=1, 0..=2, format, ref access @ ..] = numbers else {
            return Ok(None);
        };
        let (Some(dim), Some(format), [] | [0..=2]) =
            (Dim::from_u32(dim), ImageFormat::from_u32(format), access)
        else {
            return Ok(None);
        };
        self.needs.capability(Capability::ImageBasic)?;
        self.needs.enumerant(Operand::Dim(dim))?;
        self.needs.enumerant(Operand::ImageFormat(format))?;
        if access == [AccessQualifier::ReadWrite as Word] {
            self.needs.capability(Capability::ImageReadWrite)?;
        }
        // Texels of 64-bit integers are only for shaders.
        let is_number =
            texel.is_void() || texel.is_float() || texel.is_int() && texel.bits() < Some(64);
        Ok(if is_number { Some([&[self.ty(texel)?], numbers].concat()) } else { None })
    }
}

pub(super) fn used_as_both() -> Error {
    Error::unsupported(
        "using one pointer as an image, a sampler or the like, and as something else too,",
    )
}
