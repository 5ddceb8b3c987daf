//! `integer-masks`: without predication a mask lives in an ordinary vector register. LLVM packs one that leaves its
//! block into 16-bit lanes and unpacks it at each use, so such masks are carried as `int` lanes. It has no condition.

use bulkhead_llvm::{Block, Builder, IntPredicate::LLVMIntSLT, Opcode::*, Value};
use rustc_hash::FxHashMap;

fn is_mask(value: Value) -> bool {
    let ty = value.ty();
    ty.is_vector() && ty.scalar().is_integer() && ty.scalar().bits() == 1 && matches!(ty.lanes(), 4 | 8)
}

/// Returns whether there were any.
pub fn carry_as_integers(function: Value) -> bool {
    let builder = Builder::new(function.ty().types());
    let carrier = |mask: Value| builder.types.int(32).vector(mask.ty().lanes());
    let travels = |mask: &Value| {
        mask.is(LLVMPHI)
            || mask.users().into_iter().any(|user| user.is(LLVMPHI) || user.block() != mask.block())
    };
    let masks: Vec<(Value, Vec<Value>)> = function
        .instructions()
        .filter(|at| is_mask(*at))
        .filter(travels)
        .map(|mask| (mask, mask.users()))
        .collect();

    let mut carried = FxHashMap::default();
    for &(mask, _) in &masks {
        let is_phi = mask.is(LLVMPHI);
        builder.go_before(if is_phi { mask } else { mask.next_instruction().expect("a terminator follows") });
        carried.insert(
            mask,
            if is_phi {
                builder.phi(carrier(mask), &[])
            } else {
                builder.cast(LLVMSExt, mask, carrier(mask))
            },
        );
    }
    for (mask, users) in &masks {
        let mut unpacked: FxHashMap<Block, Value> = FxHashMap::default();
        for user in users
            .iter()
            .filter(|user| !user.is(LLVMPHI) && (mask.is(LLVMPHI) || user.block() != mask.block()))
        {
            let own = *unpacked.entry(user.block()).or_insert_with(|| {
                builder.go_before(user.block().first_non_phi());
                builder.compare(LLVMIntSLT, carried[mask], carrier(*mask).zero())
            });
            (0..user.operand_count())
                .filter(|at| user.operand(*at) == *mask)
                .for_each(|at| user.set_operand(at, own));
        }
    }
    let phis: Vec<Value> = masks.into_iter().map(|(mask, _)| mask).filter(|mask| mask.is(LLVMPHI)).collect();
    for phi in &phis {
        for (value, from) in phi.incoming() {
            builder.go_before(from.terminator());
            // A block that jumps here twice has to bring one value.
            let again = carried[phi].incoming().find(|(_, earlier)| *earlier == from).map(|(wide, _)| wide);
            let wide = again
                .or(carried.get(&value).copied())
                .unwrap_or_else(|| builder.cast(LLVMSExt, value, carrier(value)));
            carried[phi].add_incoming(wide, from);
        }
    }
    phis.into_iter().for_each(|phi| phi.replace_with(phi.ty().poison()));
    !carried.is_empty()
}
