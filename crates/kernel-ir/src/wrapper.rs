//! Gives a kernel further parameters, which the launch ABI fills from the argument block like its own.

use bulkhead_llvm::{Builder, Linkage, Module, Place, Type, Value};
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};

use crate::{calls, space};

/// A kernel of the same name that only calls the old one, with its first parameters.
pub fn around(module: &Module, inner: Value, parameters: &[Type]) -> Value {
    let name = inner.name();
    inner.set_name(&format!("{name}.{}.cl", inner.parameters().count()));
    inner.set_linkage(Linkage::LLVMInternalLinkage);
    let outer = module.add_function(&name, module.types().void().function(parameters));
    inner.move_subprogram_to(outer);
    let builder = Builder::at_end(outer.append_block(""));
    let own: Vec<Value> = outer.parameters().take(inner.parameters().count()).collect();
    own.iter().zip(inner.parameters()).for_each(|(own, named)| own.set_name(&named.name()));
    let passed =
        own.iter().zip(inner.parameters()).map(|(own, wanted)| calls::cast(&builder, *own, wanted.ty()));
    let call = builder.call(inner, &Vec::from_iter(passed));
    builder.ret(None);
    for place in (0..own.len() as u32).map(Place::Parameter) {
        if let Some(ty) = inner.attribute_type(place, "byval") {
            [outer, call].iter().for_each(|site| site.add_type_attribute(place, "byval", ty));
        }
        if inner.has_attribute(place, "noalias") {
            outer.add_attribute(place, "noalias", 0);
        }
    }
    outer
}

/// Makes each field of the signature an argument, with a parameter that nothing uses yet.
pub fn add_fields(module: &Module, kernel: &mut Value, signature: &mut KernelSignature) {
    if signature.fields.is_empty() {
        return;
    }
    let ty = |field: &Argument| match field.kind {
        ArgumentKind::Global => module.types().pointer(space::GLOBAL),
        _ => module.types().int(8 * field.bytes),
    };
    let parameters: Vec<Type> =
        kernel.parameters().map(Value::ty).chain(signature.fields.iter().map(ty)).collect();
    *kernel = around(module, *kernel, &parameters);
    signature.arguments.append(&mut signature.fields);
}
