//! The functions of `shim/modules.cpp`.

use bulkhead_llvm::Module;
use bulkhead_llvm::sys::prelude::LLVMModuleRef;

use crate::progress::{Result, Stop};

unsafe extern "C" {
    fn bh_link_needed(into: LLVMModuleRef, from: LLVMModuleRef) -> bool;
    fn bh_lower_opaque_types(module: LLVMModuleRef);
    fn bh_erase_named_nodes(module: LLVMModuleRef, name: *const u8, bytes: usize);
}

/// Gives `into` the definitions that it lacks, and all that they refer to. `from` may be lazy.
pub fn link_needed(into: &Module, from: Module) -> Result<()> {
    // SAFETY: both modules are alive, and the callee takes over the second.
    let linked = unsafe { bh_link_needed(into.raw(), from.into_raw()) };
    if linked { Ok(()) } else { Err(Stop::Failed(into.context().take_errors())) }
}

/// Images, samplers and events get the type `ptr`. Functions that take or return them are made anew.
pub fn lower_opaque_types(module: &Module) {
    // SAFETY: the module is alive.
    unsafe { bh_lower_opaque_types(module.raw()) }
}

pub fn erase_named_nodes(module: &Module, name: &str) {
    // SAFETY: the module is alive, and the name is passed with its length.
    unsafe { bh_erase_named_nodes(module.raw(), name.as_ptr(), name.len()) }
}
