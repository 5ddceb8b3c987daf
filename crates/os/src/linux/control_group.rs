//! The memory limit that a container or a batch system sets, in either version of cgroups.

use std::fs;
use std::path::{Path, PathBuf};

/// Version 1 writes "no limit" as a number above this.
const UNLIMITED: u64 = 1 << 60;

struct Version {
    limit_file: &'static str,
    usage_file: &'static str,
    /// The lines of `memory.stat` that count the page cache.
    cache_lines: [&'static str; 2],
}

const VERSION_1: Version = Version {
    limit_file: "memory.limit_in_bytes",
    usage_file: "memory.usage_in_bytes",
    cache_lines: ["total_active_file", "total_inactive_file"],
};
const VERSION_2: Version = Version {
    limit_file: "memory.max",
    usage_file: "memory.current",
    cache_lines: ["active_file", "inactive_file"],
};

pub struct ControlGroup {
    pub limit_bytes: u64,
    directory: PathBuf,
    version: &'static Version,
}

fn number_in(file: &Path) -> Option<u64> {
    fs::read_to_string(file).ok()?.trim().parse().ok()
}

impl ControlGroup {
    /// Of the process's group and those above it, the one with the tightest limit. `root` holds `proc` and `sys`.
    pub fn find(root: &Path) -> Option<Self> {
        let tightest = |line: &str| {
            let (controllers, own) = line.split_once(':')?.1.split_once(':')?;
            let version = match controllers {
                "" => &VERSION_2,
                _ => controllers.split(',').any(|name| name == "memory").then_some(&VERSION_1)?,
            };
            let limited = Path::new(own.trim_start_matches('/')).ancestors().filter_map(|group| {
                let directory = root.join("sys/fs/cgroup").join(controllers).join(group);
                let limit_bytes =
                    number_in(&directory.join(version.limit_file)).filter(|limit| *limit < UNLIMITED)?;
                Some(Self { limit_bytes, directory, version })
            });
            limited.min_by_key(|group| group.limit_bytes)
        };
        let groups = fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
        groups.lines().filter_map(tightest).min_by_key(|group| group.limit_bytes)
    }

    /// Whether all its processes hold more than this, apart from the page cache, which the kernel takes back.
    pub fn holds_more_than(&self, bytes: u64) -> bool {
        let used = number_in(&self.directory.join(self.version.usage_file)).unwrap_or(0);
        used > bytes && used.saturating_sub(self.cached_bytes()) > bytes
    }

    fn cached_bytes(&self) -> u64 {
        let statistics = fs::read_to_string(self.directory.join("memory.stat")).unwrap_or_default();
        let lines = statistics.lines().filter_map(|line| line.split_once(' '));
        lines
            .filter(|line| self.version.cache_lines.contains(&line.0))
            .filter_map(|line| line.1.parse::<u64>().ok())
            .sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_above_the_process_counts_and_the_page_cache_does_not() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        for (file, text) in [
            ("jobs/one/memory.max", "max\n"),
            ("jobs/memory.max", "4096\n"),
            ("jobs/memory.current", "4000\n"),
            ("jobs/memory.stat", "anon 900\nactive_file 1000\ninactive_file 2000\n"),
            ("memory.max", "8192\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/small/memory.limit_in_bytes", "512\n"),
        ] {
            write(&format!("sys/fs/cgroup/{file}"), text);
        }
        let find = |groups| {
            write("proc/self/cgroup", groups);
            ControlGroup::find(root.path())
        };
        let groups =
            ["0::/jobs/one\n", "5:cpu:/jobs\n4:memory:/small/hidden\n", "4:memory:/\n", "5:cpu:/jobs\n"];
        assert_eq!(groups.map(|groups| Some(find(groups)?.limit_bytes)), [Some(4096), Some(512), None, None]);
        assert_eq!([999, 1000].map(|bytes| find(groups[0]).unwrap().holds_more_than(bytes)), [true, false]);
    }
}
