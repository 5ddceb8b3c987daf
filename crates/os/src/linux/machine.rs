//! What the system says of the machine.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::control_group::ControlGroup;

/// The first processor. Linux has no names for Arm's cores.
pub struct Processor {
    pub model: Option<String>,
    /// The maker's number on the PCI bus.
    pub vendor_id: Option<u32>,
    pub megahertz: Option<u32>,
    pub cache_bytes: Option<u64>,
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

pub fn processor() -> Processor {
    // Only the first processor's paragraph is read: the system makes the rest slowly.
    let lines =
        File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::with_capacity(512, file).lines());
    let is_wanted = |line: &String| !line.is_empty() && !line.starts_with("flags");
    let facts: Vec<String> = lines.map_while(Result::ok).take_while(is_wanted).collect();
    let fact =
        |name: &str| facts.iter().find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim()));
    let peak_kilohertz = fs::read_to_string("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
    let peak_megahertz = peak_kilohertz.ok().and_then(|text| leading_number(&text)).map(|rate| rate / 1000);
    Processor {
        model: fact("model name").map(String::from),
        vendor_id: match fact(if cfg!(target_arch = "aarch64") { "CPU implementer" } else { "vendor_id" }) {
            Some("AuthenticAMD") => Some(0x1022),
            Some("GenuineIntel") => Some(0x8086),
            Some("0x41") => Some(0x13b5),
            _ => None,
        },
        megahertz: peak_megahertz.or_else(|| leading_number(fact("cpu MHz")?)),
        cache_bytes: fact("cache size").and_then(leading_number).map(|kibibytes| u64::from(kibibytes) << 10),
    }
}

/// The machine's memory, or a cgroup's limit if that is less.
pub fn usable_memory() -> u64 {
    let system = rustix::system::sysinfo();
    let installed = system.totalram * u64::from(system.mem_unit);
    ControlGroup::find(Path::new("/")).map_or(installed, |group| group.limit_bytes.min(installed))
}

/// As in `Linux 6.1.0`.
pub fn system_version() -> String {
    let system = rustix::system::uname();
    format!("{} {}", system.sysname().to_string_lossy(), system.release().to_string_lossy())
}
