//! Inline PTX. Only a build for an NVIDIA GPU lets assembly pass, and marks it so that later links do too.

use std::collections::HashSet;

use bulkhead_llvm::{Module, Place, Value};

use super::references::References;

const MARK: &str = "bulkhead-ptx";

fn statements(module: &Module) -> impl Iterator<Item = Value> {
    let has_instructions = |at: &Value| at.inline_assembly().is_some_and(|[text, _]| !text.trim().is_empty());
    module.functions().into_iter().flat_map(Value::instructions).filter(has_instructions)
}

pub fn accept_as_ptx(module: &Module) {
    statements(module).for_each(|call| call.block().function().add_text_attribute(Place::Function, MARK, ""));
}

pub fn is_ptx(call: Value) -> bool {
    call.inline_assembly().is_some() && has_ptx(call.block().function())
}

pub fn has_ptx(symbol: Value) -> bool {
    symbol.is_function() && symbol.text_attribute(MARK).is_some()
}

/// For each kernel, whether it reaches PTX that no earlier one does.
pub fn brought_by(kernels: &[Value], references: &References) -> Vec<bool> {
    if !references.reached.iter().copied().any(has_ptx) {
        return vec![false; kernels.len()];
    }
    let mut seen = HashSet::new();
    let mut count_new = |kernel| {
        references.reached_from(kernel).into_iter().filter(|at| has_ptx(*at) && seen.insert(*at)).count()
    };
    kernels.iter().map(|kernel| count_new(*kernel) != 0).collect()
}
