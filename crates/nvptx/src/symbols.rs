//! The linkage and the names of a module's definitions.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Module, Place, Value};
use bulkhead_protocol::gpu::{VARIABLES_SYMBOL, printed};

fn is_for_the_device(symbol: Value, entry: Value) -> bool {
    symbol == entry || [VARIABLES_SYMBOL, printed::SYMBOL].contains(&&*symbol.name())
}

fn definitions(module: &Module) -> impl Iterator<Item = Value> {
    module.functions().into_iter().chain(module.globals()).filter(|symbol| !symbol.is_declaration())
}

pub fn internalise(module: &Module, entry: Value) {
    for symbol in definitions(module).filter(|symbol| !is_for_the_device(*symbol, entry)) {
        symbol.internalise();
        if symbol.is_function() {
            // Not every front end says so, and the optimiser drops it where it is not needed.
            symbol.add_attribute(Place::Function, "convergent", 0);
        } else if symbol.ty().address_space() == space::LOCAL {
            symbol.set_initialiser(Some(symbol.value_type().poison()));
            // Or else what the kernel has not stored would be poison.
            symbol.set_externally_initialised();
        }
    }
}

/// PTX allows few characters in a name.
pub fn name_plainly(module: &Module, entry: Value) {
    for (number, symbol) in
        definitions(module).filter(|symbol| !is_for_the_device(*symbol, entry)).enumerate()
    {
        let name: String = symbol.name().chars().filter(char::is_ascii_alphanumeric).take(60).collect();
        symbol.set_name(&format!("s{number}_{name}"));
    }
}
