//! Keeps a program's variables apart until they are checked. As offsets from one symbol, the end of one could
//! not be told from the start of the next.

use bulkhead_kernel_ir::{calls, space};
use bulkhead_llvm::{Builder, Module, Value};
use bulkhead_protocol::abi::GLOBALS_SYMBOL;

const PREFIX: &str = "__bh_variable.";

/// A declaration that takes the place of the variable at this offset of the block.
pub fn stand_in(program: &Module, variable: Value, offset: u64) -> Value {
    let name = format!("{PREFIX}{offset}.{}", variable.name());
    program.add_global(&name, variable.value_type(), variable.ty().address_space())
}

/// The offset and the name of the variable that a global stands in for.
pub(super) fn original(global: Value) -> Option<(i64, String)> {
    let name = global.name();
    let (offset, name) = name.strip_prefix(PREFIX).filter(|_| global.is_declaration())?.split_once('.')?;
    Some((offset.parse().ok()?, name.into()))
}

pub(super) fn place(module: &Module) {
    let constants = Builder::new(module.types());
    for global in module.globals() {
        let Some((offset, _)) = original(global) else { continue };
        let block = module.global(GLOBALS_SYMBOL).unwrap_or_else(|| {
            module.add_global(GLOBALS_SYMBOL, module.types().int(8).array(0), space::GLOBAL)
        });
        global.replace_uses_with(calls::cast(&constants, constants.offset_by(block, offset), global.ty()));
        global.delete_global();
    }
}
