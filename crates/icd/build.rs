fn main() {
    // The driver's threads outlive `dlclose`, so its code has to as well.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
