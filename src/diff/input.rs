//! Arguments that own their memory, so that every run can start from a copy.
#![allow(unsafe_code)]

use crate::runtime::{Argument, Image, Sampler};
use crate::{Error, Parameter, ParameterKind, Result};

/// An argument, with a copy of the memory that it names.
#[derive(Clone, Debug)]
pub struct Input {
    pub(super) kind: InputKind,
    pub(super) bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum InputKind {
    Buffer,
    Value,
    Local(u64),
    /// Its texels are the input's bytes.
    Image(Image, Option<Sampler>),
    Sampler(Sampler),
}

impl Input {
    /// Copies an argument, which cannot be an [`Argument::Pointer`].
    ///
    /// # Safety
    /// The memory that it names must be live, and nothing may write it meanwhile.
    pub unsafe fn copy_of(argument: Argument) -> Result<Self> {
        let copy = |bytes: *mut [u8]| {
            if bytes.is_empty() {
                return Vec::new();
            }
            // SAFETY: the caller vouches for the memory.
            unsafe { (*bytes).to_vec() }
        };
        let (kind, bytes) = match argument {
            Argument::Buffer(bytes) => (InputKind::Buffer, copy(bytes)),
            Argument::Value(bytes) => (InputKind::Value, bytes.to_vec()),
            Argument::Local(bytes) => (InputKind::Local(bytes), Vec::new()),
            Argument::Image(image) => (InputKind::Image(image, None), copy(image.texels)),
            Argument::SampledImage(image, sampler) => {
                (InputKind::Image(image, Some(sampler)), copy(image.texels))
            }
            Argument::Sampler(sampler) => (InputKind::Sampler(sampler), Vec::new()),
            Argument::Pointer(_) => {
                return Err(Error::usage("memory of unknown extent cannot be copied"));
            }
        };
        Ok(Self { kind, bytes })
    }

    /// What it is a copy of. Its memory is only to be read.
    pub fn argument(&self, parameter: &Parameter) -> Argument<'_> {
        self.argument_at(parameter, self.bytes.as_ptr().cast_mut())
    }

    /// The bytes of a buffer, a value or an image.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The argument for a parameter, in memory that holds a copy of the bytes.
    pub(super) fn argument_at(&self, parameter: &Parameter, memory: *mut u8) -> Argument<'_> {
        let bytes = std::ptr::slice_from_raw_parts_mut(memory, self.bytes.len());
        match self.kind {
            InputKind::Buffer => Argument::Buffer(bytes),
            // One side's push constants may end earlier.
            InputKind::Value => {
                Argument::Value(self.bytes.get(..parameter.bytes as usize).unwrap_or(&self.bytes))
            }
            InputKind::Local(bytes) => Argument::Local(bytes),
            InputKind::Image(image, sampler) => {
                let image = Image { texels: bytes, ..image };
                match (sampler, parameter.kind) {
                    (Some(sampler), ParameterKind::SampledImage(_)) => {
                        Argument::SampledImage(image, sampler)
                    }
                    _ => Argument::Image(image),
                }
            }
            InputKind::Sampler(sampler) => Argument::Sampler(sampler),
        }
    }
}

// SAFETY: an image's pointer is never followed, since its texels are the input's own bytes.
unsafe impl Send for Input {}
// SAFETY: as above.
unsafe impl Sync for Input {}
