//! Arguments that own their memory, so that every run can start from a copy.
#![allow(unsafe_code)]

use crate::runtime::{Argument, Image, Memory, Sampler};
use crate::{Error, Parameter, ParameterKind, Result};

/// An argument, with a copy of the memory that it names.
#[derive(Clone, Debug)]
pub struct Input {
    pub(super) form: Form,
    pub(super) bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Form {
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
        // SAFETY: the caller vouches for the memory, and an empty range is not read.
        let copy = |bytes: *mut [u8]| {
            if bytes.is_empty() { Vec::new() } else { unsafe { (*bytes).to_vec() } }
        };
        let (form, bytes) = match argument {
            Argument::Buffer(bytes) => (Form::Buffer, copy(bytes)),
            Argument::Value(bytes) => (Form::Value, bytes.to_vec()),
            Argument::Local(bytes) => (Form::Local(bytes), Vec::new()),
            Argument::Image(image) => (Form::Image(image, None), copy(image.texels)),
            Argument::SampledImage(image, sampler) => {
                (Form::Image(image, Some(sampler)), copy(image.texels))
            }
            Argument::Sampler(sampler) => (Form::Sampler(sampler), Vec::new()),
            Argument::Pointer(_) => {
                return Err(Error::usage("memory of unknown extent cannot be copied"));
            }
        };
        Ok(Self { form, bytes })
    }

    pub(super) fn fresh_memory(&self) -> Result<Memory> {
        let mut memory = Memory::zeroed(self.bytes.len()).map_err(Error::system)?;
        memory.copy_from_slice(&self.bytes);
        Ok(memory)
    }

    /// The argument for a parameter, in memory from [`Input::fresh_memory`].
    pub(super) fn argument(&self, parameter: &Parameter, memory: &Memory) -> Argument<'_> {
        let bytes = std::ptr::slice_from_raw_parts_mut(memory.address(), self.bytes.len());
        match self.form {
            Form::Buffer => Argument::Buffer(bytes),
            // One side's push constants may end earlier.
            Form::Value => {
                Argument::Value(self.bytes.get(..parameter.bytes as usize).unwrap_or(&self.bytes))
            }
            Form::Local(bytes) => Argument::Local(bytes),
            Form::Image(image, sampler) => {
                let image = Image { texels: bytes, ..image };
                let sampler =
                    sampler.filter(|_| matches!(parameter.kind, ParameterKind::SampledImage(_)));
                sampler.map_or(Argument::Image(image), |it| Argument::SampledImage(image, it))
            }
            Form::Sampler(sampler) => Argument::Sampler(sampler),
        }
    }
}
