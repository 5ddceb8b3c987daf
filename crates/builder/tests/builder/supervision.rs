//! Whatever the worker does, the host lives, gets an error that names the cause, and builds again.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use bulkhead_builder::ErrorKind;
use bulkhead_testkit::{Device, built_file, in_child};

use crate::support::*;

const BUILD_PROGRAM_FAILURE: i32 = -11;

#[track_caller]
fn check_survives(variables: &[(&str, &str)], source: &str, kind: ErrorKind, phrases: &[&str]) {
    let home = Home::new();
    let builder = home.builder(variables);
    let error = build(&builder, source, "").unwrap_err();
    assert_mentions(&error.log, phrases);
    assert_eq!(error.kind, kind);
    generate(&builder, &build_affine(&builder, 3)).unwrap();
}

fn macro_explosion() -> String {
    let macros: String = (1..40).map(|level| format!("#define M{level} M{0} + M{0}\n", level - 1)).collect();
    format!("#define M0 1u\n{macros}kernel void k(global uint *v) {{ *v = M39; }}")
}

#[test]
fn a_crash_in_clang_fails_one_build_of_the_driver() {
    let device = Device::open();
    let Err(error) = device.build("#pragma clang __debug crash\n", "") else { panic!("it was built") };
    assert_eq!(error.code, BUILD_PROGRAM_FAILURE);
    assert_mentions(&error.log, &["the compiler crashed", "in stage 'source'", "bulkhead replay"]);
    check_affine(&device, 3);
}

/// A compiler that runs the real one, unless one of its first starts finds a signal to die of in mid-request.
fn doomed_compiler(home: &Home, signals: &[&str]) -> String {
    signals.iter().enumerate().for_each(|(index, signal)| home.write(&format!("signals/{index}"), signal));
    let script = r#"#!/bin/sh
        home=${0%/*}
        for file in "$home"/signals/*; do
            [ -f "$file" ] || break
            read -r signal < "$file"; /bin/rm "$file"; /usr/bin/head -c 1 <&3 > /dev/null; kill -s "$signal" $$
        done
        exec "$home/real""#;
    home.write("doomed", script);
    fs::set_permissions(home.path("doomed"), fs::Permissions::from_mode(0o700)).unwrap();
    symlink(built_file("bulkhead-compiler"), home.path("real")).unwrap();
    home.text("doomed")
}

#[test]
fn a_worker_that_is_killed_is_replaced_and_the_build_goes_on() {
    // Alone, because a script cannot be run while another thread's child holds it open for writing.
    in_child(&[], || {
        let home = Home::new();
        let compiler = doomed_compiler(&home, &["KILL", "TERM", "HUP"]);
        let built = build_affine(&home.builder(&[("BULKHEAD_COMPILER", &compiler)]), 3);
        assert_eq!((&built.log[..], home.files("signals"), home.files("reports")), ("", vec![], vec![]));

        home.write("signals/0", "KILL");
        let builder = home.builder(&[("BULKHEAD_COMPILER", &compiler), ("BULKHEAD_STRICT", "1")]);
        assert_eq!((&generate(&builder, &built).unwrap().log[..], home.files("signals")), ("", vec![]));
    });
}

#[test]
fn a_build_whose_every_worker_is_killed_fails() {
    in_child(&[], || {
        let home = Home::new();
        let builder = home.builder(&[("BULKHEAD_COMPILER", &doomed_compiler(&home, &["KILL"; 5]))]);
        assert_mentions(&build(&builder, "", "").unwrap_err().log, &["the compiler was killed", "SIGKILL"]);
        assert_eq!(children().first(), None);
        build_affine(&builder, 3);
    });
}

#[test]
fn each_limit_is_named() {
    let endless = ("BULKHEAD_LIMIT_TOKENS", "4000000000");
    let time = [("BULKHEAD_LIMIT_TIME", "1s"), endless];
    check_survives(
        &time,
        &macro_explosion(),
        ErrorKind::Rejected,
        &["time limit of 1 s", "BULKHEAD_LIMIT_TIME"],
    );
    let memory = [("BULKHEAD_LIMIT_MEMORY", "200M"), endless];
    check_survives(&memory, &macro_explosion(), ErrorKind::Rejected, &["200 MiB", "BULKHEAD_LIMIT_MEMORY"]);
    let tokens = [("BULKHEAD_LIMIT_TOKENS", "100000")];
    check_survives(&tokens, &macro_explosion(), ErrorKind::Rejected, &["BULKHEAD_LIMIT_TOKENS"]);
    let size = [("BULKHEAD_LIMIT_SOURCE", "1K")];
    check_survives(&size, &" ".repeat(1025), ErrorKind::Rejected, &["BULKHEAD_LIMIT_SOURCE"]);
    check_survives(&[], "#include __FILE__\n", ErrorKind::Rejected, &["190", "BULKHEAD_LIMIT_INCLUDE_DEPTH"]);
    check_survives(
        &[],
        &format!("constant int x = {}1;", "(".repeat(5000)),
        ErrorKind::Rejected,
        &["2048", "BULKHEAD_LIMIT_NESTING"],
    );
}

#[test]
fn depths_are_exact_and_count_for_cached_programs_too() {
    let home = Home::new();
    home.write("one.h", "#include <two.h>");
    home.write("two.h", format!("constant int x = {}1{};", "(".repeat(20), ")".repeat(20)));
    let builds = |variable, value| {
        build(&home.builder(&[(variable, value)]), "#include <one.h>", &format!("-I{}", home.text("")))
            .is_ok()
    };
    assert_eq!(["2", "1"].map(|depth| builds("BULKHEAD_LIMIT_INCLUDE_DEPTH", depth)), [true, false]);
    assert_eq!(["20", "19"].map(|depth| builds("BULKHEAD_LIMIT_NESTING", depth)), [true, false]);
}

#[test]
fn a_worker_that_sleeps_is_ended() {
    let home = Home::new();
    let builder =
        home.builder(&[("BULKHEAD_LIMIT_WALL_TIME", "300ms"), ("BULKHEAD_INJECT_FAULT", "hang@source")]);
    assert_mentions(&build(&builder, "", "").unwrap_err().log, &["300 ms", "BULKHEAD_LIMIT_WALL_TIME"]);
}

#[test]
fn garbage_is_not_believed() {
    let fault = [("BULKHEAD_INJECT_FAULT", "garbage@check,text=cursed")];
    check_survives(&fault, "// cursed", ErrorKind::Internal, &["makes no sense", "in stage 'check'"]);
}

#[test]
fn a_missing_compiler_is_named() {
    let home = Home::new();
    let error = build(&home.builder(&[("BULKHEAD_COMPILER", &home.text("absent"))]), "", "").unwrap_err();
    assert_mentions(&error.log, &["could not be started", &home.text("absent"), "bulkhead doctor"]);
}

#[test]
fn a_compiler_that_reads_nothing_and_floods_its_output_blocks_nobody() {
    // Alone, because a script cannot be run while another thread's child holds it open for writing.
    in_child(&[], || {
        let home = Home::new();
        home.write("impostor", "#!/bin/sh\necho last words; /usr/bin/head -c 3000000 /dev/zero; exit 7\n");
        fs::set_permissions(home.path("impostor"), fs::Permissions::from_mode(0o700)).unwrap();
        let builder = home.builder(&[("BULKHEAD_COMPILER", &home.text("impostor"))]);
        let error = build(&builder, &" ".repeat(4 << 20), "").unwrap_err();
        assert_mentions(&error.log, &["exit status: 7", "last words"]);
        assert!(error.log.len() < 100_000);
    });
}

#[test]
fn a_worker_is_reused_and_replaced_if_it_dies_idle() {
    in_child(&[], || {
        let home = Home::new();
        let builder = home.builder(&[]);
        assert_eq!(children().first(), None);
        build_affine(&builder, 3);
        let first = children();
        build(&builder, "nonsense", "").unwrap_err();
        build_affine(&builder, 5);
        assert_eq!((first.len(), children()), (1, first.clone()));
        signal(first[0], libc::SIGKILL);
        build_affine(&builder, 7);
        assert!(children().len() == 1 && children() != first);
        drop(builder);
        assert_eq!(children().first(), None);
    });
}
