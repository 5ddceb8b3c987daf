//! Compiles the shim. `bulkhead-llvm` brings LLVM itself.

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-changed=../llvm/include");
    let mut shim = bulkhead_toolchain::shim();
    shim.define("NDEBUG", None)
        .include("../llvm/include")
        .file("shim/nvptx.cpp")
        .compile("bulkhead_nvptx_shim");
}
