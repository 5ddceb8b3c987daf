//! Compiles the shim and links LLVM statically, so that the worker needs nothing but glibc.

use bulkhead_toolchain::{link, llvm_config, llvm_directory, shim};

const COMPONENTS: &str = "x86 aarch64 nvptx passes linker lto coverage frontenddriver frontendhlsl \
                          frontendopenmp option windowsdriver irreader plugins";

fn main() {
    println!("cargo::rerun-if-changed=src/shim.cpp");
    println!("cargo::rerun-if-changed=src/liveness.cpp");
    shim().files(["src/shim.cpp", "src/liveness.cpp"]).compile("bulkhead_llvm_shim");

    println!("cargo::rustc-link-search=native={}", llvm_directory("--libdir").display());
    let arguments: Vec<&str> =
        ["--link-static", "--libs"].into_iter().chain(COMPONENTS.split_whitespace()).collect();
    // Debian lists Polly, but packages it apart, and nothing here calls it.
    for library in llvm_config(&arguments).split_whitespace().filter(|name| !name.contains("Polly")) {
        println!("cargo::rustc-link-lib=static:-bundle={}", library.trim_start_matches("-l"));
    }
    for library in ["z", "zstd", "stdc++"] {
        link(library);
    }
}
