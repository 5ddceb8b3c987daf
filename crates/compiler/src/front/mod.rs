//! The front end for OpenCL C and C++ for OpenCL.

mod arguments;
mod clang;
mod files;
mod prelude;

use bulkhead_llvm::Context;
use bulkhead_protocol::job::{self, Compile, Reply};

use crate::portable;
use crate::progress::{Progress, Result, Stop};
use files::Files;

pub fn compile(context: &Context, job: &Compile, progress: &mut Progress) -> Result<job::Module> {
    if progress.wants_listings {
        progress.begin("preprocess");
        let text = clang::preprocess(context, &arguments::command_line(job)?, Files::new(job, &mut |_| {}));
        let own_part = text.split_once(prelude::END).map_or(&text[..], |(_, rest)| rest.trim_start());
        progress.send(Reply::Listing(own_part.to_owned()));
    }
    progress.begin("source");
    let mut announce = |reply| progress.send(reply);
    let (module, log, files) =
        clang::compile(context, &arguments::command_line(job)?, Files::new(job, &mut announce));
    let log = log.replace("use -fbracket-depth=N", "set BULKHEAD_LIMIT_NESTING");
    let Some(module) = module else { return Err(Stop::Rejected(log)) };
    let uses_clock =
        files.mention_the_clock() || job.arguments.iter().any(|word| files::mentions_the_clock(word));
    let files = files.used;
    match portable::finish(&module, job.output, progress) {
        Ok(made) => Ok(job::Module { log, files, uses_clock, ..made }),
        Err(Stop::Rejected(errors)) => Err(Stop::Rejected(log + &errors)),
        Err(failure) => Err(failure),
    }
}
