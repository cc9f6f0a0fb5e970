//! What the bodies of built-ins may count on in the processor that runs them.

use super::Avx512Functions;
use crate::cpu::Cpu;
use crate::llvm::Module;

#[derive(Clone, Copy)]
pub(crate) struct Features<'c> {
    pub has_fma: bool,
    /// `floor`, `ceil`, `trunc` and `rint` are instructions.
    pub has_rounding: bool,
    /// Conversions between half and float are instructions.
    pub has_f16c: bool,
    pub avx512: Option<Avx512Functions<'c>>,
}

impl<'c> Features<'c> {
    pub const GPU: Self = Self { has_fma: true, has_rounding: true, has_f16c: true, avx512: None };

    /// For code that a CPU runs as it is.
    pub fn of_scalar_code(cpu: &Cpu) -> Self {
        let &Cpu { has_fma, has_rounding, has_f16c, .. } = cpu;
        Self { has_fma, has_rounding, has_f16c, avx512: None }
    }

    /// For code that goes through the vectoriser, which can write AVX-512's own instructions.
    pub fn of_vector_code(cpu: &Cpu, module: &Module<'c>) -> Self {
        let avx512 = cpu.has_avx512.then(|| Avx512Functions::declare(module));
        Self { avx512, ..Self::of_scalar_code(cpu) }
    }

    pub fn has_avx512(&self) -> bool {
        self.avx512.is_some()
    }
}
