//! Tells LLVM which buffer or local variable each access reaches. Local variables are always apart, and buffers
//! are under `disjoint-buffers`, whose condition is the launch's fact of that name.
//!
//! `noalias` cannot say that in a kernel with barriers or atomics, since it would let accesses move across them.
//! Type tags can: an untagged call or atomic still counts as touching everything.

use bulkhead_llvm::Value;

use super::inline::is_local_variable;
use crate::analysis::is_atomic_or_volatile;
use crate::analysis::objects::object_behind;
use crate::intrinsics::space;

/// Only a kernel's own parameters are known to be different objects.
pub fn tag_accesses(function: Value, is_kernel: bool, disjoint_buffers: bool) {
    let types = function.ty().types();
    let zero = types.i64(0);
    let child = |name: &str, parent: Value| types.node(&[types.string_node(name), parent, zero]);
    let root = types.node(&[types.string_node("memory")]);
    let (local, global) = (child("local", root), child("global", root));
    for access in function.instructions().filter(|at| !is_atomic_or_volatile(*at)) {
        let Some(address) = access.address() else { continue };
        let object = object_behind(address);
        let (family, members_are_apart) = match object.unwrap_or(address).ty().address_space() {
            space::LOCAL => (local, true),
            space::GLOBAL | space::CONSTANT => (global, disjoint_buffers),
            _ => continue,
        };
        let name = object.filter(|_| members_are_apart).and_then(|object| {
            let position = function.parameters().position(|at| is_kernel && at == object);
            position.map(|index| index.to_string()).or_else(|| {
                let name = object.name();
                (is_local_variable(object) && !name.is_empty()).then(|| format!("@{name}"))
            })
        });
        let kind = name.map_or(family, |name| child(&name, family));
        access.set_metadata("tbaa", Some(&[kind, kind, zero]));
    }
}
