//! Tries every rule on a machine whose `int` has 3 bits and whose `long` has 6, with vectors of 2 and 4 lanes.
//!
//! Claims are about one active lane and the base, so each case is one lane. Lane 0 is idle in all the others, and
//! may hold anything that its claim allows.

use super::Operation::*;
use super::*;

const WORD: u32 = 3;
const LONG: u32 = 6;
/// A `short`, an `int`, one of the sizes that only optimised SPIR has, and a `long`.
const SIZES: [u32; 4] = [2, WORD, 4, LONG];

fn machines() -> [Rules; 2] {
    [2, 4].map(|lanes| Rules { lanes, word: WORD, long: LONG, slack: 2 })
}

fn numbers(bits: u32) -> impl Iterator<Item = i64> + Clone {
    -(1 << (bits - 1))..1 << (bits - 1)
}

/// A base and one lane's value, both sign-extended.
#[derive(Clone, Copy, Debug)]
struct Sample {
    base: i64,
    value: i64,
}

fn holds(shape: Shape, bits: u32, lane: i64, sample: Sample) -> bool {
    let Some(stride) = shape.stride.filter(|_| shape.has_base()) else { return true };
    let trusted = if stride.certainty == Exact { LONG } else { bits.min(WORD) };
    // Only an exact base that moves is kept wider than its type.
    let is_kept = shape.moves_exactly() || sample.base == sign_extended(sample.base, bits);
    is_kept
        && sample.base.trailing_zeros() >= shape.zeros
        && sign_extended(sample.base + lane * stride.by - sample.value, trusted) == 0
}

/// An operand, with everything that it may be in each lane.
struct Case {
    operand: Operand,
    samples: Vec<Vec<Sample>>,
}

fn case(rules: Rules, operand: Operand) -> Case {
    let Operand { shape, bits, constant } = operand;
    let all = numbers(LONG).flat_map(|base| numbers(bits).map(move |value| Sample { base, value }));
    let fits = |lane, sample: Sample| {
        holds(shape, bits, lane, sample) && constant.is_none_or(|constant| constant == sample.value)
    };
    let in_lane = |lane| all.clone().filter(|sample| fits(lane, *sample)).collect();
    Case { operand, samples: (0..rules.lanes.into()).map(in_lane).collect() }
}

fn operand(stride: Stride, zeros: u32, bits: u32, constant: Option<i64>) -> Operand {
    Operand { shape: Shape { stride: Some(stride), per_part: false, zeros }, bits, constant }
}

fn moving(rules: Rules, bits: u32, most_zeros: u32) -> Vec<Case> {
    let strides = numbers(bits).flat_map(|by| [Exact, Modular].map(|certainty| Stride { by, certainty }));
    let possible = strides.filter(|stride| stride.by != 0 && rules.fit(*stride, bits) == *stride);
    let with_zeros = |stride| (0..=most_zeros).map(move |zeros| operand(stride, zeros, bits, None));
    possible.flat_map(with_zeros).map(|operand| case(rules, operand)).collect()
}

fn uniform(rules: Rules, bits: u32) -> Vec<Case> {
    let unknown = (0..=bits).map(|zeros| operand(Stride::UNIFORM, zeros, bits, None));
    let known = numbers(bits).map(|n| operand(Stride::UNIFORM, n.trailing_zeros(), bits, Some(n)));
    unknown.chain(known).map(|operand| case(rules, operand)).collect()
}

/// What the instruction gives, or `None` for poison. Without `flags`, they promise nothing.
fn evaluate(operation: Operation, [from, to]: [u32; 2], a: i64, b: i64, flags: bool) -> Option<i64> {
    let [ua, ub] = [a, b].map(|number| number & low_bits(from) as i64);
    let count = (ub < from.into()).then_some(ub);
    let (result, keeps_sign) = match operation {
        Add { nsw } => (a + b, nsw),
        Sub { nsw } => (a - b, nsw),
        Mul { nsw } => (a * b, nsw),
        Shl { nsw } => (a << count?, nsw),
        And => (a & b, false),
        Or { disjoint } => (!(flags && disjoint && a & b != 0)).then_some((a | b, false))?,
        Xor => (a ^ b, false),
        LShr => (ua >> count?, false),
        AShr => (a >> count?, false),
        UDiv => (ua.checked_div(ub)?, false),
        URem => (ua.checked_rem(ub)?, false),
        SDiv => (a.checked_div(b)?, true),
        SRem => (a.checked_rem(b)?, false),
        SExt | Trunc => (a, false),
        ZExt { nneg } => (!(flags && nneg && a < 0)).then_some((ua, false))?,
    };
    (!(flags && keeps_sign) || sign_extended(result, to) == result).then(|| sign_extended(result, to))
}

/// What the emitter computes.
fn base(how: Base, operation: Operation, [from, to]: [u32; 2], a: i64, b: i64) -> Option<i64> {
    match (how, operation) {
        (Base::Widened, SExt | ZExt { .. }) => Some(a),
        (Base::Widened, Or { .. }) => Some(sign_extended(a + b, LONG)),
        (Base::Widened, _) => evaluate(operation, [LONG; 2], a, b, false),
        (Base::Wrapping, _) => {
            evaluate(operation, [from, to], sign_extended(a, from), sign_extended(b, from), false)
        }
    }
}

/// Returns how many lanes were tested, or the first whose claim is false.
fn check(
    rules: Rules,
    operation: Operation,
    to: u32,
    (a, b): (&Case, &Case),
    how: Base,
) -> Result<usize, String> {
    let (x, y, sizes) = (a.operand, b.operand, [a.operand.bits, to]);
    let stride = rules.stride(operation, to, x, y);
    let shape = Shape { stride, per_part: false, zeros: rules.zeros(operation, to, x, y) };
    let mut tested = 0;
    for (lane, (lefts, rights)) in (0..).zip(a.samples.iter().zip(&b.samples)).filter(|_| shape.has_base()) {
        for (left, right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
            let Some(value) = evaluate(operation, sizes, left.value, right.value, true) else { continue };
            let kept = |base| if shape.moves_exactly() { base } else { sign_extended(base, to) };
            let base = base(how, operation, sizes, left.base, right.base).map(kept);
            if !base.is_some_and(|base| holds(shape, to, lane, Sample { base, value })) {
                return Err(format!(
                    "{operation:?} to {to} bits, lane {lane} of {}\n{x:?} {left:?}\n{y:?} {right:?}\n\
                     gives {value} with the base {base:?}, which is not {shape:?}",
                    rules.lanes
                ));
            }
            tested += 1;
        }
    }
    Ok(tested)
}

fn check_all<'a>(
    rules: Rules,
    operation: Operation,
    to: u32,
    pairs: impl Iterator<Item = (&'a Case, &'a Case)>,
) -> usize {
    let one = |(a, b): (&Case, &Case)| {
        check(rules, operation, to, (a, b), rules.base(operation, a.operand, b.operand))
            .unwrap_or_else(|why| panic!("{why}"))
    };
    pairs.map(one).sum()
}

fn pairs<'a>(lefts: &'a [Case], rights: &'a [Case]) -> impl Iterator<Item = (&'a Case, &'a Case)> {
    lefts.iter().flat_map(move |left| rights.iter().map(move |right| (left, right)))
}

fn with_and_without_flags() -> impl Iterator<Item = Operation> {
    let flagged = |nsw| [Add { nsw }, Sub { nsw }, Mul { nsw }, Shl { nsw }, Or { disjoint: nsw }];
    [false, true].into_iter().flat_map(flagged)
}

#[test]
fn every_rule_holds_beside_a_uniform_operand() {
    for operation in with_and_without_flags().chain([And, Xor, LShr, AShr, UDiv, SDiv, URem, SRem]) {
        let mut tested = 0;
        for (rules, bits) in machines().into_iter().flat_map(|rules| SIZES.map(|bits| (rules, bits))) {
            let (moving, uniform) = (moving(rules, bits, bits), uniform(rules, bits));
            tested +=
                check_all(rules, operation, bits, pairs(&moving, &uniform).chain(pairs(&uniform, &moving)));
        }
        assert_eq!(
            tested == 0,
            matches!(operation, SDiv | SRem),
            "{operation:?} only guesses, or never does"
        );
    }
}

#[test]
fn every_rule_holds_for_two_moving_operands() {
    for operation in with_and_without_flags().chain([And, Xor, LShr, AShr, UDiv, SDiv, URem, SRem]) {
        let mut tested = 0;
        for (rules, bits) in machines().into_iter().flat_map(|rules| SIZES.map(|bits| (rules, bits))) {
            // The zeros of a sum do not depend on its size, so the smaller ones try them.
            let moving = moving(rules, bits, if bits == LONG { 0 } else { bits });
            tested += check_all(rules, operation, bits, pairs(&moving, &moving));
        }
        assert_eq!(tested > 0, matches!(operation, Add { .. } | Sub { .. } | Or { disjoint: true }));
    }
}

#[test]
fn every_rule_holds_for_casts() {
    for operation in [SExt, ZExt { nneg: false }, ZExt { nneg: true }, Trunc] {
        let mut tested = 0;
        for (rules, from) in machines().into_iter().flat_map(|rules| SIZES.map(|bits| (rules, bits))) {
            let (moving, unused) =
                (moving(rules, from, from), uniform(rules, from).split_off(from as usize + 1));
            for to in SIZES.into_iter().filter(|to| *to != from && (*to < from) == (operation == Trunc)) {
                tested += check_all(rules, operation, to, pairs(&moving, &unused[..1]));
            }
        }
        assert!(tested > 0, "{operation:?}");
    }
}

#[test]
fn an_index_into_a_small_object_is_known_by_its_low_word() {
    let mut by_low_word = 0;
    for (rules, bits) in machines().into_iter().flat_map(|rules| SIZES.map(|bits| (rules, bits))) {
        let largest = (1 << (WORD - 1)) - rules.slack as i64;
        for (index, is_small) in moving(rules, bits, bits).iter().flat_map(|at| [(at, false), (at, true)]) {
            let Some((stride, is_narrowed)) = rules.index(index.operand, is_small) else { continue };
            let shape = Shape { stride: Some(stride), per_part: false, zeros: 0 };
            for (lane, samples) in (0..).zip(&index.samples) {
                for sample in samples.iter().filter(|sample| !is_small || sample.value.abs() <= largest) {
                    let base = if is_narrowed { sign_extended(sample.base, WORD) } else { sample.base };
                    assert!(
                        holds(shape, LONG, lane, Sample { base, ..*sample }),
                        "{:?} {sample:?}",
                        index.operand
                    );
                    by_low_word += usize::from(is_narrowed);
                }
            }
        }
    }
    assert!(by_low_word > 0);
}

#[test]
fn a_base_that_wraps_with_an_idle_lane_is_caught() {
    let rules = machines()[1];
    let id = case(rules, operand(Stride::exact(1), 0, WORD, None));
    let lowest = case(rules, operand(Stride::UNIFORM, 0, WORD, None));
    assert!(check(rules, Add { nsw: true }, WORD, (&id, &lowest), Base::Widened).is_ok());
    assert!(check(rules, Add { nsw: true }, WORD, (&id, &lowest), Base::Wrapping).is_err());
}
