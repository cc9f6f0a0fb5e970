//! The functions of an object file.

use std::ffi::CStr;
use std::ptr;

use inkwell::llvm_sys::object;

/// A function, with its place in the object's one section of code.
pub struct FunctionSymbol {
    pub name: String,
    pub offset: u64,
    pub bytes: u64,
}

/// `bytes` are an ELF object that this LLVM has written.
pub fn function_symbols(bytes: &[u8]) -> Vec<FunctionSymbol> {
    let buffer = ffi!(LLVMCreateMemoryBufferWithMemoryRange(
        bytes.as_ptr().cast(),
        bytes.len(),
        c"".as_ptr(),
        0
    ));
    let (mut functions, mut message) = (Vec::new(), ptr::null_mut());
    // SAFETY: the bytes outlive the buffer, that the binary, and that its iterators. A symbol with a size is in a
    // section.
    unsafe {
        let binary = object::LLVMCreateBinary(buffer, ptr::null_mut(), &mut message);
        assert!(!binary.is_null(), "LLVM reads what it writes");
        let symbol = object::LLVMObjectFileCopySymbolIterator(binary);
        let section = object::LLVMObjectFileCopySectionIterator(binary);
        while object::LLVMObjectFileIsSymbolIteratorAtEnd(binary, symbol) == 0 {
            let (offset, bytes) =
                (object::LLVMGetSymbolAddress(symbol), object::LLVMGetSymbolSize(symbol));
            if bytes > 0 {
                object::LLVMMoveToContainingSection(section, symbol);
                if CStr::from_ptr(object::LLVMGetSectionName(section)).to_bytes().ends_with(b"text")
                {
                    let name =
                        CStr::from_ptr(object::LLVMGetSymbolName(symbol)).to_string_lossy().into();
                    functions.push(FunctionSymbol { name, offset, bytes });
                }
            }
            object::LLVMMoveToNextSymbol(symbol);
        }
        object::LLVMDisposeSectionIterator(section);
        object::LLVMDisposeSymbolIterator(symbol);
        object::LLVMDisposeBinary(binary);
    }
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    functions
}
