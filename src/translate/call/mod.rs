//! Calls of built-in operations: decoded once into a [`Call`], and spelled in one of the dialects.

mod atomic;
mod back_end;
pub mod decode;
pub mod dispatch;
mod enqueue;
mod group;
pub mod host;
mod image;
pub mod import;
mod motion;
mod native;
mod opencl;
mod spirv_ir;
mod untyped;

use spirv::{FPRoundingMode, Op, StorageClass};

pub use native::NativeBuiltins;

use super::Output;
use super::declaration::opaque::Opaque;
use crate::builtin::{
    CType, Effects, ImageShape, Operation, Row, Signs, TexelRules, mangle, rounding_suffix,
};
use crate::llvm::{Context, Type, Value};
use crate::model::Image;
use crate::{Error, Result};

/// A use of a built-in operation.
pub struct Call<'c> {
    pub operation: Operation,
    /// In SPIR-V's order.
    pub operands: Vec<Operand<'c>>,
    pub result: Type<'c>,
    pub c_result: CType,
    pub rounding: Option<FPRoundingMode>,
    pub saturate: bool,
    pub texels: TexelRules,
}

#[derive(Clone)]
pub struct Operand<'c> {
    pub value: Value<'c>,
    /// With signed integers.
    pub ty: CType,
    pub role: Role,
}

/// What a dialect may need to know of an operand beside its type.
#[derive(Clone, Copy)]
pub enum Role {
    Value,
    Pointer(StorageClass),
    Opaque(Opaque),
    /// A literal or an enumerant, as an `i32`.
    Literal,
    Scope,
    Semantics,
}

/// An argument as C declares it.
type Argument<'c> = (Value<'c>, CType);

impl<'c> Operand<'c> {
    pub fn int(value: Value<'c>) -> Self {
        Self { value, ty: CType::INT, role: Role::Value }
    }

    pub fn literal(context: &'c Context, word: u32) -> Self {
        Self { role: Role::Literal, ..Self::int(context.i32(word as i32)) }
    }

    /// The type of an image, with a sampler or without.
    fn image(&self) -> Option<Image> {
        if let Role::Opaque(opaque) = self.role { opaque.image() } else { None }
    }

    fn image_shape(&self) -> Option<ImageShape> {
        let Image { dim, arrayed, multisampled, .. } = self.image()?;
        Some(ImageShape { dim, arrayed, multisampled })
    }

    /// The value of a literal, or of an integer that is constant.
    fn constant(&self) -> Option<u32> {
        self.value.as_unsigned().map(|value| value as u32)
    }

    fn argument(&self) -> Argument<'c> {
        (self.value, self.ty.clone())
    }
}

impl<'c> Call<'c> {
    /// A call whose name does not depend on its result.
    pub fn new(operation: Operation, operands: Vec<Operand<'c>>, result: Type<'c>) -> Self {
        Self {
            operation,
            operands,
            result,
            c_result: CType::Void,
            rounding: None,
            saturate: false,
            texels: TexelRules::default(),
        }
    }

    /// The opcode, which for an extended instruction is `OpExtInst`.
    fn op(&self) -> Op {
        match self.operation {
            Operation::Core(op) => op,
            _ => Op::ExtInst,
        }
    }

    /// If this calls a function of OpenCL C on a vector of a length that OpenCL C lacks, that length.
    fn foreign_length(&self) -> Option<u32> {
        let types = self.operands.iter().map(|operand| operand.value.ty()).chain([self.result]);
        let mut lengths = types.filter_map(Type::lanes);
        let length = lengths.find(|length| !matches!(length, 1 | 2 | 3 | 4 | 8 | 16));
        length.filter(|_| matches!(self.operation, Operation::OpenCl(_)))
    }

    /// What the decorations of a conversion add to its name.
    fn conversion_suffix(&self) -> String {
        let saturate = if self.saturate { "_sat" } else { "" };
        format!("{saturate}{}", self.rounding.map_or("", rounding_suffix))
    }
}

/// Gives each argument its sign.
fn signed<'c>(signs: Signs, all: impl IntoIterator<Item = Argument<'c>>) -> Vec<Argument<'c>> {
    let sign = |(index, (value, ty)): (_, Argument<'c>)| (value, ty.with_sign(signs.at(index)));
    all.into_iter().enumerate().map(sign).collect()
}

impl<'c> Output<'c> {
    /// Writes a call in the module's dialect, and gives its result.
    pub fn call_builtin(&self, call: &Call<'c>) -> Result<Value<'c>> {
        let row = call.operation.row().ok_or_else(|| Error::unsupported(call.operation))?;
        if self.mode.is_native() {
            self.call_native(call, row)
        } else if self.mode.is_opencl_c() {
            self.call_opencl(call, row)
        } else if self.mode.is_for_back_end() {
            self.call_for_back_end(call, row)
        } else {
            self.call_spirv(call, row)
        }
    }

    /// Calls an overloaded function.
    fn call_mangled(
        &self,
        name: &str,
        arguments: &[Argument<'c>],
        result: Type<'c>,
        row: Row,
    ) -> Value<'c> {
        let symbol = mangle(name, arguments.iter().map(|(_, ty)| ty));
        let values: Vec<_> = arguments.iter().map(|&(value, _)| value).collect();
        self.call_plain(&symbol, &values, result, row.effects)
    }

    /// Calls a function whose symbol is its name.
    fn call_plain(
        &self,
        symbol: &str,
        arguments: &[Value<'c>],
        result: Type<'c>,
        effects: Effects,
    ) -> Value<'c> {
        self.call_library(symbol, signature(result, arguments), arguments, effects)
    }
}

fn signature<'c>(result: Type<'c>, arguments: &[Value<'c>]) -> Type<'c> {
    let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    result.function(&parameters, false)
}
