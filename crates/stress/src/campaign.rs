//! Runs a range of seeds on several threads, and reduces the kernels that fail.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::{fs, mem, thread};

use crate::configuration::{self, Configuration};
use crate::coverage::{Coverage, patterns_of};
use crate::draft::Draft;
use crate::generate;
use crate::runner::{Runner, Verdict};

const PROGRESS_EVERY: u64 = 500;
const UNPOISONED: &str = "no thread has panicked";

pub struct Campaign {
    pub seeds: Range<u64>,
    /// If given, only the seeds that have one of these patterns run.
    pub patterns: Option<Vec<String>>,
    pub threads: usize,
    /// One fault tends to break many kernels.
    pub most_failures: usize,
    pub reduces: bool,
    /// Where kernels that fail are saved.
    pub folder: PathBuf,
}

#[derive(Default)]
pub struct Findings {
    pub failures: Vec<String>,
    pub coverage: Coverage,
}

impl Campaign {
    /// The calling test has to begin with [`crate::serve_if_asked`].
    pub fn run(&self) -> Findings {
        let runners: Vec<Mutex<Option<Runner>>> =
            (0..configuration::COUNT).map(|_| Mutex::default()).collect();
        let (seeds, findings) = (Mutex::new(self.seeds.clone()), Mutex::new(Findings::default()));
        let next_seed = || {
            let goes_on = findings.lock().expect(UNPOISONED).failures.len() < self.most_failures;
            seeds.lock().expect(UNPOISONED).next().filter(|_| goes_on)
        };
        let work = || std::iter::from_fn(next_seed).for_each(|seed| self.examine(seed, &runners, &findings));
        // A child finds its test by the name of the thread that starts it.
        let name = thread::current().name().expect("a test's thread").to_owned();
        thread::scope(|scope| {
            for _ in 0..self.threads {
                thread::Builder::new().name(name.clone()).spawn_scoped(scope, work).expect("a thread");
            }
        });
        findings.into_inner().expect(UNPOISONED)
    }

    fn examine(&self, seed: u64, runners: &[Mutex<Option<Runner>>], findings: &Mutex<Findings>) {
        if seed.is_multiple_of(PROGRESS_EVERY) {
            eprintln!("at seed {seed}");
        }
        let (draft, mut configuration) = (generate::kernel(seed), Configuration::of(seed));
        let source = draft.text();
        let has = |wanted: &String| patterns_of(&source).split(' ').any(|pattern| pattern == wanted);
        if self.patterns.as_ref().is_some_and(|patterns| !patterns.iter().any(has)) {
            return;
        }
        let run = |configuration: &Configuration| {
            let mut runner = runners[configuration.row].lock().expect(UNPOISONED);
            runner.take_if(|runner| runner.variables != configuration.variables);
            runner.get_or_insert_with(|| Runner::new(configuration.variables.clone())).run(&source)
        };
        let mut report = run(&configuration);
        findings.lock().expect(UNPOISONED).coverage.add(&source, &configuration, &report);
        if report.verdict == Verdict::Agrees && report.width == 1 && !configuration.sets("WIDTH") {
            configuration = Configuration::forcing_vectors(seed);
            report = run(&configuration);
            findings.lock().expect(UNPOISONED).coverage.vectorised_again += usize::from(report.width > 1);
        }
        if !matches!(report.verdict, Verdict::Agrees | Verdict::Skipped(_)) {
            let path = self.folder.join(format!("stress-{seed}.cl"));
            let note = format!("seed {seed} with {}: {}", configuration.text(), report.verdict);
            let failure =
                format!("{note}\n    patterns: {}\n    saved as {}", patterns_of(&source), path.display());
            eprintln!("{failure}");
            findings.lock().expect(UNPOISONED).failures.push(failure);
            let text = if self.reduces { reduced(draft, configuration, &report.verdict) } else { source };
            fs::write(path, format!("// note: {note}\n{text}")).expect("a writable folder");
        }
    }
}

fn reduced(draft: Draft, configuration: Configuration, verdict: &Verdict) -> String {
    // The oracle's refusals are all of one kind, and nearly any step would bring one.
    if matches!(verdict, Verdict::Invalid(_)) {
        return draft.text();
    }
    let mut runner = Runner::new(configuration.variables);
    draft
        .reduced(|source| mem::discriminant(&runner.run(source).verdict) == mem::discriminant(verdict))
        .text()
}
