//! Images, samplers, pipes, events and the other types whose contents belong to the client.

use std::ops::RangeInclusive;

use spirv::{AccessQualifier, Op, StorageClass};

use crate::builtin::{CType, Sign};
use crate::model::{Image, Module, Type, TypeId};
use crate::translate::Types;
use crate::{Result, llvm};

/// The payloads and results of motion estimation.
const MOTION_TYPES: RangeInclusive<u32> =
    Op::TypeAvcImePayloadINTEL as u32..=Op::TypeAvcSicResultINTEL as u32;

#[derive(Clone, Copy)]
pub enum Opaque {
    Image(Image),
    SampledImage(Image),
    /// An image with a sampler for motion estimation.
    VmeImage(Image),
    Sampler,
    Pipe(AccessQualifier),
    /// Its component, then its scope, rows, columns and use.
    CooperativeMatrix(TypeId, [u32; 4]),
    Handle(Op),
}

impl Opaque {
    pub fn of(source: &Module, ty: TypeId) -> Option<Self> {
        Some(match *source.ty(ty) {
            Type::Image(image) => Self::Image(image),
            Type::SampledImage { image } => Self::SampledImage(Self::of(source, image)?.image()?),
            Type::VmeImage { image } => Self::VmeImage(Self::of(source, image)?.image()?),
            Type::Sampler => Self::Sampler,
            Type::Pipe { access } => Self::Pipe(access),
            Type::CooperativeMatrix { element, scope, rows, columns, usage } => {
                Self::CooperativeMatrix(element, [scope, rows, columns, usage])
            }
            Type::Handle(op) => Self::Handle(op),
            _ => return None,
        })
    }

    pub fn image(self) -> Option<Image> {
        match self {
            Self::Image(image) | Self::SampledImage(image) | Self::VmeImage(image) => Some(image),
            _ => None,
        }
    }

    /// Where the object lives, for the dialects that hold it as a pointer.
    pub fn storage(self) -> StorageClass {
        match self {
            Self::Image(_) | Self::SampledImage(_) | Self::VmeImage(_) | Self::Pipe(_) => {
                StorageClass::CrossWorkgroup
            }
            Self::CooperativeMatrix(..) | Self::Handle(Op::TypePipeStorage) => {
                StorageClass::CrossWorkgroup
            }
            Self::Sampler => StorageClass::UniformConstant,
            Self::Handle(_) => StorageClass::Function,
        }
    }

    pub fn access(self) -> Option<AccessQualifier> {
        match self {
            Self::Pipe(access) => Some(access),
            _ => Some(self.image()?.access.unwrap_or(AccessQualifier::ReadOnly)),
        }
    }

    /// Its name in SPIR-V, with the type and the numbers that are its parameters.
    fn spirv_form(self, source: &Module) -> (String, Option<TypeId>, Vec<u32>) {
        let access = self.access().filter(|_| source.is_kernel()).map(|access| access as u32);
        let of_image = |name: &str, image: Image| {
            let Image { dim, depth, arrayed, multisampled, sampled, format, .. } = image;
            let numbers =
                [dim as u32, depth, arrayed.into(), multisampled.into(), sampled, format as u32];
            // LLVM's integers have no sign, so the type's name tells it.
            let is_signed = matches!(source.ty(image.sampled_type), Type::Int { signed: true, .. });
            (
                format!("{}{name}", if is_signed { "Signed" } else { "" }),
                Some(image.sampled_type),
                numbers.into_iter().chain(access).collect(),
            )
        };
        match self {
            Self::Image(image) => of_image("Image", image),
            Self::SampledImage(image) => of_image("SampledImage", image),
            Self::VmeImage(image) => of_image("VmeImageINTEL", image),
            Self::Sampler => ("Sampler".into(), None, Vec::new()),
            Self::Pipe(_) => ("Pipe".into(), None, access.into_iter().collect()),
            Self::CooperativeMatrix(element, numbers) => {
                ("CooperativeMatrixKHR".into(), Some(element), numbers.into())
            }
            Self::Handle(op) => (format!("{op:?}").replacen("Type", "", 1), None, Vec::new()),
        }
    }

    /// The name that clang mangles, if OpenCL C has the type.
    pub fn opencl_name(self) -> Option<String> {
        let name = match self {
            Self::Image(image) => {
                let access = match self.access()? {
                    AccessQualifier::ReadOnly => "ro",
                    AccessQualifier::WriteOnly => "wo",
                    AccessQualifier::ReadWrite => "rw",
                };
                return Some(format!("ocl_{}_{access}", image.opencl_name()?));
            }
            Self::Sampler => "ocl_sampler",
            Self::Pipe(_) => "ocl_pipe",
            Self::Handle(Op::TypeEvent) => "ocl_event",
            Self::Handle(Op::TypeDeviceEvent) => "ocl_clkevent",
            Self::Handle(Op::TypeQueue) => "ocl_queue",
            Self::Handle(Op::TypeReserveId) => "ocl_reserveid",
            Self::Handle(op) if MOTION_TYPES.contains(&(op as u32)) => {
                return Some(format!("ocl_{}_t", motion_name(op)));
            }
            _ => return None,
        };
        Some(name.into())
    }

    pub fn llvm_type<'c>(self, types: &Types<'_, 'c>) -> Result<llvm::Type<'c>> {
        let (out, context) = (types.out, types.out.context);
        let is_matrix = matches!(self, Self::CooperativeMatrix(..));
        if is_matrix || out.mode.has_target_types() {
            let (name, element, numbers) = self.spirv_form(types.source);
            let element = element.map(|element| types.get(element)).transpose()?;
            return Ok(context.target_type(&format!("spirv.{name}"), element.as_slice(), &numbers));
        }
        let pointer = out.pointer(self.storage())?;
        Ok(match self {
            Self::SampledImage(_) | Self::VmeImage(_) => {
                context.structure(&[pointer, out.pointer(Self::Sampler.storage())?], false)
            }
            _ => pointer,
        })
    }

    pub fn c_type(self, types: &Types<'_, '_>) -> Result<CType> {
        let (name, element, numbers) = self.spirv_form(types.source);
        let mut parameters = Vec::new();
        if let Some(element) = element {
            let mut element = types.c_type(element)?;
            // In a kernel, `llvm-spirv` says `uint`, but `char`, `short` and `long`.
            if element == CType::INT || !types.source.is_kernel() {
                element = element.with_sign(Sign::UNSIGNED);
            }
            parameters.push(element.opencl_name());
        }
        parameters.extend(numbers.iter().map(u32::to_string));
        let separator = if parameters.is_empty() { "" } else { "__" };
        let name = CType::Named(format!("__spirv_{name}{separator}{}", parameters.join("_")));
        let spirv = name.pointer_in(types.out.space(self.storage())?);
        Ok(match self.opencl_name() {
            Some(opencl) => CType::Opaque { opencl, spirv: spirv.into() },
            None => spirv,
        })
    }
}

/// An instruction or a type of motion estimation, in the words of OpenCL C.
pub fn motion_name(op: Op) -> String {
    let spirv = format!("{op:?}");
    let words = spirv.trim_start_matches("Subgroup").trim_start_matches("Type");
    let mut name = "intel_sub_group".to_owned();
    for letter in words.trim_end_matches("INTEL").chars() {
        if letter.is_ascii_uppercase() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
