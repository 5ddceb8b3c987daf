//! The checked mode. `docs/debugging.md` says what it finds.
//!
//! Checks go into one work-item's code before it is optimised, so that no bad access has been folded away, and
//! before it is vectorised, so that they run in step like the rest. Each is a branch to a call of the device.

#![forbid(unsafe_code)]

mod accesses;
mod barriers;
mod bounds;
mod casts;
mod faults;
mod flatten;
mod images;
mod objects;
mod origins;
mod parameters;
mod races;
mod stretches;
mod unset;
pub mod variables;
mod watch;

use bulkhead_llvm::{Module, TargetMachine, Value};
use bulkhead_protocol::check::{Legend, Level};
use bulkhead_protocol::job::Generate;
use bulkhead_protocol::signature::KernelSignature;

use self::barriers::Epochs;
use self::faults::Faults;
pub use self::faults::connect;
use self::objects::Objects;
use self::origins::Origins;
use self::parameters::Parameters;
use self::races::Races;
use self::unset::Markers;

/// Replaces the kernel by a checked one of the same name, whose further parameters join the signature.
pub fn instrument(
    module: &Module,
    machine: &TargetMachine,
    job: &Generate,
    level: Level,
    kernel: &mut Value,
    signature: &mut KernelSignature,
) -> Result<Legend, String> {
    let parameters = Parameters::add(module, kernel, signature);
    let kernel = *kernel;
    flatten::flatten(module, machine, kernel, level)?;

    let objects = Objects::of(
        module,
        kernel,
        signature,
        &parameters,
        job.variant.pointers.small.and(job.variant.pointers.exclusive),
    );
    let mut described = objects.describe();
    let markers = Markers::settle(module, kernel, &mut described);
    let mut faults = Faults::new(module, parameters.findings);
    let mut origins = Origins::new(&objects, module.layout());
    let accesses = accesses::of(kernel, &mut origins, module.layout());
    let barriers = barriers::calls(kernel);
    let mut races = Races::plan(kernel, &accesses, &barriers, &objects, &mut faults);
    let plan = (level == Level::All).then(|| watch::Plan::new(module, kernel, &accesses, &barriers));

    // A guard replaces the result of its access, so every test is computed before the first guard is placed.
    let tests: Vec<_> = accesses.iter().map(|access| bounds::test(access, &objects)).collect();
    if let Some(plan) = plan {
        let (watcher, barriers, accesses, tests) =
            (parameters.watcher, &barriers[..], &accesses[..], &tests[..]);
        let subject = watch::Subject { kernel, watcher, barriers, accesses, tests, markers: &markers };
        watch::instrument(module, &plan, &subject, &mut faults);
    }
    for (access, test) in accesses.iter().zip(&tests) {
        bounds::guard(access, test, &mut faults);
    }
    if !barriers.is_empty() || !races.is_empty() {
        let epochs = Epochs::start(module, kernel, parameters.first_group);
        races.watch(module, &accesses, &tests, &epochs, parameters.zero, &faults);
        epochs.check_barriers(module, kernel, &barriers, &mut faults);
    }
    images::check(kernel, signature, &objects, &mut faults);

    let legend = Legend { sites: faults.sites, objects: described };
    variables::place(module);
    if !job.debug {
        module.strip_debug_info();
    }
    Ok(legend)
}
