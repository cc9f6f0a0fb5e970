//! Splits the words into instructions, and finds where each id is defined.

use crate::model::{IdRecord, Module, grammar};
use crate::{Error, Limits, Place, Result};

/// After this every instruction has a known opcode, and room for its result type and result.
pub(super) fn index(words: &[u32], limits: &Limits) -> Result<Vec<IdRecord>> {
    let mut ids = Vec::new();
    let mut offset = Module::HEADER_WORDS as usize;
    while offset < words.len() {
        define(&mut ids, words, offset, limits)
            .map_err(|error| error.or_at(|| raw_place(words, offset)))?;
        offset += (words[offset] >> 16) as usize;
    }
    Ok(ids)
}

fn define(ids: &mut Vec<IdRecord>, words: &[u32], offset: usize, limits: &Limits) -> Result<()> {
    let (length, opcode) = ((words[offset] >> 16) as usize, words[offset] & 0xffff);
    if length == 0 {
        return Err(Error::invalid("an instruction cannot be 0 words long"));
    }
    let Some(instruction) = words.get(offset..offset + length) else {
        let left = words.len() - offset;
        return Err(Error::invalid(format_args!(
            "the module is cut off after {left} of this instruction's {length} words"
        )));
    };
    let form =
        grammar::form(opcode).ok_or_else(|| Error::unsupported(format_args!("opcode {opcode}")))?;
    let head = instruction
        .get(..form.head_words())
        .ok_or_else(|| Error::invalid("its result is missing"))?;
    if !form.has_result {
        return Ok(());
    }
    let (id, bound) = (head[head.len() - 1], words[3]);
    if id == 0 || id >= bound {
        return Err(Error::invalid(format_args!(
            "%{id} is not between 0 and the id bound, {bound}"
        )));
    }
    // The table follows the ids in use, as the bound in the header may be far above them.
    if id as usize >= ids.len() {
        Limits::check("the id bound", u64::from(id) + 1, limits.id_bound)?;
        ids.resize_with(id as usize + 1, IdRecord::default);
    }
    let record = &mut ids[id as usize];
    if record.offset != 0 {
        return Err(Error::invalid(format_args!(
            "%{id} is already defined at word {}",
            record.offset
        )));
    }
    record.offset = offset as u32;
    record.ty = if form.has_type { head[1] } else { 0 };
    Ok(())
}

/// The place of an instruction that cannot be disassembled.
fn raw_place(words: &[u32], offset: usize) -> Place {
    let (length, opcode) = ((words[offset] >> 16) as usize, words[offset] & 0xffff);
    let shown = words[offset..].iter().take(length.clamp(1, 8));
    Place {
        opcode: grammar::form(opcode)
            .map_or_else(|| "instruction".to_owned(), |form| format!("Op{:?}", form.op)),
        offset,
        instruction: shown.map(|word| format!("{word:#010x}")).collect::<Vec<_>>().join(" "),
        function: None,
        source: None,
    }
}
