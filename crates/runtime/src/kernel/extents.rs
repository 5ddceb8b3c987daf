//! For the checked mode: the memory that each pointer of a launch may reach.

use crate::memory::{Allocation, Kind};
use bulkhead_protocol::check::{ALL_MEMORY_BYTES, Extent, LOWEST_ADDRESS};
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};
use opencl_sys::CL_MEM_READ_ONLY;

use super::arguments::{Arguments, Binding};
use crate::Context;

/// One for each slot, or none unless kernels are checked.
pub(super) fn of(context: &Context, signature: &KernelSignature, arguments: &Arguments) -> Vec<Extent> {
    if context.builder.settings().check.is_none() {
        return Vec::new();
    }
    let around = |address: usize| match context.allocations.reached_by(address) {
        Some(Allocation { addresses, kind, flags, .. }) => {
            let flags = if kind == Kind::Svm { flags } else { 0 };
            ((address - addresses.start) as u64, addresses.len() as u64, flags)
        }
        None if address == 0 => (0, 0, 0),
        None => ((address as u64).wrapping_sub(LOWEST_ADDRESS), ALL_MEMORY_BYTES, 0),
    };
    let extent = |(slot, argument): (usize, &Argument)| {
        let (before, bytes, flags) = match arguments.bindings.get(slot) {
            Some(Binding::LocalBytes(bytes)) => (0, *bytes as u64, 0),
            Some(Binding::Memory(memory)) => memory
                .upgrade()
                .map_or((0, 0, 0), |memory| (0, memory.addresses().len() as u64, memory.flags)),
            _ if matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant) => {
                around(argument.address_in(arguments.block()))
            }
            _ => (0, 0, 0),
        };
        let is_read_only = flags & CL_MEM_READ_ONLY != 0 || argument.kind == ArgumentKind::Constant;
        Extent { before, bytes, writable_bytes: if is_read_only { 0 } else { bytes }, shadow: 0 }
    };
    signature.slots().enumerate().map(extent).collect()
}
