//! NumPy's `.npy` files.

use std::io::{self, Read, Write};

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, Field, NpyHeader, Order, TypeChar, TypeStr};

use super::Array;

const MAX_HEADER_BYTES: u32 = 1 << 20;
/// The time that npyz takes to parse a header grows exponentially with its brackets' depth.
const MAX_NESTING: u32 = 10;

pub fn read(mut file: impl Read) -> Result<Array> {
    let header = read_header(&mut file).context("its .npy header is not understood")?;
    ensure!(!header.uses_pickled_array(), "it holds Python objects, not numbers");
    let (stored, shape) = (header.dtype(), header.shape().to_vec());
    if let DType::Plain(ty) = &stored {
        match ty.type_char() {
            TypeChar::UnicodeStr => bail!("it holds text, not numbers"),
            TypeChar::DateTime | TypeChar::TimeDelta => bail!("it holds times, not numbers"),
            _ => {}
        }
    }
    let mut array = Array::zeroed(little_endian(&stored), shape)?;
    let (bytes, element) = (array.data.len(), stored.num_bytes().unwrap_or(0));
    if bytes == 0 {
        return Ok(array);
    }
    let result = match header.order() {
        Order::C => file.read_exact(&mut array.data),
        Order::Fortran => read_transposed(file, &mut array, element),
    };
    result
        .with_context(|| format!("it does not have the {bytes} bytes that its header promises"))?;
    if stored != array.dtype {
        for element in array.data.chunks_mut(element) {
            swap_bytes(&stored, element);
        }
    }
    Ok(array)
}

/// Hands npyz the header as version 3, since it takes the Latin-1 of older ones for UTF-8.
fn read_header(mut file: impl Read) -> Result<NpyHeader> {
    let (mut start, mut length) = ([0; 8], [0; 4]);
    file.read_exact(&mut start)?;
    let [.., version @ 1..=3, _] = start else { bail!("its version is not 1, 2 or 3") };
    file.read_exact(&mut length[..if version == 1 { 2 } else { 4 }])?;
    let length = u32::from_le_bytes(length);
    ensure!(length <= MAX_HEADER_BYTES, "it is longer than {MAX_HEADER_BYTES} bytes");
    let mut bytes = vec![0; length as usize];
    file.read_exact(&mut bytes)?;
    let text = plain_header(&match version {
        3 => String::from_utf8(bytes)?,
        _ => bytes.into_iter().map(char::from).collect(),
    })?;
    let header = [&start[..6], &[3, 0], &(text.len() as u32).to_le_bytes(), text.as_bytes()];
    Ok(NpyHeader::from_reader(header.concat().as_slice())?)
}

/// A header without what npyz cannot read: the `L` of Python 2's integers, and the titles of
/// fields, which PyOpenCL's vector types have.
fn plain_header(mut text: &str) -> Result<String> {
    let (mut tokens, mut depth) = (Vec::new(), 0_u32);
    while let Some(token) = next_token(&mut text) {
        match token {
            "L" | " " => continue,
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        ensure!(depth <= MAX_NESTING, "its brackets nest more than {MAX_NESTING} deep");
        tokens.push(token);
        if let [.., "(", "(", _title, ",", name, ")"] = tokens[..] {
            tokens.splice(tokens.len() - 5.., [name]);
        }
    }
    Ok(tokens.concat())
}

/// Takes a string with its quotes, or else one character.
fn next_token<'a>(text: &mut &'a str) -> Option<&'a str> {
    let mut characters = text.chars();
    if let quote @ ('\'' | '"') = characters.next()? {
        while characters.find(|&it| it == quote || it == '\\') == Some('\\') {
            characters.next();
        }
    }
    let token = &text[..text.len() - characters.as_str().len()];
    *text = characters.as_str();
    Some(token)
}

/// Reads elements whose first index changes fastest.
fn read_transposed(mut file: impl Read, array: &mut Array, element: usize) -> io::Result<()> {
    for number in 0..array.data.len() / element {
        let (mut rest, mut place) = (number as u64, 0);
        for length in &array.shape {
            place = place * length + rest % length;
            rest /= length;
        }
        file.read_exact(&mut array.data[place as usize * element..][..element])?;
    }
    Ok(())
}

fn little_endian(dtype: &DType) -> DType {
    match dtype {
        DType::Plain(ty) => {
            DType::Plain(ty.to_string().replace('>', "<").parse().unwrap_or_else(|_| ty.clone()))
        }
        DType::Array(length, element) => DType::Array(*length, little_endian(element).into()),
        DType::Record(fields) => {
            let convert = |field: &Field| Field {
                name: field.name.clone(),
                dtype: little_endian(&field.dtype),
            };
            DType::Record(fields.iter().map(convert).collect())
        }
    }
}

fn swap_bytes(stored: &DType, element: &mut [u8]) {
    visit(stored, 0, &mut |ty, offset| {
        let bytes = ty.num_bytes().unwrap_or(0);
        let word = match ty.type_char() {
            TypeChar::Complex => bytes / 2,
            TypeChar::UnicodeStr => 4,
            TypeChar::ByteStr | TypeChar::RawData => 1,
            _ => bytes,
        };
        if ty.endianness() == Endianness::Big {
            element[offset..][..bytes].chunks_mut(word).for_each(<[u8]>::reverse);
        }
    });
}

/// Calls `each` with the type and offset of every plain part of an element.
pub fn visit(dtype: &DType, mut offset: usize, each: &mut impl FnMut(&TypeStr, usize)) {
    let size = |dtype: &DType| dtype.num_bytes().unwrap_or(0);
    match dtype {
        DType::Plain(ty) => each(ty, offset),
        DType::Array(_, element) => {
            for offset in (offset..offset + size(dtype)).step_by(size(element).max(1)) {
                visit(element, offset, each);
            }
        }
        DType::Record(fields) => {
            for field in fields {
                visit(&field.dtype, offset, each);
                offset += size(&field.dtype);
            }
        }
    }
}

/// Writes the oldest version that can hold the header, and then the bytes as they are.
pub fn write(array: &Array, out: &mut dyn Write) -> io::Result<()> {
    const ALIGNMENT: usize = 64;
    let shape: String = array.shape.iter().map(|length| format!("{length}, ")).collect();
    let descr = array.dtype.descr();
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': ({shape}), }}");
    let is_short = header.is_ascii() && header.len() + ALIGNMENT <= u16::MAX.into();
    let (start, length_bytes) =
        if is_short { (b"\x93NUMPY\x01\0", 2) } else { (b"\x93NUMPY\x03\0", 4) };
    let before = start.len() + length_bytes;
    let length = (before + header.len() + 1).next_multiple_of(ALIGNMENT) - before;
    out.write_all(start)?;
    out.write_all(&length.to_le_bytes()[..length_bytes])?;
    writeln!(out, "{header}{}", " ".repeat(length - header.len() - 1))?;
    out.write_all(&array.data)
}
