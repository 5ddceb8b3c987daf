//! Compiles the shim and links LLVM statically, so that the worker needs nothing but glibc.

use std::path::Path;
use std::process::Command;

const COMPONENTS: &str = "x86 aarch64 nvptx passes linker lto coverage frontenddriver frontendhlsl \
                          frontendopenmp option windowsdriver irreader plugins";

fn output(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).output().unwrap_or_else(|error| {
        panic!("cannot run {program} ({error}); `cargo xtask setup` installs what the build needs")
    });
    assert!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("paths are UTF-8").trim().to_owned()
}

fn main() {
    println!("cargo::rerun-if-changed=src/shim.cpp");
    println!("cargo::rerun-if-changed=src/liveness.cpp");
    let config = |arguments: &[&str]| output("llvm-config-22", arguments);
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        .debug(false)
        .flag("-fno-exceptions")
        .flag("-isystem")
        .flag(config(&["--includedir"]))
        .cpp_link_stdlib(None)
        .files(["src/shim.cpp", "src/liveness.cpp"])
        .compile("bulkhead_llvm_shim");

    println!("cargo::rustc-link-search=native={}", config(&["--libdir"]));
    let arguments: Vec<&str> =
        ["--link-static", "--libs"].into_iter().chain(COMPONENTS.split_whitespace()).collect();
    // Debian lists Polly, but packages it apart, and nothing here calls it.
    for library in config(&arguments).split_whitespace().filter(|name| !name.contains("Polly")) {
        println!("cargo::rustc-link-lib=static:-bundle={}", library.trim_start_matches("-l"));
    }
    for library in ["z", "zstd", "stdc++"] {
        let archive = output("c++", &[&format!("-print-file-name=lib{library}.a")]);
        let directory = Path::new(&archive).parent().expect("a path has a parent");
        println!("cargo::rustc-link-search=native={}", directory.display());
        println!("cargo::rustc-link-lib=static:-bundle={library}");
    }
}
