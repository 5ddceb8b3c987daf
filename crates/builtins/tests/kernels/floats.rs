//! Relational, common and geometric functions.

use bulkhead_testkit::Device;

use crate::elementwise::check;
use crate::number::Type::{Float, Signed, Unsigned};
use crate::number::{FLOATS, all_types, from_bytes, to_bytes};

#[test]
fn comparisons() {
    check(FLOATS, |cases, of| {
        let (result, yes) = if cases.width == 1 { (Signed(32), 1) } else { (Signed(of.width()), -1) };
        let mut add = |expression, holds: fn(f64, f64) -> bool| {
            cases.add(expression, result, move |[a, b, _]| {
                Some(result.wrap(yes * i128::from(holds(a.float(), b.float()))))
            });
        };
        add("isequal(a, b)", |a, b| a == b);
        add("isnotequal(a, b)", |a, b| a != b);
        add("isgreater(a, b)", |a, b| a > b);
        add("isgreaterequal(a, b)", |a, b| a >= b);
        add("isless(a, b)", |a, b| a < b);
        add("islessequal(a, b)", |a, b| a <= b);
        add("islessgreater(a, b)", |a, b| a.partial_cmp(&b).is_some_and(|order| order.is_ne()));
        add("isordered(a, b)", |a, b| !a.is_nan() && !b.is_nan());
        add("isunordered(a, b)", |a, b| a.is_nan() || b.is_nan());
        add("isnan(a)", |a, _| a.is_nan());
        add("isinf(a)", |a, _| a.is_infinite());
        add("isfinite(a)", |a, _| a.is_finite());
        add("signbit(a)", |a, _| a.is_sign_negative());
        let least_normal =
            [0.5f64.powi(14), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE][of.width() as usize / 32];
        cases.add("isnormal(a)", result, move |[a, ..]| {
            Some(result.wrap(yes * i128::from((least_normal..f64::INFINITY).contains(&a.float().abs()))))
        });
    });
}

#[test]
fn selections() {
    check(all_types(), |cases, of| {
        let scalar = cases.width == 1;
        for condition in [Signed(of.width()), Unsigned(of.width())] {
            cases.add(&format!("select(a, b, as_{}#(c))", condition.name()), of, move |[a, b, c]| {
                Some(if c.is_negative() || (scalar && c.bits != 0) { b } else { a })
            });
        }
        cases.add("bitselect(a, b, c)", of, move |[a, b, c]| {
            Some(of.wrap((a.bits & !c.bits | b.bits & c.bits).into()))
        });
    });
}

#[test]
fn common_functions() {
    check(FLOATS, |cases, of| {
        let mut add = |expression: &str, value: fn(f64, f64) -> Option<f64>| {
            let expression = expression.replace('T', of.name());
            cases.add(&expression, of, move |[a, b, _]| {
                value(a.float(), b.float()).map(|value| of.nearest(value))
            });
        };
        add("min(a, b)", |a, b| (a + b).is_finite().then_some(if b < a { b } else { a }));
        add("max(a, b)", |a, b| (a + b).is_finite().then_some(if a < b { b } else { a }));
        add("clamp(a, (T)-3, (T)200)", |a, _| (!a.is_nan()).then(|| a.clamp(-3.0, 200.0)));
        add("clamp((T#)NAN, (T)-3, (T)200)", |_, _| Some(-3.0));
        add("step(a, b)", |a, b| Some(if b < a { 0.0 } else { 1.0 }));
        add("sign(a)", |a, _| {
            Some(if a.is_nan() {
                0.0
            } else if a == 0.0 {
                a
            } else {
                a.signum()
            })
        });
        add("mix((T#)2, (T#)10, a)", |a, _| [0.0, 0.5, 1.0].contains(&a).then_some(2.0 + 8.0 * a));
        add("smoothstep((T)0, (T)2, a)", |a, _| match a {
            0.5 => Some(0.15625),
            _ => (a.is_finite() && !(-0.1..2.0).contains(&a)).then_some(a.clamp(0.0, 1.0)),
        });
        add("rint(degrees(radians((T#)30)))", |_, _| Some(30.0));
        add("rint(radians((T#)1800))", |_, _| Some(31.0));
    });
}

#[test]
fn geometry_survives_extreme_scales() {
    let device = Device::open();
    for (of, scales, tolerance) in [
        (Float(16), [1.0, 0.5f64.powi(14), 4096.0], 1e-3),
        (Float(32), [1.0, 0.5f64.powi(140), 2f64.powi(124)], 3e-7),
        (Float(64), [1.0, f64::from_bits(1 << 10), 2f64.powi(1020)], 5e-16),
    ] {
        let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void measure(global @ *scales, global @16 *out) {
                @ scale = scales[get_global_id(0)];
                @4 p = (@4)(1, -2, 2, 4), q = (@4)(2, 3, 6, 0);
                out[get_global_id(0)] = (@16)(
                    length(p * scale), length(q.xyz * scale), distance(p.xy * scale, (@2)(-2, 2) * scale),
                    dot(p, q), normalize(p * scale), cross(p, q),
                    normalize((@2)(-INFINITY, scale)), normalize((@2)(scale - scale)));
            }";
        let program = device.build(source.replace('@', of.name()), "").unwrap();
        let input = device.buffer(&to_bytes(&scales.map(|scale| of.nearest(scale))));
        let out = device.buffer(&to_bytes(&[of.wrap(0); 48]));
        program.launch("measure", &[3], &[], &[&input, &out]).unwrap();
        for (scale, results) in scales.into_iter().zip(from_bytes(of, &out.read()).chunks(16)) {
            let measures = [5.0 * scale, 7.0 * scale, 5.0 * scale, 8.0];
            let wanted = [measures, [0.2, -0.4, 0.4, 0.8], [-18.0, -2.0, 7.0, 0.0], [-1.0, 0.0, 0.0, 0.0]];
            for (got, wanted) in results.iter().zip(wanted.as_flattened()) {
                let got = got.float();
                assert!(
                    (got - wanted).abs() <= wanted.abs() * tolerance,
                    "{of:?} at {scale}: {got}, not {wanted}"
                );
            }
        }
    }
}
