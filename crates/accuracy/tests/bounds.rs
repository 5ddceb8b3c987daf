//! Every math function keeps to its error bound, on every instruction set.

use std::env;

use bulkhead_accuracy::{Format, Function, Probe, Worst, functions, hardest_floats, samples};
use bulkhead_testkit::{Device, for_each_isa, is_on_gpu};

const QUICK_SAMPLES: usize = 4000;

fn is_chosen(function: &Function) -> bool {
    // A GPU's are its hardware's approximations, which hold for ordinary arguments only.
    if is_on_gpu() && function.name.starts_with("native_") {
        return false;
    }
    env::var("ACCURACY_FUNCTIONS").map_or(true, |names| names.split(',').any(|name| name == function.name))
}

fn worst(device: &Device, function: &Function, format: Format) -> Worst {
    let count = env::var("ACCURACY_SAMPLES").map_or(Ok(QUICK_SAMPLES), |count| count.parse());
    let mut samples = samples(function, format, count.expect("ACCURACY_SAMPLES should be a number"));
    if format == Format::FLOAT && env::var_os("ACCURACY_EVERY_FLOAT").is_some() {
        samples.extend(hardest_floats(device, function));
    }
    Probe::new(device, function, format).worst(&samples)
}

fn check(format: Format) {
    for_each_isa(|| {
        let (device, isa) = (Device::open(), env::var("BULKHEAD_ISA").unwrap_or_default());
        let mut failures = Vec::new();
        for function in functions(format).into_iter().filter(is_chosen) {
            let Worst { error, sample } = worst(&device, &function, format);
            let Function { name, bound, .. } = function;
            // The specification's bound. The CPU device promises more.
            let bound = if is_on_gpu() && format == Format::FLOAT && name == "sqrt" { 3.0 } else { bound };
            let line = format!("{isa} {} {name}: {error:.2} of {bound} ulp at {sample:?}", format.name);
            println!("{line}");
            failures.extend((error > bound).then_some(line));
        }
        assert!(failures.is_empty(), "{failures:#?}");
    });
}

#[test]
fn float() {
    check(Format::FLOAT);
}

#[test]
fn double() {
    check(Format::DOUBLE);
}

#[test]
fn half() {
    check(Format::HALF);
}

/// Here the terms of a recurrence from gamma(1 + t) would cancel.
#[test]
fn lgamma_is_accurate_between_its_zeros() {
    let device = Device::open();
    for format in [Format::FLOAT, Format::DOUBLE] {
        let lgamma = functions(format).into_iter().find(|function| function.name == "lgamma").unwrap();
        let samples: Vec<_> =
            (0..20_000).map(|n| [format.round(1.5 + f64::from(n) * 1e-6), 0.0, 0.0, 0.0]).collect();
        let worst = Probe::new(&device, &lgamma, format).worst(&samples);
        assert!(worst.error <= 4.0, "{worst:?}");
    }
}
