//! State that a forked child must not share with its parent, such as a lock or a count of threads.

use std::process;
use std::sync::OnceLock;

/// A value that each process makes anew. Those of its ancestors stay untouched, as a list that ends with its own.
pub struct PerProcess<T>(OnceLock<Box<(u32, T, PerProcess<T>)>>);

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Default> PerProcess<T> {
    pub fn get(&self) -> &T {
        let (owner, value, next) =
            &**self.0.get_or_init(|| Box::new((process::id(), T::default(), Self::new())));
        // An ancestor's id may have been used again.
        if *owner == process::id() && next.0.get().is_none() { value } else { next.get() }
    }
}
