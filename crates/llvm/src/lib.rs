//! Untyped, copyable handles on LLVM's IR.
//!
//! Passes that treat all instructions alike need one `Value` type, which typed bindings do not offer.
//! The price is that lifetimes are not tracked: a handle is valid until what it names is erased or its
//! [`Context`] is dropped, and a method must be called on the kind of value that its name implies.
//!
//! # This safe API is unsound
//!
//! A [`Value`] is `Copy`, and [`Value::erase`] and the running of passes are safe functions, so safe code can use
//! freed memory. LLVM also reuses addresses: a map that still holds a deleted value answers for a new one, which
//! then gets another value's shape. So `#![forbid(unsafe_code)]` in a crate that uses this one, such as the
//! vectoriser, proves only that it has no `unsafe` block of its own. It proves neither memory safety nor right code.
//! Only the worker links this crate, so a crash costs a build and never the application. Wrong code is not contained.
//!
//! # Checks
//!
//! With debug assertions, these slips panic. Without them, a handle is a bare pointer and nothing is checked.
//!
//! - A value or block is used after its deletion, whether by this crate, by a pass or with its module.
//! - A deleted value is compared with the one that took its address, as a lookup in a map does.
//! - A method gets the wrong kind of value or type, or an index past the last operand, parameter or field.
//! - An instruction is erased while it is used, or replaced with a value of another type.
//!
//! Types, layouts and a builder's position are not watched, and the checks see only the paths that a test takes.
//! `cargo xtask test` runs the file tests on a worker that has them.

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
mod handle;
mod instruction;
mod kind;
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
pub use text::demangle;
pub use types::{Layout, Type, TypeKind, Types};
pub use value::Value;
