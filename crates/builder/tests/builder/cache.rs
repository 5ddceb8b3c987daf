use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::thread;

use bulkhead_builder::cache::Store;
use bulkhead_builder::{Builder, Source};
use bulkhead_protocol::code::{Isa, Variant};
use bulkhead_protocol::job::EntryPoint;
use bulkhead_testkit::{Device, built_file, in_child};

use crate::support::*;

fn entries(home: &Home) -> Vec<PathBuf> {
    home.files("kernels").into_iter().filter(|path| path.file_name().unwrap().len() == 64).collect()
}

/// Whether the program was a hit, and all that was made.
fn make(builder: &Builder) -> (bool, Vec<u8>) {
    let built = build_affine(builder, 3);
    (built.is_cached, [built.binary.export(), &generate(builder, &built).unwrap().code.object].concat())
}

#[test]
fn a_warm_run_of_the_driver_starts_no_worker() {
    let home = Home::new();
    for workers in [1, 0] {
        in_child(&[("XDG_CACHE_HOME", &home.text("cache"))], || {
            check_affine(&Device::open(), 3);
            assert_eq!(children().len(), workers);
        });
    }
}

#[test]
fn no_damage_changes_a_result() {
    let home = Home::new();
    let builder = home.builder(&[]);
    let (_, sound) = make(&builder);
    let damages: [fn(&Path); 6] = [
        |path| fs::write(path, "").unwrap(),
        |path| fs::write(path, &fs::read(path).unwrap()[..100]).unwrap(),
        |path| {
            fs::write(path, fs::read(path).unwrap().iter().map(|byte| byte | 1).collect::<Vec<_>>()).unwrap()
        },
        |path| fs::set_permissions(path, Permissions::from_mode(0o666)).unwrap(),
        |path| fs::remove_file(path).and_then(|()| symlink("/dev/zero", path)).unwrap(),
        |path| fs::rename(path, path.with_extension("part")).unwrap(),
    ];
    for damage in damages {
        entries(&home).iter().for_each(|path| damage(path));
        assert!(make(&builder) == (false, sound.clone()) && make(&builder) == (true, sound.clone()));
    }
    assert_eq!(home.files("kernels").len(), 3, "two entries and the ledger");
}

#[test]
fn it_is_private() {
    let home = Home::new();
    make(&home.builder(&[]));
    for path in home.files("kernels").into_iter().chain([home.path("kernels")]) {
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0);
    }
}

#[test]
fn builds_work_where_nothing_can_be_stored() {
    in_child(&[], || {
        let home = Home::new();
        home.write("file", "");
        let blocked = home.builder(&[("BULKHEAD_CACHE_DIR", &home.text("file/cache"))]);
        assert_eq!(make(&blocked), make(&blocked));
        // SAFETY: this process belongs to this test. Passing the limit would kill it.
        unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 100, rlim_max: 100 }) };
        let full = home.builder(&[]);
        assert_eq!(make(&full), make(&full));
        assert_eq!(entries(&home), [""; 0].map(PathBuf::from));
    });
}

#[test]
fn the_key_covers_every_input() {
    let home = Home::new();
    let builder = home.builder(&[]);
    let options = format!("-I{} -I{}", home.text("first"), home.text("second"));
    let kernels = |header: &str, options: &str| {
        let headers = [("own.h".to_owned(), header.into())];
        let text = b"#include <own.h>\n#include <outer.h>\nkernel void NAME(void) {}";
        let built =
            builder.build(Source { headers: &headers, ..Source::new(text) }, options.as_bytes()).unwrap();
        (
            built.signature.kernels.iter().map(|kernel| kernel.name.clone()).collect::<String>(),
            built.is_cached,
        )
    };
    home.write("second/outer.h", "#include <inner.h>");
    home.write("second/inner.h", "#define NAME a");
    assert_eq!([kernels("", &options), kernels("", &options)], [("a".into(), false), ("a".into(), true)]);
    home.write("second/inner.h", "#define NAME b");
    assert_eq!(kernels("", &options).0, "b");
    home.write("first/inner.h", "#define NAME c");
    assert_eq!(kernels("", &options).0, "c");
    assert_eq!(kernels("#define c d", &options).0, "d");
    assert_eq!(kernels("", &format!("{options} -Dc=e")).0, "e");

    let (binary, entry) = (build_affine(&builder, 3).binary, EntryPoint::Kernel("k".into()));
    let object = |isa| builder.generate(&binary, &entry, isa, &Variant::default()).unwrap().code.object;
    assert_ne!(object(Isa::Sse42), object(Isa::Avx2));
}

#[test]
fn a_header_belongs_to_the_working_directory() {
    in_child(&[], || {
        let home = Home::new();
        let builder = home.builder(&[]);
        for (name, directive) in
            [("a", "include"), ("b", "include"), ("c", "inc\\\nlude"), ("d", "inc\\\nlude")]
        {
            home.write(&format!("{name}/name.h"), format!("#define NAME {name}"));
            std::env::set_current_dir(home.path(name)).unwrap();
            let built = build(&builder, &format!("#{directive} \"name.h\"\nkernel void NAME(void) {{}}"), "")
                .unwrap();
            assert_eq!(built.signature.kernels[0].name, name);
            assert_eq!(build_affine(&builder, 3).is_cached, name != "a");
        }
    });
}

#[test]
fn another_compiler_and_the_clock_make_a_miss() {
    in_child(&[], || {
        let home = Home::new();
        let hits = ["", "", "# another release"].map(|remark| {
            let script = format!("#!/bin/sh\n{remark}\nexec \"${{0%/*}}/real\"\n");
            if fs::read_to_string(home.path("compiler")).ok().as_ref() != Some(&script) {
                _ = symlink(built_file("bulkhead-compiler"), home.path("real"));
                home.write("compiler", script);
                fs::set_permissions(home.path("compiler"), Permissions::from_mode(0o700)).unwrap();
            }
            make(&home.builder(&[("BULKHEAD_COMPILER", &home.text("compiler"))])).0
        });
        assert_eq!(hits, [false, true, false]);
        let builder = home.builder(&[]);
        assert_eq!(
            [(); 2].map(|()| build(&builder, "constant char t[] = __TIME__;", "").unwrap().is_cached),
            [false; 2]
        );
    });
}

#[test]
fn it_stays_within_its_size_and_keeps_what_is_not_its_own() {
    let home = Home::new();
    home.write("kernels/notes.txt", "mine");
    let settings = home.settings(&[("BULKHEAD_CACHE_SIZE", "40K")]);
    let (store, builder) = (Store::new(&settings).unwrap(), Builder::new(settings));
    for scale in 0..25 {
        build_affine(&builder, scale);
        assert!(store.usage().unwrap().bytes <= 40 << 10);
    }
    assert!(build_affine(&builder, 24).is_cached && !build_affine(&builder, 0).is_cached);
    assert!(store.clear().unwrap().entries > 2);
    assert_eq!(home.files("kernels"), [home.path("kernels/notes.txt")]);
}

#[test]
fn eight_builders_on_a_cold_cache_compile_once() {
    let home = Home::new();
    let builders = [(); 8].map(|()| home.builder(&[]));
    let made = thread::scope(|scope| {
        builders.each_ref().map(|builder| scope.spawn(|| make(builder))).map(|thread| thread.join().unwrap())
    });
    assert_eq!(made.iter().filter(|(is_cached, _)| !is_cached).count(), 1);
    assert!(made.iter().all(|(_, bytes)| *bytes == made[0].1));
}

#[test]
fn a_process_that_is_killed_or_stopped_with_a_claim_blocks_nobody() {
    in_child(&[], || {
        for (blow, patience, is_stored) in [(libc::SIGKILL, "1000s", true), (libc::SIGSTOP, "1s", false)] {
            let home = Home::new();
            let holder =
                fork(|| drop(build_affine(&home.builder(&[("BULKHEAD_INJECT_FAULT", "hang@source")]), 3)));
            let is_locked = |path: &PathBuf| {
                fs::read_to_string("/proc/locks")
                    .unwrap()
                    .contains(&format!(":{} ", path.metadata().unwrap().ino()))
            };
            eventually(|| home.files("kernels").into_iter().find(is_locked));
            signal(holder, blow);
            build_affine(&home.builder(&[("BULKHEAD_LIMIT_TIME", patience)]), 3);
            signal(holder, libc::SIGKILL);
            wait(holder);
            assert_eq!(entries(&home).len(), usize::from(is_stored));
        }
    });
}
