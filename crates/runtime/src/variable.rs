//! A program's variables, as the host reads and writes them.

use std::sync::Arc;

use bulkhead_protocol::capabilities::Capability::HostVariables;
use opencl_sys::*;

use crate::device::{Device, Failure, VariableBlock};
use crate::memory::{HostMemory, Rectangle, Transfer, View};
use crate::work::Work;
use crate::{ComputeDevice, Error, Program, Result, require};

pub struct Variable {
    block: Arc<dyn VariableBlock>,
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
        Ok(Variable { block, offset: found.offset as usize, bytes: found.bytes as usize })
    }
}

impl Variable {
    pub fn address(&self) -> usize {
        self.block.address() + self.offset
    }

    /// Copies between a part of the variable and the host's memory. `arrange` gets the views in that order.
    pub fn transfer(
        self,
        offset: usize,
        bytes: usize,
        host: HostMemory,
        arrange: fn(View, View) -> Transfer,
    ) -> Result<impl Work> {
        require(
            offset.checked_add(bytes).is_some_and(|end| end <= self.bytes),
            CL_INVALID_VALUE,
            format_args!("{bytes} bytes at offset {offset} pass the end of a variable of {}", self.bytes),
        )?;
        // SAFETY: the work keeps the block alive, and the range lies within it.
        let own = unsafe { HostMemory::new(self.address() as *const _) }.expect("a block is not at null");
        let views = (own.view(&Rectangle::line(offset, bytes))?, host.view(&Rectangle::line(0, bytes))?);
        Ok(VariableTransfer { transfer: arrange(views.0, views.1), _block: self.block })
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
