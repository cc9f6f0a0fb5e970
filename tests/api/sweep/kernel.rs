//! The kernel around one operation, as SPIR-V assembly.

use std::fmt;

/// The type of a component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Bool,
    Int(u32),
    Float(u32),
}

/// A few instructions that make `%result` from the operands, with semicolons between them.
///
/// The operands `%a` and `%b` are loaded from the buffers `%as` and `%bs`, and have the type `%T`.
/// The result has the type `%R`. `%B` is as many booleans, and `%E` is a component of `%T`.
/// `%id` is the work-item's number. `%varying` is any `%u32`, `%test` any `%bool`, and `%uniform` a
/// `%u32` that all work-items share.
#[derive(Clone)]
pub struct Operation {
    pub code: String,
    pub operand: Element,
    pub result: Element,
}

pub struct Kernel {
    pub operation: Operation,
    /// Of the operands and the result; 1 for scalars.
    pub length: u32,
}

const CAPABILITIES: &str = "Addresses Kernel Int8 Int16 Int64 Int64Atomics Float16 Float64 \
    Vector16 Groups SubgroupDispatch GroupNonUniform GroupNonUniformVote GroupNonUniformBallot \
    GroupNonUniformArithmetic GroupNonUniformClustered GroupNonUniformShuffle \
    GroupNonUniformShuffleRelative GroupNonUniformQuad GroupNonUniformRotateKHR \
    SubgroupShuffleINTEL SubgroupBufferBlockIOINTEL";

impl Element {
    /// Booleans have no place in memory, so bytes stand for them there.
    fn stored(self) -> Self {
        if self == Self::Bool { Self::Int(8) } else { self }
    }

    fn declaration(self) -> String {
        match self {
            Self::Bool => "OpTypeBool".into(),
            Self::Int(bits) => format!("OpTypeInt {bits} 0"),
            Self::Float(bits) => format!("OpTypeFloat {bits}"),
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "bool"),
            Self::Int(bits) => write!(f, "u{bits}"),
            Self::Float(bits) => write!(f, "f{bits}"),
        }
    }
}

impl Kernel {
    /// The module, whose vectors of work-items have this many lanes on any CPU.
    pub fn assembly(&self, lanes: u32) -> String {
        let Operation { code, operand, result } = &self.operation;
        let capabilities: String =
            CAPABILITIES.split_whitespace().map(|name| format!("OpCapability {name};")).collect();
        let text = format!(
            r#"{capabilities}
            %cl = OpExtInstImport "OpenCL.std"; OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %main "main" %ids; OpExecutionMode %main SubgroupSize {lanes}
            OpDecorate %ids BuiltIn GlobalInvocationId
            {}
            %main = OpFunction %void None %signature
            %as = OpFunctionParameter %operands; %bs = OpFunctionParameter %operands
            %out = OpFunctionParameter %results; %numbers = OpFunctionParameter %words
            %uniform = OpFunctionParameter %u32
            %entry = OpLabel; %private = OpVariable %own_row Function
            %all_ids = OpLoad %size %ids; %id = OpCompositeExtract %u64 %all_ids 0
            %number = OpPtrAccessChain %words %numbers %id; %varying = OpLoad %u32 %number
            %test = OpULessThan %bool %varying %uniform
            {}; {}
            {code}
            {}
            OpReturn; OpFunctionEnd"#,
            self.declarations(),
            self.load("a"),
            self.load("b"),
            self.store(),
        );
        let aliases = [
            ("%T", self.ty(*operand)),
            ("%R", self.ty(*result)),
            ("%B", self.ty(Element::Bool)),
            ("%E", format!("%{operand}")),
        ];
        let text = aliases.iter().fold(text, |text, (alias, name)| text.replace(alias, name));
        let lines = text.split([';', '\n']).map(str::trim).filter(|line| !line.is_empty());
        lines.map(|line| format!("{line}\n")).collect()
    }

    fn ty(&self, element: Element) -> String {
        if self.length == 1 { format!("%{element}") } else { format!("%{element}s") }
    }

    fn declarations(&self) -> String {
        let mut text = String::new();
        for element in super::operations::ANY {
            text += &format!("%{element} = {};", element.declaration());
            if self.length > 1 {
                text += &format!("%{element}s = OpTypeVector %{element} {};", self.length);
            }
        }
        let Operation { operand, result, .. } = self.operation;
        let [stored_operand, stored_result, bytes] =
            [operand, result, Element::Bool].map(|element| self.ty(element.stored()));
        text + &format!(
            "%void = OpTypeVoid; %size = OpTypeVector %u64 3; %ballot = OpTypeVector %u32 4
            %none = OpConstant %u32 0; %one = OpConstant %u32 1; %four = OpConstant %u32 4
            %device = OpConstant %u32 1; %group = OpConstant %u32 2; %sub = OpConstant %u32 3
            %fence = OpConstant %u32 0x110; %last = OpConstant %u64 4095; %three = OpConstant %u64 3
            %zeros = OpConstantNull {bytes}
            %operands = OpTypePointer CrossWorkgroup {stored_operand}
            %results = OpTypePointer CrossWorkgroup {stored_result}
            %words = OpTypePointer CrossWorkgroup %u32; %components = OpTypePointer CrossWorkgroup %{}
            %row = OpTypeArray {stored_operand} %four; %own_row = OpTypePointer Function %row
            %own = OpTypePointer Function {stored_operand}
            %input = OpTypePointer Input %size; %ids = OpVariable %input Input
            %signature = OpTypeFunction %void %operands %operands %results %words %u32",
            operand.stored(),
        )
    }

    fn load(&self, name: &str) -> String {
        let address = format!("%{name}_at = OpPtrAccessChain %operands %{name}s %id");
        if self.operation.operand != Element::Bool {
            return format!("{address}; %{name} = OpLoad %T %{name}_at");
        }
        let bytes = self.ty(Element::Int(8));
        format!(
            "{address}; %{name}_bytes = OpLoad {bytes} %{name}_at
            %{name} = OpINotEqual %T %{name}_bytes %zeros"
        )
    }

    fn store(&self) -> String {
        let address = "%out_at = OpPtrAccessChain %results %out %id";
        if self.operation.result != Element::Bool {
            return format!("{address}; OpStore %out_at %result");
        }
        let bytes = self.ty(Element::Int(8));
        format!(
            "{address}; %ones = OpNot {bytes} %zeros
            %bytes = OpSelect {bytes} %result %ones %zeros; OpStore %out_at %bytes"
        )
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Operation { code, operand, result } = &self.operation;
        let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
        write!(f, "`{code}` from {operand} to {result}, of length {}", self.length)
    }
}
