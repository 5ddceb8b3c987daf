//! For build scripts: finds LLVM 22, compiles shims against it, and links native libraries.

mod search;

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// For another architecture: a folder in which its libraries lie where this machine has its own.
const TARGET_ROOT: &str = "TARGET_ROOT";

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("paths are UTF-8").trim().to_owned()
}

pub fn llvm_config(arguments: &[&str]) -> String {
    println!("cargo::rerun-if-env-changed={}", search::PREFIX);
    let program = search::llvm_config().unwrap_or_else(|| panic!("{}", search::ADVICE));
    output(Command::new(program).args(arguments))
}

pub fn clang() -> PathBuf {
    Path::new(&llvm_config(&["--bindir"])).join("clang")
}

fn target_root() -> Option<PathBuf> {
    if env::var_os("HOST") == env::var_os("TARGET") {
        return None;
    }
    println!("cargo::rerun-if-env-changed={TARGET_ROOT}");
    env::var_os(TARGET_ROOT).map(PathBuf::from)
}

/// One of LLVM's folders, such as `--libdir`, for the architecture that is built for.
pub fn llvm_directory(option: &str) -> PathBuf {
    let own = llvm_config(&[option]);
    target_root().map_or_else(|| own.clone().into(), |root| root.join(own.trim_start_matches('/')))
}

/// For C++ that uses LLVM's headers.
pub fn shim() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).cpp_link_stdlib(None).std("c++17").opt_level(1).debug(false).flag("-fno-exceptions");
    build.flag("-isystem").flag(llvm_directory("--includedir"));
    if let Some(root) = target_root() {
        build.flag("-idirafter").flag(root.join("usr/include"));
    }
    build
}

/// Links a library that comes with LLVM's installation or the system's, statically where it can, so that the worker
/// needs nothing but the C library. Otherwise it gives the folder in which the program has to look for it.
pub fn link(name: &str) -> Option<PathBuf> {
    let (own, archive) = (llvm_directory("--libdir"), format!("lib{name}.a"));
    let architecture = env::var("CARGO_CFG_TARGET_ARCH").expect("this is a build script");
    let subfolders =
        |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    // conda-forge's LLVM needs the C++ library of conda-forge's compiler.
    let beside = [own.clone()].into_iter().chain(subfolders(own.join("gcc")).flat_map(subfolders));
    let foreign = target_root().map(|root| root.join(format!("usr/lib/{architecture}-linux-gnu")));
    let found = beside.chain(foreign).map(|folder| folder.join(&archive)).find(|path| path.is_file());
    let is_shared = found.is_none() && own.join(format!("lib{name}.so")).exists();
    let systems =
        || output(shim().get_compiler().to_command().arg(format!("-print-file-name={archive}"))).into();
    let Some(path) = found.or_else(|| (!is_shared).then(systems)).filter(|path| path.is_absolute()) else {
        println!("cargo::rustc-link-lib=dylib={name}");
        return is_shared.then_some(own);
    };
    // The system's folder would also offer its C library, which a package must not be linked against.
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("this is a build script"));
    _ = fs::remove_file(folder.join(&archive));
    symlink(path, folder.join(archive)).expect("the build's folder is writable");
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=static:-bundle={name}");
    None
}
