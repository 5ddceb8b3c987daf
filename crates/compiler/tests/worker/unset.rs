//! Values that a program never set. Clang 15 would exploit them itself, so its forms are unoptimised.

use bulkhead_testkit::{Device, Program, for_each_isa};

use crate::compiled::in_every_form;
use crate::filter;

const COMMON: &str = "typedef struct { char tag; int number; bool flag; float pair[2]; } Record;
    int some(int x) { if (x == 0) return 7; }
    Record record(int x) { Record r; if (x == 0) r.number = 7; return r; }
    #define LEADS (get_local_id(0) == 0)
    #define TICKET (atomic_inc(o + 16) * 0 + 7)
    #define SHARE(value) o[i] = work_group_broadcast(value, 0)\n";

/// What a kernel leaves in the place of each work-item, and how often it draws a ticket.
type Case = (&'static str, fn(i32) -> i32, i32);

const CASES: &[Case] = &[
    ("float s; for (int j = 1; j < 4; j++) s += j * o[i]; o[i] = s + 1;", |i| 6 * i + 1, 0),
    ("int t[4] = {9, 9, 9, 9}; for (int j; j < 4; j++) t[j] = j; o[i] = 100 + t[i & 3];", |i| 100 + i % 4, 0),
    ("int3 v; v.y = i; o[i] = v.x + v.y + v.z + 1;", |i| i + 1, 0),
    ("global int *p; if (i & 1) p = o; o[i] = p ? 5 : 6;", |i| 6 - i % 2, 0),
    ("int base; if (LEADS) base = TICKET; SHARE(base);", |_| 7, 2),
    ("Record r; if (LEADS) r.number = TICKET; SHARE(r.number);", |_| 7, 2),
    ("Record r, s; if (LEADS) r.flag = TICKET; s = r; SHARE((int)s.flag);", |_| 1, 2),
    ("int t[3]; if (LEADS) t[1] = TICKET; SHARE(t[1]);", |_| 7, 2),
    ("int t[5000]; t[i + 9] = i; if (LEADS) t[1] = TICKET; SHARE(t[1]) + t[o[i] + 9];", |i| 7 + i, 2),
    ("SHARE(some(get_local_id(0))); if (LEADS) TICKET;", |_| 7, 2),
    ("SHARE(record(get_local_id(0)).number); if (LEADS) TICKET;", |_| 7, 2),
    ("int4 v = as_int4((int3)(i)); if (LEADS) v.w = TICKET; SHARE(v.w);", |_| 7, 2),
    ("int t[2]; if (t[1] > 3) o[i] = 1; else o[i] = 2; o[i] = o[i] == 1 || o[i] == 2;", |_| 1, 0),
    ("local int l[2]; if (l[1] > 3) o[i] = 1; else o[i] = 2; o[i] = o[i] == 1 || o[i] == 2;", |_| 1, 0),
];

fn check(program: &Program, device: &Device, kernel: &str, (body, value, tickets): Case, form: &str) {
    let out = device.buffer(&Vec::from_iter((0..16).chain([0])));
    program.launch(kernel, &[16], &[8], &[&out]).unwrap();
    assert_eq!(out.read(), Vec::from_iter((0..16).map(value).chain([tickets])), "as {form}: {body}");
}

fn kernel(name: &str, body: &str) -> String {
    format!("kernel void {name}(global int *o) {{ int i = get_global_id(0); {body} }}\n")
}

#[test]
fn an_unset_value_leaves_the_code_around_it_alone() {
    for_each_isa(|| {
        let device = Device::open();
        let kernels = CASES.iter().enumerate().map(|(number, case)| kernel(&format!("k{number}"), case.0));
        let source = COMMON.to_owned() + &String::from_iter(kernels);
        for (form, program) in in_every_form(&device, &source, &["spir-O0", "spirv-O0"]) {
            for (number, case) in CASES.iter().enumerate() {
                check(&program, &device, &format!("k{number}"), *case, form);
            }
        }
    });
}

#[test]
fn so_it_does_in_scopes_sub_groups_events_and_cpp() {
    let cases: [(&str, Case); 4] = [
        ("CL1.2", ("for (int j = 0; j < 3; j++) { int sum; sum += j + 1; o[i] += sum; }", |i| i + 6, 0)),
        ("CL3.0", ("int base; if (LEADS) base = TICKET; o[i] = sub_group_broadcast(base, 0);", |_| 7, 2)),
        (
            "CL1.2",
            (
                "local int l[16]; event_t e; e = async_work_group_copy(l, o + (i & 8), 8, e);
                wait_group_events(1, &e); o[i] = l[7 - i % 8];",
                |i| i ^ 7,
                0,
            ),
        ),
        ("CLC++", ("SHARE(some(get_local_id(0))); if (LEADS) TICKET;", |_| 7, 2)),
    ];
    for_each_isa(|| {
        let device = Device::open();
        for (version, case) in cases {
            let program =
                device.build(COMMON.to_owned() + &kernel("k", case.0), &format!("-cl-std={version}"));
            check(&program.unwrap(), &device, "k", case, version);
        }
    });
}

/// An optimiser leaves `undef` in a phi where the value does not matter.
#[test]
fn an_undefined_operand_of_spir_or_spirv_is_harmless() {
    let text = r#"target triple = "spir64"
        declare spir_func i64 @_Z12get_local_idj(i32)
        declare spir_func i64 @_Z13get_global_idj(i32)
        declare spir_func i32 @_Z10atomic_incPU3AS1Vi(i32 addrspace(1)*)
        declare spir_func i32 @_Z20work_group_broadcastim(i32, i64)
        define spir_kernel void @k(i32 addrspace(1)* %o) {
        entry:
          %local = call spir_func i64 @_Z12get_local_idj(i32 0)
          %leads = icmp eq i64 %local, 0
          br i1 %leads, label %draw, label %join
        draw:
          %counter = getelementptr i32, i32 addrspace(1)* %o, i64 16
          %ticket = call spir_func i32 @_Z10atomic_incPU3AS1Vi(i32 addrspace(1)* %counter)
          br label %join
        join:
          %own = phi i32 [ 7, %draw ], [ undef, %entry ]
          %shared = call spir_func i32 @_Z20work_group_broadcastim(i32 %own, i64 0)
          %id = call spir_func i64 @_Z13get_global_idj(i32 0)
          %place = getelementptr i32, i32 addrspace(1)* %o, i64 %id
          store i32 %shared, i32 addrspace(1)* %place
          ret void
        }
        !opencl.ocl.version = !{!0}
        !0 = !{i32 2, i32 0}"#;
    for_each_isa(|| {
        let device = Device::open();
        let spir = filter(
            "clang-15 -x ir -target spir64 -w -Xclang -no-opaque-pointers -emit-llvm -c - -o -",
            text.as_bytes(),
        );
        let spirv = filter("llvm-spirv-15 --spirv-max-version=1.4 -o -", &spir);
        for (form, program) in
            [("spir", device.build_binary(&spir, "-x spir")), ("spirv", device.build_il(&spirv, ""))]
        {
            check(&program.unwrap(), &device, "k", ("a phi", |_| 7, 2), form);
        }
    });
}
