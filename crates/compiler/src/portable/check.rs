//! What keeps a program from running, found while the error can still go to the build log.

use std::collections::HashSet;

use bulkhead_kernel_ir::graph::closure;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Layout, Linkage, Value};
use bulkhead_protocol::features::MAX_CONSTANT_BYTES;

use super::mismatches;
use super::references::References;
use super::{MAKE_SAMPLER, PRINTF, c_math};
use crate::progress::{Result, Stop};

const MOST_ERRORS: usize = 20;

/// LLVM's code for these would call a run-time library that no device has.
const HOSTED_INTRINSICS: [&str; 5] = [
    "llvm.clear_cache",
    "llvm.eh.",
    "llvm.experimental.constrained.",
    "llvm.sincospi.",
    "llvm.init.trampoline",
];

/// Only what a kernel reaches is checked: headers often hold functions that no build can use.
pub fn executable(references: &References, layout: Layout) -> Result<()> {
    let mut errors = Vec::new();
    let mut refused = HashSet::new();
    for user in references.reached.iter().copied() {
        let symbol = references.of(user);
        for used in symbol.mentions.iter().copied() {
            if let Some(fault) = fault_of_symbol(used, layout).filter(|_| refused.insert(used)) {
                let place = first_use(used, user).map_or_else(String::new, place);
                errors.push(format!("{place}error: {fault}, used by '{}'", readable(user)));
            }
        }
        for call in &symbol.calls {
            let fault = match call.callee() {
                None if super::assembly::is_ptx(*call) => continue,
                None => "calls through a pointer or uses inline assembly".to_owned(),
                Some(callee) if callee.is_declaration() || mismatches::fits(*call, callee) => continue,
                Some(callee) => {
                    format!("calls '{}' with types that differ from its definition's", readable(callee))
                }
            };
            errors.push(format!("{}error: '{}' {fault}", place(*call), readable(user)));
        }
        if let Some(array) = symbol.variable_length_array {
            errors.push(format!(
                "{}error: '{}' has a private array of no fixed size",
                place(array),
                readable(user)
            ));
        }
    }
    if let Some(cycle) = Search::default().find_cycle(references, &references.reached) {
        let place = first_use(cycle[1], cycle[0]).map_or_else(String::new, place);
        let names: Vec<String> = cycle.into_iter().map(readable).collect();
        errors.push(format!("{place}error: recursion is not allowed in OpenCL: {}", names.join(" -> ")));
    }
    let log: String = errors.iter().take(MOST_ERRORS).flat_map(|error| [error, "\n"]).collect();
    if log.is_empty() { Ok(()) } else { Err(Stop::Rejected(log)) }
}

fn fault_of_symbol(symbol: Value, layout: Layout) -> Option<String> {
    if is_undefined(symbol) {
        let kind = if symbol.is_function() { "function" } else { "variable" };
        return Some(format!("undefined {kind} '{}'", readable(symbol)));
    }
    // A private one is the compiler's own, such as the first value of a private array.
    let is_constant = symbol.is_global_variable()
        && symbol.ty().address_space() == space::CONSTANT
        && symbol.linkage() != Linkage::LLVMPrivateLinkage;
    let bytes =
        is_constant.then(|| layout.size(symbol.value_type())).filter(|bytes| *bytes > MAX_CONSTANT_BYTES)?;
    Some(format!(
        "{bytes} bytes pass CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE ({MAX_CONSTANT_BYTES}) in the constant '{}'",
        readable(symbol)
    ))
}

pub fn is_undefined(value: Value) -> bool {
    let is_supplied = || {
        let name = value.name();
        value.intrinsic_id().is_some() && !HOSTED_INTRINSICS.iter().any(|start| name.starts_with(start))
            || [PRINTF, MAKE_SAMPLER].contains(&&*name)
            || bulkhead_builtins::find(name).is_some()
    };
    value.is_declaration() && !(value.is_function() && c_math::is_served(value).unwrap_or_else(is_supplied))
}

/// The first instruction of `user` that mentions a symbol, perhaps within a constant.
fn first_use(symbol: Value, user: Value) -> Option<Value> {
    let is_compound =
        |value: &Value| value.is_constant() && !value.is_global_variable() && !value.is_function();
    let forms = closure(&[symbol], |form| form.users().into_iter().filter(is_compound).collect());
    let uses: HashSet<Value> = forms.into_iter().flat_map(Value::users).collect();
    user.is_function().then(|| user.instructions().find(|at| uses.contains(at)))?
}

/// As it begins a line of the log, if the module has lines.
fn place(instruction: Value) -> String {
    match instruction.line() {
        0 => String::new(),
        line => format!("{}:{line}: ", instruction.file()),
    }
}

/// Clang moves the body of a kernel into a function with this prefix.
fn readable(value: Value) -> String {
    bulkhead_llvm::demangle(value.name().trim_start_matches("__clang_ocl_kern_imp_"))
}

#[derive(Default)]
struct Search {
    path: Vec<Value>,
    entered: HashSet<Value>,
    cleared: HashSet<Value>,
}

impl Search {
    fn find_cycle(&mut self, references: &References, functions: &[Value]) -> Option<Vec<Value>> {
        for function in functions.iter().copied() {
            if self.cleared.contains(&function) {
                continue;
            }
            self.path.push(function);
            if !self.entered.insert(function) {
                return Some(self.path.iter().copied().skip_while(|caller| *caller != function).collect());
            }
            let callees: Vec<Value> =
                references.of(function).calls.iter().filter_map(|call| call.callee()).collect();
            if let Some(cycle) = self.find_cycle(references, &callees) {
                return Some(cycle);
            }
            self.path.pop();
            self.cleared.insert(function);
        }
        None
    }
}
