//! Arguments: checking them, what they tell the compiler, and their block.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use super::grid::{Extent, Grid};
use super::{Image, Kernel, Sampler};
use crate::abi::{
    self, ArgumentFact, Parameter, ParameterKind, Picture, SCRATCH_ALIGNMENT, Signature,
};
use crate::{Error, Result};

/// What a launch gives for one [`Parameter`]. Memory is named by address, and is not touched before the run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// A buffer, outside which the kernel does not reach through this parameter. It may be null and empty.
    Buffer(*mut [u8]),
    /// An address in memory of unknown extent, which may overlap any other. It costs some speed.
    Pointer(*mut u8),
    /// This many bytes of local memory for each group.
    Local(u64),
    /// The bytes of a scalar, a vector, a struct or the push constants. They are copied at once.
    Value(&'a [u8]),
    /// An image.
    Image(Image),
    /// A sampler.
    Sampler(Sampler),
    /// A shader's combined image and sampler.
    SampledImage(Image, Sampler),
}

impl Argument<'_> {
    /// A buffer of these elements.
    pub fn buffer<T>(elements: &mut [T]) -> Self {
        Self::Buffer(ptr::slice_from_raw_parts_mut(
            elements.as_mut_ptr().cast(),
            size_of_val(elements),
        ))
    }

    fn image(&self) -> Option<&Image> {
        match self {
            Self::Image(image) | Self::SampledImage(image, _) => Some(image),
            _ => None,
        }
    }

    /// The addresses that a kernel can reach through it.
    fn reach(&self) -> Range<usize> {
        let range = |bytes: *mut [u8]| bytes.addr()..bytes.addr().saturating_add(bytes.len());
        match *self {
            Self::Buffer(bytes) => range(bytes),
            Self::Pointer(_) => 0..usize::MAX,
            _ => self.image().map_or(0..0, |image| range(image.texels)),
        }
    }

    fn fits(&self, parameter: &Parameter) -> Result<(), String> {
        let (given, needed) = match (*self, parameter.kind) {
            (Self::Buffer(bytes), ParameterKind::Buffer) => (bytes.len() as u64, parameter.bytes),
            (Self::Value(bytes), ParameterKind::Value) if bytes.len() as u64 != parameter.bytes => {
                return Err(format!(
                    "it takes {} bytes, and was given {}",
                    parameter.bytes,
                    bytes.len()
                ));
            }
            (Self::Image(image), ParameterKind::Image(axes))
            | (Self::SampledImage(image, _), ParameterKind::SampledImage(axes)) => {
                let is_flat =
                    image.extent[axes.dimensions as usize..].iter().all(|&length| length == 1);
                if !is_flat || (image.layers != 1 && !axes.layered) {
                    return Err("it was given an image of more dimensions".into());
                }
                if image.samples > 1 && !axes.multisampled {
                    return Err("it was given a multisampled image".into());
                }
                // Only a shader declares the type of its texels.
                let has_integers = image.format.holds_integers();
                if let Some(texel) = parameter.element.filter(|it| it.is_float() == has_integers) {
                    let given =
                        if has_integers { "integers" } else { "floats or normalised numbers" };
                    return Err(format!(
                        "its texels are {texel}, and it was given an image of {given}"
                    ));
                }
                return image.descriptor().map(drop);
            }
            (Self::Pointer(_), ParameterKind::Buffer)
            | (Self::Local(_), ParameterKind::Local)
            | (Self::Value(_), ParameterKind::Value)
            | (Self::Sampler(_), ParameterKind::Sampler) => return Ok(()),
            _ => return Err(format!("it was given {}", self.noun())),
        };
        if given < needed {
            return Err(format!("it needs at least {needed} bytes, and was given {given}"));
        }
        Ok(())
    }

    fn noun(&self) -> &'static str {
        match self {
            Self::Buffer(_) | Self::Pointer(_) => "a buffer",
            Self::Local(_) => "local memory",
            Self::Value(_) => "a value",
            Self::Image(_) => "an image",
            Self::Sampler(_) => "a sampler",
            Self::SampledImage(..) => "an image with a sampler",
        }
    }
}

/// The range of a launch, once it and the arguments are found to suit the kernel.
pub(super) fn check_launch(kernel: &Kernel, grid: Grid, arguments: &[Argument]) -> Result<Extent> {
    check(kernel, arguments)?;
    let signature = kernel.signature();
    let extent = grid.resolve(signature.required_group_size)?;
    if kernel.is_shader() {
        extent.require_narrow_ids()?;
        if signature.stage.as_ref().is_none_or(|stage| stage.is_grouped) {
            extent.require_whole_groups()?;
        }
    }
    check_ports(kernel, arguments, &extent).map(|()| extent)
}

pub(super) fn check(kernel: &Kernel, arguments: &[Argument]) -> Result<()> {
    let (given, wanted) = (arguments.len(), kernel.parameters().len());
    if given != wanted {
        return Err(Error::usage(format_args!(
            "wrong number of arguments: {given} for {wanted}\n{kernel}"
        )));
    }
    for (argument, parameter) in arguments.iter().zip(kernel.parameters()) {
        if let Err(problem) = argument.fits(parameter) {
            return Err(Error::usage(format_args!("{parameter}: {problem}\n{kernel}")));
        }
    }
    check_descriptors(kernel, arguments)
}

/// Code finds the length of a buffer in an array of descriptors by its address.
fn check_descriptors(kernel: &Kernel, arguments: &[Argument]) -> Result<()> {
    let mut sizes = rustc_hash::FxHashMap::default();
    for (argument, parameter) in arguments.iter().zip(kernel.parameters()) {
        if let (&Argument::Buffer(bytes), Some(_)) = (argument, parameter.array_index)
            && sizes.insert(bytes.addr(), bytes.len()).is_some_and(|other| other != bytes.len())
            && kernel.source().0.uses_any(&[spirv::Op::ArrayLength])
        {
            return Err(Error::usage(format_args!(
                "{parameter} starts where another descriptor does, and has another length"
            )));
        }
    }
    Ok(())
}

/// Checks that the buffers of a stage's inputs and outputs have an element for each record.
fn check_ports(kernel: &Kernel, arguments: &[Argument], extent: &Extent) -> Result<()> {
    let Some(stage) = &kernel.signature().stage else { return Ok(()) };
    if let Some(picture) = &stage.picture {
        return check_picture(kernel, picture, arguments);
    }
    if stage.is_grouped {
        return check_records(kernel, arguments, |_| extent.group_count().iter().product());
    }
    if extent.size[1..] != [1, 1] {
        return Err(Error::usage("a shader of this stage runs over a range of one dimension"));
    }
    check_records(kernel, arguments, |_| extent.offset[0] + extent.size[0])
}

/// The first target gives the size of the picture.
fn check_picture(kernel: &Kernel, picture: &Picture, arguments: &[Argument]) -> Result<()> {
    let size = |index: usize| arguments[index].image().map_or([0; 3], |image| image.extent);
    if let Some(other) = (1..picture.targets.len()).find(|&index| size(index) != size(0)) {
        let parameter = &kernel.parameters()[other];
        return Err(Error::usage(format_args!(
            "{parameter} has another size than the first target"
        )));
    }
    let pixels = size(0).map(u64::from).into_iter().product();
    let is_constant = |parameter: &Parameter| picture.constants.contains(&parameter.name);
    check_records(kernel, arguments, |parameter| if is_constant(parameter) { 1 } else { pixels })
}

fn check_records(
    kernel: &Kernel,
    arguments: &[Argument],
    count: impl Fn(&Parameter) -> u64,
) -> Result<()> {
    for (argument, parameter) in arguments.iter().zip(kernel.parameters()) {
        let (Argument::Buffer(bytes), true) = (argument, parameter.has_records()) else { continue };
        let count = count(parameter);
        let (needed, given) = (parameter.bytes.saturating_mul(count), bytes.len());
        if (given as u64) < needed {
            return Err(Error::usage(format_args!(
                "{parameter}: {count} records need {needed} bytes, and it was given {given}\n{kernel}"
            )));
        }
    }
    Ok(())
}

/// What the compiler can use of each argument. Floats are left out: they seldom steer loops or addresses, and often change.
pub(super) fn facts(signature: &Signature, arguments: &[Argument]) -> Vec<ArgumentFact> {
    let is_small = |bytes: *mut [u8]| bytes.len() as u64 <= ArgumentFact::SMALL_BYTES;
    let is_disjoint = |index: usize| {
        let own = arguments[index].reach();
        let overlaps = |other: Range<usize>| own.start.max(other.start) < own.end.min(other.end);
        !(0..arguments.len()).any(|other| other != index && overlaps(arguments[other].reach()))
    };
    let of_image = |index, image: Image, sampler: Option<Sampler>| ArgumentFact::Image {
        format: image.format_bits(),
        sampler: sampler.map(Sampler::bits),
        small: is_small(image.texels),
        disjoint: is_disjoint(index),
    };
    let fact = |(index, parameter): (usize, &Parameter)| match arguments[index] {
        Argument::Buffer(bytes) => ArgumentFact::Buffer {
            bytes: Some(bytes.len() as u64),
            small: is_small(bytes),
            disjoint: is_disjoint(index),
        },
        Argument::Image(image) => of_image(index, image, None),
        Argument::SampledImage(image, sampler) => of_image(index, image, Some(sampler)),
        Argument::Sampler(sampler) => ArgumentFact::Sampler(sampler.bits()),
        Argument::Value(_) if parameter.element.is_some_and(abi::Scalar::is_float) => {
            ArgumentFact::Unknown
        }
        Argument::Value(bytes) => match parameter.components {
            Some(1) if bytes.len() <= 8 => ArgumentFact::Scalar(
                bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
            ),
            Some(_) => ArgumentFact::Unknown,
            None => ArgumentFact::Bytes(bytes.to_vec()),
        },
        _ => ArgumentFact::Unknown,
    };
    signature.parameters.iter().enumerate().map(fact).collect()
}

/// The arguments as the kernel reads them.
#[derive(Clone)]
pub(super) struct ArgumentBlock {
    chunks: Vec<AlignedChunk>,
    /// The descriptors that the block points at.
    _images: Option<Arc<[abi::Image]>>,
    /// Where each local argument stands in the block, and its size.
    locals: Vec<(u64, u64)>,
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct AlignedChunk([u8; SCRATCH_ALIGNMENT as usize]);

impl ArgumentBlock {
    /// Lays out checked arguments. Local ones have no place until [`Self::place_locals`].
    pub fn new(signature: &Signature, arguments: &[Argument]) -> Self {
        let images: Vec<_> =
            arguments.iter().filter_map(|argument| argument.image()?.descriptor().ok()).collect();
        let images: Option<Arc<[_]>> = (!images.is_empty()).then(|| images.into());
        let chunks =
            vec![AlignedChunk([0; _]); signature.bytes.div_ceil(SCRATCH_ALIGNMENT) as usize];
        let mut next_image = images.as_deref().unwrap_or_default().as_ptr();
        let mut block = Self { chunks, _images: images, locals: Vec::new() };
        for (argument, parameter) in arguments.iter().zip(&signature.parameters) {
            let image = next_image.expose_provenance() as u64;
            next_image = next_image.wrapping_add(argument.image().is_some().into());
            let words: &[u64] = match *argument {
                Argument::Buffer(bytes) => {
                    &[bytes.cast::<u8>().expose_provenance() as u64, bytes.len() as u64]
                }
                Argument::Pointer(address) => {
                    &[address.expose_provenance() as u64, i64::MAX as u64]
                }
                Argument::Local(bytes) => {
                    block.locals.push((parameter.offset, bytes));
                    continue;
                }
                Argument::Value(bytes) => {
                    block.write(parameter.offset, bytes.iter().copied());
                    continue;
                }
                Argument::Image(_) => &[image],
                Argument::Sampler(sampler) => &[sampler.bits()],
                Argument::SampledImage(_, sampler) => &[image, sampler.bits()],
            };
            block.write(parameter.offset, words.iter().flat_map(|word| word.to_ne_bytes()));
        }
        block
    }

    /// Puts the local arguments after the kernel's own scratch memory, and gives the size of all that.
    pub fn place_locals(&mut self, own_bytes: u64) -> u64 {
        let aligned =
            |bytes: u64| bytes.checked_next_multiple_of(SCRATCH_ALIGNMENT).unwrap_or(u64::MAX);
        let mut end = aligned(own_bytes);
        for index in 0..self.locals.len() {
            let (offset, bytes) = self.locals[index];
            self.write(offset, [end, bytes].into_iter().flat_map(u64::to_ne_bytes));
            end = aligned(end.saturating_add(bytes));
        }
        end
    }

    fn write(&mut self, offset: u64, bytes: impl Iterator<Item = u8>) {
        for (at, byte) in (offset as usize..).zip(bytes) {
            self.chunks[at / size_of::<AlignedChunk>()].0[at % size_of::<AlignedChunk>()] = byte;
        }
    }

    /// The address that a buffer's parameter was given.
    pub fn buffer_address(&self, parameter: &Parameter) -> u64 {
        let at = parameter.offset as usize;
        let chunk =
            &self.chunks[at / size_of::<AlignedChunk>()].0[at % size_of::<AlignedChunk>()..];
        chunk.first_chunk().map_or(0, |&bytes| u64::from_ne_bytes(bytes))
    }

    pub fn address(&self) -> *const u8 {
        self.chunks.as_ptr().cast()
    }
}
