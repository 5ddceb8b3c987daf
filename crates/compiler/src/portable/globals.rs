//! The one block that holds a program's variables, which all its kernels share.

use bulkhead_llvm::{Layout, Linkage, Module, Value};
use bulkhead_protocol::abi::ALIGNMENT;

use super::space;

pub struct Block {
    /// Each variable with its offset.
    pub places: Vec<(Value, u64)>,
    pub bytes: u64,
}

impl Block {
    /// This reads no function's body, so a lazy module gives the same answer.
    pub fn of(module: &Module) -> Self {
        let places = module.globals().into_iter().filter(|variable| belongs(*variable));
        let mut bytes = 0;
        let places =
            places.map(|variable| (variable, reserve(&mut bytes, variable, module.layout()))).collect();
        // A block of no size would never be initialised.
        Self { places, bytes: bytes.max(constructors(module).len() as u64) }
    }
}

fn belongs(variable: Value) -> bool {
    if variable.is_declaration() || is_reserved(variable) {
        return false;
    }
    match variable.ty().address_space() {
        space::LOCAL | space::CONSTANT => false,
        // One kernel may store the address of a read-only variable for another.
        space::GLOBAL => !variable.is_read_only() || variable.linkage() != Linkage::LLVMPrivateLinkage,
        _ => !variable.is_read_only(),
    }
}

/// Such a variable speaks to LLVM, and is not the program's.
pub fn is_reserved(variable: Value) -> bool {
    variable.name().starts_with("llvm.")
}

/// Adds a variable to a block of `bytes`, and returns its offset.
pub fn reserve(bytes: &mut u64, variable: Value, layout: Layout) -> u64 {
    let ty = variable.value_type();
    let alignment = variable.alignment().max(layout.alignment(ty)).min(ALIGNMENT as u32);
    let offset = bytes.checked_next_multiple_of(alignment.into()).unwrap_or(u64::MAX);
    *bytes = offset.saturating_add(layout.size(ty));
    offset
}

/// The functions that construct C++ objects, in the order in which they run.
pub fn constructors(module: &Module) -> Vec<Value> {
    let Some(list) = module.global("llvm.global_ctors").and_then(Value::initialiser) else {
        return Vec::new();
    };
    let mut entries: Vec<Value> = list.operands().collect();
    entries.sort_by_key(|entry| entry.constant_member(0).and_then(Value::as_uint));
    let functions = entries.into_iter().filter_map(|entry| entry.constant_member(1));
    functions.filter(|function| function.is_function()).collect()
}
