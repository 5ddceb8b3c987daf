//! Untyped, copyable handles on LLVM's IR.
//!
//! Passes that treat all instructions alike need one `Value` type, which typed bindings do not offer.
//! The price is that lifetimes are not tracked: a handle is valid until what it names is erased or its
//! [`Context`] is dropped, and a method must be called on the kind of value that its name implies.
//! Only the worker and build scripts link this crate, so a slip costs a build, never the application.

/// Every call into LLVM goes through here.
macro_rules! llvm {
    ($call:expr) => {{
        // SAFETY: handles wrap pointers that LLVM returned, used as the crate's documentation demands;
        // slices and strings are passed with their lengths and outlive the call.
        unsafe { $call }
    }};
}

mod block;
mod builder;
mod front_end;
mod function;
mod instruction;
mod lines;
mod linking;
mod machine;
mod metadata;
mod module;
mod pieces;
mod shim;
mod text;
mod types;
mod value;

pub use block::Block;
pub use builder::Builder;
pub use function::Place;
pub use lines::Lines;
pub use llvm_sys as sys;
pub use llvm_sys::{
    LLVMAtomicOrdering as Ordering, LLVMAtomicRMWBinOp as AtomicOp, LLVMIntPredicate as IntPredicate,
    LLVMLinkage as Linkage, LLVMOpcode as Opcode, LLVMRealPredicate as RealPredicate,
};
pub use machine::{Output, TargetMachine, set_llvm_options};
pub use module::{Context, Module};
pub use types::{Layout, Type, TypeKind, Types};
pub use value::Value;
