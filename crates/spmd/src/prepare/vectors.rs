//! `whole-vectors`: whether a kernel's own short vectors, as in `c[id] = a[id] * b[id]` on `float4`, are kept whole or
//! split into components. It has no condition: the emitter takes either form.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Opcode::*, Value};

use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::plan::cost::frequency;
use crate::target::Target;

/// The size of the kernel's vectors, if they are better kept whole.
///
/// That is so if nearly all work is on whole vectors: neighbouring items' vectors then sit side by side in a
/// register, and need no shuffles on their way to and from memory. It is also so if the kernel's vectors
/// are longer than any that its few items could fill, or fill a register and do much of the work.
pub fn dominant_bytes(cfg: &Cfg, shapes: &Shapes, target: Target, extents: [u32; 3]) -> Option<u32> {
    let (mut whole, mut piecemeal, mut bytes, mut components) = (0.0, 0.0, 0.0, 0.0);
    let mut chance = vec![1.0; cfg.blocks.len()];
    for (number, block) in cfg.blocks.iter().enumerate() {
        let is_certain = cfg.follows_parent[number] || number == 0;
        chance[number] = chance[cfg.parent[number]] * if is_certain { 1.0 } else { 0.5 };
        let weight = frequency(cfg, number) * chance[number];
        let is_free =
            |at: Value| at.is(LLVMPHI) || at.is(LLVMBr) || at.is(LLVMAlloca) || is_private_address(at);
        let is_work = |at: &Value| !shapes.of(*at).has_base() && !is_free(*at);
        for instruction in block.instructions().filter(is_work) {
            let ty = if instruction.is(LLVMStore) { instruction.accessed_type() } else { instruction.ty() };
            if ty.is_vector() && ty.lanes().is_power_of_two() && !moves_components(instruction) {
                whole += weight;
                bytes += weight * shapes.premises.layout.size(ty) as f64;
                components += weight * f64::from(ty.lanes());
            } else {
                piecemeal += weight;
            }
        }
    }
    let size = ((bytes / whole * 0.75) as u32).next_power_of_two();
    let register = f64::from(target.vector_bytes());
    let items = f64::from(extents.into_iter().max().unwrap_or(1)).min(register / 4.0);
    let is_starved =
        bytes.max(whole * register / items) / register + piecemeal < (components + piecemeal) / items;
    let fills_register = size >= target.vector_bytes() && 2.0 * whole > piecemeal;
    (size >= 8 && (whole > 3.0 * piecemeal || fills_register || is_starved)).then_some(size)
}

fn is_private_address(instruction: Value) -> bool {
    instruction.is(LLVMGetElementPtr) && instruction.ty().scalar().address_space() == space::PRIVATE
}

fn moves_components(instruction: Value) -> bool {
    instruction.is(LLVMInsertElement) || instruction.is(LLVMShuffleVector)
}
