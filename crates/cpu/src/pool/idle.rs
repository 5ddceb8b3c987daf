//! How a thread waits: a brief spin, then sleep on a word, whose waking side needs no lock.

use std::sync::atomic::AtomicU32;
use std::time::{Duration, Instant};
use std::{hint, ptr, thread};

/// Long enough to bridge the gap between two launches of a loop, and to make a sleep worth its price.
pub const SPIN: Duration = Duration::from_micros(100);
/// After this much spinning, other runnable threads are offered the core.
const SELFISH_SPIN: Duration = Duration::from_micros(15);

/// Tells whether `ready` came true within `limit`.
pub fn spin_until(limit: Duration, ready: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..16 {
            if ready() {
                return true;
            }
            hint::spin_loop();
        }
        match start.get_or_insert_with(Instant::now).elapsed() {
            spent if spent > limit => return false,
            spent if spent > SELFISH_SPIN => thread::yield_now(),
            _ => {}
        }
    }
}

/// Sleeps if `word` holds `expected`. It may return for no reason.
pub fn sleep(word: &AtomicU32, expected: u32) {
    let (operation, for_ever) = (libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG, ptr::null::<libc::timespec>());
    // SAFETY: `word` is live for the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, expected, for_ever) };
}

pub fn wake(word: &AtomicU32, sleepers: u32) {
    let operation = libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG;
    // SAFETY: `word` is live for the call.
    unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, sleepers) };
}
