//! Removes the promises that do not hold for real kernels on a CPU.

use bulkhead_llvm::{Module, Place, Value};

use crate::portable::references::closure;
use crate::portable::{calls, space};

const C_CONVENTION: u32 = 0;
/// The most that is assumed of an address in a buffer, whose memory may be the application's own.
const BUFFER_ALIGNMENT: u32 = 8;
const BARRIERS: [&str; 2] = ["__bh_barrier", "__bh_sub_group_barrier"];

/// Functions that differ in these are not inlined into each other. Flags on instructions say the same, and
/// the device sets the processor's treatment of denormals.
const MODES: &[&str] = &[
    "approx-func-fp-math",
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "target-cpu",
    "target-features",
    "unsafe-fp-math",
];

/// A function, then its calls, each with the places of its parameters.
fn sites(function: Value) -> impl Iterator<Item = (Value, Vec<Place>)> {
    let places = |count: usize| (0..count as u32).map(Place::Parameter).collect();
    let calls = calls::to(function).into_iter().map(move |call| (call, places(call.arguments().count())));
    [(function, places(function.parameters().count()))].into_iter().chain(calls)
}

/// For the program's own code, before the library is linked. Kernels pass uninitialised values around, call
/// functions `const` that are not, and ask for no inlining on behalf of other compilers.
pub fn distrust(module: &Module) {
    for function in module.functions().into_iter().filter(|function| function.intrinsic_id().is_none()) {
        MODES.iter().for_each(|mode| function.remove_text_attribute(Place::Function, mode));
        for (site, parameters) in sites(function) {
            for name in
                ["optnone", "noinline", "noduplicate", "memory", "nosync", "speculatable", "willreturn"]
            {
                site.remove_attribute(Place::Function, name);
            }
            for place in parameters.into_iter().chain([Place::Return]) {
                site.remove_attribute(place, "noundef");
            }
        }
    }
}

/// For the whole module.
pub fn normalise(module: &Module) {
    for function in module.functions() {
        for (site, parameters) in sites(function) {
            site.set_calling_convention(C_CONVENTION);
            let values = if site.is_function() {
                site.parameters().collect::<Vec<_>>()
            } else {
                site.arguments().collect()
            };
            for (place, _) in parameters.into_iter().zip(values).filter(|(_, value)| may_be_in_buffer(*value))
            {
                if site.attribute_number(place, "align").is_some_and(|bytes| bytes > BUFFER_ALIGNMENT.into())
                {
                    site.add_attribute(place, "align", BUFFER_ALIGNMENT.into());
                }
            }
        }
    }
    share_memory_across_barriers(module);
}

fn may_be_in_buffer(address: Value) -> bool {
    address.ty().is_pointer()
        && matches!(address.ty().address_space(), space::GLOBAL | space::CONSTANT | space::GENERIC)
}

/// To LLVM, `restrict` also means that no call touches the memory, but at a barrier other work-items do.
fn share_memory_across_barriers(module: &Module) {
    let barriers: Vec<Value> = BARRIERS.iter().filter_map(|name| module.function(name)).collect();
    let callers = |function| calls::to(function).into_iter().map(|call| call.block().function()).collect();
    for function in closure(&barriers, callers) {
        let shared: Vec<bool> = function
            .parameters()
            .map(|parameter| parameter.ty().is_pointer() && parameter.ty().address_space() != space::PRIVATE)
            .collect();
        for (site, parameters) in sites(function) {
            site.add_attribute(Place::Function, "convergent", 0);
            for (place, _) in parameters.into_iter().zip(&shared).filter(|(_, shared)| **shared) {
                site.remove_attribute(place, "noalias");
            }
        }
    }
}
