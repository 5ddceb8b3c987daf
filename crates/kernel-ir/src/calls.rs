//! Finding calls, and passing values to them.

use bulkhead_llvm::{Builder, Module, Opcode, Place, Type, Value};

/// The same address or bits as another kind of pointer or integer.
pub fn cast(builder: &Builder, value: Value, to: Type) -> Value {
    match (value.ty().is_pointer(), to.is_pointer()) {
        _ if value.ty() == to => value,
        (true, true) => builder.cast(Opcode::LLVMAddrSpaceCast, value, to),
        (true, false) => builder.cast(Opcode::LLVMPtrToInt, value, to),
        (false, true) => builder.cast(Opcode::LLVMIntToPtr, value, to),
        (false, false) => builder.resize(value, to, false),
    }
}

/// The calls to a function, as opposed to its other uses.
pub fn to(function: Value) -> Vec<Value> {
    let mut calls = function.users();
    calls.retain(|user| user.callee() == Some(function));
    calls.dedup();
    calls
}

/// A function, then its calls, each with the places of its parameters.
pub fn sites(function: Value) -> impl Iterator<Item = (Value, Vec<Place>)> {
    let places = |count: usize| (0..count as u32).map(Place::Parameter).collect();
    let calls = to(function).into_iter().map(move |call| (call, places(call.arguments().count())));
    [(function, places(function.parameters().count()))].into_iter().chain(calls)
}

/// Replaces the library's calls of a function by a constant.
pub fn answer(module: &Module, question: &str, value: u32) {
    if let Some(function) = module.function(question) {
        to(function).into_iter().for_each(|call| call.replace_with(call.ty().constant(value.into())));
        function.delete_function();
    }
}
