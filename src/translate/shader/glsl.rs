//! The instruction set GLSL.std.450: LLVM's intrinsics where it has them, and otherwise calls.

use spirv::GlslStd450Op;

use crate::Result;
use crate::builtin::Operation;
use crate::llvm::Value;
use crate::model::Instruction;
use crate::translate::Translator;
use crate::translate::call::Call;
use crate::translate::memory::access::Access;

/// An instruction's intrinsic. A clamp has a second, for the first one's result and the upper bound.
fn intrinsics(op: GlslStd450Op) -> Option<(&'static str, Option<&'static str>)> {
    use GlslStd450Op::*;
    let name = match op {
        Round | RoundEven => "llvm.roundeven",
        Trunc => "llvm.trunc",
        Floor => "llvm.floor",
        Ceil => "llvm.ceil",
        FAbs => "llvm.fabs",
        Sin => "llvm.sin",
        Cos => "llvm.cos",
        Tan => "llvm.tan",
        Asin => "llvm.asin",
        Acos => "llvm.acos",
        Atan => "llvm.atan",
        Sinh => "llvm.sinh",
        Cosh => "llvm.cosh",
        Tanh => "llvm.tanh",
        Pow => "llvm.pow",
        Exp => "llvm.exp",
        Exp2 => "llvm.exp2",
        Log => "llvm.log",
        Log2 => "llvm.log2",
        Sqrt => "llvm.sqrt",
        // Producers do not mark a precise `fma`, which must give the same wherever it stands.
        Fma => "llvm.fma",
        FMin | NMin => "llvm.minnum",
        FMax | NMax => "llvm.maxnum",
        UMin => "llvm.umin",
        UMax => "llvm.umax",
        SMin => "llvm.smin",
        SMax => "llvm.smax",
        FClamp | NClamp => return Some(("llvm.maxnum", Some("llvm.minnum"))),
        UClamp => return Some(("llvm.umax", Some("llvm.umin"))),
        SClamp => return Some(("llvm.smax", Some("llvm.smin"))),
        _ => return None,
    };
    Some((name, None))
}

impl<'c> Translator<'_, 'c> {
    pub fn glsl(&mut self, op: GlslStd450Op, instruction: Instruction) -> Result<Value<'c>> {
        if let Some(value) = self.with_ordered_zeros(op, instruction)? {
            return Ok(value);
        }
        let value = match op {
            GlslStd450Op::Modf => self.with_output(GlslStd450Op::ModfStruct, instruction)?,
            GlslStd450Op::Frexp => self.with_output(GlslStd450Op::FrexpStruct, instruction)?,
            _ => match self.plain_glsl(op, instruction)? {
                Some(value) => value,
                None => self.builtin(Operation::Glsl(op), instruction)?,
            },
        };
        if !self.out.is_native() {
            value.add_fast_math(self.float_rules.flags(self.source, instruction));
        }
        Ok(value)
    }

    /// A minimum, a maximum or a clamp of floats, where the module asks that -0 be less than +0.
    fn with_ordered_zeros(
        &mut self,
        op: GlslStd450Op,
        instruction: Instruction,
    ) -> Result<Option<Value<'c>>> {
        use GlslStd450Op::{FClamp, FMax, FMin, NClamp, NMax, NMin};
        if !matches!(op, FMin | NMin | FMax | NMax | FClamp | NClamp)
            || !self.float_rules.keeps_signed_zeros(self.source, instruction)
        {
            return Ok(None);
        }
        let (operands, b) = (self.values_of(instruction.ids(2))?, &self.out.builder);
        let min = |x, y| b.with_lower_zero(b.apply("llvm.minnum", &[x, y]), [x, y]);
        let max = |x, y| b.with_higher_zero(b.apply("llvm.maxnum", &[x, y]), [x, y]);
        Ok(Some(match op {
            FMin | NMin => min(operands[0], operands[1]),
            FMax | NMax => max(operands[0], operands[1]),
            _ => min(max(operands[0], operands[1]), operands[2]),
        }))
    }

    /// Code that runs takes every instruction from the library, whose routines widen.
    fn plain_glsl(
        &mut self,
        op: GlslStd450Op,
        instruction: Instruction,
    ) -> Result<Option<Value<'c>>> {
        use GlslStd450Op::{PackDouble2x32, SAbs, UnpackDouble2x32};
        if self.out.is_native() {
            return Ok(None);
        }
        let (operands, ty) = (self.values_of(instruction.ids(2))?, self.ty(instruction.ty())?);
        let b = &self.out.builder;
        Ok(Some(match (op, intrinsics(op)) {
            (_, Some((name, None))) => b.apply(name, &operands),
            (_, Some((low, Some(high)))) => {
                b.apply(high, &[b.apply(low, &operands[..2]), operands[2]])
            }
            (SAbs, _) => b.apply("llvm.abs", &[operands[0], self.out.context.bool(false)]),
            (PackDouble2x32 | UnpackDouble2x32, _) => b.bitcast(operands[0], ty),
            _ => return Ok(None),
        }))
    }

    /// An instruction that stores its second result, as the one that gives both and a store.
    fn with_output(&mut self, pair: GlslStd450Op, instruction: Instruction) -> Result<Value<'c>> {
        let (source, pointer) = (self.source, instruction.id(3));
        let x = self.operand(instruction.id(2))?;
        let second = source.pointee(source.type_of(pointer));
        let second = second.ok_or_else(|| source.unexpected(pointer, "a typed pointer"))?;
        let fields = [x.value.ty(), self.ty(second)?];
        let ty = self.out.context.structure(&fields, false);
        let both = self.out.call_builtin(&Call::new(Operation::Glsl(pair), vec![x], ty))?;
        let address = self.address(pointer, second)?;
        self.store_at(address, self.out.builder.extract(both, 1), pointer, Access::parse(&[]))?;
        Ok(self.out.builder.extract(both, 0))
    }
}
