//! Runs the benchmark on the built driver and its peers.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::shell::{Result, library, python, run};

pub fn measure(options: &[OsString]) -> Result {
    let mut bench = python("bench/run");
    for (name, path) in [("bulkhead".into(), library()?)].into_iter().chain(peers()?) {
        bench.arg("--icd").arg([name, path.into()].join("=".as_ref()));
    }
    run(bench.args(options))
}

/// The drivers installed in the folders under `$PEERS`, or else the system's.
fn peers() -> Result<Vec<(OsString, PathBuf)>> {
    let mut peers: Vec<_> = match env::var_os("PEERS") {
        Some(folder) => {
            let named =
                |prefix: PathBuf| Some((prefix.file_name()?.into(), prefix.join("etc/OpenCL/vendors")));
            entries(folder.as_ref()).filter_map(named).filter(|(_, vendors)| vendors.is_dir()).collect()
        }
        None => {
            let named = |file: PathBuf| Some((file.file_stem()?.into(), file));
            entries("/etc/OpenCL/vendors".as_ref()).filter_map(named).collect()
        }
    };
    peers.retain(|(name, _)| name != "bulkhead");
    peers.sort();
    if peers.is_empty() && env::var_os("PEERS").is_some() {
        return Err("no folder under $PEERS holds etc/OpenCL/vendors; see bench/README.md".into());
    }
    Ok(peers)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
