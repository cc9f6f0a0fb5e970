//! Makes an image of an array of [layers ×] [samples ×] [depth ×] [height ×] width [× channels].

use std::borrow::Cow;

use half::f16;

use super::{View, mips};
use crate::runtime::{Addressing, Argument, Filter, Image, ImageFormat, Memory, Sampler};
use crate::{Error, ImageAxes, Parameter, ParameterKind, Result, Scalar};

/// The mip levels of a [`Texture`] after its first.
#[derive(Clone, Copy, Debug)]
pub enum Levels<'a> {
    /// These, which may be none.
    Given(&'a [View<'a>]),
    /// A whole chain, made from the first as linear blits would.
    Made,
}

/// An image. It lies in its array, unless that has three channels or there are more levels.
#[derive(Debug)]
pub struct Texture {
    image: Image,
    copy: Option<Memory>,
    /// No format has three channels, so the copy has a fourth of this size.
    added_alpha_bytes: usize,
}

/// One level, with the texels that its image should have.
struct Level<'a> {
    image: Image,
    texels: Cow<'a, [u8]>,
}

impl Texture {
    /// Without a `format`, the image has the one that follows from the array and the parameter.
    pub fn new(
        parameter: &Parameter,
        first: View,
        later: Levels,
        format: Option<ImageFormat>,
    ) -> Result<Self> {
        let axes = parameter.kind.image_axes();
        let axes =
            axes.ok_or_else(|| Error::usage(format_args!("{parameter} was given an image")))?;
        let level = |view| Level::new(view, format, axes, parameter.element);
        let mut levels = vec![level(first)?];
        let mut image = levels[0].image;
        let (most, has_alpha) = (image.most_levels(), matches!(levels[0].texels, Cow::Owned(_)));
        let added_alpha_bytes = if has_alpha { first.item.bytes() as usize } else { 0 };
        image.levels = match later {
            Levels::Given([]) if !has_alpha => {
                return Ok(Self { image, copy: None, added_alpha_bytes });
            }
            Levels::Given(views) => {
                views.iter().try_for_each(|&it| level(it).map(|it| levels.push(it)))?;
                levels.len() as u32
            }
            Levels::Made => most,
        };
        check_chain(&image, &levels)?;

        let bytes = image.bytes_of_levels(image.levels) as usize * image.samples as usize;
        let mut copy = Memory::zeroed(bytes).map_err(Error::system)?;
        for (index, Level { texels, .. }) in (0..).zip(&levels) {
            copy[image.bytes_of_levels(index) as usize..][..texels.len()].copy_from_slice(texels);
        }
        if let Levels::Made = later {
            mips::fill(&image, mips::Channels::new(&image, first.item.scalar())?, &mut copy);
        }
        image.texels = std::ptr::slice_from_raw_parts_mut(copy.address(), bytes);
        Ok(Self { image, copy: Some(copy), added_alpha_bytes })
    }

    /// What a launch is given. A combined image's sampler is by default linear, and repeats.
    pub fn argument(&self, parameter: &Parameter, sampler: Option<Sampler>) -> Argument<'static> {
        let ParameterKind::SampledImage(_) = parameter.kind else {
            return Argument::Image(self.image);
        };
        let mut default = Sampler::new(Filter::Linear, Addressing::Repeat, true);
        default.mip_filter = Filter::Linear;
        Argument::SampledImage(
            self.image,
            Sampler { normalized: true, ..sampler.unwrap_or(default) },
        )
    }

    /// Whether it does not lie in its array.
    pub fn is_copy(&self) -> bool {
        self.copy.is_some()
    }

    /// Its texels, if they do not lie in the array.
    pub fn copy(&mut self) -> Option<&mut [u8]> {
        self.copy.as_deref_mut()
    }

    /// Brings the bytes of its first array up to date with what a launch has written to a copy.
    pub fn copy_back(&self, first: &mut [u8]) {
        let Some(copy) = &self.copy else { return };
        let texel = self.image.format.texel_bytes() as usize;
        let kept = texel - self.added_alpha_bytes;
        for (to, from) in first.chunks_mut(kept).zip(copy.chunks(texel)) {
            to.copy_from_slice(&from[..kept]);
        }
    }
}

impl<'a> Level<'a> {
    /// `sampled` is the type that a shader reads from it, which says whether integers are normalised.
    fn new(
        view: View<'a>,
        format: Option<ImageFormat>,
        axes: ImageAxes,
        sampled: Option<Scalar>,
    ) -> Result<Self> {
        let rank =
            axes.dimensions as usize + usize::from(axes.layered) + usize::from(axes.multisampled);
        let (lengths, channels) = match view.shape.split_at_checked(rank) {
            _ if view.bytes.is_empty() => return Err(Error::usage("an image cannot be empty")),
            Some((lengths, [])) => (lengths, 1),
            Some((lengths, &[channels])) => (lengths, channels),
            _ => {
                return Err(Error::usage(format_args!(
                    "a {axes} needs {rank} dimensions and perhaps channels, and the array is {:?}",
                    view.shape
                )));
            }
        };
        let (element, normalized) = (view.item.scalar(), sampled.is_none_or(Scalar::is_float));
        let mut texels = Cow::Borrowed(view.data());
        if channels == 3 {
            let alpha = opaque(element, normalized)?;
            let colours = texels.chunks(3 * view.item.bytes() as usize);
            texels = colours.flat_map(|it| it.iter().chain(&alpha)).copied().collect();
        }
        let format = format.map_or_else(|| natural_format(element, channels, normalized), Ok)?;
        let texel_bytes = texels.len() as u64 / lengths.iter().product::<u64>();
        if texel_bytes != u64::from(format.texel_bytes()) {
            return Err(Error::usage(format_args!(
                "a texel of that format has {} bytes, and one of the array {texel_bytes}",
                format.texel_bytes()
            )));
        }

        let mut lengths = lengths.iter().map(|&length| length.try_into().unwrap_or(u32::MAX));
        let layers = if axes.layered { lengths.next() } else { None };
        let samples = if axes.multisampled { lengths.next() } else { None };
        let extent = std::array::from_fn(|_| lengths.next_back().unwrap_or(1));
        let mut image = Image::new(view.bytes, format, extent);
        (image.layers, image.samples) = (layers.unwrap_or(1), samples.unwrap_or(1));
        Ok(Self { image, texels })
    }
}

fn check_chain(image: &Image, levels: &[Level]) -> Result<()> {
    let most = if image.samples > 1 { 1 } else { image.most_levels() };
    if image.levels > most {
        return Err(Error::usage(format_args!(
            "it has {} levels, and its size allows {most}",
            image.levels
        )));
    }
    for (level, Level { image: own, .. }) in (0..).zip(levels) {
        let extent = image.extent_of(level);
        if own.extent != extent {
            return Err(Error::usage(format_args!(
                "level {level} is {:?}, and must be {extent:?}",
                own.extent
            )));
        }
        if (own.format, own.layers, own.samples) != (image.format, image.layers, image.samples) {
            return Err(Error::usage(format_args!(
                "level {level} has another format or other layers than the first"
            )));
        }
    }
    Ok(())
}

fn natural_format(element: Option<Scalar>, channels: u64, normalized: bool) -> Result<ImageFormat> {
    let order = match channels {
        1 => "r",
        2 => "rg",
        3 | 4 => "rgba",
        _ => {
            return Err(Error::usage(format_args!(
                "an image has 1 to 4 channels, and the array has {channels}"
            )));
        }
    };
    let suffix = match element {
        Some(Scalar::Unsigned(8 | 16)) if normalized => "",
        Some(Scalar::Unsigned(_)) => "ui",
        Some(Scalar::Float(_)) => "f",
        _ => "i",
    };
    let format = element.and_then(|it| format!("{order}{}{suffix}", it.bits()).parse().ok());
    format.ok_or_else(|| no_format(element))
}

/// The bytes of an alpha of 1.
fn opaque(element: Option<Scalar>, normalized: bool) -> Result<Vec<u8>> {
    let (bits, ty) = match element {
        Some(ty @ Scalar::Unsigned(8 | 16)) if normalized => (u32::MAX, ty),
        Some(ty @ Scalar::Float(16)) => (f16::ONE.to_bits().into(), ty),
        Some(ty @ Scalar::Float(32)) => (1_f32.to_bits(), ty),
        Some(ty) if ty.bits() <= 32 => (1, ty),
        _ => return Err(no_format(element)),
    };
    Ok(bits.to_le_bytes()[..ty.bytes() as usize].into())
}

fn no_format(element: Option<Scalar>) -> Error {
    Error::usage(element.map_or_else(
        || "the array is not of numbers; name a format, such as rgba8".into(),
        |element| format!("no image format holds {element}"),
    ))
}
