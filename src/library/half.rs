//! The conversions of halves that LLVM calls where a CPU lacks them, and no C library has.

use super::float::power_of_two;
use super::{Expr, Features, Routine};
use crate::llvm::{Linkage, Module, Value};

/// Each routine's name, with the widths that it converts from and to.
const ROUTINES: [(&str, u32, u32); 3] =
    [("__truncdfhf2", 64, 16), ("__truncsfhf2", 32, 16), ("__extendhfsf2", 16, 32)];

/// Defines the routines that code generation may call.
pub fn define_conversions<'c>(module: &Module<'c>, features: &Features<'c>) {
    let context = module.context;
    let is_half = |value: Value<'_>| value.ty().scalar() == context.float(16);
    let mut instructions = module.functions().flat_map(Value::instructions);
    if !instructions.any(|instruction| is_half(instruction) || instruction.operands().any(is_half))
    {
        return;
    }
    for (name, from, to) in ROUTINES.into_iter().filter(|row| !features.has_f16c || row.1 == 64) {
        let ty = context.float(to).function(&[context.float(from)], false);
        let function = module.add_function(name, ty);
        function.set_linkage(Linkage::Internal);
        let body = Routine::new(context, function, features);
        let x = body.expr(function.parameter(0));
        body.ir.ret(Some(if to == 16 { truncate(x) } else { extend(x) }.value));
    }
}

fn truncate(x: Expr<'_>) -> Expr<'_> {
    let (size, dropped) = (x.abs(), x.mantissa_bits() - 10);
    let rebiased = size.bits() - ((x.bias() - 15) << x.mantissa_bits());
    let to_even = ((1 << (dropped - 1)) - 1) + ((rebiased >> dropped) & 1);
    let normal = ((rebiased + to_even) >> dropped).min(0x7C00);
    // Beside this constant, the last place is that of a denormal half.
    let shifter = x.constant(power_of_two(x.mantissa_bits() - 24));
    let denormal = (size + shifter).bits() - shifter.bits();
    let code = normal.unless(size.lt(power_of_two(-14)), denormal).unless(x.is_nan(), 0x7E00);
    code.unless(x.is_sign_negative(), code | 0x8000).to_int(16).as_float()
}

fn extend(x: Expr<'_>) -> Expr<'_> {
    let code = x.bits().to_int(32);
    let size = code & 0x7FFF;
    let bias = size.ge(0x7C00).select(size.constant(255 - 31), 127 - 15);
    let normal = ((size << 13) + (bias << 23)).as_float();
    normal.unless(size.lt(0x400), size.to_float(32) * power_of_two(-24)).flip_by(code)
}
