//! From a linked module to a cubin for an NVIDIA GPU. A work-item is a thread, and a work-group a block.

mod approximate;
mod assembler;
mod entry;
mod ids;
mod relax;
mod shim;
mod variables;

use std::ffi::CStr;

use bulkhead_llvm::{Builder, Module, Opcode, Output, Place, TargetMachine, Value};
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::abi::GLOBALS_SYMBOL;
use bulkhead_protocol::code::{KernelCode, Rung, Schedule, Variant};
use bulkhead_protocol::gpu::{MAX_GROUP_SIZE, MAX_ITEM_BLOCK, VARIABLES_SYMBOL, printed};
use bulkhead_protocol::job::{Generate, Reply};
use bulkhead_protocol::pointers::{PointerFacts, Slots};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

pub use self::relax::relax;
use super::{fast_math, load, target, unset, unspecified};
use crate::portable::{calls, space};
use crate::progress::{Progress, Result, Stop, verify};

const BEFORE_INLINING: &str = "globaldce,function(lower-expect,sroa,simplifycfg)";
const INLINE: &str = "always-inline,function(sroa,early-cse,simplifycfg,adce),globaldce";
const FIND_READ_ONLY: &str = "function(scalarizer,instcombine<no-verify-fixpoint>),cgscc(function-attrs)";
/// All that one thread can have.
const REGISTER_BYTES: u64 = 255 * 4;

pub fn generate(
    module: &Module,
    signature: &KernelSignature,
    job: &Generate,
    capability: u32,
    progress: &mut Progress,
) -> Result<KernelCode> {
    // The assembler takes PTX for any earlier architecture, and later ones add nothing that OpenCL can use.
    let architecture = format!("sm_{}", capability.min(90) / 10 * 10);
    let machine = TargetMachine::new("nvptx64-nvidia-cuda", &architecture, "+ptx81", job.rung != Rung::Plain);
    let machine = machine.map_err(Stop::Failed)?;
    let run = |passes| machine.run_passes(module, passes).map_err(Stop::Failed);
    // A variable may hold the address that a buffer had in an earlier launch.
    let reaches_variables = module.global(GLOBALS_SYMBOL).is_some();
    module.strip_debug_info();
    machine.claim(module);
    target::settle_multiply_adds(module, true);
    shim::renumber_address_spaces(module);
    shim::scope_atomics(module);
    let kernel = module.function(load::KERNEL).ok_or_else(|| Stop::Failed("the kernel was lost".into()))?;
    let entry = entry::wrap(module, kernel, signature, &unspecified::usable_facts(&job.variant, signature));
    variables::lower(module, entry.function);
    internalise(module, entry.function);
    verify(module)?;

    progress.advance(module, "inline");
    run(BEFORE_INLINING)?;
    approximate::divisions(module);
    fast_math::settle(module, &machine, true)?;
    unspecified::settle(module, job.processor, signature);
    if job.rung == Rung::Full {
        leave_loops_directly(module)?;
    }
    approximate::free_to_move(module);
    let late = bulkhead_spmd::choose_what_to_inline(
        entry.function,
        module.layout(),
        bulkhead_spmd::VectorForms::ForGpu,
    )
    .map_err(Stop::Failed)?;
    // The optimiser finds what such steps have in common after inlining too.
    late.iter()
        .filter_map(|name| module.function(name))
        .for_each(|step| bulkhead_spmd::mark_for_inlining(step, true));
    run(INLINE)?;
    shim::fold_null_casts(module);
    let schedule = ids::schedule(module);
    let buffers = if reaches_variables {
        Slots::default()
    } else {
        job.variant.pointers.apart.and(job.variant.pointers.exclusive)
    };
    let assumes = Variant {
        local_size: job.variant.local_size.filter(|_| schedule == Schedule::Groups),
        narrow_ids: job.variant.narrow_ids,
        pointers: PointerFacts { apart: buffers, exclusive: buffers, ..PointerFacts::default() },
        ..entry.assumes
    };
    ids::lower(module, entry.function, &assumes, schedule);
    let block = bound_blocks(entry.function, signature, &assumes, schedule);

    progress.advance(module, "optimise");
    if job.rung == Rung::Full {
        run(FIND_READ_ONLY)?;
        keep_buffers_apart(entry.function, signature, buffers);
        let _unrolling = [
            shim::Setting::new(c"unroll-threshold", unrolling_threshold(module)),
            shim::Setting::new(c"unroll-partial-threshold", c"200"),
            // A short loop is all remainder, and its loads should overlap too.
            shim::Setting::new(c"unroll-remainder", c"true"),
        ];
        run("default<O3>")?;
    } else if job.rung == Rung::Narrow {
        run("default<O1>")?;
    }
    unset::erase_fills(module);
    approximate::hide_constants(module);
    keep_differences_wide(module);
    unspecified::leave_to_processor(module, job.processor);
    verify(module)?;

    progress.advance(module, "emit");
    name_plainly(module, entry.function);
    let ptx = machine.emit(module, Output::Assembly).map_err(Stop::Failed)?;
    if progress.wants_listings {
        progress.send(Reply::Listing(String::from_utf8_lossy(&ptx).into_owned()));
    }

    progress.begin("assemble");
    Ok(KernelCode {
        object: assembler::assemble(&job.assembler, ptx, capability, job.rung)?,
        assumes,
        schedule,
        step: [1; 3],
        local_bytes: entry.scratch_bytes,
        private_bytes_per_thread: 0,
        private_bytes_per_item: 0,
        item_cost: None,
        has_rival: false,
        is_stopgap: false,
        waits: false,
        tallies: Vec::new(),
        applied: Default::default(),
        legend: Default::default(),
        summary: format!("sm_{capability}, {block}"),
    })
}

fn is_for_the_device(symbol: Value, entry: Value) -> bool {
    symbol == entry || [VARIABLES_SYMBOL, printed::SYMBOL].contains(&&*symbol.name())
}

fn definitions(module: &Module) -> impl Iterator<Item = Value> {
    module.functions().into_iter().chain(module.globals()).filter(|symbol| !symbol.is_declaration())
}

fn internalise(module: &Module, entry: Value) {
    for symbol in definitions(module).filter(|symbol| !is_for_the_device(*symbol, entry)) {
        symbol.internalise();
        if symbol.is_function() {
            // Not every front end says so, and the optimiser drops it where it is not needed.
            symbol.add_attribute(Place::Function, "convergent", 0);
        } else if symbol.ty().address_space() == space::LOCAL {
            symbol.set_initialiser(Some(symbol.value_type().poison()));
            // Or else what the kernel has not stored would be poison.
            symbol.set_externally_initialised();
        }
    }
}

/// PTX allows few characters in a name.
fn name_plainly(module: &Module, entry: Value) {
    for (number, symbol) in
        definitions(module).filter(|symbol| !is_for_the_device(*symbol, entry)).enumerate()
    {
        let name: String = symbol.name().chars().filter(char::is_ascii_alphanumeric).take(60).collect();
        symbol.set_name(&format!("s{number}_{name}"));
    }
}

/// Has the assembler leave enough registers for every block that will be launched, and says which those are.
fn bound_blocks(entry: Value, signature: &KernelSignature, assumes: &Variant, schedule: Schedule) -> String {
    if let Some([x, y, z]) = assumes.local_size {
        entry.add_text_attribute(Place::Function, "nvvm.reqntid", &format!("{x},{y},{z}"));
        return format!("blocks of {x}x{y}x{z}");
    }
    let required = signature.required_local_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
    let most = match schedule {
        Schedule::Items => MAX_ITEM_BLOCK,
        Schedule::Groups | Schedule::AcrossGroups => required.unwrap_or(MAX_GROUP_SIZE).min(MAX_GROUP_SIZE),
    };
    entry.add_text_attribute(Place::Function, "nvvm.maxntid", &most.to_string());
    format!("blocks of up to {most}")
}

/// Clang routes a `break` through the end of its scope. There it would merge with the loop's own test, and leave
/// no count by which to unroll. The pass that undoes this refuses to run for a GPU, so it is told of a CPU.
fn leave_loops_directly(module: &Module) -> Result<()> {
    let _only_past_empty_blocks = shim::Setting::new(c"jump-threading-threshold", c"1");
    super::some_machine()?.run_passes(module, "function(jump-threading)").map_err(Stop::Failed)
}

/// Code is cheap on a GPU, and an array stays in registers only if all the loops over it are unrolled.
fn unrolling_threshold(module: &Module) -> &'static CStr {
    let instructions = module.functions().into_iter().flat_map(Value::instructions);
    let arrays = instructions.filter(|at| at.is(Opcode::LLVMAlloca));
    let bytes =
        arrays.fold(0u64, |sum, array| sum.saturating_add(module.layout().size(array.allocated_type())));
    match bytes {
        0 => c"2000",
        1..=REGISTER_BYTES => c"5000",
        // They would be spilled anyway, which takes the assembler seconds.
        _ => c"300",
    }
}

/// The back end would take the absolute difference of two bytes in 16 bits, where that is three instructions.
fn keep_differences_wide(module: &Module) {
    for call in module.function("llvm.abs.i32").into_iter().flat_map(calls::to) {
        let difference = call.operand(0);
        if difference.is(Opcode::LLVMSub) && difference.has_no_signed_wrap() {
            let operands = [difference.operand(0), difference.operand(1), call.ty().zero()];
            call.replace_with(Builder::before(call).intrinsic("llvm.nvvm.sad.i", call.ty(), &operands));
        }
    }
}

/// Lets loads pass stores, be joined, and go through the read-only cache.
fn keep_buffers_apart(entry: Value, signature: &KernelSignature, buffers: Slots) {
    let is_buffer =
        |slot, kind| matches!(kind, ArgumentKind::Global | ArgumentKind::Constant) && buffers.contains(slot);
    for (index, _) in
        (1..).zip(&signature.arguments).filter(|(index, argument)| is_buffer(index - 1, argument.kind))
    {
        let place = Place::Parameter(index);
        // Unlike a pointer into SVM, it is the start of an object.
        entry.add_attribute(place, "align", ALIGNMENT as u64);
        // To LLVM this also means that nobody else writes the buffer, but past a barrier or a fence others may.
        if entry.has_attribute(place, "readonly") || entry.has_attribute(Place::Function, "nosync") {
            entry.add_attribute(place, "noalias", 0);
        }
    }
}
