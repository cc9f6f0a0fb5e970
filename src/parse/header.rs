//! Turns bytes into words, and says what a file is when it is not SPIR-V.

use crate::model::Module;
use crate::{Error, Limits, Result};

/// Positions in the decoded names have 32 bits. A byte that is not UTF-8 decodes to three, so the
/// names of a module of this size still fit.
const MOST_BYTES: u64 = 1 << 30;

/// Other formats, by their first bytes.
const SIGNATURES: &[(&[u8], &str)] = &[
    (b"BC\xc0\xde", "LLVM bitcode (write it as SPIR-V with spirl translate)"),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode (write it as SPIR-V with spirl translate)"),
    (b"\x7fELF", "an ELF file"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"PK\x03\x04", "a zip archive"),
    (b"DXBC", "a DirectX shader"),
    (b"119734787", "the text format of llvm-spirv (convert it with llvm-spirv -to-binary)"),
];

/// Kinds of text, by what they contain. The first that matches is taken.
const TEXTS: &[(&[&str], &str)] = &[
    (
        &["; SPIR-V", "OpCapability", "OpMemoryModel"],
        "SPIR-V assembly text (assemble it with spirv-as)",
    ),
    (
        &["; ModuleID", "target triple", "target datalayout", "\ndefine "],
        "LLVM IR text (the command writes a file that is named .ll as SPIR-V)",
    ),
    (&["#version"], "GLSL source (compile it with glslang)"),
    (
        &["__kernel", "kernel void"],
        "OpenCL C source (the command compiles a file that is named .cl)",
    ),
];

/// The module's words in the host's byte order, with a good header.
pub(super) fn words(bytes: &[u8], limits: &Limits) -> Result<Vec<u32>> {
    let (whole, rest) = bytes.as_chunks();
    let big_endian = match whole.first().copied().map(u32::from_le_bytes) {
        Some(spirv::MAGIC_NUMBER) => false,
        Some(magic) if magic.swap_bytes() == spirv::MAGIC_NUMBER => true,
        _ => return Err(Error::invalid(not_spirv(bytes))),
    };
    check_size(bytes.len(), limits)?;
    if whole.len() < Module::HEADER_WORDS as usize {
        return Err(Error::invalid("the module is cut off in its header"));
    }
    if !rest.is_empty() {
        let size = bytes.len();
        return Err(Error::invalid(format_args!(
            "the module is cut off: {size} bytes are not whole words"
        )));
    }
    let mut words: Vec<u32> = whole.iter().copied().map(u32::from_le_bytes).collect();
    if big_endian {
        for word in &mut words {
            *word = word.swap_bytes();
        }
    }
    match words[1].to_be_bytes() {
        [0, 1, 0..=6, 0] => Ok(words),
        [0, major, minor, 0] => Err(Error::unsupported(format_args!("SPIR-V {major}.{minor}"))),
        _ => Err(Error::invalid(format_args!("{:#010x} is not a version of SPIR-V", words[1]))),
    }
}

pub(super) fn check_size(bytes: usize, limits: &Limits) -> Result<()> {
    Limits::check("the module's size in bytes", bytes as u64, limits.module_bytes.min(MOST_BYTES))
}

fn not_spirv(bytes: &[u8]) -> String {
    if bytes.is_empty() {
        return "the file is empty".to_owned();
    }
    let magic = [spirv::MAGIC_NUMBER.to_le_bytes(), spirv::MAGIC_NUMBER.to_be_bytes()];
    if magic.iter().any(|magic| magic.starts_with(bytes)) {
        return "the module is cut off in its header".to_owned();
    }
    let start = &bytes[..bytes.len().min(1 << 16)];
    // Dropping zeros lets the search see text that was saved as UTF-16.
    let text = String::from_utf8_lossy(start).replace('\0', "");
    let by_signature =
        SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)).map(|row| row.1);
    let by_text = || {
        TEXTS
            .iter()
            .find(|(marks, _)| marks.iter().any(|mark| text.contains(mark)))
            .map(|row| row.1)
    };
    match by_signature.or_else(by_text) {
        Some(format) => format!("not a SPIR-V binary: this is {format}"),
        None => {
            "not a SPIR-V binary: it does not start with the magic number 0x07230203".to_owned()
        }
    }
}
