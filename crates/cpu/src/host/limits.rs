//! How many cores, and how much memory, this process may use.

use std::path::Path;

use bulkhead_builder::ControlGroup;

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
    ControlGroup::find(Path::new("/")).map_or(installed, |group| group.limit_bytes.min(installed))
}
