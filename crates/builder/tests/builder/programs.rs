//! Compiling, linking and program binaries.

use bulkhead_builder::{Binary, ErrorKind, Source};
use bulkhead_protocol::job::ModuleKind;
use bulkhead_testkit::Device;

use crate::support::*;

#[test]
fn objects_and_libraries_survive_export() {
    let home = Home::new();
    let builder = home.builder(&[]);
    let again = |binary: Binary| Binary::import(binary.export()).unwrap();
    let compile = |text: &str| again(builder.compile(Source::new(text.as_bytes()), b"").unwrap().binary);
    let caller = compile("int f(void); kernel void k(global int *v) { *v = f(); }");
    let library =
        again(builder.link(&[&compile("int f(void) { return 4; }")], b"-create-library").unwrap().binary);
    assert_eq!([caller.kind(), library.kind()], [ModuleKind::Object, ModuleKind::Library]);
    assert_eq!(builder.link(&[&caller], b"").unwrap_err().kind, ErrorKind::Rejected);
    assert_eq!(builder.link(&[&caller], b"-bogus").unwrap_err().kind, ErrorKind::InvalidOptions);

    let linked = builder.link(&[&caller, &library], b"").unwrap();
    let loaded = builder.build_binary(&again(linked.binary.clone()), b"-DX -w").unwrap();
    assert_eq!((&loaded.signature, loaded.binary.export()), (&linked.signature, linked.binary.export()));
    generate(&builder, &loaded).unwrap();
}

#[test]
fn a_binary_of_version_1_still_runs() {
    let device = Device::open();
    let program = device.build_binary(include_bytes!("../samples/version-1.bin"), "").unwrap();
    run_affine(&device, &program, 3).unwrap();
}

#[test]
fn warnings_come_from_the_cache_too() {
    let home = Home::new();
    let builder = home.builder(&[]);
    let [cold, warm] = [(); 2].map(|()| build(&builder, "#warning mind this\n", "").unwrap());
    assert_mentions(&cold.log, &["mind this"]);
    assert_eq!((warm.is_cached, warm.log), (true, cold.log));
}

#[test]
fn every_option_of_the_specification_builds_without_a_word() {
    let home = Home::new();
    let builder = home.builder(&[("BULKHEAD_BUILD_OPTIONS", "-DSCALE=3")]);
    let options = "-cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt \
        -cl-opt-disable -cl-strict-aliasing -cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-mad-enable \
        -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math -w -Werror \
        -cl-std=CL1.0 -cl-std=CL1.1 -cl-std=CL1.2 -cl-std=CL2.0 -cl-std=CL3.0 -cl-std=CLC++ -cl-kernel-arg-info -g";
    for option in options.split_whitespace().chain([options]) {
        let built = build(&builder, AFFINE, option).unwrap();
        assert_eq!(built.log, "", "with {option}");
        assert_eq!(built.signature.kernels[0].flushes_denormals, option.contains("-cl-denorms-are-zero"));
    }
}

#[test]
fn temporaries_hold_the_source_and_the_stages() {
    let home = Home::new();
    let builder = home.builder(&[("POCL_LEAVE_KERNEL_COMPILER_TEMP_FILES", "1")]);
    let headers = [("../../escape.h".to_owned(), Vec::new())];
    generate(
        &builder,
        &builder.build(Source { headers: &headers, ..Source::new(AFFINE.as_bytes()) }, b"-DSCALE=3").unwrap(),
    )
    .unwrap();
    let kept = format!("{:?}", home.files("temps").iter().map(|job| files_in(job)).collect::<Vec<_>>());
    assert_mentions(&kept, &["program.cl", "-source.txt", "-emit.txt", "kernel.o", ".._.._escape.h"]);
}
