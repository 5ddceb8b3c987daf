//! The instruction sets on which tests run, by the names that `BULKHEAD_ISA` takes.

use crate::child::is_child;
use crate::skipped::skip_part;
use crate::{fail_on_hang, in_child, output_of};

/// Those of every architecture.
pub const ALL_ISAS: [&str; 4] = ["sse4.2", "avx2", "avx512", "aarch64"];

/// Each instruction set of this architecture, from the narrowest, and whether this processor has it.
pub fn known_isas() -> Vec<(&'static str, bool)> {
    #[cfg(target_arch = "aarch64")]
    return vec![("aarch64", true)];
    #[cfg(target_arch = "x86_64")]
    vec![
        ("sse4.2", true),
        ("avx2", is_x86_feature_detected!("avx2")),
        ("avx512", is_x86_feature_detected!("avx512vl")),
    ]
}

/// The instruction sets that this processor has. The others are reported as skipped by the calling test.
pub fn isas() -> impl Iterator<Item = &'static str> {
    let mut sets = known_isas();
    // A GPU has only one.
    sets.truncate(if crate::is_on_gpu() { 1 } else { sets.len() });
    sets.iter().filter(|(_, is_present)| !is_present && !is_child()).for_each(|(isa, _)| skip_part(isa));
    sets.into_iter().filter_map(|(isa, is_present)| is_present.then_some(isa))
}

/// Runs `body` once for each instruction set that this processor has.
#[track_caller]
pub fn for_each_isa(body: impl Fn()) {
    for isa in isas() {
        in_child(&[("BULKHEAD_ISA", isa)], &body);
    }
}

/// The variable for each instruction set: it is run if this processor has it, and otherwise only planned for.
fn plans() -> Vec<(&'static str, &'static str)> {
    let present = Vec::from_iter(isas());
    let lacked = ALL_ISAS.into_iter().filter(|isa| !present.contains(isa) && !crate::is_on_gpu());
    present
        .iter()
        .map(|isa| ("BULKHEAD_ISA", *isa))
        .chain(lacked.map(|isa| ("BULKHEAD_PLAN_FOR", isa)))
        .collect()
}

/// As [`for_each_isa`], and then with the vectoriser's choices for each other set. A hang fails.
#[track_caller]
pub fn for_each_plan(body: impl Fn()) {
    for plan in plans() {
        in_child(&[plan], || fail_on_hang(&body));
    }
}

/// As [`for_each_plan`], for a test of an optimisation, which has to fire for at least one set.
#[track_caller]
pub fn for_each_plan_applying(optimisation: &str, body: impl Fn()) {
    let mut log = String::new();
    for plan in plans() {
        output_of(
            &[plan, ("BULKHEAD_LOG", "optimise")],
            || fail_on_hang(&body),
            |printed| log += &printed.stderr,
        );
    }
    let lists = log.lines().filter_map(|line| line.strip_prefix("bulkhead: optimise: ")?.rsplit(' ').next());
    let has_fired = lists.flat_map(|list| list.split(',')).any(|name| name == optimisation);
    // A child comes here on its way to a later call, and a GPU has none of these optimisations.
    assert!(has_fired || is_child() || crate::is_on_gpu(), "{optimisation} never fired:\n{log}");
}
