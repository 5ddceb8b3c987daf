//! Starts a program's private variables at zero, and at the higher level marks them as unset.
//!
//! The optimiser may take a value that was never set for one thing in a test and for another in the access that
//! the test guards. A pointer that starts as null is also reported when it is used.
//!
//! Most variables end up in registers, where neither their start nor their reads would leave a trace. So in
//! `int x; return x + 1;`, `x` starts as the result of a *source*, and the load is followed by a *read* marker.
//! Both end up as a `freeze`, which changes no value.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use bulkhead_kernel_ir::graph::closure;
use bulkhead_llvm::{Builder, Module, Opcode::*, Place, Type, Value};
use bulkhead_protocol::check::{Level, Object, Variable};

use super::flatten::holds_pointer;
use super::objects::own_name;
use super::watch::leaves;

/// A larger array of numbers stays in memory, where it has one value, and clearing it would take time.
const MOST_BYTES: u64 = 256;
/// How far to look for a variable's initialiser. One that is missed only costs a little time.
const MOST_INSTRUCTIONS: usize = 100;
/// Starts the names of the functions that give unset values. A call is named after its variable's size and name.
const SOURCE: &str = "__bh_unset.";
const READ: &str = "unset.read.";

pub fn clear_variables(module: &Module, function: Value, level: Level) {
    let is_single = |at: &Value| at.is(LLVMAlloca) && at.operand(0).as_uint() == Some(1);
    for variable in Vec::from_iter(function.instructions().filter(is_single)) {
        let (ty, bytes) = (variable.allocated_type(), module.layout().size(variable.allocated_type()));
        if bytes == 0 || bytes > MOST_BYTES && !holds_pointer(ty) && level == Level::Basic {
            continue;
        }
        let starts_life =
            |user: &Value| user.callee().is_some_and(|to| to.name().starts_with("llvm.lifetime.start"));
        let marks = Vec::from_iter(variable.users().into_iter().filter(starts_life));
        for start in if marks.is_empty() { vec![variable] } else { marks } {
            let builder = Builder::before(start.next_instruction().expect("a terminator follows"));
            let types = builder.types;
            let first_value = |ty: Type| {
                if level == Level::Basic || is_initialised(variable, start) {
                    return ty.zero();
                }
                let source = builder.call(module.declare(&format!("{SOURCE}{ty:?}"), ty.function(&[])), &[]);
                source.set_name(&format!("unset.{bytes}.{}.", own_name(variable)));
                source
            };
            if ty.is_aggregate() {
                let arguments =
                    [variable, first_value(types.int(8)), types.i64(bytes as i64), types.int(1).zero()];
                let fill = builder.intrinsic("llvm.memset", types.void(), &arguments);
                fill.add_attribute(Place::Parameter(0), "align", variable.alignment().into());
            } else {
                builder.store_aligned(first_value(ty), variable, variable.alignment());
            }
        }
    }
}

/// Whether the first thing that happens to a variable is a store to all of it.
fn is_initialised(variable: Value, start: Value) -> bool {
    let mut later = successors(start.next_instruction(), |at| at.next_instruction()).take(MOST_INSTRUCTIONS);
    let first = later.find(|at| at.operands().any(|operand| operand == variable));
    first.is_some_and(|at| {
        at.is(LLVMStore) && at.operand(1) == variable && at.accessed_type() == variable.allocated_type()
    })
}

fn source_functions(module: &Module) -> impl Iterator<Item = Value> {
    module.functions().into_iter().filter(|function| function.name().starts_with(SOURCE))
}

/// Call this before variables are moved to registers.
pub fn mark_reads(module: &Module) {
    let variable = |start: Value| start.address().unwrap_or(start.operand(0));
    let starts = source_functions(module).flat_map(Value::users).flat_map(Value::users);
    let variables =
        starts.filter(|at| at.is(LLVMStore) || at.is(LLVMCall)).map(variable).filter(|at| at.is(LLVMAlloca));
    let may_move = |at: &Value| !at.allocated_type().is_aggregate() || holds_pointer(at.allocated_type());
    let is_derived = |at: &Value| at.is(LLVMGetElementPtr) || at.is(LLVMAddrSpaceCast);
    let places = closure(&Vec::from_iter(variables.filter(may_move)), |at| {
        at.users().into_iter().filter(is_derived).collect()
    });
    let is_read =
        |at: &Value| at.is(LLVMLoad) && (0..at.ty().lanes()).any(|lane| leaves::is_needed(*at, lane));
    for load in Vec::from_iter(places.into_iter().flat_map(Value::users).filter(is_read)) {
        let builder = Builder::before(load.next_instruction().expect("a terminator follows"));
        builder.locate_at(load);
        let marker = builder.freeze(load);
        marker.set_name(READ);
        load.replace_uses_with(marker);
        marker.set_operand(0, load);
    }
}

/// The sources and the reads in a flattened kernel.
pub struct Markers {
    /// Each with the number of its variable in the legend.
    pub sources: HashMap<Value, usize>,
    pub reads: HashSet<Value>,
}

impl Markers {
    /// Makes the sources give zero, and adds their variables to the legend's objects.
    pub fn settle(module: &Module, kernel: Value, objects: &mut Vec<Object>) -> Self {
        let (mut sources, mut numbers) = (HashMap::new(), HashMap::new());
        for function in source_functions(module) {
            for call in function.users() {
                let name = call.name();
                let mut parts = name.split('.').skip(1);
                let bytes = parts.next().and_then(|bytes| bytes.parse().ok()).unwrap_or(0);
                let name = parts.next().unwrap_or_default().to_owned();
                let number = *numbers.entry((name.clone(), bytes)).or_insert_with(|| {
                    objects.push(Object::Variable(Variable {
                        space: "private".into(),
                        name,
                        bytes,
                        is_read_only: false,
                    }));
                    objects.len() - 1
                });
                let zero = Builder::before(call).freeze(call.ty().zero());
                sources.extend((call.block().function() == kernel).then_some((zero, number)));
                call.replace_with(zero);
            }
            function.delete_function();
        }
        let reads = kernel.instructions().filter(|at| at.is(LLVMFreeze) && at.name().starts_with(READ));
        Self { sources, reads: reads.collect() }
    }
}
