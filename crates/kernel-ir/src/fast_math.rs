//! Uses the freedoms that fast-math options give, once and for all, and then takes them away.
//!
//! LLVM would use them according to what it knows, which differs between variants: `x / n` would become a product
//! when `n` turns out to be constant, and a repeated launch would change its result. What is decided here depends
//! on the program's text alone. Without the flags, later passes have to keep every result as it is.

use bulkhead_llvm::{Builder, Module, Opcode::*, Place, TargetMachine, Value};

use crate::is_own;

/// How far a divisor's operands are followed.
const REACH: u32 = 6;

/// This comes before anything that depends on the variant or the rung.
pub fn settle(module: &Module, machine: &TargetMachine, has_fma: bool) -> Result<(), String> {
    for function in module.functions() {
        if is_own(function) && function.instructions().any(Value::has_fast_math_flags) {
            // Variables stand between a product and its sum.
            machine.run_function_passes(function, "sroa")?;
            function.instructions().for_each(multiply_by_reciprocal);
            if has_fma {
                fuse_products(function);
            }
            function.instructions().for_each(Value::clear_fast_math_flags);
        }
        let calls = function.instructions().filter(|at| at.is(LLVMCall));
        calls.chain([function]).for_each(allow_every_number);
    }
    Ok(())
}

/// With finite math, Clang also promises this of each parameter and result.
fn allow_every_number(site: Value) {
    let count = if site.is_function() { site.parameters().count() } else { site.arguments().count() };
    for place in (0..count as u32).map(Place::Parameter).chain([Place::Return]) {
        site.remove_attribute(place, "nofpclass");
    }
}

/// Where one reciprocal is likely to serve many divisions. The optimiser folds, merges and hoists them.
fn multiply_by_reciprocal(division: Value) {
    if !division.is(LLVMFDiv) || !division.allows_reciprocal() {
        return;
    }
    let (dividend, divisor) = (division.operand(0), division.operand(1));
    let one = division.ty().real(1.0);
    let divides = |user: &&Value| user.is(LLVMFDiv) && user.operand(1) == divisor;
    let is_shared = || divisor.users().iter().filter(divides).count() > 1;
    if dividend == one || !is_invariant(divisor, division, REACH) && !is_splat(divisor) && !is_shared() {
        return;
    }
    let builder = Builder::before(division);
    let reciprocal = builder.binary(LLVMFDiv, one, divisor);
    if !reciprocal.is_constant() || is_normal(&builder, reciprocal) {
        division.replace_with(builder.binary(LLVMFMul, dividend, reciprocal).with_flags_of(division));
    }
}

/// Whether a value comes from outside the division's block, and so perhaps from outside its loop or work-item.
fn is_invariant(value: Value, division: Value, reach: u32) -> bool {
    let is_arithmetic = || !value.is(LLVMPHI) && !value.is(LLVMCall) && !value.may_read();
    !value.is_instruction()
        || value.block() != division.block()
        || reach > 0 && is_arithmetic() && value.operands().all(|at| is_invariant(at, division, reach - 1))
}

fn is_splat(value: Value) -> bool {
    value.is(LLVMShuffleVector) && value.shuffle_mask().windows(2).all(|pair| pair[0] == pair[1])
}

/// Whether every lane of a constant has its type's full precision.
fn is_normal(builder: &Builder, constant: Value) -> bool {
    use bulkhead_llvm::RealPredicate::{LLVMRealOEQ, LLVMRealUEQ};
    let (ty, types) = (constant.ty(), builder.types);
    // Scaled by this, a normal number is at least the least subnormal one, and a much smaller one is 0.
    let fraction_bits =
        [(types.half(), 10), (types.float(), 23)].iter().find(|it| it.0 == ty.scalar()).map_or(52, |it| it.1);
    let scaled = builder.binary(LLVMFMul, constant, ty.real(0.5f64.powi(fraction_bits + 1)));
    let is_tiny = builder.compare_floats(LLVMRealOEQ, scaled, ty.zero());
    let is_unbounded = builder.compare_floats(LLVMRealUEQ, scaled, constant);
    is_tiny.is_zero() && is_unbounded.is_zero()
}

fn is_fusable_sum(sum: Value) -> bool {
    (sum.is(LLVMFAdd) || sum.is(LLVMFSub)) && sum.allows_contraction() && sum.operand(0) != sum.operand(1)
}

fn fuse_products(function: Value) {
    // No instruction of a CPU fuses halves.
    let half = function.ty().types().half();
    let is_product = |at: &Value| at.is(LLVMFMul) && at.allows_contraction() && at.ty().scalar() != half;
    for product in Vec::from_iter(function.instructions().filter(is_product)) {
        let sums = product.users();
        // A product that is needed anyway gains nothing.
        if !sums.iter().all(|sum| is_fusable_sum(*sum)) {
            continue;
        }
        for sum in sums {
            let builder = Builder::before(sum);
            let is_first = sum.operand(0) == product;
            let (mut factor, mut addend) = (product.operand(0), sum.operand(is_first.into()));
            if sum.is(LLVMFSub) {
                let subtracted = if is_first { &mut addend } else { &mut factor };
                *subtracted = builder.negate_float(*subtracted);
            }
            sum.replace_with(builder.intrinsic("llvm.fma", sum.ty(), &[factor, product.operand(1), addend]));
        }
        product.erase();
    }
}
