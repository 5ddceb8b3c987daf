//! Starts a short first launch on code that is quickly made, while an idle core makes the real variant.
//!
//! The variant goes to the cache, where the next launch finds it or waits for it. No lock is held meanwhile, so a fork
//! is harmless. The compiler makes a stopgap only of a long kernel whose loops have bounds.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_os::PerProcess;
use bulkhead_os::sync::Mutex;
use bulkhead_os::threads::spawn_with;
use bulkhead_protocol::code::Variant;
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::Failure;

use crate::code::LoadedCode;
use crate::module::Module;

/// Each has a worker, whose memory is the limit on a big machine.
const MOST_UNDER_WAY: u32 = 6;

static UNDER_WAY: AtomicU32 = AtomicU32::new(0);
/// The names of the kernels that have had a stopgap.
static SERVED: PerProcess<Mutex<HashSet<String>>> = PerProcess::new();

/// A core that is reserved for one compile.
struct Core;

impl Core {
    fn reserve(cores: u32) -> Option<Self> {
        let take = |busy: u32| (busy + 1 < cores && busy < MOST_UNDER_WAY).then_some(busy + 1);
        UNDER_WAY.fetch_update(Relaxed, Relaxed, take).ok().map(|_| Self)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        UNDER_WAY.fetch_sub(1, Relaxed);
    }
}

pub fn make(
    module: &Arc<Module>,
    signature: &KernelSignature,
    variant: Variant,
) -> Result<LoadedCode, Failure> {
    let urgent = Variant { is_urgent: true, ..variant.clone() };
    let is_short = !variant.is_large && module.may_use_stopgaps();
    // An earlier process may have had no core to spare, or found that the kernel needs no stopgap.
    if !is_short || module.has_in_cache(signature, &variant) {
        return module.load_kernel(signature, variant);
    }
    let core = Core::reserve(module.cores());
    if core.is_none() && !module.has_in_cache(signature, &urgent) {
        return module.load_kernel(signature, variant);
    }
    let code = module.load_kernel(signature, urgent)?;
    if !code.about.is_stopgap {
        return Ok(code);
    }
    let is_first = SERVED.get().lock().insert(signature.name.clone());
    if code.is_cached {
        // The process that made it ended before the variant was ready, and so will this one unless it launches again.
        // But an application that builds its program anew for each launch must not get the stopgap for ever.
        return if is_first { Ok(code) } else { module.load_kernel(signature, variant) };
    }
    let (module, signature) = (Arc::clone(module), signature.clone());
    let compile = move || {
        let _reserved = core;
        module.fill_cache(&signature, &variant);
    };
    // Without the thread, the next launch makes the variant itself.
    _ = spawn_with("bulkhead-tune", |thread| thread.spawn(compile));
    Ok(code)
}
