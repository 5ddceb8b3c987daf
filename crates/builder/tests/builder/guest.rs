//! The host is somebody else's program.

use std::fs;
use std::io::{Read, Write};
use std::os::fd::IntoRawFd;
use std::path::Path;

use bulkhead_testkit::{Device, in_child};

use crate::support::*;

const UNCACHED: (&str, &str) = ("BULKHEAD_CACHE", "0");

fn has_ended(id: i32) -> Option<()> {
    process_status(id).is_none_or(|(state, _)| state == 'Z').then_some(())
}

#[test]
fn a_worker_inherits_nothing() {
    in_child(&[], || {
        // SAFETY: these calls change only the state of this process, which belongs to this test.
        unsafe {
            libc::dup2(2, 50);
            libc::signal(libc::SIGUSR1, libc::SIG_IGN);
            let mut blocked = std::mem::zeroed();
            libc::sigaddset(&mut blocked, libc::SIGUSR2);
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, std::ptr::null_mut());
        }
        let home = Home::new();
        let builder = home.builder(&[]);
        build_affine(&builder, 3);
        let id = children()[0];
        let worker = Path::new("/proc").join(id.to_string());
        assert!(!worker.join("fd/50").exists());
        assert_eq!(fs::read(worker.join("environ")).unwrap(), b"");
        let status = fs::read_to_string(worker.join("status")).unwrap();
        let mask = |name| u64::from_str_radix(status.split_once(name).unwrap().1[..17].trim(), 16).unwrap();
        assert_eq!((mask("SigBlk:"), mask("SigIgn:") & 1 << (libc::SIGUSR1 - 1)), (0, 0));
        // SAFETY: the call takes no memory.
        assert_eq!(unsafe { libc::getpgid(id) }, id);
    });
}

#[test]
fn a_crash_is_noticed_with_sigchld_ignored() {
    in_child(&[], || {
        // SAFETY: this process belongs to this test.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        let home = Home::new();
        let builder = home.builder(&[]);
        assert_mentions(&build(&builder, "#pragma clang __debug crash\n", "").unwrap_err().log, &["crashed"]);
        build_affine(&builder, 3);
    });
}

#[test]
fn closed_standard_streams_stay_free() {
    in_child(&[UNCACHED], || {
        let child = fork(|| {
            // SAFETY: nothing in this child uses the streams again.
            (0..3).for_each(|number| _ = unsafe { libc::close(number) });
            check_affine(&Device::open(), 3);
            assert!((0..3).all(|number| fs::read_link(format!("/proc/self/fd/{number}")).is_err()));
        });
        assert_eq!(wait(child), 0);
    });
}

#[test]
fn descriptors_that_the_host_has_closed_and_reused_are_left_alone() {
    in_child(&[], || {
        let home = Home::new();
        let builder = home.builder(&[]);
        build_affine(&builder, 3);
        let log = fs::File::create(home.path("log")).unwrap().into_raw_fd();
        // SAFETY: the only descriptors in this range are the builder's, which is what the test is about.
        (10..40).for_each(|number| assert_eq!(unsafe { libc::dup2(log, number) }, number));
        build_affine(&builder, 5);
        drop(builder);
        assert!(
            (10..40)
                .all(|number| fs::read_link(format!("/proc/self/fd/{number}")).unwrap() == home.path("log"))
        );
        assert_eq!((fs::read(home.path("log")).unwrap(), children()), (vec![], vec![]));
    });
}

#[test]
fn a_forked_child_has_workers_of_its_own() {
    in_child(&[], || {
        let home = Home::new();
        let builder = home.builder(&[UNCACHED]);
        build_affine(&builder, 3);
        let workers = children();
        let child = fork(|| {
            build_affine(&builder, 5);
            assert_eq!(children().len(), 1);
        });
        assert_eq!(wait(child), 0);
        build_affine(&builder, 7);
        assert_eq!(children(), workers);
    });
}

#[test]
fn a_worker_ends_with_its_host_though_a_forked_child_lives_on() {
    in_child(&[], || {
        let home = Home::new();
        let (mut ours, mut theirs) = std::os::unix::net::UnixStream::pair().unwrap();
        let host = fork(|| {
            let builder = home.builder(&[]);
            build_affine(&builder, 3);
            theirs.write_all(&children()[0].to_le_bytes()).unwrap();
            theirs.set_read_timeout(Some(std::time::Duration::from_secs(100))).unwrap();
            fork(|| _ = theirs.read(&mut [0]));
            std::mem::forget(builder);
        });
        assert_eq!(wait(host), 0);
        let mut worker = [0; 4];
        ours.read_exact(&mut worker).unwrap();
        eventually(|| has_ended(i32::from_le_bytes(worker)));
        ours.write_all(b"x").unwrap();
    });
}

#[test]
fn a_build_works_on_a_small_stack_in_a_removed_directory() {
    in_child(&[], || {
        let home = Home::new();
        fs::create_dir(home.path("gone")).unwrap();
        std::env::set_current_dir(home.path("gone")).unwrap();
        fs::remove_dir(home.path("gone")).unwrap();
        let builder = home.builder(&[]);
        let small = std::thread::Builder::new().stack_size(64 << 10);
        small.spawn(move || generate(&builder, &build_affine(&builder, 3)).unwrap()).unwrap().join().unwrap();
    });
}

#[test]
fn the_worker_is_found_beside_the_target_of_a_link() {
    let home = Home::new();
    std::os::unix::fs::symlink(bulkhead_testkit::built_file("libbulkhead.so"), home.path("link.so")).unwrap();
    in_child(&[UNCACHED, ("OCL_ICD_VENDORS", &home.text("link.so"))], || check_affine(&Device::open(), 3));
}
