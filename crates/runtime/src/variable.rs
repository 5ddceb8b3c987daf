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

impl Variable {
    pub fn address(&self) -> usize {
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
