//! The API's functions, by the object that they concern.

#![expect(clippy::too_many_arguments, reason = "the specification fixes the parameters")]

pub mod buffer_commands;
mod command_buffer;
pub mod context;
pub mod device;
pub mod device_info;
pub mod device_queue;
pub mod event;
pub mod image;
pub mod image_commands;
pub mod kernel;
pub mod kernel_info;
pub mod launch;
pub mod memory;
mod mutable_dispatch;
pub mod pipe;
pub mod platform;
pub mod program;
mod properties;
pub mod queue;
pub mod sampler;
mod spirv_info;
pub mod svm;
mod usm;
mod variable;

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_runtime::{Destructors, Error, Object, Result, callbacks, require};
use opencl_sys::*;

use crate::abi::handle::{self, Handle};
use crate::abi::{ArrayMut, UserData};
use crate::reserve;

/// A callback that gets an object and the application's data.
type Notify = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

fn add_destructor(object: &Arc<impl Object>, to: &Destructors, notify: Notify, data: UserData) -> Result<()> {
    let notify = notify.ok_or_else(|| Error::new(CL_INVALID_VALUE, "the callback is null"))?;
    reserve::check()?;
    callbacks::prepare()?;
    // It keeps a new object from getting the same handle before the callback has run.
    let remains = Arc::downgrade(object);
    // SAFETY: the application gave the function for this call.
    to.add(move || unsafe { notify(remains.as_ptr().cast_mut().cast(), data.get()) });
    Ok(())
}

/// Answers a call that lists as many things as there is room for, and counts them all.
///
/// # Safety
/// `list` is null or has room for `capacity` elements.
unsafe fn enumerate<T>(
    all: impl ExactSizeIterator<Item = T>,
    capacity: cl_uint,
    list: ArrayMut<T>,
    count: ArrayMut<cl_uint>,
) -> Result<()> {
    require(list.is_null() || capacity != 0, CL_INVALID_VALUE, "the list has no room")?;
    count.set(all.len() as cl_uint);
    // SAFETY: the caller's promise.
    unsafe { list.fill(all.take(capacity as usize)) };
    Ok(())
}

/// Answers a call that creates objects, all of which have to fit in the list if there is one.
///
/// # Safety
/// As for [`enumerate`].
unsafe fn give_all<T: Object>(
    objects: Vec<Arc<T>>,
    capacity: cl_uint,
    list: ArrayMut<Handle>,
    count: ArrayMut<cl_uint>,
) -> Result<()> {
    require(
        list.is_null() || capacity as usize >= objects.len(),
        CL_INVALID_VALUE,
        format_args!("the list has room for {capacity} of {} objects", objects.len()),
    )?;
    count.set(objects.len() as cl_uint);
    // SAFETY: the room was checked above.
    unsafe { list.fill(objects.into_iter().map(handle::give)) };
    Ok(())
}
