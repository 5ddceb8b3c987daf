//! A rough count of cycles, good only for comparing ways to run the same code. The prices are the target's.

use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_kernel_ir::is_atomic;
use bulkhead_llvm::{Opcode::*, Type, Value};
use bulkhead_protocol::tuning::Optimisation::RowWalks;

use super::lowering::{Lowering, Lowerings};
use crate::analysis::cfg::Cfg;
use crate::analysis::is_unshared;
use crate::analysis::recurrence::{chases_itself, keeps_a_line_per_lane};
use crate::analysis::shapes::Shapes;
use crate::emit::has_wide_form;
use crate::options::Options;
use crate::prepare::neighbours::{ROW_STEPS, walks_a_row};
use crate::target::Target;

/// What is guessed of a kernel's control flow.
const LOOP_TRIPS: f64 = 16.0;
const DEEPEST_COUNTED_LOOP: u32 = 5;
const RARE_SHARE: f64 = 0.01;
/// By what share a loop of uneven length grows for each doubling of the items that wait for its end.
const IDLING: f64 = 0.3;
/// The share of the saving that is left once joined steps along a row have been taken apart again.
const ROW_WALK_YIELD: f64 = 0.6;

/// How often a block is taken to run for each work-item.
pub fn frequency(cfg: &Cfg, block: usize) -> f64 {
    LOOP_TRIPS.powi(cfg.depth(block).min(DEEPEST_COUNTED_LOOP) as i32)
        * if cfg.is_rare(block) { RARE_SHARE } else { 1.0 }
}

/// The registers that one part's value fills.
pub fn registers(ty: Type, shapes: &Shapes, target: Target) -> f64 {
    if ty.is_void() {
        return 1.0;
    }
    (shapes.premises.layout.size(ty) * u64::from(shapes.spread.width)).div_ceil(target.vector_bytes().into())
        as f64
}

/// Whether a value takes vector registers, as counters and addresses do not.
pub fn is_data(value: Value, shapes: &Shapes) -> bool {
    match shapes.spread.width {
        1 => value.ty().is_vector() || !value.ty().is_integer() && !value.ty().is_pointer(),
        _ => !shapes.of(value).has_base(),
    }
}

pub fn per_item(cfg: &Cfg, shapes: &Shapes, options: &Options) -> f64 {
    shares(cfg, shapes, options).into_iter().map(|(_, cost)| cost).sum()
}

/// What each instruction adds to that.
pub fn shares(cfg: &Cfg, shapes: &Shapes, options: &Options) -> Vec<(Value, f64)> {
    let (spread, lowerings) = (shapes.spread, Lowerings::choose(cfg, shapes, options, true));
    let model = Model { cfg, shapes, lowerings, target: options.target, lanes: spread.width.into() };
    let idling: Vec<f64> = (0..cfg.loops.len()).map(|around| model.idling(around)).collect();
    let mut shares = Vec::new();
    for (number, block) in cfg.blocks.iter().enumerate() {
        let copies = |at: Value| if shapes.of(at).per_part { spread.parts.into() } else { 1.0 };
        let joined = |at: Value| match options.allows(RowWalks) && walks_a_row(at, cfg, shapes) {
            true => ROW_WALK_YIELD * f64::from(ROW_STEPS),
            false => 1.0,
        };
        let one = |at: Value| model.instruction(at) / joined(at) + model.stalls(at);
        // The model takes inner loops for longer than most are, which already counts against a vector.
        let waiting = cfg.loops_around(number).map(|around| idling[around]).fold(1.0, f64::max);
        let weight = waiting * frequency(cfg, number) / f64::from(spread.width * spread.parts);
        shares.extend(block.instructions().map(|at| (at, weight * copies(at) * one(at))));
    }
    shares
}

struct Model<'a> {
    cfg: &'a Cfg,
    shapes: &'a Shapes,
    lowerings: Lowerings,
    target: Target,
    lanes: f64,
}

impl Model<'_> {
    /// The cycles that an access in a loop spends waiting.
    fn stalls(&self, access: Value) -> f64 {
        let (cfg, shapes, costs) = (self.cfg, self.shapes, self.target.costs);
        match access.opcode() {
            Some(LLVMLoad) if shapes.spread.width == 1 && chases_itself(cfg, access) => costs.dependent_load,
            Some(LLVMStore) if keeps_a_line_per_lane(cfg, access, shapes) => costs.conflict_miss * self.lanes,
            _ => 0.0,
        }
    }

    /// A loop whose length depends on data runs as long as its slowest item.
    fn idling(&self, around: usize) -> f64 {
        let (cfg, shapes) = (self.cfg, self.shapes);
        let this = &cfg.loops[around];
        let exits = (this.header..=this.latch)
            .filter(|block| cfg.successors[*block].iter().any(|to| !this.contains(*to)));
        let is_even = !shapes.control.divergent_loop[around]
            || exits
                .filter_map(|block| cfg.condition(block))
                .all(|condition| shapes.compares_strides(condition));
        if is_even { 1.0 } else { 1.0 + IDLING * f64::from(shapes.spread.width * shapes.spread.parts).log2() }
    }

    fn instruction(&self, instruction: Value) -> f64 {
        let (shape, costs) = (self.shapes.of(instruction), self.target.costs);
        let registers = || registers(instruction.ty(), self.shapes, self.target);
        if is_atomic(instruction) {
            let has_one_address = instruction.address().is_none_or(|at| self.shapes.of(at).is_uniform());
            let one = if is_unshared(instruction) { costs.plain_atomic } else { costs.locked_atomic };
            return one * if has_one_address { 1.0 } else { self.lanes };
        }
        match instruction.opcode() {
            Some(LLVMLoad | LLVMStore) => self.access(instruction),
            Some(LLVMPHI | LLVMGetElementPtr | LLVMBitCast | LLVMAddrSpaceCast | LLVMFreeze) => 0.0,
            Some(LLVMCall) if Intrinsic::of_call(instruction).is_some() => 0.0,
            // Such calls are nearly always on rare paths.
            Some(LLVMCall) if !has_wide_form(instruction) => costs.call * self.lanes,
            Some(LLVMFDiv | LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem) => {
                if shape.is_uniform() {
                    costs.scalar_division
                } else {
                    costs.vector_division * registers()
                }
            }
            _ if shape.has_base() && instruction.ty().is_integer() => costs.indexing,
            _ if shape.is_uniform() => costs.operation,
            _ => costs.operation * registers(),
        }
    }

    fn access(&self, instruction: Value) -> f64 {
        let (costs, registers) =
            (self.target.costs, registers(instruction.accessed_type(), self.shapes, self.target));
        let (one, one_of_many) =
            if instruction.is(LLVMLoad) { (costs.load, costs.gather) } else { (costs.store, costs.scatter) };
        let plain = costs.plain_window * one * registers;
        match self.lowerings.of(instruction) {
            Lowering::Scalar => one,
            Lowering::Window(window, _) if window.pitch == window.components => plain,
            Lowering::Window(window, _) => {
                costs.shuffled_window * one * registers * f64::from(window.pitch.abs() / window.components)
            }
            Lowering::CheckedWindow(..) | Lowering::CheckedScalar(_) | Lowering::CheckedSpacing(..) => {
                costs.stride_test + plain
            }
            Lowering::Spaced(_) => costs.spaced * self.lanes + registers,
            Lowering::Table(..) | Lowering::Near(_) => costs.table * self.lanes,
            Lowering::Scattered(_) => one_of_many * self.lanes + registers,
            Lowering::Serial => costs.serial * self.lanes,
        }
    }
}
