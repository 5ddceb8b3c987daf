//! Buffers whose addresses the application knows, and may pass to kernels in place of their handles.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use bulkhead_os::sync::Mutex;
use opencl_sys::*;

use super::Memory;
use crate::{Result, require};

/// `CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT`
pub const ADDRESS_PROPERTY: cl_mem_properties = 0x5000;

/// Lets a launch keep such a buffer alive, as it does its other arguments.
#[derive(Default)]
pub(crate) struct AddressedBuffers {
    by_start: Mutex<BTreeMap<usize, Weak<Memory>>>,
    /// Spares other programs' launches the lock.
    is_used: AtomicBool,
}

impl AddressedBuffers {
    pub fn around(&self, address: usize) -> Option<Arc<Memory>> {
        if !self.is_used.load(Relaxed) {
            return None;
        }
        let mut buffers = self.by_start.lock();
        let nearest = loop {
            let (&start, buffer) = buffers.range(..=address).next_back()?;
            match buffer.upgrade() {
                Some(buffer) => break buffer,
                None => _ = buffers.remove(&start),
            }
        };
        Some(nearest).filter(|buffer| address <= buffer.addresses.end)
    }

    fn add(&self, buffer: &Arc<Memory>) {
        let mut buffers = self.by_start.lock();
        if buffers.len().is_power_of_two() {
            buffers.retain(|_, buffer| buffer.strong_count() > 0);
        }
        buffers.insert(buffer.addresses.start, Arc::downgrade(buffer));
        self.is_used.store(true, Relaxed);
    }
}

impl Memory {
    fn asks_for_an_address(&self) -> bool {
        self.properties.chunks_exact(2).any(|pair| pair[0] == ADDRESS_PROPERTY && pair[1] != 0)
    }

    pub(super) fn publish_address(self: &Arc<Self>) -> Result<()> {
        if self.asks_for_an_address() {
            require(
                self.context.streams().next().is_none(),
                CL_INVALID_OPERATION,
                "in a context with a GPU, a buffer moves between memories and has no fixed address",
            )?;
            self.context.addressed_buffers.add(self);
        }
        Ok(())
    }

    /// The same on all the context's devices.
    pub fn device_address(&self) -> Result<usize> {
        require(
            self.image.is_none() && self.parent().map_or(self, |parent| parent).asks_for_an_address(),
            CL_INVALID_OPERATION,
            "the buffer was created without CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT",
        )?;
        Ok(self.addresses.start)
    }
}
