//! The process: limits, last words, and its end.

use bulkhead_protocol::job::*;

use crate::client::{Worker, request, source};

fn faulty(kind: FaultKind) -> Request {
    let fault = Some(Fault { stage: "check".into(), kind });
    Request { fault, ..request(Job::Compile(source("kernel void k() {}", ""))) }
}

#[test]
fn a_job_that_passes_a_limit_is_told_which() {
    let cases = [
        (FaultKind::Spin, Limits { cpu_milliseconds: 200, memory_bytes: 1 << 30 }, Limit::CpuTime),
        (FaultKind::Memory, Limits { cpu_milliseconds: 60_000, memory_bytes: 200 << 20 }, Limit::Memory),
    ];
    for (kind, limits, expected) in cases {
        let reply = Worker::start().ask(&Request { limits, ..faulty(kind) }).reply;
        assert!(matches!(reply, Some(Reply::OverLimit(limit)) if limit == expected), "{reply:?}");
    }
}

#[test]
fn the_worker_leaves_when_its_socket_closes_in_the_middle_of_a_job() {
    let mut worker = Worker::start();
    worker.send(&faulty(FaultKind::Hang));
    for stage in ["source", "check"] {
        assert!(matches!(worker.receive(), Some(Reply::Stage(name)) if name == stage));
    }
    assert!(worker.hang_up().0.success());
}

#[test]
fn a_crash_leaves_a_last_word() {
    for (text, word) in [
        ("#pragma clang __debug crash\n", "illegal instruction (in stage source)"),
        ("#pragma clang __debug llvm_fatal_error\n", "LLVM gave up"),
        (&format!("int f(int x) {{ return {}x; }}", "~".repeat(2_000_000)), "stack overflow"),
    ] {
        let mut worker = Worker::start();
        assert!(worker.run(Job::Compile(source(text, ""))).reply.is_none());
        let (status, said) = worker.hang_up();
        assert!(!status.success() && said.contains(word), "{said}");
    }
}

#[test]
fn one_job_leaves_nothing_to_the_next() {
    let mut worker = Worker::start();
    let good =
        || Job::Compile(source("struct s { int a; }; kernel void k(global struct s *p) { p->a = 1; }", ""));
    let first = worker.run(good()).module();
    worker.run(Job::Compile(source("struct s { char c; }; #error", "-Dk=j"))).rejection();
    assert_eq!(worker.run(good()).module().bitcode, first.bitcode);
    let (status, said) = worker.hang_up();
    assert!(status.success() && said.is_empty(), "{said}");
}
