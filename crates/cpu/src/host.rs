//! What the machine has to offer.

use std::env::consts::ARCH;

use bulkhead_backend::printf;
use bulkhead_os::{cores, machine};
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
    let (processor, memory_bytes) = (machine::processor(), machine::usable_memory());
    Description {
        kind: DeviceKind::Cpu,
        capabilities: Capabilities::CPU,
        name: processor
            .model
            .as_deref()
            .filter(|_| isa != Isa::Neon)
            .map_or(ARCH.replace('_', "-"), device_name),
        vendor: "Bulkhead",
        vendor_numbers: Vec::new(),
        corrects_errors: false,
        vendor_id: processor.vendor_id.unwrap_or(0),
        compute_units: threads.unwrap_or_else(cores::usable).min(4096) as u32,
        clock_megahertz: processor.megahertz.unwrap_or(1000),
        vector_bytes: isa.vector_bytes(),
        memory_bytes,
        max_allocation_bytes: memory_bytes / 2,
        cache_bytes: processor.cache_bytes.unwrap_or(1 << 20),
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
