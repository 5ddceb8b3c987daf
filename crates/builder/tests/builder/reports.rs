use std::fs;

use bulkhead_builder::report::Report;
use bulkhead_builder::{Replayed, Source};

use crate::support::*;

fn only_report(home: &Home, directory: &str) -> Report {
    let [path] = &home.files(directory)[..] else { panic!("expected one report") };
    Report::from_bytes(&fs::read(path).unwrap()).unwrap()
}

#[track_caller]
fn assert_repeats(report: &Report) {
    let elsewhere = Home::new();
    let replayed = report.replay(&elsewhere.settings(&[]));
    assert!(
        matches!(&replayed, Replayed::Failed(symptom) if symptom.resembles(&report.symptom)),
        "{replayed:?}"
    );
    assert_eq!(elsewhere.files("").len(), 0);
}

#[test]
fn a_crash_in_a_header_repeats_without_the_header_on_disk() {
    let home = Home::new();
    home.write("include/outer.h", format!("#define INNER \"{}\"\n#include INNER", home.text("inner.h")));
    home.write("inner.h", "#if TRIGGER\n#pragma clang __debug crash\n#endif");
    let options = format!("-DTRIGGER -I{}", home.text("include"));
    for _ in 0..2 {
        let log = build(&home.builder(&[]), "#include <outer.h>", &options).unwrap_err().log;
        assert_mentions(&log, &[home.files("reports")[0].to_str().unwrap()]);
    }
    let report = only_report(&home, "reports");
    drop(home);
    assert_eq!((&report.symptom.cause[..], &report.symptom.stage[..]), ("crash", "source"));
    assert_mentions(&report.symptom.detail, &["clang::"]);
    assert_repeats(&report);
    let mended = report.with_sources([b"// nothing".to_vec()]);
    assert!(matches!(mended.replay(&Home::new().settings(&[])), Replayed::Succeeded));
}

#[test]
fn a_failure_in_a_linked_kernel_is_reported_with_every_source() {
    let home = Home::new();
    let builder = home.builder(&[("BULKHEAD_INJECT_FAULT", "crash@emit,rung=full")]);
    let headers = [("f.h".to_owned(), b"int f(void);".to_vec())];
    let sources = ["#include <f.h>\nkernel void k(global int *v) { *v = f(); }", "int f(void) { return 1; }"];
    let objects = sources.map(|text| {
        builder.compile(Source { headers: &headers, ..Source::new(text.as_bytes()) }, b"").unwrap().binary
    });
    generate(&builder, &builder.link(&objects.each_ref(), b"").unwrap()).unwrap();
    let report = only_report(&home, "reports");
    let parts = report.sources();
    assert_eq!(
        parts.iter().map(|part| &part.name[..]).collect::<Vec<_>>(),
        ["0-program.cl", "1-f.h", "2-program.cl", "3-f.h"]
    );
    assert_repeats(&report);
    assert_repeats(&report.with_sources(parts.into_iter().map(|part| part.text)));
    assert_repeats(&report.with_module(&report.module().unwrap()));
}

#[test]
fn a_report_goes_to_the_temporary_directory_if_it_must() {
    let home = Home::new();
    home.write("reports", "in the way");
    let log = build(&home.builder(&[]), "#pragma clang __debug crash\n", "").unwrap_err().log;
    assert_mentions(&log, &[&home.text("bulkhead-reports-")]);
}

#[test]
fn a_report_of_version_1_still_repeats() {
    let report = Report::from_bytes(include_bytes!("../samples/version-1.report")).unwrap();
    assert_repeats(&report);
    assert_repeats(&report.with_sources(report.sources().into_iter().map(|part| part.text)));
}

#[test]
fn a_report_of_version_2_still_repeats() {
    // Its source builds only with the capabilities that it names.
    assert_repeats(&Report::from_bytes(include_bytes!("../samples/version-2.report")).unwrap());
}
