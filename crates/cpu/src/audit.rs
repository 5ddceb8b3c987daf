//! The device's side of `BULKHEAD_AUDIT`: it prints the claims that code finds false, and fails the launch.

use std::collections::BTreeSet;
use std::sync::Arc;

use bulkhead_os::sync::Mutex;
use bulkhead_protocol::abi::Claim;
use bulkhead_runtime::device::{Code, Failure, Launch};
use bulkhead_settings::log::print_refutation;

/// What has been printed since a launch last ended. Code does not know its launch everywhere, so of two that overlap,
/// the first to end fails.
static REFUTED: Mutex<BTreeSet<(u32, u32)>> = Mutex::new(BTreeSet::new());

fn wording(claim: u32, line: u32) -> String {
    let what = match Claim::ALL.get(claim as usize) {
        Some(Claim::Range) => "the range is not what the code was made for",
        Some(Claim::Uniform) => "a value that was taken for uniform differs between work-items",
        Some(Claim::Stride) => "an address does not follow the stride that it was given",
        Some(Claim::Index) => "an address is not where its 32-bit index leads",
        Some(Claim::Bound) => "a work-item that was taken to be idle has work to do",
        Some(Claim::KeptOnce) => "a value that was kept once across a barrier differs between work-items",
        None => "an unknown claim is false",
    };
    if line == 0 { what.into() } else { format!("line {line}: {what}") }
}

/// Prints at once, since the access that follows may crash.
pub extern "C" fn refuted(claim: u32, line: u32) {
    if REFUTED.lock().insert((claim, line)) {
        print_refutation(&wording(claim, line));
    }
}

pub struct AuditedCode(pub Arc<dyn Code>);

impl Code for AuditedCode {
    unsafe fn run(&self, launch: &Launch<'_>) -> Result<(), Failure> {
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.0.run(launch) };
        let refuted = std::mem::take(&mut *REFUTED.lock());
        refuted
            .first()
            .map_or(outcome, |(claim, line)| Err(Failure(format!("audit: {}", wording(*claim, *line)))))
    }
}
