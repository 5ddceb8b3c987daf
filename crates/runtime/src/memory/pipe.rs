//! Pipes. The host only makes one; kernels do all the rest in its memory.

use std::sync::Arc;

use bulkhead_protocol::abi;
use bulkhead_protocol::capabilities::Capability::Pipes;
use opencl_sys::*;

use super::{Memory, MemoryRequest};
use crate::{Result, require};

pub const MOST_PACKET_BYTES: u32 = 16 << 10;
/// Kernels tell positions apart by their 32-bit difference.
pub const MOST_PACKETS: u32 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Pipe {
    pub packet_bytes: u32,
    pub capacity: u32,
}

impl MemoryRequest {
    pub fn pipe(mut self, pipe @ Pipe { packet_bytes, capacity }: Pipe) -> Result<Arc<Memory>> {
        const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
        require(self.context.has(Pipes), CL_INVALID_OPERATION, "no device of the context has pipes")?;
        require(
            self.flags & !FLAGS == 0,
            CL_INVALID_VALUE,
            "a pipe takes only CL_MEM_READ_WRITE and CL_MEM_HOST_NO_ACCESS",
        )?;
        require(
            (1..=MOST_PACKET_BYTES).contains(&packet_bytes) && (1..=MOST_PACKETS).contains(&capacity),
            CL_INVALID_PIPE_SIZE,
            format_args!("a pipe holds 1 to {MOST_PACKETS} packets of 1 to {MOST_PACKET_BYTES} bytes"),
        )?;
        let slots = capacity.next_power_of_two();
        let bytes = size_of::<abi::Pipe>() + slots as usize * packet_bytes as usize;
        require(
            self.context.can_allocate(bytes),
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            "the pipe is larger than CL_DEVICE_MAX_MEM_ALLOC_SIZE",
        )?;
        if self.flags == 0 {
            self.flags = FLAGS;
        }
        let place = self.place(bytes)?;
        let header = abi::Pipe {
            packet_bytes,
            capacity,
            slot_mask: slots - 1,
            padding: [0; _],
            counters: [[0; _]; _],
        };
        // SAFETY: the memory is new, long enough, and aligned as every object's is.
        unsafe { (place.0.start as *mut abi::Pipe).write(header) };
        Ok(self.into_memory(place, None, Some(pipe)))
    }
}
