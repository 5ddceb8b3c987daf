//! The one block that holds a program's variables, which all its kernels share.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Layout, Linkage, Module, Value};
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::signature::NamedVariable;

/// The attachment of a constant that needs one address, and so lies in the block.
const ESCAPES: &str = "bulkhead.escapes";

/// The attachment that gives the name by which the host asks for a variable, if that is not its symbol's.
pub const HOST_NAME: &str = "bulkhead.host_name";

pub struct Block {
    /// Each variable with its offset.
    pub places: Vec<(Value, u64)>,
    pub bytes: u64,
}

impl Block {
    /// This reads no function's body, so a lazy module gives the same answer.
    pub fn of(module: &Module) -> Self {
        let (mut places, mut bytes) = (Vec::new(), 0);
        for belongs in [is_variable, is_moved_constant] {
            for member in module.globals().into_iter().filter(|member| belongs(*member)) {
                places.push((member, reserve(&mut bytes, member, module.layout())));
            }
            // A block of no size would never be initialised.
            bytes = bytes.max(constructors(module).len() as u64);
        }
        Self { places, bytes }
    }

    pub fn named_variables(&self, layout: Layout) -> Vec<NamedVariable> {
        let named = |(variable, offset): &(Value, u64)| {
            let given = variable.attachment(HOST_NAME).and_then(|items| items.first()?.as_node_string());
            let is_visible =
                !matches!(variable.linkage(), Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage);
            let name = given.or_else(|| (is_visible && is_variable(*variable)).then(|| variable.name()))?;
            Some(NamedVariable { name, offset: *offset, bytes: layout.size(variable.value_type()) })
        };
        self.places.iter().filter_map(named).filter(|at| at.offset.checked_add(at.bytes).is_some()).collect()
    }
}

fn is_program_data(symbol: Value) -> bool {
    symbol.is_global_variable()
        && !symbol.is_declaration()
        && !is_reserved(symbol)
        && symbol.ty().address_space() != space::LOCAL
}

fn is_variable(symbol: Value) -> bool {
    is_program_data(symbol)
        && match symbol.ty().address_space() {
            space::CONSTANT => false,
            space::GLOBAL => !symbol.is_read_only() || symbol.linkage() != Linkage::LLVMPrivateLinkage,
            _ => !symbol.is_read_only(),
        }
}

fn is_moved_constant(symbol: Value) -> bool {
    is_program_data(symbol) && !is_variable(symbol) && symbol.attachment(ESCAPES).is_some()
}

/// Whether the code of each kernel and variant has its own copy.
pub fn is_copied_constant(symbol: Value) -> bool {
    is_program_data(symbol) && !is_variable(symbol) && !is_moved_constant(symbol)
}

pub fn move_to_block(constant: Value) {
    constant.set_attachment(ESCAPES, &[]);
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
