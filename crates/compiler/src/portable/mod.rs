//! The portable module, which every front end makes and a program binary stores.
//!
//! It is spir64 IR as Clang writes it, before any pass. Kernels have the `spir_kernel` convention and
//! describe their parameters in `!kernel_arg_*` nodes. Built-ins are declarations with Clang's mangled
//! names. A constant with the attachment `!bulkhead.escapes` lies among the program's variables.
//! An executable has a kernel for each of its [`blocks`].
//! An image, sampler, pipe, queue or event may have a `target` type, or be a pointer or an integer.

pub mod assembly;
pub mod blocks;
pub mod c_math;
mod check;
mod escapes;
mod fields;
pub mod globals;
pub mod mangling;
mod mend;
pub mod mismatches;
pub mod references;
pub mod signature;

use bulkhead_llvm::{Linkage, Module, Value};
use bulkhead_protocol::job::{self, Bitcode, ModuleKind};
use bulkhead_protocol::signature::{KernelSignature, ProgramSignature};

use crate::progress::{Progress, Result, verify};

use references::References;

pub const TRIPLE: &str = "spir64-unknown-unknown";
pub const LAYOUT: &str =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";
pub const KERNEL_CONVENTION: u32 = 76;
pub const PRINTF: &str = "printf";
/// Clang calls this for a sampler that the program defines.
pub const MAKE_SAMPLER: &str = "__translate_sampler_initializer";

/// Ends a front end's last stage: checks its module, and packs it for the driver.
pub fn finish(module: &Module, output: ModuleKind, progress: &mut Progress) -> Result<job::Module> {
    keep_inline_definitions(module);
    verify(module)?;
    progress.advance(module, "check");
    if output == ModuleKind::Executable {
        blocks::lower(module)?;
    }
    let block_bytes = globals::Block::of(module).bytes;
    let signature = match output {
        ModuleKind::Executable => program_signature(module)?,
        ModuleKind::Object | ModuleKind::Library => ProgramSignature::default(),
    };
    progress.list(module);
    let bitcode = Bitcode(module.to_bitcode());
    let moves_constants = signature.globals_bytes > block_bytes;
    Ok(job::Module {
        bitcode,
        signature,
        log: String::new(),
        files: Vec::new(),
        uses_clock: false,
        moves_constants,
    })
}

/// In C99, a plain `inline` function needs another definition elsewhere. Nobody writes that in a kernel.
fn keep_inline_definitions(module: &Module) {
    for symbol in module.functions().into_iter().chain(module.globals()) {
        if symbol.linkage() == Linkage::LLVMAvailableExternallyLinkage {
            symbol.set_linkage(Linkage::LLVMLinkOnceAnyLinkage);
        }
    }
}

fn program_signature(module: &Module) -> Result<ProgramSignature> {
    let constructors = globals::constructors(module);
    let is_kernel = |function: &Value| {
        function.calling_convention() == KERNEL_CONVENTION
            && !function.is_declaration()
            && !constructors.contains(function)
    };
    let kernels: Vec<Value> = module.functions().into_iter().filter(is_kernel).collect();
    let variables = globals::Block::of(module).places.into_iter().map(|(variable, _)| variable);
    let roots: Vec<Value> = kernels.iter().chain(&constructors).copied().chain(variables).collect();
    let mut references = References::from(module, &roots);
    if mend::mend(module, &roots, &references)? {
        verify(module)?;
        references = References::from(module, &roots);
    }
    check::executable(&references, module.layout())?;
    escapes::escaping_constants(&references).into_iter().for_each(globals::move_to_block);
    let describe = |(kernel, brings_assembly): (&Value, bool)| {
        Ok(KernelSignature { brings_assembly, ..signature::of(module, *kernel, &references)? })
    };
    let kernels = kernels
        .iter()
        .zip(assembly::brought_by(&kernels, &references))
        .map(describe)
        .collect::<Result<_>>()?;
    let block = globals::Block::of(module);
    Ok(ProgramSignature {
        kernels,
        globals_bytes: block.bytes,
        variables: block.named_variables(module.layout()),
    })
}
