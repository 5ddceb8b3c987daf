//! The brief spin with which a thread waits before it sleeps.

use std::time::{Duration, Instant};
use std::{hint, thread};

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
