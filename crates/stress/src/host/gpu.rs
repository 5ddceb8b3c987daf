//! What a case needs in order to mean the same on a GPU.

use bulkhead_protocol::gpu::{MAX_GROUP_SIZE, MAX_LOCAL_SIZE};

use crate::case::{Argument, Case, Fill, Kind, Scenario};
use crate::runner::Verdict;

pub fn check_limits(case: &Case) -> Result<(), Verdict> {
    let local = &case.range.local;
    let is_too_deep = local.iter().zip(MAX_LOCAL_SIZE).any(|(size, most)| *size > most as usize);
    let in_memory = case.memories.iter().filter_map(|memory| match memory.fill {
        Fill::Address(index) => Some(index),
        _ => None,
    });
    let by_value = case.arguments.iter().filter_map(|argument| match argument {
        Argument::Address(index) => Some(*index),
        _ => None,
    });
    let follows_host_pointer = in_memory.chain(by_value).any(|index| case.memories[index].kind == Kind::Host);
    if is_too_deep || local.iter().product::<usize>() > MAX_GROUP_SIZE as usize {
        Err(Verdict::Skipped("its groups are too large for a GPU".into()))
    } else if case.scenario == Scenario::Released || follows_host_pointer {
        Err(Verdict::Skipped("a GPU has no fine-grain SVM".into()))
    } else {
        Ok(())
    }
}

/// Whether a big private array stays in memory depends on the rung, so only the driver can tell that it does not fit.
pub fn unless_out_of_room(verdict: Verdict, log: &str) -> Verdict {
    match log.contains("private memory, and a GPU gives it") {
        true => Verdict::Skipped("its private arrays are too large for a GPU".into()),
        false => verdict,
    }
}

/// The source and the options for sub-groups of 8, and for arithmetic that rounds correctly.
pub fn as_the_oracle_runs(case: &Case, source: &str) -> (String, String) {
    let kernel = "kernel void generated";
    let size =
        if source.contains("sub_group") { "__attribute__((intel_reqd_sub_group_size(8)))" } else { "" };
    let pragma = if case.is_inexact() { "" } else { "#pragma OPENCL FP_CONTRACT OFF" };
    let rounding = if case.is_inexact() { "" } else { "-cl-fp32-correctly-rounded-divide-sqrt" };
    (
        format!("{pragma}\n{}", source.replace(kernel, &format!("{size} {kernel}"))),
        format!("-w {rounding} {}", case.options),
    )
}
