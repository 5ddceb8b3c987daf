//! `cl_khr_command_buffer`. A command is recorded by the function that would enqueue it.

use std::ffi::c_void;
use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::DeviceEnqueue;
use bulkhead_runtime::device::Description;
use bulkhead_runtime::{CommandBuffer, Error, QUEUE_MODES, Queue, Result, require};
use opencl_sys::*;

use super::mutable_dispatch::{self, BUFFER_ASSERTS};
use super::properties::Properties;
use super::{buffer_commands, image_commands, launch, queue, svm};
use crate::abi::entry::{creation, look_up, plain, query, recorded};
use crate::abi::handle::{release, retain};
use crate::abi::{Array, ArrayMut, Enqueue, Info};

pub const EXTENSION: &str = "cl_khr_command_buffer";
/// The extension is provisional, so applications have to check for the revision that they were written for.
pub const VERSION: cl_version = make_version(0, 9, 8);

pub fn function_address(name: &[u8]) -> Option<*mut c_void> {
    look_up! { name;
        clCreateCommandBufferKHR: creation(create),
        clRetainCommandBufferKHR: plain(retain::<CommandBuffer>),
        clReleaseCommandBufferKHR: plain(release::<CommandBuffer>),
        clFinalizeCommandBufferKHR: plain(finalise),
        clEnqueueCommandBufferKHR: plain(enqueue),
        clGetCommandBufferInfoKHR: query(info),
        clCommandBarrierWithWaitListKHR: recorded(queue::barrier),
        clCommandCopyBufferKHR: recorded(buffer_commands::copy),
        clCommandCopyBufferRectKHR: recorded(buffer_commands::copy_rect),
        clCommandFillBufferKHR: recorded(buffer_commands::fill),
        clCommandCopyImageKHR: recorded(image_commands::copy),
        clCommandCopyImageToBufferKHR: recorded(image_commands::copy_to_buffer),
        clCommandCopyBufferToImageKHR: recorded(image_commands::copy_from_buffer),
        clCommandFillImageKHR: recorded(image_commands::fill),
        clCommandNDRangeKernelKHR: recorded(launch::nd_range),
        clCommandSVMMemcpyKHR: recorded(copy_svm),
        clCommandSVMMemFillKHR: recorded(svm::fill::<CL_COMMAND_SVM_MEMFILL>),
    }
}

pub fn device_info(device: &Description, name: cl_device_info) -> Option<Info> {
    Some(Info::of::<cl_bitfield>(match name {
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            let enqueues = if device.has(DeviceEnqueue) {
                CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR
            } else {
                0
            };
            enqueues
                | CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
        }
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => QUEUE_MODES,
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => mutable_dispatch::ALL_FIELDS,
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => 0,
        _ => return None,
    }))
}

/// `None` for an empty list.
fn only_queue(count: cl_uint, queues: Array<cl_command_queue>) -> Result<Option<Arc<Queue>>> {
    require(count <= 1, CL_INVALID_VALUE, "a command buffer has only one queue")?;
    // SAFETY: `count` is that of `queues`.
    Ok(unsafe { queues.objects(count) }?.pop())
}

fn create(
    count: cl_uint,
    queues: Array<cl_command_queue>,
    properties: Array<cl_command_buffer_properties_khr>,
) -> Result<Arc<CommandBuffer>> {
    const KNOWN_FLAGS: cl_command_buffer_flags_khr = CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR
        | CL_COMMAND_BUFFER_MUTABLE_KHR
        | CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR;
    let queue =
        only_queue(count, queues)?.ok_or_else(|| Error::new(CL_INVALID_VALUE, "no queue was given"))?;
    // SAFETY: it is a property list.
    let properties = unsafe {
        Properties::read(properties, &[CL_COMMAND_BUFFER_FLAGS_KHR, BUFFER_ASSERTS], CL_INVALID_VALUE)
    }?;
    mutable_dispatch::check_asserts(properties.get(BUFFER_ASSERTS))?;
    let flags = properties.get(CL_COMMAND_BUFFER_FLAGS_KHR).unwrap_or(0);
    require(flags & !KNOWN_FLAGS == 0, CL_INVALID_VALUE, "a flag is unknown")?;
    require(
        flags & CL_COMMAND_BUFFER_DEVICE_SIDE_SYNC_KHR == 0,
        CL_INVALID_PROPERTY,
        "a command buffer has only one device",
    )?;
    CommandBuffer::new(queue, properties.0, flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0)
}

fn finalise(buffer: Arc<CommandBuffer>) -> Result<()> {
    buffer.finalise()
}

fn enqueue(
    count: cl_uint,
    queues: Array<cl_command_queue>,
    buffer: Arc<CommandBuffer>,
    event_count: cl_uint,
    events: Array<cl_event>,
    event: ArrayMut<cl_event>,
) -> Result<()> {
    let queue = only_queue(count, queues)?.unwrap_or_else(|| buffer.queue.clone());
    let (work, usage) = buffer.replay(&queue)?;
    // SAFETY: `event_count` is that of `events`.
    let enqueue = unsafe { Enqueue::after(queue, event_count, events, event) }?;
    enqueue.submit_using(CL_COMMAND_COMMAND_BUFFER_KHR, false, usage, work)
}

fn copy_svm(enqueue: &Enqueue, to: ArrayMut<c_void>, from: Array<c_void>, bytes: usize) -> Result<()> {
    svm::copy::<CL_COMMAND_SVM_MEMCPY>(enqueue, false, to, from, bytes)
}

fn info(buffer: Arc<CommandBuffer>, name: cl_command_buffer_info_khr) -> Result<Info> {
    Ok(match name {
        CL_COMMAND_BUFFER_QUEUES_KHR => Info::handle(&buffer.queue),
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => Info::of::<cl_uint>(1),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => Info::reference_count(&*buffer),
        CL_COMMAND_BUFFER_STATE_KHR => Info::of(buffer.state()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Info::list(buffer.properties.iter().copied()),
        CL_COMMAND_BUFFER_CONTEXT_KHR => Info::handle(&buffer.queue.context),
        _ => return Err(Error::unknown_query(name)),
    })
}
