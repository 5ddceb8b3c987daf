//! Runs the vectoriser's file tests: each file in `tests/files` is a kernel, with what it must give in its comments.
//! `docs/developing.md` describes the directives.
//!
//! A file becomes several tests, named `FILE::WAY`:
//!
//! | Way | Checks |
//! |---|---|
//! | `sse4.2`, `avx2`, `avx512`, `aarch64` | The results, at the width that the compiler picks and at several others |
//! | `plan-for-SET` | The results with the choices for a set that this processor cannot run |
//! | `audit`, `rungs`, `gpu` | The results in the audit build, on the fallback rungs, and on a GPU |
//! | `code` | The IR, the summary and the remarks, and the results with the same settings |
//! | `applies-NAME` | That the optimisation fires, that its switch stops it, and the results both ways |

mod code;
mod file;
mod formula;
mod launch;
mod run;
mod runner;
mod self_tests;
mod tokens;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use bulkhead_protocol::tuning::Optimisation;
use bulkhead_testkit::{ALL_ISAS, is_on_gpu, known_isas, record_skip};
use libtest_mimic::{Arguments, Completion, Trial};

use file::TestFile;
use runner::{Runner, Variables, variables};

type Result<T = ()> = std::result::Result<T, String>;

fn main() -> ExitCode {
    if runner::is_child() {
        return runner::serve();
    }
    let (mut trials, mut files) = (self_tests::trials(), Vec::new());
    for path in paths() {
        match TestFile::read(&path).map(Arc::new) {
            Ok(file) => {
                trials.extend(trials_of(&file));
                files.push(file);
            }
            Err(why) => trials.push(Trial::test(format!("{}::read", stem(&path)), || Err(why.into()))),
        }
    }
    trials.push(Trial::test("every_optimisation_has_a_file", move || Ok(cover_all_optimisations(&files)?)));
    // This changes the environment, which is best done before there are threads.
    let arguments = Arguments::from_args();
    if !arguments.list {
        bulkhead_testkit::install();
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn paths() -> Vec<PathBuf> {
    // The CPU device's package has these tests too, for cross-building.
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../spmd/tests/files");
    let mut paths =
        Vec::from_iter(fs::read_dir(folder).expect(folder).map(|entry| entry.expect(folder).path()));
    paths.sort();
    paths
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn has_isa(isa: &str) -> bool {
    known_isas().contains(&(isa, true))
}

fn trials_of(file: &Arc<TestFile>) -> Vec<Trial> {
    let mut trials = Vec::new();
    let mut add =
        |way: &str, lacked: Option<&'static str>, check: Box<dyn Fn(&TestFile) -> Result + Send>| {
            let (name, file) = (format!("{}::{way}", stem(&file.path)), Arc::clone(file));
            trials.push(Trial::ignorable_test(name.clone(), move || {
                let Some(lacked) = lacked else { return Ok(check(&file).map(|()| Completion::Completed)?) };
                record_skip(&name, lacked);
                Ok(Completion::ignored_with(format!("it needs {lacked}")))
            }));
        };
    if !file.is_cpu_only {
        add(
            "gpu",
            (!is_on_gpu()).then_some("a GPU"),
            Box::new(|file| check_results(file, &Variables::new())),
        );
    }
    if is_on_gpu() {
        return trials;
    }
    for (isa, is_present) in known_isas() {
        add(isa, (!is_present).then_some(isa), Box::new(move |file| check_widths(file, isa)));
    }
    for isa in ALL_ISAS.into_iter().filter(|isa| !has_isa(isa)) {
        add(&format!("plan-for-{isa}"), None, Box::new(move |file| check_results(file, &choices_of(isa))));
    }
    add("audit", None, Box::new(|file| check_results(file, &variables([("BULKHEAD_AUDIT", "1")]))));
    add("rungs", None, Box::new(check_rungs));
    if !file.expectations.is_empty() {
        add("code", None, Box::new(check_code));
    }
    for &optimisation in &file.applies {
        let check = move |file: &TestFile| check_switch(file, optimisation);
        add(&format!("applies-{}", optimisation.name()), None, Box::new(check));
    }
    trials
}

/// The variables with which the vectoriser decides as it would for this instruction set.
fn choices_of(isa: &str) -> Variables {
    variables([(if has_isa(isa) { "BULKHEAD_ISA" } else { "BULKHEAD_PLAN_FOR" }, isa)])
}

fn check_results(file: &TestFile, variables: &Variables) -> Result {
    (0..file.runs.len()).try_for_each(|run| runner::run_shared(variables, file, run).map(drop))
}

fn check_rungs(file: &TestFile) -> Result {
    ["narrow", "plain"]
        .into_iter()
        .try_for_each(|rung| check_results(file, &variables([("BULKHEAD_RUNG", rung)])))
}

fn check_widths(file: &TestFile, isa: &str) -> Result {
    check_results(file, &choices_of(isa))?;
    for (index, run) in file.runs.iter().enumerate() {
        for width in &run.widths {
            let forced = variables([("BULKHEAD_ISA", isa), ("BULKHEAD_WIDTH", &width.to_string())]);
            let log = runner::run_shared(&forced, file, index)?;
            let expected = file.fixed_width.unwrap_or(file.least_width.max(*width));
            if log.widths().is_empty() || log.widths().iter().any(|made| *made != expected) {
                return Err(format!("with {forced:?}, the code does not have width {expected}:\n{log}"));
            }
        }
    }
    Ok(())
}

/// The variables that the file's `target` and `settings` stand for.
fn own_variables(file: &TestFile) -> Variables {
    choices_of(file.target).into_iter().chain(file.settings.clone()).collect()
}

/// Runs the file in a process of its own, and says whether the optimisation fired in its first run.
fn fires(file: &TestFile, variables: &Variables, optimisation: Optimisation) -> Result<bool> {
    let mut runner = Runner::start(variables)?;
    let logs = (0..file.runs.len()).map(|run| runner.run(file, run)).collect::<Result<Vec<_>>>()?;
    Ok(logs[0].applied().contains(optimisation))
}

fn check_code(file: &TestFile) -> Result {
    code::check(file)?;
    if file.settings.is_empty() { Ok(()) } else { check_results(file, &own_variables(file)) }
}

fn check_switch(file: &TestFile, optimisation: Optimisation) -> Result {
    let (name, mut variables) = (optimisation.name(), own_variables(file));
    let log = runner::run_shared(&variables, file, 0)?;
    if !log.applied().contains(optimisation) {
        return Err(format!("with {variables:?}, {name} does not fire:\n{log}"));
    }
    *variables.entry("BULKHEAD_DISABLE".into()).or_default() += &format!(",{name}");
    match fires(file, &variables, optimisation)? {
        true => Err(format!("with {variables:?}, {name} still fires")),
        false => Ok(()),
    }
}

fn cover_all_optimisations(files: &[Arc<TestFile>]) -> Result {
    let is_untested = |it: &&Optimisation| !files.iter().any(|file| file.applies.contains(it));
    match Vec::from_iter(Optimisation::ALL.iter().filter(is_untested).map(|it| it.name())) {
        untested if untested.is_empty() => Ok(()),
        untested => Err(format!("no file has `// applies:` for {}", untested.join(", "))),
    }
}
