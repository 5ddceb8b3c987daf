//! Turns a hang into a failure.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

/// Far longer than any test takes, on a busy machine or under an emulator too.
const PATIENCE: Duration = Duration::from_secs(120);

/// Runs `body`, and ends the process if it hangs. A kernel cannot be stopped in any other way, so call it in a child.
pub fn fail_on_hang<T>(body: impl FnOnce() -> T) -> T {
    let (_running, end) = mpsc::channel::<()>();
    thread::spawn(move || {
        if end.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            _ = writeln!(io::stderr(), "the test hangs: it has not ended in {PATIENCE:?}");
            // `exit` would run the driver's handlers, which may wait for the kernel.
            process::abort();
        }
    });
    body()
}
