use bulkhead_builder::ErrorKind;
use bulkhead_testkit::{Device, in_child};

use crate::support::*;

const FAULT: &str = "BULKHEAD_INJECT_FAULT";
const OUT_OF_RESOURCES: i32 = -5;

#[test]
fn a_fallback_runs_correctly_and_is_logged() {
    let faults = [
        ("crash@emit,rung=full", "fell back to code compiled at the least width\n"),
        (
            "garbage@load,rung=full;memory@emit,rung=narrow",
            "fell back to code compiled at the least width, unoptimised",
        ),
    ];
    for (fault, phrase) in faults {
        let limit = ("BULKHEAD_LIMIT_MEMORY", "200M");
        in_child(&[("BULKHEAD_STRICT", "0"), ("BULKHEAD_CACHE", "0"), limit, (FAULT, fault)], || {
            let device = Device::open();
            let program = device.build(AFFINE, "-DSCALE=3").unwrap();
            run_affine(&device, &program, 3).unwrap();
            assert_mentions(&program.log(), &["kernel k, at full width", phrase, "bulkhead replay"]);
        });
    }
}

#[test]
fn strict_makes_a_fallback_an_error_of_the_launch() {
    in_child(&[("BULKHEAD_CACHE", "0"), (FAULT, "crash@emit,rung=full")], || {
        let device = Device::open();
        let program = device.build(AFFINE, "-DSCALE=3").unwrap();
        assert_eq!(run_affine(&device, &program, 3).unwrap_err().code, OUT_OF_RESOURCES);
        assert_mentions(&program.log(), &["error: kernel k, at full width: the compiler crashed"]);
    });
}

#[test]
fn a_limit_in_the_scalar_passes_is_not_met_twice() {
    let home = Home::new();
    let builder =
        home.builder(&[(FAULT, "memory@optimise,rung=full,rung=narrow"), ("BULKHEAD_LIMIT_MEMORY", "200M")]);
    let log = generate(&builder, &build_affine(&builder, 3)).unwrap().log;
    assert_mentions(&log, &["at full width", "fell back to code compiled at the least width, unoptimised"]);
    assert!(!log.contains("at the least width:"), "{log}");
}

#[test]
fn the_end_of_the_ladder_is_an_error_and_one_report() {
    let home = Home::new();
    let builder = home.builder(&[(FAULT, "crash@emit")]);
    let error = generate(&builder, &build_affine(&builder, 3)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Internal);
    assert_mentions(
        &error.log,
        &["warning: kernel k, at the least width:", "error: kernel k", "in stage 'emit'"],
    );
    assert_eq!(home.files("reports").len(), 1);
}

#[test]
fn a_failure_is_remembered_once_it_has_repeated() {
    const SKIPPED: &str = "not tried again";
    let fault = (FAULT, "crash@emit,rung=full");
    let is_skipped = |builder: &_| {
        let log = generate(builder, &build_affine(builder, 3)).unwrap().log;
        assert_mentions(&log, &["the compiler crashed", "fell back"]);
        log.contains(SKIPPED)
    };
    let home = Home::new();
    assert_eq!([(); 3].map(|()| is_skipped(&home.builder(&[fault]))), [false, false, true]);
    assert!(!is_skipped(&home.builder(&[fault, ("BULKHEAD_LIMIT_TIME", "60")])));
    let uncached = home.builder(&[fault, ("BULKHEAD_CACHE", "0")]);
    assert_eq!([(); 3].map(|()| is_skipped(&uncached)), [false, false, true]);

    let healthy = home.builder(&[]);
    assert_eq!(generate(&healthy, &build_affine(&healthy, 3)).unwrap().log, "");
}

#[test]
fn starting_lower_is_no_fallback() {
    let home = Home::new();
    let builder = home.builder(&[
        ("BULKHEAD_RUNG", "plain"),
        ("BULKHEAD_STRICT", "1"),
        (FAULT, "crash@load,rung=full"),
    ]);
    assert_eq!(generate(&builder, &build_affine(&builder, 3)).unwrap().log, "");
}
