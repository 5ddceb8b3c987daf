//! Workers under a memory limit, which a mock of the cgroup's files sets.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, thread};

use bulkhead_builder::{Builder, ErrorKind};
use bulkhead_testkit::in_child;

use crate::support::*;

const GREEDY: (&str, &str) = ("BULKHEAD_INJECT_FAULT", "memory@source,text=greedy");

fn limited_builder(home: &Home, mebibytes: u64) -> Builder {
    home.write("proc/self/cgroup", "0::/job\n");
    home.write("sys/fs/cgroup/job/memory.max", (mebibytes << 20).to_string());
    let mut settings = home.settings(&[GREEDY, ("BULKHEAD_CACHE", "0")]);
    settings.system_root = home.path("");
    Builder::new(settings)
}

#[test]
fn a_job_that_outgrows_the_group_fails_alone() {
    in_child(&[], || {
        let home = Home::new();
        let builder = &limited_builder(&home, 600);
        thread::scope(|scope| {
            (1..4).for_each(|scale| {
                _ = scope.spawn(move || (0..8).for_each(|_| _ = build_affine(builder, scale)))
            });
            let error = build(builder, "// greedy", "").unwrap_err();
            assert_mentions(&error.log, &["cgroup's memory limit of 600 MiB"]);
            assert_eq!(error.kind, ErrorKind::Rejected);
        });
        generate(builder, &build_affine(builder, 3)).unwrap();
    });
}

#[test]
fn threads_take_turns_where_only_one_worker_fits() {
    in_child(&[], || {
        let (home, most) = (Home::new(), &AtomicUsize::new(0));
        let builder = &limited_builder(&home, 256);
        let build_and_count = move |scale| {
            build_affine(builder, scale);
            most.fetch_max(children().len(), Relaxed);
        };
        thread::scope(|scope| (1..7).for_each(|scale| _ = scope.spawn(move || build_and_count(scale))));
        assert_eq!(most.load(Relaxed), 1);
    });
}

#[test]
fn other_processes_of_the_group_count_but_its_page_cache_does_not() {
    in_child(&[], || {
        let home = Home::new();
        let builder = limited_builder(&home, 8192);
        home.write("sys/fs/cgroup/job/memory.current", (8190u64 << 20).to_string());
        assert_mentions(&build(&builder, "// greedy", "").unwrap_err().log, &["cgroup's memory limit"]);
        build_affine(&builder, 3);
        assert_eq!(children().first(), None);
        home.write("sys/fs/cgroup/job/memory.stat", format!("inactive_file {}\n", 4u64 << 30));
        build_affine(&builder, 3);
        assert_eq!(children().len(), 1);
    });
}

#[test]
fn a_worker_is_the_first_victim_of_the_oom_killer() {
    in_child(&[], || {
        let home = Home::new();
        let builder = home.builder(&[]);
        build_affine(&builder, 3);
        assert_eq!(fs::read_to_string(format!("/proc/{}/oom_score_adj", children()[0])).unwrap(), "1000\n");
    });
}
