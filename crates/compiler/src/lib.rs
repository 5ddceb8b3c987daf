//! The worker: front ends, linking, normalising and code generation.
//!
//! Every front end gives a portable spir64 module (`portable`), from which `generate` makes machine code
//! for one kernel at a time. Nothing is kept from one job to the next.

mod front;
mod generate;
mod link;
mod portable;
mod progress;
mod server;
mod shim;
mod spir;
mod spirv;

use bulkhead_llvm::Context;
use bulkhead_protocol::job::{Job, Reply};

use progress::Progress;
pub use server::serve;

/// The IR or assembly that a job has made by the end of a stage, or else the job's log.
pub fn listing(job: &Job, stage: &str) -> Result<String, String> {
    let (mut current, mut text) = (String::new(), None);
    let mut note = |reply| match reply {
        Reply::Stage(name) => current = name,
        Reply::Listing(listing) if current == stage => text = Some(listing),
        _ => {}
    };
    match (run(&Context::default(), job, &mut Progress::new(&mut note, true)), text) {
        (_, Some(text)) => Ok(text),
        (Reply::Rejected { log } | Reply::Failed { log }, None) => Err(log),
        _ => Err(format!("this job has no stage {stage}")),
    }
}

/// The context has to be fresh. It is the caller's, so that freeing it does not delay the reply.
fn run(context: &Context, job: &Job, progress: &mut Progress) -> Reply {
    let outcome = match job {
        Job::Compile(job) => front::compile(context, job, progress).map(Reply::Module),
        Job::Link { modules, output } => link::link(context, modules, *output, progress).map(Reply::Module),
        Job::Generate(job) => generate::generate(context, job, progress).map(Reply::Code),
        Job::Translate { il, constants, options, output } => {
            spirv::translate(context, il, constants, *options, *output, progress).map(Reply::Module)
        }
        Job::Inspect { il } => spirv::inspect(il, progress).map(Reply::Constants),
    };
    outcome.unwrap_or_else(Reply::from)
}
