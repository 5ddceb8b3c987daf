//! Arguments: edge values, and seeded samples that favour the hard places.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use fastrand::Rng;

use crate::reference::Sample;
use crate::{Format, Function};

/// The double nearest to a multiple of pi / 2.
const HARDEST_ANGLE: f64 = f64::from_bits(0x7506_ac5b_262c_a1ff);

fn edges(format: Format) -> Vec<f64> {
    let (epsilon, least, largest) = (format.epsilon(), format.least_normal(), format.largest());
    let mut values =
        vec![0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, f64::INFINITY, f64::NAN, HARDEST_ANGLE];
    values.extend([least * epsilon, least * (1.0 - epsilon), least, largest, largest.sqrt()]);
    values.extend([
        0.5 - epsilon / 4.0,
        1.0 - epsilon / 2.0,
        1.0 + epsilon,
        1.0 / epsilon + 1.0,
        2.0 / epsilon,
    ]);
    values.extend([largest.ln(), largest.ln() + 0.69, largest.log2(), (least * epsilon).ln(), 2f64.powi(31)]);
    values.iter().flat_map(|&value| [value, -value]).collect()
}

fn argument(rng: &mut Rng, format: Format) -> f64 {
    let unit = 2.0 * rng.f64() - 1.0;
    let (kind, digits, most) = (rng.u32(0..12), format.digits, format.max_exponent);
    let mut scaled = |exponents: std::ops::Range<i32>| unit * 2.0 * f64::from(rng.i32(exponents)).exp2();
    match kind {
        0..3 => scaled(2 - most - digits..most + 1),
        3 => 1.0 + scaled(-digits..0),
        4 => scaled(0..digits),
        5 => scaled(-digits - 8..0),
        6 => scaled(0..44).round() * FRAC_PI_2,
        7 => (unit * 40.0).round() / 2.0,
        8 | 9 => scaled(0..10),
        _ => scaled(-1..3),
    }
}

fn random_sample(rng: &mut Rng, function: &Function, format: Format) -> Sample {
    let [mut x, mut y, mut z] = [(); 3].map(|()| format.round(argument(rng, format)));
    // A power magnifies its logarithm's error most where the result nearly overflows.
    if function.reference.starts_with("pow") && rng.bool() {
        x = if rng.bool() { format.round(SQRT_2 * (0.98 + 0.04 * rng.f64())) } else { x };
        y = format.largest().ln() * (1.0 - rng.f64().powi(3)) / x.abs().ln();
    }
    if rng.bool() {
        z = -x * y;
    }
    [x, y, z, 0.0]
}

/// All pairs of edge values, and `count` samples.
pub fn samples(function: &Function, format: Format, count: usize) -> Vec<Sample> {
    let edges = edges(format);
    let mut rng = Rng::with_seed(count as u64);
    let pairs = edges.iter().flat_map(|&x| edges.iter().map(move |&y| (x, y)));
    let mut samples: Vec<_> = pairs.map(|(x, y)| [x, y, edges[rng.usize(..edges.len())], 0.0]).collect();
    samples.extend((0..count).map(|_| random_sample(&mut rng, function, format)));
    for sample in &mut samples {
        let integer = f64::from(sample[1] as i32);
        *sample = sample.map(|value| format.round(value));
        if function.takes_integer() {
            sample[1] = integer;
        }
    }
    samples
}
