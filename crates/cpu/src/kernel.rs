//! Decides which variants of a kernel are worth compiling.
//!
//! - The first launch gets code made for all its facts.
//! - A later launch takes the best code that is right for it. If there is none, it gets code for what all
//!   launches so far have in common, so that a stream of small, varied launches soon stops compiling.
//! - A launch that would take longer than a compile gets code for all its facts instead.
//! - Code that has run for a while is remade in the background for the launch at hand, with the integer
//!   arguments that have not been changing as constants.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};

use bulkhead_protocol::code::{Schedule, Variant};
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Failure, LaunchRequest, NdRange};

use crate::code::{LoadedCode, items};
use crate::facts::{self, Facts};
use crate::history::History;
use crate::program::Module;
use crate::threads;

/// Past this many variants, none is made just to be faster.
const MOST_SPECIAL_VARIANTS: usize = 10;
/// Past this many, the next is the generic one, which serves every launch.
const MOST_VARIANTS: usize = 14;
/// A compile counts as at least this long, even if the cache answered it.
const SHORTEST_COMPILE: Duration = Duration::from_millis(10);
/// How many compiles' worth of time code has to run, for each variant so far, before it is remade.
const HOT_FACTOR: u32 = 4;

pub struct Kernel {
    signature: KernelSignature,
    module: Arc<Module>,
    variants: RwLock<Vec<Arc<LoadedCode>>>,
    /// Held while a launch waits for code, so that threads that want the same code make it once.
    compiling: Mutex<()>,
    compile_nanoseconds: AtomicU64,
    history: Mutex<History>,
    /// A background compile is under way, or one has failed.
    is_being_improved: AtomicBool,
}

impl Kernel {
    pub fn new(signature: KernelSignature, module: Arc<Module>) -> Self {
        Self {
            signature,
            module,
            variants: RwLock::default(),
            compiling: Mutex::default(),
            compile_nanoseconds: AtomicU64::default(),
            history: Mutex::default(),
            is_being_improved: AtomicBool::default(),
        }
    }

    pub fn signature(&self) -> &KernelSignature {
        &self.signature
    }

    pub fn code_for(
        self: &Arc<Self>,
        request: &LaunchRequest<'_>,
        local_size: [u64; 3],
    ) -> Result<Arc<LoadedCode>, Failure> {
        let facts = Facts::new(request, &self.signature, local_size, self.module.globals_bytes)
            .shared_among(self.module.threads());
        let code = match self.reusable(&facts, &request.range) {
            Some(code) => code,
            None => {
                let _alone = self.compiling.lock().unwrap_or_else(PoisonError::into_inner);
                match self.reusable(&facts, &request.range) {
                    Some(code) => code,
                    None => self.compile(self.next_variant(&facts, &request.range))?,
                }
            }
        };
        if !code.is_brief(&request.range) {
            self.improve_if_hot(&code, &facts, request.arguments);
        }
        Ok(code)
    }

    fn variants(&self) -> RwLockReadGuard<'_, Vec<Arc<LoadedCode>>> {
        self.variants.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn compile_time(&self) -> Duration {
        Duration::from_nanos(self.compile_nanoseconds.load(Relaxed)).max(SHORTEST_COMPILE)
    }

    fn reusable(&self, facts: &Facts, range: &NdRange) -> Option<Arc<LoadedCode>> {
        let variants = self.variants();
        let right = variants.iter().filter(|code| facts.satisfy(&code.about.assumes));
        let (fits, _, code) = right
            .map(|code| (is_made_for(code, facts), code.about.assumes.constants.len(), code))
            .max_by_key(|(fits, constants, _)| (*fits, *constants))?;
        (fits || !self.repays_a_compile(&variants, range)).then(|| Arc::clone(code))
    }

    fn repays_a_compile(&self, variants: &[Arc<LoadedCode>], range: &NdRange) -> bool {
        /// A guess for a kernel that has not been timed and whose loops have no bound.
        const LOOPING_ITEM_COST: u64 = 1000;
        const INSTRUCTIONS_PER_NANOSECOND: u64 = 8;

        let guess = || {
            let cost = variants.last().and_then(|code| code.about.item_cost).unwrap_or(LOOPING_ITEM_COST);
            Duration::from_nanos(cost.saturating_mul(items(range)) / INSTRUCTIONS_PER_NANOSECOND)
        };
        let measured = variants.iter().filter_map(|code| code.expected_time(range)).min();
        variants.len() < MOST_SPECIAL_VARIANTS && measured.unwrap_or_else(guess) > self.compile_time()
    }

    fn next_variant(&self, facts: &Facts, range: &NdRange) -> Variant {
        let variants = self.variants();
        if variants.len() >= MOST_VARIANTS {
            Variant::default()
        } else if self.repays_a_compile(&variants, range) {
            facts.variant(&[])
        } else {
            variants.iter().fold(facts.variant(&[]), |shared, code| facts::common(shared, &code.requested))
        }
    }

    fn compile(&self, variant: Variant) -> Result<Arc<LoadedCode>, Failure> {
        let start = Instant::now();
        let code = Arc::new(self.module.load_kernel(&self.signature, variant)?);
        self.compile_nanoseconds.fetch_max(start.elapsed().as_nanos() as u64, Relaxed);
        self.variants.write().unwrap_or_else(PoisonError::into_inner).push(Arc::clone(&code));
        Ok(code)
    }

    fn improve_if_hot(self: &Arc<Self>, code: &LoadedCode, facts: &Facts, arguments: &[u8]) {
        // Another thread's launch tells as much as this one.
        let Ok(mut history) = self.history.try_lock() else { return };
        history.note(&self.signature, arguments);
        let count = self.variants().len();
        let is_hot = code.time_taken() > self.compile_time() * HOT_FACTOR * count as u32;
        if !is_hot || count >= MOST_SPECIAL_VARIANTS || self.is_being_improved.load(Acquire) {
            return;
        }
        let Some(stable) = history.stable() else { return };
        let variant = facts.variant(stable);
        *history = History::default();
        code.forget_time();
        let known = |constant| code.requested.constants.contains(constant);
        if is_made_for(code, facts) && variant.constants.iter().all(known) {
            return;
        }
        self.is_being_improved.store(true, Relaxed);
        let kernel = Arc::clone(self);
        let improve = move || kernel.is_being_improved.store(kernel.compile(variant).is_err(), Release);
        // Without the thread, launches go on with the code that they have.
        _ = threads::spawn_with("bulkhead-tune", |thread| thread.spawn(improve));
    }
}

fn is_made_for(code: &LoadedCode, facts: &Facts) -> bool {
    facts.are_known_to(&code.requested, code.about.schedule == Schedule::Groups)
}
