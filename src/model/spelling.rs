//! Spells types as OpenCL C or GLSL does.

use spirv::{AccessQualifier, Dim, Op, StorageClass};

use crate::model::{Image, Module, Type, TypeId};

pub(crate) fn spell(module: &Module, ty: TypeId) -> String {
    let mut lengths = String::new();
    let mut element = ty;
    while let array @ (&Type::Array { element: inner, .. }
    | &Type::RuntimeArray { element: inner }) = module.ty(element)
    {
        lengths +=
            &array.part_count().map_or_else(|| "[]".to_owned(), |length| format!("[{length}]"));
        element = inner;
    }
    let spelled = match *module.ty(element) {
        Type::Struct { .. } => {
            Some(module.name(element).map_or_else(|| element.to_string(), struct_name))
        }
        Type::Opaque { ref name } => Some(struct_name(name)),
        Type::Pointer { storage, pointee } => Some(pointer(module, storage, pointee)),
        Type::Function { result, ref parameters } => {
            let parameters: Vec<_> = parameters.iter().map(|&ty| spell(module, ty)).collect();
            Some(format!("{}({})", spell(module, result), parameters.join(", ")))
        }
        _ if module.is_kernel() => opencl(module, element),
        _ => glsl(module, element),
    };
    spelled.unwrap_or_else(|| module.describe(element)) + &lengths
}

/// Clang's `struct.Name` is `struct Name`.
fn struct_name(name: &str) -> String {
    match name.split_once('.') {
        Some((keyword @ ("struct" | "union" | "class"), name)) => format!("{keyword} {name}"),
        _ => name.to_owned(),
    }
}

fn pointer(module: &Module, storage: StorageClass, pointee: Option<TypeId>) -> String {
    let space = match storage {
        StorageClass::CrossWorkgroup => "global ",
        StorageClass::Workgroup => "local ",
        StorageClass::UniformConstant => "constant ",
        StorageClass::Function => "private ",
        _ => "",
    };
    let pointee = match pointee {
        None => "void".to_owned(),
        // Function types can nest so that spelling them out would take exponential time.
        Some(ty) if matches!(module.ty(ty), Type::Function { .. }) => "function".to_owned(),
        Some(ty) => spell(module, ty),
    };
    format!("{space}{pointee}*")
}

fn opencl(module: &Module, ty: TypeId) -> Option<String> {
    let access = |access| match access {
        AccessQualifier::ReadOnly => "read_only",
        AccessQualifier::WriteOnly => "write_only",
        AccessQualifier::ReadWrite => "read_write",
    };
    let name = match *module.ty(ty) {
        Type::Int { width: 8, .. } => "char",
        Type::Int { width: 16, .. } => "short",
        Type::Int { width: 32, .. } => "int",
        Type::Int { width: 64, .. } => "long",
        Type::Float { width: 16, encoding: None } => "half",
        Type::Float { width: 32, .. } => "float",
        Type::Float { width: 64, .. } => "double",
        Type::Sampler => "sampler_t",
        Type::Handle(Op::TypeEvent) => "event_t",
        Type::Handle(Op::TypeDeviceEvent) => "clk_event_t",
        Type::Handle(Op::TypeQueue) => "queue_t",
        Type::Handle(Op::TypeReserveId) => "reserve_id_t",
        Type::Vector { element, count } => {
            return Some(format!("{}{count}", opencl(module, element)?));
        }
        Type::Pipe { access: qualifier } => return Some(format!("{} pipe", access(qualifier))),
        Type::Image(image) => {
            let access = access(image.access.unwrap_or(AccessQualifier::ReadOnly));
            return Some(format!("{access} {}_t", image.opencl_name()?));
        }
        _ => return None,
    };
    Some(name.to_owned())
}

impl Image {
    /// OpenCL C's name for the type, less its `_t`.
    pub fn opencl_name(self) -> Option<String> {
        let dim = match self.dim {
            Dim::Dim1D => "1d",
            Dim::Dim2D => "2d",
            Dim::Dim3D => "3d",
            Dim::DimBuffer => "1d_buffer",
            _ => return None,
        };
        let suffixes = chosen([
            (self.arrayed, "_array"),
            (self.multisampled, "_msaa"),
            (self.depth == 1, "_depth"),
        ]);
        Some(format!("image{dim}{suffixes}"))
    }
}

fn glsl(module: &Module, ty: TypeId) -> Option<String> {
    Some(match *module.ty(ty) {
        Type::Int { width: 32, signed } => if signed { "int" } else { "uint" }.to_owned(),
        Type::Int { width, signed } => format!("{}int{width}_t", if signed { "" } else { "u" }),
        Type::Float { width: 16, encoding: None } => "float16_t".to_owned(),
        Type::Float { width: 32, .. } => "float".to_owned(),
        Type::Float { width: 64, .. } => "double".to_owned(),
        Type::Vector { element, count } => format!("{}vec{count}", prefix(module, element)?),
        Type::Matrix { column, count } => match module.components(column) {
            (element, rows) if rows == count => format!("{}mat{count}", prefix(module, element)?),
            (element, rows) => format!("{}mat{count}x{rows}", prefix(module, element)?),
        },
        Type::Image(image) => {
            glsl_image(module, image, if image.sampled == 2 { "image" } else { "texture" })?
        }
        Type::SampledImage { image } => match *module.ty(image) {
            Type::Image(image) => {
                glsl_image(module, image, "sampler")? + &chosen([(image.depth == 1, "Shadow")])
            }
            _ => return None,
        },
        Type::Handle(Op::TypeAccelerationStructureKHR) => "accelerationStructureEXT".to_owned(),
        _ => return None,
    })
}

/// What comes before `vec`, `mat` or `image` for components of this type.
fn prefix(module: &Module, ty: TypeId) -> Option<String> {
    Some(match *module.ty(ty) {
        Type::Bool => "b".to_owned(),
        Type::Int { width: 32, signed } => if signed { "i" } else { "u" }.to_owned(),
        Type::Int { width, signed } => format!("{}{width}", if signed { "i" } else { "u" }),
        Type::Float { width: 16, encoding: None } => "f16".to_owned(),
        Type::Float { width: 32, .. } => String::new(),
        Type::Float { width: 64, .. } => "d".to_owned(),
        _ => return None,
    })
}

fn glsl_image(module: &Module, image: Image, noun: &str) -> Option<String> {
    let (noun, dim) = match image.dim {
        Dim::Dim1D => (noun, "1D"),
        Dim::Dim2D => (noun, "2D"),
        Dim::Dim3D => (noun, "3D"),
        Dim::DimCube => (noun, "Cube"),
        Dim::DimRect => (noun, "2DRect"),
        Dim::DimBuffer => (noun, "Buffer"),
        Dim::DimSubpassData => ("subpassInput", ""),
        Dim::DimTileImageDataEXT => ("attachmentEXT", ""),
    };
    let suffixes = chosen([(image.multisampled, "MS"), (image.arrayed, "Array")]);
    Some(format!("{}{noun}{dim}{suffixes}", prefix(module, image.sampled_type)?))
}

fn chosen<const N: usize>(suffixes: [(bool, &str); N]) -> String {
    suffixes.iter().filter(|(wanted, _)| *wanted).map(|(_, suffix)| *suffix).collect()
}
