//! What real producers write though SPIR-V forbids it, or means something else by it.
//!
//! Each [`Quirk`] has its name and its reason here, and the code that allows for one asks for it by
//! that name. So a search for the name finds all that the quirk costs.

use spirv::SourceLanguage;

use super::Module;

/// Numbers in Khronos' registry of producers.
const UNREGISTERED: u16 = 0;
const LLVM_SPIRV: u16 = 6;
const LLVM_BACK_END: u16 = 43;

/// One departure from the specification. "The back end" is LLVM's SPIR-V back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "llvm"), allow(dead_code))]
pub(crate) enum Quirk {
    // The form of a module.
    /// Optimisers remove an id, and leave its name, its decorations and its entry in an interface.
    StaleReferences,
    /// `llvm-spirv` writes some constants before the constants that they are made of.
    ForwardConstants,
    /// A phi names a parent once for each edge from it, as LLVM's do, and not once in all.
    RepeatedPhiParents,
    /// A loop's controls stand in the block that branches back, and not in the header.
    LoopControlInLatch,
    /// `OpDecorate` and `OpExecutionMode` give ids, where `OpDecorateId` and `OpExecutionModeId` are due.
    IdsAsLiterals,
    /// Intel's producers write decorations and operands that Khronos' grammar lacks. The module
    /// `unlisted` has their numbers.
    UnlistedEnumerants,

    // Types.
    /// LLVM's pointers have no pointee, so a producer guesses one, and may guess differently in two
    /// places: a pointer to `char` is passed where a pointer to a struct is due.
    GuessedPointees,
    /// LLVM's integers have no sign, so a signed one is passed where an unsigned one is due.
    MixedSignedness,
    /// C's flexible array members are arrays of length 0.
    EmptyArrays,
    /// The back end writes vectors of one component.
    OneComponentVectors,
    /// The back end gives a function's address the storage class `CodeSectionINTEL`, and keeps it in
    /// pointers of the class `Function`.
    MixedFunctionPointerClasses,

    // Memory.
    /// An alignment of 0 means that none is known, as it once did in LLVM.
    ZeroAlignment,
    /// The back end sign-extends a variable's alignment from a byte, so 128 arrives as -128.
    SignExtendedAlignment,
    /// `llvm-spirv` writes a constant offset in bytes as an access chain that gives a pointer to
    /// `char`, and leaves out the cast of its base to one.
    UncastByteStep,
    /// A kernel's `OpPtrAccessChain`, which stands for LLVM's `getelementptr`, indexes past a vector's
    /// last component to reach the next vector, as LLVM allows.
    IndexPastVector,
    /// `Volatile` on a parameter only records how OpenCL C declared it. The accesses that are volatile
    /// say so themselves, as in LLVM.
    VolatileAsQualifier,
    /// A built-in variable of three components is loaded as four.
    ThreeLoadedAsFour,
    /// An ordered atomic of OpenCL C names no memory in its semantics, and means that of its object.
    AtomicNamesNoMemory,
    /// OpenCL 1.2's atomics on global memory get the scope `Workgroup`, though they must be atomic
    /// across the device.
    NarrowAtomicScope,

    // Operands.
    /// The back end writes `(uint)(uchar)x` as `x & 255`, and does not narrow a wider `x` first.
    UnnarrowedMask,
    /// The back end tests what a compare-exchange found with `OpIEqual`, even a float or a pointer.
    ExchangeTestedAsInteger,
    /// The back end gives `OpAny` and `OpAll` the integers of OpenCL C's `any` and `all`, whose sign
    /// bits are the truths.
    IntegersAsTruths,
    /// SYCL takes the address of an image or a sampler, which were pointers before LLVM had types
    /// for them.
    AddressOfHandle,
    /// Older versions of `llvm-spirv` give `OpCooperativeMatrixLengthKHR` a matrix in place of its type.
    MatrixLengthOfValue,
    /// Intel's SYCL asks `OpCooperativeMatrixLengthKHR` for a `size_t`, where 32 bits are due.
    WideMatrixLength,
    /// Device-side enqueue gets the address of its range and of each local size, as clang's calls do,
    /// where their values are due.
    EnqueueByAddress,

    // Symbols.
    /// `llvm-spirv` writes a kernel as a function, and an entry point of the same name that only
    /// calls it.
    KernelWrapper,
    /// A kernel's body is exported too, under the kernel's name or with clang's prefix before it.
    ExportedKernelBody,
    /// Each module that uses an intrinsic of LLVM exports a body for it, named `spirv.llvm_*`.
    ExportedIntrinsics,
    /// LLVM's `available_externally` function arrives as an import that has a body.
    ImportWithBody,
    /// LLVM's `llvm.global_ctors` and `llvm.global_dtors` are passed on as variables, in the storage
    /// class `Function`.
    ConstructorListVariables,
    /// An imported array whose length C leaves out, as in `extern int table[]`, gets the length 1,
    /// since 0 is invalid.
    OneForUnknownLength,
    /// Some functions of OpenCL C are left as imports, in place of the instructions for them.
    ImportedBuiltins,

    // Debug information.
    /// `llvm-spirv` ends a non-semantic `DebugLocalVariable` in a literal, where a constant is due.
    LiteralArgumentNumber,
    /// `llvm-spirv` follows the lengths of a `DebugTypeArray` with as many lower bounds.
    LowerBoundsAfterLengths,
}

/// The quirks that one module may have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Quirks {
    producer: u16,
    is_opencl_c: bool,
}

impl Quirks {
    /// Allowing for most quirks changes nothing in a correct module, so any producer may have them;
    /// a linker or an optimiser may have replaced the producer's number. The others would change what
    /// a correct module means, and are allowed only of the producer that has them.
    #[inline]
    pub fn allows(self, quirk: Quirk) -> bool {
        match quirk {
            Quirk::LiteralArgumentNumber | Quirk::LowerBoundsAfterLengths => {
                self.producer == LLVM_SPIRV
            }
            Quirk::MixedFunctionPointerClasses => self.producer == LLVM_BACK_END,
            // Our own writer has no number.
            Quirk::VolatileAsQualifier => {
                matches!(self.producer, LLVM_SPIRV | LLVM_BACK_END)
                    || self.producer == UNREGISTERED && self.is_opencl_c
            }
            _ => true,
        }
    }
}

impl Module {
    #[inline]
    pub(crate) fn quirks(&self) -> Quirks {
        let is_opencl_c = matches!(self.source, Some((SourceLanguage::OpenCL_C, _)));
        Quirks { producer: self.generator().0, is_opencl_c }
    }

    #[inline]
    pub(crate) fn allows(&self, quirk: Quirk) -> bool {
        self.quirks().allows(quirk)
    }
}
