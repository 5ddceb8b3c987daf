//! What keeps a program from running, found while the error can still go to the build log.

use std::collections::HashSet;

use bulkhead_llvm::Value;

use super::references::References;
use super::{MAKE_SAMPLER, PRINTF, calls};
use crate::progress::{Result, Stop};
use crate::shim;

const MOST_ERRORS: usize = 20;

/// Only what a kernel reaches is checked: headers often hold functions that no build can use.
pub fn executable(references: &References) -> Result<()> {
    let mut errors = Vec::new();
    let mut undefined = HashSet::new();
    for user in references.reached.iter().copied() {
        let symbol = references.of(user);
        for missing in
            symbol.mentions.iter().filter(|value| is_undefined(**value) && undefined.insert(**value))
        {
            let kind = if missing.is_function() { "undefined function" } else { "undefined variable" };
            errors.push(format!("{kind} '{}', used by '{}'", readable(*missing), readable(user)));
        }
        for call in &symbol.calls {
            let fault = match call.callee() {
                None => "calls through a pointer or uses inline assembly".to_owned(),
                Some(callee) if callee.is_declaration() || calls::fits(*call, callee) => continue,
                Some(callee) => {
                    format!("calls '{}' with types that differ from its definition's", readable(callee))
                }
            };
            errors.push(format!("'{}' {fault}", readable(user)));
        }
    }
    if let Some(cycle) = Search::default().find_cycle(references, &references.reached) {
        let names: Vec<String> = cycle.into_iter().map(readable).collect();
        errors.push(format!("recursion is not allowed in OpenCL: {}", names.join(" -> ")));
    }
    let log: String = errors.iter().take(MOST_ERRORS).map(|error| format!("error: {error}\n")).collect();
    if log.is_empty() { Ok(()) } else { Err(Stop::Rejected(log)) }
}

fn is_undefined(value: Value) -> bool {
    let is_supplied = || {
        let name = value.name();
        value.intrinsic_id().is_some()
            || [PRINTF, MAKE_SAMPLER].contains(&&*name)
            || bulkhead_builtins::find(name).is_some()
    };
    value.is_declaration() && !(value.is_function() && is_supplied())
}

/// Clang moves the body of a kernel into a function with this prefix.
fn readable(value: Value) -> String {
    shim::demangle(value.name().trim_start_matches("__clang_ocl_kern_imp_"))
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
