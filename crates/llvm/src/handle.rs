//! The pointer inside a [`crate::Value`] or a [`crate::Block`].
//!
//! With debug assertions, it also holds the serial number that `liveness.cpp` gave to what it names. LLVM soon puts
//! a new value at a deleted one's address, but that value gets another number. Otherwise it is only the pointer.

use std::hash::{Hash, Hasher};

use llvm_sys::prelude::*;

use crate::shim;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(debug_assertions), repr(transparent))]
pub(crate) struct Handle {
    raw: LLVMValueRef,
    #[cfg(debug_assertions)]
    serial: u64,
}

impl Handle {
    /// `raw` is null, or LLVM has just returned it.
    #[inline]
    pub fn new(raw: LLVMValueRef) -> Self {
        Self {
            raw,
            #[cfg(debug_assertions)]
            serial: if raw.is_null() { 0 } else { llvm!(shim::bh_watch(raw)) },
        }
    }

    #[inline]
    pub fn raw(self) -> LLVMValueRef {
        debug_assert!(!self.raw.is_null(), "a null value or block was used");
        #[cfg(debug_assertions)]
        assert!(
            llvm!(shim::bh_is_live(self.raw, self.serial)),
            "a value or block was used after its deletion"
        );
        self.raw
    }
}

/// A deleted value may stay in a map. The harm comes when a new value is taken for it.
impl PartialEq for Handle {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        #[cfg(debug_assertions)]
        assert!(
            self.raw != other.raw || self.serial == other.serial,
            "a deleted value or block was compared with the one that took its address"
        );
        self.raw == other.raw
    }
}

impl Eq for Handle {}

impl Hash for Handle {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

/// Call it before a context is destroyed.
pub(crate) fn forget_values_of(context: LLVMContextRef) {
    if cfg!(debug_assertions) {
        llvm!(shim::bh_unwatch_all(context));
    }
}
