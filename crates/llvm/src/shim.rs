//! The functions of `shim.cpp` and `liveness.cpp`.

use llvm_sys::prelude::*;

unsafe extern "C" {
    pub fn bh_demangle(name: *const u8, bytes: usize, readable: *mut u8, room: usize) -> usize;
    pub fn bh_is_target_intrinsic(function: LLVMValueRef) -> bool;
    pub fn bh_copy_flags(from: LLVMValueRef, to: LLVMValueRef);
    pub fn bh_erase(instruction: LLVMValueRef);
    pub fn bh_drop_poison_flags(instruction: LLVMValueRef);
    pub fn bh_parameter_has(parameter: LLVMValueRef, key: *const u8, length: usize) -> bool;
    pub fn bh_infer_address_spaces(
        function: LLVMValueRef,
        machine: llvm_sys::target_machine::LLVMTargetMachineRef,
        generic: u32,
    );
    pub fn bh_is_speculatable(instruction: LLVMValueRef) -> bool;
    pub fn bh_may_write(instruction: LLVMValueRef) -> bool;
    pub fn bh_may_read(instruction: LLVMValueRef) -> bool;
    pub fn bh_is_elementwise(intrinsic: u32) -> bool;
    pub fn bh_takes_scalar_at(intrinsic: u32, index: u32) -> bool;
    pub fn bh_build_intrinsic(
        builder: LLVMBuilderRef,
        result: LLVMTypeRef,
        intrinsic: u32,
        arguments: *const LLVMValueRef,
        count: usize,
    ) -> LLVMValueRef;
    pub fn bh_split_before(instruction: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn bh_expand_constant_users(constant: LLVMValueRef);
    pub fn bh_ask_to_unroll(branch: LLVMValueRef, count: u32);
    pub fn bh_loop_depths(function: LLVMValueRef, depths: *mut u32);
    pub fn bh_extract(
        function: LLVMValueRef,
        blocks: *const LLVMBasicBlockRef,
        lengths: *const usize,
        count: usize,
        made: *mut LLVMValueRef,
    );
    pub fn bh_inline(call: LLVMValueRef) -> bool;
    pub fn bh_delete_body(function: LLVMValueRef);

    #[cfg(debug_assertions)]
    pub fn bh_watch(value: LLVMValueRef) -> u64;
    #[cfg(debug_assertions)]
    pub fn bh_is_live(value: LLVMValueRef, serial: u64) -> bool;
    pub fn bh_unwatch_all(context: LLVMContextRef);
}
