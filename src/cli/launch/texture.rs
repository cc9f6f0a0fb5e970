//! Makes an image of an array of [layers ×] [samples ×] [depth ×] [height ×] width [× channels].

use anyhow::{Context, Result, bail, ensure};
use spirl::runtime::{Image, ImageFormat};
use spirl::{ImageAxes, Scalar};

use super::mips;
use crate::array::{Array, parse_numbers};

pub struct Texture {
    /// That of a mip chain has one dimension.
    pub array: Array,
    /// The shape of the first level.
    shape: Vec<u64>,
    /// It points into the array.
    pub image: Image,
    /// No format has three channels, so the array was given a fourth, which is not saved.
    has_added_alpha: bool,
}

impl Texture {
    /// `sampled` is the type that a shader reads from it, which says whether integers are normalised.
    pub fn new(
        mut array: Array,
        format: Option<ImageFormat>,
        axes: ImageAxes,
        sampled: Option<Scalar>,
    ) -> Result<Self> {
        let rank =
            axes.dimensions as usize + usize::from(axes.layered) + usize::from(axes.multisampled);
        let (lengths, channels) = match array.shape.split_at_checked(rank) {
            Some((lengths, [])) => (lengths.to_vec(), 1),
            Some((lengths, &[channels])) => (lengths.to_vec(), channels),
            _ => bail!(
                "a {axes} needs {rank} dimensions and perhaps channels, and the array is {:?}",
                array.shape
            ),
        };
        ensure!(!array.data.is_empty(), "an image cannot be empty");
        let normalized = sampled.is_none_or(Scalar::is_float);
        let has_added_alpha = channels == 3;
        if has_added_alpha {
            array = array.with_channels(4, &opaque(array.scalar(), normalized)?)?;
        }
        let format =
            format.map_or_else(|| natural_format(array.scalar(), channels, normalized), Ok)?;
        let texel_bytes = array.data.len() as u64 / lengths.iter().product::<u64>();
        ensure!(
            texel_bytes == u64::from(format.texel_bytes()),
            "a texel of that format has {} bytes, and one of the array {texel_bytes}",
            format.texel_bytes()
        );
        let mut lengths = lengths.into_iter().map(|length| length.try_into().unwrap_or(u32::MAX));
        let layers = if axes.layered { lengths.next() } else { None };
        let samples = if axes.multisampled { lengths.next() } else { None };
        let extent = std::array::from_fn(|_| lengths.next_back().unwrap_or(1));
        let mut image = Image::new(array.bytes(), format, extent);
        (image.layers, image.samples) = (layers.unwrap_or(1), samples.unwrap_or(1));
        Ok(Self { shape: array.shape.clone(), array, image, has_added_alpha })
    }

    /// The mip chain that starts with this image. Without `later` levels, a whole one is made.
    pub fn with_levels(self, later: &[Self]) -> Result<Self> {
        let mut image = self.image;
        let most = image.most_levels();
        image.levels = if later.is_empty() { most } else { later.len() as u32 + 1 };
        ensure!(image.levels <= most, "it has {} levels, and its size allows {most}", image.levels);
        for (level, given) in (1..).zip(later) {
            let (extent, own) = (image.extent_of(level), &given.image);
            ensure!(
                own.extent == extent,
                "level {level} is {:?}, and must be {extent:?}",
                own.extent
            );
            ensure!(
                (own.format, own.layers) == (image.format, image.layers),
                "level {level} has another format or other layers than the first"
            );
        }
        let length = image.bytes_of_levels(image.levels) as u64 / self.array.item_bytes();
        let mut array = self.array.like(vec![length])?;
        for (level, given) in (0..).zip([&self].into_iter().chain(later)) {
            let start = image.bytes_of_levels(level) as usize;
            array.data[start..][..given.array.data.len()].copy_from_slice(&given.array.data);
        }
        if later.is_empty() {
            mips::fill(&image, mips::Channels::new(&image, array.scalar())?, &mut array.data);
        }
        image.texels = array.bytes();
        Ok(Self { array, image, ..self })
    }

    /// The texels of the first level, with the channels that they came with.
    pub fn contents(&self) -> Result<Array> {
        let mut first = self.array.like(self.shape.clone())?;
        let bytes = first.data.len();
        first.data.copy_from_slice(&self.array.data[..bytes]);
        if self.has_added_alpha { first.with_channels(3, &[]) } else { Ok(first) }
    }
}

fn natural_format(element: Option<Scalar>, channels: u64, normalized: bool) -> Result<ImageFormat> {
    let order = match channels {
        1 => "r",
        2 => "rg",
        3 | 4 => "rgba",
        _ => bail!("an image has 1 to 4 channels, and the array has {channels}"),
    };
    let element =
        element.context("the array is not of numbers; name a format, as in image:rgba8:FILE")?;
    let suffix = match element {
        Scalar::Unsigned(8 | 16) if normalized => "",
        Scalar::Unsigned(_) => "ui",
        Scalar::Float(_) => "f",
        _ => "i",
    };
    format!("{order}{}{suffix}", element.bits())
        .parse()
        .ok()
        .with_context(|| format!("no image format holds {element}"))
}

/// The bytes of an alpha of 1.
fn opaque(element: Option<Scalar>, normalized: bool) -> Result<Vec<u8>> {
    match element.context("the array is not of numbers")? {
        Scalar::Unsigned(bits @ (8 | 16)) if normalized => Ok(vec![u8::MAX; bits as usize / 8]),
        element if element.bits() <= 32 => parse_numbers(element, "1"),
        element => bail!("no image format holds {element}"),
    }
}
