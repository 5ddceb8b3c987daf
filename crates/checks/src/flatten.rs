//! Brings every access into the kernel's own body, with its pointer in registers where that is possible, and
//! runs no pass that would remove a bad access.

use std::collections::HashMap;

use bulkhead_kernel_ir::{aliasing, space};
use bulkhead_llvm::{Builder, Layout, Module, Opcode::*, Place, TargetMachine, Type, TypeKind, Value};
use bulkhead_protocol::check::Level;

use super::{accesses, barriers, casts, images, stretches, unset, watch};

pub fn flatten(module: &Module, machine: &TargetMachine, kernel: Value, level: Level) -> Result<(), String> {
    let run = |passes| machine.run_passes(module, passes);
    // Inlining folds loads from constants, those past their end included.
    let constants: Vec<Value> = module.globals().into_iter().filter(|at| at.is_read_only()).collect();
    constants.iter().for_each(|constant| constant.set_read_only(false));
    module.globals().into_iter().for_each(Value::expand_constant_users);
    casts::restore_alignment(module);
    let own = module.functions().into_iter().filter(|function| function.name().ends_with(".cl"));
    own.for_each(|function| unset::clear_variables(module, function, level));
    unset::mark_reads(module);
    run("function(mem2reg)")?;
    module.functions().into_iter().for_each(end_names);
    let mut verdicts = HashMap::new();
    kernel
        .instructions()
        .filter_map(Value::callee)
        .for_each(|callee| _ = matters(callee, level, &mut verdicts));
    for (function, _) in verdicts.into_iter().filter(|(_, matters)| *matters) {
        function.add_attribute(Place::Function, "alwaysinline", 0);
        aliasing::drop_restrict(function);
    }
    run("always-inline")?;
    unset::mark_reads(module);
    machine.run_function_passes(kernel, "unreachableblockelim,mem2reg")?;
    free_pointers(module, machine, kernel)?;
    constants.iter().for_each(|constant| constant.set_read_only(true));
    module.globals().into_iter().for_each(Value::expand_constant_users);
    Ok(())
}

/// A copy that inlining makes gets its original's name and a number. A dot keeps the two apart.
fn end_names(function: Value) {
    let named = function.parameters().chain(function.instructions().filter(|at| at.is(LLVMAlloca)));
    named.for_each(|value| value.set_name(&format!("{}.", value.name())));
}

/// Whether a function does something that is checked.
fn matters(function: Value, level: Level, verdicts: &mut HashMap<Value, bool>) -> bool {
    let is_barrier = barriers::is_barrier(function) || stretches::is_sub_group_barrier(function);
    if is_barrier || images::takes_an_image(function) {
        return true;
    } else if function.is_declaration() || function.has_attribute(Place::Function, "noinline") {
        return false;
    } else if let Some(verdict) = verdicts.get(&function) {
        return *verdict;
    }
    let mut verdict = function.parameters().any(is_data_pointer);
    // What a built-in does with its own tables and variables is trusted.
    let is_trusted = !verdict && !function.name().ends_with(".cl");
    // Marks are followed through all of the program's own arithmetic.
    verdict |= level == Level::All && (!is_trusted || watch::moves_components(function));
    for instruction in function.instructions() {
        let callee = instruction.callee();
        verdict |= instruction.is(LLVMFence);
        if is_trusted {
            let takes_pointers = |callee: &Value| callee.parameters().any(is_data_pointer);
            verdict |= callee.filter(|at| !takes_pointers(at)).is_some_and(|at| matters(at, level, verdicts));
        } else {
            verdict |= instruction.operands().any(is_data_pointer);
            verdict |= callee.is_some_and(|callee| matters(callee, level, verdicts));
        }
    }
    verdicts.insert(function, verdict);
    verdict
}

fn is_data_pointer(value: Value) -> bool {
    value.ty().is_pointer() && !value.is_function()
}

pub fn holds_pointer(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Struct => (0..ty.member_count() as u32).any(|index| holds_pointer(ty.member(index))),
        TypeKind::Array => holds_pointer(ty.member(0)),
        kind => kind == TypeKind::Pointer,
    }
}

/// Whether an access at a constant offset leaves the variable.
fn is_overrun(variable: Value, layout: Layout) -> bool {
    let (size, mut pointers) = (layout.size(variable.allocated_type()), vec![(variable, 0i64)]);
    while let Some((pointer, offset)) = pointers.pop() {
        for user in pointer.users() {
            if user.is(LLVMAddrSpaceCast) {
                pointers.push((user, offset));
            } else if user.is(LLVMGetElementPtr) {
                let (terms, step) = user.offset_terms(layout);
                pointers.extend(terms.is_empty().then_some((user, offset.wrapping_add(step))));
            } else if accesses::pointers(user).iter().any(|(operand, _)| user.operand(*operand) == pointer) {
                let bytes = accesses::bytes(user, layout).unwrap_or(0);
                if (offset as u64).saturating_add(bytes) > size {
                    return true;
                }
            }
        }
    }
    false
}

/// Takes apart the structs and arrays that hold pointers. That pass drops an access at a constant offset outside
/// its variable, so a variable with such an access is pinned meanwhile, as are those without pointers.
fn free_pointers(module: &Module, machine: &TargetMachine, kernel: Value) -> Result<(), String> {
    let variables = kernel.instructions().filter(|at| at.is(LLVMAlloca));
    let (with_pointers, pinned): (Vec<Value>, _) =
        variables.partition(|at| holds_pointer(at.allocated_type()) && !is_overrun(*at, module.layout()));
    if with_pointers.is_empty() {
        return Ok(());
    }
    let types = module.types();
    let pin = module.add_function("pin", types.void().function(&[types.pointer(space::PRIVATE)]));
    for variable in pinned {
        Builder::before(variable.block().terminator()).call(pin, &[variable]);
    }
    machine.run_function_passes(kernel, "sroa<preserve-cfg>")?;
    pin.users().into_iter().for_each(Value::erase);
    pin.delete_function();
    Ok(())
}
