//! Compares each generated kernel's results, at every width, with those of unoptimised scalar code.

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use bulkhead_stress::{Outcome, Runner, kernel, serve_if_asked};

const QUICK_SEEDS: Range<u64> = 0..60;
/// One fault tends to break many kernels, and each takes a while to reduce.
const MOST_FAILURES: usize = 3;
const PROGRESS_EVERY: u64 = 100;

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("STRESS_SEEDS") else { return QUICK_SEEDS };
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    range.filter(|range| !range.is_empty()).expect("STRESS_SEEDS should be a range such as 0..20000")
}

fn reference() -> Runner {
    match env::var("STRESS_REFERENCE") {
        Ok(driver) => Runner::new("reference", &[("OCL_ICD_VENDORS", &driver)]),
        Err(_) => Runner::new("plain", &[("BULKHEAD_RUNG", "plain")]),
    }
}

fn subjects() -> Vec<Runner> {
    let widths = bulkhead_testkit::isas().map(|isa| Runner::new(isa, &[("BULKHEAD_ISA", isa)]));
    widths.chain([Runner::new("narrow", &[("BULKHEAD_RUNG", "narrow")])]).collect()
}

/// How a kernel fails: the runner that is at fault, and what it gave.
struct Failure<'a> {
    runner: &'a mut Runner,
    outcome: Outcome,
}

fn first_failure<'a>(source: &str, subjects: &'a mut [Runner], expected: &Outcome) -> Option<Failure<'a>> {
    let mut runs = subjects.iter_mut().map(|runner| Failure { outcome: runner.run(source), runner });
    runs.find(|run| run.outcome != *expected)
}

/// Reduces the kernel if it fails, saves it, and says what went wrong.
fn examine(seed: u64, reference: &mut Runner, subjects: &mut [Runner]) -> Option<String> {
    if seed.is_multiple_of(PROGRESS_EVERY) {
        eprintln!("at seed {seed}");
    }
    let draft = kernel(seed);
    let expected = reference.run(&draft.text());
    let (failure, reduced) = if let Outcome::Results(_) = expected {
        let failure = first_failure(&draft.text(), subjects, &expected)?;
        eprintln!("seed {seed} fails on {}; reducing it", failure.runner.name);
        let reduced = draft.reduced(|source| {
            let outcome = failure.runner.run(source);
            outcome.kind() == failure.outcome.kind() && outcome != reference.run(source)
        });
        (failure, reduced)
    } else {
        eprintln!("seed {seed} fails on {}; reducing it", reference.name);
        let reduced = draft.reduced(|source| reference.run(source).kind() == expected.kind());
        (Failure { runner: reference, outcome: expected }, reduced)
    };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("stress-{seed}.cl"));
    fs::write(&path, reduced.text()).expect("a writable target folder");
    Some(format!(
        "seed {seed}, reduced in {}: {} gave {:?}",
        path.display(),
        failure.runner.name,
        failure.outcome
    ))
}

#[test]
fn every_width_gives_the_same_results() {
    serve_if_asked();
    let (mut reference, mut subjects) = (reference(), subjects());
    let in_turn = env::var_os("STRESS_IN_TURN").is_some();
    let failures: Vec<_> = seeds()
        .filter_map(|seed| {
            let turn = seed as usize % subjects.len();
            examine(seed, &mut reference, if in_turn { &mut subjects[turn..=turn] } else { &mut subjects })
        })
        .inspect(|failure| eprintln!("{failure}"))
        .take(MOST_FAILURES)
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
