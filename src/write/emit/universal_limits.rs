//! The universal limits of SPIR-V's specification. A consumer need not take a module that is past one,
//! and `spirv-val` does not.

use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass, Word};

use crate::{Limits, Result};

pub(super) const MOST_CASES: u64 = 16_383;
pub(super) const MOST_IDS: u64 = 4_194_303;
const MOST_MEMBERS: u64 = 16_383;
const MOST_PARAMETERS: u64 = 255;
const MOST_INDICES: u64 = 255;
const MOST_NESTED_STRUCTS: u64 = 255;
const MOST_GLOBAL_VARIABLES: u64 = 65_535;
const MOST_LOCAL_VARIABLES: u64 = 524_287;

/// What has been written so far.
#[derive(Default)]
pub(super) struct Tally {
    global_variables: u64,
    local_variables: u64,
    /// How deeply structs nest in each type that has any.
    depths: FxHashMap<Word, u64>,
}

impl Tally {
    /// Counts an instruction, and refuses it if it goes past a limit.
    pub fn count(&mut self, op: Op, operands: &[Word]) -> Result<()> {
        let length = operands.len() as u64;
        let (what, count, limit) = match op {
            Op::TypeFunction => ("the number of parameters", length - 2, MOST_PARAMETERS),
            Op::TypeStruct if length - 1 > MOST_MEMBERS => {
                ("the number of members", length - 1, MOST_MEMBERS)
            }
            Op::TypeStruct => {
                let deepest = operands[1..].iter().map(|&member| self.depth(member)).max();
                let depth = deepest.unwrap_or(0) + 1;
                self.depths.insert(operands[0], depth);
                ("the depth of nested structs", depth, MOST_NESTED_STRUCTS)
            }
            Op::TypeArray => {
                self.depths.insert(operands[0], self.depth(operands[1]));
                return Ok(());
            }
            Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract => {
                ("the number of indices", length - 3, MOST_INDICES)
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::CompositeInsert => {
                ("the number of indices", length - 4, MOST_INDICES)
            }
            Op::Variable if operands[2] == StorageClass::Function as Word => {
                self.local_variables += 1;
                ("the number of private variables", self.local_variables, MOST_LOCAL_VARIABLES)
            }
            Op::Variable => {
                self.global_variables += 1;
                ("the number of global variables", self.global_variables, MOST_GLOBAL_VARIABLES)
            }
            _ => return Ok(()),
        };
        Limits::check(what, count, limit)
    }

    fn depth(&self, ty: Word) -> u64 {
        self.depths.get(&ty).copied().unwrap_or(0)
    }
}
