//! A program's variables, as the host reads and writes them.

use std::sync::{Arc, Weak};

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::capabilities::Capability::HostVariables;
use opencl_sys::*;

use crate::device::{Device, Failure, VariableBlock};
use crate::memory::{Allocation, HostMemory, Kind, Rectangle, Transfer, View};
use crate::work::Work;
use crate::{ComputeDevice, Context, Error, Program, Result, require};

pub struct Variable {
    block: Arc<dyn VariableBlock>,
    /// The device, if it has memory of its own.
    home: Option<Arc<dyn Device>>,
    offset: usize,
    pub bytes: usize,
}

impl Program {
    pub fn variable(&self, device: &ComputeDevice, name: &[u8]) -> Result<Variable> {
        let executable = self.executable_for(device)?;
        require(
            device.description().has(HostVariables),
            CL_INVALID_OPERATION,
            "the host cannot reach the device's variables",
        )?;
        let found = executable.built.signature.variables.iter().find(|known| known.name.as_bytes() == name);
        let found = found.ok_or_else(|| {
            Error::new(
                CL_INVALID_ARG_VALUE,
                format_args!("the program has no variable '{}'", name.escape_ascii()),
            )
        })?;
        let block = executable.loaded.variables().map_err(|failure| self.refuse(device, &failure))?;
        let home = device.back_end.stream().map(|_| device.back_end.clone());
        Ok(Variable { block, home, offset: found.offset as usize, bytes: found.bytes as usize })
    }
}

/// The variables whose addresses the application has been told, which count as device allocations while they live.
#[derive(Default)]
pub(crate) struct ShownVariables(Mutex<Vec<(Allocation, Weak<dyn VariableBlock>)>>);

impl ShownVariables {
    pub fn around(&self, address: usize) -> Option<Allocation> {
        let all = self.0.lock();
        let holds = |shown: &&(Allocation, Weak<_>)| {
            shown.0.addresses.contains(&address) && shown.1.strong_count() > 0
        };
        all.iter().find(holds).map(|shown| shown.0.clone())
    }
}

impl Variable {
    /// Gives the address for the application, which may copy through it as through any device allocation.
    pub fn show(&self, context: &Context, device: &Arc<ComputeDevice>) -> usize {
        let (addresses, device) = (self.address()..self.address() + self.bytes, Some(device.clone()));
        let mut all = context.shown_variables.0.lock();
        all.retain(|(other, block)| block.strong_count() > 0 && other.addresses != addresses);
        let allocation =
            Allocation { addresses, kind: Kind::Device, flags: 0, device, home: self.home.clone() };
        all.push((allocation, Arc::downgrade(&self.block)));
        self.address()
    }

    fn address(&self) -> usize {
        self.block.address() + self.offset
    }

    /// Copies between a part of the variable and other memory. `arrange` gets the views in that order.
    pub fn transfer(
        self,
        offset: usize,
        other: View,
        arrange: fn(View, View) -> Transfer,
    ) -> Result<impl Work> {
        let bytes = other.span();
        require(
            offset.checked_add(bytes).is_some_and(|end| end <= self.bytes),
            CL_INVALID_VALUE,
            format_args!("{bytes} bytes at offset {offset} pass the end of a variable of {}", self.bytes),
        )?;
        // SAFETY: the work keeps the block alive, and the range lies within it.
        let own = unsafe { HostMemory::new(self.address() as *const _) }.expect("a block is not at null");
        let own = own.view(&Rectangle::line(offset, bytes))?.at_home(self.home);
        Ok(VariableTransfer { transfer: arrange(own, other), _block: self.block })
    }
}

struct VariableTransfer {
    transfer: Transfer,
    _block: Arc<dyn VariableBlock>,
}

impl Work for VariableTransfer {
    fn is_brief(&self) -> bool {
        self.transfer.is_brief()
    }

    fn run(&mut self, device: &dyn Device) -> std::result::Result<(), Failure> {
        self.transfer.run(device)
    }
}
