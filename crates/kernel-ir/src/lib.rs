//! The compiler's scalar half: what is known about one work-item's code, and what is done to it, on every device.
//!
//! All of it works on a linked module with SPIR's address spaces.

#![forbid(unsafe_code)]

pub mod aliasing;
pub mod calls;
pub mod fast_math;
pub mod fields;
pub mod graph;
pub mod groups;
pub mod inline;
pub mod intrinsics;
pub mod multiply_adds;
pub mod objects;
pub mod parameters;
pub mod pointers;
pub mod unset;
pub mod unspecified;
pub mod wrapper;

use bulkhead_llvm::{Opcode::*, Ordering, Value};

/// Address spaces, as SPIR numbers them.
pub mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
}

/// The name of the entry point in the loaded module.
pub const KERNEL: &str = "__bh_kernel";

/// Whether a definition comes from the program, and not from the library.
pub fn is_own(symbol: Value) -> bool {
    let name = symbol.name();
    !symbol.is_declaration() && (name == KERNEL || name.ends_with(".cl"))
}

pub fn is_local_variable(value: Value) -> bool {
    value.is_global_variable() && value.ty().address_space() == space::LOCAL
}

pub fn is_atomic(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg | LLVMFence) => true,
        Some(LLVMLoad | LLVMStore) => instruction.ordering() != Ordering::LLVMAtomicOrderingNotAtomic,
        _ => false,
    }
}

/// Whether the instruction may be talking to another work-item.
pub fn is_atomic_or_volatile(instruction: Value) -> bool {
    is_atomic(instruction) || instruction.address().is_some() && instruction.is_volatile()
}
