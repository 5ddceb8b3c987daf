//! The last stages for an NVIDIA GPU: PTX, and then a cubin.

use bulkhead_llvm::{Module, Value};
use bulkhead_nvptx::AssemblerError;
use bulkhead_protocol::code::KernelCode;
use bulkhead_protocol::job::{Generate, Reply};
use bulkhead_protocol::signature::KernelSignature;

use crate::progress::{Progress, Result, Stop};

pub fn generate(
    module: &Module,
    kernel: Value,
    signature: &KernelSignature,
    job: &Generate,
    capability: u32,
    progress: &mut Progress,
) -> Result<KernelCode> {
    let neutral = &super::some_machine()?;
    let work =
        bulkhead_nvptx::Job { kernel, signature, variant: &job.variant, rung: job.rung, capability, neutral };
    let code = bulkhead_nvptx::compile(module, &work, &mut |stage| progress.advance(module, stage));
    let code = code.map_err(Stop::Failed)?;
    if progress.wants_listings {
        progress.send(Reply::Listing(String::from_utf8_lossy(&code.object).into_owned()));
    }

    progress.begin("assemble");
    match bulkhead_nvptx::assemble(&job.assembler, &code.object, capability, job.rung) {
        Ok(object) => Ok(KernelCode { object, ..code }),
        Err(AssemblerError::Unusable(why)) => Err(Stop::rejected(why)),
        Err(AssemblerError::Refused(log)) => Err(Stop::Failed(log)),
    }
}
