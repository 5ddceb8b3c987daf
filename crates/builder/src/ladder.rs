//! The second step of a build: machine code for one kernel, more cautiously after each failure.

use std::time::Instant;

use bulkhead_protocol::code::{Isa, KernelCode, Rung, Variant};
use bulkhead_protocol::job::{EntryPoint, Generate, Job};

use crate::log::{Milliseconds, Topic};
use crate::worker::{Answer, Cause};
use crate::{Binary, Builder, Error, ErrorKind};

const RUNGS: [(Rung, &str); 3] = [
    (Rung::Full, "at full width"),
    (Rung::Narrow, "at the least width"),
    (Rung::Plain, "at the least width, unoptimised"),
];

#[derive(Clone, Debug)]
pub struct Generated {
    pub code: KernelCode,
    /// Text to add to the program's build log. It is empty unless the code is a fallback.
    pub log: String,
}

impl Builder {
    /// Makes machine code for an entry of an executable.
    pub fn generate(
        &self,
        executable: &Binary,
        entry: &EntryPoint,
        isa: Isa,
        variant: &Variant,
    ) -> Result<Generated, Error> {
        let started = Instant::now();
        let name = match entry {
            EntryPoint::Kernel(name) => format!("kernel {name}"),
            EntryPoint::Initialiser => "the initialiser of the program's variables".into(),
        };
        let flags = executable.flags();
        // Only someone with a debugger can tell that `-cl-opt-disable` was obeyed.
        let rungs = if flags.debug && flags.unoptimised { &RUNGS[2..] } else { &RUNGS };
        let mut log = String::new();
        let mut kind = ErrorKind::Internal;
        for (index, &(rung, manner)) in rungs.iter().enumerate() {
            let (module, entry, variant) = (executable.module(), entry.clone(), variant.clone());
            let job = Generate { module, entry, isa, variant, rung, debug: flags.debug };
            let failure = match self.run(Job::Generate(job)) {
                Ok(Answer::Code(code)) => {
                    if index > 0 {
                        log += &format!("warning: {name}: fell back to code compiled {manner}\n");
                        self.settings.log.print(Topic::Error, format_args!("{log}"));
                    }
                    let time = Milliseconds(started.elapsed());
                    self.settings
                        .log
                        .print(Topic::Compile, format_args!("{name}: {} ({time})", code.summary));
                    return Ok(Generated { code, log });
                }
                Ok(Answer::Rejected(why)) => {
                    log += &why;
                    kind = ErrorKind::Rejected;
                    break;
                }
                Ok(Answer::Module(_)) => break,
                Err(failure) => failure,
            };
            if self.settings.strict
                || index + 1 == rungs.len()
                || matches!(failure.cause, Cause::NotStarted(_))
            {
                log += &format!("error: {name}, {manner}: {failure}\n{}", failure.detail);
                break;
            }
            log += &format!("warning: {name}, {manner}: {failure}\n");
        }
        self.settings.log.print(Topic::Error, format_args!("{log}"));
        Err(Error { kind, log })
    }
}
