//! Starts the driver's own threads.

use std::mem::MaybeUninit;
use std::{ptr, thread};

use bulkhead_builder::with_all_cores;

const OWN_STACK_BYTES: usize = 16 << 20;

/// Calls `start` with a builder whose thread will take none of the application's signals, and may use all
/// the process's cores.
pub fn spawn_with<T>(name: &str, start: impl FnOnce(thread::Builder) -> T) -> T {
    let (mut blocked, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: `sigfillset` initialises `blocked`, and `pthread_sigmask` initialises `previous`.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        // A fault belongs to the thread that made it. Blocking it would bypass the application's handler.
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), previous.as_mut_ptr());
    }
    let started =
        with_all_cores(|| start(thread::Builder::new().name(name.into()).stack_size(OWN_STACK_BYTES)));
    // SAFETY: `previous` was initialised above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), ptr::null_mut()) };
    started
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signals_are_blocked_in_the_new_thread_alone() {
        let blocked = || {
            let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
            let mask = status.lines().find_map(|line| line.strip_prefix("SigBlk:")).unwrap();
            u64::from_str_radix(mask.trim(), 16).unwrap()
        };
        let before = blocked();
        let theirs = spawn_with("test", |builder| builder.spawn(blocked)).unwrap().join().unwrap();
        assert_eq!((theirs >> (libc::SIGINT - 1) & 1, theirs >> (libc::SIGSEGV - 1) & 1), (1, 0));
        assert_eq!(blocked(), before);
    }
}
