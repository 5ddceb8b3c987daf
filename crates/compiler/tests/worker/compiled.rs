//! Each file in `tests/programs` must give the same results from source as from what Clang 15 makes of it.
//!
//! Its kernel `k` takes a buffer to write, a buffer to read, and perhaps images. Its first line is
//! `// as: VERSION FORM...`.

use std::fs;

use bulkhead_testkit::{Argument, Device, ImageShape, Program};

use crate::filter;

const ITEMS: usize = 32;
const RESULTS_PER_ITEM: usize = 64;
const RGBA_SIGNED_INT8: [u32; 2] = [0x10B5, 0x10D7];
const RGBA_UNSIGNED_INT8: [u32; 2] = [0x10B5, 0x10DA];
const RGBA_UNORM_INT8: [u32; 2] = [0x10B5, 0x10D2];

/// A program from its source, from its binary, and in each of these other forms, with the form's name.
pub fn in_every_form(device: &Device, source: &str, forms: &[&'static str]) -> Vec<(&'static str, Program)> {
    let own = device.build(source, "-cl-std=CL2.0").unwrap();
    let stored = device.build_binary(&own.binary(), "").unwrap();
    let others = forms.iter().map(|form| (*form, build_as(device, form, "CL2.0", source)));
    [("source", own), ("binary", stored)].into_iter().chain(others).collect()
}

fn results(device: &Device, program: &Program, takes_images: bool) -> Vec<u32> {
    let numbers: Vec<u32> = (1..=ITEMS as u32 * 16).map(|n| (n * n).wrapping_mul(0x9e37_79b9)).collect();
    let (output, input) = (device.buffer(&[0u32; ITEMS * RESULTS_PER_ITEM]), device.buffer(&numbers));
    let image = |format| device.image(ImageShape::Plane(8, 4), format, &numbers[..ITEMS]).unwrap();
    let images = [RGBA_SIGNED_INT8, RGBA_UNSIGNED_INT8, RGBA_UNORM_INT8, RGBA_SIGNED_INT8].map(image);
    let mut arguments: Vec<&dyn Argument> = vec![&output, &input];
    arguments.extend(images.iter().filter(|_| takes_images).map(|image| image as &dyn Argument));
    program.launch("k", &[ITEMS], &[ITEMS / 2], &arguments).unwrap();
    [output.read(), images[3].read()].concat()
}

fn build_as(device: &Device, form: &str, version: &str, source: &str) -> Program {
    let (target, level) = if form == "spir32" {
        ("spir", "-O1")
    } else {
        ("spir64", if form.ends_with("O0") { "-O0" } else { "-O1" })
    };
    let debug = if form.contains("-g") { "-g" } else { "" };
    let clang = format!(
        "clang-15 -x cl -target {target} -cl-std={version} {level} {debug} -ffp-contract=off -Xclang -no-opaque-pointers -emit-llvm -c - -o -"
    );
    let bitcode = filter(&clang, source.as_bytes());
    let built = match form.starts_with("spirv") {
        true => device.build_il(&filter("llvm-spirv-15 --spirv-max-version=1.4 -o -", &bitcode), ""),
        false => device.build_binary(&bitcode, "-x spir -spir-std=1.2"),
    };
    built.unwrap()
}

#[test]
fn other_compilers_output_gives_the_results_of_the_source() {
    let device = Device::open();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs")).unwrap() {
        let path = entry.unwrap().path();
        let source = format!("#pragma OPENCL FP_CONTRACT OFF\n{}", fs::read_to_string(&path).unwrap());
        let mut words = source.lines().nth(1).unwrap().strip_prefix("// as: ").unwrap().split(' ');
        let (version, takes_images) = (words.next().unwrap(), source.contains("image2d_t"));
        let expected =
            results(&device, &device.build(&source, &format!("-cl-std={version}")).unwrap(), takes_images);
        assert!(expected[..ITEMS * RESULTS_PER_ITEM].iter().any(|result| *result != 0));
        for form in words {
            println!("{} as {form}", path.display());
            let got = results(&device, &build_as(&device, form, version, &source), takes_images);
            let wrong = got.iter().zip(&expected).position(|(got, expected)| got != expected);
            assert_eq!(
                wrong.map(|at| (at / RESULTS_PER_ITEM, at % RESULTS_PER_ITEM)),
                None,
                "(item, result)"
            );
        }
    }
}
