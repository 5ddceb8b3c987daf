//! When a compile is worth it on a GPU. Launches there are not timed, so their work-items are counted.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bulkhead_backend::variants::{self, Loaded, Maker};
use bulkhead_protocol::code::{KernelCode, LARGE_RANGE, Variant};
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Failure, NdRange};

use crate::code::LoadedCode;
use crate::module::Module;

/// The work-items after which the first variant is remade. Each further one has to run four times as many.
const HOT_ITEMS: u64 = 1 << 15;

pub type Kernel = variants::Kernel<Module>;

impl Loaded for LoadedCode {
    fn about(&self) -> &KernelCode {
        &self.about
    }

    fn requested(&self) -> &Variant {
        &self.requested
    }

    fn is_brief(&self, _: &NdRange) -> bool {
        false
    }

    fn forget_use(&self) {
        self.items.store(0, Relaxed);
    }
}

impl Maker for Module {
    type Code = LoadedCode;

    fn make(&self, signature: &KernelSignature, variant: Variant) -> Result<LoadedCode, Failure> {
        self.load_kernel(signature, variant)
    }

    /// Few launches last as long as a compile, so none waits for one that it can do without.
    fn repays_a_compile(&self, _: &[Arc<LoadedCode>], range: &NdRange, has_other: bool) -> bool {
        !has_other && range.items() >= LARGE_RANGE
    }

    fn hot_variants(&self, signature: &KernelSignature) -> Vec<Variant> {
        self.hot_notes(signature).read()
    }

    fn note_hot_variant(&self, signature: &KernelSignature, variant: &Variant) {
        self.hot_notes(signature).add(variant);
    }

    fn is_hot(&self, made: &[Arc<LoadedCode>], code: &LoadedCode, range: &NdRange) -> bool {
        let items = range.items().saturating_add(code.items.load(Relaxed));
        code.items.store(items, Relaxed);
        items >= HOT_ITEMS << (2 * (made.len() - 1))
    }
}
