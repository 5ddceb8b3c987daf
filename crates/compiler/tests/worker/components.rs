//! Work-items that store to different components of one vector do not undo each other's stores.

use bulkhead_testkit::{Device, for_each_isa};

use crate::compiled::in_every_form;

const FORMS: &[&str] = &["spir-O0", "spir-O1", "spirv-O0", "spirv-O1"];

/// The type of vector, how many items share one, what each does to `*v`, and the four numbers that this leaves.
const CASES: &[(&str, usize, &str, [i32; 4])] = &[
    ("int2", 2, "for (int j = 0; j < n; j++) if (i & 1) v->y += j; else v->x += j;", [10; 4]),
    ("int4", 2, "for (int j = 0; j < n; j++) if (i & 1) v->hi += j; else v->lo -= j;", [-10, -10, 10, 10]),
    (
        "int4",
        2,
        "for (int j = 0; j < n; j++) if (i & 1) v->wx += (int2)(j, 1); else v->yz += 2;",
        [5, 10, 10, 10],
    ),
    ("int4", 4, "(*v)[i & 3] = n + (i & 3);", [5, 6, 7, 8]),
    ("int4", 4, "for (int j = 0; j < n; j++) (*v)[i & 3] += j;", [10; 4]),
    ("int3", 2, "for (int j = 0; j < n; j++) if (i & 1) v->xz += j; else v->y++;", [10, 5, 10, 0]),
    (
        "int4",
        2,
        "for (int j = 0; j < n; j++) if (i & 1) { v->x += j; v->w += abs(n); } else { v->y++; v->z--; }",
        [10, 5, -5, 25],
    ),
    // These write all components, though some get a value that they once had.
    ("int4", 1, "int4 old = *v; v[n - 5] = (int4)(9); old.x = 1; *v = old;", [1, 0, 0, 0]),
    (
        "int4",
        1,
        "int4 old = *v; vstore4((int4)(9), 0, &((generic int *)v)[n - 5]); old.y = 1; *v = old;",
        [0, 1, 0, 0],
    ),
];

#[test]
fn a_store_writes_only_its_components() {
    let mut source = String::from("int own_id(void) { return get_global_id(0); }\n");
    for (number, (ty, sharers, body, _)) in CASES.iter().enumerate() {
        let head = format!("(global {ty} *all, int n) {{ int i = own_id();");
        source += &format!(
            "kernel void global{number}{head} global {ty} *v = all + i / {sharers}; {body} }}
            kernel void local{number}{head} local {ty} shared[16];
                shared[i % 16] = 0; barrier(CLK_LOCAL_MEM_FENCE);
                {ty} *v = shared + i % 16 / {sharers}; {body}
                barrier(CLK_LOCAL_MEM_FENCE); if (i % {sharers} == 0) all[i / {sharers}] = *v; }}\n"
        );
    }
    for_each_isa(|| {
        let device = Device::open();
        for (form, program) in in_every_form(&device, &source, FORMS) {
            for (number, (ty, sharers, body, expected)) in CASES.iter().enumerate() {
                let (words, lanes) =
                    if *ty == "int2" { (2, 2) } else { (4, if *ty == "int3" { 3 } else { 4 }) };
                for space in ["global", "local"] {
                    let out = device.buffer(&vec![0; 64 / sharers * words]);
                    program.launch(&format!("{space}{number}"), &[64], &[16], &[&out, &5]).unwrap();
                    for vector in out.read().chunks(words) {
                        assert_eq!(vector[..lanes], expected[..lanes], "{space}, as {form}: {body}");
                    }
                }
            }
        }
    });
}
