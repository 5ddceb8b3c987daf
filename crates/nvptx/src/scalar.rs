//! The steps that a GPU shares with a CPU. They leave one function that relies on the facts of a variant.
//!
//! Whatever could change a result comes first, and sees neither the variant nor the rung.

use bulkhead_kernel_ir::inline::{self, VectorForms};
use bulkhead_kernel_ir::intrinsics::{self, Intrinsic};
use bulkhead_kernel_ir::pointers::{Fact, Reach};
use bulkhead_kernel_ir::{
    aliasing, calls, fast_math, fields, groups, multiply_adds, parameters, space, unspecified, wrapper,
};
use bulkhead_llvm::{Module, Place, Value};
use bulkhead_protocol::code::{Processor, Rung, Schedule, Variant};
use bulkhead_protocol::pointers::PointerFacts;
use bulkhead_protocol::signature::ArgumentKind;

use crate::{Job, approximate, entry, shim, symbols, textures};

const FIND_READ_ONLY: &str = "function(scalarizer,instcombine<no-verify-fixpoint>),cgscc(function-attrs)";

/// Gives the facts that the code relies on.
pub fn prepare(module: &Module, job: &Job) -> Result<(Variant, Schedule), String> {
    let kernel = with_private_images(module, job);
    settle(module, kernel, job)?;
    let offered = &unspecified::usable_facts(job.variant, job.signature);
    let mut assumes = Variant { narrow_ids: offered.narrow_ids, ..Variant::default() };
    bind(module, kernel, job, offered, &mut assumes)?;
    let schedule =
        if groups::are_visible(module, kernel, job.signature) { Schedule::Groups } else { Schedule::Items };
    assumes.local_size = offered.local_size.filter(|_| schedule == Schedule::Groups);
    if job.rung == Rung::Full {
        leave_loops_directly(module, job)?;
        assumes.pointers = accept_pointer_facts(module, kernel, job);
        job.neutral.run_passes(module, FIND_READ_ONLY)?;
    }
    aliasing::state(kernel, job.signature, !kernel.has_attribute(Place::Function, "nosync"));
    aliasing::state_for_unwritten(kernel);
    Ok((assumes, schedule))
}

/// An image's description is a parameter of the launch, whatever address space the front end gave it.
fn with_private_images(module: &Module, job: &Job) -> Value {
    let types = job.kernel.parameters().zip(&job.signature.arguments).map(|(parameter, argument)| {
        let is_image = matches!(argument.kind, ArgumentKind::Image(..));
        if is_image { module.types().pointer(space::PRIVATE) } else { parameter.ty() }
    });
    wrapper::around(module, job.kernel, &Vec::from_iter(types))
}

fn settle(module: &Module, kernel: Value, job: &Job) -> Result<(), String> {
    symbols::internalise(module, kernel);
    for function in module.functions().into_iter().filter(|at| Intrinsic::of_function(*at).is_some()) {
        // The library has made instructions of all but the ids and sizes.
        intrinsics::mark_pure(function);
        function.add_attribute(Place::Function, "nosync", 0);
    }
    if let Some(fetch) = module.function(textures::FETCH) {
        for site in calls::to(fetch).into_iter().chain([fetch]) {
            site.remove_attribute(Place::Function, "convergent");
            site.add_attribute(Place::Function, "nosync", 0);
        }
    }
    multiply_adds::settle(module, true);
    job.neutral.run_passes(module, inline::BEFORE)?;
    approximate::divisions(module);
    approximate::roots(module);
    unspecified::settle(module, Processor::Gpu(job.capability), job.signature);
    approximate::free_to_move(module);
    inline::run(module, job.neutral, kernel, VectorForms::ForGpu)?;
    // A product of vectors may be summed by component.
    job.neutral.run_passes(module, "function(scalarizer)")?;
    fast_math::settle(module, job.neutral, true)
}

fn bind(
    module: &Module,
    kernel: Value,
    job: &Job,
    offered: &Variant,
    assumes: &mut Variant,
) -> Result<(), String> {
    parameters::bind(kernel, job.signature, offered, module.layout(), assumes);
    entry::read_structs_in_place(kernel, job.signature);
    if fields::has_structs(kernel) {
        job.neutral.run_function_passes(kernel, fields::OPEN_STRUCTS)?;
        fields::forward(kernel, job.signature, module.layout());
    }
    parameters::bind_constants(kernel, offered, module.layout(), assumes);
    job.neutral.run_passes(module, "function(sroa,early-cse,simplifycfg,adce),globaldce")?;
    job.neutral.infer_address_spaces(kernel, space::GENERIC);
    Ok(())
}

/// They let loads pass stores, be joined, and go through the read-only cache.
fn accept_pointer_facts(module: &Module, kernel: Value, job: &Job) -> PointerFacts {
    let offered = job.variant.pointers;
    let reach = Reach::of(kernel, job.signature, &module.functions(), module.layout());
    let mut facts = PointerFacts { exclusive: offered.exclusive, ..PointerFacts::default() };
    if !reach.apart(offered).is_empty() {
        (facts.known, facts.apart) = (reach.slots, reach.apart(offered));
    }
    Fact::Apart.state(kernel, facts.apart);
    Fact::Exclusive.state(kernel, facts.exclusive);
    facts
}

/// Clang routes a `break` through the end of its scope. There it would merge with the loop's own test, and leave
/// no count by which to unroll. The pass that undoes this refuses to run for a GPU.
fn leave_loops_directly(module: &Module, job: &Job) -> Result<(), String> {
    let _only_past_empty_blocks = shim::Setting::new(c"jump-threading-threshold", c"1");
    job.neutral.run_passes(module, "function(jump-threading)")
}
