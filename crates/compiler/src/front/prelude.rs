//! The header that every program includes first: the device's macros, then Clang's types and constants.

use std::fmt::Write;
use std::sync::LazyLock;

use bulkhead_protocol::features::{LANGUAGE_EXTENSIONS, LANGUAGE_FEATURES};

pub const NAME: &str = "bulkhead-prelude.h";
/// Shows where the program's own text begins after preprocessing.
pub const END: &str = "#pragma bulkhead end_of_prelude\n";

/// Other drivers need no pragma for this, so programs have none.
const ENABLE_HALF: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";

pub static TEXT: LazyLock<String> = LazyLock::new(|| {
    let mut text = String::from("#pragma clang system_header\n#define __OPENCL_VERSION__ 310\n");
    text.push_str("#define CL_VERSION_3_1 310\n");
    // The portable module is a detail of ours. Code that sees these macros assumes a GPU's tool chain.
    for name in ["__SPIR", "__SPIR__", "__SPIR64", "__SPIR64__"] {
        let _ = writeln!(text, "#undef {name}");
    }
    if !LANGUAGE_FEATURES.contains(&"__opencl_c_images") {
        text.push_str("#undef __IMAGE_SUPPORT__\n");
    }
    // Clang defines only the names that it knows, and some of them only from version 2.0 on.
    define(&mut text, LANGUAGE_EXTENSIONS);
    text.push_str("#if __OPENCL_C_VERSION__ >= 200 || defined __OPENCL_CPP_VERSION__\n");
    define(&mut text, LANGUAGE_FEATURES);
    text.push_str("#endif\n");
    text + include_str!(env!("CLANG_BASE_HEADER")) + ENABLE_HALF + END
});

fn define(text: &mut String, names: &[&str]) {
    for name in names {
        let _ = writeln!(text, "#define {name} 1");
    }
}
