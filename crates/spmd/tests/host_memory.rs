//! Kernels on the application's own memory, which may be huge, oddly aligned, or reached without any argument.

use bulkhead_testkit::{Argument, Device, HostMemory, for_each_plan};

const ITEMS: usize = 64;
const GIB: usize = 1 << 30;

fn launch(device: &Device, source: &str, arguments: &[&dyn Argument]) {
    device.build(source, "-cl-std=CL3.0").unwrap().launch("k", &[ITEMS], &[], arguments).unwrap();
}

fn for_items<T>(value: impl Fn(usize) -> T) -> Vec<T> {
    (0..ITEMS).map(value).collect()
}

/// The kernel gets `out`, each item's offset past 4 GiB, and the address of the memory in a buffer and as a value.
/// On a device with system SVM it may follow that address, though the application has not said that it will.
fn on_system_memory(source: &str, check: impl Fn(Vec<i32>, Vec<i32>)) {
    for_each_plan(|| {
        let (device, memory) = (Device::open(), HostMemory::new(5 * GIB));
        memory.write(4 * GIB, &for_items(|index| (ITEMS - index) as i32));
        let (out, at) =
            (device.buffer(&[0; ITEMS]), device.buffer(&for_items(|id| 4 * GIB + 4 * (ITEMS - 1 - id))));
        launch(&device, source, &[&out, &at, &device.buffer(&[memory.address(0)]), &memory.address(0)]);
        check(out.read(), memory.read(4 * GIB, ITEMS));
    });
}

fn reads_system_memory(source: &str) {
    on_system_memory(source, |out, _| assert_eq!(out, for_items(|id| id as i32 + 1)));
}

#[test]
fn a_host_pointer_in_a_struct_reaches_past_4_gib() {
    reads_system_memory(
        "typedef struct { global const uchar *bytes; } Table;
        kernel void k(global int *out, global const ulong *at, global void *unused, Table table) {
            size_t g = get_global_id(0);
            out[g] = *(global const int *)(table.bytes + at[g]);
        }",
    );
}

#[test]
fn a_host_pointer_in_a_buffer_reaches_past_4_gib() {
    reads_system_memory(
        "typedef struct { global const uchar *bytes; } Table;
        kernel void k(global int *out, global const ulong *at, global const Table *table, ulong unused) {
            size_t g = get_global_id(0);
            out[g] = *(global const int *)(table->bytes + at[g]);
        }",
    );
}

#[test]
fn a_host_pointer_made_from_an_integer_is_stored_through() {
    let source =
        "kernel void k(global int *out, global const ulong *at, global void *unused, ulong address) {
        size_t g = get_global_id(0);
        *(global int *)((global uchar *)address + at[g]) *= -g;
    }";
    let expected = |index| -(((ITEMS - index) * (ITEMS - 1 - index)) as i32);
    on_system_memory(source, |_, stored| assert_eq!(stored, for_items(expected)));
}

#[test]
fn a_host_pointer_may_lead_into_an_argument_s_buffer() {
    let source = "typedef struct { global const int *values; } Table;
        kernel void k(global int *sums, Table table, int rounds) {
            size_t g = get_global_id(0);
            for (int round = 0; round < rounds; round++) sums[g] += table.values[g];
        }";
    for_each_plan(|| {
        let (device, memory) = (Device::open(), HostMemory::new(4 * ITEMS));
        memory.write(0, &for_items(|id| id as i32));
        launch(&device, source, &[&memory.buffer(&device, 0, 4 * ITEMS), &memory.address(0), &4]);
        assert_eq!(memory.read::<i32>(0, ITEMS), for_items(|id| 16 * id as i32));
    });
}

/// `body` moves `p` about in one buffer of 1.5 GiB: forward by 1.25 GiB, back by as much, and forward again.
/// Each pointer is in the buffer, but the sum of the forward steps does not fit an `int`.
fn there_and_back(body: &str, check: impl Fn(Vec<i32>, Vec<u8>)) {
    const FAR: usize = 5 * GIB / 4;
    let source = format!(
        "kernel void k(global int *out, global uchar *text, global const int *start, global const int *skip, long back) {{
            size_t g = get_global_id(0);
            global uchar *p = text + start[g];
            {body}
        }}"
    );
    for_each_plan(|| {
        let (device, memory) = (Device::open(), HostMemory::new(3 * GIB / 2));
        memory.write(FAR, &Vec::from_iter(1..=2 * ITEMS as u8));
        let (out, text) = (device.buffer(&[0; ITEMS]), memory.buffer(&device, 0, 3 * GIB / 2));
        let [start, skip] = [(); 2].map(|()| device.buffer(&for_items(|id| (FAR + ITEMS - 1 - id) as i32)));
        launch(&device, &source, &[&out, &text, &start, &skip, &FAR]);
        check(out.read(), memory.read(FAR, 2 * ITEMS));
    });
}

/// The byte at which an item ends up.
fn final_byte(id: usize) -> i32 {
    2 * (ITEMS - 1 - id) as i32 + 1
}

#[test]
fn a_gather_s_steps_may_add_up_past_an_int() {
    let body = "if (*p) p -= back; else return; out[g] = p[skip[g]];";
    there_and_back(body, |out, _| assert_eq!(out, for_items(final_byte)));
}

#[test]
fn a_scatter_s_steps_may_add_up_past_an_int() {
    let body = "if (p[0] | p[1]) p -= back; else return; p[skip[g]] = 200;";
    let expected = Vec::from_iter((1..=2 * ITEMS as u8).map(|byte| if byte % 2 == 1 { 200 } else { byte }));
    there_and_back(body, |_, text| assert_eq!(text, expected));
}

#[test]
fn the_steps_to_a_wider_element_may_add_up_past_an_int() {
    let body = "if (*p) p -= back; else return; out[g] = *(global ushort *)(p + skip[g]);";
    there_and_back(body, |out, _| assert_eq!(out, for_items(|id| 257 * final_byte(id) + 256)));
}

#[test]
fn a_constant_step_back_may_lie_between_two_long_ones() {
    let body = "if (*p) p -= 5 << 28; else return; out[g] = p[skip[g]];";
    there_and_back(body, |out, _| assert_eq!(out, for_items(final_byte)));
}

/// Looks up `count` entries of a `constant` table, which starts at each of the first bytes of a word.
fn looks_up_unaligned(element: &str, bytes: usize, count: usize, index: &str) {
    let source = format!(
        "kernel void k(global ulong *out, global const int *at, constant {element} *t) {{
            size_t g = get_global_id(0);
            out[g] = t[{index}];
        }}"
    );
    let table = Vec::from_iter((0..bytes * count).map(|at| (at * 7 + 1) as u8));
    let entry =
        |at: usize| table[at * bytes..][..bytes].iter().rfold(0, |word, byte| word << 8 | u64::from(*byte));
    let at = for_items(|id| (ITEMS - 1 - id) % count);
    for_each_plan(|| {
        let (device, memory) = (Device::open(), HostMemory::new(8192));
        for skew in 0..4 {
            memory.write(skew, &table);
            let (out, indices) =
                (device.buffer(&[0u64; ITEMS]), device.buffer(&for_items(|id| at[id] as i32)));
            launch(&device, &source, &[&out, &indices, &memory.buffer(&device, skew, table.len())]);
            assert_eq!(out.read(), for_items(|id| entry(at[id])), "at byte {skew}");
        }
    });
}

#[test]
fn a_table_of_shorts_may_start_at_an_odd_address() {
    looks_up_unaligned("ushort", 2, 64, "at[g]");
}

#[test]
fn an_unaligned_table_of_shorts_may_be_too_long_for_registers() {
    looks_up_unaligned("ushort", 2, 300, "(uchar)at[g]");
}

#[test]
fn tables_of_bytes_and_words_may_start_at_any_address() {
    looks_up_unaligned("uchar", 1, 61, "at[g]");
    looks_up_unaligned("uint", 4, 29, "at[g]");
}
