//! `BULKHEAD_INJECT_FAULT`: which jobs the compiler is told to fail.

use std::sync::atomic::{AtomicU64, Ordering};

use bulkhead_protocol::code::Rung;
use bulkhead_protocol::job::{Fault, FaultKind, Job};
use memchr::memmem;

use crate::names::parse_rung;

/// Rules such as `crash@emit,rung=full,text=popcount,one-in=3`, with semicolons between them.
#[derive(Clone, Debug, Default)]
pub struct Injection {
    /// As the user wrote it.
    pub text: String,
    rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
struct Rule {
    fault: Fault,
    /// Any rung, and any other job, if this is empty.
    rungs: Vec<Rung>,
    /// All of these occur in the source or in the module.
    texts: Vec<String>,
    one_in: u64,
}

impl Injection {
    pub fn parse(text: &str) -> Option<Self> {
        let rules = text.split_terminator(';').map(Rule::parse).collect::<Option<_>>()?;
        Some(Self { text: text.into(), rules })
    }

    /// Leaves nothing to chance, for a replay.
    pub fn certain(fault: &str) -> Option<Self> {
        let mut injection = Self::parse(fault)?;
        injection.rules.iter_mut().for_each(|rule| rule.one_in = 1);
        Some(injection)
    }

    /// The fault of the first rule that applies.
    pub fn choose(&self, job: &Job) -> Option<Fault> {
        self.rules.iter().find(|rule| rule.applies_to(job)).map(|rule| rule.fault.clone())
    }

    /// The rules that can have caused a failure of this kind in this stage.
    pub fn rules_for(&self, cause: &str, stage: &str) -> String {
        let fits = |rule: &Rule| rule.fault.stage == stage && cause_of(rule.fault.kind) == cause;
        let rules = self.text.split(';').zip(&self.rules).filter(|(_, rule)| fits(rule));
        rules.map(|(text, _)| text).collect::<Vec<_>>().join(";")
    }
}

fn cause_of(kind: FaultKind) -> &'static str {
    match kind {
        FaultKind::Crash => "crash",
        FaultKind::Hang => "hang",
        FaultKind::Spin => "time",
        FaultKind::Memory => "memory",
        FaultKind::Garbage => "garbage",
    }
}

impl Rule {
    fn parse(text: &str) -> Option<Self> {
        use FaultKind::{Crash, Garbage, Hang, Memory, Spin};
        let mut parts = text.split(',');
        let (cause, stage) = parts.next()?.split_once('@')?;
        let kind = [Crash, Hang, Spin, Memory, Garbage].into_iter().find(|kind| cause_of(*kind) == cause)?;
        let fault = Fault { stage: stage.into(), kind };
        let mut rule = Self { fault, rungs: Vec::new(), texts: Vec::new(), one_in: 1 };
        for part in parts {
            match part.split_once('=')? {
                ("rung", name) => rule.rungs.push(parse_rung(name)?),
                ("text", text) => rule.texts.push(text.into()),
                ("one-in", count) => rule.one_in = count.parse().ok().filter(|count| *count > 0)?,
                _ => return None,
            }
        }
        Some(rule)
    }

    fn applies_to(&self, job: &Job) -> bool {
        let (inputs, rung): (Vec<&[u8]>, _) = match job {
            Job::Compile(job) => (vec![&job.source], None),
            Job::Translate { il, .. } | Job::Inspect { il } => (vec![il], None),
            Job::Link { modules, .. } => (modules.iter().map(|module| &module.0[..]).collect(), None),
            Job::Generate(job) => (vec![&job.module.0], Some(job.rung)),
        };
        (self.rungs.is_empty() || rung.is_some_and(|rung| self.rungs.contains(&rung)))
            && self
                .texts
                .iter()
                .all(|text| inputs.iter().any(|input| memmem::find(input, text.as_bytes()).is_some()))
            && draw().is_multiple_of(self.one_in)
    }
}

/// The same numbers in every run.
fn draw() -> u64 {
    static DRAWS: AtomicU64 = AtomicU64::new(0);
    fastrand::Rng::with_seed(DRAWS.fetch_add(1, Ordering::Relaxed)).u64(..)
}
