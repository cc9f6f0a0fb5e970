//! Writes the `.npy` file of an `input:` directive.

use std::fs;
use std::path::Path;

use crate::expect::number;

pub fn write(words: &[String], folder: &Path) -> Result<(), String> {
    let [name, form, words @ ..] = words else {
        return Err("`input:` needs a file's name and a type".into());
    };
    let mut values = Vec::new();
    for word in words {
        if let Some((start, end)) = word.split_once("..") {
            values.extend((number::<i64>(start)?..number(end)?).map(|value| value.to_string()));
        } else {
            let (value, times) = word.split_once('*').unwrap_or((word, "1"));
            values.extend(vec![value.to_owned(); number(times)?]);
        }
    }
    let count = values.len().to_string();
    let (ty, shape) = form.split_once(':').unwrap_or((form, &count));
    let (kind, bits) = ty.split_at(1);
    let (bytes, shape) = (number::<usize>(bits)? / 8, shape.replace('x', ","));
    let header =
        format!("{{'descr': '<{kind}{bytes}', 'fortran_order': False, 'shape': ({shape},)}}\n");
    let mut file =
        [&b"\x93NUMPY\x01\0"[..], &(header.len() as u16).to_le_bytes(), header.as_bytes()].concat();
    for value in &values {
        let bits: i128 = match ty {
            "f16" => half::f16::from_f64(number(value)?).to_bits().into(),
            "f32" => number::<f32>(value)?.to_bits().into(),
            "f64" => number::<f64>(value)?.to_bits().into(),
            _ => number(value)?,
        };
        file.extend(&bits.to_le_bytes()[..bytes]);
    }
    fs::write(folder.join(name), file).map_err(|error| error.to_string())
}
