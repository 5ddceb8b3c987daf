//! Gives a value to whatever the program never set.
//!
//! To LLVM such a value is `undef`, and a path that branches on it or passes it to a built-in is one that never
//! runs. So after `int x; if (leader) x = 1; broadcast(x)`, every work-item would run the leader's branch.
//!
//! Scalars and vectors start at zero. Arrays and structs are filled with a byte that the optimiser cannot know,
//! which lets it treat their content as some value. Once it is done, the fills of those that stayed in memory are
//! erased, and the byte is 0 in those that went to registers. A fill with zeros could not be erased, since the
//! optimiser drops the program's own stores of zeros after one.

use std::collections::HashMap;

use bulkhead_llvm::{Block, Builder, Layout, Linkage, Module, Opcode::*, Place, TypeKind, Value};

use crate::graph::closure;
use crate::intrinsics::calls_llvm;
use crate::is_own;
use crate::space;

/// The low byte of this symbol's address is the filler.
const FILLER: &str = "__bh_unset";

/// There must be no `target` types left.
pub fn define(module: &Module) {
    for variable in module.globals().into_iter().filter(|at| is_own(*at)) {
        if variable.ty().address_space() != space::LOCAL {
            variable.set_initialiser(variable.initialiser().map(defined));
        }
    }
    for function in module.functions().into_iter().filter(|function| is_own(*function)) {
        function.instructions().for_each(define_operands);
        return_at_the_end(function);
        for (variable, start) in unset_variables(function, module.layout()) {
            fill(module, variable, start);
        }
    }
}

/// The part of [`define`] that a portable module can hold.
pub fn clear_scalars(module: &Module, function: Value) {
    for (variable, start) in unset_variables(function, module.layout()) {
        let ty = variable.allocated_type();
        if !ty.is_aggregate() && ty.kind() != TypeKind::Target && variable.operand(0).as_uint() == Some(1) {
            fill(module, variable, start);
        }
    }
}

/// For when the optimiser will no longer look into private memory.
pub fn erase_fills(module: &Module) {
    let Some(symbol) = module.global(FILLER) else { return };
    for user in closure(&[symbol], |value| if value.is_constant() { value.users() } else { Vec::new() }) {
        if calls_llvm(user, &["llvm.memset."]) && user.operand(0).ty().address_space() == space::PRIVATE {
            user.erase();
        }
    }
    symbol.replace_uses_with(symbol.ty().zero());
    symbol.delete_global();
}

/// A constant with zeros for its undefined parts, such as padding. Other values stay as they are.
fn defined(value: Value) -> Value {
    if value.is_undefined() {
        return value.ty().zero();
    }
    let is_composite = value.is_constant() && value.operand_count() > 0 && value.constant_member(0).is_some();
    if is_composite { value.ty().composite(&Vec::from_iter(value.operands().map(defined))) } else { value }
}

fn define_operands(instruction: Value) {
    for (index, operand) in (0..).zip(instruction.operands()).filter(|(_, operand)| operand.is_constant()) {
        instruction.set_operand(index, defined(operand));
    }
    match instruction.opcode() {
        // These two promise that a `bool` in memory is 0 or 1.
        Some(LLVMLoad) => ["noundef", "range"].iter().for_each(|kind| instruction.set_metadata(kind, None)),
        Some(LLVMTrunc) if instruction.operand(0).is(LLVMLoad) => instruction.drop_poison_flags(),
        Some(LLVMShuffleVector) if instruction.shuffle_mask().iter().any(|lane| *lane < 0) => {
            let [left, right] = [0, 1].map(|index| instruction.operand(index));
            let spare = if right.is_zero() { left.ty().lanes() as i32 } else { 0 };
            let mask = instruction.shuffle_mask().into_iter().map(|lane| if lane < 0 { spare } else { lane });
            instruction.replace_with(Builder::before(instruction).shuffle(left, right, mask));
        }
        _ => {}
    }
}

/// In C++, Clang takes the end of a function that lacks its `return` for unreachable. The defaults of the
/// switches by which it leaves scopes really are.
fn return_at_the_end(function: Value) {
    let result = function.value_type().return_type();
    if result.is_void() && !function.has_attribute(Place::Parameter(0), "sret") {
        return;
    }
    for block in function.blocks().filter(|block| block.terminator().is(LLVMUnreachable)) {
        if !is_reached_only_by_scopes(block) {
            let end = block.terminator();
            Builder::before(end).ret((!result.is_void()).then(|| result.zero()));
            end.erase();
        }
    }
}

/// Such a switch reads a variable to which only constants are stored.
fn is_reached_only_by_scopes(block: Block) -> bool {
    let holds_constants = |variable: Value| {
        let is_plain =
            |user: &Value| user.is(LLVMLoad) || user.is(LLVMStore) && user.operand(0).is_constant();
        variable.is(LLVMAlloca) && variable.users().iter().all(is_plain)
    };
    let ends = block.function().blocks().filter(|from| from.successors().any(|to| to == block));
    ends.map(|from| from.terminator()).all(|end| {
        end.is(LLVMSwitch) && end.operand(0).is(LLVMLoad) && holds_constants(end.operand(0).operand(0))
    })
}

fn bytes_of(variable: Value, layout: Layout) -> Option<u64> {
    layout.size(variable.allocated_type()).checked_mul(variable.operand(0).as_uint()?)
}

/// Each variable with the instruction at which its scope begins, unless it is set whole before any other use.
fn unset_variables(function: Value, layout: Layout) -> Vec<(Value, Value)> {
    let begins_scope = |at: Value| calls_llvm(at, &["llvm.lifetime.start."]) && at.operand(0).is(LLVMAlloca);
    let mut starts = Vec::new();
    for block in function.blocks() {
        let mut untouched = HashMap::new();
        for at in block.instructions() {
            if at.is(LLVMAlloca) && !at.users().into_iter().any(begins_scope) || begins_scope(at) {
                let variable = if at.is(LLVMAlloca) { at } else { at.operand(0) };
                untouched.insert(variable, starts.len());
                starts.push(Some((variable, at)));
                continue;
            }
            for operand in at.operands() {
                if let Some(index) = untouched.remove(&operand).filter(|_| sets_whole(at, operand, layout)) {
                    starts[index] = None;
                }
            }
        }
    }
    starts.into_iter().flatten().collect()
}

fn sets_whole(instruction: Value, variable: Value, layout: Layout) -> bool {
    let bytes = if instruction.is(LLVMStore) && instruction.operand(1) == variable {
        // A store of a struct leaves its padding undefined.
        Some(instruction.accessed_type()).filter(|ty| !ty.is_aggregate()).map(|ty| layout.store_size(ty))
    } else if calls_llvm(instruction, &["llvm.mem"]) && instruction.operand(1) != variable {
        instruction.operand(2).as_uint()
    } else {
        None
    };
    bytes.is_some() && bytes == bytes_of(variable, layout)
}

fn fill(module: &Module, variable: Value, start: Value) {
    let (types, ty) = (module.types(), variable.allocated_type());
    let Some(bytes) = bytes_of(variable, module.layout()).filter(|bytes| *bytes > 0) else { return };
    let mut place = start.next_instruction().expect("a terminator follows");
    // Inlining moves only an unbroken run of variables to the caller's start.
    while place.is(LLVMAlloca) {
        place = place.next_instruction().expect("a terminator follows");
    }
    let builder = Builder::before(place);
    if !ty.is_aggregate() && bytes == module.layout().size(ty) {
        // A vector of three is accessed as one of four.
        let ty = if ty.lanes() == 3 { ty.scalar().vector(4) } else { ty };
        builder.store_aligned(ty.zero(), variable, variable.alignment());
        return;
    }
    let symbol = module.global(FILLER).unwrap_or_else(|| {
        let symbol = module.add_global(FILLER, types.int(8), space::GLOBAL);
        symbol.set_linkage(Linkage::LLVMExternalWeakLinkage);
        symbol
    });
    let filler = builder.cast(LLVMPtrToInt, symbol, types.int(8));
    let arguments = [variable, filler, types.i64(bytes as i64), types.int(1).zero()];
    let fill = builder.intrinsic("llvm.memset", types.void(), &arguments);
    fill.add_attribute(Place::Parameter(0), "align", variable.alignment().into());
}
