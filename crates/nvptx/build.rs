//! Compiles the shim. `bulkhead-llvm` brings LLVM itself.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=shim");
    println!("cargo::rerun-if-changed=../llvm/include");
    let config = Command::new("llvm-config-22").arg("--includedir").output();
    let headers =
        String::from_utf8(config.expect("llvm-config-22 is installed").stdout).expect("paths are UTF-8");
    let mut shim = cc::Build::new();
    shim.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(1).debug(false).define("NDEBUG", None);
    shim.flags(["-fno-exceptions", "-I../llvm/include", "-isystem", headers.trim()]);
    shim.file("shim/nvptx.cpp").compile("bulkhead_nvptx_shim");
}
