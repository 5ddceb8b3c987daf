//! Compiles the shim and links Clang and SPIRV-Tools statically. `bulkhead-llvm` brings LLVM itself.

use std::process::Command;

const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Options Serialization Parse Sema Analysis \
                               AnalysisLifetimeSafety APINotes Edit ASTMatchers AST Lex Basic Support";

const VALIDATE_OUTPUT: &str = "_ZNK5clang10TargetInfo24validateOutputConstraintERNS0_14ConstraintInfoE";

fn llvm_directory(option: &str) -> String {
    let output = Command::new("llvm-config-22").arg(option).output().expect("llvm-config-22 is installed");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-changed=../llvm/include");
    let mut shim = cc::Build::new();
    shim.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(1).debug(false).define("NDEBUG", None);
    // The shim skips megabytes of stack, which probes would touch.
    shim.flags([
        "-fno-exceptions",
        "-fno-stack-clash-protection",
        "-I../llvm/include",
        "-isystem",
        &llvm_directory("--includedir"),
    ]);
    shim.define("VALIDATE_OUTPUT", &*format!("\"{VALIDATE_OUTPUT}\""));
    println!("cargo::rustc-link-arg-bins=-Wl,--wrap={VALIDATE_OUTPUT}");
    shim.files(["shim/clang.cpp", "shim/modules.cpp", "shim/spirv.cpp"]).compile("bulkhead_compiler_shim");

    let libraries = llvm_directory("--libdir");
    println!("cargo::rustc-env=CLANG_BASE_HEADER={libraries}/clang/22/include/opencl-c-base.h");
    for name in CLANG_LIBRARIES.split_whitespace() {
        println!("cargo::rustc-link-lib=static:-bundle=clang{name}");
    }
    println!("cargo::rustc-link-lib=static:-bundle=SPIRV-Tools");
    // At a fixed address, LLVM's tables need no relocation, which would be most of the time to start.
    println!("cargo::rustc-link-arg-bins=-no-pie");
}
