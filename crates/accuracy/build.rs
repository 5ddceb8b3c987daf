fn main() {
    println!("cargo::rerun-if-changed=src/reference");
    // Most references ignore some of the arguments.
    cc::Build::new()
        .file("src/reference/errors.c")
        .opt_level(1)
        .flag("-Wno-unused-parameter")
        .compile("reference");
}
