//! Types: of a value, of the memory that holds one, and as C names them.

use spirv::{Decoration, FPEncoding};

use crate::builtin::CType;
use crate::model::{Type, TypeId};
use crate::translate::Translator;
use crate::translate::memory::layout::{Rules, Stored};
use crate::{Error, Result, llvm};

/// Text repeats a type's name at each use. LLVM cuts the names of local values here too.
const MOST_NAME_BYTES: usize = 1024;

impl<'m, 'c> Translator<'m, 'c> {
    /// The type of a value.
    #[inline]
    pub fn ty(&mut self, id: TypeId) -> Result<llvm::Type<'c>> {
        self.types[id.index()].map_or_else(|| self.new_type(id), Ok)
    }

    #[cold]
    fn new_type(&mut self, id: TypeId) -> Result<llvm::Type<'c>> {
        let ty = self.make_type(id).map_err(|error| self.source.blame_id(id, error))?;
        self.types[id.index()] = Some(ty);
        Ok(ty)
    }

    /// The type of the memory that holds a value, where no layout is prescribed.
    pub fn memory_type(&mut self, ty: TypeId) -> Result<llvm::Type<'c>> {
        Ok(self.shape(Stored { ty, rules: Rules::Natural })?.ty)
    }

    fn make_type(&mut self, id: TypeId) -> Result<llvm::Type<'c>> {
        let (source, context) = (self.source, self.out.context);
        Ok(match *source.ty(id) {
            Type::Void => context.void(),
            Type::Bool => context.int(1),
            Type::Int { width, .. } => context.int(width),
            Type::Float { width, encoding: None } => context.float(width),
            Type::Float { encoding: Some(FPEncoding::BFloat16KHR), .. }
                if !self.out.is_native() =>
            {
                context.brain_float()
            }
            Type::Float { encoding: Some(encoding), .. } => {
                return Err(Error::unsupported(format_args!("the encoding {encoding:?}")));
            }
            Type::Vector { element, count } => self.ty(element)?.vector(count),
            Type::Matrix { column, count } => self.ty(column)?.array(count.into()),
            Type::Array { element, length, .. } => self.ty(element)?.array(length),
            Type::RuntimeArray { element } => self.ty(element)?.array(0),
            Type::Struct { ref members } => {
                let members = self.types_of(members)?;
                let structure = context.named_structure(self.struct_name(id, "structtype"));
                structure.set_fields(&members, source.has_decoration(id, Decoration::CPacked));
                structure
            }
            Type::Opaque { .. } => context.named_structure(self.struct_name(id, "")),
            Type::Pointer { storage, .. } => self.out.pointer(storage)?,
            Type::Function { result, ref parameters } => {
                self.ty(result)?.function(&self.types_of(parameters)?, false)
            }
            Type::Image(_)
            | Type::Sampler
            | Type::SampledImage { .. }
            | Type::VmeImage { .. }
            | Type::Pipe { .. }
            | Type::CooperativeMatrix { .. }
            | Type::Handle(_) => self.opaque_type(id)?,
        })
    }

    pub fn struct_name(&self, id: TypeId, unnamed: &'m str) -> &'m str {
        let name = match self.source.ty(id) {
            Type::Opaque { name } => name,
            _ => self.source.name(id).unwrap_or(unnamed),
        };
        &name[..name.floor_char_boundary(MOST_NAME_BYTES)]
    }

    fn types_of(&mut self, ids: &[TypeId]) -> Result<Vec<llvm::Type<'c>>> {
        ids.iter().map(|&id| self.ty(id)).collect()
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
            _ => self.opaque_c_type(self.opaque(id))?,
        })
    }
}
