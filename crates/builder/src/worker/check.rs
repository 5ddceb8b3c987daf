//! What has to hold of a reply before the host sizes or indexes memory by it.

use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::code::{KernelCode, Variant};
use bulkhead_protocol::job::{Job, Module, Reply};
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

use super::Answer;

type Verdict<T = ()> = Result<T, &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn answer(job: &Job, reply: Reply) -> Verdict<Answer> {
    match (job, reply) {
        (_, Reply::Rejected { log }) => Ok(Answer::Rejected(log)),
        (Job::Generate(job), Reply::Code(made)) => code(&made, &job.variant).map(|()| Answer::Code(made)),
        (Job::Generate(_), _) => Err("it is not machine code"),
        (_, Reply::Module(made)) => module(&made).map(|()| Answer::Module(made)),
        _ => Err("it is not a module"),
    }
}

fn module(module: &Module) -> Verdict {
    require(module.bitcode.0.starts_with(b"BC\xc0\xde"), "the module is not bitcode")?;
    module.signature.kernels.iter().try_for_each(kernel)
}

fn kernel(kernel: &KernelSignature) -> Verdict {
    kernel.arguments.iter().try_for_each(|argument| {
        let end = argument.offset.checked_add(argument.bytes);
        require(end.is_some_and(|end| end <= kernel.argument_bytes), "an argument lies outside its block")?;
        require(argument.kind == ArgumentKind::Value || argument.bytes == 8, "an address is not 8 bytes long")
    })
}

fn code(code: &KernelCode, offered: &Variant) -> Verdict {
    require(code.object.starts_with(b"\x7fELF"), "the code is not an ELF object")?;
    require(!code.step.contains(&0), "the code has a step of 0")?;
    require(code.local_bytes.is_multiple_of(ALIGNMENT as u64), "local memory is not aligned")?;
    let assumes = &code.assumes;
    let is_offered = (assumes.local_size.is_none() || assumes.local_size == offered.local_size)
        && assumes.zero_offset <= offered.zero_offset
        && assumes.narrow_ids <= offered.narrow_ids
        && assumes.small_buffers <= offered.small_buffers
        && assumes.disjoint_buffers <= offered.disjoint_buffers
        && assumes.constants.iter().all(|constant| offered.constants.contains(constant))
        && assumes.image_formats.iter().all(|format| offered.image_formats.contains(format));
    require(is_offered, "the code assumes what the launch does not promise")
}
