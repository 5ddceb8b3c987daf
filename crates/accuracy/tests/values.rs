//! What error bounds leave open: other overloads, and values that programs expect to be exact.

use std::f64::consts::PI;

use bulkhead_testkit::Device;

/// Runs statements that fill `out` from `in`.
fn run(statements: &str, input: &[f64], outputs: usize) -> Vec<f64> {
    let device = Device::open();
    let source = format!("kernel void run(global const double *in, global double *out) {{ {statements} }}");
    let (input, output) = (device.buffer(input), device.buffer(&vec![f64::NAN; outputs]));
    device.build(source, "").unwrap().launch("run", &[1], &[], &[&input, &output]).unwrap();
    output.read()
}

/// One function of each shape, since macros make the overloads. `N` is the width, or nothing.
const SHAPES: &[&str] = &[
    "exp(xN)",
    "fdim(yN, xN)",
    "mad(xN, yN, xN)",
    "fmax(xN, 2.0f)",
    "ldexp(xN, convert_intN(yN))",
    "ldexp(xN, 3)",
    "ilogb(xN)",
    "native_divide(xN, yN)",
    "(modf(xN, &privateN), privateN)",
    "(fract(xN, &localN), localN)",
    "frexp(xN, (global intN *)(out + 32))",
    "(remquo(xN, yN, (global intN *)(out + 32)), *(global intN *)(out + 32))",
];

#[test]
fn vectors_agree_with_scalars() {
    let input: Vec<_> = (0..32).map(|i| f64::from(i * 7 % 23) * 0.8125 + 0.5).collect();
    for (shape, width) in SHAPES.iter().flat_map(|shape| [(shape, 3), (shape, 16)]) {
        let (vector, scalar) = (shape.replace('N', &width.to_string()), shape.replace('N', "1"));
        let scalar = scalar.replace("int1", "int");
        let statements = format!(
            "local float{width} local{width};
             local float local1;
             float{width} x{width} = convert_float{width}(vload{width}(0, in)), private{width};
             float{width} y{width} = convert_float{width}(vload{width}(1, in));
             vstore{width}(convert_double{width}({vector}), 0, out);
             for (int i = 0; i < {width}; i++) {{
                 float x1 = in[i], y1 = in[{width} + i], private1;
                 out[16 + i] = {scalar};
             }}"
        );
        let out = run(&statements, &input, 40);
        assert_eq!(out[..width], out[16..16 + width], "{vector}");
    }
}

#[test]
fn familiar_values_are_exact() {
    let cases: &[(&str, f64, f64)] = &[
        ("4 * atan(x)", 1.0, PI),
        ("acos(x)", -1.0, PI),
        ("2 * asin(x)", 1.0, PI),
        ("cos(x)", 0.0, 1.0),
        ("sin(x)", PI / 2.0, 1.0),
        ("cos(x)", PI, -1.0),
        ("exp(x)", 0.0, 1.0),
        ("exp2(x)", 10.0, 1024.0),
        ("log2(x)", 4096.0, 12.0),
        ("log10(x)", 1000.0, 3.0),
        ("pow(x, x - 7)", 10.0, 1000.0),
        ("pow(x, x + 8)", 2.0, 1024.0),
        ("pow(x, x + 8)", -3.0, -243.0),
        ("cbrt(x)", 27.0, 3.0),
        ("hypot(x, x + 1)", 3.0, 5.0),
        ("tgamma(x)", 6.0, 120.0),
        ("tanh(x)", f64::INFINITY, 1.0),
        ("erf(x)", f64::NEG_INFINITY, -1.0),
        ("erfc(x)", 0.0, 1.0),
        ("expm1(x)", f64::NEG_INFINITY, -1.0),
        ("atan2pi(x, -x)", f64::INFINITY, 0.75),
    ];
    let input: Vec<_> = cases.iter().map(|case| case.1).collect();
    for (real, round) in [("double", (|x| x) as fn(f64) -> f64), ("float", |x| f64::from(x as f32))] {
        let statements = cases
            .iter()
            .enumerate()
            .map(|(i, case)| format!("{{ {real} x = in[{i}]; out[{i}] = {}; }}", case.0));
        for (case, result) in cases.iter().zip(run(&statements.collect::<String>(), &input, cases.len())) {
            assert_eq!(result, round(case.2), "{real} {case:?}");
        }
    }
}
