//! What Intel's producers write, though Khronos' grammar does not list it.

use super::{Id, Module};

/// `ArgumentAttributeINTEL`: an indirect call's argument, by its index, and a `FuncParamAttr` for it.
pub(crate) const ARGUMENT_ATTRIBUTE: u32 = 6409;
/// The first `HostAccessINTEL`, which SYCL puts on a `device_global`: an access and a name.
pub(crate) const HOST_ACCESS: u32 = 6147;
const INIT_MODE: u32 = 6148;
const IMPLEMENT_IN_CSR: u32 = 6149;
const RUNTIME_ALIGNED: u32 = 5940;

/// The bits of a cooperative matrix's operands that say its components are TF32 or bfloat16.
pub(crate) const MATRIX_COMPONENTS: u32 = 0x20 | 0x40;

/// Whether this is the number of such a decoration. None of them takes an id.
pub(crate) fn is_decoration(number: u32) -> bool {
    matches!(
        number,
        ARGUMENT_ATTRIBUTE | HOST_ACCESS | INIT_MODE | IMPLEMENT_IN_CSR | RUNTIME_ALIGNED
    )
}

impl Module {
    /// The number and the operands of each such decoration of `id`.
    pub(crate) fn unlisted_decorations(&self, id: Id) -> impl Iterator<Item = (u32, &[u32])> {
        let offsets = self.unlisted.get(&id).into_iter().flatten();
        offsets.map(|&offset| self.instruction_at(offset)).map(|it| (it.word(1), &it.operands[2..]))
    }
}
