//! What the machine has to offer.

mod limits;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

use bulkhead_backend::printf;
use bulkhead_protocol::capabilities::{Capabilities, sub_group_sizes};
use bulkhead_protocol::code::{Isa, Processor};
use bulkhead_protocol::features::MAX_WORK_GROUP_SIZE;
use bulkhead_runtime::device::{Description, DeviceKind};

const LOCAL_MEMORY_BYTES: u64 = 256 << 10;

/// The widest level of x86-64 that the processor and the system support, if there is one.
#[cfg(target_arch = "x86_64")]
pub fn isa() -> Option<Isa> {
    use std::arch::is_x86_feature_detected as has;

    let v2 = has!("sse4.2") && has!("popcnt") && has!("cmpxchg16b");
    let v3 = has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2");
    let v3 = v3 && has!("lzcnt") && has!("movbe");
    let v4 = has!("avx512f") && has!("avx512bw") && has!("avx512cd") && has!("avx512dq") && has!("avx512vl");
    let levels = [(v2, Isa::Sse42), (v3, Isa::Avx2), (v4, Isa::Avx512)];
    levels.into_iter().take_while(|(present, _)| *present).last().map(|(_, isa)| isa)
}

/// Linux on aarch64 requires NEON.
#[cfg(target_arch = "aarch64")]
pub fn isa() -> Option<Isa> {
    Some(Isa::Neon)
}

pub fn describe(isa: Isa, threads: Option<usize>) -> Description {
    // Only the first processor's paragraph is read: the system makes the rest slowly.
    let lines =
        File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::with_capacity(512, file).lines());
    let is_wanted = |line: &String| !line.is_empty() && !line.starts_with("flags");
    let facts: Vec<String> = lines.map_while(Result::ok).take_while(is_wanted).collect();
    let fact =
        |name: &str| facts.iter().find_map(|line| Some(line.strip_prefix(name)?.split_once(':')?.1.trim()));
    let peak_kilohertz = fs::read_to_string("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq");
    let peak_megahertz = peak_kilohertz.ok().and_then(|text| leading_number(&text)).map(|rate| rate / 1000);
    let memory_bytes = limits::usable_memory();
    Description {
        kind: DeviceKind::Cpu,
        capabilities: Capabilities::CPU,
        name: match isa {
            // Linux has no names for Arm's cores.
            Isa::Neon => "aarch64".into(),
            _ => device_name(fact("model name").unwrap_or("x86-64")),
        },
        vendor: "Bulkhead",
        vendor_numbers: Vec::new(),
        corrects_errors: false,
        vendor_id: match fact(if isa == Isa::Neon { "CPU implementer" } else { "vendor_id" }) {
            Some("AuthenticAMD") => 0x1022,
            Some("GenuineIntel") => 0x8086,
            Some("0x41") => 0x13b5,
            _ => 0,
        },
        compute_units: threads.unwrap_or_else(limits::usable_cores).min(4096) as u32,
        clock_megahertz: peak_megahertz.or_else(|| leading_number(fact("cpu MHz")?)).unwrap_or(1000),
        vector_bytes: isa.vector_bytes(),
        memory_bytes,
        max_allocation_bytes: memory_bytes / 2,
        cache_bytes: u64::from(fact("cache size").and_then(leading_number).unwrap_or(1024)) << 10,
        cache_line_bytes: 64,
        local_memory_bytes: LOCAL_MEMORY_BYTES,
        printf_buffer_bytes: printf::BUFFER_BYTES as u64,
        max_group_size: MAX_WORK_GROUP_SIZE as usize,
        max_local_size: [MAX_WORK_GROUP_SIZE as usize; 3],
        // The widest code has four registers of 32-bit lanes.
        preferred_group_multiple: isa.vector_bytes() as usize,
        sub_group_sizes: sub_group_sizes(Processor::Cpu(isa)),
    }
}

fn leading_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Applications make file names of it, so only plain words are kept.
fn device_name(model: &str) -> String {
    let model = model.split('@').next().unwrap_or(model).replace("(R)", "").replace("(TM)", "");
    let words = model.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_is_fit_for_a_file() {
        assert_eq!(device_name("Intel(R) Core(TM) i7-8700  CPU @ 3.20GHz"), "Intel Core i7-8700 CPU");
        assert_eq!(device_name("AMD Ryzen 7 7840U w/ Radeon"), "AMD Ryzen 7 7840U w Radeon");
    }
}
