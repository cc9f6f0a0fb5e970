//! Mends the addresses in the initialisers that clang 22 writes.
//!
//! For `&table[1]` it writes an access chain whose last operand counts bytes, but stands where the index of
//! an element or a member does. That is invalid, or else names the wrong member.

use std::collections::HashSet;

use spirv::Op;

const HEADER_WORDS: usize = 5;
const BOUND: usize = 3;

/// The module, with each such chain as a cast to bytes and a step; or nothing, if it is cut short.
pub fn mend(module: &[u8]) -> Option<Vec<u8>> {
    let words: Vec<_> = module.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let (header, mut rest) = words.split_at_checked(HEADER_WORDS)?;
    let (mut mended, mut known) = (header.to_vec(), Known::default());
    while let Some(&first) = rest.first() {
        let instruction = rest.split_off(..(first >> 16).max(1) as usize)?;
        match (Op::from_u32(first & 0xffff), &instruction[1..]) {
            (Some(Op::SpecConstantOp), &[ty, id, chain, base, zero, offset])
                if matches!(
                    Op::from_u32(chain),
                    Some(Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
                ) && known.byte_pointers.contains(&ty)
                    && known.nulls.contains(&zero)
                    && known.wide_constants.contains(&offset) =>
            {
                let cast = mended[BOUND];
                mended[BOUND] = cast.checked_add(1)?;
                for operands in
                    [&[ty, cast, Op::Bitcast as u32, base][..], &[ty, id, chain, cast, offset]]
                {
                    mended.push((operands.len() as u32 + 1) << 16 | Op::SpecConstantOp as u32);
                    mended.extend(operands);
                }
            }
            (op, operands) => {
                known.note(op, operands);
                mended.extend(instruction);
            }
        }
    }
    Some(mended.into_iter().flat_map(u32::to_le_bytes).collect())
}

/// The ids that tell such a chain from a true one.
#[derive(Default)]
struct Known {
    byte: Option<u32>,
    byte_pointers: HashSet<u32>,
    nulls: HashSet<u32>,
    /// A member's index has 32 bits, so none of these is one.
    wide_constants: HashSet<u32>,
}

impl Known {
    fn note(&mut self, op: Option<Op>, operands: &[u32]) {
        match (op, operands) {
            (Some(Op::TypeInt), &[id, 8, _]) => self.byte = Some(id),
            (Some(Op::TypePointer), &[id, _, to]) if Some(to) == self.byte => {
                self.byte_pointers.insert(id);
            }
            (Some(Op::ConstantNull), &[_, id]) => _ = self.nulls.insert(id),
            (Some(Op::Constant), &[_, id, _, _]) => _ = self.wide_constants.insert(id),
            _ => {}
        }
    }
}
