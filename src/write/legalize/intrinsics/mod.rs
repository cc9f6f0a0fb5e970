//! LLVM's intrinsics. One that OpenCL.std has at its type stays, and the others become plain
//! instructions. Each family expands its own, for vectors as for scalars and at any width.

mod float;
mod hint;
mod integer;
mod masked;
mod matrix;
mod memory;
mod predicated;
mod spv;
mod vector;

use spirv::OpenclStd100Op;

use super::Legalizer;
use crate::llvm::{Builder, IntPredicate, Opcode, Type, Value};
use crate::write::target::is_legal_width;
use crate::{Error, Result};

/// The instruction for an intrinsic that is legal. It takes as many of the arguments as it has
/// operands, and a scalar beside a vector is repeated.
#[rustfmt::skip]
pub(in crate::write) fn extended_instruction(intrinsic: &str) -> Option<OpenclStd100Op> {
    use OpenclStd100Op::*;
    Some(match intrinsic.strip_prefix("llvm.")? {
        "acos" => acos, "asin" => asin, "atan" => atan, "atan2" => atan2, "ceil" => ceil,
        "copysign" => copysign, "cos" => cos, "cosh" => cosh, "exp" => exp, "exp10" => exp10,
        "exp2" => exp2, "fabs" => fabs, "floor" => floor, "fma" => fma, "ldexp" => ldexp,
        "log" => log, "log10" => log10, "log2" => log2, "maxnum" => fmax, "minnum" => fmin,
        "pow" => pow, "powi" => pown, "rint" | "nearbyint" | "roundeven" => rint, "round" => round,
        "sin" => sin, "sinh" => sinh, "sqrt" => sqrt, "tan" => tan, "tanh" => tanh, "trunc" => trunc,
        // OpenCL's full profile lets `mad` fuse or not, and do nothing else.
        "fmuladd" => mad,
        "abs" => s_abs, "ctlz" => clz, "ctpop" => popcount, "cttz" => ctz, "fshl" => rotate,
        "smax" => s_max, "smin" => s_min, "umax" => u_max, "umin" => u_min,
        "sadd.sat" => s_add_sat, "ssub.sat" => s_sub_sat, "uadd.sat" => u_add_sat, "usub.sat" => u_sub_sat,
        _ => return None,
    })
}

fn is_legal(intrinsic: &str, arguments: &[Value<'_>]) -> bool {
    let Some(op) = extended_instruction(intrinsic) else { return false };
    let ty = arguments[0].ty().scalar();
    match op {
        _ if !ty.bits().is_some_and(is_legal_width) || ty.is_brain_float() => false,
        OpenclStd100Op::ldexp | OpenclStd100Op::pown => arguments[1].ty().bits() == Some(32),
        OpenclStd100Op::rotate => arguments[0] == arguments[1],
        _ => true,
    }
}

pub(super) fn expand(it: &Legalizer) -> Result<()> {
    let name = |call: Value<'_>| call.called_function()?.intrinsic_name();
    it.rewrite(
        |opcode, call| opcode == Opcode::Call && name(call).is_some(),
        |call| {
            let (name, arguments) =
                (name(call).unwrap_or_default(), call.arguments().collect::<Vec<_>>());
            if is_legal(name, &arguments) {
                return Ok(call);
            }
            let intrinsic = Intrinsic {
                it,
                b: &it.builder,
                arguments: &arguments,
                result: call.ty(),
                call: Some(call),
            };
            intrinsic.expand(&name["llvm.".len()..])
        },
    )
}

/// Writes an intrinsic whose result has the type of its first argument, in whatever way is legal.
pub(super) fn apply<'c>(
    it: &Legalizer<'_, 'c>,
    b: &Builder<'c>,
    name: &str,
    arguments: &[Value<'c>],
) -> Result<Value<'c>> {
    Intrinsic { it, b, arguments, result: arguments[0].ty(), call: None }.expand(name)
}

/// Calls one of the intrinsics that can be legal. A last argument that allows poison may be left out.
pub(super) fn call<'c>(b: &Builder<'c>, intrinsic: &str, arguments: &[Value<'c>]) -> Value<'c> {
    match (intrinsic, arguments) {
        ("llvm.ldexp" | "llvm.powi", [x, n]) => {
            b.intrinsic(intrinsic, &[x.ty(), n.ty()], arguments)
        }
        ("llvm.abs" | "llvm.ctlz" | "llvm.cttz", &[x]) => {
            b.apply(intrinsic, &[x, b.context.bool(false)])
        }
        _ => b.apply(intrinsic, arguments),
    }
}

/// One use of an intrinsic.
#[derive(Clone, Copy)]
struct Intrinsic<'a, 'c> {
    it: &'a Legalizer<'a, 'c>,
    b: &'a Builder<'c>,
    arguments: &'a [Value<'c>],
    result: Type<'c>,
    /// The user's call, unless a step has asked for the intrinsic.
    call: Option<Value<'c>>,
}

/// What a family makes of an intrinsic, or `None` if that is none of its own.
type Expansion<'c> = Result<Option<Value<'c>>>;

impl<'c> Intrinsic<'_, 'c> {
    /// `name` lacks the prefix `llvm.`.
    fn expand(self, name: &str) -> Result<Value<'c>> {
        let intrinsic = format!("llvm.{name}");
        if is_legal(&intrinsic, self.arguments) {
            return Ok(self.flagged(call(self.b, &intrinsic, self.arguments)));
        }
        let families = [
            Self::hint,
            Self::memory,
            Self::integer,
            Self::float,
            Self::vector,
            Self::masked,
            Self::matrix,
            Self::predicated,
            Self::spv,
            Self::brain_float,
        ];
        for family in families {
            if let Some(value) = family(self, name)? {
                return Ok(value);
            }
        }
        Err(Error::unsupported(format_args!("the intrinsic {intrinsic}")))
    }

    /// Another intrinsic, whose result has the type of its first argument.
    fn apply(self, name: &str, arguments: &[Value<'c>]) -> Result<Value<'c>> {
        self.other(name, arguments, arguments[0].ty())
    }

    fn other(self, name: &str, arguments: &[Value<'c>], result: Type<'c>) -> Result<Value<'c>> {
        Intrinsic { it: self.it, b: self.b, arguments, result, call: self.call }.expand(name)
    }

    /// Gives a float operation the flags of the call.
    fn flagged(self, value: Value<'c>) -> Value<'c> {
        self.call.inspect(|call| value.add_fast_math(call.fast_math()));
        value
    }

    /// An argument that the verifier has seen to be a constant.
    fn literal(self, index: usize) -> u64 {
        self.arguments[index].as_unsigned().unwrap_or_default()
    }

    fn is_negative(self, value: Value<'c>) -> Value<'c> {
        self.b.icmp(IntPredicate::SLT, value, value.ty().zero())
    }

    /// The lanes of a vector. A scalar is its own.
    fn lanes(self, value: Value<'c>) -> Result<Vec<Value<'c>>> {
        let Some(count) = value.ty().lanes() else { return Ok(vec![value]) };
        self.it.spend(count.into())?;
        Ok((0..count).map(|at| self.b.extract(value, at)).collect())
    }

    /// The reverse of [`Self::lanes`].
    fn of_lanes(self, ty: Type<'c>, lanes: Vec<Value<'c>>) -> Value<'c> {
        if ty.lanes().is_some() { self.b.compose(ty, lanes) } else { lanes[0] }
    }

    /// The integers that are as wide as these floats.
    fn bits_of(self, value: Value<'c>) -> Value<'c> {
        self.b.bitcast(value, self.it.context.int(super::width(value)).shaped_like(value.ty()))
    }
}

/// The lowest and the highest integer of a type.
fn limits<'c>(b: &Builder<'c>, ty: Type<'c>, signed: bool) -> [Value<'c>; 2] {
    if !signed {
        return [ty.zero(), ty.all_ones()];
    }
    let lowest = b.shl(ty.const_int(1), ty.const_int((ty.bits().unwrap_or(1) - 1).into()));
    [lowest, b.not(lowest)]
}
