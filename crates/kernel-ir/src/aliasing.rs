//! Where `noalias` may stand.
//!
//! To LLVM it means that nothing else touches the memory while the function runs. At a barrier or an atomic, other
//! work-items do. So a function that communicates has no `noalias` on memory that anyone writes, whatever `restrict`
//! or the launch say: `x = a[i ^ 1]; barrier(); y = a[i ^ 1];` has to load twice.

use bulkhead_llvm::{Module, Place, Value};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

use crate::graph::closure;
use crate::pointers::Fact;
use crate::{calls, space};

const BARRIERS: [&str; 2] = ["__bh_barrier", "__bh_sub_group_barrier"];

/// Takes `restrict` from the functions that reach a barrier. No pass may run before this.
pub fn share_across_barriers(module: &Module) {
    let barriers: Vec<Value> = BARRIERS.iter().filter_map(|name| module.function(name)).collect();
    let callers = |function| calls::to(function).into_iter().map(|call| call.block().function()).collect();
    for function in closure(&barriers, callers) {
        let shared: Vec<bool> = function
            .parameters()
            .map(|parameter| parameter.ty().is_pointer() && parameter.ty().address_space() != space::PRIVATE)
            .collect();
        for (site, parameters) in calls::sites(function) {
            site.add_attribute(Place::Function, "convergent", 0);
            for (place, _) in parameters.into_iter().zip(&shared).filter(|(_, shared)| **shared) {
                site.remove_attribute(place, "noalias");
            }
        }
    }
}

/// For a function that is about to be inlined. The scopes that it would leave behind could span its caller's barriers.
pub fn drop_restrict(function: Value) {
    for index in 0..function.parameters().count() as u32 {
        function.remove_attribute(Place::Parameter(index), "noalias");
    }
}

/// Says which of a kernel's pointers are the only way to their memory. It `communicates` if it has barriers or atomics.
pub fn state(kernel: Value, signature: &KernelSignature, communicates: bool) {
    for (index, argument) in (0..).zip(&signature.arguments) {
        let is_buffer = matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant);
        if communicates && (is_buffer || argument.kind == ArgumentKind::Local) {
            kernel.remove_attribute(Place::Parameter(index), "noalias");
        } else if is_buffer && Fact::Apart.holds_of(kernel.parameter(index)) {
            kernel.add_attribute(Place::Parameter(index), "noalias", 0);
        }
    }
}

/// Memory that nobody writes stays the same across barriers too. LLVM has to have inferred `readonly`.
pub fn state_for_unwritten(kernel: Value) {
    for (place, parameter) in (0..).map(Place::Parameter).zip(kernel.parameters()) {
        let is_alone = Fact::Apart.holds_of(parameter) && Fact::Exclusive.holds_of(parameter);
        if is_alone && kernel.has_attribute(place, "readonly") {
            kernel.add_attribute(place, "noalias", 0);
        }
    }
}
