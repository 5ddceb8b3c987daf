//! `ternary-logic`: AVX-512 has one instruction for any function of three bits. LLVM uses it for two operations at a
//! time, but the choice and majority functions of hashes are three to five.
//!
//! Condition: a value follows from three others by `and`, `or` and `xor` alone.

use bulkhead_llvm::{Builder, Opcode::*, Value};

use crate::target::Target;

const DEEPEST: u32 = 3;
const FEWEST_OPERATIONS: usize = 3;
/// The truth table of each input by itself.
const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// Values from which another follows by bitwise operations alone.
struct Cut {
    inputs: Vec<Value>,
    operations: usize,
}

fn is_bitwise(value: Value) -> bool {
    matches!(value.opcode(), Some(LLVMAnd | LLVMOr | LLVMXor))
}

fn is_all_ones(value: Value) -> bool {
    value == value.ty().constant(-1)
}

fn cuts(value: Value, root: Value, depth: u32) -> Vec<Cut> {
    let mut all = vec![Cut { inputs: Vec::from_iter((!is_all_ones(value)).then_some(value)), operations: 0 }];
    // What another block computes may have been hoisted out of a loop.
    if depth > 0 && is_bitwise(value) && value.block() == root.block() {
        let [left, right] = [0, 1].map(|index| cuts(value.operand(index), root, depth - 1));
        for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
            let more = b.inputs.iter().filter(|input| !a.inputs.contains(input));
            let inputs: Vec<Value> = a.inputs.iter().chain(more).copied().collect();
            let operations = a.operations + b.operations + 1;
            all.extend((inputs.len() <= INPUTS.len()).then_some(Cut { inputs, operations }));
        }
    }
    all
}

fn truth_table(value: Value, inputs: &[Value]) -> u8 {
    if let Some(index) = inputs.iter().position(|input| *input == value) {
        return INPUTS[index];
    }
    let of = |index| truth_table(value.operand(index), inputs);
    match value.opcode() {
        Some(LLVMAnd) => of(0) & of(1),
        Some(LLVMOr) => of(0) | of(1),
        Some(LLVMXor) => of(0) ^ of(1),
        _ => u8::MAX,
    }
}

/// What the instruction computes, for a processor that lacks it.
fn by_table(builder: &Builder, inputs: &[Value], table: u8) -> Value {
    let [first, rest @ ..] = inputs else { unreachable!("the last input is looked up by itself") };
    let half = |bits: u8| match rest {
        [] => first.ty().constant(-i64::from(bits & 1)),
        _ => by_table(builder, rest, bits),
    };
    builder.or(
        builder.and(*first, half(table >> (1 << rest.len()))),
        builder.and(builder.not(*first), half(table)),
    )
}

/// Returns whether anything was fused.
pub fn fuse_logic(function: Value, target: Target) -> bool {
    let fills_register = |at: &Value| target.has_ternary_logic(at.ty().scalar().bits(), at.ty().lanes());
    let mut has_fused = false;
    let roots: Vec<Value> =
        function.instructions().filter(|at| is_bitwise(*at)).filter(fills_register).collect();
    for root in roots.into_iter().rev() {
        if !root.is_used() {
            root.erase();
            continue;
        }
        let is_worth_it = |cut: &Cut| cut.operations >= FEWEST_OPERATIONS && cut.inputs.len() == INPUTS.len();
        let best = cuts(root, root, DEEPEST).into_iter().filter(is_worth_it).max_by_key(|cut| cut.operations);
        let Some(Cut { inputs, .. }) = best else { continue };
        let (builder, ty) = (Builder::before(root), root.ty());
        let table = truth_table(root, &inputs);
        root.replace_with(match target.ternary_logic(ty.scalar().bits(), ty.lanes()) {
            Some(name) => builder.intrinsic(
                &name,
                ty,
                &[inputs[0], inputs[1], inputs[2], builder.types.i32(table.into())],
            ),
            None => by_table(&builder, &inputs, table),
        });
        has_fused = true;
    }
    has_fused
}
