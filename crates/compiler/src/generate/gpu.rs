//! The last stages for an NVIDIA GPU: PTX, and then a cubin.

use bulkhead_llvm::{Module, Value};
use bulkhead_nvptx::AssemblerError;
use bulkhead_protocol::code::{KernelCode, Rung};
use bulkhead_protocol::gpu::nvidia_options;
use bulkhead_protocol::job::{Generate, Reply};
use bulkhead_protocol::signature::KernelSignature;

use crate::portable::assembly;
use crate::progress::{Progress, Result, Stop};

pub fn generate(
    module: &Module,
    kernel: Value,
    signature: &KernelSignature,
    job: &Generate,
    capability: u32,
    progress: &mut Progress,
) -> Result<KernelCode> {
    let number = |key| {
        module.functions().into_iter().find_map(|function| function.text_attribute(key)?.parse::<u32>().ok())
    };
    let (most_registers, level) = (number(nvidia_options::MOST_REGISTERS), number(nvidia_options::LEVEL));
    let has_ptx = module.functions().into_iter().any(assembly::has_ptx);
    let neutral = &super::some_machine()?;
    let work = bulkhead_nvptx::Job {
        kernel,
        signature,
        variant: &job.variant,
        rung: job.rung,
        tuning: job.tuning,
        capability,
        most_registers,
        neutral,
    };
    let code = bulkhead_nvptx::compile(module, &work, &mut |stage| progress.advance(module, stage));
    // LLVM reports an operand that suits no register only to the context.
    let complaints = module.context().take_errors();
    if has_ptx && !complaints.is_empty() {
        return Err(Stop::rejected(format!("in a kernel with inline PTX: {complaints}")));
    }
    let code = code.map_err(Stop::Failed)?;
    if progress.wants_listings {
        progress.send(Reply::Listing(String::from_utf8_lossy(&code.object).into_owned()));
    }

    progress.begin("assemble");
    let highest = match job.rung {
        Rung::Full => 3,
        Rung::Narrow => 1,
        Rung::Plain => 0,
    };
    match bulkhead_nvptx::assemble(
        &job.assembler,
        &code.object,
        capability,
        level.unwrap_or(highest).min(highest),
    ) {
        Ok(object) => Ok(KernelCode { object, ..code }),
        Err(AssemblerError::Unusable(why)) => Err(Stop::rejected(why)),
        Err(AssemblerError::Refused(log)) if has_ptx => {
            Err(Stop::rejected(format!("in a kernel with inline PTX: {log}")))
        }
        Err(AssemblerError::Refused(log)) => Err(Stop::Failed(log)),
    }
}
