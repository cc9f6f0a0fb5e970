//! One parameter of a kernel, or one resource of a shader.

use std::fmt;

use crate::error::printable;
use crate::model::number::{Float, sign_extend};
use crate::model::{Id, Module, Type, TypeId};

/// Something that a launch must be given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the module, or else its id.
    pub name: String,
    /// What stands for it in the argument block.
    pub kind: ParameterKind,
    /// Where that starts.
    pub offset: u64,
    /// The size of a value, or the least size of a shader's buffer.
    pub bytes: u64,
    /// The type of the numbers in a value, a buffer or a shader's image, if they all have one.
    pub element: Option<Scalar>,
    /// The length of a vector and 1 for a scalar, whether passed or pointed at. A struct has none.
    pub components: Option<u32>,
    /// Where a shader's resource is bound. Push constants and a kernel's parameters are not.
    pub binding: Option<Binding>,
    /// Its place in an array of descriptors, each of which is a parameter.
    pub array_index: Option<u32>,
    /// What it carries, if it stands for the pipeline around a shader.
    pub port: Option<Port>,
    /// The kernel's parameter, or the shader's variable.
    pub(crate) id: Id,
}

/// The kinds of [`Parameter`], each with its form in the argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ParameterKind {
    /// An address, and then a size in bytes: 8 bytes each.
    Buffer,
    /// An offset into the scratch memory, and then a size in bytes: 8 bytes each.
    Local,
    /// The bytes of a scalar, a vector, a struct or a block of push constants.
    Value,
    /// The address of an image's descriptor.
    Image(ImageAxes),
    /// A sampler's bits, in 8 bytes.
    Sampler,
    /// An image and then a sampler.
    SampledImage(ImageAxes),
}

impl ParameterKind {
    /// The coordinates of an image, with a sampler or without.
    pub fn image_axes(self) -> Option<ImageAxes> {
        if let Self::Image(axes) | Self::SampledImage(axes) = self { Some(axes) } else { None }
    }
}

/// What goes into or comes out of a stage of a pipeline that runs alone.
///
/// A buffer has [`Parameter::bytes`] for each record: its numbers with no gaps, a matrix by
/// columns, and a `bool` as a byte. A record is one invocation, but a whole patch or group of a tessellation
/// control, task or mesh shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Port {
    /// An input variable, or a member of a block of them.
    Input,
    /// An output likewise. It is zero where the shader leaves it unwritten or discards.
    Output,
    /// 1 for a fragment that was discarded, and otherwise 0.
    Discarded,
    /// A ray-tracing shader's block in the shader table, which is one for all records.
    ShaderRecord,
}

impl Parameter {
    /// Whether it is a buffer with an element for each record of a stage.
    pub fn has_records(&self) -> bool {
        self.port.is_some_and(|port| port != Port::ShaderRecord)
    }
}

/// The coordinates of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ImageAxes {
    /// From 1 to 3.
    pub dimensions: u32,
    /// Whether it has layers too, as an array or a cube does.
    pub layered: bool,
    /// Whether each texel has several samples.
    pub multisampled: bool,
}

/// A place in a shader's descriptor sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Binding {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
}

/// A type of number, with its width in bits. A kernel's integers have no sign, and count as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// A two's-complement integer.
    Signed(u32),
    /// An unsigned integer.
    Unsigned(u32),
    /// An IEEE 754 number.
    Float(u32),
}

impl Scalar {
    pub(crate) fn of(module: &Module, ty: TypeId) -> Option<Self> {
        match *module.ty(ty) {
            Type::Bool => Some(Self::Unsigned(8)),
            Type::Int { width, signed } if signed || module.is_kernel() => {
                Some(Self::Signed(width))
            }
            Type::Int { width, .. } => Some(Self::Unsigned(width)),
            Type::Float { width, encoding: None } => Some(Self::Float(width)),
            _ => None,
        }
    }

    /// Its width.
    pub fn bits(self) -> u32 {
        let (Self::Signed(bits) | Self::Unsigned(bits) | Self::Float(bits)) = self;
        bits
    }

    /// Its size.
    pub fn bytes(self) -> u64 {
        (self.bits() / 8).into()
    }

    /// Whether two types have one width, and are both floats or both integers of any sign.
    pub fn is_like(self, other: Self) -> bool {
        self.bits() == other.bits() && self.is_float() == other.is_float()
    }

    /// Whether numbers of this type can stand for the `wanted`. NumPy once kept halves as `uint16`.
    pub fn stands_for(self, wanted: Self) -> bool {
        self.is_like(wanted) || (self, wanted) == (Self::Unsigned(16), Self::Float(16))
    }

    /// As NumPy calls it: `int32`, `uint8`, `float16`.
    pub fn numpy_name(self) -> String {
        match self {
            Self::Signed(bits) => format!("int{bits}"),
            Self::Unsigned(bits) => format!("uint{bits}"),
            Self::Float(bits) => format!("float{bits}"),
        }
    }

    /// The double that is nearest to a number with these bits.
    pub(crate) fn value(self, bits: u64) -> f64 {
        match self {
            Self::Float(32) => f32::from_bits(bits as u32).into(),
            Self::Float(width) => Float::new(width, None).decode(bits),
            Self::Signed(width @ 1..=64) => sign_extend(bits, width) as f64,
            _ => bits as f64,
        }
    }

    /// Whether it is not an integer.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }
}

/// As Rust spells it: `i32`, `u8`, `f16`.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signed(bits) => write!(f, "i{bits}"),
            Self::Unsigned(bits) => write!(f, "u{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}

/// `SET.BINDING`.
impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.set, self.binding)
    }
}

impl fmt::Display for ImageAxes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.multisampled { "multisampled " } else { "" })?;
        write!(f, "{}D image{}", self.dimensions, if self.layered { " with layers" } else { "" })
    }
}

/// The name and the type, such as `out (buffer of f32x4)`.
impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = self.element.zip(self.components).map(|(element, count)| match count {
            1 => element.to_string(),
            _ => format!("{element}x{count}"),
        });
        let ty = match (self.kind, numbers) {
            (ParameterKind::Buffer, Some(numbers)) if self.port == Some(Port::Input) => {
                format!("input of {numbers}")
            }
            (ParameterKind::Buffer, Some(numbers)) if self.has_records() => {
                format!("output of {numbers}")
            }
            (ParameterKind::Buffer, Some(numbers)) => format!("buffer of {numbers}"),
            (ParameterKind::Buffer, None) => "buffer".into(),
            (ParameterKind::Local, _) => "local memory".into(),
            (ParameterKind::Value, Some(numbers)) => numbers,
            (ParameterKind::Value, None) => format!("struct of {} bytes", self.bytes),
            (ParameterKind::Image(axes), _) => axes.to_string(),
            (ParameterKind::Sampler, _) => "sampler".into(),
            (ParameterKind::SampledImage(axes), _) => format!("sampled {axes}"),
        };
        write!(f, "{} ({ty})", printable(&self.name))
    }
}
