//! How many cores, and how much memory, this process may use.

use std::fs;
use std::path::Path;

/// The least that affinity and the CPU quotas of cgroups allow.
pub fn usable_cores() -> usize {
    bulkhead_builder::with_all_cores(std::thread::available_parallelism).map_or(1, usize::from)
}

/// The machine's memory, or a cgroup's limit if that is less.
pub fn usable_memory() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let (pages, page_bytes) =
        unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    let installed = u64::try_from(pages.saturating_mul(page_bytes)).unwrap_or(1 << 30);
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let read = |file: &Path| fs::read_to_string(Path::new("/sys/fs/cgroup").join(file)).ok();
    memory_limit(&groups, read).map_or(installed, |limit| limit.min(installed))
}

/// The tightest limit on the process's group and those above it, in either version of cgroups.
fn memory_limit(groups: &str, read: impl Fn(&Path) -> Option<String>) -> Option<u64> {
    let limit = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let file = match controllers {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let own = |group: &Path| read(&Path::new(controllers).join(group).join(file))?.trim().parse().ok();
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(own).min()
    };
    groups.lines().filter_map(limit).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_above_the_process_counts() {
        let read = |file: &Path| match file.to_str()? {
            "jobs/one/memory.max" => Some("max\n".to_string()),
            "jobs/memory.max" => Some("4096\n".into()),
            "memory.max" => Some("8192\n".into()),
            "memory/memory.limit_in_bytes" => Some("512\n".into()),
            _ => None,
        };
        assert_eq!(memory_limit("0::/jobs/one\n", read), Some(4096));
        assert_eq!(memory_limit("5:cpu:/jobs\n4:memory:/hidden\n", read), Some(512));
        assert_eq!(memory_limit("5:cpu:/jobs\n", read), None);
    }
}
