//! A constant has one address in all kernels, and stays a kernel's own if nothing could tell.

use bulkhead_testkit::{Device, Program, for_each_isa};

use crate::client::{compile, source};
use crate::compiled::in_every_form;

const CURSOR: &str = include_str!("../samples/cursor.cl");
const CURSOR_1: &[u8] = include_bytes!("../samples/cursor-1.bin");
const CURSOR_2: &[u8] = include_bytes!("../samples/cursor-2.bin");
const CURSOR_RESULT: [i64; 4] = [20, 1, 90, 3];

const COMMON: &str = "constant int table[4] = {10, 20, 30, 40};
    constant int *constant rows[2] = {table, table + 2};
    typedef struct { constant int *at; global long *out; long count; } State;
    typedef struct { long tag; union { long bits; constant int *at; }; } Tagged;
    typedef constant int *global *Slot;
    constant char *word(void) { return \"word\"; }
    constant int *next(constant int *p) { return p + 1; }
    void point(State *s, constant int *p) { s->at = p; }
    long sum(State *s) { return s->at[s->count] + (s->at - table); }\n";

fn put_then_get(device: &Device, program: &Program, [put, get]: [&str; 2]) -> Vec<i64> {
    let out = device.buffer(&[0i64; 4]);
    [put, get].iter().for_each(|kernel| program.launch(kernel, &[1], &[], &[&out]).unwrap());
    out.read()
}

#[test]
fn a_variable_may_point_to_a_constant() {
    for_each_isa(|| {
        let device = Device::open();
        for (form, program) in in_every_form(&device, CURSOR, &["spir-O1", "spirv-O0"]) {
            assert_eq!(put_then_get(&device, &program, ["put", "get"]), CURSOR_RESULT, "as {form}");
        }
    });
}

#[test]
fn binaries_of_earlier_releases_get_one_address_too() {
    let device = Device::open();
    for binary in [CURSOR_1, CURSOR_2] {
        let program = device.build_binary(binary, "").unwrap();
        assert_eq!(put_then_get(&device, &program, ["put", "get"]), CURSOR_RESULT);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn their_machine_code_keeps_its_own_layout_where_there_is_no_compiler() {
    bulkhead_testkit::in_child(&[("BULKHEAD_COMPILER", "/no/such/compiler")], || {
        let device = Device::open();
        let program = device.build_binary(CURSOR_2, "").unwrap();
        assert_eq!(put_then_get(&device, &program, ["put", "put"])[0], 20);
    });
}

#[test]
fn one_kernel_may_store_an_address_for_another() {
    let stores = [
        ("*(Slot)out = table + 1;", "table + 1"),
        ("*out = (long)next(table);", "table + 1"),
        ("*(Slot)out = rows[out[0] + 1];", "table + 2"),
        ("*out = (long)rows;", "rows"),
        ("*out = (long)word();", "word()"),
        ("State s = {0}; point(&s, table); *(global State *)out = s;", "table"),
        ("Tagged t; t.at = table; *out = t.bits;", "table"),
        ("union { constant int *at; long bits; } u = {table}; *out = u.bits;", "table"),
    ];
    let device = Device::open();
    for (store, address) in stores {
        let text = format!(
            "{COMMON} kernel void put(global long *out) {{ {store} }}
            kernel void get(global long *out) {{
                out[3] = *(constant char *global *)out == (constant char *)({address}); }}"
        );
        let program = device.build(text, "-cl-std=CL3.0").unwrap();
        assert_eq!(put_then_get(&device, &program, ["put", "get"])[3], 1, "{store}");
    }
}

#[test]
fn a_constant_that_is_only_read_is_no_variable() {
    for body in [
        "*out = next(table)[*out] + word()[*out] + rows[*out][1] + vload2(0, table).y;",
        "for (constant int *p = table; p != table + 4; p++) *out += p - table;",
        "State s = {0, out, 2}, t; point(&s, table); t = s; *t.out = sum(&t);",
        "constant char *names[] = {\"a\", word()}; printf(\"%s\", names[*out]);",
    ] {
        let text = format!("{COMMON} kernel void k(global long *out) {{ {body} }}");
        assert_eq!(compile(source(text, "-cl-std=CL3.0")).module().signature.globals_bytes, 0, "{body}");
    }
}
