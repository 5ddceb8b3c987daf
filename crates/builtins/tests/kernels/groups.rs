//! Collectives of work-groups and sub-groups.

use std::cell::Cell;
use std::fmt::Write;
use std::ops::Range;

use bulkhead_testkit::{Device, ImageShape, is_on_gpu};

use crate::number::Type::{self, Float, Signed, Unsigned};
use crate::number::{Number, from_bytes, scramble, to_bytes};

thread_local! {
    /// The size that this thread's kernels ask for.
    static REQUIRED: Cell<Option<usize>> = const { Cell::new(None) };
}

fn lanes() -> usize {
    REQUIRED.get().unwrap_or(if is_on_gpu() { 32 } else { 8 })
}

fn for_each_required_size(test: impl Fn()) {
    for size in [8, 16, 32] {
        REQUIRED.set(Some(size));
        test();
    }
    REQUIRED.set(None);
}

/// It ends with a short sub-group.
fn group_size() -> usize {
    2 * lanes() + 5
}

/// Two whole groups and a short one, which ends with a short sub-group too.
fn items() -> usize {
    2 * group_size() + lanes() + 3
}

/// What one work-item can see.
struct View<'a> {
    values: &'a [i128],
    item: usize,
    group: Range<usize>,
    sub_group: Range<usize>,
    divergent: bool,
}

impl View<'_> {
    fn is_active(&self, item: usize) -> bool {
        !self.divergent || self.values[item] & 3 != 0
    }

    fn active(&self, items: Range<usize>) -> impl Iterator<Item = i128> {
        items.filter(|&item| self.is_active(item)).map(|item| self.values[item])
    }

    fn lane(&self) -> usize {
        self.item - self.sub_group.start
    }

    fn at_lane(&self, lane: usize) -> Option<i128> {
        self.sub_group.clone().nth(lane).filter(|&item| self.is_active(item)).map(|item| self.values[item])
    }

    /// The active lanes whose value is odd.
    fn ballot(&self) -> u32 {
        (0..lanes()).map(|lane| u32::from(self.at_lane(lane).is_some_and(|x| x & 1 == 1)) << lane).sum()
    }
}

/// An expression of the item's value `x`. Its reference gives `None` where the result is open.
type Case = (String, Box<dyn Fn(&View) -> Option<Number>>);

fn case(of: Type, expression: &str, value: impl Fn(&View) -> Option<i128> + 'static) -> Case {
    (expression.into(), Box::new(move |view| value(view).map(|value| number(of, value))))
}

fn number(of: Type, value: i128) -> Number {
    if of.is_float() { of.nearest(value as f64) } else { of.wrap(value) }
}

/// If `divergent`, the work-items whose value is a multiple of 4 take no part.
fn check(of: Type, divergent: bool, cases: &[Case]) {
    let required = REQUIRED
        .get()
        .map(|size| format!("__attribute__((intel_reqd_sub_group_size({size})))"))
        .unwrap_or_default();
    let mut source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        {required} kernel void collect(global {0} *in, global {0} *out) {{
            size_t i = get_global_id(0);
            {0} x = in[i];
            if ({divergent} && ((int)x & 3) == 0) return;\n",
        of.name()
    );
    for (n, (expression, _)) in cases.iter().enumerate() {
        writeln!(source, "out[{} + i] = {expression};", n * items()).unwrap();
    }
    let least = if matches!(of, Unsigned(_)) { 0 } else { -3 };
    let values: Vec<_> = (0..items()).map(|item| least + i128::from(scramble(item) % 7)).collect();
    let device = Device::open();
    let input = device.buffer(&to_bytes(&values.iter().map(|&value| number(of, value)).collect::<Vec<_>>()));
    let out = device.buffer(&to_bytes(&vec![of.wrap(0); items() * cases.len()]));
    let program = device.build(source + "}", "-cl-std=CL3.0").unwrap();
    program.launch("collect", &[items()], &[group_size()], &[&input, &out]).unwrap();
    for ((expression, reference), results) in cases.iter().zip(from_bytes(of, &out.read()).chunks(items())) {
        for (item, got) in results.iter().enumerate() {
            let group = item - item % group_size()..items().min(item - item % group_size() + group_size());
            let first = item - item % group_size() % lanes();
            let view = View {
                values: &values,
                item,
                sub_group: first..group.end.min(first + lanes()),
                group,
                divergent,
            };
            if let Some(wanted) = reference(&view).filter(|_| view.is_active(item)) {
                assert!(got.matches(wanted), "{expression} in item {item}: {got:x?}, not {wanted:x?}");
            }
        }
    }
}

/// What a reduction of these values gives.
fn reduce(of: Type, operation: &str, values: impl Iterator<Item = i128>) -> Number {
    let extreme = |sign: i128| {
        if of.is_float() { of.nearest(sign as f64 * f64::INFINITY) } else { of.saturate(sign << 64) }
    };
    match operation {
        "add" => number(of, values.sum()),
        "mul" => number(of, values.product()),
        "min" => values.min().map_or(extreme(1), |least| number(of, least)),
        "max" => values.max().map_or(extreme(-1), |greatest| number(of, greatest)),
        "and" => of.wrap(values.fold(-1, |a, b| a & b)),
        "or" => of.wrap(values.fold(0, |a, b| a | b)),
        "xor" => of.wrap(values.fold(0, |a, b| a ^ b)),
        other => panic!("no operation {other}"),
    }
}

fn reductions(of: Type, prefix: &str, operations: &[&'static str]) -> Vec<Case> {
    let whole_group = prefix == "work_group";
    let mut cases = Vec::<Case>::new();
    for &operation in operations {
        for (name, past_item) in [("reduce", group_size()), ("scan_inclusive", 1), ("scan_exclusive", 0)] {
            let reference = move |view: &View| {
                let all = if whole_group { &view.group } else { &view.sub_group };
                Some(reduce(of, operation, view.active(all.start..all.end.min(view.item + past_item))))
            };
            cases.push((format!("{prefix}_{name}_{operation}(x)"), Box::new(reference)));
        }
    }
    cases
}

#[test]
fn work_groups() {
    for of in [Signed(32), Unsigned(64), Float(16), Float(64)] {
        let mut cases = reductions(of, "work_group", &["add", "min", "max"]);
        cases.push(case(of, "work_group_broadcast(x, 9, 0, 0)", |view| {
            Some(view.values[view.group.start + 9])
        }));
        cases.push(case(of, "work_group_any(i == 30) + 2 * work_group_all(i != 3)", |view| {
            Some(i128::from(view.group.contains(&30)) + 2 * i128::from(!view.group.contains(&3)))
        }));
        check(of, false, &cases);
    }
}

#[test]
fn whole_sub_groups() {
    for of in [Signed(8), Unsigned(32), Signed(64), Float(16), Float(32)] {
        let mut cases = reductions(of, "sub_group", &["add", "min", "max"]);
        cases.extend([
            case(of, "get_sub_group_size()", |view| Some(view.sub_group.len() as i128)),
            case(of, "get_sub_group_id()", |view| Some((view.item % group_size() / lanes()) as i128)),
            case(of, "get_num_sub_groups()", |view| Some(view.group.len().div_ceil(lanes()) as i128)),
            case(of, "get_enqueued_num_sub_groups()", |_| Some(group_size().div_ceil(lanes()) as i128)),
            case(of, &format!("sub_group_broadcast(({}3)x, 2).z", of.name()), |view| view.at_lane(2)),
            case(of, "sub_group_shuffle_xor(x, 5)", |view| view.at_lane(view.lane() ^ 5)),
            case(of, "sub_group_rotate(x, 11)", |view| view.at_lane((view.lane() + 11) % lanes())),
            case(of, "sub_group_rotate(x, -1)", |view| view.at_lane((view.lane() + lanes() - 1) % lanes())),
            case(of, "sub_group_clustered_rotate(x, 3, 4)", |view| {
                view.at_lane(view.lane() / 4 * 4 + (view.lane() + 3) % 4)
            }),
            case(of, "sub_group_shuffle_up(x, 2)", |view| view.at_lane(view.lane().checked_sub(2)?)),
            case(of, "sub_group_shuffle_down(x, 3)", |view| view.at_lane(view.lane() + 3)),
        ]);
        check(of, false, &cases);
    }
}

#[test]
fn divergent_arithmetic() {
    for of in [Unsigned(16), Signed(32), Float(64)] {
        let operations = ["add", "mul", "min", "max", "and", "or", "xor"];
        let mut cases =
            reductions(of, "sub_group_non_uniform", &operations[..if of.is_float() { 4 } else { 7 }]);
        cases.push(case(of, "sub_group_clustered_reduce_add(x, 4)", |view| {
            Some((0..4).filter_map(|lane| view.at_lane(view.lane() / 4 * 4 + lane)).sum())
        }));
        cases.push(case(of, "sub_group_broadcast_first(x)", |view| {
            view.active(view.sub_group.clone()).next()
        }));
        check(of, true, &cases);
    }
}

#[test]
fn divergent_votes() {
    let of = Signed(32);
    let of_ballot = |expression: &str, value: fn(u32, u32) -> u32| {
        let expression = expression.replace('@', "sub_group_ballot(x & 1)");
        case(of, &expression, move |view| Some(value(view.ballot(), view.lane() as u32).into()))
    };
    let cases = [
        of_ballot("@.x", |ballot, _| ballot),
        of_ballot("sub_group_inverse_ballot(@)", |ballot, lane| ballot >> lane & 1),
        of_ballot("sub_group_ballot_bit_extract(@, 2)", |ballot, _| ballot >> 2 & 1),
        of_ballot("sub_group_ballot_bit_count(@)", |ballot, _| ballot.count_ones()),
        of_ballot("sub_group_ballot_bit_count(~@)", |ballot, _| lanes() as u32 - ballot.count_ones()),
        of_ballot("sub_group_ballot_exclusive_scan(@)", |ballot, lane| (ballot % (1 << lane)).count_ones()),
        of_ballot("sub_group_ballot_find_msb(@ | 1)", |ballot, _| (ballot | 1).ilog2()),
        of_ballot("sub_group_ballot_find_lsb(@ | 4)", |ballot, _| (ballot | 4).trailing_zeros()),
        of_ballot("(@ & get_sub_group_gt_mask()).x", |ballot, lane| ballot & !1 << lane),
        of_ballot("sub_group_non_uniform_any(x & 1)", |ballot, _| (ballot != 0).into()),
        of_ballot("sub_group_non_uniform_reduce_logical_xor(x & 1)", |ballot, _| ballot.count_ones() % 2),
        case(of, "sub_group_non_uniform_scan_exclusive_logical_and(x > 0)", |view| {
            Some(view.active(view.sub_group.start..view.item).all(|x| x > 0).into())
        }),
        case(of, "sub_group_elect()", |view| {
            Some((view.active(view.sub_group.start..view.item).count() == 0).into())
        }),
        case(of, "sub_group_non_uniform_all_equal(x & 1)", |view| {
            Some(view.active(view.sub_group.clone()).all(|x| x & 1 == view.values[view.item] & 1).into())
        }),
    ];
    check(of, true, &cases);
}

#[test]
fn every_size_that_a_kernel_may_require() {
    for_each_required_size(|| {
        whole_sub_groups();
        divergent_arithmetic();
        divergent_votes();
    });
}

#[test]
fn work_groups_multiply_and_combine_bits() {
    for of in [Signed(32), Unsigned(64), Float(64)] {
        // The references compute in integers, which have no negative zero.
        let operations: &[_] = if of.is_float() { &[] } else { &["mul", "and", "or", "xor"] };
        let mut cases = reductions(of, "work_group", operations);
        cases.push(case(of, &format!("work_group_reduce_mul(({})(i % 16 ? 1 : -2))", of.name()), |view| {
            Some(view.group.clone().filter(|item| item % 16 == 0).map(|_| -2).product())
        }));
        cases.push(case(of, "work_group_scan_exclusive_logical_and(i % 64 != 7 ? 6 : 0)", |view| {
            Some((view.group.start..view.item).all(|item| item % 64 != 7).into())
        }));
        cases.push(case(of, "work_group_reduce_logical_xor(i)", |view| {
            Some(view.group.clone().filter(|item| *item != 0).count() as i128 % 2)
        }));
        check(of, false, &cases);
    }
}

#[test]
fn intels_shuffles_reach_into_a_second_value() {
    for_each_required_size(|| {
        for of in [Signed(8), Unsigned(16), Signed(64), Float(32)] {
            let cases = [
                case(of, &format!("intel_sub_group_shuffle(({}4)x, 3 - i % 2).w", of.name()), |view| {
                    view.at_lane(3 - view.item % 2)
                }),
                case(of, "intel_sub_group_shuffle_xor(x, 1)", |view| view.at_lane(view.lane() ^ 1)),
                case(of, &format!("intel_sub_group_shuffle_down(x, ({})(x + 9), 3)", of.name()), |view| {
                    Some(
                        view.at_lane((view.lane() + 3) % lanes())?
                            + if view.lane() + 3 < lanes() { 0 } else { 9 },
                    )
                }),
                case(of, &format!("intel_sub_group_shuffle_up(({})(x + 9), x, 2)", of.name()), |view| {
                    Some(
                        view.at_lane((view.lane() + lanes() - 2) % lanes())?
                            + if view.lane() < 2 { 9 } else { 0 },
                    )
                }),
            ];
            check(of, false, &cases);
        }
        check(Signed(16), false, &reductions(Signed(16), "intel_sub_group", &["add", "min", "max"]));
    });
}

#[test]
fn blocks_lie_across_the_sub_group_in_buffers_and_down_the_rows_in_images() {
    const RED_WORDS: [u32; 2] = [0x10b0, 0x10dc];
    for_each_required_size(|| {
        let (device, size) = (Device::open(), lanes());
        let source = format!(
            "__attribute__((intel_reqd_sub_group_size({size})))
            kernel void k(global uint *words, global uchar *bytes, read_only image2d_t from, write_only image2d_t to) {{
                intel_sub_group_block_write2(words, intel_sub_group_block_read2(words).yx);
                intel_sub_group_block_write_uc4(bytes, (uchar4)(0, 1, 2, 3));
                intel_sub_group_block_write2(to, (int2)(4, 0), intel_sub_group_block_read2(from, (int2)(-8, 1)));
            }}"
        );
        let numbers = Vec::from_iter(0..2 * size as u32);
        let (words, bytes) = (device.buffer(&numbers), device.buffer(&vec![9u8; 4 * size]));
        let [from, to] =
            [(); 2].map(|()| device.image(ImageShape::Plane(size, 2), RED_WORDS, &numbers).unwrap());
        device
            .build(source, "")
            .unwrap()
            .launch("k", &[size], &[size], &[&words, &bytes, &from, &to])
            .unwrap();
        assert_eq!(words.read(), [&numbers[size..], &numbers[..size]].concat());
        assert_eq!(bytes.read(), Vec::from_iter((0..4 * size).map(|at| (at / size) as u8)));
        // Both rows come from the last one, moved three pixels to the right.
        let pixel = |at: usize| if at.is_multiple_of(size) { at } else { size + (at % size).saturating_sub(3) } as u32;
        assert_eq!(to.read(), Vec::from_iter((0..2 * size).map(pixel)));
    });
}

#[test]
fn another_size_is_refused_by_the_build() {
    let error = Device::open()
        .build("__attribute__((intel_reqd_sub_group_size(4))) kernel void k() {}", "")
        .unwrap_err();
    assert!(error.log.contains("kernel 'k' requires sub-groups of 4, and the device has ["), "{error}");
}
