//! Decodes and checks type declarations.

use rustc_hash::FxHashMap;
use spirv::{AccessQualifier, Dim, FPEncoding, ImageFormat, Op, StorageClass};

use super::body::continued;
use super::{check_form, known};
use crate::model::{Definition, Id, Image, Instruction, Module, Quirk, Type, TypeId, TypeRecord};
use crate::{Error, Limits, Result};

pub(crate) const MOST_INTEGER_BITS: u32 = 1 << 16;
/// What Vulkan promises of its long vectors. OpenCL has 16.
pub(crate) const MOST_COMPONENTS: u32 = 1024;

#[derive(Default)]
pub(super) struct TypeReader {
    /// The first type of each class of interchangeable types, by its [`class_key`].
    classes: FxHashMap<Type, TypeId>,
    nesting: FxHashMap<TypeId, Nesting>,
}

#[derive(Clone, Copy, Default)]
struct Nesting {
    /// The levels of types in it. A pointer to a struct counts as a leaf, so the count is finite.
    depth: u64,
    /// Whether it reaches a pointer that is only declared forward, with no struct between. Such a
    /// type could contain itself.
    open: bool,
}

impl TypeReader {
    pub fn takes(op: Op) -> bool {
        op.is_type() || is_vendor_type(op)
    }

    pub fn read(&mut self, module: &mut Module, offset: u32) -> Result<()> {
        let instruction = module.instruction_at(offset);
        match instruction.op {
            Op::TypeStructContinuedINTEL => return Ok(()),
            Op::TypeForwardPointer => return self.declare_forward(module, instruction.id(0)),
            _ => {}
        }
        let id = TypeId(instruction.result_id().0);
        let ty = decode(module, instruction)?;
        let nesting = self.nesting_of(module, &ty);
        Limits::check("the depth of a type", nesting.depth, module.limits.nesting_depth)?;
        if module.as_type(id.into()).is_none() {
            self.add(module, id, ty)?;
        } else if nesting.open {
            return Err(Error::invalid("a pointer that is declared forward must lead to a struct"));
        }
        self.nesting.insert(id, nesting);
        Ok(())
    }

    /// Adds a pointer type ahead of its definition, where its pointee is checked.
    fn declare_forward(&mut self, module: &mut Module, id: Id) -> Result<()> {
        let is_pointer = |pointer: &Instruction| {
            matches!(pointer.op, Op::TypePointer | Op::TypeUntypedPointerKHR)
        };
        let pointer = module
            .defining(id)
            .filter(is_pointer)
            .ok_or_else(|| module.unexpected(id, "a pointer type"))?;
        if module.as_type(id).is_some() {
            return Ok(());
        }
        check_form(module, pointer)?;
        let storage = storage(module, pointer)?;
        let pointee = pointer.optional(1).map(TypeId);
        self.nesting.insert(TypeId(id.0), Nesting { depth: 1, open: true });
        self.add(module, TypeId(id.0), Type::Pointer { storage, pointee })
    }

    fn add(&mut self, module: &mut Module, id: TypeId, ty: Type) -> Result<()> {
        let layout = module.compute_layout(id, &ty);
        let size = layout.map_or(0, |layout| layout.size);
        Limits::check("the size of a type in bytes", size, module.limits.type_bytes)?;
        let parts_of = |part| module.type_record(part).parts;
        let inner = match (&ty, ty.part(0)) {
            (Type::Struct { members }, _) => {
                members.iter().copied().map(parts_of).fold(0, u64::saturating_add)
            }
            (_, Some(element)) => parts_of(element).saturating_mul(ty.part_count().unwrap_or(1)),
            _ => 0,
        };
        let has_like_members = matches!(&ty, Type::Struct { members }
            if members.iter().all(|&member| module.same_type(member, members[0])));
        let class = class_key(module, &ty).map_or(id, |key| *self.classes.entry(key).or_insert(id));
        module.ids[id.index()].definition = Definition::Type(module.types.len() as u32);
        let parts = inner.saturating_add(1);
        module.types.push(TypeRecord { id, ty, class, layout, parts, has_like_members });
        Ok(())
    }

    fn nesting_of(&self, module: &Module, ty: &Type) -> Nesting {
        let inner: Vec<TypeId> = match *ty {
            Type::Pointer { pointee: Some(pointee), .. } => match module.ty(pointee) {
                Type::Struct { .. } => Vec::new(),
                _ => vec![pointee],
            },
            Type::Struct { ref members } => members.to_vec(),
            Type::Function { result, ref parameters } => {
                parameters.iter().copied().chain([result]).collect()
            }
            _ => ty.part(0).into_iter().collect(),
        };
        let inner = inner.iter().map(|part| self.nesting[part]);
        Nesting {
            depth: 1 + inner.clone().map(|part| part.depth).max().unwrap_or(0),
            open: !matches!(ty, Type::Struct { .. }) && inner.clone().any(|part| part.open),
        }
    }
}

/// The types of Intel's motion estimation, which the grammar does not class as types.
fn is_vendor_type(op: Op) -> bool {
    (Op::TypeVmeImageINTEL as u32..=Op::TypeAvcSicResultINTEL as u32).contains(&(op as u32))
}

/// The type without what [`Module::same_type`] ignores, so that interchangeable types have equal keys.
/// A struct has no key, since it is the same only as itself.
fn class_key(module: &Module, ty: &Type) -> Option<Type> {
    let class = |part| module.type_record(part).class;
    Some(match *ty {
        Type::Struct { .. } | Type::Opaque { .. } => return None,
        Type::Int { width, .. } if module.allows(Quirk::MixedSignedness) => {
            Type::Int { width, signed: false }
        }
        Type::Vector { element, count } => Type::Vector { element: class(element), count },
        Type::Matrix { column, count } => Type::Matrix { column: class(column), count },
        Type::Array { element, length, .. } => {
            Type::Array { element: class(element), length, length_id: Id(0) }
        }
        Type::RuntimeArray { element } => Type::RuntimeArray { element: class(element) },
        Type::Pointer { storage, .. } if module.allows(Quirk::GuessedPointees) => {
            Type::Pointer { storage, pointee: None }
        }
        Type::SampledImage { image } => Type::SampledImage { image: class(image) },
        Type::VmeImage { image } => Type::VmeImage { image: class(image) },
        Type::Function { result, ref parameters } => Type::Function {
            result: class(result),
            parameters: parameters.iter().copied().map(class).collect(),
        },
        _ => ty.clone(),
    })
}

fn decode(module: &Module, instruction: Instruction) -> Result<Type> {
    let data = |id| data_type(module, id);
    let number = |index| module.expect_constant_u32(instruction.id(index));
    let image_type =
        || part(module, instruction.id(0), "an image type", |ty| matches!(ty, Type::Image(_)));
    Ok(match instruction.op {
        Op::TypeVoid => Type::Void,
        Op::TypeBool => Type::Bool,
        Op::TypeInt => {
            let width = size("the width of an integer", instruction.word(0), 1, MOST_INTEGER_BITS)?;
            Type::Int { width, signed: instruction.word(1) != 0 }
        }
        Op::TypeFloat => float(instruction)?,
        Op::TypeVector => vector(module, instruction.id(0), instruction.word(1))?,
        Op::TypeVectorIdEXT => vector(module, instruction.id(0), number(1)?)?,
        Op::TypeMatrix => matrix(module, instruction)?,
        Op::TypeArray => {
            let length_id = instruction.id(1);
            Type::Array {
                element: data(instruction.id(0))?,
                length: array_length(module, length_id)?,
                length_id,
            }
        }
        Op::TypeRuntimeArray => Type::RuntimeArray { element: data(instruction.id(0))? },
        Op::TypeStruct => structure(module, instruction)?,
        Op::TypeOpaque => Type::Opaque { name: instruction.string(0).0.into() },
        Op::TypePointer | Op::TypeUntypedPointerKHR => Type::Pointer {
            storage: storage(module, instruction)?,
            pointee: instruction.optional(1).map(|id| module.expect_type(Id(id))).transpose()?,
        },
        Op::TypeFunction => Type::Function {
            result: part(module, instruction.id(0), "a type of data", |ty| {
                !matches!(ty, Type::Function { .. } | Type::Opaque { .. })
            })?,
            parameters: instruction.ids(1).map(data).collect::<Result<_>>()?,
        },
        Op::TypeImage => {
            let is_texel =
                |ty: &Type| matches!(ty, Type::Void | Type::Int { .. } | Type::Float { .. });
            Type::Image(image(
                instruction,
                part(module, instruction.id(0), "a number type or void", is_texel)?,
            )?)
        }
        Op::TypeSampler => Type::Sampler,
        Op::TypeSampledImage => Type::SampledImage { image: image_type()? },
        Op::TypeVmeImageINTEL => Type::VmeImage { image: image_type()? },
        Op::TypePipe => {
            Type::Pipe { access: known(AccessQualifier::from_u32(instruction.word(0))) }
        }
        Op::TypeCooperativeMatrixKHR => Type::CooperativeMatrix {
            element: part(module, instruction.id(0), "a number type", |ty| {
                matches!(ty, Type::Int { .. } | Type::Float { .. })
            })?,
            scope: number(1)?,
            rows: number(2)?,
            columns: number(3)?,
            usage: number(4)?,
        },
        op if instruction.operands.is_empty() || op == Op::TypeBufferSurfaceINTEL => {
            Type::Handle(op)
        }
        _ => return Err(Error::unsupported("this type")),
    })
}

/// A type that another is made of.
fn part(module: &Module, id: Id, expected: &str, accepts: fn(&Type) -> bool) -> Result<TypeId> {
    let ty = module.as_type(id).filter(|&ty| accepts(module.ty(ty)));
    ty.ok_or_else(|| module.unexpected(id, expected))
}

fn data_type(module: &Module, id: Id) -> Result<TypeId> {
    let is_data =
        |ty: &Type| !matches!(ty, Type::Void | Type::Function { .. } | Type::Opaque { .. });
    part(module, id, "a type of data", is_data)
}

fn vector(module: &Module, element: Id, components: u32) -> Result<Type> {
    let is_scalar = |ty: &Type| {
        matches!(ty, Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Pointer { .. })
    };
    let element = part(module, element, "a scalar type", is_scalar)?;
    let least = if module.allows(Quirk::OneComponentVectors) { 1 } else { 2 };
    let count = size("the number of components", components, least, MOST_COMPONENTS)?;
    Ok(Type::Vector { element, count })
}

fn matrix(module: &Module, instruction: Instruction) -> Result<Type> {
    let is_column = |ty: &Type| matches!(ty, Type::Vector { count: 2..=4, .. });
    let column = part(module, instruction.id(0), "a vector type", is_column)?;
    let element = module.components(column).0.into();
    part(module, element, "a float type", |ty| matches!(ty, Type::Float { .. }))?;
    Ok(Type::Matrix { column, count: count("the number of columns", instruction.word(1), 2, 4)? })
}

fn structure(module: &Module, instruction: Instruction) -> Result<Type> {
    let more = continued(module, instruction.offset, Op::TypeStructContinuedINTEL);
    let members = instruction.ids(0).chain(more).map(|id| data_type(module, id));
    let members: Box<[_]> = members.collect::<Result<_>>()?;
    match members.iter().rev().skip(1).find(|&&ty| module.layout(ty).is_none()) {
        Some(&ty) => {
            Err(module.unexpected(ty.into(), "a type with a size, since it is not the last member"))
        }
        None => Ok(Type::Struct { members }),
    }
}

/// Checks a count that SPIR-V does not bound from above. One that is too large is valid, so it is
/// reported as past our limit.
fn size(what: &str, size: u32, least: u32, limit: u32) -> Result<u32> {
    Limits::check(what, size.into(), limit.into())?;
    count(what, size, least, limit)
}

fn count(what: &str, count: u32, least: u32, most: u32) -> Result<u32> {
    if !(least..=most).contains(&count) {
        return Err(Error::invalid(format_args!("{what} is {count}, expected {least} to {most}")));
    }
    Ok(count)
}

/// A kernel's memory has the natural layout, so it cannot have the classes that need an explicit one.
fn storage(module: &Module, pointer: Instruction) -> Result<StorageClass> {
    use StorageClass::*;
    match known(StorageClass::from_u32(pointer.word(0))) {
        storage @ (Uniform
        | StorageBuffer
        | PushConstant
        | PhysicalStorageBuffer
        | ShaderRecordBufferKHR)
            if module.is_kernel() =>
        {
            Err(Error::invalid(format_args!("a kernel cannot use the storage class {storage:?}")))
        }
        CodeSectionINTEL if module.allows(Quirk::MixedFunctionPointerClasses) => Ok(Function),
        storage => Ok(storage),
    }
}

fn float(instruction: Instruction) -> Result<Type> {
    let (width, encoding) = (
        instruction.word(0),
        instruction.optional(1).map(|word| known(FPEncoding::from_u32(word))),
    );
    match (width, encoding) {
        (16 | 32 | 64, None) | (16, Some(FPEncoding::BFloat16KHR)) => {
            Ok(Type::Float { width, encoding })
        }
        (_, None) => Err(Error::unsupported(format_args!("a float of {width} bits"))),
        (_, Some(encoding)) => {
            Err(Error::unsupported(format_args!("a {encoding:?} float of {width} bits")))
        }
    }
}

fn array_length(module: &Module, id: Id) -> Result<u64> {
    let length =
        module.constant_u64(id).ok_or_else(|| module.unexpected(id, "an integer constant"))?;
    match *module.value_type(id) {
        Type::Int { width: width @ ..=64, signed: true } if length >> (width - 1) != 0 => {
            Err(Error::invalid(format_args!("the length {id} is negative")))
        }
        _ if length == 0 && !module.allows(Quirk::EmptyArrays) => {
            Err(Error::invalid(format_args!("the length {id} is 0")))
        }
        _ => Ok(length),
    }
}

fn image(instruction: Instruction, sampled_type: TypeId) -> Result<Image> {
    Ok(Image {
        sampled_type,
        dim: known(Dim::from_u32(instruction.word(1))),
        depth: count("Depth", instruction.word(2), 0, 2)?,
        arrayed: count("Arrayed", instruction.word(3), 0, 1)? == 1,
        multisampled: count("MS", instruction.word(4), 0, 1)? == 1,
        sampled: count("Sampled", instruction.word(5), 0, 2)?,
        format: known(ImageFormat::from_u32(instruction.word(6))),
        access: instruction.optional(7).map(|word| known(AccessQualifier::from_u32(word))),
    })
}
