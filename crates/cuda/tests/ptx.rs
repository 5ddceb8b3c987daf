//! Kernels compile to PTX that NVIDIA's assembler accepts. This needs no GPU, only the `ptxas` that
//! `TESTKIT_PTXAS` names.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, iter, thread};

use bulkhead_builder::{Binary, Builder, Built, Generated, Source};
use bulkhead_protocol::capabilities::Capabilities;
use bulkhead_protocol::code::{Processor, Variant};
use bulkhead_protocol::gpu::OLDEST_CAPABILITY;
use bulkhead_protocol::job::EntryPoint;
use bulkhead_protocol::pointers::PointerFacts;
use bulkhead_settings::Settings;
use bulkhead_testkit::{build_mocks, built_file};

const HOPPER: u32 = 90;

fn needed(variable: &str) -> Option<OsString> {
    env::var_os(variable).or_else(|| {
        _ = writeln!(
            io::stderr(),
            "skipped a test of PTX for now: it needs {variable}, which `cargo xtask test` sets"
        );
        None
    })
}

fn builder(rung: &str, has_listings: bool) -> Option<Builder> {
    builder_with("TESTKIT_PTXAS", rung, has_listings)
}

fn builder_with(variable: &str, rung: &str, has_listings: bool) -> Option<Builder> {
    let ptxas = needed(variable)?;
    static BUILDING: Mutex<()> = Mutex::new(());
    let (_alone, assembler) = (BUILDING.lock().unwrap(), built_file(&variable.to_lowercase()));
    build_mocks(&assembler, Some(ptxas.as_ref()));
    let mut settings = Settings::read(|name| match name {
        "LD_LIBRARY_PATH" => Some(assembler.clone().into()),
        "BULKHEAD_COMPILER" => Some(built_file("bulkhead-compiler").into()),
        "BULKHEAD_RUNG" => Some(rung.into()),
        _ => env::var_os(name),
    });
    settings.listings = has_listings;
    settings.cache &= !has_listings;
    Some(Builder::new(settings))
}

/// What is true of most launches.
fn usual_variant() -> Variant {
    Variant {
        local_size: Some([16, 16, 1]),
        narrow_ids: true,
        pointers: PointerFacts::ALL,
        ..Variant::default()
    }
}

fn generate(
    builder: &Builder,
    built: &Built,
    capability: u32,
    variant: &Variant,
) -> Result<Vec<Generated>, String> {
    let kernels = built.signature.kernels.iter().map(|kernel| EntryPoint::Kernel(kernel.name.clone()));
    let entries = kernels.chain((built.signature.globals_bytes != 0).then_some(EntryPoint::Initialiser));
    let make = |entry| builder.generate_afresh(&built.binary, &entry, Processor::Gpu(capability), variant);
    entries.map(make).collect::<Result<_, _>>().map_err(|error| error.log)
}

/// Checks the files of some folders on all cores, and fails with every complaint.
fn check_files(
    folders: &[PathBuf],
    extension: &str,
    check: impl Fn(&[u8]) -> Result<Vec<Generated>, String> + Sync,
) {
    let files =
        folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    let files = Vec::from_iter(files.filter(|file| file.extension().is_some_and(|own| own == extension)));
    assert!(!files.is_empty());
    let (files, complaints) = (Mutex::new(files), Mutex::new(Vec::new()));
    let work = || {
        for file in iter::from_fn(|| files.lock().unwrap().pop()) {
            let complaint = check(&fs::read(&file).unwrap()).err();
            complaints.lock().unwrap().extend(complaint.map(|log| format!("{}: {log}", file.display())));
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().unwrap().get()).for_each(|_| _ = scope.spawn(work))
    });
    let complaints = complaints.into_inner().unwrap();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

fn folder(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn build(builder: &Builder, text: &[u8], options: &str) -> Result<Built, String> {
    builder
        .build(Source { capabilities: Capabilities::GPU, ..Source::new(text) }, options.as_bytes())
        .map_err(|error| error.log)
}

#[test]
fn the_kernels_of_the_benchmark_are_accepted() {
    let Some(builder) = builder("full", false) else { return };
    check_files(&["bench/kernels", "bench/algorithms", "bench/kinds"].map(folder), "cl", |text| {
        generate(&builder, &build(&builder, text, "")?, HOPPER, &usual_variant())
    });
}

/// Today's assembler has dropped Volta, so this takes that of the oldest driver which the device accepts.
#[test]
fn the_oldest_driver_assembles_for_the_oldest_gpu() {
    let Some(builder) = builder_with("TESTKIT_OLDEST_PTXAS", "full", false) else { return };
    check_files(&["crates/compiler/tests/programs", "bench/kernels"].map(folder), "cl", |text| {
        generate(&builder, &build(&builder, text, "-cl-std=CL3.0")?, OLDEST_CAPABILITY, &usual_variant())
    });
    let newer_features = b"kernel void k(global atomic_half *h, global atomic_double *d, global int *n, image2d_t image) {
        const sampler_t linear = CLK_FILTER_LINEAR;
        atomic_fetch_add(h, (half)read_imagef(image, linear, (float2)(*n)).x);
        atomic_fetch_sub(d, sub_group_reduce_add(*n) + work_group_reduce_max(*n) + intel_sub_group_shuffle(*n, 1));
    }";
    let built = build(&builder, newer_features, "-cl-std=CL3.0").unwrap();
    generate(&builder, &built, OLDEST_CAPABILITY, &Variant::default()).unwrap();
}

#[test]
fn every_rung_is_accepted_for_old_and_new_gpus() {
    for (rung, capability) in [("full", 75), ("narrow", 120), ("plain", 86)] {
        let Some(builder) = builder(rung, false) else { return };
        check_files(&[folder("crates/compiler/tests/programs")], "cl", |text| {
            generate(&builder, &build(&builder, text, "-cl-std=CL3.0")?, capability, &Variant::default())
        });
    }
}

/// `cargo xtask test` has the other tests keep the programs that they build, and then runs this one.
#[test]
fn the_programs_of_the_other_tests_are_accepted() {
    let Some(kept) = needed("TESTKIT_KEPT_PROGRAMS") else { return };
    let Some(builder) = builder("full", false) else { return };
    check_files(&[kept.into()], "bin", |bytes| {
        let built = Binary::import(bytes).and_then(|binary| builder.build_binary(&binary, b""));
        let built = built.map_err(|error| error.log)?;
        let is_for_cpus =
            built.signature.kernels.iter().any(|kernel| kernel.check_against(Capabilities::GPU).is_err());
        match generate(&builder, &built, HOPPER, &Variant::default()) {
            Err(log) if is_for_cpus && log.contains("which only the CPU device has") => Ok(Vec::new()),
            outcome => outcome,
        }
    });
}

#[test]
fn the_ptx_has_the_shape_that_speed_and_safety_need() {
    let Some(builder) = builder("full", true) else { return };
    let ptx_of = |body: &str, options: &str| {
        let source = format!(
            "kernel void k(global float *a, global const float *b, global int *n, local int *l) {{
                int i = get_global_id(0); {body} }}"
        );
        let built = build(&builder, source.as_bytes(), &format!("-cl-std=CL3.0 {options}")).unwrap();
        let made = generate(&builder, &built, HOPPER, &usual_variant()).unwrap().remove(0);
        made.listings.into_iter().find(|listing| listing.stage == "emit").unwrap().text
    };
    let check_with = |options: &str, body: &str, present: &[&str], absent: &[&str]| {
        let ptx = ptx_of(body, options);
        let is_right =
            present.iter().all(|part| ptx.contains(part)) && !absent.iter().any(|part| ptx.contains(part));
        assert!(is_right, "{body}\n{ptx}");
    };
    let check = |body: &str, present: &[&str], absent: &[&str]| check_with("", body, present, absent);
    check("a[i] = b[i] * b[i] + 1;", &["ld.global.nc", "fma.rn.f32", ".maxntid 256"], &[]);
    check(
        "a[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); n[i] = a[i ^ 1];",
        &[".reqntid 16, 16, 1"],
        &["ld.global.nc"],
    );
    check("atomic_inc(n); atomic_cmpxchg(l, 0, i);", &["atom."], &["fence", "membar", ".sys"]);
    check("atomic_fetch_add((global atomic_int *)n, 1);", &["fence.sc.gpu"], &[".sys"]);
    check("atomic_xchg(n, i); mem_fence(CLK_LOCAL_MEM_FENCE);", &["fence.acq_rel.cta", ".reqntid"], &[]);
    let array = "float w[40]; for (int k = 0; k < 40; k++) w[k] = b[i + k];
        for (int k = 0; k < 40; k++) a[i] += w[k] * w[39 - k];";
    check(array, &[], &[".local"]);

    check("n[i] = abs(as_uchar4(b[i]).x - as_uchar4(a[i]).x);", &["sad.s32"], &[]);
    let math = "float root = sqrt(b[i]), three = 3; a[i] = sin(vload2(i, b)).y / root / three / b[0];";
    check(math, &["rsqrt.approx", "div.full"], &["sin.approx", "sqrt.rn", "div.rn"]);
    check_with("-cl-fp32-correctly-rounded-divide-sqrt", math, &["sqrt.rn", "div.rn"], &["approx"]);
    check_with("-cl-fast-relaxed-math", math, &["sin.approx", "rsqrt.approx", "rcp.approx"], &["div."]);
    let statements = "float product = b[i] * b[0]; a[i] += product;";
    check(statements, &["fma.rn"], &[]);
    check(
        &format!("{{ _Pragma(\"OPENCL FP_CONTRACT OFF\") {statements} }}"),
        &["mul.rn", "add.rn"],
        &["fma"],
    );
    check("float p = b[i] * b[0]; a[i] = p + 1; a[0] = fma(b[i], b[0], -p);", &["mul.rn", "add.rn"], &[]);
    check("a[i] = sqrt(b[i]) + b[1] / 7;", &["sqrt.approx", "fma.rn"], &["sqrt.rn", "div."]);
    check("a[i] = (uchar)n[i];", &["cvt.rz.f32.s32"], &["u16"]);
    check(
        "atomic_fetch_sub_explicit((global atomic_float *)a, b[i], memory_order_relaxed);",
        &["add.f32"],
        &["cas"],
    );
    check("a[i] = intel_sub_group_shuffle_xor(b[i], 1);", &["shfl.sync"], &[".shared"]);
    check("local int t[20000]; t[i] = 1; barrier(1); n[i] = t[*n];", &[".extern .shared"], &["[80000]"]);
    // A pointer from memory may lead into another argument.
    check("a[i] = b[i] + **(global float *global *)n;", &[], &["ld.global.nc"]);
    check_with("-cl-fast-relaxed-math", statements, &["fma.rn"], &["mul.f32", "add.f32"]);
    // Without a rounding mode, the assembler would be free to fuse these.
    check_with(
        "-cl-fast-relaxed-math",
        "a[i] = b[i] / 3; a[0] = b[0] + b[1];",
        &["mul.rn", "add.rn"],
        &["div."],
    );
    check("n[i] = b[i];", &["cvt.rzi.s32.f32"], &["selp"]);
    check("((global int4 *)n)[i].z = i;", &["st.global.b32"], &["ld.global", ".v4"]);
    check(
        "int x[2]; if (i == 0) x[1] = atomic_inc(n); n[i] = work_group_broadcast(x[1], 0);",
        &["setp", "atom."],
        &[],
    );
    check(
        "int t[999]; for (int k = 0; k < *n; k++) t[k] = k; n[i] = t[i];",
        &[".local"],
        &["st.local.b8", "unset"],
    );
    check("local int unset[4]; if (unset[1]) a[i] = 1; else n[i] = 2;", &["ld.shared", "st.global"], &[]);
    let series = ptx_of("float s = 0; for (int k = 0; k < *n; k++) s += rsqrt(b[k]); a[i] = s;", "");
    assert!(series.matches("rsqrt.approx").count() > 2, "the loop is not unrolled:\n{series}");
    let search = "float s = 0; for (int k = 0; k < 256; k++) { float x = b[k]; if (x == 0) break; s += rsqrt(x); } a[i] = s;";
    assert!(ptx_of(search, "").matches("rsqrt.approx").count() > 2, "a loop with a break is not unrolled");
}
