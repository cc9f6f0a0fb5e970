//! `debugPrintfEXT`: a call in a client's IR, and OpenCL's `printf` where spirl runs the shader.

use spirv::{OpenclStd100Op, StorageClass};

use crate::builtin::{CType, Effects, Operation};
use crate::llvm::Value;
use crate::model::{Extended, Instruction, Module};
use crate::translate::Body;
use crate::translate::call::{Call, Operand, Role};
use crate::{Error, Result};

pub fn is_print(source: &Module, instruction: Instruction) -> bool {
    matches!(source.extended(instruction), Some(Extended::Other(_, 1)))
        && source.name(instruction.id(0)) == Some("NonSemantic.DebugPrintf")
}

pub fn translate(body: &mut Body<'_, '_>, instruction: Instruction) -> Result<()> {
    let out = body.out;
    // A GPU target has nowhere to print to, and SPIR-V lets a consumer drop the instruction.
    if out.mode.is_gpu() {
        return Ok(());
    }
    let format = instruction.ids(2).next().and_then(|id| body.source.string(id));
    let format = format.ok_or_else(|| Error::invalid("its format is no string"))?;
    let values = Operand::all_of(body, instruction.ids(3))?;
    let text = |format: &str| -> Result<_> {
        let bytes = out.context.bytes(&[format.as_bytes(), &[0]].concat());
        let space = out.space(StorageClass::UniformConstant)?;
        let value = out.module.add_constant(&out.own_symbol("format"), bytes, space);
        Ok(Operand {
            value,
            ty: CType::CHAR.pointer_in(space),
            role: Role::Pointer(StorageClass::UniformConstant),
        })
    };
    if !out.mode.is_native() {
        out.call_named(
            "DebugPrintf",
            &[vec![text(format)?], values].concat(),
            out.context.void(),
            Effects::Memory,
        );
        return Ok(());
    }
    let components =
        |value: Value<'_>| (value.ty().lanes().unwrap_or(1), value.ty().scalar().is_float());
    let format = for_scalars(format, values.iter().map(|it| components(it.value)))?;
    let mut operands = vec![text(&format)?];
    for Operand { value, .. } in values {
        let component = |index| Operand::int(out.builder.extract(value, index));
        match value.ty().lanes() {
            Some(length) => operands.extend((0..length).map(component)),
            None => operands.push(Operand::int(value)),
        }
    }
    let printf = Operation::OpenCl(OpenclStd100Op::printf);
    out.call_builtin(&Call::new(printf, operands, out.context.int(32))).map(drop)
}

/// The format with a conversion for each component of a vector, and as one whole line. `values` are the
/// length of each argument, and whether it has floats.
fn for_scalars(mut format: &str, mut values: impl Iterator<Item = (u32, bool)>) -> Result<String> {
    let mut result = String::new();
    while let Some((before, after)) = format.split_once('%') {
        result += before;
        if let Some(rest) = after.strip_prefix('%') {
            (result, format) = (result + "%%", rest);
            continue;
        }
        let (conversion, rest) = Conversion::parse(after).ok_or_else(|| {
            Error::invalid(format_args!(
                "its format has no conversion at {:?}",
                format!("%{after}")
            ))
        })?;
        if values.next() != Some((conversion.length, conversion.is_float())) {
            let text = &after[..after.len() - rest.len()];
            return Err(Error::invalid(format_args!(
                "its format has %{text}, which its argument does not fit"
            )));
        }
        result += &vec![conversion.spell(); conversion.length as usize].join(", ");
        format = rest;
    }
    result += format;
    Ok(if result.ends_with('\n') { result } else { result + "\n" })
}

/// `%[flags][width][.precision][vN][l]letter`.
struct Conversion<'f> {
    layout: &'f str,
    length: u32,
    is_long: bool,
    letter: char,
}

impl<'f> Conversion<'f> {
    /// Reads what follows a `%`, and gives the rest.
    fn parse(text: &'f str) -> Option<(Self, &'f str)> {
        let (layout, rest) = text.split_at(text.find(|it: char| !"-+ #.0123456789".contains(it))?);
        let (length, rest) = match rest.strip_prefix('v') {
            Some(rest) => (rest.get(..1)?.parse().ok()?, &rest[1..]),
            None => (1, rest),
        };
        // Vulkan's layers take `%ul` for `%lu`.
        if let Some(rest) = rest.strip_prefix("ul") {
            return Some((Self { layout, length, is_long: true, letter: 'u' }, rest));
        }
        let (is_long, rest) = rest.strip_prefix('l').map_or((false, rest), |rest| (true, rest));
        let letter = rest.chars().next().filter(|&it| "diouxXaAeEfFgG".contains(it))?;
        Some((Self { layout, length, is_long, letter }, &rest[1..]))
    }

    fn is_float(&self) -> bool {
        "aefg".contains(self.letter.to_ascii_lowercase())
    }

    fn spell(&self) -> String {
        format!("%{}{}{}", self.layout, if self.is_long { "l" } else { "" }, self.letter)
    }
}
