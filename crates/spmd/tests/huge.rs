//! Kernels so long that they are built in pieces.

use bulkhead_testkit::Device;

const GROUP: usize = 32;

/// Runs `steps`, three times over for most items, on `x`. `tile` and `n`, which is 3, are there to be used.
fn run(steps: impl Iterator<Item = String>, is_divergent: bool, options: &str) -> Vec<u32> {
    let rounds = if is_divergent { "n - (l == 5)" } else { "n" };
    let source = format!(
        "kernel void k(global uint *v, uint n) {{
            local uint tile[{GROUP}];
            uint l = get_local_id(0), x = v[get_global_id(0)];
            for (uint round = 0; round < {rounds}; round++) {{\n{}}}
            v[get_global_id(0)] = x;
        }}",
        steps.collect::<String>()
    );
    let device = Device::open();
    let values = device.buffer(&first_values());
    device.build(source, options).unwrap().launch("k", &[GROUP], &[GROUP], &[&values, &3u32]).unwrap();
    values.read()
}

fn first_values() -> Vec<u32> {
    (0..GROUP as u32).map(|id| id.wrapping_mul(0x9e37_79b9)).collect()
}

/// What `run` gives if the steps are divergent, and each item keeps to itself.
fn model(count: u32, step: impl Fn(u32, u32) -> u32) -> Vec<u32> {
    let item = |(id, x): (usize, u32)| (0..3 - u32::from(id == 5)).flat_map(|_| 0..count).fold(x, &step);
    first_values().into_iter().enumerate().map(item).collect()
}

#[test]
fn hundreds_of_divergent_loops_are_right_with_and_without_debug_information() {
    let step = |k| {
        format!(
            "for (uint j = 0, trips = x >> 29; j < trips; j++) x = x * {}u + j; x += 0x9e3779b9;\n",
            2 * k + 3
        )
    };
    let expected = model(500, |x, k| {
        (0..x >> 29).fold(x, |x, j| x.wrapping_mul(2 * k + 3).wrapping_add(j)).wrapping_add(0x9e37_79b9)
    });
    for options in ["", "-g"] {
        assert_eq!(run((0..500).map(step), true, options), expected, "{options}");
    }
}

#[test]
fn hundreds_of_private_arrays_are_right() {
    let step = |k| {
        format!("uint t{k}[8]; for (uint j = 0; j < 8; j++) t{k}[j] = x * 5 + j * {k}; x = t{k}[x >> 29];\n")
    };
    assert_eq!(
        run((0..400).map(step), true, ""),
        model(400, |x, k| x.wrapping_mul(5).wrapping_add((x >> 29) * k))
    );
}

#[test]
fn hundreds_of_barriers_in_a_loop_are_right() {
    const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";
    let step =
        |k| format!("tile[l] = x; {BARRIER} x = x * 3 + (tile[(l + {k}) % {GROUP}] >> 1); {BARRIER}\n");
    let exchange = |all: Vec<u32>, k: usize| {
        (0..GROUP).map(|l| all[l].wrapping_mul(3).wrapping_add(all[(l + k) % GROUP] >> 1)).collect()
    };
    assert_eq!(
        run((0..300).map(step), false, ""),
        (0..3).flat_map(|_| 0..300).fold(first_values(), exchange)
    );
}
