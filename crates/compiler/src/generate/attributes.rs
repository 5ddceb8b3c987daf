//! Removes the promises that do not hold for real kernels on a CPU.

use bulkhead_kernel_ir::calls::sites;
use bulkhead_kernel_ir::{aliasing, space};
use bulkhead_llvm::{Module, Place, Value};

const C_CONVENTION: u32 = 0;
/// The most that is assumed of an address in a buffer, whose memory may be the application's own.
const BUFFER_ALIGNMENT: u32 = 8;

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
    aliasing::share_across_barriers(module);
}

fn may_be_in_buffer(address: Value) -> bool {
    address.ty().is_pointer()
        && matches!(address.ty().address_space(), space::GLOBAL | space::CONSTANT | space::GENERIC)
}
