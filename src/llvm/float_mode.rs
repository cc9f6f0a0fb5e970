//! The floating-point mode that kernels are compiled and run in, whatever the application has set.
//!
//! LLVM folds calls such as `sqrt` with the C library, which obeys the thread's mode.

use std::arch::asm;

/// While this lives, the thread rounds to nearest, keeps denormals and traps on nothing.
pub struct StandardFloatMode {
    saved: Control,
}

impl StandardFloatMode {
    pub fn enter() -> Self {
        let saved = read();
        write(STANDARD);
        Self { saved }
    }
}

impl Drop for StandardFloatMode {
    fn drop(&mut self) {
        write(self.saved);
    }
}

cfg_select! {
    target_arch = "x86_64" => {
        type Control = u32;
        const STANDARD: Control = 0x1f80;

        fn read() -> Control {
            let mut control = 0;
            // SAFETY: it writes the four bytes of `control`.
            unsafe { asm!("stmxcsr [{}]", in(reg) &mut control, options(nostack)) };
            control
        }

        fn write(control: Control) {
            // SAFETY: the mode is either the one that Rust assumes or the one that the thread had.
            unsafe { asm!("ldmxcsr [{}]", in(reg) &control, options(nostack)) };
        }
    }
    target_arch = "aarch64" => {
        type Control = u64;
        const STANDARD: Control = 0;

        fn read() -> Control {
            let control;
            // SAFETY: it only reads a register.
            unsafe { asm!("mrs {}, fpcr", out(reg) control, options(nostack)) };
            control
        }

        fn write(control: Control) {
            // SAFETY: the mode is either the one that Rust assumes or the one that the thread had.
            unsafe { asm!("msr fpcr, {}", in(reg) control, options(nostack)) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flushing_is_off_inside_and_back_after() {
        let flushing = STANDARD | if cfg!(target_arch = "x86_64") { 1 << 15 } else { 1 << 24 };
        write(flushing);
        let mode = StandardFloatMode::enter();
        let inside = read();
        drop(mode);
        let after = read();
        write(STANDARD);
        assert_eq!((inside, after), (STANDARD, flushing));
    }
}
