//! Source in, signatures and records of files out.

use std::fs;
use std::path::Path;

use bulkhead_protocol::job::*;
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

use crate::client::{Worker, compile, source};

fn kernel(text: &str, arguments: &str) -> KernelSignature {
    compile(source(text, arguments)).module().signature.kernels.remove(0)
}

#[test]
fn arguments_are_laid_out_as_their_types_ask() {
    let text = "typedef struct __attribute__((aligned(32))) { char c; } wide;
        __attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(ushort4)))
        kernel void k(char a, float3 b, const global int *restrict c, wide d, local long *e, constant int *f) {
            local char x[3];
            local long y[2];
            e[0] = x[a] + y[a];
        }";
    let kernel = kernel(text, "");
    use ArgumentKind::*;
    let places: Vec<_> = kernel.arguments.iter().map(|it| (it.kind, it.offset, it.bytes)).collect();
    assert_eq!(
        places,
        [
            (Value, 0, 1),
            (Value, 16, 16),
            (Global, 32, 8),
            (Value, 64, 32),
            (Local, 96, 8),
            (Constant, 104, 8)
        ]
    );
    let info = kernel.arguments[2].info.as_ref().unwrap();
    assert_eq!(
        (&*info.name, &*info.type_name, info.is_const, info.is_restrict, info.is_volatile),
        ("c", "int*", true, true, false)
    );
    assert_eq!(
        (kernel.argument_bytes, kernel.local_bytes, kernel.required_local_size),
        (112, 24, Some([4, 2, 1]))
    );
    assert_eq!(kernel.attributes, "reqd_work_group_size(4,2,1) vec_type_hint(ushort4)");
}

#[test]
fn options_reach_the_signature() {
    let facts = |arguments| {
        let kernel = kernel("kernel void k() {}", arguments);
        (kernel.uniform_groups, kernel.flushes_denormals)
    };
    assert_eq!(facts(""), (true, false));
    assert_eq!(facts("-cl-std=CL3.0"), (false, false));
    assert_eq!(facts("-cl-std=CL3.0 -cl-uniform-work-group-size"), (true, false));
    assert_eq!(facts("-fdenormal-fp-math-f32=preserve-sign,preserve-sign"), (true, true));
}

#[test]
fn text_is_taken_as_people_save_it() {
    let text = b"\xef\xbb\xbf// gr\xf6\xdfe\r\n#define N \\\r\n 1\r\n\0\xef\xbb\xbfkernel void k(global int *p) { *p = N; }\x1a\0";
    assert_eq!(compile(source(text, "-Werror")).module().log, "");
}

#[test]
fn embedded_headers_come_first_and_the_disk_is_recorded() {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("includes");
    fs::create_dir_all(directory.join("second")).unwrap();
    fs::write(directory.join("second/disk.h"), "#pragma once\nconstant int once = 1;").unwrap();
    fs::write(directory.join("second/own.h"), "#error shadowed").unwrap();
    let text = "#include <own.h>\n#include \"disk.h\"\n#include \"second/disk.h\"\nconstant int sum = INNER;";
    let headers =
        [("own.h", "#include \"a/b.h\""), ("a/b.h", "#include \"../c.h\""), ("c.h", "#define INNER 2")];
    let module = compile(Compile {
        headers: headers.map(|(name, text)| (name.into(), text.into())).into(),
        directory: directory.to_str().unwrap().into(),
        ..source(text, "-I absent -Isecond")
    })
    .module();
    let found = |name| {
        let path = directory.join(name);
        module
            .files
            .iter()
            .find(|file| file.path == path.to_str().unwrap().as_bytes())
            .map(|file| file.hash.is_some())
    };
    assert_eq!(
        [found("absent/disk.h"), found("second/disk.h"), found("second/own.h")],
        [Some(false), Some(true), None]
    );
    assert!(!module.uses_clock);
}

#[test]
fn a_build_that_reads_the_clock_says_so() {
    assert!(compile(source("constant char when[] = WHEN;", "-DWHEN=__TIME__")).module().uses_clock);
}

#[test]
fn objects_link_unless_a_definition_is_missing_repeated_or_different() {
    let mut worker = Worker::start();
    let mut link = |texts: &[&str]| {
        let object = |text: &&str| Job::Compile(Compile { output: ModuleKind::Object, ..source(*text, "") });
        let modules = texts.iter().map(|text| worker.run(object(text)).module().bitcode).collect();
        worker.run(Job::Link { modules, output: ModuleKind::Executable })
    };
    let user = "inline int one() { return 1; } int f(int); kernel void k(global int *p) { *p = f(one()); }";
    let definition = "inline int one() { return 1; } int f(int x) { return x + one(); }";
    assert_eq!(link(&[user, definition]).module().signature.kernels[0].name, "k");
    let kept_apart =
        "inline __attribute__((noinline)) int two() { return 2; } int f(int x) { return two(); }";
    assert_eq!(link(&[user, kept_apart]).module().signature.kernels[0].name, "k");
    assert!(link(&[user]).rejection().contains("undefined function 'f', used by 'k'"));
    assert!(link(&[user, definition, definition]).rejection().contains("'f'"));
    assert!(link(&[user, "int f(float x) { return x; }"]).rejection().contains("types that differ"));
}
