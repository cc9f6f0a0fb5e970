//! What all values have: a type, a name, operands and users.

use std::ffi::{CStr, c_char};
use std::{fmt, iter};

use inkwell::llvm_sys::prelude::LLVMUseRef;

use super::Type;

handle! {
    /// Any LLVM value: a constant, a global, a function, a parameter or an instruction.
    Value(LLVMValue)
}

impl<'c> Value<'c> {
    pub fn ty(self) -> Type<'c> {
        Type::new(ffi!(LLVMTypeOf(self.raw())))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        let start = ffi!(LLVMGetValueName2(self.raw(), &mut length));
        if length == 0 {
            return String::new();
        }
        // SAFETY: LLVM gave both the pointer and the length, and the text is copied at once.
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into()
    }

    pub fn has_name(self) -> bool {
        let mut length = 0;
        ffi!(LLVMGetValueName2(self.raw(), &mut length));
        length != 0
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()));
    }

    pub fn operand_count(self) -> u32 {
        ffi!(LLVMGetNumOperands(self.raw())) as u32
    }

    pub fn operand(self, index: u32) -> Self {
        Self::new(ffi!(LLVMGetOperand(self.raw(), index)))
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: u32, value: Self) {
        ffi!(LLVMSetOperand(self.raw(), index, value.raw()));
    }

    /// One user for each use. LLVM keeps no uses of plain constants.
    pub fn users(self) -> impl Iterator<Item = Self> {
        let present = |link: LLVMUseRef| (!link.is_null()).then_some(link);
        let first = present(ffi!(LLVMGetFirstUse(self.raw())));
        iter::successors(first, move |&link| present(ffi!(LLVMGetNextUse(link))))
            .map(|link| Self::new(ffi!(LLVMGetUser(link))))
    }

    pub fn replace_uses(self, replacement: Self) {
        ffi!(LLVMReplaceAllUsesWith(self.raw(), replacement.raw()));
    }

    /// The alignment of a global, an allocation or a memory access; 0 where a global states none.
    pub fn alignment(self) -> u32 {
        ffi!(LLVMGetAlignment(self.raw()))
    }

    pub fn set_alignment(self, bytes: u32) {
        ffi!(LLVMSetAlignment(self.raw(), bytes));
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(take_message(ffi!(LLVMPrintValueToString(self.raw()))).trim())
    }
}

/// Copies and frees a string that LLVM allocated.
pub(super) fn take_message(message: *mut c_char) -> String {
    // SAFETY: LLVM's messages end in a zero byte.
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    ffi!(LLVMDisposeMessage(message));
    text
}
