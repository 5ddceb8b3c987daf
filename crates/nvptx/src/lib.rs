//! From a linked module to a cubin for an NVIDIA GPU. A work-item is a thread, and a work-group a block.

mod approximate;
mod assembler;
mod coarsen;
mod entry;
mod ids;
mod optimise;
mod relax;
mod scalar;
mod shim;
mod symbols;
mod textures;
mod variables;

use bulkhead_kernel_ir::{KERNEL, unset, unspecified};
use bulkhead_llvm::{Module, Output, Place, TargetMachine, Value};
use bulkhead_protocol::code::{KernelCode, Processor, Rung, Schedule, Variant};
use bulkhead_protocol::gpu::{
    ITEMS_PER_THREAD, MAX_GROUP_SIZE, MAX_ITEM_BLOCK, OLDEST_CAPABILITY, WARP_SIZE,
};
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_protocol::tuning::{Optimisation, Tuning};

pub use self::assembler::{AssemblerError, assemble};
pub use self::relax::relax;

const REGISTERS_PER_BLOCK: u32 = 64 << 10;

pub struct Job<'a> {
    pub kernel: Value,
    /// Its arguments are the kernel's parameters, which include the fields of structs.
    pub signature: &'a KernelSignature,
    pub variant: &'a Variant,
    pub rung: Rung,
    pub tuning: Tuning,
    pub capability: u32,
    /// The user's limit for one thread.
    pub most_registers: Option<u32>,
    /// A CPU, for the passes that run while address spaces have SPIR's numbers.
    pub neutral: &'a TargetMachine,
}

/// The code's `object` is PTX. `stage` is told the name of each step as it begins, at which time the module is valid.
pub fn compile(module: &Module, job: &Job, stage: &mut dyn FnMut(&str)) -> Result<KernelCode, String> {
    let verify = || module.verify().map_err(|complaint| format!("invalid IR: {complaint}"));
    // The assembler takes PTX for any earlier architecture, and this version of PTX knows no later ones.
    let known = [90, 89, 87, 86, 80, 75, 72].into_iter().find(|known| *known <= job.capability);
    let architecture = format!("sm_{}", known.unwrap_or(OLDEST_CAPABILITY));
    let machine =
        TargetMachine::new("nvptx64-nvidia-cuda", &architecture, "+ptx81", job.rung != Rung::Plain)?;
    module.strip_debug_info();
    verify()?;

    stage("inline");
    let (assumes, schedule) = scalar::prepare(module, job)?;
    machine.claim(module);
    shim::renumber_address_spaces(module);
    shim::scope_atomics(module);
    let is_coarse = (schedule, job.rung, assumes.narrow_ids) == (Schedule::Items, Rung::Full, true)
        && module.function(KERNEL).is_some_and(|kernel| coarsen::suits(kernel, job.tuning));
    let entry = entry::wrap(module, job.signature, assumes.pointers, is_coarse)?;
    variables::lower(module, entry.function);
    machine.run_passes(module, "always-inline,globaldce")?;
    if coarsen::inline(module) {
        machine.run_passes(module, "always-inline,globaldce")?;
    }
    shim::fold_null_casts(module);
    ids::lower(module, entry.function, &assumes, schedule);
    let block = bound_blocks(entry.function, job, &assumes, schedule);
    verify()?;

    stage("optimise");
    optimise::run(module, &machine, job.rung)?;
    unset::erase_fills(module);
    approximate::hide_constants(module);
    optimise::choose_instructions(module);
    let uses_textures = textures::lower(module);
    unspecified::leave_to_processor(module, Processor::Gpu(job.capability));
    verify()?;

    stage("emit");
    symbols::name_plainly(module, entry.function);
    Ok(KernelCode {
        object: machine.emit(module, Output::Assembly)?,
        assumes,
        schedule,
        step: [if is_coarse { ITEMS_PER_THREAD } else { 1 }, 1, 1],
        local_bytes: entry.local_bytes,
        private_bytes_per_thread: 0,
        private_bytes_per_item: 0,
        item_cost: None,
        has_rival: false,
        is_stopgap: false,
        waits: false,
        tallies: Vec::new(),
        uses_textures,
        applied: is_coarse.then_some(Optimisation::Parts).into_iter().collect(),
        legend: Default::default(),
        summary: format!("sm_{}, {block}", job.capability),
    })
}

/// Has the assembler leave enough registers for every block that will be launched, and says which those are.
fn bound_blocks(entry: Value, job: &Job, assumes: &Variant, schedule: Schedule) -> String {
    let count = |size: [u32; 3]| size.into_iter().fold(1, u32::saturating_mul);
    let most = match schedule {
        Schedule::Items => MAX_ITEM_BLOCK,
        _ => assumes
            .local_size
            .or(job.signature.required_local_size)
            .map_or(MAX_GROUP_SIZE, count)
            .min(MAX_GROUP_SIZE),
    };
    if let Some(wanted) = job.most_registers.filter(|wanted| *wanted != 0) {
        // Each of a multiprocessor's four quarters gives its warps registers in eights.
        let fitting = REGISTERS_PER_BLOCK / most.next_multiple_of(4 * WARP_SIZE) / 8 * 8;
        entry.add_text_attribute(
            Place::Function,
            "nvvm.maxnreg",
            &wanted.min(fitting).clamp(24, 255).to_string(),
        );
    }
    if let Some([x, y, z]) = assumes.local_size {
        entry.add_text_attribute(Place::Function, "nvvm.reqntid", &format!("{x},{y},{z}"));
        return format!("blocks of {x}x{y}x{z}");
    }
    entry.add_text_attribute(Place::Function, "nvvm.maxntid", &most.to_string());
    format!("blocks of up to {most}")
}
