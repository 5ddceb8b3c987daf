//! Compares the results of generated kernels with the oracle's. `docs/generated-kernels.md` lists the variables.

use std::io::{self, Write};
use std::ops::Range;
use std::{env, fs, thread};

use bulkhead_stress::{Campaign, Runner, Verdict, serve_if_asked};

const QUICK_SEEDS: Range<u64> = 0..600;
const EMULATED_SEEDS: Range<u64> = 0..150;
/// More would only wait for the children of the commonest settings.
const MOST_THREADS: usize = 4;

fn number(variable: &str, default: usize) -> usize {
    env::var(variable)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{variable} is no number")))
}

fn chosen_seeds() -> Option<Range<u64>> {
    let text = env::var("STRESS_SEEDS").ok()?;
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    Some(range.filter(|range| !range.is_empty()).expect("STRESS_SEEDS should be a range such as 0..20000"))
}

#[test]
fn generated_kernels_agree_with_the_oracle() {
    serve_if_asked();
    if let Some(path) = env::var_os("STRESS_FILE") {
        let source = fs::read_to_string(path).expect("STRESS_FILE should name a saved kernel");
        return assert_eq!(Runner::new(Vec::new()).run(&source).verdict, Verdict::Agrees);
    }
    let is_emulated = env::var_os("TESTKIT_RUNNER").is_some();
    let campaign = Campaign {
        seeds: chosen_seeds().unwrap_or(if is_emulated { EMULATED_SEEDS } else { QUICK_SEEDS }),
        patterns: env::var("STRESS_PATTERNS").ok().map(|names| names.split(',').map(String::from).collect()),
        threads: number(
            "STRESS_THREADS",
            thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS),
        ),
        most_failures: number("STRESS_FAILURES", 3),
        reduces: number("STRESS_REDUCE", 1) != 0,
        folder: env!("CARGO_TARGET_TMPDIR").into(),
    };
    let findings = campaign.run();
    let coverage = findings.coverage;
    // The harness does not capture this, so what was skipped always shows.
    _ = writeln!(io::stderr(), "{coverage}");
    assert!(findings.failures.is_empty(), "{}", findings.failures.join("\n"));
    assert!(coverage.seeds > 0, "no seed ran");

    // Some optimisations need the choices of AVX2 or AVX-512, and so a processor that has one of them.
    let is_quick_share =
        campaign.seeds == QUICK_SEEDS && campaign.patterns.is_none() && !bulkhead_testkit::is_on_gpu();
    if is_quick_share && bulkhead_testkit::isas().any(|isa| isa == "avx2") {
        assert!(coverage.never_fired().is_empty(), "these no longer fire: {}", coverage.never_fired());
        assert!(coverage.has_spirv(), "no seed ran from SPIR-V");
        let vectorised = coverage.vectorised + coverage.vectorised_again;
        assert!(10 * vectorised >= 9 * coverage.seeds, "too few seeds ran as vector code");
    }
}
