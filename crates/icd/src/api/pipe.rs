//! Pipes.

use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::Pipes;
use bulkhead_runtime::device::Description;
use bulkhead_runtime::memory::MemoryRequest;
use bulkhead_runtime::memory::pipe::{MOST_PACKET_BYTES, Pipe};
use bulkhead_runtime::{Context, Error, Memory, Result, require};
use opencl_sys::*;

use crate::abi::{Array, Info};

/// The limits on arguments and reservations are promises of what works. Larger ones are not refused.
pub fn device_info(device: &Description, name: cl_device_info) -> Option<Info> {
    let value: cl_uint = match name {
        CL_DEVICE_PIPE_SUPPORT => CL_TRUE,
        CL_DEVICE_MAX_PIPE_ARGS => 64,
        CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => 1 << 16,
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => MOST_PACKET_BYTES,
        _ => return None,
    };
    Some(Info::of(if device.has(Pipes) { value } else { 0 }))
}

pub fn create(
    context: Arc<Context>,
    flags: cl_mem_flags,
    packet_bytes: cl_uint,
    capacity: cl_uint,
    properties: Array<cl_pipe_properties>,
) -> Result<Arc<Memory>> {
    require(properties.is_null(), CL_INVALID_VALUE, "a pipe takes no properties")?;
    MemoryRequest { context, flags, properties: Vec::new(), host: None }.pipe(Pipe { packet_bytes, capacity })
}

pub fn info(memory: Arc<Memory>, name: cl_pipe_info) -> Result<Info> {
    let pipe = memory.pipe.ok_or_else(|| Error::new(CL_INVALID_MEM_OBJECT, "the object is not a pipe"))?;
    Ok(match name {
        CL_PIPE_PACKET_SIZE => Info::of(pipe.packet_bytes),
        CL_PIPE_MAX_PACKETS => Info::of(pipe.capacity),
        CL_PIPE_PROPERTIES => Info::list::<cl_pipe_properties>([]),
        _ => return Err(Error::unknown_query(name)),
    })
}
