//! Tells a forked child from its parent. This is the driver's only handler of forks.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU32};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// Names the process that made a thing, among its descendants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generation(u32);

impl Generation {
    pub fn current() -> Self {
        static IS_WATCHING: AtomicBool = AtomicBool::new(false);
        if !IS_WATCHING.load(Relaxed) && !IS_WATCHING.swap(true, AcqRel) {
            // SAFETY: the handler makes only calls that are allowed after a fork, and the library is never unloaded.
            unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        }
        Self(FORKS.load(Relaxed))
    }

    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}

/// Closes what a child must not keep.
pub(super) static IN_CHILD: std::sync::OnceLock<fn()> = std::sync::OnceLock::new();

extern "C" fn in_child() {
    FORKS.fetch_add(1, Relaxed);
    IN_CHILD.get().inspect(|tidy| tidy());
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicU32;

    use super::*;
    use crate::PerProcess;

    #[test]
    fn a_child_makes_its_own_value_and_the_parent_keeps_its() {
        let (count, parent) = (PerProcess::<AtomicU32>::new(), Generation::current());
        count.get().store(7, Relaxed);
        let mut status = -1;
        // SAFETY: the child leaves through `_exit`.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(count.get().load(Relaxed) as i32 + i32::from(parent.is_current())),
                child => libc::waitpid(child, &mut status, 0),
            }
        };
        assert_eq!((status, count.get().load(Relaxed), parent.is_current()), (0, 7, true));
    }
}
