use crate::elementwise::{Cases, check};
use crate::number::Type::{Signed, Unsigned};
use crate::number::{INTEGERS, Number, Type};

fn exact(
    cases: &mut Cases,
    expression: &str,
    result: Type,
    value: impl Fn(i128, i128, i128) -> i128 + 'static,
) {
    cases.add(expression, result, move |[a, b, c]| {
        Some(result.wrap(value(a.integer(), b.integer(), c.integer())))
    });
}

fn saturated(cases: &mut Cases, expression: &str, result: Type, value: fn(i128, i128, i128) -> i128) {
    exact(cases, expression, result, move |a, b, c| result.saturate(value(a, b, c)).integer());
}

#[test]
fn arithmetic() {
    check(INTEGERS, |cases, of| {
        let width = of.width();
        exact(cases, "abs(a)", Unsigned(width), |a, _, _| a.abs());
        exact(cases, "abs_diff(a, b)", Unsigned(width), |a, b, _| (a - b).abs());
        exact(cases, "hadd(a, b)", of, |a, b, _| (a + b) >> 1);
        exact(cases, "rhadd(a, b)", of, |a, b, _| (a + b + 1) >> 1);
        exact(cases, "clamp(a, min(b, c), max(b, c))", of, |a, b, c| a.clamp(b.min(c), b.max(c)));
        exact(cases, "mul_hi(a, b)", of, move |a, b, _| a.wrapping_mul(b) >> width);
        exact(cases, "mad_hi(a, b, c)", of, move |a, b, c| (a.wrapping_mul(b) >> width) + c);
        saturated(cases, "add_sat(a, b)", of, |a, b, _| a + b);
        saturated(cases, "sub_sat(a, b)", of, |a, b, _| a - b);
        saturated(cases, "mad_sat(a, b, c)", of, |a, b, c| a.saturating_mul(b).saturating_add(c));
        if width == 32 {
            exact(cases, "mad24(a >> 8, b >> 8, c)", of, |a, b, c| (a >> 8) * (b >> 8) + c);
            exact(cases, "mul24(a >> 8, b >> 8)", of, |a, b, _| (a >> 8) * (b >> 8));
        }
        if width < 64 {
            let wide = if of == Signed(width) { Signed(2 * width) } else { Unsigned(2 * width) };
            let expression = format!("upsample(a, as_{}#(b))", Unsigned(width).name());
            exact(cases, &expression, wide, move |a, b, _| a << width | Unsigned(width).wrap(b).integer());
        }
    });
}

#[test]
fn bits() {
    check(INTEGERS, |cases, of| {
        let width = of.width();
        let mut add = |expression: &str, value: fn(u64, u64, u32) -> u64| {
            cases.add(expression, of, move |[a, b, _]| Some(of.wrap(value(a.bits, b.bits, width).into())));
        };
        add("clz(a)", |a, _, width| (a.leading_zeros() + width - 64).into());
        add("ctz(a)", |a, _, width| a.trailing_zeros().min(width).into());
        add("popcount(a)", |a, _, _| a.count_ones().into());
        add("bit_reverse(a)", |a, _, width| a.reverse_bits() >> (64 - width));
        add("rotate(a, b)", |a, b, width| {
            let count = b as u32 % width;
            a << count | a.unbounded_shr(width - count)
        });
        for (offset, count) in [(0, 0), (0, width), (width, 0), (3, 4), (width - 1, 1), (1, width - 1)] {
            let ones = (1i128 << count) - 1;
            exact(cases, &format!("bitfield_insert(a, b, {offset}, {count})"), of, move |a, b, _| {
                a & !(ones << offset) | (b & ones) << offset
            });
            let call = |sign| format!("bitfield_extract_{sign}(a, {offset}, {count})");
            exact(cases, &call("unsigned"), Unsigned(width), move |a, _, _| a >> offset & ones);
            exact(cases, &call("signed"), Signed(width), move |a, _, _| {
                let field = a >> offset & ones;
                if field > ones / 2 { field - ones - 1 } else { field }
            });
        }
    });
}

#[test]
fn dot_products() {
    let dot = |a: Number, b: Number, types: [Type; 2]| -> i128 {
        let byte = |word: Number, of: Type, place: u32| of.wrap((word.bits >> (8 * place)).into()).integer();
        (0..4).map(|place| byte(a, types[0], place) * byte(b, types[1], place)).sum()
    };
    check([Unsigned(32)], |cases, _| {
        let (u, s, scalar) = (Unsigned(8), Signed(8), cases.width == 1);
        for (signs, types) in [("uu", [u, u]), ("ss", [s, s]), ("us", [u, s]), ("su", [s, u])] {
            let result = if signs == "uu" { Unsigned(32) } else { Signed(32) };
            let name = result.name();
            let call =
                |lane| format!("dot_acc_sat_4x8packed_{signs}_{name}(a{lane}, b{lane}, as_{name}(c{lane}))");
            let lanes = [".x", ".y", ".z"].map(call).join(", ");
            cases.add(
                &if scalar { call("") } else { format!("({name}3)({lanes})") },
                result,
                move |[a, b, c]| Some(result.saturate(dot(a, b, types) + result.wrap(c.integer()).integer())),
            );
        }
    });
}
