//! PNG files, as arrays of height × width × channels. Plain grey has no third dimension.

use std::io::{self, Cursor, Read, Write};

use anyhow::{Context, Result, bail};
use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};
use spirl::Scalar;

use super::Array;

pub fn read(mut file: impl Read) -> Result<Array> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let mut decoder = Decoder::new(Cursor::new(bytes));
    // Palettes become colours, and fewer than 8 bits become 8.
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().context("the PNG is damaged")?;
    let ((colours, depth), (width, height)) = (reader.output_color_type(), reader.info().size());
    let mut shape = vec![height.into(), width.into()];
    if colours != ColorType::Grayscale {
        shape.push(colours.samples() as u64);
    }
    let bits = if depth == BitDepth::Sixteen { 16 } else { 8 };
    let mut array = Array::zeros(Scalar::Unsigned(bits), shape)?;
    reader.next_frame(&mut array.data).context("the PNG is damaged")?;
    if depth == BitDepth::Sixteen {
        array.data.chunks_mut(2).for_each(<[u8]>::reverse);
    }
    Ok(array)
}

pub struct PictureFormat {
    width: u32,
    height: u32,
    colours: ColorType,
    depth: BitDepth,
}

/// The picture that an array makes.
pub fn format(array: &Array) -> Result<PictureFormat> {
    let depth = match array.scalar() {
        Some(Scalar::Unsigned(8)) => BitDepth::Eight,
        Some(Scalar::Unsigned(16)) => BitDepth::Sixteen,
        Some(other) => bail!("a PNG holds u8 or u16, and this array is of {other}"),
        None => bail!("a PNG holds u8 or u16, and this array is not of numbers"),
    };
    let colours = match array.shape[..] {
        [_, _] | [_, _, 1] => ColorType::Grayscale,
        [_, _, 2] => ColorType::GrayscaleAlpha,
        [_, _, 3] => ColorType::Rgb,
        [_, _, 4] => ColorType::Rgba,
        _ => {
            bail!("a PNG is height x width x 1 to 4 channels, and this array is {:?}", array.shape)
        }
    };
    let side = |length: u64| {
        let fits = (1..1 << 31).contains(&length);
        fits.then_some(length as u32)
            .with_context(|| format!("a PNG cannot be {length} pixels across"))
    };
    Ok(PictureFormat {
        height: side(array.shape[0])?,
        width: side(array.shape[1])?,
        colours,
        depth,
    })
}

pub fn write(array: &Array, out: &mut dyn Write) -> io::Result<()> {
    let PictureFormat { width, height, colours, depth } =
        format(array).map_err(io::Error::other)?;
    let mut encoder = Encoder::new(out, width, height);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    let mut writer = encoder.write_header()?;
    if depth == BitDepth::Sixteen {
        let swapped: Vec<u8> = array.data.chunks(2).flat_map(|pair| [pair[1], pair[0]]).collect();
        writer.write_image_data(&swapped)?;
    } else {
        writer.write_image_data(&array.data)?;
    }
    Ok(writer.finish()?)
}
