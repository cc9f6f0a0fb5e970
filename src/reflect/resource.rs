//! Describes a shader's descriptors and push constants, and the structs in them.

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, Dim, Op, StorageClass};

use super::name;
use crate::model::{Image, Module, Type, TypeId, Variable, spell};

/// A descriptor, an array of descriptors or a block of push constants.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resource {
    /// The name of its variable, or else that of its block.
    pub name: Option<String>,
    /// What must be bound to it.
    pub kind: ResourceKind,
    /// Such as `sampler2D[4]`, or the name of a block.
    pub ty: String,
    /// Its descriptor set.
    pub set: Option<u32>,
    /// Its binding within the set.
    pub binding: Option<u32>,
    /// The number of descriptors, or `None` for an array of no fixed length.
    pub count: Option<u64>,
    /// Whether the shader declares that it does not write to it.
    pub read_only: bool,
    /// Its block, as an index into [`Reflection::structs`](super::Reflection::structs).
    pub structure: Option<usize>,
}

/// Vulkan's types of descriptor, and the other ways to pass data to a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// GLSL's `uniform` block.
    UniformBuffer,
    /// GLSL's `buffer` block.
    StorageBuffer,
    /// GLSL's `sampler`.
    Sampler,
    /// GLSL's `texture2D` and its kin.
    SampledImage,
    /// GLSL's `sampler2D` and its kin.
    CombinedImageSampler,
    /// GLSL's `image2D` and its kin.
    StorageImage,
    /// GLSL's `textureBuffer` and `samplerBuffer`.
    UniformTexelBuffer,
    /// GLSL's `imageBuffer`.
    StorageTexelBuffer,
    /// GLSL's `subpassInput`.
    InputAttachment,
    /// A scene for ray tracing.
    AccelerationStructure,
    /// A block of push constants.
    PushConstants,
    /// The block in a ray-tracing shader's record.
    ShaderRecord,
    /// One of OpenGL's atomic counters.
    AtomicCounter,
    /// One of OpenGL's uniforms outside a block.
    Uniform,
}

/// A block, or a struct within one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Struct {
    /// Its name in the source, or else its id.
    pub name: String,
    /// Where its last member ends. An array of no fixed length counts as empty.
    pub bytes: u64,
    /// In the order of their declaration.
    pub members: Vec<Member>,
}

/// A member of a [`Struct`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Member {
    /// Its name in the source.
    pub name: Option<String>,
    /// Such as `mat4[2]`.
    pub ty: String,
    /// In bytes, from the start of its struct.
    pub offset: Option<u32>,
    /// The distance between the elements of an array, in bytes.
    pub array_stride: Option<u32>,
    /// The distance between the columns of a matrix, or its rows, in bytes.
    pub matrix_stride: Option<u32>,
    /// Whether a matrix is stored by rows.
    pub row_major: bool,
    /// Its location, in a block of inputs or outputs.
    pub location: Option<u32>,
    /// The built-in that it is, such as `Position`.
    pub built_in: Option<BuiltIn>,
    /// Its struct, or that of its elements or pointee, as an index into [`Reflection::structs`](super::Reflection::structs).
    pub structure: Option<usize>,
}

/// Numbers the structs that are mentioned. Each is described once, since they can nest and recur.
pub(super) struct Structs<'m> {
    module: &'m Module,
    types: Vec<TypeId>,
    indices: FxHashMap<TypeId, usize>,
}

impl<'m> Structs<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, types: Vec::new(), indices: FxHashMap::default() }
    }

    /// The index of the struct that `ty` is, or is an array of, or points at.
    pub fn index(&mut self, ty: TypeId) -> Option<usize> {
        let element = self.module.innermost(ty);
        let ty = self.module.pointee(element).unwrap_or(element);
        if !matches!(self.module.ty(ty), Type::Struct { .. }) {
            return None;
        }
        let index = self.indices.entry(ty).or_insert_with(|| {
            self.types.push(ty);
            self.types.len() - 1
        });
        Some(*index)
    }

    /// Describing a struct's members numbers the structs in them, so the list grows as it is read.
    pub fn finish(mut self) -> Vec<Struct> {
        let (module, mut structs) = (self.module, Vec::new());
        while let Some(&ty) = self.types.get(structs.len()) {
            let members = module
                .members(ty)
                .iter()
                .zip(0..)
                .map(|(&part, index)| self.member(ty, index, part))
                .collect();
            structs.push(Struct {
                name: spell(module, ty),
                bytes: module.declared_size(ty),
                members,
            });
        }
        structs
    }

    fn member(&mut self, whole: TypeId, index: u32, ty: TypeId) -> Member {
        let module = self.module;
        let value = |kind| module.member_decoration_value(whole, index, kind);
        Member {
            name: module.member_name(whole, index).map(str::to_owned),
            ty: spell(module, ty),
            offset: value(Decoration::Offset),
            array_stride: module
                .decoration_value(ty, Decoration::ArrayStride)
                .filter(|_| module.storage(ty).is_none()),
            matrix_stride: value(Decoration::MatrixStride),
            row_major: module.member_decoration(whole, index, Decoration::RowMajor).is_some(),
            location: value(Decoration::Location),
            built_in: value(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
            structure: self.index(ty),
        }
    }
}

/// How many elements an array of any dimensions has, if that is fixed. Any other type is one.
fn element_count(module: &Module, mut ty: TypeId) -> Option<u64> {
    let mut count = Some(1u64);
    while let array @ (&Type::Array { element, .. } | &Type::RuntimeArray { element }) =
        module.ty(ty)
    {
        count = count.zip(array.part_count()).map(|(outer, inner)| outer.saturating_mul(inner));
        ty = element;
    }
    count
}

pub(super) fn all(module: &Module, structs: &mut Structs) -> Vec<Resource> {
    if module.is_kernel() {
        return Vec::new();
    }
    let mut resources: Vec<_> = module
        .variables
        .iter()
        .filter_map(|variable| describe(module, variable, structs))
        .collect();
    resources.sort_by_key(|resource| (resource.binding.is_none(), resource.set, resource.binding));
    resources
}

fn describe(module: &Module, variable: &Variable, structs: &mut Structs) -> Option<Resource> {
    let (id, ty) = (variable.id, variable.contents.unwrap_or(module.type_of(variable.id)));
    let (element, count) = (module.innermost(ty), element_count(module, ty));
    let kind = kind(module, variable.storage, element)?;

    Some(Resource {
        name: name(module, id).or_else(|| name(module, element)),
        kind,
        ty: spell(module, ty),
        set: module.decoration_value(id, Decoration::DescriptorSet),
        binding: module.decoration_value(id, Decoration::Binding),
        count,
        read_only: module.is_read_only(variable),
        structure: structs.index(ty),
    })
}

fn kind(module: &Module, storage: StorageClass, element: TypeId) -> Option<ResourceKind> {
    use ResourceKind as Kind;
    Some(match storage {
        StorageClass::Uniform if module.has_decoration(element, Decoration::BufferBlock) => {
            Kind::StorageBuffer
        }
        StorageClass::Uniform => Kind::UniformBuffer,
        StorageClass::StorageBuffer => Kind::StorageBuffer,
        StorageClass::PushConstant => Kind::PushConstants,
        StorageClass::ShaderRecordBufferKHR => Kind::ShaderRecord,
        StorageClass::AtomicCounter => Kind::AtomicCounter,
        StorageClass::UniformConstant => match *module.ty(element) {
            Type::Sampler => Kind::Sampler,
            Type::SampledImage { image } => match module.ty(image) {
                Type::Image(Image { dim: Dim::DimBuffer, .. }) => Kind::UniformTexelBuffer,
                _ => Kind::CombinedImageSampler,
            },
            Type::Image(Image { dim: Dim::DimSubpassData, .. }) => Kind::InputAttachment,
            Type::Image(Image { dim: Dim::DimBuffer, sampled: 2, .. }) => Kind::StorageTexelBuffer,
            Type::Image(Image { dim: Dim::DimBuffer, .. }) => Kind::UniformTexelBuffer,
            Type::Image(Image { sampled: 2, .. }) => Kind::StorageImage,
            Type::Image(_) => Kind::SampledImage,
            Type::Handle(Op::TypeAccelerationStructureKHR) => Kind::AccelerationStructure,
            _ => Kind::Uniform,
        },
        _ => return None,
    })
}
