//! Handles. One is the address of an object in an `Arc`, which has a strong count for each of the
//! application's references.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use bulkhead_runtime::{Error, Header, Object, Result, require};

use crate::dispatch::DISPATCH;

pub type Handle = *mut c_void;

/// No object lies in the first pages, so a small integer passed by mistake is refused unread.
const LOWEST_ADDRESS: usize = 1 << 16;

/// # Safety
/// `handle` is null or a live OpenCL object of any type or vendor. A freed one cannot always be detected.
#[inline]
pub unsafe fn resolve<T: Object>(handle: Handle) -> Result<Arc<T>> {
    let header = handle.cast::<Header>();
    // SAFETY: every ICD object starts with a dispatch pointer, and the rest is read only from ours.
    let is_right = header.is_aligned()
        && header.addr() >= LOWEST_ADDRESS
        && unsafe {
            header.cast::<*const c_void>().read() == (&raw const DISPATCH).cast() && (*header).is::<T>()
        };
    if !is_right {
        return Err(Error::new(T::INVALID, "a handle is null, released, or of another type or vendor"));
    }
    // SAFETY: an `Object` lives in an `Arc`, and the count that is borrowed here is not given up.
    let borrowed = ManuallyDrop::new(unsafe { Arc::from_raw(handle.cast::<T>()) });
    Ok(Arc::clone(&borrowed))
}

/// The handle, without a reference for the application.
pub fn lend<T: Object>(object: &Arc<T>) -> Handle {
    Arc::as_ptr(object).cast_mut().cast()
}

/// The handle, with a reference for the application.
pub fn give<T: Object>(object: Arc<T>) -> Handle {
    object.header().retain();
    Arc::into_raw(object).cast_mut().cast()
}

pub fn retain<T: Object>(object: Arc<T>) -> Result<()> {
    give(object);
    Ok(())
}

pub fn release<T: Object>(object: Arc<T>) -> Result<()> {
    require(object.header().release(), T::INVALID, "the application has no reference left to release")?;
    // SAFETY: `give` left a strong count behind for the reference that has just been released.
    unsafe { Arc::decrement_strong_count(Arc::as_ptr(&object)) };
    Ok(())
}
