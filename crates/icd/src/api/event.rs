//! Events.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_runtime::{Context, Error, Event, Result, require};
use opencl_sys::*;

use crate::abi::{Array, Info, UserData, handle};
use crate::reserve;

pub fn create_user(context: Arc<Context>) -> Result<Arc<Event>> {
    Ok(Event::user(&context))
}

pub fn set_user_status(event: Arc<Event>, status: cl_int) -> Result<()> {
    event.end_user_event(status)
}

pub fn wait(count: cl_uint, events: Array<cl_event>) -> Result<()> {
    require(count != 0, CL_INVALID_VALUE, "the list of events is empty")?;
    // SAFETY: `count` is that of `events`.
    Event::wait_for_all(&unsafe { events.objects(count) }?)
}

pub fn set_callback(
    event: Arc<Event>,
    status: cl_int,
    notify: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    data: UserData,
) -> Result<()> {
    let notify = notify.ok_or_else(|| Error::new(CL_INVALID_VALUE, "the callback is null"))?;
    reserve::check()?;
    let handle = UserData::new(handle::lend(&event));
    // SAFETY: the application gave the function for this call. The event lives until it has returned.
    event.on_status(status, move |status| unsafe { notify(handle.get(), status, data.get()) })
}

pub fn info(event: Arc<Event>, name: cl_event_info) -> Result<Info> {
    Ok(match name {
        CL_EVENT_CONTEXT => Info::handle(&event.context),
        CL_EVENT_COMMAND_QUEUE => Info::handle_or_null(event.queue.as_ref()),
        CL_EVENT_COMMAND_TYPE => Info::of(event.command_type),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Info::of(event.current_status()),
        CL_EVENT_REFERENCE_COUNT => Info::reference_count(&*event),
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn profiling_info(event: Arc<Event>, name: cl_profiling_info) -> Result<Info> {
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return Err(Error::unknown_query(name)),
    };
    event.time_of(status).map(Info::of)
}
