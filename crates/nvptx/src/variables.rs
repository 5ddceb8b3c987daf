//! A program's variables. Each kernel is a module of its own, so it is told their address when it is loaded.

use bulkhead_kernel_ir::graph::closure;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, Module, Value};
use bulkhead_protocol::abi::GLOBALS_SYMBOL;
use bulkhead_protocol::gpu::VARIABLES_SYMBOL;

pub fn lower(module: &Module, entry: Value) {
    let Some(base) = module.global(GLOBALS_SYMBOL) else { return };
    let users = |value: Value| {
        let is_compound = |user: &Value| user.is_constant() && !user.is_global_variable();
        value.users().into_iter().filter(is_compound).collect()
    };
    let dependent = closure(&[base], users);
    let builder = Builder::before(entry.entry_block().first_non_phi());
    for holder in module.globals() {
        if let Some(content) = holder.initialiser().filter(|content| dependent.contains(content)) {
            holder.set_read_only(false);
            store_addresses(module, &builder, &dependent, content, holder);
        }
    }

    let address = module.add_global(VARIABLES_SYMBOL, base.ty(), space::GLOBAL);
    address.set_initialiser(Some(base.ty().zero()));
    base.expand_constant_users();
    for user in base.users().into_iter().filter(|user| user.is_instruction()) {
        let loaded =
            Builder::before(user.block().function().entry_block().first_non_phi()).load(base.ty(), address);
        loaded.set_metadata("invariant.load", Some(&[]));
        for index in (0..user.operand_count()).filter(|index| user.operand(*index) == base) {
            user.set_operand(index, loaded);
        }
    }
    base.replace_uses_with(base.ty().zero());
    base.delete_global();
}

/// Completes a constant that points to variables. Every thread stores the same.
fn store_addresses(module: &Module, builder: &Builder, dependent: &[Value], content: Value, to: Value) {
    if !content.ty().is_aggregate() {
        builder.store_aligned(content, to, 1);
        return;
    }
    for (index, member) in (0..).zip(content.operands()).filter(|(_, member)| dependent.contains(member)) {
        let place = builder.offset_by(to, module.layout().offset(content.ty(), index) as i64);
        store_addresses(module, builder, dependent, member, place);
    }
}
