//! The long tail of maths: the C library, called once for each lane.
#![allow(unsafe_code)]

use super::Expr;
use crate::llvm::AttributePlace;

/// Declares the C functions, each for float and double, and those that LLVM may call by itself.
macro_rules! functions {
    ($($variant:ident $single:ident $double:ident,)* ; $($implied:ident)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum LibmFunction {
            $($variant),*
        }

        impl LibmFunction {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its symbols for float and for double.
            pub fn names(self) -> [&'static str; 2] {
                match self {
                    $(Self::$variant => [stringify!($single), stringify!($double)]),*
                }
            }
        }

        /// Every external symbol that the library's code may call, with its address.
        pub fn symbols() -> Vec<(&'static str, usize)> {
            // SAFETY: only their addresses are taken, so their signatures do not matter.
            unsafe extern "C" {
                $(fn $single(); fn $double();)*
                $(fn $implied();)*
            }
            vec![
                $((stringify!($single), $single as *const () as usize),)*
                $((stringify!($double), $double as *const () as usize),)*
                $((stringify!($implied), $implied as *const () as usize),)*
            ]
        }
    };
}

functions! {
    Cos cosf cos,
    Fmod fmodf fmod,
    Lgamma lgammaf_r lgamma_r,
    Remainder remainderf remainder,
    Sin sinf sin,
    Tan tanf tan,
    Tgamma tgammaf tgamma,
    ;
    fma fmaf floor floorf fmax fmaxf fmin fminf trunc truncf
}

/// Calls a function whose first argument and result are both float or both double.
pub fn call<const N: usize>(function: LibmFunction, arguments: [Expr<'_>; N]) -> Expr<'_> {
    let (first, [single, double]) = (arguments[0], function.names());
    let (ir, context) = (&first.body.ir, first.body.context());
    let ty = first.ty().function(&arguments.map(Expr::ty), false);
    let callee = ir.declare(first.by_precision(single, double), ty);
    // A built-in would become an intrinsic, and that a call for dead lanes too. Nobody reads
    // `errno`, so a function that takes no pointer touches no memory.
    let pure = arguments.iter().all(|each| each.is_float()).then_some("memory");
    for name in ["nobuiltin", "nounwind", "willreturn"].into_iter().chain(pure) {
        callee.add_attribute(AttributePlace::Function, context.attribute(name, 0));
    }
    first.with(ir.call(callee, &arguments.map(|each| each.value)))
}

/// The logarithm of |Γ(x)|, and the sign of Γ(x), which is 0 at its poles. `sign` points at an `i32` to use.
pub fn lgamma<'a>(x: Expr<'a>, sign: Expr<'a>) -> [Expr<'a>; 2] {
    let int = x.body.context().int(32);
    let logarithm = call(LibmFunction::Lgamma, [x, sign]);
    [logarithm, sign.load(int).unless(x.le(0.0) & x.floor().eq(x), 0)]
}
