//! Says which instruction or symbol of the IR an error is about.

use crate::error::printable;
use crate::llvm::Value;
use crate::{Error, Place, SourcePosition};

const MOST_TEXT_BYTES: usize = 300;

/// Constants may share their parts, and text spells each out again.
const MOST_PRINTED_OPERANDS: usize = 4096;

pub(super) fn blame(instruction: Value<'_>, error: Error) -> Error {
    error.or_at(|| {
        let text = match is_printable(instruction) {
            true => format!("{instruction:?}"),
            false => {
                instruction.opcode().map(|it| format!("{it:?}")).unwrap_or_default().to_lowercase()
            }
        };
        let text = text.split(", !").next().unwrap_or_default();
        let operation =
            text.split_once(" = ").filter(|_| text.starts_with('%')).map_or(text, |it| it.1);
        let mut words = operation.split(' ').filter(|word| !word.ends_with("tail"));
        let source = instruction.position().map(|position| SourcePosition {
            file: position.file.name(),
            line: position.line,
            column: position.column,
        });
        Place {
            opcode: printable(words.next().unwrap_or_default()),
            offset: 0,
            instruction: printable(&text[..text.floor_char_boundary(MOST_TEXT_BYTES)]),
            function: Some(instruction.block().function().name()),
            source,
        }
    })
}

/// For a function or a variable as a whole.
pub(super) fn blame_symbol(symbol: Value<'_>, error: Error) -> Error {
    match error.place() {
        Some(_) => error,
        None => Error::new(error.kind(), format_args!("@{}: {}", symbol.name(), error.problem())),
    }
}

fn is_printable(instruction: Value<'_>) -> bool {
    let mut pending = vec![instruction];
    for _ in 0..MOST_PRINTED_OPERANDS {
        let Some(value) = pending.pop() else { return true };
        pending.extend(value.operands().filter(|it| it.is_constant() && !it.is_symbol()));
    }
    false
}
