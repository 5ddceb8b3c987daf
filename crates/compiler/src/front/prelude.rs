//! The header that every program includes first: the device's macros, then Clang's types and constants.

use std::fmt::Write;

use bulkhead_protocol::capabilities::{Capabilities, Capability};
use bulkhead_protocol::features::{language_extensions, language_features};

pub const NAME: &str = "bulkhead-prelude.h";
/// Shows where the program's own text begins after preprocessing.
pub const END: &str = "#pragma bulkhead end_of_prelude\n";

/// Other drivers need no pragma for this, so programs have none.
const ENABLE_HALF: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";

/// Clang cannot make code of its own definitions of these, or does not take them as arguments.
const NULL_HANDLES: &str = "\
#ifdef __cplusplus
#define __BH_PLAIN extern \"C\"
#else
#define __BH_PLAIN
#endif
#ifdef __opencl_c_pipes
__BH_PLAIN reserve_id_t __bh_null_reserve_id(void);
#undef CLK_NULL_RESERVE_ID
#define CLK_NULL_RESERVE_ID __bh_null_reserve_id()
#endif
#ifdef __opencl_c_device_enqueue
__BH_PLAIN queue_t __bh_null_queue(void);
__BH_PLAIN clk_event_t __bh_null_event(void);
#undef CLK_NULL_QUEUE
#define CLK_NULL_QUEUE __bh_null_queue()
#undef CLK_NULL_EVENT
#define CLK_NULL_EVENT __bh_null_event()
#endif
";

/// Defining this macro adds the built-ins that Clang does not know. They are slow to parse, and few programs use them.
pub const FURTHER_BUILT_INS: &str = "-D__bh_further_built_ins";

/// Whether a log may be about one of those.
pub fn misses_further_built_ins(log: &str) -> bool {
    [
        "'async_work_group_copy_",
        "'intel_convert_",
        "'intel_sub_group_",
        "'work_group_reduce_",
        "'work_group_scan_",
    ]
    .iter()
    .any(|name| log.contains(name))
}

pub fn text(capabilities: Capabilities) -> String {
    let mut text = String::from("#pragma clang system_header\n#define __OPENCL_VERSION__ 310\n");
    text.push_str("#define CL_VERSION_3_1 310\n");
    // The portable module is a detail of ours. Code that sees these macros assumes a GPU's tool chain.
    for name in ["__SPIR", "__SPIR__", "__SPIR64", "__SPIR64__"] {
        let _ = writeln!(text, "#undef {name}");
    }
    // Clang defines only the names that it knows, and some of them only from version 2.0 on.
    define(&mut text, language_extensions(capabilities));
    if capabilities.has(Capability::NvidiaDialect) {
        text.push_str("#define asm __asm__\n");
    }
    text.push_str("#if __OPENCL_C_VERSION__ >= 200 || defined __OPENCL_CPP_VERSION__\n");
    define(&mut text, language_features(capabilities));
    text.push_str("#endif\n");
    text + include_str!(env!("CLANG_BASE_HEADER"))
        + ENABLE_HALF
        + NULL_HANDLES
        + "#ifdef __bh_further_built_ins\n"
        + bulkhead_builtins::FURTHER_DECLARATIONS
        + "#endif\n"
        + END
}

fn define(text: &mut String, names: impl Iterator<Item = &'static str>) {
    for name in names {
        let _ = writeln!(text, "#define {name} 1");
    }
}
