//! The table, indexed by name.

use std::sync::LazyLock;

use rspirv::grammar::{INSTRUCTION_TABLE, OPENCL_STD_100_INSTRUCTION_TABLE};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, FPRoundingMode, Op, OpenclStd100Op};

use super::row::Numbers;
use super::{CType, Form, Operation, Row};

/// What a name says of a rounding mode.
pub(crate) fn rounding_suffix(rounding: FPRoundingMode) -> &'static str {
    match rounding {
        FPRoundingMode::RTE => "_rte",
        FPRoundingMode::RTZ => "_rtz",
        FPRoundingMode::RTP => "_rtp",
        FPRoundingMode::RTN => "_rtn",
    }
}

/// The instructions that need no row, since LLVM can express them, but that producers call by name.
#[rustfmt::skip]
const WITHOUT_ROW: &[Op] = {
    use Op::*;
    &[
        SpecConstant, VectorTimesScalar, BitReverse, IAddCarry, ISubBorrow, UMulExtended, SMulExtended,
        SMod, Ordered, Unordered, LessOrGreater, FOrdEqual, FUnordEqual, FOrdNotEqual, FUnordNotEqual,
        FOrdLessThan, FUnordLessThan, FOrdGreaterThan, FUnordGreaterThan, FOrdLessThanEqual,
        FUnordLessThanEqual, FOrdGreaterThanEqual, FUnordGreaterThanEqual, Select, CompositeConstruct,
        // On cooperative matrices.
        CooperativeMatrixLengthKHR, CompositeExtract, CompositeInsert, MatrixTimesScalar, Bitcast, SNegate,
        FNegate, IAdd, ISub, IMul, SDiv, UDiv, FAdd, FSub, FMul, FDiv,
    ]
};

/// The variables that a kernel can read: the core's, and the masks of sub-groups.
fn variables() -> impl Iterator<Item = BuiltIn> {
    let masks = BuiltIn::SubgroupEqMask as u32..=BuiltIn::SubgroupLtMask as u32;
    let core = BuiltIn::NumWorkgroups as u32..=BuiltIn::SubgroupLocalInvocationId as u32;
    core.chain(masks).filter_map(BuiltIn::from_u32)
}

/// Every operation of kernels, those of OpenCL.std first.
fn operations() -> impl Iterator<Item = Operation> {
    let numbers = OPENCL_STD_100_INSTRUCTION_TABLE.iter().map(|entry| entry.opcode.into());
    let extended = numbers.filter_map(OpenclStd100Op::from_u32).map(Operation::OpenCl);
    let core = INSTRUCTION_TABLE.iter().map(|entry| Operation::Core(entry.opcode));
    extended.chain(core).chain(variables().map(Operation::Variable))
}

/// The operation whose name in the `spirv` dialect, less any suffix, is this.
pub(super) fn spirv_operation(name: &str) -> Option<Operation> {
    static BY_NAME: LazyLock<FxHashMap<String, Operation>> = LazyLock::new(|| {
        let with_row = operations().filter(|operation| operation.row().is_some());
        let mut by_name = FxHashMap::default();
        for operation in with_row.chain(WITHOUT_ROW.iter().copied().map(Operation::Core)) {
            // An operation that has joined the core goes by its name with the vendor and without.
            let name = operation.spirv_name();
            if let Some(bare) = name.strip_suffix("KHR") {
                by_name.entry(bare.to_owned()).or_insert(operation);
            }
            by_name.insert(name, operation);
        }
        // Its parts may be any values, of which a consumer folds the constants.
        by_name.insert(
            "__spirv_SpecConstantComposite".into(),
            Operation::Core(Op::CompositeConstruct),
        );
        by_name
    });
    BY_NAME.get(name).copied()
}

/// The built-in variable that a symbol such as `__spirv_BuiltInWorkgroupId` stands for.
pub(crate) fn variable_named(symbol: &str) -> Option<BuiltIn> {
    match symbol.starts_with("__spirv_BuiltIn").then(|| spirv_operation(symbol))?? {
        Operation::Variable(variable) => Some(variable),
        _ => None,
    }
}

/// The rows that have this name in OpenCL C. An atomic is listed under both of its names.
pub(super) fn rows(name: &str) -> impl Iterator<Item = (Operation, Row)> + use<> {
    static BY_NAME: LazyLock<FxHashMap<&str, Vec<(Operation, Row)>>> = LazyLock::new(|| {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (operation, row) in operations().filter_map(|it| Some((it, it.row()?))) {
            by_name.entry(row.opencl).or_default().push((operation, row));
            if let Form::Atomic(newer) = row.form {
                by_name.entry(newer).or_default().push((operation, row));
            }
        }
        by_name
    });
    BY_NAME.get(name).into_iter().flatten().copied()
}

/// The first of `rows` that suits operands of this type best: by their kind, and then by their sign.
pub(super) fn overload(
    rows: impl Iterator<Item = (Operation, Row)>,
    operand: Option<&CType>,
) -> Option<(Operation, Row)> {
    let (numbers, signed) = match operand.map(CType::component) {
        Some(CType::Float { .. }) => (Numbers::Floats, true),
        Some(&CType::Int { signed, .. }) => (Numbers::Integers, signed),
        _ => (Numbers::Any, true),
    };
    let fitting = rows.filter(|(_, row)| [numbers, Numbers::Any].contains(&row.numbers));
    fitting.min_by_key(|(_, row)| (row.numbers != numbers, row.opencl_signs.at(0).signed != signed))
}
