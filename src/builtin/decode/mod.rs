//! Turns a call of a built-in, by its name in OpenCL C or its `__spirv_` name, into instructions.
//!
//! The writer of SPIR-V decodes the calls in LLVM IR with it, and the translator those that a module
//! has left as imports. Each is a [`Host`], which writes the instructions in its own way; what lies
//! around them, such as a splat or the sign of a truth, is plain IR and is written here.
//!
//! A function that only shares a name with a built-in is no built-in. So each decoder first looks at
//! the types, and writes nothing unless they fit.

mod atomic;
mod convert;
mod enqueue;
mod group;
mod image;
mod plain;
mod spirv_ir;

use spirv::{FPRoundingMode, Op};

use super::demangle::demangle;
use super::{CType, Handle, Operation};
use crate::Result;
use crate::llvm::{Builder, Context, IntPredicate, Type, Value};

/// One instruction that a call stands for.
pub(crate) struct Instruction<'c> {
    pub operation: Operation,
    /// In SPIR-V's order. A vector [`Operation::Variable`] takes the component.
    pub operands: Vec<Operand<'c>>,
    pub result: Type<'c>,
    pub rounding: Option<FPRoundingMode>,
    pub saturate: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Operand<'c> {
    /// The call's argument at this place, of which the host may know more than its LLVM type.
    Argument(usize),
    /// Any other value. A literal is a constant `i32`.
    Value(Value<'c>),
    /// The image that is the first argument, with the sampler that is the second.
    SampledImage,
}

/// Where the instructions go.
pub(crate) trait Host<'c> {
    fn builder(&self) -> &Builder<'c>;

    /// Writes an instruction, and gives its result.
    fn write(&self, instruction: Instruction<'c>) -> Result<Value<'c>>;

    /// Writes a store that happens only if the condition holds.
    fn store_if(&self, condition: Value<'c>, value: Value<'c>, pointer: Value<'c>) -> Result<()>;
}

/// A function's symbol, taken apart.
pub(crate) struct Symbol<'s> {
    name: &'s str,
    /// `None` if the symbol does not say, or has a type that no built-in has.
    parameters: Option<Vec<CType>>,
}

/// The result of a call, or `None` if it is no call of a built-in.
type Decoded<'c> = Option<Result<Value<'c>>>;

impl<'s> Symbol<'s> {
    pub fn new(symbol: &'s str) -> Self {
        let (name, parameters) = demangle(symbol).unwrap_or((symbol, None));
        Self { name, parameters }
    }

    /// Whether it is named for an instruction. Such a call's types are checked by no decoder.
    pub fn is_spirv_name(&self) -> bool {
        self.name.starts_with("__spirv_")
    }

    pub fn parameter(&self, index: usize) -> Option<&CType> {
        self.parameters.as_ref()?.get(index)
    }

    /// Writes a call with these arguments as the built-in that it names. Without a result, the value
    /// that this gives means nothing.
    pub fn decode<'c>(
        &self,
        host: &dyn Host<'c>,
        arguments: &[Value<'c>],
        result: Type<'c>,
    ) -> Decoded<'c> {
        let (builder, types) = (host.builder(), self.parameters.as_deref().unwrap_or_default());
        let call = Call { host, builder, context: builder.context, arguments, types, result };
        let name = self.name;
        if self.is_spirv_name() {
            return call.by_spirv_name(name);
        }
        if self.parameters.is_none() {
            return call.unmangled(name);
        }
        if let Some(axes) = name.strip_prefix("ndrange_") {
            return call.range(axes);
        }
        if !call.has_declared_types() {
            return None;
        }
        let families =
            [Call::conversion, Call::barrier, Call::atomic, Call::group, Call::image, Call::plain];
        families.into_iter().find_map(|family| family(&call, name))
    }
}

/// A call that is being decoded.
struct Call<'a, 'c> {
    host: &'a dyn Host<'c>,
    builder: &'a Builder<'c>,
    context: &'c Context,
    arguments: &'a [Value<'c>],
    /// What the symbol declares of the arguments.
    types: &'a [CType],
    result: Type<'c>,
}

impl<'c> Call<'_, 'c> {
    /// Whether each argument is what the symbol says.
    fn has_declared_types(&self) -> bool {
        let fits = |(declared, argument): (&CType, &Value<'c>)| {
            let ty = argument.ty();
            match declared {
                CType::Pointer(_) => ty.is_pointer(),
                CType::Bool => ty == self.context.int(1),
                _ if Handle::of_parameter(declared).is_some() => ty.is_pointer() || ty.is_opaque(),
                CType::Named(name) => name.starts_with("memory_") && ty == self.context.int(32),
                _ => declared.number_type(self.context) == Some(ty),
            }
        };
        self.types.len() == self.arguments.len() && self.types.iter().zip(self.arguments).all(fits)
    }

    fn all_arguments(&self) -> Vec<Operand<'c>> {
        (0..self.arguments.len()).map(Operand::Argument).collect()
    }

    /// A constant `i32`: a literal, a scope or memory semantics.
    fn word(&self, word: u32) -> Operand<'c> {
        Operand::Value(self.context.i32(word as i32))
    }

    fn write(
        &self,
        operation: Operation,
        operands: Vec<Operand<'c>>,
        result: Type<'c>,
    ) -> Result<Value<'c>> {
        self.host.write(Instruction {
            operation,
            operands,
            result,
            rounding: None,
            saturate: false,
        })
    }

    /// Writes an instruction of the core whose result is the call's, as an integer if it is a truth.
    fn core(&self, op: Op, operands: Vec<Operand<'c>>) -> Decoded<'c> {
        if !gives_truth(op) {
            return Some(self.write(Operation::Core(op), operands, self.result));
        }
        let truths = self.context.int(1).shaped_like(self.result);
        self.result.scalar().is_int().then(|| {
            let truth = self.write(Operation::Core(op), operands, truths)?;
            Ok(self.truth_as_result(truth))
        })
    }

    /// In OpenCL C a true scalar is 1, and a true component has all bits set.
    fn truth_as_result(&self, truth: Value<'c>) -> Value<'c> {
        self.builder.resize(truth, self.result, self.result.lanes().is_some())
    }

    /// Whether an integer, or each in a vector, is other than 0.
    fn truth(&self, value: Value<'c>) -> Operand<'c> {
        Operand::Value(match value.ty().bits() {
            Some(1) => value,
            _ => self.builder.icmp(IntPredicate::NE, value, value.ty().zero()),
        })
    }
}

/// Whether an instruction's result is a boolean, or a vector of them.
#[rustfmt::skip]
fn gives_truth(op: Op) -> bool {
    use Op::*;
    let compares_floats = (FOrdEqual as u32..=FUnordGreaterThanEqual as u32).contains(&(op as u32));
    compares_floats || takes_truth(op) && !matches!(op, GroupNonUniformBallot | SubgroupBallotKHR) || matches!(op,
        IsNan | IsInf | IsFinite | IsNormal | SignBitSet | LessOrGreater | Ordered | Unordered
        | AtomicFlagTestAndSet | IsValidEvent | IsValidReserveId | GroupNonUniformElect
        | GroupNonUniformAllEqual | GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract
        | SubgroupAllEqualKHR)
}

/// Whether the first value that an instruction takes, after any scope and literal, is a boolean.
#[rustfmt::skip]
fn takes_truth(op: Op) -> bool {
    use Op::*;
    matches!(op,
        Any | All | GroupAll | GroupAny | GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformBallot
        | GroupLogicalAndKHR | GroupLogicalOrKHR | GroupLogicalXorKHR | GroupNonUniformLogicalAnd
        | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor | SubgroupBallotKHR | SubgroupAllKHR
        | SubgroupAnyKHR)
}

/// `Some` if a condition for being a built-in holds, for use with `?`.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
