//! Unified shared memory. On a CPU, host, device and shared allocations differ only in what they say of themselves.
//! A GPU's device allocations are its own memory, and it reaches the others, which are then pinned, over the bus.

use std::sync::{Arc, Weak};
use std::time::Instant;

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::capabilities::Capability::UnifiedSharedMemory;
use bulkhead_settings::trace::{Detail, Span};
use opencl_sys::*;
use smallvec::SmallVec;

use super::allocation::{Allocation, Kind};
use super::block::Block;
use crate::{ComputeDevice, Context, Error, Event, Result, require, schedule};

const PLACEMENTS: cl_bitfield =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// The unified shared memory that a command may touch.
#[derive(Clone, Default)]
pub struct Usage {
    starts: SmallVec<[usize; 4]>,
    /// It may follow pointers into any allocation.
    pub is_indirect: bool,
}

impl Usage {
    pub fn add(&mut self, allocation: &Allocation) {
        self.starts.extend(allocation.kind.is_usm().then_some(allocation.addresses.start));
    }

    pub(crate) fn join(&mut self, other: &Self) {
        self.is_indirect |= other.is_indirect;
        for start in &other.starts {
            if let Err(place) = self.starts.binary_search(start) {
                self.starts.insert(place, *start);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.starts.is_empty() && !self.is_indirect
    }
}

/// The commands for which a blocking free may have to wait.
#[derive(Default)]
pub(crate) struct PendingUses(Mutex<Vec<(Weak<Event>, Usage)>>);

fn forget_ended(uses: &mut Vec<(Weak<Event>, Usage)>) {
    uses.retain(|(event, _)| event.upgrade().is_some_and(|event| !event.has_ended()));
}

impl Context {
    /// An `alignment` of 0 asks for the default.
    pub fn allocate_usm(
        &self,
        kind: Kind,
        device: Option<Arc<ComputeDevice>>,
        flags: cl_mem_alloc_flags_intel,
        bytes: usize,
        alignment: u32,
    ) -> Result<usize> {
        let started = Instant::now();
        device.iter().try_for_each(|device| self.check_device(device))?;
        let candidates = device.as_ref().map_or(&self.devices[..], std::slice::from_ref);
        let able =
            candidates.iter().map(|device| device.description()).filter(|at| at.has(UnifiedSharedMemory));
        let most = able.map(|description| description.max_allocation_bytes).min();
        let most =
            most.ok_or_else(|| Error::new(CL_INVALID_OPERATION, "the device has no unified shared memory"))?;
        require(
            alignment.count_ones() <= 1 && alignment as usize <= ALIGNMENT,
            CL_INVALID_VALUE,
            format_args!("the alignment {alignment} is no power of two up to {ALIGNMENT}"),
        )?;
        let allowed = CL_MEM_ALLOC_WRITE_COMBINED_INTEL | if kind == Kind::Shared { PLACEMENTS } else { 0 };
        require(
            flags & !allowed == 0 && flags & PLACEMENTS != PLACEMENTS,
            CL_INVALID_PROPERTY,
            format_args!("the flags {flags:#x} do not suit this kind of allocation"),
        )?;
        require(
            (1..=most).contains(&(bytes as u64)),
            CL_INVALID_BUFFER_SIZE,
            format_args!("the size {bytes} is 0 or above CL_DEVICE_MAX_MEM_ALLOC_SIZE"),
        )?;
        let gpu =
            device.as_ref().map(|device| &device.back_end).filter(|back_end| back_end.stream().is_some());
        let (block, failure) = match (kind, gpu, self.streams().next()) {
            (Kind::Device, Some(gpu), _) => {
                (Block::on_gpu(gpu, bytes, |stream| stream.allocate(bytes)), CL_OUT_OF_RESOURCES)
            }
            (Kind::Device, None, _) | (_, _, None) => {
                (self.spares.take_or_allocate(bytes, self.node()), CL_OUT_OF_HOST_MEMORY)
            }
            (_, _, Some(stream)) => (Block::pinned(stream, bytes, ALIGNMENT), CL_OUT_OF_HOST_MEMORY),
        };
        let block =
            block.ok_or_else(|| Error::new(failure, format_args!("{bytes} bytes cannot be allocated")))?;
        let address = self.allocations.insert(block, kind, flags, device);
        let name = match kind {
            Kind::Host => "allocate host USM",
            Kind::Device => "allocate device USM",
            _ => "allocate shared USM",
        };
        self.trace_memory(started, name, bytes);
        Ok(address)
    }

    /// If it `waits`, the commands that may use the allocation end first.
    pub fn free_usm(&self, address: usize, waits: bool) -> Result<()> {
        if address == 0 {
            return Ok(());
        }
        let started = Instant::now();
        let unknown = || Error::new(CL_INVALID_VALUE, "the pointer is not the start of a USM allocation");
        if waits {
            let allocation = self.allocation_around(address);
            allocation.filter(|at| at.kind.is_usm() && at.addresses.start == address).ok_or_else(unknown)?;
            self.users_of(address).iter().for_each(schedule::wait);
        }
        let block = self.allocations.remove(address, Kind::is_usm).ok_or_else(unknown)?;
        let bytes = block.addresses().len();
        self.spares.keep(block);
        self.trace_memory(started, "free USM", bytes);
        Ok(())
    }

    fn users_of(&self, start: usize) -> Vec<Arc<Event>> {
        let mut uses = self.pending_uses.0.lock();
        forget_ended(&mut uses);
        let users = uses.iter().filter(|(_, usage)| usage.is_indirect || usage.starts.contains(&start));
        users.filter_map(|(event, _)| event.upgrade()).collect()
    }

    /// Tells a later blocking free of a command that has been enqueued.
    pub fn note_use(&self, command: &Arc<Event>, usage: Usage) {
        let mut uses = self.pending_uses.0.lock();
        if uses.len() == uses.capacity() {
            forget_ended(&mut uses);
            // Or else a list that stays nearly full would be searched for each command.
            let length = uses.len();
            uses.reserve(length);
        }
        uses.push((Arc::downgrade(command), usage));
    }

    fn trace_memory(&self, started: Instant, name: &str, bytes: usize) {
        let details = || vec![("bytes", Detail::Number(bytes as u64))];
        let trace = &self.builder.settings().trace;
        trace.record(started, || Span { category: "memory", name: name.into(), details: details() });
    }
}
