//! The second step of a build: machine code for one kernel, more cautiously after each failure.

use std::time::Instant;

use bulkhead_protocol::code::{Isa, KernelCode, Processor, Rung, Variant};
use bulkhead_protocol::job::{Bitcode, EntryPoint, Generate, Job, ModuleKind};
use bulkhead_protocol::memory;
use bulkhead_settings::log::{Milliseconds, Topic};
use bulkhead_settings::names::RUNGS;
use bulkhead_settings::trace::Span;

use crate::cache::Key;
use crate::input::Origin;
use crate::jobs::{Obtained, Task};
use crate::report::Report;
use crate::target::Target;
use crate::temps::Temps;
use crate::worker::{Cause, Notes, Stop};
use crate::{Binary, Builder, Error, ErrorKind, Listing, assembler};

fn manner(rung: Rung) -> &'static str {
    match rung {
        Rung::Full => "at full width",
        Rung::Narrow => "at the least width",
        Rung::Plain => "at the least width, unoptimised",
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated {
    pub code: KernelCode,
    /// Text to add to the program's build log. It is empty unless the code is a fallback.
    pub log: String,
    /// Empty unless the settings ask for them.
    pub listings: Vec<Listing>,
    pub is_cached: bool,
}

pub fn entry_name(entry: &EntryPoint) -> &str {
    match entry {
        EntryPoint::Kernel(name) | EntryPoint::Checked(name, _) => name,
        EntryPoint::Initialiser => "(initialiser)",
    }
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
        let compile = || self.generate_afresh(executable, entry, Processor::Cpu(isa), variant);
        self.generate_or_take_stored(executable, (entry, isa, variant), compile)
    }

    pub fn has_cache(&self) -> bool {
        self.cache.is_some()
    }

    /// Whether [`Self::generate`] would probably find a kernel's code in the cache.
    pub fn has_code(&self, executable: &Binary, kernel: &str, isa: Isa, variant: &Variant) -> bool {
        let target = Target {
            entry: EntryPoint::Kernel(kernel.into()),
            processor: Processor::Cpu(isa),
            variant: variant.clone(),
            rung: self.settings.first_rung,
            tuning: self.settings.tuning,
        };
        let key = self.key(&self.code_facts(executable, &target));
        self.cache.as_ref().zip(key).is_some_and(|(cache, key)| cache.has(key))
    }

    fn code_facts<'a>(&self, executable: &'a Binary, target: &'a Target) -> impl serde::Serialize + use<'a> {
        let Target { entry, processor, variant, rung, tuning } = target;
        let assembler = matches!(processor, Processor::Gpu(_)).then(|| self.assembler().cloned());
        ("generate", executable.checksum(), entry, processor, assembler, variant, rung, tuning)
    }

    /// As [`Self::generate`], for any processor, and never with code that the binary holds.
    pub fn generate_afresh(
        &self,
        executable: &Binary,
        entry: &EntryPoint,
        processor: Processor,
        variant: &Variant,
    ) -> Result<Generated, Error> {
        let flags = executable.flags();
        // Only someone with a debugger can tell that `-cl-opt-disable` was obeyed.
        let first = if flags.debug && flags.unoptimised { Rung::Plain } else { self.settings.first_rung };
        let rungs = &RUNGS[RUNGS.partition_point(|rung| *rung < first)..];
        let rungs = if self.settings.strict { &rungs[..1] } else { rungs };
        let target = Target {
            entry: entry.clone(),
            processor,
            variant: variant.clone(),
            rung: first,
            tuning: self.settings.tuning,
        };
        let mut log = String::new();
        let outcome = self.descend(executable, target, rungs, &mut log);
        if !log.is_empty() {
            self.settings.log.print(Topic::Error, format_args!("{log}"));
        }
        match outcome {
            Ok(made) => Ok(Generated { log, ..made }),
            Err(kind) => Err(Error { kind, log }),
        }
    }

    fn descend(
        &self,
        executable: &Binary,
        mut target: Target,
        rungs: &[Rung],
        log: &mut String,
    ) -> Result<Generated, ErrorKind> {
        let started = Instant::now();
        let name = format!("kernel {}", entry_name(&target.entry));
        let cache = self.cache.as_ref();
        let (mut is_reported, mut skips_narrow) = (false, false);
        for (index, &rung) in rungs.iter().enumerate() {
            if rung == Rung::Narrow && skips_narrow {
                continue;
            }
            target.rung = rung;
            if rung == Rung::Plain && index > 0 {
                target.variant = Variant::default();
            }
            let is_last = index + 1 == rungs.len();
            let heading = format!("{}: {name}, {}", if is_last { "error" } else { "warning" }, manner(rung));
            let key = self.strike_key(executable, &target);
            let record = key.and_then(|key| self.strikes.get(cache, key));
            if let Some(record) = record.as_ref().filter(|record| record.has_repeated()) {
                *log += &format!("{heading}: not tried again after repeated failures: {}", record.summary);
                is_reported = true;
                continue;
            }
            let mut notes = Notes::default();
            let failure = match self.attempt(executable, &target, &mut notes) {
                Ok(Obtained { product: code, is_cached }) => {
                    if let Some(key) = key.filter(|_| record.is_some() && !is_cached) {
                        self.strikes.forget(cache, key);
                    }
                    if index > 0 {
                        *log += &format!("warning: {name}: fell back to code compiled {}\n", manner(rung));
                    }
                    let (time, cached) =
                        (Milliseconds(started.elapsed()), if is_cached { ", cached" } else { "" });
                    self.settings
                        .log
                        .print(Topic::Compile, format_args!("{name}: {} ({time}{cached})", code.summary));
                    if !code.applied.is_empty() {
                        self.settings.log.print(Topic::Optimise, format_args!("{name}: {}", code.applied));
                    }
                    return Ok(Generated { code, log: String::new(), listings: notes.listings, is_cached });
                }
                Err(Stop::Refused(error)) => {
                    *log += &error.log;
                    return Err(error.kind);
                }
                Err(Stop::Failed(failure)) if matches!(failure.cause, Cause::NotStarted(_)) => {
                    *log += &format!("error: {name}: {failure}\n");
                    break;
                }
                Err(Stop::Failed(failure)) => failure,
            };
            let mut note = String::new();
            if !std::mem::replace(&mut is_reported, true) {
                let kernel = Some((executable.clone(), target.clone()));
                note = Report::file(
                    (&self.settings, self.compiler()),
                    &failure,
                    Origin::of_binary(executable),
                    ModuleKind::Executable,
                    kernel,
                );
            }
            *log += &format!("{heading}: {failure}\n{}{note}", if is_last { &failure.detail } else { "" });
            if let Some(key) = key.filter(|_| failure.may_repeat()) {
                self.strikes.add(cache, key, format!("{failure}\n{note}"));
            }
            // On a CPU the narrow rung runs the same scalar passes, and would run into the same limit.
            skips_narrow = matches!(target.processor, Processor::Cpu(_))
                && failure.is_over_limit()
                && failure.stage.as_deref() == Some("optimise");
        }
        Err(ErrorKind::Internal)
    }

    pub(crate) fn attempt(
        &self,
        executable: &Binary,
        target: &Target,
        notes: &mut Notes,
    ) -> Result<Obtained<KernelCode>, Stop> {
        let (Target { entry, variant, .. }, facts) = (target, self.code_facts(executable, target));
        let job = || {
            let (module, debug) = (Bitcode(memory::copy(executable.module())?), executable.flags().debug);
            let Target { entry, processor, variant, rung, tuning } = target.clone();
            let found = matches!(processor, Processor::Gpu(_)).then(|| self.assembler()).flatten();
            let assembler = found.map_or(assembler::LIBRARY.as_ref(), |found| found.path.as_os_str());
            let assembler = assembler.as_encoded_bytes().to_vec();
            Ok(Job::Generate(Generate { module, entry, processor, assembler, variant, rung, tuning, debug }))
        };
        let task =
            Task::<KernelCode> { key: self.key(&facts), promise: variant, job: &job, may_store: &|_| true };
        let (started, outcome) = (Instant::now(), self.obtain(&task, notes));
        let is_cached = outcome.as_ref().ok().map(|obtained| obtained.is_cached);
        self.settings
            .trace
            .record(started, || Span::of_build(format!("code for {}", entry_name(entry)), is_cached));
        if let Some(temps) = Temps::new(&self.settings, &format!("kernel-{}", entry_name(entry)), &facts) {
            temps.keep_listings(&notes.listings);
            outcome.iter().for_each(|obtained| temps.keep("kernel.o", &obtained.product.object));
        }
        outcome
    }

    /// Leaves out the variant, so that a slow failure is not paid for once for each local size.
    /// Higher limits deserve a new attempt.
    fn strike_key(&self, executable: &Binary, target: &Target) -> Option<Key> {
        let limits = self.settings.limits;
        let conditions =
            (limits.cpu_time, limits.wall_time, limits.memory_bytes, &self.settings.injection.text);
        let facts = (
            "strikes",
            executable.checksum(),
            &target.entry,
            target.processor,
            target.rung,
            target.tuning,
            conditions,
        );
        self.key(&facts).or_else(|| Key::of(&facts))
    }
}
