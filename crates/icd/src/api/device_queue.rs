//! On-device queues.

use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::DeviceEnqueue;
use bulkhead_runtime::device::Description;
use bulkhead_runtime::device_queue::{MOST_BYTES, MOST_EVENTS, MOST_QUEUES, PREFERRED_BYTES};
use bulkhead_runtime::{ComputeDevice, Context, QUEUE_MODES, Queue, Result, require};
use opencl_sys::*;

use crate::abi::Info;

pub fn device_info(device: &Description, name: cl_device_info) -> Option<Info> {
    let bits = |value: cl_bitfield| Info::of(if device.has(DeviceEnqueue) { value } else { 0 });
    let number = |value: cl_uint| Info::of(if device.has(DeviceEnqueue) { value } else { 0 });
    Some(match name {
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            bits(CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => bits(QUEUE_MODES),
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => number(PREFERRED_BYTES),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => number(MOST_BYTES),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => number(MOST_QUEUES),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => number(MOST_EVENTS),
        _ => return None,
    })
}

pub fn set_default(
    context: Arc<Context>,
    device: Arc<ComputeDevice>,
    queue: Result<Arc<Queue>>,
) -> Result<()> {
    context.check_device(&device)?;
    require(
        device.description().has(DeviceEnqueue),
        CL_INVALID_OPERATION,
        "the device has no on-device queues",
    )?;
    context.set_default_device_queue(&device, &queue?)
}
