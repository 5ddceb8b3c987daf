//! Command queues, and the commands that only order others.

use std::sync::Arc;

use bulkhead_runtime::work::Nothing;
use bulkhead_runtime::{ComputeDevice, Context, Error, Queue, Result, require};
use opencl_sys::*;

use super::properties::Properties;
use crate::abi::{Array, ArrayMut, Enqueue, Info};

pub fn create(
    context: Arc<Context>,
    device: Arc<ComputeDevice>,
    modes: cl_command_queue_properties,
) -> Result<Arc<Queue>> {
    Queue::new(context, device, modes, Vec::new())
}

pub fn create_with_properties(
    context: Arc<Context>,
    device: Arc<ComputeDevice>,
    properties: Array<cl_queue_properties>,
) -> Result<Arc<Queue>> {
    let [modes, size] = [CL_QUEUE_PROPERTIES, CL_QUEUE_SIZE].map(u64::from);
    // SAFETY: it is a property list.
    let properties = unsafe { Properties::read(properties, &[modes, size], CL_INVALID_VALUE) }?;
    let modes = properties.get(modes).unwrap_or(0);
    if modes & CL_QUEUE_ON_DEVICE != 0 {
        return Queue::on_device(context, device, modes, properties.get(size), properties.0);
    }
    require(properties.get(size).is_none(), CL_INVALID_VALUE, "CL_QUEUE_SIZE is only for on-device queues")?;
    Queue::new(context, device, modes, properties.0)
}

pub fn info(queue: Arc<Queue>, name: cl_command_queue_info) -> Result<Info> {
    Ok(match name {
        CL_QUEUE_CONTEXT => Info::handle(&queue.context),
        CL_QUEUE_DEVICE => Info::handle(&queue.device),
        CL_QUEUE_REFERENCE_COUNT => Info::reference_count(&*queue),
        CL_QUEUE_PROPERTIES => Info::of(queue.modes()),
        CL_QUEUE_PROPERTIES_ARRAY => Info::list(queue.properties.iter().copied()),
        CL_QUEUE_DEVICE_DEFAULT => {
            Info::handle_or_null(queue.context.default_device_queue(&queue.device).as_ref())
        }
        CL_QUEUE_SIZE => Info::of(
            queue
                .device_bytes
                .ok_or_else(|| Error::new(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has a size"))?,
        ),
        _ => return Err(Error::unknown_query(name)),
    })
}

pub fn set_property(
    queue: Arc<Queue>,
    modes: cl_command_queue_properties,
    on: bool,
    old: ArrayMut<cl_command_queue_properties>,
) -> Result<()> {
    queue.switch_modes(modes, on).map(|modes| old.set(modes))
}

/// A queue holds nothing back.
pub fn flush(queue: Arc<Queue>) -> Result<()> {
    queue.check_on_host()
}

pub fn finish(queue: Arc<Queue>) -> Result<()> {
    queue.finish()
}

pub fn marker(enqueue: &Enqueue) -> Result<()> {
    enqueue.submit(CL_COMMAND_MARKER, Nothing)
}

pub fn barrier(enqueue: &Enqueue) -> Result<()> {
    enqueue.submit(CL_COMMAND_BARRIER, Nothing)
}

pub fn old_marker(queue: Arc<Queue>, event: ArrayMut<cl_event>) -> Result<()> {
    require(!event.is_null(), CL_INVALID_VALUE, "the place for the event is null")?;
    marker(&Enqueue { event: Some(event), ..Enqueue::on(queue) })
}

pub fn old_barrier(queue: Arc<Queue>) -> Result<()> {
    barrier(&Enqueue::on(queue))
}

pub fn wait_for_events(queue: Arc<Queue>, count: cl_uint, events: Array<cl_event>) -> Result<()> {
    require(count != 0, CL_INVALID_VALUE, "the list of events is empty")?;
    // SAFETY: `count` is that of `events`.
    barrier(&Enqueue { wait_list: unsafe { events.objects(count) }?, ..Enqueue::on(queue) })
}
