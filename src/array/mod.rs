//! Matches typed arrays, such as NumPy's, with the parameters of kernels and shaders.
//!
//! A [`View`] is an array in the caller's memory. It becomes an [`Argument`] only if its type does not
//! contradict the parameter's. A [`Texture`] makes an image of it, and [`Results`] says what array a map or a
//! reduction fills.
//!
//! ```
//! use spirl::array::{Item, View};
//! use spirl::runtime::{Options, Program, Runtime};
//!
//! let module = spirl::Module::parse(&std::fs::read("spirv-samples/saxpy.spv")?)?;
//! let saxpy = Program::new(&Runtime::new(Options::default())?, module)?.kernel(None)?;
//! let (mut bytes, doubles) = ([0_u8; 32], Item::Number(spirl::Scalar::Float(64)));
//! let error = View::new(&mut bytes, &doubles, &[4]).argument(&saxpy, 1).unwrap_err();
//! assert_eq!(error.problem(), "it takes f32 (float32), and was given f64 (float64)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![allow(unsafe_code)]

mod item;
mod mips;
mod operand;
mod record;
mod results;
mod texture;

use std::fmt;

pub use item::{Field, Item};
pub use operand::Extent;
pub use results::Results;
pub use texture::{Levels, Texture};

use crate::runtime::{Argument, Kernel};
use crate::{Error, Parameter, ParameterKind, Result, Scalar};

/// A dense array in C order, with its numbers in this machine's byte order.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    bytes: *mut [u8],
    item: &'a Item,
    shape: &'a [u64],
}

impl<'a> View<'a> {
    /// The array of so many items along each axis that fills these bytes.
    ///
    /// # Panics
    /// If it does not fill them.
    pub fn new(bytes: &'a mut [u8], item: &'a Item, shape: &'a [u64]) -> Self {
        // SAFETY: the bytes are borrowed for as long.
        unsafe { Self::from_raw(bytes, item, shape) }
    }

    /// The same for memory that is not borrowed.
    ///
    /// # Safety
    /// The bytes must be live for `'a`, and nothing may write them while a method of the view runs.
    pub unsafe fn from_raw(bytes: *mut [u8], item: &'a Item, shape: &'a [u64]) -> Self {
        let size = shape.iter().fold(item.bytes(), |size, &length| size.saturating_mul(length));
        assert_eq!(size, bytes.len() as u64, "the shape does not fit the bytes");
        Self { bytes, item, shape }
    }

    /// Its bytes.
    pub fn data(&self) -> &'a [u8] {
        // SAFETY: whoever made the view vouches for the bytes.
        if self.bytes.is_empty() { &[] } else { unsafe { &*self.bytes } }
    }

    /// The array as a buffer, or as the bytes of a value, for the kernel's parameter of this index.
    pub fn argument(&self, kernel: &Kernel, index: usize) -> Result<Argument<'a>> {
        let parameter = &kernel.parameters()[index];
        let is_block = kernel.is_shader() && parameter.port.is_none();
        if let Item::Record { .. } = self.item
            && let Some(contents) = kernel.contents(parameter)
        {
            record::check_fields(self, contents)?;
        }
        check_element(self.item.scalar(), parameter, is_block)?;
        if parameter.kind == ParameterKind::Value {
            // Push constants may be given with more after them, such as padding.
            let own = self.data().get(..parameter.bytes as usize).filter(|_| is_block);
            return Ok(Argument::Value(own.unwrap_or(self.data())));
        }
        if parameter.components == Some(3) && !is_block && parameter.port.is_none() {
            self.check_room_of_four()?;
        }
        Ok(Argument::Buffer(self.bytes))
    }

    /// Fails for rows of three numbers, which a pointer to vectors of three would misread.
    fn check_room_of_four(&self) -> Result<()> {
        if self.item.scalar().is_none() || self.shape.last() != Some(&3) {
            return Ok(());
        }
        Err(Error::usage(
            "behind a pointer, a vector of three takes the room of four; add a fourth column",
        ))
    }
}

/// Its type and shape.
impl fmt::Display for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of the shape {:?}", self.item, self.shape)
    }
}

/// Fails if numbers of the `given` type cannot be what the parameter means.
fn check_element(given: Option<Scalar>, parameter: &Parameter, is_block: bool) -> Result<()> {
    let Some((given, wanted)) = given.zip(parameter.element) else { return Ok(()) };
    let fits = match given {
        // Raw bytes.
        Scalar::Unsigned(8) => true,
        // A block is a struct, which takes any bytes; but NumPy's default of 64 bits is a common slip.
        _ if is_block => given.bits() < 64 || wanted.bits() == 64,
        _ if parameter.components.is_none() => true,
        _ if wanted.bits() == 8 && parameter.kind == ParameterKind::Buffer => true,
        _ => given.stands_for(wanted),
    };
    if fits {
        return Ok(());
    }
    let [wanted, given] = [wanted, given].map(|ty| format!("{ty} ({})", ty.numpy_name()));
    Err(Error::usage(format_args!("it takes {wanted}, and was given {given}")))
}
