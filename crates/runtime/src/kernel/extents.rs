//! For the checked mode: the memory that each argument of a launch may reach.

use bulkhead_protocol::check::{ALL_MEMORY_BYTES, Extent, LOWEST_ADDRESS};
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};
use opencl_sys::CL_MEM_READ_ONLY;

use super::arguments::{Arguments, Binding};
use crate::Context;

/// One for each argument, or none unless kernels are checked.
pub(super) fn of(context: &Context, signature: &KernelSignature, arguments: &Arguments) -> Vec<Extent> {
    if context.builder.settings().check.is_none() {
        return Vec::new();
    }
    let extent = |(argument, binding): (&Argument, &Binding)| {
        let (before, bytes, flags) = match binding {
            Binding::Unset | Binding::Plain => (0, 0, 0),
            Binding::LocalBytes(bytes) => (0, *bytes as u64, 0),
            Binding::Memory(memory) => memory
                .upgrade()
                .map_or((0, 0, 0), |memory| (0, memory.addresses().len() as u64, memory.flags)),
            Binding::Svm => {
                let bytes = arguments.block()[argument.offset as usize..].first_chunk().copied();
                let address = usize::from_ne_bytes(bytes.unwrap_or_default());
                match context.svm_around(address) {
                    Some(block) => {
                        ((address - block.start) as u64, block.len() as u64, context.svm_flags(block.start))
                    }
                    None => ((address as u64).wrapping_sub(LOWEST_ADDRESS), ALL_MEMORY_BYTES, 0),
                }
            }
        };
        let is_read_only = flags & CL_MEM_READ_ONLY != 0 || argument.kind == ArgumentKind::Constant;
        Extent { before, bytes, writable_bytes: if is_read_only { 0 } else { bytes }, shadow: 0 }
    };
    signature.arguments.iter().zip(&arguments.bindings).map(extent).collect()
}
