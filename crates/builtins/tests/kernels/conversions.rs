use bulkhead_testkit::for_each_isa;

use crate::elementwise::check;
use crate::number::{FLOATS, INTEGERS, Number, Rounding, Type, all_types};

const MODES: [(&str, Rounding); 4] =
    [("_rte", Rounding::Nearest), ("_rtz", Rounding::Zero), ("_rtp", Rounding::Up), ("_rtn", Rounding::Down)];

/// `None` for a NaN.
fn whole(number: Number, mode: Rounding) -> Option<i128> {
    if !number.of.is_float() {
        return Some(number.integer());
    }
    let round = match mode {
        Rounding::Nearest => f64::round_ties_even,
        Rounding::Zero => f64::trunc,
        Rounding::Up => f64::ceil,
        Rounding::Down => f64::floor,
    };
    (!number.float().is_nan()).then(|| round(number.float()) as i128)
}

fn check_to_integers(sources: impl IntoIterator<Item = Type>) {
    check(sources, |cases, from| {
        for to in INTEGERS {
            for (suffix, mode) in MODES.into_iter().chain([("", Rounding::Zero)]) {
                cases.add(&format!("convert_{}#_sat{suffix}(a)", to.name()), to, move |[a, ..]| {
                    Some(to.saturate(whole(a, mode).unwrap_or(0)))
                });
                cases.add(&format!("convert_{}#{suffix}(a)", to.name()), to, move |[a, ..]| {
                    let defined = |&value: &i128| !from.is_float() || to.wrap(value).integer() == value;
                    whole(a, mode).filter(defined).map(|value| to.wrap(value))
                });
            }
        }
    });
}

#[test]
fn between_integers() {
    check_to_integers(INTEGERS);
}

#[test]
fn floats_to_integers() {
    for_each_isa(|| check_to_integers(FLOATS));
}

#[test]
fn to_floats() {
    for_each_isa(|| {
        check(all_types(), |cases, from| {
            for to in FLOATS {
                for (suffix, mode) in MODES.into_iter().chain([("", Rounding::Nearest)]) {
                    cases.add(&format!("convert_{}#{suffix}(a)", to.name()), to, move |[a, ..]| {
                        Some(if from.is_float() {
                            to.round(a.float(), mode)
                        } else {
                            to.round_integer(a.integer(), mode)
                        })
                    });
                }
            }
        });
    });
}

#[test]
fn a_conversion_out_of_range_is_still_a_number() {
    check([Type::Float(32)], |cases, _| {
        let int = Type::Signed(32);
        cases.add("(convert_int#((float#)1e30f) & 15) >> 4 | 7", int, move |_| Some(int.wrap(7)));
    });
}
