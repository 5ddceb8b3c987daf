//! MXCSR holds both the modes and the exception flags.

use std::arch::asm;

/// Every exception masked, rounding to nearest even.
const STANDARD: u32 = 0x1f80;
const FLUSH_DENORMALS: u32 = 0x8040;

/// Sets MXCSR as OpenCL wants it. On drop, restores the previous modes and exception flags.
pub struct FloatState {
    saved: u32,
}

impl FloatState {
    pub fn enter(flushes_denormals: bool) -> Self {
        let saved = read();
        // The sticky flags are carried over, so that the register usually needs no write at all.
        let wanted = STANDARD | (saved & 0x3f) | if flushes_denormals { FLUSH_DENORMALS } else { 0 };
        if wanted != saved {
            write(wanted);
        }
        Self { saved }
    }
}

impl Drop for FloatState {
    fn drop(&mut self) {
        if read() != self.saved {
            write(self.saved);
        }
    }
}

fn read() -> u32 {
    let mut value = 0u32;
    // SAFETY: stores four bytes in `value`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut value, options(nostack, preserves_flags)) };
    value
}

fn write(value: u32) {
    // SAFETY: no reserved bit is set, and only compiled kernels compute while the modes are unusual.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &value, options(nostack)) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_modes_are_replaced_and_come_back() {
        let _outer = FloatState::enter(false);
        let toward_zero_with_traps = 0x6000 | 0x1d00;
        write(toward_zero_with_traps);
        let inner = FloatState::enter(true);
        assert_eq!(read(), STANDARD | FLUSH_DENORMALS);
        write(STANDARD | 0x20);
        drop(inner);
        assert_eq!(read(), toward_zero_with_traps);
    }
}
