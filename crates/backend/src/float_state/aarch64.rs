//! FPCR holds the modes, and FPSR the exception flags.

use std::arch::asm;

/// No traps, rounding to nearest even, IEEE's halves and NaNs.
const STANDARD: u64 = 0;
const FLUSH_DENORMALS: u64 = 1 << 24;

/// Sets the modes as OpenCL wants them. On drop, restores the previous modes and exception flags.
pub struct FloatState {
    modes: u64,
    flags: u64,
}

impl FloatState {
    pub fn enter(flushes_denormals: bool) -> Self {
        let (modes, flags) = read();
        set_modes(if flushes_denormals { FLUSH_DENORMALS } else { STANDARD });
        Self { modes, flags }
    }
}

impl Drop for FloatState {
    fn drop(&mut self) {
        set_modes(self.modes);
        set_flags(self.flags);
    }
}

fn read() -> (u64, u64) {
    let (modes, flags);
    // SAFETY: only reads the two registers.
    unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) modes, out(reg) flags, options(nostack)) };
    (modes, flags)
}

/// A write stalls the processor, and is seldom needed.
fn set_modes(modes: u64) {
    if read().0 != modes {
        // SAFETY: no reserved bit is set, and only compiled kernels compute while the modes are unusual.
        unsafe { asm!("msr fpcr, {}", in(reg) modes, options(nostack)) };
    }
}

fn set_flags(flags: u64) {
    // SAFETY: no reserved bit is set, and the flags change no result.
    unsafe { asm!("msr fpsr, {}", in(reg) flags, options(nostack)) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_modes_are_replaced_and_come_back() {
        let _outer = FloatState::enter(false);
        let (toward_zero, overflow, inexact) = (3 << 22, 1 << 2, 1 << 4);
        set_modes(toward_zero);
        set_flags(overflow);
        let inner = FloatState::enter(true);
        assert_eq!(read().0, FLUSH_DENORMALS);
        set_flags(inexact);
        drop(inner);
        assert_eq!(read(), (toward_zero, overflow));
    }
}
