//! A rough count of cycles, good only for comparing ways to run the same code.

use bulkhead_llvm::{Opcode::*, Type, Value};
use bulkhead_protocol::code::Isa;

use crate::analysis::access::{Access, classify, table_words};
use crate::analysis::cfg::Cfg;
use crate::analysis::leaps::{chases_itself, keeps_a_line_per_lane};
use crate::analysis::linear::is_progression;
use crate::analysis::shapes::Shapes;
use crate::analysis::{is_atomic, is_unshared};
use crate::emit::has_wide_form;
use crate::intrinsics::Intrinsic;
use crate::prepare::neighbours::{ROW_STEPS, walks_a_row};

/// How often a block is taken to run for each work-item.
pub fn frequency(cfg: &Cfg, block: usize) -> f64 {
    16f64.powi(cfg.depth(block).min(5) as i32) * if cfg.is_rare(block) { 0.01 } else { 1.0 }
}

/// The registers that one part's value fills.
pub fn registers(ty: Type, shapes: &Shapes, isa: Isa) -> f64 {
    if ty.is_void() {
        return 1.0;
    }
    (shapes.premises.layout.size(ty) * u64::from(shapes.spread.width)).div_ceil(isa.vector_bytes().into())
        as f64
}

pub fn register_count(isa: Isa) -> u32 {
    if matches!(isa, Isa::Avx512 | Isa::Neon) { 32 } else { 16 }
}

/// Whether a value takes vector registers, as counters and addresses do not.
pub fn is_data(value: Value, shapes: &Shapes) -> bool {
    match shapes.spread.width {
        1 => value.ty().is_vector() || !value.ty().is_integer() && !value.ty().is_pointer(),
        _ => !shapes.of(value).has_base(),
    }
}

pub fn per_item(cfg: &Cfg, shapes: &Shapes, isa: Isa) -> f64 {
    let spread = shapes.spread;
    let mut total = 0.0;
    for (number, block) in cfg.blocks.iter().enumerate() {
        let copies = |at: Value| if shapes.of(at).per_part { spread.parts.into() } else { 1.0 };
        let joined = |at: Value| if walks_a_row(at, cfg, shapes) { 0.6 * f64::from(ROW_STEPS) } else { 1.0 };
        let one = |at: Value| instruction(at, shapes, isa) / joined(at) + stalls(at, cfg, shapes);
        let work: f64 = block.instructions().map(|at| copies(at) * one(at)).sum();
        let idling: f64 = cfg.loops_around(number).map(|around| idling(cfg, shapes, around)).product();
        total += work * idling * frequency(cfg, number);
    }
    total / f64::from(spread.width * spread.parts)
}

/// The cycles that an access in a loop spends waiting.
fn stalls(access: Value, cfg: &Cfg, shapes: &Shapes) -> f64 {
    match access.opcode() {
        Some(LLVMLoad) if shapes.spread.width == 1 && chases_itself(cfg, access) => 8.0,
        Some(LLVMStore) if keeps_a_line_per_lane(cfg, access, shapes) => {
            10.0 * f64::from(shapes.spread.width)
        }
        _ => 0.0,
    }
}

/// A loop whose length depends on data runs as long as its slowest item.
fn idling(cfg: &Cfg, shapes: &Shapes, around: usize) -> f64 {
    let this = &cfg.loops[around];
    let exits = (this.header..=this.latch)
        .filter(|block| cfg.successors[*block].iter().any(|to| !this.contains(*to)));
    let is_even = !shapes.control.divergent_loop[around]
        || exits.filter_map(|block| cfg.condition(block)).all(|condition| shapes.compares_strides(condition));
    if is_even { 1.0 } else { 1.0 + 0.3 * f64::from(shapes.spread.width * shapes.spread.parts).log2() }
}

fn instruction(instruction: Value, shapes: &Shapes, isa: Isa) -> f64 {
    let (shape, lanes) = (shapes.of(instruction), f64::from(shapes.spread.width));
    if is_atomic(instruction) {
        let has_one_address = instruction.address().is_none_or(|at| shapes.of(at).is_uniform());
        return if is_unshared(instruction) { 2.0 } else { 10.0 } * if has_one_address { 1.0 } else { lanes };
    }
    match instruction.opcode() {
        Some(LLVMLoad | LLVMStore) => access(instruction, shapes, isa),
        Some(LLVMPHI | LLVMGetElementPtr | LLVMBitCast | LLVMAddrSpaceCast | LLVMFreeze) => 0.0,
        Some(LLVMCall) if Intrinsic::of_call(instruction).is_some() => 0.0,
        // Such calls are nearly always on rare paths.
        Some(LLVMCall) if !has_wide_form(instruction) => lanes,
        Some(LLVMFDiv | LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem) if shape.is_uniform() => 4.0,
        Some(LLVMFDiv | LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem) => {
            8.0 * registers(instruction.ty(), shapes, isa)
        }
        _ if shape.has_base() && instruction.ty().is_integer() => 0.25,
        _ if shape.is_uniform() => 0.5,
        _ => 0.5 * registers(instruction.ty(), shapes, isa),
    }
}

fn access(instruction: Value, shapes: &Shapes, isa: Isa) -> f64 {
    let lanes = f64::from(shapes.spread.width);
    let registers = registers(instruction.accessed_type(), shapes, isa);
    let (one, one_of_many) = if instruction.is(LLVMLoad) { (0.5, 2.0) } else { (1.0, 2.5) };
    match classify(instruction, shapes) {
        Access::Scalar => one,
        Access::Window(window) if window.pitch == window.components => 2.0 * one * registers,
        Access::Window(window) => 3.0 * one * registers * f64::from(window.pitch.abs() / window.components),
        Access::LikelyWindow(_) | Access::LikelyScalar => 4.0 + 2.0 * one * registers,
        Access::Scattered if instruction.address().is_some_and(|at| is_progression(at, shapes)) => {
            1.2 * lanes + registers
        }
        Access::Scattered if table_words(instruction, shapes, isa).is_some() => 0.5 * lanes,
        Access::Scattered => one_of_many * lanes + registers,
        Access::Serial => 2.0 * lanes,
    }
}
