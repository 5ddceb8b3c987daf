use crate::case::Case;

/// Runs four work-items in one group, on four words of zeros.
fn run(body: &str) -> Result<Vec<i32>, String> {
    let source = format!(
        "// range: global=4 local=4 offset=0\n// memory: out fill=0 bytes=16\n// argument: pointer out\n\
         kernel void generated(global int *out) {{ local int slots[4]; int i = get_local_id(0); {body} }}"
    );
    let contents = super::expected(&Case::parse(&source)?, &source)?;
    Ok(contents[0].as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect())
}

#[test]
fn kernels_give_what_the_specification_says() {
    for (body, expected) in [
        ("out[i] = (char)(126 + i) / 2;", [63, 63, -64, -63]),
        ("out[i] = (i - 2 < 1u) + (1 << 32 + i);", [1, 2, 5, 8]),
        ("int2 v = (int2)(i, 2); v = v.yx; out[i] = (v > 1).y * 10 + v.x;", [2, 2, -8, -8]),
        ("slots[i] = i; barrier(CLK_LOCAL_MEM_FENCE); out[i] = slots[3 - i];", [3, 2, 1, 0]),
        ("if (i == 1) return; barrier(CLK_LOCAL_MEM_FENCE); out[i] = 1;", [1, 0, 1, 1]),
        ("out[i] = work_group_scan_exclusive_add(i + 1);", [0, 1, 3, 6]),
        ("if (i != 1) out[i] = sub_group_non_uniform_reduce_add(i);", [5, 0, 5, 5]),
        (
            "switch (i) { case 1: out[i] += 1; case 2: out[i] += 2; break; default: out[i] = 9; }",
            [9, 3, 2, 9],
        ),
        ("int unset; atomic_add(out + unset, i);", [6, 0, 0, 0]),
    ] {
        assert_eq!(run(body), Ok(expected.into()), "{body}");
    }
}

#[test]
fn kernels_without_a_fixed_result_are_refused() {
    for (body, why) in [
        ("out[i] = 2147483645 + i;", "undefined"),
        ("out[i] = 1 / i;", "undefined"),
        ("out[i + 1] = 0;", "stray access"),
        ("out[i] = *(out + 9 - 9);", "leaves `out`"),
        ("out[0] = i;", "data race"),
        ("slots[i] = i; out[i] = slots[0];", "data race"),
        ("atomic_inc(out); out[i] += 1;", "data race"),
        ("out[i] = slots[i];", "never set"),
        ("int own[2]; own[0] = 1; out[i] = own[i & 1];", "never set"),
        ("if (i) barrier(CLK_LOCAL_MEM_FENCE); else barrier(CLK_LOCAL_MEM_FENCE);", "different barriers"),
        ("if (i) out[i] = sub_group_reduce_add(i);", "miss a collective"),
        ("while (i < 9) {}", "does not end"),
    ] {
        let refusal = run(body).expect_err(body);
        assert!(refusal.contains(why), "{body}: {refusal}");
    }
}
