//! The operations of the sweep: one for each way in which the vectoriser writes code.

use super::kernel::Element::{self, Bool, Float, Int};
use super::kernel::{Kernel, Operation};

pub const ANY: &[Element] =
    &[Bool, Int(8), Int(16), Int(32), Int(64), Float(16), Float(32), Float(64)];
const NUMBERS: &[Element] = ANY.split_at(1).1;
const INTEGERS: &[Element] = NUMBERS.split_at(4).0;
const FLOATS: &[Element] = NUMBERS.split_at(4).1;

const LENGTHS: &[u32] = &[1, 2, 3, 4, 8, 16];

/// Collects the kernels.
#[derive(Default)]
struct Table(Vec<Kernel>);

pub fn kernels() -> Vec<Kernel> {
    let mut table = Table::default();
    table.folds();
    table.shuffles();
    table.votes();
    table.work_groups();
    table.arithmetic();
    table.conversions();
    table.control();
    table.accesses();
    table.atomics();
    table.0
}

impl Table {
    fn add(&mut self, lengths: &[u32], operand: Element, result: Element, code: &str) {
        let operation = Operation { code: code.into(), operand, result };
        let kernel = |&length| Kernel { operation: operation.clone(), length };
        self.0.extend(lengths.iter().map(kernel));
    }

    /// An operation whose result has the type of its operands, at every length.
    fn each(&mut self, elements: &[Element], code: &str) {
        for &element in elements {
            self.add(LENGTHS, element, element, code);
        }
    }

    fn folds(&mut self) {
        let combiners = [
            (INTEGERS, "IAdd IMul SMin SMax UMin UMax BitwiseAnd BitwiseOr BitwiseXor"),
            (FLOATS, "FAdd FMul FMin FMax"),
            (&[Bool], "LogicalAnd LogicalOr LogicalXor"),
        ];
        let spans =
            ["Reduce %a", "InclusiveScan %a", "ExclusiveScan %a", "ClusteredReduce %a %four"];
        for (elements, names) in combiners {
            for name in names.split(' ') {
                for span in spans {
                    self.each(
                        elements,
                        &format!("%result = OpGroupNonUniform{name} %T %sub {span}"),
                    );
                }
            }
        }
    }

    fn shuffles(&mut self) {
        for shuffle in [
            "OpGroupNonUniformBroadcast %T %sub %a %uniform",
            "OpGroupNonUniformBroadcastFirst %T %sub %a",
            "OpGroupNonUniformShuffle %T %sub %a %varying",
            "OpGroupNonUniformShuffleXor %T %sub %a %one",
            "OpGroupNonUniformShuffleUp %T %sub %a %uniform",
            "OpGroupNonUniformShuffleDown %T %sub %a %one",
            "OpGroupNonUniformRotateKHR %T %sub %a %uniform",
            "OpGroupNonUniformRotateKHR %T %sub %a %one %four",
            "OpGroupNonUniformQuadBroadcast %T %sub %a %uniform",
            "OpGroupNonUniformQuadSwap %T %sub %a %one",
            "OpSubgroupShuffleUpINTEL %T %a %b %varying",
            "OpSubgroupShuffleDownINTEL %T %a %b %one",
        ] {
            self.each(ANY, &format!("%result = {shuffle}"));
        }
        self.each(
            INTEGERS,
            "%from = OpBitcast %components %as; %to = OpBitcast %components %bs
            %result = OpSubgroupBlockReadINTEL %T %from; OpSubgroupBlockWriteINTEL %to %b",
        );
    }

    fn votes(&mut self) {
        self.each(
            ANY,
            "%same = OpGroupNonUniformAllEqual %bool %sub %a; %result = OpSelect %T %same %a %b",
        );
        let ballot = "%votes = OpGroupNonUniformBallot %ballot %sub %test";
        for (result, reader) in [
            (Bool, "Elect %R %sub"),
            (Bool, "Any %R %sub %test"),
            (Bool, "All %R %sub %test"),
            (Bool, "InverseBallot %R %sub %votes"),
            (Bool, "BallotBitExtract %R %sub %votes %varying"),
            (Int(32), "BallotBitCount %R %sub Reduce %votes"),
            (Int(32), "BallotBitCount %R %sub InclusiveScan %votes"),
            (Int(32), "BallotBitCount %R %sub ExclusiveScan %votes"),
            (Int(32), "BallotFindLSB %R %sub %votes"),
            (Int(32), "BallotFindMSB %R %sub %votes"),
        ] {
            self.add(
                &[1],
                Int(32),
                result,
                &format!("{ballot}; %result = OpGroupNonUniform{reader}"),
            );
        }
    }

    /// These are made of barriers and the folds of sub-groups, so one combiner stands for all.
    fn work_groups(&mut self) {
        self.each(ANY, "OpControlBarrier %group %group %fence; %result = OpSelect %T %test %a %b");
        self.each(ANY, "%result = OpGroupBroadcast %T %group %a %uniform");
        self.each(INTEGERS, "%result = OpGroupIAdd %T %group ExclusiveScan %a");
        self.each(FLOATS, "%result = OpGroupFMax %T %group Reduce %a");
        self.add(&[1], Bool, Bool, "%result = OpGroupAny %T %group %a");
        self.add(&[1], Bool, Bool, "%result = OpGroupAll %T %group %a");
    }

    fn arithmetic(&mut self) {
        let binary = [
            (
                INTEGERS,
                "IAdd IMul UDiv SRem ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic",
            ),
            (FLOATS, "FAdd FMul FDiv"),
            (&[Bool], "LogicalAnd LogicalNotEqual"),
        ];
        for (elements, names) in binary {
            for name in names.split(' ') {
                self.each(elements, &format!("%result = Op{name} %T %a %b"));
            }
        }
        self.each(INTEGERS, "%result = OpBitReverse %T %a");
        let extended: [(_, &[_]); 2] = [
            (INTEGERS, &["popcount", "clz", "s_abs", "rotate %b", "s_add_sat %b", "u_mul_hi %b"]),
            (FLOATS, &["sqrt", "rint", "fmin %b", "copysign %b", "fma %b %b"]),
        ];
        for (elements, calls) in extended {
            for call in calls {
                self.each(elements, &format!("%result = OpExtInst %T %cl {call} %a"));
            }
        }
        for (elements, name) in [(INTEGERS, "SLessThan"), (FLOATS, "FUnordLessThan")] {
            self.each(
                elements,
                &format!("%less = Op{name} %B %a %b; %result = OpSelect %T %less %b %a"),
            );
            for &element in elements {
                self.add(LENGTHS, element, Bool, &format!("%result = Op{name} %R %a %b"));
            }
        }
        for &element in ANY {
            let code = "%picked = OpVectorExtractDynamic %E %a %varying
                %result = OpVectorInsertDynamic %T %b %picked %varying";
            self.add(&LENGTHS[1..], element, element, code);
        }
    }

    fn conversions(&mut self) {
        for &from in NUMBERS {
            for &to in NUMBERS.iter().filter(|&&to| to != from) {
                let names: &[_] = match (from, to) {
                    (Int(from), Int(to)) if from < to => &["UConvert", "SConvert"],
                    (Int(_), Int(_)) => &["UConvert", "SatConvertSToU"],
                    (Int(_), _) => &["ConvertUToF", "ConvertSToF"],
                    (_, Int(_)) => &["ConvertFToU", "ConvertFToS"],
                    _ => &["FConvert"],
                };
                for name in names {
                    self.add(LENGTHS, from, to, &format!("%result = Op{name} %R %a"));
                }
            }
        }
    }

    /// A loop that the lanes leave at different times, and pointers that they choose and compare.
    fn control(&mut self) {
        self.each(
            ANY,
            "OpBranch %loop; %loop = OpLabel
            %left = OpPhi %u32 %varying %entry %fewer %loop
            %result = OpPhi %T %a %entry %other %loop; %other = OpPhi %T %b %entry %result %loop
            %fewer = OpShiftRightLogical %u32 %left %one; %more = OpUGreaterThan %bool %fewer %uniform
            OpBranchConditional %more %loop %done; %done = OpLabel",
        );
        self.each(
            NUMBERS,
            "%row_start = OpPtrAccessChain %operands %as %uniform; OpStore %row_start %b
            %near = OpPtrAccessChain %operands %row_start %varying
            %chosen = OpSelect %operands %test %near %b_at; %loaded = OpLoad %T %chosen
            %same = OpPtrEqual %bool %near %a_at; %result = OpSelect %T %same %a %loaded",
        );
    }

    /// A load and a store of each form but the contiguous one, which every kernel has.
    fn accesses(&mut self) {
        for index in [
            "%index = OpUConvert %u64 %uniform",
            "%index = OpUConvert %u64 %varying",
            "%index = OpIMul %u64 %id %three",
            "%index = OpISub %u64 %last %id",
            "%index = OpBitwiseAnd %u64 %id %last",
        ] {
            let code = "%from = OpPtrAccessChain %operands %as %index; %moved = OpLoad %T %from
                %to = OpPtrAccessChain %operands %bs %index; OpStore %to %a
                %result = OpCopyObject %T %moved";
            self.each(NUMBERS, &format!("{index}; {code}"));
        }
        self.each(
            NUMBERS,
            "%to = OpAccessChain %own %private %uniform; OpStore %to %a
            %from = OpAccessChain %own %private %varying; %result = OpLoad %T %from",
        );
    }

    /// The lanes update one address, or each its own.
    fn atomics(&mut self) {
        for address in ["%bs", "%b_at"] {
            for name in ["IAdd", "ISub", "SMin", "UMax", "And", "Xor", "Exchange"] {
                for element in [Int(32), Int(64)] {
                    let code = format!("%result = OpAtomic{name} %T {address} %device %none %a");
                    self.add(&[1], element, element, &code);
                }
            }
            for &element in FLOATS {
                let code = format!("%result = OpAtomicFAddEXT %T {address} %device %none %a");
                self.add(&[1], element, element, &code);
            }
        }
    }
}
