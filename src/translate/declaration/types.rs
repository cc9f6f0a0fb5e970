//! Types: of a value, of the memory that holds one, and as C names them.

use std::cell::Cell;

use spirv::{Decoration, FPEncoding};

use super::opaque::Opaque;
use crate::builtin::CType;
use crate::llvm;
use crate::model::{Module, Type, TypeId};
use crate::translate::Output;
use crate::translate::instruction::cooperative;
use crate::translate::memory::layout::{Layouts, Rules, Stored};
use crate::{Error, Result};

/// The text of the IR repeats a type's name at each use, so a long one is cut. LLVM cuts the names of
/// local values to the same length.
const MOST_NAME_BYTES: usize = 1024;

/// Makes each type on its first use. It is only a cache, so the other parts share it.
pub struct Types<'a, 'c> {
    pub source: &'a Module,
    pub out: &'a Output<'c>,
    /// The type of a value, by the type's id.
    known: Vec<Cell<Option<llvm::Type<'c>>>>,
    pub layouts: Layouts<'c>,
}

impl<'a, 'c> Types<'a, 'c> {
    pub fn new(source: &'a Module, out: &'a Output<'c>) -> Self {
        Self {
            source,
            out,
            known: vec![Cell::new(None); source.id_count()],
            layouts: Layouts::new(source),
        }
    }

    /// The type of a value.
    #[inline]
    pub fn get(&self, id: TypeId) -> Result<llvm::Type<'c>> {
        match self.known[id.index()].get() {
            Some(ty) => Ok(ty),
            None => self.add(id),
        }
    }

    #[cold]
    fn add(&self, id: TypeId) -> Result<llvm::Type<'c>> {
        let ty = self.make(id).map_err(|error| self.source.blame_id(id, error))?;
        self.known[id.index()].set(Some(ty));
        Ok(ty)
    }

    /// The type of the memory that holds a value, where no layout is prescribed.
    pub fn memory_type(&self, ty: TypeId) -> Result<llvm::Type<'c>> {
        Ok(self.memory_layout(Stored { ty, rules: Rules::Natural })?.ty)
    }

    fn make(&self, id: TypeId) -> Result<llvm::Type<'c>> {
        let (source, context) = (self.source, self.out.context);
        Ok(match *source.ty(id) {
            Type::Void => context.void(),
            Type::Bool => context.int(1),
            Type::Int { width, .. } => context.int(width),
            Type::Float { width, encoding: None } => context.float(width),
            Type::Float { encoding: Some(FPEncoding::BFloat16KHR), .. }
                if !self.out.mode.is_native() =>
            {
                context.brain_float()
            }
            Type::Float { encoding: Some(encoding), .. } => {
                return Err(Error::unsupported(format_args!("the encoding {encoding:?}")));
            }
            Type::Vector { element, count } => self.get(element)?.vector(count),
            Type::Matrix { column, count } => self.get(column)?.array(count.into()),
            Type::Array { element, length, .. } => self.get(element)?.array(length),
            Type::RuntimeArray { element } => self.get(element)?.array(0),
            Type::Struct { ref members } => {
                let members = self.get_all(members)?;
                let structure = context.named_structure(self.struct_name(id, "structtype"));
                structure.set_fields(&members, source.has_decoration(id, Decoration::CPacked));
                structure
            }
            Type::Opaque { .. } => context.named_structure(self.struct_name(id, "")),
            Type::Pointer { storage, .. } => self.out.pointer(storage)?,
            Type::Function { result, ref parameters } => {
                self.get(result)?.function(&self.get_all(parameters)?, false)
            }
            Type::CooperativeMatrix { element, .. } if self.out.mode.is_native() => {
                cooperative::lanes::llvm_type(self, id, element)?
            }
            Type::Image(_)
            | Type::Sampler
            | Type::SampledImage { .. }
            | Type::VmeImage { .. }
            | Type::Pipe { .. }
            | Type::CooperativeMatrix { .. }
            | Type::Handle(_) => self.opaque(id).llvm_type(self)?,
        })
    }

    fn opaque(&self, id: TypeId) -> Opaque {
        Opaque::of(self.source, id).expect("every other type is told apart before")
    }

    pub fn struct_name(&self, id: TypeId, unnamed: &'a str) -> &'a str {
        let name = match self.source.ty(id) {
            Type::Opaque { name } => name,
            _ => self.source.name(id).unwrap_or(unnamed),
        };
        &name[..name.floor_char_boundary(MOST_NAME_BYTES)]
    }

    fn get_all(&self, ids: &[TypeId]) -> Result<Vec<llvm::Type<'c>>> {
        ids.iter().map(|&id| self.get(id)).collect()
    }

    /// The type that a mangled name gives a value, with every integer signed.
    pub fn c_type(&self, id: TypeId) -> Result<CType> {
        Ok(match *self.source.ty(id) {
            Type::Void => CType::Void,
            Type::Bool => CType::Bool,
            Type::Int { width, .. } => CType::Int { bits: width, signed: true },
            Type::Float { width, encoding: None } => CType::Float { bits: width },
            Type::Float { .. } => CType::BrainFloat,
            Type::Vector { element, count } => self.c_type(element)?.with_length(Some(count)),
            Type::Matrix { column: element, .. }
            | Type::Array { element, .. }
            | Type::RuntimeArray { element } => self.c_type(element)?.pointer_in(0),
            Type::Struct { .. } => {
                let name = self.struct_name(id, "structtype");
                CType::named(name.strip_prefix("struct.").unwrap_or(name))
            }
            Type::Opaque { .. } => CType::named(self.struct_name(id, "")),
            Type::Pointer { storage, pointee } => {
                let pointee = pointee.map_or(Ok(CType::CHAR), |pointee| self.c_type(pointee))?;
                pointee.pointer_in(self.out.space(storage)?)
            }
            Type::Function { .. } => CType::Block,
            _ => self.opaque(id).c_type(self)?,
        })
    }
}
