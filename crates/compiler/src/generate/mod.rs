//! From the portable module to an object that runs one kernel.

mod attributes;
mod components;
mod division;
mod gpu;
mod library;
mod load;
mod printf;
mod target;

use bulkhead_checks as checks;
use bulkhead_kernel_ir::{KERNEL, calls, fast_math, unset, unspecified, wrapper};
use bulkhead_llvm::{Context, Module, Output, TargetMachine, Value};
use bulkhead_protocol::capabilities::{Capabilities, sub_group_sizes};
use bulkhead_protocol::code::{Isa, KernelCode, Processor, Rung};
use bulkhead_protocol::job::{EntryPoint, Generate, Reply};
use bulkhead_protocol::tuning::Optimisation;

use crate::portable::{assembly, c_math, mismatches};
use crate::progress::{Progress, Result, Stop, verify};
use crate::shim;

pub use self::attributes::distrust;

pub fn generate(context: &Context, job: &Generate, progress: &mut Progress) -> Result<KernelCode> {
    progress.begin("load");
    let is_checked = matches!(job.entry, EntryPoint::Checked(..));
    if !progress.wants_listings && !is_checked {
        context.discard_names();
    }
    let (module, mut signature) = load::entry(context, job)?;
    signature.check_against(Capabilities::of(job.processor)).map_err(Stop::rejected)?;
    // What concerns only the program's own code comes before the library joins it.
    c_math::lower(&module);
    if matches!(job.processor, Processor::Gpu(_)) {
        bulkhead_nvptx::relax(&module);
    }
    distrust(&module);
    components::narrow_stores(&module);
    division::guard(&module);
    printf::lower(&module)?;

    progress.advance(&module, "builtins");
    library::link(&module, job.processor)?;

    progress.advance(&module, "normalise");
    let sub_group_size = signature.sub_group_size(sub_group_sizes(job.processor)).map_err(Stop::rejected)?;
    calls::answer(&module, "__bh_sub_group_size", sub_group_size);
    calls::answer(&module, "__bh_required_sub_group_size", signature.required_sub_group_size.unwrap_or(0));
    calls::answer(&module, "__bh_is_debugged", job.debug.into());
    shim::lower_opaque_types(&module);
    attributes::normalise(&module);
    library::lower_casts(&module);
    mismatches::reconcile(&module)?;
    // The checked mode has to see what is unset, and gives it a value itself.
    if !is_checked {
        unset::define(&module);
    }
    let mut kernel = module.function(KERNEL).ok_or_else(|| Stop::Failed("the kernel was lost".into()))?;
    wrapper::add_fields(&module, &mut kernel, &mut signature);
    let isa = match job.processor {
        Processor::Cpu(isa) => isa,
        Processor::Gpu(capability) => {
            return gpu::generate(&module, kernel, &signature, job, capability, progress);
        }
    };
    if module.functions().into_iter().any(assembly::has_ptx) {
        return Err(Stop::rejected("the kernel has inline PTX, which only an NVIDIA GPU runs"));
    }
    let machine = target::machine(isa, job.rung)?;
    target::adapt(&module, &machine, isa);
    verify(&module)?;

    let mut legend = Default::default();
    if let EntryPoint::Checked(_, level) = job.entry {
        progress.advance(&module, "instrument");
        legend = checks::instrument(&module, &machine, job, level, &mut kernel, &mut signature)
            .map_err(Stop::Failed)?;
        verify(&module)?;
    }
    fast_math::settle(&module, &machine, isa.has_fma()).map_err(Stop::Failed)?;
    unspecified::settle(&module, job.processor, &signature);
    let variant = &unspecified::usable_facts(&job.variant, &signature);
    let mut tuning = job.tuning.on(job.rung);
    if is_checked {
        // The tests follow one group at a time.
        tuning.disabled = tuning.disabled.with(Optimisation::AcrossGroups);
    }
    let work = bulkhead_spmd::Job { kernel, signature: &signature, sub_group_size, isa, variant, tuning };
    let code = bulkhead_spmd::compile(&module, &machine, &work, &mut |stage| {
        // Private memory is about to become a part of the arena, whose content LLVM does not know.
        if stage == "vectorise" {
            unset::erase_fills(&module);
        }
        progress.advance(&module, stage);
    });
    let bulkhead_spmd::Compiled { mut code, remarks } = code.map_err(Stop::Failed)?;
    if is_checked {
        // The tests rely on these too.
        code.assumes.pointers = job.variant.pointers;
    }
    checks::connect(&module);
    unspecified::leave_to_processor(&module, job.processor);
    verify(&module)?;

    progress.list(&module);
    if progress.wants_listings {
        progress.begin("explain");
        progress.send(Reply::Listing(remarks));
    }
    progress.begin("emit");
    let machine = if code.is_stopgap { target::machine(isa, Rung::Plain)? } else { machine };
    if isa == Isa::Neon {
        target::keep_selections(&module);
    }
    target::protect_stack(&module, job.debug);
    if progress.wants_listings {
        // Code generation changes the IR.
        let assembly = machine.emit(&module.clone(), Output::Assembly).map_err(Stop::Failed)?;
        progress.send(Reply::Listing(String::from_utf8_lossy(&assembly).into_owned()));
    }
    Ok(KernelCode { object: machine.emit(&module, Output::Object).map_err(Stop::Failed)?, legend, ..code })
}

/// For passes over a portable module, which have to be told of some processor.
pub fn some_machine() -> Result<TargetMachine> {
    target::machine(Isa::Sse42, Rung::Full)
}

/// Lets passes run on a function of a portable module, and find no unset scalar or division by zero to exploit.
pub fn keep_defined(module: &Module, function: Value) {
    unset::clear_scalars(module, function);
    division::guard_function(function);
}
