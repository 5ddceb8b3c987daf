//! Compiles the shim and links Clang and SPIRV-Tools statically. `bulkhead-llvm` brings LLVM itself.

use std::env;

use bulkhead_toolchain::{link, llvm_config, shim};

const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Options Serialization Parse Sema Analysis \
                               AnalysisLifetimeSafety APINotes Edit ASTMatchers AST Lex Basic Support";

const VALIDATE_OUTPUT: &str = "_ZNK5clang10TargetInfo24validateOutputConstraintERNS0_14ConstraintInfoE";

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-changed=../llvm/include");
    let mut shim = shim();
    // The shim skips megabytes of stack, which probes would touch.
    shim.define("NDEBUG", None).flag("-fno-stack-clash-protection").include("../llvm/include");
    shim.define("VALIDATE_OUTPUT", &*format!("\"{VALIDATE_OUTPUT}\""));
    println!("cargo::rustc-link-arg-bins=-Wl,--wrap={VALIDATE_OUTPUT}");
    shim.files(["shim/clang.cpp", "shim/modules.cpp", "shim/spirv.cpp"]).compile("bulkhead_compiler_shim");

    let libraries = llvm_config(&["--libdir"]);
    println!("cargo::rustc-env=CLANG_BASE_HEADER={libraries}/clang/22/include/opencl-c-base.h");
    for name in CLANG_LIBRARIES.split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle=clang{name}");
    }
    if let Some(folder) = link("SPIRV-Tools") {
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,{}", folder.display());
    }
    // At a fixed address, LLVM's tables need no relocation, which would be most of the time to start. Android forbids it.
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
