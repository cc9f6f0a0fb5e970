//! Khronos' grammar, indexed by opcode, and the parts of it that `rspirv` has only in a slow form.

use std::sync::LazyLock;

use rspirv::dr;
use rspirv::grammar::{
    self, ExtInstOp, InstructionTable, LogicalOperand, OperandKind, OperandQuantifier,
};
use spirv::{ImageOperands, LoopControl, MemoryAccess, Op};

/// The form of an instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    pub op: Op,
    /// Without `Op`.
    #[cfg_attr(not(feature = "llvm"), expect(dead_code))]
    pub name: &'static str,
    pub has_type: bool,
    pub has_result: bool,
    /// What follows the result type and the result.
    pub operands: &'static [LogicalOperand],
    /// How many of those, from the first, are one plain id each.
    pub leading_ids: usize,
    /// A module needs one of these to use it.
    #[cfg_attr(not(feature = "llvm"), expect(dead_code))]
    pub capabilities: &'static [spirv::Capability],
}

impl Form {
    fn of(entry: &'static grammar::Instruction<'static>) -> Self {
        let has = |kind| entry.operands.iter().any(|operand| operand.kind == kind);
        let (has_type, has_result) = (has(OperandKind::IdResultType), has(OperandKind::IdResult));
        let operands = &entry.operands[usize::from(has_type) + usize::from(has_result)..];
        let id = LogicalOperand { kind: OperandKind::IdRef, quantifier: OperandQuantifier::One };
        let leading_ids = operands.iter().take_while(|&operand| *operand == id).count();
        let (op, name, capabilities) = (entry.opcode, entry.opname, entry.capabilities);
        Self { op, name, has_type, has_result, operands, leading_ids, capabilities }
    }

    /// The number of words before the first operand.
    pub fn head_words(&self) -> usize {
        1 + usize::from(self.has_type) + usize::from(self.has_result)
    }
}

fn index<T: Clone>(entries: impl Iterator<Item = (u32, T)>) -> Vec<Option<T>> {
    let mut table = Vec::new();
    for (number, entry) in entries {
        table.resize(table.len().max(number as usize + 1), None);
        table[number as usize] = Some(entry);
    }
    table
}

/// The form of the instruction with this opcode.
pub(crate) fn form(opcode: u32) -> Option<&'static Form> {
    // Opcodes are sparse, and a table of whole forms would cost each process a hundred page faults.
    static FORMS: LazyLock<(Vec<Option<u16>>, Vec<Form>)> = LazyLock::new(|| {
        let entries = || grammar::INSTRUCTION_TABLE.iter();
        let places = index(entries().map(|entry| entry.opcode as u32).zip(0..));
        (places, entries().map(Form::of).collect())
    });
    let (places, forms) = &*FORMS;
    Some(&forms[usize::from((*places.get(opcode as usize)?)?)])
}

type ExtendedForms = LazyLock<Vec<Option<&'static [LogicalOperand]>>>;

fn index_extended(table: &InstructionTable<ExtInstOp>) -> Vec<Option<&'static [LogicalOperand]>> {
    index(table.iter().map(|entry| (entry.opcode.into(), entry.operands)))
}

/// The operands of an instruction of OpenCL.std.
pub(crate) fn opencl_operands(number: u32) -> Option<&'static [LogicalOperand]> {
    static FORMS: ExtendedForms =
        LazyLock::new(|| index_extended(&grammar::OPENCL_STD_100_INSTRUCTION_TABLE));
    *FORMS.get(number as usize)?
}

/// The operands of an instruction of GLSL.std.450.
pub(crate) fn glsl_operands(number: u32) -> Option<&'static [LogicalOperand]> {
    static FORMS: ExtendedForms =
        LazyLock::new(|| index_extended(&grammar::GLSL_STD_450_INSTRUCTION_TABLE));
    *FORMS.get(number as usize)?
}

/// The operands that one `bit` of a mask brings with it.
pub(crate) fn mask_parameters(kind: OperandKind, bit: u32) -> &'static [OperandKind] {
    use OperandKind::{IdRef, IdScope, LiteralInteger};
    match kind {
        OperandKind::ImageOperands => match ImageOperands::from_bits_retain(bit) {
            ImageOperands::GRAD => &[IdRef, IdRef],
            ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => &[IdScope],
            ImageOperands::BIAS
            | ImageOperands::LOD
            | ImageOperands::CONST_OFFSET
            | ImageOperands::OFFSET
            | ImageOperands::CONST_OFFSETS
            | ImageOperands::SAMPLE
            | ImageOperands::MIN_LOD
            | ImageOperands::OFFSETS => &[IdRef],
            _ => &[],
        },
        OperandKind::MemoryAccess => match MemoryAccess::from_bits_retain(bit) {
            MemoryAccess::ALIGNED => &[LiteralInteger],
            MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE => &[IdScope],
            MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK => &[IdRef],
            _ => &[],
        },
        OperandKind::LoopControl => match LoopControl::from_bits_retain(bit) {
            LoopControl::DEPENDENCY_LENGTH
            | LoopControl::MIN_ITERATIONS
            | LoopControl::MAX_ITERATIONS
            | LoopControl::ITERATION_MULTIPLE
            | LoopControl::PEEL_COUNT
            | LoopControl::PARTIAL_COUNT => &[LiteralInteger],
            _ => &[],
        },
        OperandKind::TensorAddressingOperands => &[IdRef],
        _ => &[],
    }
}

/// Whether the operands of a decoration or an execution mode are ids.
pub(crate) fn takes_ids(enumerant: dr::Operand) -> bool {
    enumerant.additional_operands().first().is_some_and(|first| is_id(first.kind))
}

pub(crate) fn is_id(kind: OperandKind) -> bool {
    matches!(kind, OperandKind::IdRef | OperandKind::IdScope | OperandKind::PairIdRefIdRef)
}

macro_rules! enumerants {
    (values: $($value:ident)*; masks: $($mask:ident)*;) => {
        /// Whether the grammar has this value of `kind`.
        pub(crate) fn is_known(kind: OperandKind, word: u32) -> bool {
            match kind {
                $(OperandKind::$value => spirv::$value::from_u32(word).is_some(),)*
                $(OperandKind::$mask => spirv::$mask::from_bits(word).is_some(),)*
                _ => true,
            }
        }

        pub(crate) fn is_mask(kind: OperandKind) -> bool {
            matches!(kind, $(OperandKind::$mask)|*)
        }

        /// The name of this value of `kind`, if it is not a mask.
        pub(crate) fn enumerant_name(kind: OperandKind, word: u32) -> Option<String> {
            match kind {
                $(OperandKind::$value => spirv::$value::from_u32(word).map(|v| format!("{v:?}")),)*
                _ => None,
            }
        }
    };
}

enumerants! {
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim
        SamplerAddressingMode SamplerFilterMode ImageFormat FPRoundingMode FPDenormMode FPOperationMode
        LinkageType AccessQualifier FunctionParameterAttribute Decoration BuiltIn GroupOperation
        Capability PackedVectorFormat FPEncoding;
    masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemoryAccess
        CooperativeMatrixOperands CooperativeMatrixReduce TensorAddressingOperands
        MatrixMultiplyAccumulateOperands RawAccessChainOperands;
}
