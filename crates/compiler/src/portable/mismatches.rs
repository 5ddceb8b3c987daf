//! Calls whose types differ from their callee's. Front ends disagree on what an image, a sampler or an
//! event is, so a cast is allowed between any of the forms that these take.

use bulkhead_kernel_ir::calls::{cast, to};
use bulkhead_llvm::{Builder, Module, Type, TypeKind, Value};

use crate::progress::{Result, Stop};

fn is_castable(from: Type, to: Type) -> bool {
    let is_handle = |ty: Type| matches!(ty.kind(), TypeKind::Pointer | TypeKind::Target | TypeKind::Integer);
    from == to || is_handle(from) && is_handle(to)
}

/// Each type that the call has, with the one that the callee has in its place.
fn type_pairs(call: Value, callee: Value) -> impl Iterator<Item = (Type, Type)> {
    let result = call.is_used().then(|| (call.ty(), callee.value_type().return_type()));
    call.arguments().zip(callee.parameters()).map(|(given, wanted)| (given.ty(), wanted.ty())).chain(result)
}

fn can_reconcile(call: Value, callee: Value) -> bool {
    call.arguments().count() == callee.parameters().count()
        && type_pairs(call, callee).all(|(given, wanted)| is_castable(given, wanted))
}

/// Whether a call fits a function of the program's own. Only the library may differ in the width of an
/// integer, as it does from a 32-bit module in `size_t`.
pub fn fits(call: Value, callee: Value) -> bool {
    let widths_differ =
        |(given, wanted): (Type, Type)| given != wanted && given.is_integer() && wanted.is_integer();
    call.called_type() == callee.value_type()
        || can_reconcile(call, callee) && !type_pairs(call, callee).any(widths_differ)
}

/// Gives every call its callee's type. There must be no `target` types left.
pub fn reconcile(module: &Module) -> Result<()> {
    for callee in module.functions() {
        for call in to(callee).into_iter().filter(|call| call.called_type() != callee.value_type()) {
            if !can_reconcile(call, callee) {
                return Err(Stop::rejected(format!("'{}' is declared with the wrong types", callee.name())));
            }
            let builder = Builder::before(call);
            let arguments = call.arguments().zip(callee.parameters());
            let arguments: Vec<Value> =
                arguments.map(|(given, wanted)| cast(&builder, given, wanted.ty())).collect();
            let result = builder.call(callee, &arguments);
            if call.is_used() {
                call.replace_uses_with(cast(&builder, result, call.ty()));
            }
            call.erase();
        }
    }
    Ok(())
}
