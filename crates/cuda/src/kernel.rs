//! Decides which variants of a kernel are worth compiling for a card.
//!
//! - The first launch gets code made for all its facts, and so does a large one that no code is right for.
//! - A small one then gets code for what all launches so far have in common.
//! - Code that has been used much is remade in the background for the launch at hand, with the integer arguments
//!   that have not been changing as constants.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use bulkhead_cpu::shared::{Facts, History, common, spawn_with};
use bulkhead_protocol::code::{Schedule, Variant};
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Failure, LaunchRequest};

use crate::code::LoadedCode;
use crate::lock;
use crate::program::Source;

/// Past this many variants, the next is the generic one, which serves every launch.
const MOST_VARIANTS: usize = 12;
/// The work-items after which the first variant is remade. Each further one has to run four times as many.
const HOT_ITEMS: u64 = 1 << 15;

pub struct Kernel {
    signature: KernelSignature,
    source: Arc<Source>,
    variants: Mutex<Vec<Arc<LoadedCode>>>,
    /// Held while a launch waits for code, so that threads that want the same code make it once.
    compiling: Mutex<()>,
    history: Mutex<History>,
    /// A background compile is under way, or one has failed.
    is_being_improved: AtomicBool,
}

/// Leaves out the facts that only guide the vectoriser, so that they do not multiply entries of the cache.
fn for_a_card(variant: Variant) -> Variant {
    Variant { zero_offset: false, small_buffers: false, extents: None, is_large: false, ..variant }
}

/// How much code gains from its variant.
fn rank(code: &LoadedCode) -> impl Ord + use<> {
    let known = &code.about.assumes;
    (
        known.local_size.is_some(),
        known.disjoint_buffers,
        known.image_formats.len(),
        known.constants.len(),
        known.narrow_ids,
    )
}

impl Kernel {
    pub fn new(signature: &KernelSignature, source: &Arc<Source>) -> Arc<Self> {
        Arc::new(Self {
            signature: signature.clone(),
            source: source.clone(),
            variants: Mutex::default(),
            compiling: Mutex::default(),
            history: Mutex::default(),
            is_being_improved: false.into(),
        })
    }

    pub fn code_for(
        self: &Arc<Self>,
        request: &LaunchRequest<'_>,
        local_size: [u64; 3],
    ) -> Result<Arc<LoadedCode>, Failure> {
        let facts = Facts::new(request, &self.signature, local_size, self.source.globals_bytes);
        let code = self.best(&facts).map(Ok).unwrap_or_else(|| {
            let _alone = lock(&self.compiling);
            self.best(&facts).map_or_else(|| self.compile(self.next_variant(&facts)), Ok)
        })?;
        self.improve_if_hot(&code, &facts, request);
        Ok(code)
    }

    fn best(&self, facts: &Facts) -> Option<Arc<LoadedCode>> {
        let variants = lock(&self.variants);
        variants
            .iter()
            .filter(|code| facts.satisfy(&code.about.assumes))
            .max_by_key(|code| rank(code))
            .cloned()
    }

    fn next_variant(&self, facts: &Facts) -> Variant {
        let (variants, exact) = (lock(&self.variants), facts.variant(&[]));
        for_a_card(match variants.len() {
            MOST_VARIANTS.. => Variant::default(),
            count if exact.is_large && count < MOST_VARIANTS / 2 => exact,
            _ => variants.iter().fold(exact, |shared, code| common(shared, &code.requested)),
        })
    }

    fn compile(&self, variant: Variant) -> Result<Arc<LoadedCode>, Failure> {
        let code = Arc::new(self.source.load_kernel(&self.signature, variant)?);
        lock(&self.variants).push(code.clone());
        Ok(code)
    }

    fn improve_if_hot(self: &Arc<Self>, code: &LoadedCode, facts: &Facts, request: &LaunchRequest<'_>) {
        // Another thread's launch tells as much as this one.
        let Ok(mut history) = self.history.try_lock() else { return };
        history.note(&self.signature, request.arguments);
        let items = request.range.size.into_iter().fold(1, u64::saturating_mul);
        let items = items.saturating_add(code.items.load(Relaxed));
        code.items.store(items, Relaxed);
        let count = lock(&self.variants).len();
        let is_hot = count < MOST_VARIANTS && items >= HOT_ITEMS << (2 * (count - 1));
        let Some(stable) = history.stable().filter(|_| is_hot && !self.is_being_improved.load(Relaxed))
        else {
            return;
        };
        let mut variant = for_a_card(facts.variant(stable));
        *history = History::default();
        code.items.store(0, Relaxed);
        if code.about.schedule == Schedule::Items {
            variant.local_size = None;
        }
        if common(variant.clone(), &code.requested) == variant {
            return;
        }
        self.is_being_improved.store(true, Relaxed);
        let kernel = self.clone();
        let improve = move || kernel.is_being_improved.store(kernel.compile(variant).is_err(), Relaxed);
        // Without the thread, launches go on with the code that they have.
        _ = spawn_with("bulkhead-tune", |thread| thread.spawn(improve));
    }
}
