//! Tells LLVM which buffer or local variable each access reaches. Local variables are always apart. A buffer
//! is under `disjoint-buffers`, whose condition is the launch's fact that it overlaps no other.
//!
//! `noalias` cannot say that in a kernel with barriers or atomics, since it would let accesses move across them.
//! Type tags can: an untagged call or atomic still counts as touching everything.

use bulkhead_kernel_ir::is_atomic_or_volatile;
use bulkhead_kernel_ir::is_local_variable;
use bulkhead_kernel_ir::objects::object_behind;
use bulkhead_kernel_ir::pointers::Fact;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::Value;

/// Only a kernel's own parameters are known to be different objects.
pub fn tag_accesses(function: Value, is_kernel: bool) {
    let types = function.ty().types();
    let zero = types.i64(0);
    let child = |name: &str, parent: Value| types.node(&[types.string_node(name), parent, zero]);
    let root = types.node(&[types.string_node("memory")]);
    let (local, global) = (child("local", root), child("global", root));
    for access in function.instructions().filter(|at| !is_atomic_or_volatile(*at)) {
        let Some(address) = access.address() else { continue };
        let object = object_behind(address);
        let own_name = |object: Value| {
            let position = function.parameters().position(|at| is_kernel && at == object);
            position.map(|index| index.to_string()).or_else(|| {
                let name = object.name();
                (is_local_variable(object) && !name.is_empty()).then(|| format!("@{name}"))
            })
        };
        let (family, name) = match object.unwrap_or(address).ty().address_space() {
            space::LOCAL => (local, object.and_then(own_name)),
            space::GLOBAL | space::CONSTANT => match object {
                Some(object) if Fact::Apart.holds_of(object) => (global, own_name(object)),
                // These may overlap each other, but none that is apart.
                Some(object) if is_kernel && object.is_argument() || object.is_global_variable() => {
                    (global, Some("shared".into()))
                }
                _ => (global, None),
            },
            _ => continue,
        };
        let kind = name.map_or(family, |name| child(&name, family));
        access.set_metadata("tbaa", Some(&[kind, kind, zero]));
    }
}
