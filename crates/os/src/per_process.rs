//! State that a forked child must not share with its parent, such as a lock or a count of threads.

use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::fork::Generation;

/// A value that each process makes anew. Those of its ancestors are never touched or freed, and no lock is
/// taken that a fork could copy.
pub struct PerProcess<T>(AtomicPtr<(Generation, T)>, PhantomData<std::sync::OnceLock<T>>);

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Default> PerProcess<T> {
    #[inline]
    pub fn get(&self) -> &T {
        loop {
            let latest = self.0.load(Acquire);
            // SAFETY: a stored value is freed only with `self`.
            if let Some((_, value)) = unsafe { latest.as_ref() }.filter(|(made, _)| made.is_current()) {
                return value;
            }
            let fresh = Box::into_raw(Box::new((Generation::current(), T::default())));
            if self.0.compare_exchange(latest, fresh, AcqRel, Acquire).is_err() {
                // SAFETY: it comes from a box, and no other thread has seen it.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let latest = *self.0.get_mut();
        // SAFETY: it is null or comes from a box, and nothing borrows it any more.
        unsafe {
            if latest.as_ref().is_some_and(|(made, _)| made.is_current()) {
                drop(Box::from_raw(latest));
            }
        }
    }
}
