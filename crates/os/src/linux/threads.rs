//! The driver's own threads, and the stack of any thread.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::{ptr, thread};

const OWN_STACK_BYTES: usize = 16 << 20;

/// The number under which the system's tools show this thread.
pub fn id() -> u32 {
    rustix::thread::gettid().as_raw_nonzero().get().unsigned_abs()
}

/// The addresses of this thread's stack; empty if the system does not tell.
pub fn stack() -> Range<usize> {
    thread_local!(static KNOWN: Cell<Option<(usize, usize)>> = const { Cell::new(None) });
    let (start, bytes) = KNOWN.get().unwrap_or_else(ask_for_stack);
    KNOWN.set(Some((start, bytes)));
    start..start + bytes
}

fn ask_for_stack() -> (usize, usize) {
    let mut attributes = MaybeUninit::uninit();
    let (mut start, mut bytes) = (ptr::null_mut(), 0);
    // SAFETY: `attributes` is used and destroyed only once it has been initialised.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut bytes);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    // musl gives only what the main thread has used so far. Arguments may take a quarter of the limit.
    if cfg!(target_env = "musl") && bytes != 0 && id() == std::process::id() {
        let limit = rustix::process::getrlimit(rustix::process::Resource::Stack).current;
        let room = (limit.unwrap_or(u64::MAX).min(8 << 20) as usize / 2).max(bytes);
        return (start.addr() + bytes - room, room);
    }
    (start.addr(), bytes)
}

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
    let started = super::cores::with_all(|| {
        start(thread::Builder::new().name(name.into()).stack_size(OWN_STACK_BYTES))
    });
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
