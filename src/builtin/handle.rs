//! Images, samplers, events and the like, by the names that stand for them where IR has only a pointer.

use spirv::{AccessQualifier, Dim};

use super::CType;
use crate::llvm::{Context, Type};

/// An opaque type, as `target("spirv.NAME", …)` has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Handle {
    name: &'static str,
    /// For an image, the operands of its `OpTypeImage` after the sampled type.
    numbers: Vec<u32>,
}

/// The types without parameters: the name in SPIR-V, in a symbol, and in the source.
const PLAIN: [(&str, &str, &str); 5] = [
    ("Sampler", "ocl_sampler", "sampler_t"),
    ("Event", "ocl_event", "event_t"),
    ("DeviceEvent", "ocl_clkevent", "clk_event_t"),
    ("Queue", "ocl_queue", "queue_t"),
    ("ReserveId", "ocl_reserveid", "reserve_id_t"),
];

const ACCESSES: [(AccessQualifier, &str); 3] = [
    (AccessQualifier::ReadOnly, "_ro"),
    (AccessQualifier::WriteOnly, "_wo"),
    (AccessQualifier::ReadWrite, "_rw"),
];

const IMAGE_NUMBERS: usize = 7;

impl Handle {
    pub const SAMPLER: Self = Self::plain("Sampler");
    pub const EVENT: Self = Self::plain("Event");
    pub const DEVICE_EVENT: Self = Self::plain("DeviceEvent");
    pub const QUEUE: Self = Self::plain("Queue");
    pub const RESERVATION: Self = Self::plain("ReserveId");

    const fn plain(name: &'static str) -> Self {
        Self { name, numbers: Vec::new() }
    }

    pub fn pipe(access: AccessQualifier) -> Self {
        Self { name: "Pipe", numbers: vec![access as u32] }
    }

    /// What a mangled parameter is: `ocl_image2d_ro`, or a pointer to `__spirv_Image__void_1_0_0_0_0_0_0`.
    pub fn of_parameter(ty: &CType) -> Option<Self> {
        if let Some(CType::Named(name)) = ty.pointee() {
            return Self::of_spirv_name(name.strip_prefix("__spirv_")?);
        }
        let CType::Named(name) = ty else { return None };
        if let Some((name, ..)) = PLAIN.iter().find(|row| row.1 == name) {
            return Some(Self::plain(name));
        }
        let shape = name.strip_prefix("ocl_")?;
        ACCESSES.iter().find_map(|&(access, end)| Self::image(shape.strip_suffix(end)?, access))
    }

    /// What a kernel's argument is, by the type and the access in its metadata.
    pub fn of_argument(ty: &str, access: AccessQualifier) -> Option<Self> {
        match PLAIN.iter().find(|row| row.2 == ty) {
            Some((name, ..)) => Some(Self::plain(name)),
            None => Self::image(ty.strip_suffix("_t")?, access),
        }
    }

    fn of_spirv_name(name: &str) -> Option<Self> {
        if let Some((name, ..)) = PLAIN.iter().find(|row| row.0 == name) {
            return Some(Self::plain(name));
        }
        let forms = [
            ("Image", "Image__void_", IMAGE_NUMBERS),
            ("SampledImage", "SampledImage__void_", IMAGE_NUMBERS),
            ("Pipe", "Pipe__", 1),
        ];
        forms.into_iter().find_map(|(handle, prefix, count)| {
            let words = name.strip_prefix(prefix)?.split('_');
            let numbers: Vec<_> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
            (numbers.len() == count).then_some(Self { name: handle, numbers })
        })
    }

    /// The image with a shape such as `image2d_array_depth`.
    fn image(shape: &str, access: AccessQualifier) -> Option<Self> {
        let dimensions = [
            ("image1d_buffer", Dim::DimBuffer),
            ("image1d", Dim::Dim1D),
            ("image2d", Dim::Dim2D),
            ("image3d", Dim::Dim3D),
        ];
        let (mut rest, dim) = dimensions
            .into_iter()
            .find_map(|(name, dim)| Some((shape.strip_prefix(name)?, dim)))?;
        let [arrayed, multisampled, depth] = ["_array", "_msaa", "_depth"]
            .map(|word| rest.strip_prefix(word).inspect(|after| rest = after).is_some().into());
        let numbers = vec![dim as u32, depth, arrayed, multisampled, 0, 0, access as u32];
        rest.is_empty().then_some(Self { name: "Image", numbers })
    }

    pub fn image_shape(&self) -> Option<super::ImageShape> {
        let ("Image", &[dim, _, arrayed, multisampled, ..]) = (self.name, &self.numbers[..]) else {
            return None;
        };
        let (arrayed, multisampled) = (arrayed != 0, multisampled != 0);
        Some(super::ImageShape { dim: Dim::from_u32(dim)?, arrayed, multisampled })
    }

    pub fn ty<'c>(&self, context: &'c Context) -> Type<'c> {
        let sampled_type = (self.numbers.len() == IMAGE_NUMBERS).then(|| context.void());
        context.target_type(&format!("spirv.{}", self.name), sampled_type.as_slice(), &self.numbers)
    }
}
