//! The layout of the argument block.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, Dim, ExecutionModel, FunctionParameterAttribute, Op, StorageClass};

use super::stage::{self, Ports, Stage};
use super::{Binding, ImageAxes, Parameter, ParameterKind, Port, SCRATCH_ALIGNMENT, Scalar};
use crate::model::{EntryPoint, Id, Module, Type, TypeId, Variable};
use crate::{Error, Limits, Result};

const MAX_BLOCK_BYTES: u64 = 1 << 20;
/// SPIR-V's own limit is 255. A launch tests each pair of arguments for overlap, so there must be one.
const MAX_PARAMETERS: u64 = 4096;

/// What an entry point takes, in a block that is aligned as the scratch memory is.
///
/// A shader takes the resources that it uses, in the order of their bindings, and then its push constants.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    pub parameters: Vec<Parameter>,
    pub bytes: u64,
    /// For a stage of a pipeline, what its first parameters stand for.
    pub stage: Option<Stage>,
    pub required_group_size: Option<[u32; 3]>,
}

/// What a shader's parameters depend on, and the shader does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Provisions {
    /// The lengths of the arrays of descriptors that it declares without one.
    pub lengths: BTreeMap<Binding, u32>,
    pub other_length: Option<u32>,
    /// The buffers that it may reach by their addresses.
    pub addressed: BTreeSet<Binding>,
    /// The rays, calls or hits that a record has room for.
    pub events: Option<u32>,
    /// An input has the room that a pipeline would give it, however little of that the shader declares.
    pub pads_inputs: bool,
}

impl Signature {
    pub fn new(module: &Module, entry: &EntryPoint) -> Result<Self> {
        Self::with_ports(module, entry, &Ports::Buffers, &Provisions::default())
    }

    /// `ports` matters only for a stage of a pipeline.
    pub fn with_ports(
        module: &Module,
        entry: &EntryPoint,
        ports: &Ports,
        provisions: &Provisions,
    ) -> Result<Self> {
        if module.pointer_bytes() != 8 {
            return Err(Error::unsupported("running a module with 32-bit addresses"));
        }
        refuse_ray_queries(module, entry)?;
        let required_group_size = module.group_size(entry).or(stage::group_size(module, entry)?);
        let mut signature = Self { required_group_size, ..Self::default() };
        let parameters = match entry.model {
            ExecutionModel::Kernel => {
                let describe =
                    |&id| argument(module, id).map_err(|error| module.blame_id(id, error));
                module.function(entry.function).parameters.iter().map(describe).collect()
            }
            ExecutionModel::GLCompute => resources(module, entry, provisions),
            _ => {
                let (stage, own) = Stage::new(module, entry, ports, provisions)?;
                signature.stage = Some(stage);
                Ok([own, resources(module, entry, provisions)?].concat())
            }
        };
        let parameters: Vec<_> = parameters?;
        Limits::check("the number of arguments", parameters.len() as u64, MAX_PARAMETERS)?;
        for parameter in parameters {
            signature.push(parameter)?;
        }
        Ok(signature)
    }

    fn push(&mut self, parameter: Parameter) -> Result<()> {
        let bytes = match parameter.kind {
            ParameterKind::Value => parameter.bytes.min(MAX_BLOCK_BYTES + 1),
            ParameterKind::Buffer | ParameterKind::Local | ParameterKind::SampledImage(_) => 16,
            ParameterKind::Image(_) | ParameterKind::Sampler => 8,
        };
        // No type is aligned to more than its size.
        let offset = self.bytes.next_multiple_of(bytes.next_power_of_two().min(SCRATCH_ALIGNMENT));
        self.bytes = offset + bytes;
        if self.bytes > MAX_BLOCK_BYTES {
            return Err(Error::limit(
                "the size of the arguments",
                format_args!("{MAX_BLOCK_BYTES} bytes"),
            ));
        }
        self.parameters.push(Parameter { offset, ..parameter });
        Ok(())
    }
}

fn argument(module: &Module, id: Id) -> Result<Parameter> {
    use StorageClass::{CrossWorkgroup, Generic, UniformConstant, Workgroup};
    let ty = module.type_of(id);
    let value = |ty| {
        let layout =
            module.layout(ty).ok_or_else(|| Error::invalid("the parameter has no size"))?;
        Ok(Parameter { bytes: layout.size, ..describe(module, id, ParameterKind::Value, Some(ty)) })
    };
    match *module.ty(ty) {
        Type::Pointer { pointee: Some(pointee), .. }
            if module.has_attribute(id, FunctionParameterAttribute::ByVal) =>
        {
            value(pointee)
        }
        Type::Pointer { storage: CrossWorkgroup | UniformConstant | Generic, pointee } => {
            Ok(describe(module, id, ParameterKind::Buffer, pointee))
        }
        Type::Pointer { storage: Workgroup, pointee } => {
            Ok(describe(module, id, ParameterKind::Local, pointee))
        }
        Type::Bool | Type::Int { .. } | Type::Float { .. } => value(ty),
        Type::Vector { .. } | Type::Array { .. } | Type::Struct { .. } => value(ty),
        _ => handle(module, id, ty),
    }
}

fn resources(
    module: &Module,
    entry: &EntryPoint,
    provisions: &Provisions,
) -> Result<Vec<Parameter>> {
    let (mut parameters, sizes) = (Vec::new(), module.explicit_sizes());
    for variable in module.used_variables(entry) {
        let found = descriptors(module, variable, &sizes, provisions);
        parameters.extend(found.map_err(|error| module.blame_id(variable.id, error))?);
    }
    // These are no variables, so their ids come after those of the module and of any ports.
    let ids = module.id_count() as u32 + MAX_PARAMETERS as u32..;
    for (&binding, id) in provisions.addressed.iter().zip(ids) {
        if parameters.iter().all(|it| it.binding != Some(binding)) {
            let plain = describe(module, entry.function, ParameterKind::Buffer, None);
            let (name, binding) = ("addressed".into(), Some(binding));
            parameters.push(Parameter { name, binding, id: Id(id), ..plain });
        }
    }
    parameters.sort_by_key(|it| (it.port.is_none(), it.binding.is_none(), it.binding));
    Ok(parameters)
}

/// A query would need an acceleration structure to search.
fn refuse_ray_queries(module: &Module, entry: &EntryPoint) -> Result<()> {
    if !module.has_capability(spirv::Capability::RayQueryKHR) {
        return Ok(());
    }
    let mut instructions = module.reached_instructions(entry.function);
    let query = instructions.find(|it| it.op == Op::RayQueryInitializeKHR);
    query.map_or(Ok(()), |it| {
        Err(module.blame(it.offset, Error::unsupported("running a ray query")))
    })
}

/// The parameters for a variable: none unless it is a resource, and one for each element of an array.
fn descriptors(
    module: &Module,
    variable: &Variable,
    sizes: &FxHashMap<TypeId, u64>,
    provisions: &Provisions,
) -> Result<Vec<Parameter>> {
    use StorageClass::{StorageBuffer, Uniform, UniformConstant};
    if module.is_acceleration_structure(variable) {
        if let Some(Type::RuntimeArray { .. }) = variable.contents.map(|ty| module.ty(ty)) {
            return Err(Error::unsupported(
                "running with an unsized array of acceleration structures",
            ));
        }
        return Ok(Vec::new());
    }
    let array = variable
        .contents
        .filter(|_| matches!(variable.storage, StorageBuffer | Uniform | UniformConstant));
    let (element, length) = match array.map(|ty| module.ty(ty)) {
        Some(&Type::Array { element, length, .. }) => (element, Some(length)),
        Some(&Type::RuntimeArray { element }) => (element, None),
        _ => return Ok(Vec::from_iter(resource(module, variable, sizes)?)),
    };
    if module.innermost(element) != element {
        return Err(Error::unsupported("running with an array of arrays of descriptors"));
    }
    let first = resource(module, &Variable { contents: Some(element), ..*variable }, sizes)?;
    let Some((binding, first)) = first.and_then(|it| Some((it.binding?, it))) else {
        return Ok(Vec::new());
    };
    let given = provisions.lengths.get(&binding).copied().or(provisions.other_length);
    let length = length.or(given.map(u64::from)).ok_or_else(|| {
        Error::usage(format_args!(
            "the array of descriptors at {binding} has not been given a length"
        ))
    })?;
    Limits::check("the number of arguments", length, MAX_PARAMETERS)?;
    let nth = |index| Parameter {
        name: format!("{}[{index}]", first.name),
        array_index: Some(index),
        ..first.clone()
    };
    Ok((0..length as u32).map(nth).collect())
}

/// The parameter for a variable, if it is a resource. `sizes` is [`Module::explicit_sizes`].
pub(crate) fn resource(
    module: &Module,
    variable: &Variable,
    sizes: &FxHashMap<TypeId, u64>,
) -> Result<Option<Parameter>> {
    let Variable { id, storage, contents, .. } = *variable;
    let is_block = contents.is_none_or(|ty| sizes.contains_key(&ty));
    let block = |kind| {
        let mut parameter = describe(module, id, kind, contents);
        parameter.bytes = contents.map_or(0, |ty| sizes[&ty]);
        // GLSL's blocks often have no name but their type's.
        if let Some(name) = module.name(id).or_else(|| module.name(contents?)) {
            parameter.name = name.into();
        }
        parameter
    };
    let parameter = match (storage, contents) {
        (StorageClass::PushConstant, _) if is_block => {
            return Ok(Some(block(ParameterKind::Value)));
        }
        (StorageClass::ShaderRecordBufferKHR, _) if is_block => {
            let port = Some(Port::ShaderRecord);
            return Ok(Some(Parameter { port, ..block(ParameterKind::Buffer) }));
        }
        (StorageClass::StorageBuffer | StorageClass::Uniform, _) if is_block => {
            block(ParameterKind::Buffer)
        }
        (
            StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant,
            Some(ty),
        ) => handle(module, id, ty)?,
        _ => return Ok(None),
    };
    let number = |kind| module.decoration_value(id, kind);
    let binding =
        number(Decoration::Binding).ok_or_else(|| Error::invalid("the resource has no binding"))?;
    let set = number(Decoration::DescriptorSet).unwrap_or(0);
    Ok(Some(Parameter { binding: Some(Binding { set, binding }), ..parameter }))
}

/// An image, a sampler or both.
fn handle(module: &Module, id: Id, ty: TypeId) -> Result<Parameter> {
    let (image, kind): (_, fn(_) -> _) = match *module.ty(ty) {
        Type::Sampler => return Ok(describe(module, id, ParameterKind::Sampler, None)),
        Type::SampledImage { image } => (image, ParameterKind::SampledImage),
        _ => (ty, ParameterKind::Image),
    };
    let refusal = || {
        Error::unsupported(format_args!("running with an argument of type {}", module.describe(ty)))
    };
    let Type::Image(image) = *module.ty(image) else { return Err(refusal()) };
    let dimensions = match image.dim {
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim2D | Dim::DimRect | Dim::DimCube | Dim::DimSubpassData => 2,
        Dim::Dim3D => 3,
        _ => return Err(refusal()),
    };
    if Scalar::of(module, image.sampled_type).is_some_and(|it| it.bits() == 64) {
        return Err(Error::unsupported("running with an image of 64-bit texels"));
    }
    let layered = image.arrayed || image.dim == Dim::DimCube;
    let axes = ImageAxes { dimensions, layered, multisampled: image.multisampled };
    Ok(describe(module, id, kind(axes), Some(image.sampled_type)))
}

pub(super) fn describe(
    module: &Module,
    id: Id,
    kind: ParameterKind,
    contents: Option<TypeId>,
) -> Parameter {
    let components = contents.filter(|&ty| Scalar::of(module, module.components(ty).0).is_some());
    Parameter {
        name: module.label(id),
        kind,
        offset: 0,
        bytes: 0,
        element: contents.and_then(|ty| common_scalar(module, ty)),
        components: components.map(|ty| module.components(ty).1),
        binding: None,
        array_index: None,
        port: None,
        id,
    }
}

/// The type of every number in `ty`, if there is just one.
pub(super) fn common_scalar(module: &Module, ty: TypeId) -> Option<Scalar> {
    let (mut common, mut seen, mut pending) = (None, FxHashSet::default(), vec![ty]);
    while let Some(ty) = pending.pop() {
        match (module.ty(ty), module.ty(ty).part(0)) {
            _ if !seen.insert(ty) => {}
            (Type::Struct { members }, _) => pending.extend(members),
            (_, Some(element)) => pending.push(element),
            (_, None) => {
                let found = Scalar::of(module, ty)?;
                if *common.get_or_insert(found) != found {
                    return None;
                }
            }
        }
    }
    common
}
