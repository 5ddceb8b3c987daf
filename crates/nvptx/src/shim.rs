//! The functions of `shim/nvptx.cpp`.

use std::ffi::{CStr, c_char};
use std::ptr;

use bulkhead_llvm::sys::prelude::{LLVMModuleRef, LLVMValueRef};
use bulkhead_llvm::{Module, Value};

unsafe extern "C" {
    fn bh_renumber_address_spaces(module: LLVMModuleRef);
    fn bh_scope_atomics(module: LLVMModuleRef);
    fn bh_weaken_block_fences(module: LLVMModuleRef);
    fn bh_fold_null_casts(module: LLVMModuleRef);
    fn bh_allow_contraction(module: LLVMModuleRef);
    fn bh_accuracy(instruction: LLVMValueRef) -> f32;
    fn bh_is_relaxed(instruction: LLVMValueRef) -> bool;
    fn bh_set_option(name: *const c_char, value: *const c_char);
}

/// Constant pointers become global ones, and generic pointers private ones, which is the GPU's generic kind.
/// Variables, and functions that take such pointers, are made anew.
pub fn renumber_address_spaces(module: &Module) {
    // SAFETY: the module is alive.
    unsafe { bh_renumber_address_spaces(module.raw()) }
}

pub fn scope_atomics(module: &Module) {
    // SAFETY: the module is alive.
    unsafe { bh_scope_atomics(module.raw()) }
}

pub fn weaken_block_fences(module: &Module) {
    // SAFETY: the module is alive.
    unsafe { bh_weaken_block_fences(module.raw()) }
}

pub fn fold_null_casts(module: &Module) {
    // SAFETY: the module is alive.
    unsafe { bh_fold_null_casts(module.raw()) }
}

/// Under `-cl-mad-enable`, lets a product fuse with a sum in another statement.
pub fn allow_contraction(module: &Module) {
    // SAFETY: the module is alive.
    unsafe { bh_allow_contraction(module.raw()) }
}

/// The units in the last place by which the front end lets a result be off.
pub fn allowed_error(instruction: Value) -> f32 {
    // SAFETY: the instruction is alive.
    unsafe { bh_accuracy(instruction.raw()) }
}

/// Whether the program has asked for the accuracy of `-cl-unsafe-math-optimizations`.
pub fn is_relaxed(instruction: Value) -> bool {
    // SAFETY: the instruction is alive.
    unsafe { bh_is_relaxed(instruction.raw()) }
}

/// One of LLVM's process-wide options, set for as long as this lives.
pub struct Setting(&'static CStr);

impl Setting {
    pub fn new(name: &'static CStr, value: &CStr) -> Self {
        // SAFETY: both are C strings, and the worker runs one job at a time.
        unsafe { bh_set_option(name.as_ptr(), value.as_ptr()) };
        Self(name)
    }
}

impl Drop for Setting {
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { bh_set_option(self.0.as_ptr(), ptr::null()) }
    }
}
