//! What all API objects share.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32};

use bulkhead_os::sync::Mutex;
use opencl_sys::cl_int;

/// The first field of every object.
#[repr(C)]
pub struct Header {
    /// The address of the table through which the ICD loader calls the driver.
    dispatch: usize,
    /// The [`Object::INVALID`] of the object's type, or 0 once it is dropped.
    kind: AtomicI32,
    /// The application's references. Those between objects are not included.
    count: AtomicU32,
}

impl Header {
    pub(crate) fn new<T: Object>(dispatch: *const c_void) -> Self {
        Self { dispatch: dispatch as usize, kind: T::INVALID.into(), count: 0.into() }
    }

    /// The header of another object of the same driver.
    pub(crate) fn child<T: Object>(&self) -> Header {
        Self::new::<T>(self.dispatch as *const c_void)
    }

    pub fn is<T: Object>(&self) -> bool {
        self.kind.load(Relaxed) == T::INVALID
    }

    pub fn count(&self) -> u32 {
        self.count.load(Relaxed)
    }

    pub fn retain(&self) {
        self.count.fetch_add(1, Relaxed);
    }

    /// Says whether the application had a reference to give up.
    pub fn release(&self) -> bool {
        self.count.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok()
    }
}

impl Drop for Header {
    /// Destructor callbacks, which run after this, must not be able to revive the object.
    fn drop(&mut self) {
        self.kind.store(0, Relaxed);
    }
}

/// An object that the application holds by handle.
///
/// # Safety
/// The type is `repr(C)`, starts with its [`Header`], lives in an `Arc`, and has an `INVALID` of its own.
pub unsafe trait Object: Send + Sync + 'static {
    /// The error for a handle that is not of this type.
    const INVALID: cl_int;

    fn header(&self) -> &Header;
}

macro_rules! object {
    ($type:ty, $invalid:expr) => {
        const _: () = assert!(std::mem::offset_of!($type, header) == 0);

        // SAFETY: the layout is checked above, constructors return an `Arc`, and each code is used once.
        unsafe impl $crate::Object for $type {
            const INVALID: opencl_sys::cl_int = $invalid;

            fn header(&self) -> &$crate::Header {
                &self.header
            }
        }
    };
}
pub(crate) use object;

/// Callbacks that are posted, the latest first, when their owner is dropped.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        let all = self.0.get_mut();
        all.drain(..).rev().for_each(crate::callbacks::post);
    }
}
