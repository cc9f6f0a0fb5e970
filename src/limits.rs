//! The limits on the size of an input that a caller can change. `docs/limits.md` has the fixed ones too.

use std::fmt::Display;

use crate::{Error, Result};

/// How large a module may be. Past a limit it is refused with [`ErrorKind::Limit`](crate::ErrorKind).
///
/// The defaults are at or above the universal limits of the SPIR-V specification. A module keeps
/// the limits that it was parsed with, and the later stages obey them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// The size of the module, in bytes.
    pub module_bytes: u64,
    /// The largest id, plus one.
    pub id_bound: u64,
    /// How deeply types nest. Expressions and debug information get half of it. Later stages
    /// recurse this deep.
    pub nesting_depth: u64,
    /// The number of decorations that decoration groups give to their targets. A long one counts once for each operand.
    pub group_decorations: u64,
    /// The size of a type, in bytes.
    pub type_bytes: u64,
    /// The number of scalars and composites in the result of an instruction, and in all folded constants.
    pub value_parts: u64,
    /// The number of parts that translation makes of large values, beyond a few for each instruction.
    pub expanded_parts: u64,
    /// How deeply calls nest in code that is lowered.
    pub call_depth: u64,
    /// The number of instructions in an entry point that is lowered, once its calls are inlined.
    pub inlined_instructions: u64,
    /// The width of an integer in code that is lowered.
    pub lowered_integer_bits: u64,
    /// The length of a vector in code that is lowered.
    pub lowered_components: u64,
    /// The private memory of one work-item, in bytes.
    pub private_bytes: u64,
    /// The part of that for recursive calls and variable-length arrays, in a kernel that has any. A launch
    /// that needs more ends with [`ErrorKind::Fault`](crate::ErrorKind).
    pub stack_bytes: u64,
    /// The local memory of one work-group, in bytes.
    pub local_bytes: u64,
    /// The program-scope variables and constants of a module that is lowered, in bytes.
    pub global_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            module_bytes: 256 << 20,
            id_bound: 1 << 23,
            nesting_depth: 512,
            group_decorations: 1 << 20,
            type_bytes: 1 << 40,
            value_parts: 1 << 20,
            expanded_parts: 1 << 18,
            call_depth: 1024,
            inlined_instructions: 1 << 21,
            lowered_integer_bits: 1024,
            lowered_components: 256,
            private_bytes: 16 << 20,
            stack_bytes: 256 << 10,
            local_bytes: 64 << 20,
            global_bytes: 256 << 20,
        }
    }
}

impl Limits {
    /// How deeply the operations of a constant, or debug information, nest. Each level takes twice
    /// the stack that one of a type does.
    pub(crate) fn chain_depth(&self) -> u64 {
        self.nesting_depth / 2
    }

    #[cfg(feature = "llvm")]
    pub(crate) fn check_inlined_size(&self, size: u64) -> Result<()> {
        Self::check("the number of instructions after inlining", size, self.inlined_instructions)
    }

    /// Refuses a `count` of `what` that is above `limit`.
    pub(crate) fn check(what: impl Display, count: u64, limit: u64) -> Result<()> {
        if count > limit {
            return Err(Error::limit(format_args!("{what}, {count},"), limit));
        }
        Ok(())
    }
}

/// How many instructions functions have once their calls are inlined, in SPIR-V or in LLVM's IR.
#[cfg(feature = "llvm")]
pub(crate) struct InlinedSizes<Function>(rustc_hash::FxHashMap<Function, u64>);

#[cfg(feature = "llvm")]
impl<Function> Default for InlinedSizes<Function> {
    fn default() -> Self {
        Self(Default::default())
    }
}

#[cfg(feature = "llvm")]
impl<Function: Copy + Eq + std::hash::Hash> InlinedSizes<Function> {
    /// `body` gives an item for each instruction of a function: the callee, if that is inlined.
    ///
    /// The walk goes depth first, with a stack of its own. A recursive call counts as one instruction.
    pub fn of<Body>(&mut self, function: Function, body: impl Fn(Function) -> Body) -> u64
    where
        Body: Iterator<Item = Option<Function>>,
    {
        let mut path = vec![(function, body(function), 0u64)];
        while let Some((caller, rest, size)) = path.last_mut() {
            let added = match rest.next() {
                Some(None) => 1,
                Some(Some(callee)) if let Some(&known) = self.0.get(&callee) => known,
                Some(Some(callee)) => {
                    self.0.insert(callee, 1);
                    path.push((callee, body(callee), 0));
                    0
                }
                None => {
                    let whole = *size;
                    self.0.insert(*caller, whole);
                    path.pop();
                    whole
                }
            };
            if let Some((_, _, size)) = path.last_mut() {
                *size = size.saturating_add(added);
            }
        }
        self.0[&function]
    }
}
