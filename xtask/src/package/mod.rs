//! Makes the .deb, the tarball and the wheel, all from one tree of files.

mod trial;

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::foreign::GLIBC;
use crate::packages;
use crate::shell::{Result, at, command, fresh_folder, output, root, run, target_directory};
use crate::target::Target;

const CARGO_DEB: &str = "cargo-deb@3.8.0";
const PROGRAMS: [&str; 3] = ["libbulkhead.so", "bulkhead-compiler", "bulkhead"];
/// The Debian packages whose static libraries the worker contains.
const LINKED: [&str; 5] = ["llvm-22-dev", "libclang-22-dev", "spirv-tools", "libzstd-dev", "zlib1g-dev"];

pub fn make(words: &[OsString]) -> Result {
    let (architecture, words) = match words {
        [rest @ .., last] if last == "aarch64" => ("aarch64", rest),
        _ => (env::consts::ARCH, words),
    };
    let steps: &[fn(&Target, &Path) -> Result] = match words {
        [] => &[deb, tarball, wheel],
        [kind] if kind == "deb" => &[deb],
        [kind] if kind == "tarball" => &[tarball],
        [kind] if kind == "wheel" => &[wheel],
        [kind] if kind == "test" && architecture == env::consts::ARCH => {
            &[deb, tarball, wheel, trial::try_all]
        }
        [kind] if kind == "tree" => {
            return crate::build(&[]).and_then(|()| lay_out_tree(&target_directory()?.join("release")));
        }
        _ => return Err("name one of deb, tarball, wheel, tree and test, or none for the first three".into()),
    };
    crate::build(&[])?;
    let target = Target::new(architecture)?;
    let folder = prepare(&target)?;
    steps.iter().try_for_each(|step| step(&target, &folder))?;
    println!("See {}", folder.display());
    Ok(())
}

/// Builds and lays out the tree, and gives the folder for packages.
fn prepare(target: &Target) -> Result<PathBuf> {
    target.build()?;
    lay_out_tree(&target.directory()?)?;
    let folder = target_directory()?.join("packages");
    at(&folder, fs::create_dir_all(&folder))?;
    Ok(folder)
}

/// Makes the tarball, and unpacks it in place of a folder.
pub fn unpacked_tarball(target: &Target, place: &Path) -> Result<PathBuf> {
    let folder = prepare(target)?;
    tarball(target, &folder)?;
    fresh_folder(place)?;
    let file = folder.join(tarball_name(target) + ".tar.gz");
    run(command("tar --extract --strip-components=1 --file").arg(file).current_dir(place))?;
    Ok(place.into())
}

/// Gathers what an installation holds, under any prefix, in `tree` beside the programs.
fn lay_out_tree(built: &Path) -> Result {
    let tree = built.join("tree");
    let [commands, programs, documents] =
        ["bin", "lib/bulkhead", "share/doc/bulkhead"].map(|it| tree.join(it));
    let licences = documents.join("licences");
    [&tree, &commands, &programs, &licences].into_iter().try_for_each(|folder| fresh_folder(folder))?;

    // They are not stripped: gdb finds kernels through the library's symbols.
    run(command("cp").args(PROGRAMS.map(|name| built.join(name))).arg(&programs))?;
    at(&commands, symlink("../lib/bulkhead/bulkhead", commands.join("bulkhead")))?;
    run(Command::new(target_directory()?.join("release/bulkhead"))
        .arg("write-help")
        .arg(tree.join("share")))?;
    run(command("cp -r README.md CHANGELOG.md docs").arg(&documents))?;
    let examples = "examples/README.md examples/saxpy.c examples/saxpy.cl examples/histogram.py \
                    examples/histogram.cl examples/ranks.c examples/mandelbrot/Cargo.toml examples/mandelbrot/src";
    run(command(&format!("cp -r --parents {examples}")).arg(&documents))?;
    gather_licences(&licences)
}

fn gather_licences(folder: &Path) -> Result {
    run(command("cp LICENSE-APACHE LICENSE-MIT").arg(folder))?;
    for package in LINKED {
        let notice = Path::new("/usr/share/doc").join(package).join("copyright");
        if let Err(why) = at(&notice, fs::copy(&notice, folder.join(package))) {
            eprintln!("warning: the packages lack a notice: {why}");
        }
    }
    let mut list = command("cargo tree -p bulkhead-icd -p bulkhead-compiler -p bulkhead-cli");
    let list = output(list.args(["--edges=normal,no-proc-macro", "--prefix=none", "--format={p}: {l}"]));
    let list = list.ok_or("cannot list the crates")?;
    let is_foreign =
        |line: &&str| !line.is_empty() && !line.starts_with("bulkhead") && !line.ends_with("(*)");
    let crates: std::collections::BTreeSet<_> = list.lines().filter(is_foreign).collect();
    at(folder, fs::write(folder.join("rust-crates"), Vec::from_iter(crates).join("\n") + "\n"))
}

fn tarball_name(target: &Target) -> String {
    format!("bulkhead-{}-{}-linux", env!("CARGO_PKG_VERSION"), target.architecture)
}

fn tarball(target: &Target, folder: &Path) -> Result {
    let name = tarball_name(target);
    let mut tar = command("tar --create --gzip --owner=0 --group=0 --sort=name");
    tar.arg(format!("--transform=s,^tree,{name},")).arg("--file").arg(folder.join(name + ".tar.gz"));
    run(tar.arg("tree").current_dir(target.directory()?))
}

/// The package is described in the command's `Cargo.toml`.
fn deb(target: &Target, folder: &Path) -> Result {
    packages::install(&[&["xz-utils"]])?;
    let tools = target_directory()?.join("tools");
    let cargo_deb = tools.join("bin/cargo-deb");
    if !cargo_deb.exists() {
        // It leaves compression to the system's xz, so it need not be fast itself.
        let install =
            format!("cargo install --quiet --locked --debug --no-default-features {CARGO_DEB} --root");
        run(command(&install).arg(&tools).env("CARGO_PROFILE_DEV_DEBUG", "false"))?;
    }
    let options = "-p bulkhead-cli --no-build --no-strip --fast --compress-system --output";
    let mut cargo_deb = Command::new(cargo_deb);
    cargo_deb.args(options.split(' ')).arg(folder).args(["--target", &target.triple()]);
    run(cargo_deb.args(target.old_root.as_ref().map(|_| "--variant=old-glibc")).current_dir(root()))
}

fn wheel(target: &Target, folder: &Path) -> Result {
    let mut pip = Command::new(packages::python_environment("wheel", &["pip"])?);
    let system =
        target.old_root.as_ref().map_or("linux".into(), |_| format!("manylinux_{}", GLIBC.replace('.', "_")));
    pip.env("WHEEL_TREE", target.directory()?.join("tree"))
        .env("WHEEL_PLATFORM", format!("{system}_{}", target.architecture));
    run(pip.args(["-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir"]).arg(folder).arg(root()))
}
