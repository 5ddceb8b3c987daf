//! What a phone would ask of the driver, as far as a Linux machine can show it.

use std::env::consts::ARCH;
use std::fs;
use std::process::Command;

use crate::shell::{Result, at, command, fresh_folder, output, run, target_directory};
use crate::{examples, packages, target};

const ANDROID: &str = "aarch64-linux-android";

pub fn test() -> Result {
    on_musl_without_a_loader()?;
    target::add_to_rust(ANDROID)?;
    run(&mut command(&format!("cargo check -p bulkhead-icd -p bulkhead-cli --target {ANDROID}")))
}

/// The application has no `HOME`, and its worker is named like a library.
fn on_musl_without_a_loader() -> Result {
    let (musl, built) = (format!("{ARCH}-unknown-linux-musl"), target_directory()?);
    packages::install(&[&["musl-tools"]])?;
    target::add_to_rust(&musl)?;
    let (home, libraries) = (built.join("app"), built.join("musl-libraries"));
    [&home, &libraries].into_iter().try_for_each(|folder| fresh_folder(folder))?;
    // Debian has no `libgcc_s` for musl, so Rust's own unwinder stands in.
    let rust =
        output(&mut command(&format!("rustc --print target-libdir --target {musl}"))).unwrap_or_default();
    at(
        &libraries,
        fs::copy(format!("{}/self-contained/libunwind.a", rust.trim()), libraries.join("libgcc_s.a")),
    )?;
    let flags = format!("-Ctarget-feature=-crt-static\x1f-Clinker=musl-gcc\x1f-L{}", libraries.display());
    run(command(&format!("cargo build -p bulkhead-icd --target {musl}"))
        .env("CARGO_ENCODED_RUSTFLAGS", flags))?;

    examples::prepare(&home)?;
    for (file, name) in [
        (built.join(musl).join("debug/libbulkhead.so"), "libOpenCL.so"),
        (built.join("release/bulkhead-compiler"), "libbulkhead-compiler.so"),
    ] {
        at(&file, fs::copy(&file, home.join(name)))?;
    }
    run(command("musl-gcc saxpy.c -idirafter /usr/include -L. -lOpenCL -Wl,-rpath,$ORIGIN -o saxpy")
        .current_dir(&home))?;
    let temporary = home.join("tmp");
    fresh_folder(&temporary)?;
    let launch = |program| {
        run(Command::new(home.join("saxpy"))
            .arg(program)
            .current_dir(&home)
            .env_clear()
            .env("TMPDIR", &temporary))
    };
    ["saxpy.cl", "saxpy.spv"].into_iter().try_for_each(launch)?;
    // Only the cache can serve this run.
    at(
        &home,
        fs::set_permissions(
            home.join("libbulkhead-compiler.so"),
            std::os::unix::fs::PermissionsExt::from_mode(0o644),
        ),
    )?;
    launch("saxpy.cl")
}
