//! Makes a mip chain from its first level, as a series of linear blits does.

use half::f16;

use crate::runtime::Image;
use crate::{Error, Result, Scalar};

/// How the channels of a texel are averaged.
#[derive(Clone, Copy)]
pub struct Channels {
    ty: Scalar,
    count: usize,
    /// All but the last hold light in sRGB's encoding.
    is_srgb: bool,
}

impl Channels {
    /// `ty` is that of the array's numbers, which must be the format's channels.
    pub fn new(image: &Image, ty: Option<Scalar>) -> Result<Self> {
        let name = image.format.to_string();
        let suffix = name.trim_start_matches(char::is_alphabetic);
        let ty = match (ty, suffix) {
            (Some(ty @ Scalar::Unsigned(8)), "8") | (Some(ty @ Scalar::Unsigned(16)), "16") => ty,
            (Some(ty @ Scalar::Float(16)), "16f") | (Some(ty @ Scalar::Float(32)), "32f") => ty,
            _ => {
                return Err(Error::usage(format_args!(
                    "levels are made only of floats and of unsigned normalised numbers; give each level of {name}"
                )));
            }
        };
        let count = (image.format.texel_bytes() * 8 / ty.bits()) as usize;
        Ok(Self { ty, count, is_srgb: name.starts_with('s') })
    }

    fn bytes(self) -> usize {
        self.ty.bits() as usize / 8
    }

    fn is_curved(self, index: usize) -> bool {
        self.is_srgb && index % self.count != self.count - 1
    }

    fn decode(self, bytes: &[u8]) -> Vec<f32> {
        let number = |(index, bytes): (usize, &[u8])| match (self.ty.is_float(), bytes) {
            (true, &[a, b, c, d]) => f32::from_le_bytes([a, b, c, d]),
            (true, &[a, b]) => f16::from_le_bytes([a, b]).to_f32(),
            (_, &[a, b]) => u16::from_le_bytes([a, b]).into(),
            _ if self.is_curved(index) => match f32::from(bytes[0]) / 255.0 {
                x @ ..=0.04045 => x / 12.92,
                x => ((x + 0.055) / 1.055).powf(2.4),
            },
            _ => bytes[0].into(),
        };
        bytes.chunks(self.bytes()).enumerate().map(number).collect()
    }

    fn encode(self, numbers: &[f32], to: &mut [u8]) {
        for (index, (&x, to)) in numbers.iter().zip(to.chunks_mut(self.bytes())).enumerate() {
            let bits = match self.ty {
                Scalar::Float(32) => x.to_bits(),
                Scalar::Float(_) => f16::from_f32(x).to_bits().into(),
                _ if !self.is_curved(index) => x.round() as u32,
                _ if x <= 0.003_130_8 => (255.0 * 12.92 * x).round() as u32,
                _ => (255.0 * (1.055 * x.powf(1.0 / 2.4) - 0.055)).round() as u32,
            };
            to.copy_from_slice(&bits.to_le_bytes()[..to.len()]);
        }
    }
}

/// Fills the later levels in `bytes`, which are the image's texels.
pub fn fill(image: &Image, channels: Channels, bytes: &mut [u8]) {
    let end = |level| image.bytes_of_levels(level + 1) as usize;
    let mut numbers = channels.decode(&bytes[..end(0)]);
    for level in 1..image.levels {
        let mut step = channels.count;
        for (old, new) in image.extent_of(level - 1).into_iter().zip(image.extent_of(level)) {
            numbers = shrink(&numbers, step, old as usize, new as usize);
            step *= new as usize;
        }
        channels.encode(&numbers, &mut bytes[end(level - 1)..end(level)]);
    }
}

/// Along an axis whose neighbours lie `step` numbers apart.
fn shrink(numbers: &[f32], step: usize, old: usize, new: usize) -> Vec<f32> {
    let mut result = Vec::with_capacity(numbers.len() / old * new);
    for line in numbers.chunks(step * old) {
        for index in 0..new {
            let centre = (index as f64 + 0.5) * old as f64 / new as f64 - 0.5;
            let (lower, weight) = (centre as usize, centre.fract() as f32);
            let [low, high] =
                [lower, (lower + 1).min(old - 1)].map(|at| &line[at * step..][..step]);
            result.extend(low.iter().zip(high).map(|(x, y)| x * (1.0 - weight) + y * weight));
        }
    }
    result
}
