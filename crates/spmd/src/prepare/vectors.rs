//! Whether a kernel's own short vectors are split into components, or kept whole.

use bulkhead_llvm::{Layout, Opcode::*, Value};

use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::cost::frequency;

/// The size of the kernel's vectors, if nearly all its work is on whole vectors.
///
/// Neighbouring items' vectors then sit side by side in a register, and need no shuffles on their way
/// to and from memory. Any other kernel does better with one register for each component.
pub fn dominant_bytes(cfg: &Cfg, shapes: &Shapes, layout: Layout) -> Option<u32> {
    let (mut whole, mut piecemeal, mut bytes) = (0.0, 0.0, 0.0);
    for (number, block) in cfg.blocks.iter().enumerate() {
        let weight = frequency(cfg, number);
        for instruction in block.instructions().filter(|at| !shapes.of(*at).has_base() && !at.is(LLVMPHI)) {
            let ty = if instruction.is(LLVMStore) { instruction.accessed_type() } else { instruction.ty() };
            if instruction.is(LLVMBr) {
                continue;
            }
            if ty.is_vector() && ty.lanes().is_power_of_two() && !moves_components(instruction) {
                whole += weight;
                bytes += weight * layout.size(ty) as f64;
            } else {
                piecemeal += weight;
            }
        }
    }
    (whole > 3.0 * piecemeal)
        .then(|| ((bytes / whole * 0.75) as u32).next_power_of_two())
        .filter(|bytes| *bytes >= 8)
}

fn moves_components(instruction: Value) -> bool {
    instruction.is(LLVMInsertElement) || instruction.is(LLVMShuffleVector)
}
