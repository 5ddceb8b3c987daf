//! Finds the constants whose address may outlive a launch.
//!
//! Each kernel and variant is compiled alone, with its own copy of the constants that it uses, so that the
//! optimiser can read them. That shows only if an address gets into a buffer or a program's variable, as with
//! `constant int *global cursor = table`, or is turned into a number. Such a constant needs one home.
//!
//! The search follows an address through calls and private memory, where front ends keep every pointer. It
//! ignores the order of instructions, and what it cannot follow counts as escaping.

use std::collections::HashSet;

use bulkhead_kernel_ir::graph::closure;
use bulkhead_kernel_ir::{calls, space};
use bulkhead_llvm::{Opcode::*, Place, Type, TypeKind, Value};

use super::references::References;
use super::{KERNEL_CONVENTION, globals};

/// The most loads through which an address is followed. A linked list would have no end.
const DEEPEST: u32 = 6;

/// A value, and how many loads lead from it to the constant's address.
type Carrier = (Value, u32);

/// Of all that the kernels and variables reach. What an escaping constant points to escapes with it.
pub fn escaping_constants(references: &References) -> Vec<Value> {
    let reached = HashSet::from_iter(references.reached.iter().copied());
    let constants = references.reached.iter().copied().filter(|at| globals::is_copied_constant(*at));
    let escaping = Vec::from_iter(constants.filter(|constant| escapes(*constant, &reached)));
    closure(&escaping, |constant| {
        references
            .of(constant)
            .mentions
            .iter()
            .copied()
            .filter(|at| globals::is_copied_constant(*at))
            .collect()
    })
}

fn escapes(constant: Value, reached: &HashSet<Value>) -> bool {
    let is_reached = |user: &Value| match user.is_instruction() {
        true => reached.contains(&user.block().function()),
        false => !user.is_global_variable() || reached.contains(user),
    };
    // A pointer that is read from a struct may be any of its members, unless its type says otherwise.
    let may_point_here = |ty: Type| {
        let own = constant.ty().address_space();
        !ty.is_pointer() || ty.address_space() == own || own != space::CONSTANT
    };
    let (mut waiting, mut seen) = (vec![(constant, 0)], HashSet::new());
    while let Some((value, depth)) = waiting.pop() {
        if !seen.insert((value, depth)) || depth == 0 && value.is(LLVMLoad) && !may_point_here(value.ty()) {
            continue;
        }
        for user in value.users().into_iter().filter(is_reached) {
            match carriers_after(user, (value, depth)).filter(|_| depth <= DEEPEST) {
                Some(next) => waiting.extend(next),
                None => return true,
            }
        }
    }
    false
}

/// What carries the address on after one use, or `None` if it escapes there.
fn carriers_after(user: Value, (value, depth): Carrier) -> Option<Vec<Carrier>> {
    let same = || Some(vec![(user, depth)]);
    let ends_if = |is_harmless: bool| is_harmless.then(Vec::new);
    match user.opcode() {
        None if user.is_global_variable() => {
            globals::is_copied_constant(user).then(|| vec![(user, depth + 1)])
        }
        None if user.ty().holds_pointer() => same(),
        None | Some(LLVMPtrToInt) => ends_if(depth == 0 && user.users().into_iter().all(is_distance)),
        Some(LLVMGetElementPtr) if depth > 0 && selects_numbers(user) => ends_if(true),
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast | LLVMPHI | LLVMSelect | LLVMFreeze) => {
            same()
        }
        Some(LLVMInsertValue) => same(),
        Some(LLVMExtractValue) => Some(Vec::from_iter(user.ty().holds_pointer().then_some((user, depth)))),
        Some(LLVMICmp) => ends_if(true),
        Some(LLVMLoad) if depth == 0 => ends_if(true),
        Some(LLVMLoad) => user.ty().holds_pointer().then(|| vec![(user, depth - 1)]),
        Some(LLVMStore) if user.operand(0) == value => holders(user.operand(1), depth + 1),
        Some(LLVMStore) => ends_if(true),
        Some(LLVMRet) => {
            Some(calls::to(user.block().function()).into_iter().map(|call| (call, depth)).collect())
        }
        Some(LLVMCall) => carriers_after_call(user, (value, depth)),
        _ => None,
    }
}

fn carriers_after_call(call: Value, (value, depth): Carrier) -> Option<Vec<Carrier>> {
    let callee = call.callee()?;
    if !callee.is_declaration() {
        let passed = call.arguments().zip(callee.parameters()).filter(|(argument, _)| *argument == value);
        return Some(passed.map(|(_, parameter)| (parameter, depth)).collect());
    }
    // No built-in keeps a pointer, though some return theirs.
    if depth == 0 {
        return Some(Vec::from_iter(call.ty().is_pointer().then_some((call, depth))));
    }
    let is = |prefix| callee.name().starts_with(prefix);
    if is("llvm.memcpy.") || is("llvm.memmove.") {
        return if call.operand(1) == value { holders(call.operand(0), depth) } else { Some(Vec::new()) };
    }
    (is("llvm.lifetime.") || is("llvm.memset.")).then(Vec::new)
}

/// The private variables into which an address may point, if that is all that it may point into.
fn holders(address: Value, depth: u32) -> Option<Vec<Carrier>> {
    let mut is_private = true;
    let origins = closure(&[address], |pointer| {
        let sources = sources(pointer);
        is_private &= sources.is_some();
        sources.unwrap_or_default()
    });
    is_private.then(|| origins.into_iter().filter(|at| at.is(LLVMAlloca)).map(|at| (at, depth)).collect())
}

/// The pointers from which one is made, if they are known.
fn sources(pointer: Value) -> Option<Vec<Value>> {
    match pointer.opcode() {
        Some(LLVMAlloca) => Some(Vec::new()),
        // As in a union, whose type is that of one member. The search would not look there again.
        Some(LLVMGetElementPtr) if selects_numbers(pointer) => None,
        Some(LLVMGetElementPtr | LLVMAddrSpaceCast | LLVMBitCast) => Some(vec![pointer.operand(0)]),
        Some(LLVMPHI) => Some(pointer.operands().collect()),
        Some(LLVMSelect) => Some(pointer.operands().skip(1).collect()),
        Some(LLVMLoad) if pointer.operand(0).is(LLVMAlloca) => {
            let (variable, mut stored) = (pointer.operand(0), Vec::new());
            for user in variable.users() {
                let marks_scope = user.callee().is_some_and(|to| to.name().starts_with("llvm.lifetime."));
                if user.is(LLVMStore) && user.operand(0) != variable {
                    stored.push(user.operand(0));
                } else if !user.is(LLVMLoad) && !marks_scope {
                    return None;
                }
            }
            Some(stored)
        }
        None if pointer.is_argument() => {
            let function = pointer.parent_function();
            let index = function.parameters().position(|parameter| parameter == pointer)?;
            // A struct that is passed by value is a copy, which has no variable.
            let is_copy = function.has_attribute(Place::Parameter(index as u32), "byval");
            let passed = calls::to(function).into_iter().filter_map(|call| call.arguments().nth(index));
            (function.calling_convention() != KERNEL_CONVENTION && !is_copy).then(|| passed.collect())
        }
        _ => None,
    }
}

/// Whether an instruction subtracts one address from another.
fn is_distance(user: Value) -> bool {
    let is_address = |number: Value| {
        (number.is(LLVMPtrToInt) || number.is_constant() && number.operand_count() == 1)
            && number.operand(0).ty().is_pointer()
    };
    user.is(LLVMSub) && user.operands().all(is_address)
}

/// Whether a `getelementptr` leads to a member of a struct that holds no pointer.
fn selects_numbers(step: Value) -> bool {
    let (mut ty, mut is_member) = (step.indexed_type(), false);
    for index in step.operands().skip(2) {
        is_member |= ty.kind() == TypeKind::Struct;
        ty = ty.member(index.as_uint().unwrap_or_default() as u32);
    }
    is_member && !ty.holds_pointer()
}
