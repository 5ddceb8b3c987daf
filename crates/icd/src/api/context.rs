//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::ptr;
use std::sync::Arc;

use bulkhead_runtime::{ComputeDevice, Context, Error, Listener, Result, require};
use opencl_sys::*;

use super::platform::PLATFORM;
use super::properties::Properties;
use super::{Notify, add_destructor};
use crate::abi::{Array, Info, UserData, handle};

type Report = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub fn create(
    properties: Array<cl_context_properties>,
    count: cl_uint,
    devices: Array<cl_device_id>,
    report: Report,
    data: UserData,
) -> Result<Arc<Context>> {
    // SAFETY: `count` is that of `devices`.
    make(properties, report, data, || Ok(unsafe { devices.objects(count) }?.into_vec()))
}

pub fn create_from_type(
    properties: Array<cl_context_properties>,
    types: cl_device_type,
    report: Report,
    data: UserData,
) -> Result<Arc<Context>> {
    make(properties, report, data, || PLATFORM.devices(types))
}

fn make(
    properties: Array<cl_context_properties>,
    report: Report,
    data: UserData,
    devices: impl FnOnce() -> Result<Vec<Arc<ComputeDevice>>>,
) -> Result<Arc<Context>> {
    let known = [CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC];
    // SAFETY: it is a property list.
    let properties = unsafe { Properties::read(properties, &known, CL_INVALID_PROPERTY) }?;
    let is_ours = |platform| platform == handle::lend(&PLATFORM) as isize;
    require(
        properties.get(CL_CONTEXT_PLATFORM).is_none_or(is_ours),
        CL_INVALID_PLATFORM,
        "CL_CONTEXT_PLATFORM names another platform",
    )?;
    require(
        matches!(properties.get(CL_CONTEXT_INTEROP_USER_SYNC), None | Some(0 | 1)),
        CL_INVALID_PROPERTY,
        "CL_CONTEXT_INTEROP_USER_SYNC is no boolean",
    )?;
    require(
        report.is_some() || data.get().is_null(),
        CL_INVALID_VALUE,
        "there is user data but no callback",
    )?;
    let listener = report.map(|report| -> Listener {
        Box::new(move |message| {
            let message = CString::new(message.replace('\0', " ")).unwrap_or_default();
            // SAFETY: the application gave the function for such calls.
            unsafe { report(message.as_ptr(), ptr::null(), 0, data.get()) }
        })
    });
    Context::new(&PLATFORM, devices()?, properties.0, listener)
}

pub fn info(context: Arc<Context>, name: cl_context_info) -> Result<Info> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => Info::reference_count(&*context),
        CL_CONTEXT_NUM_DEVICES => Info::of(context.devices.len() as cl_uint),
        CL_CONTEXT_DEVICES => Info::handles(&context.devices),
        CL_CONTEXT_PROPERTIES => Info::list(context.properties.iter().copied()),
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn set_destructor(context: Arc<Context>, notify: Notify, data: UserData) -> Result<()> {
    add_destructor(&context, &context.destructors, notify, data)
}
