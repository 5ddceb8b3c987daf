//! What is measured, and the specification's bounds.

use crate::Format;

/// One result of one built-in.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// Which true value it is compared with.
    pub reference: &'static str,
    /// In OpenCL C, of `x`, `y`, `z`, and of `n`, which is `y` as an integer. It may store into `*other`, which
    /// has the type of `x`, and into `*count`, an integer.
    pub expression: String,
    /// In units in the last place.
    pub bound: f64,
}

const EXACT: f64 = 0.0;
const ROUNDED: f64 = 0.5;

/// Names, their arguments, and their bounds in half precision and in the others.
const CALLS: &[(&str, &str, f64, f64)] = &[
    ("ceil fabs floor ilogb logb rint round trunc", "x", EXACT, EXACT),
    ("copysign fmax fmin fmod maxmag minmag nextafter remainder", "x, y", EXACT, EXACT),
    ("sqrt", "x", ROUNDED, ROUNDED),
    ("fdim", "x, y", ROUNDED, ROUNDED),
    ("fma", "x, y, z", ROUNDED, ROUNDED),
    ("ldexp", "x, n", ROUNDED, ROUNDED),
    ("fract", "x, other", ROUNDED, ROUNDED),
    ("modf", "x, other", EXACT, EXACT),
    ("frexp", "x, count", EXACT, EXACT),
    ("nan", "AS_WORD(x)", EXACT, EXACT),
    ("rsqrt", "x", 1.0, 2.0),
    ("cbrt log1p", "x", 2.0, 2.0),
    ("exp exp10 exp2 expm1 log log10 log2", "x", 2.0, 3.0),
    ("acos acosh asin asinh cos cosh cospi sin sinh sinpi", "x", 2.0, 4.0),
    ("hypot", "x, y", 2.0, 4.0),
    ("acospi asinpi atan atanh atanpi tan tanh", "x", 2.0, 5.0),
    ("tanpi", "x", 2.0, 6.0),
    ("atan2 atan2pi", "x, y", 2.0, 6.0),
    ("erf erfc tgamma", "x", 4.0, 16.0),
    ("pow powr", "x, y", 4.0, 16.0),
    ("pown rootn", "x, n", 4.0, 16.0),
];

/// The same, for a result that needs an expression of its own, and a reference of another name.
const OTHER_RESULTS: &[(&str, &str, &str, f64, f64)] = &[
    ("sincos", "sin", "sincos(x, other)", 2.0, 4.0),
    ("sincos.cos", "cos", "(sincos(x, other), *other)", 2.0, 4.0),
    ("fract.whole", "floor", "(fract(x, other), *other)", EXACT, EXACT),
    ("modf.whole", "trunc", "(modf(x, other), *other)", EXACT, EXACT),
    ("frexp.exponent", "exponent", "(frexp(x, count), *count)", EXACT, EXACT),
    ("remquo", "remainder", "remquo(x, y, count)", EXACT, EXACT),
    ("remquo.quotient", "quotient", "(remquo(x, y, count), *count)", EXACT, EXACT),
    ("lgamma_r.sign", "gamma_sign", "(lgamma_r(x, count), *count)", EXACT, EXACT),
    // The specification sets no bound on these two, so the bounds are our own.
    ("lgamma", "lgamma", "lgamma(x)", 4.0, 16.0),
    ("lgamma_r", "lgamma", "lgamma_r(x, count)", 4.0, 16.0),
];

/// The bound of the `half_` functions, to which we also hold the `native_` ones.
const REDUCED_BOUND: f64 = 8192.0;
const REDUCED: &[(&str, &str)] =
    &[("cos exp exp10 exp2 log log10 log2 recip rsqrt sin sqrt tan", "x"), ("divide powr", "x, y")];

fn call(prefix: &str, name: &'static str, arguments: &str, bound: f64) -> Function {
    Function {
        name: format!("{prefix}{name}"),
        reference: name,
        expression: format!("{prefix}{name}({arguments})"),
        bound,
    }
}

pub fn functions(format: Format) -> Vec<Function> {
    let bound = |half, others| if format == Format::HALF { half } else { others };
    let mut all = Vec::new();
    for &(names, arguments, half, others) in CALLS {
        all.extend(names.split(' ').map(|name| call("", name, arguments, bound(half, others))));
    }
    for &(name, reference, expression, half, others) in OTHER_RESULTS {
        all.push(Function {
            name: name.into(),
            reference,
            expression: expression.into(),
            bound: bound(half, others),
        });
    }
    for prefix in ["half_", "native_"].into_iter().filter(|_| format == Format::FLOAT) {
        for (names, arguments) in REDUCED {
            all.extend(names.split(' ').map(|name| call(prefix, name, arguments, REDUCED_BOUND)));
        }
    }
    all
}

impl Function {
    pub fn takes_integer(&self) -> bool {
        self.expression.contains(", n")
    }
}
