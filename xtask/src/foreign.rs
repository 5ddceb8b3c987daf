//! Other systems' files, unpacked in the target folder. This machine's own packages are not touched.

use std::fs;
use std::path::PathBuf;

use crate::shell::{Result, at, command, output, run, target_directory};

/// The oldest that the packages run on.
pub const GLIBC: &str = "2.28";

/// Debian's arm64 packages. Those that the build needs come without what they depend on.
pub fn arm64_root() -> Result<PathBuf> {
    const WHOLE: &str = "libgomp1 ocl-icd-libopencl1 python3-numpy";
    const BARE: &str = "llvm-22-dev libclang-22-dev spirv-tools libzstd-dev zlib1g-dev";
    let home = target_directory()?.join("arm64");
    let (root, archives, unpacked) = (home.join("root"), home.join("archives"), home.join("packages"));
    if fs::read_to_string(&unpacked).is_ok_and(|packages| packages == [WHOLE, BARE].concat()) {
        return Ok(root);
    }
    for folder in [home.join("lists/partial"), archives.join("partial")] {
        at(&folder, fs::create_dir_all(&folder))?;
    }
    let apt = |action: &str| {
        let mut apt = command("apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64");
        for folder in ["Dir::State", "Dir::Cache"] {
            apt.arg("-o").arg(format!("{folder}={}", home.display()));
        }
        let options = "-o Dir::State::status=/dev/null -o Debug::NoLocking=1 -o APT::Sandbox::User=root";
        run(apt.args(options.split(' ')).args(action.split(' ')).current_dir(&archives))
    };
    apt("update")?;
    apt(&format!("install --yes --download-only --no-install-recommends {WHOLE}"))?;
    apt(&format!("download {BARE}"))?;
    run(command("find . -name *.deb -exec dpkg-deb --extract {} ../root ;").current_dir(archives))?;
    at(&unpacked, fs::write(&unpacked, [WHOLE, BARE].concat()))?;
    Ok(root)
}

/// conda-forge's root with [`GLIBC`]. `None` on a machine without `micromamba`.
pub fn old_root(architecture: &str) -> Result<Option<PathBuf>> {
    let home = target_directory()?.join(format!("old-{architecture}"));
    let root = home.join(format!("{architecture}-conda-linux-gnu/sysroot"));
    if !root.exists() {
        if output(&mut command("micromamba --version")).is_none() {
            return Ok(None);
        }
        let package = format!("sysroot_linux-{}={GLIBC}", architecture.trim_start_matches("x86_"));
        run(command("micromamba create --yes --quiet --channel conda-forge --prefix")
            .arg(home)
            .arg(package))?;
    }
    Ok(Some(root))
}
