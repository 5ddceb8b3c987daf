//! Which functions and variables the kernels reach, and by which way.

use std::collections::HashMap;

use bulkhead_kernel_ir::graph::closure;
use bulkhead_llvm::{Layout, Module, Opcode, Value};

#[derive(Default)]
pub struct Symbol {
    /// The functions and variables that this one mentions, each once.
    pub mentions: Vec<Value>,
    pub calls: Vec<Value>,
    /// A function's private variables.
    pub frame_bytes: u64,
    /// One whose size is only known at run time, as from `__builtin_alloca`.
    pub variable_length_array: Option<Value>,
}

pub struct References {
    /// All that the roots reach, in the order in which it was found.
    pub reached: Vec<Value>,
    symbols: HashMap<Value, Symbol>,
}

impl References {
    pub fn from(module: &Module, roots: &[Value]) -> Self {
        let mut symbols = HashMap::new();
        let reached = closure(roots, |value| {
            symbols.entry(value).or_insert_with(|| describe(value, module.layout())).mentions.clone()
        });
        Self { reached, symbols }
    }

    pub fn of(&self, reached: Value) -> &Symbol {
        &self.symbols[&reached]
    }

    pub fn reached_from(&self, root: Value) -> Vec<Value> {
        closure(&[root], |value| self.of(value).mentions.clone())
    }
}

fn is_symbol(value: Value) -> bool {
    value.is_function() || value.is_global_variable()
}

/// Numbers, the commonest constants, have no operands.
fn may_hold_symbol(value: &Value) -> bool {
    value.is_constant() && (is_symbol(*value) || value.operand_count() > 0)
}

fn describe(value: Value, layout: Layout) -> Symbol {
    let mut symbol = Symbol::default();
    let mut constants = Vec::new();
    if value.is_function() {
        for instruction in value.instructions() {
            constants.extend(instruction.operands().filter(may_hold_symbol));
            match instruction.opcode() {
                Some(Opcode::LLVMCall) => symbol.calls.push(instruction),
                Some(Opcode::LLVMAlloca) if !instruction.operand(0).is_constant() => {
                    symbol.variable_length_array.get_or_insert(instruction);
                }
                Some(Opcode::LLVMAlloca) => {
                    symbol.frame_bytes =
                        symbol.frame_bytes.saturating_add(layout.size(instruction.allocated_type()));
                }
                _ => {}
            }
        }
    } else {
        constants.extend(value.initialiser().filter(may_hold_symbol));
    }
    symbol.mentions = closure(&constants, |constant| {
        if is_symbol(constant) { Vec::new() } else { constant.operands().filter(may_hold_symbol).collect() }
    });
    symbol.mentions.retain(|mention| is_symbol(*mention));
    symbol
}
