//! From bytes to IR that LLVM's verifier accepts.

use super::target::is_kernel;
use crate::llvm::{Context, Module};
use crate::{Error, Limits, Result};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// LLVM quotes what it rejects, which may be a whole function.
const MOST_MESSAGE_LINES: usize = 6;
const MOST_LINE_BYTES: usize = 400;

/// LLVM's readers and its verifier recurse over types, constants and metadata, however deep.
const STACK_PER_BYTE: usize = 64;
const LEAST_STACK: usize = 1 << 20;
const MOST_STACK: usize = 1 << 30;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A binary module, for [`Module::parse`](crate::Module::parse).
    Spirv,
    /// For [`Ir::parse`](super::Ir::parse).
    LlvmBitcode,
    /// For [`Ir::parse`](super::Ir::parse).
    LlvmText,
}

impl Format {
    /// Tells by the first bytes, and text by a line that only LLVM's has.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let magic = spirv::MAGIC_NUMBER;
        let starts_ir = |line: &[u8]| {
            let line = line.trim_ascii_start();
            line.starts_with(b"target triple") || line.starts_with(b"; ModuleID")
        };
        match *bytes.first_chunk()? {
            word if word == magic.to_le_bytes() || word == magic.to_be_bytes() => Some(Self::Spirv),
            [b'B', b'C', 0xc0, 0xde] | [0xde, 0xc0, 0x17, 0x0b] => Some(Self::LlvmBitcode),
            _ => {
                let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
                text.split(|&byte| byte == b'\n').any(starts_ir).then_some(Self::LlvmText)
            }
        }
    }
}

pub(super) fn read<'c>(context: &'c Context, bytes: &[u8], limits: &Limits) -> Result<Module<'c>> {
    Limits::check("the module's size in bytes", bytes.len() as u64, limits.module_bytes)?;
    let (bytes, what) = match Format::of(bytes) {
        Some(Format::Spirv) => return Err(Error::invalid("not LLVM IR: this is SPIR-V")),
        Some(Format::LlvmBitcode) => (bytes, "the bitcode is damaged, cut off or too new"),
        _ => (check_text(bytes, limits)?, "not valid LLVM IR"),
    };
    let stack = bytes.len().saturating_mul(STACK_PER_BYTE).clamp(LEAST_STACK, MOST_STACK);
    stacker::maybe_grow(stack, stack, || {
        let module = context.parse(bytes).map_err(|failure| rejection(what, &failure.0))?;
        allow_calls_of_kernels(&module);
        // As in LLVM's own tools, debug information that is broken does not condemn the code.
        let verdict = match module.verify() {
            Err(_) if module.strip_debug_info() => module.verify(),
            verdict => verdict,
        };
        verdict.map_err(|failure| rejection("not valid LLVM IR", &failure.0))?;
        Ok(module)
    })
}

/// Up to version 20, clang calls a kernel with the kernel's convention, which LLVM has since forbidden.
fn allow_calls_of_kernels(module: &Module<'_>) {
    for kernel in module.functions().filter(|&function| is_kernel(function)) {
        let calls = kernel.users().filter(|user| user.called_function() == Some(kernel));
        calls.for_each(|call| call.set_convention(0));
    }
}

/// The text without its byte-order mark, if it is text and does not nest too deeply.
fn check_text<'b>(bytes: &'b [u8], limits: &Limits) -> Result<&'b [u8]> {
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    if text.is_empty() {
        return Err(Error::invalid("the file is empty"));
    }
    if text.iter().take(64).any(|&byte| byte == 0) {
        return Err(Error::invalid("not LLVM IR: it is neither bitcode nor text in UTF-8"));
    }
    let (mut depth, mut closer) = (0u64, None);
    for &byte in text {
        match (closer, byte) {
            (Some(end), _) => closer = (byte != end).then_some(end),
            (None, b'"') => closer = Some(b'"'),
            (None, b';') => closer = Some(b'\n'),
            (None, b'(' | b'[' | b'{' | b'<') => depth += 1,
            (None, b')' | b']' | b'}' | b'>') => depth = depth.saturating_sub(1),
            _ => {}
        }
        Limits::check("the depth of brackets", depth, limits.nesting_depth)?;
    }
    Ok(text)
}

fn rejection(what: &str, message: &str) -> Error {
    let message = message.replacen("error: ", "", 1);
    let lines = message.lines().take(MOST_MESSAGE_LINES).map(str::trim_end);
    let lines: Vec<_> =
        lines.map(|line| &line[..line.floor_char_boundary(MOST_LINE_BYTES)]).collect();
    Error::invalid(format_args!("{what}: {}", lines.join("\n").trim_end()))
}
