//! Decides which variants of a kernel are worth compiling.
//!
//! - The first launch gets code made for all its facts, or a stopgap while that is made.
//! - A later launch takes the best code that is right for it. If there is none, it gets code for what all
//!   launches so far have in common, so that a stream of small, varied launches soon stops compiling.
//! - A launch that repays a compile gets code for all its facts instead.
//! - Code that has become hot is remade in the background for the launch at hand, with the integer
//!   arguments that have not been changing as constants. The cache notes that, so a later process starts with it.
//! - Code that stays hot is challenged by another plan, if the compiler was in doubt.
//!
//! A device says, as a [`Maker`], what repays a compile and what is hot.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bulkhead_os::sync::{Mutex, RwLock, RwLockReadGuard};
use bulkhead_os::threads::spawn_with;
use bulkhead_protocol::code::{KernelCode, Schedule, Variant};
use bulkhead_protocol::signature::KernelSignature;
use bulkhead_runtime::device::{Failure, NdRange};

use crate::facts::Facts;
use crate::history::History;

/// Past this many variants, none is made just to be faster.
const MOST_SPECIAL_VARIANTS: usize = 10;
/// Past this many, the next is the generic one, which serves every launch.
const MOST_VARIANTS: usize = 14;

/// One variant, ready to run.
pub trait Loaded: Send + Sync + 'static {
    fn about(&self) -> &KernelCode;

    /// What the compiler was told, of which the code relies on a part.
    fn requested(&self) -> &Variant;

    /// Whether the launch is so short that watching it would cost a noticeable share.
    fn is_brief(&self, range: &NdRange) -> bool;

    fn awaits_a_challenge(&self) -> bool {
        false
    }

    /// Starts again from cold.
    fn forget_use(&self);
}

/// A program on a device, which makes the code of its kernels.
pub trait Maker: Send + Sync + 'static {
    type Code: Loaded;

    fn make(&self, signature: &KernelSignature, variant: Variant) -> Result<Self::Code, Failure>;

    /// Whether a launch should wait for code that is made for it. `has_other` says that some code is right for it.
    fn repays_a_compile(&self, made: &[Arc<Self::Code>], range: &NdRange, has_other: bool) -> bool;

    /// Told of each launch that is not brief. Whether the code has run for long enough to be remade.
    fn is_hot(&self, made: &[Arc<Self::Code>], code: &Self::Code, range: &NdRange) -> bool;

    /// The variants that have been made for this kernel once it was hot, by any process. The latest comes first.
    fn hot_variants(&self, signature: &KernelSignature) -> Vec<Variant>;

    fn note_hot_variant(&self, signature: &KernelSignature, variant: &Variant);

    /// Code for a kernel's first launch, which may be a stopgap while the variant is made elsewhere.
    fn make_first(
        self: &Arc<Self>,
        signature: &KernelSignature,
        variant: Variant,
    ) -> Result<Self::Code, Failure> {
        self.make(signature, variant)
    }

    /// Called in the background, for hot code that has a rival and is as special as its launches allow.
    fn challenge(&self, _signature: &KernelSignature, _code: &Self::Code) {}
}

pub struct Kernel<M: Maker> {
    signature: KernelSignature,
    maker: Arc<M>,
    variants: RwLock<Vec<Arc<M::Code>>>,
    /// Held while a launch waits for code, so that threads that want the same code make it once.
    compiling: Mutex<()>,
    has_been_launched: AtomicBool,
    history: Mutex<History>,
    /// A background compile is under way, or one has failed.
    is_being_improved: AtomicBool,
}

impl<M: Maker> Kernel<M> {
    pub fn new(signature: &KernelSignature, maker: &Arc<M>) -> Arc<Self> {
        Arc::new(Self {
            signature: signature.clone(),
            maker: Arc::clone(maker),
            variants: RwLock::default(),
            compiling: Mutex::default(),
            has_been_launched: AtomicBool::default(),
            history: Mutex::default(),
            is_being_improved: AtomicBool::default(),
        })
    }

    pub fn signature(&self) -> &KernelSignature {
        &self.signature
    }

    pub fn code_for(self: &Arc<Self>, facts: &Facts) -> Result<Arc<M::Code>, Failure> {
        let code = match self.reusable(facts) {
            Some(code) => code,
            None => {
                let _alone = self.compiling.lock();
                match self.reusable(facts) {
                    Some(code) => code,
                    None if !self.has_been_launched.swap(true, Relaxed) => return self.first_code(facts),
                    None => self.compile(self.next_variant(facts))?,
                }
            }
        };
        if !code.is_brief(&facts.request.range) {
            self.improve_if_hot(&code, facts);
        }
        Ok(code)
    }

    fn variants(&self) -> RwLockReadGuard<'_, Vec<Arc<M::Code>>> {
        self.variants.read()
    }

    fn repays_a_compile(&self, variants: &[Arc<M::Code>], facts: &Facts, has_other: bool) -> bool {
        variants.len() < MOST_SPECIAL_VARIANTS
            && self.maker.repays_a_compile(variants, &facts.request.range, has_other)
    }

    fn reusable(&self, facts: &Facts) -> Option<Arc<M::Code>> {
        let variants = self.variants();
        let right = variants.iter().filter(|code| facts.satisfy(&code.about().assumes));
        let (fits, _, code) = right
            .map(|code| (is_made_for(&**code, facts), code.about().assumes.constants.len(), code))
            .max_by_key(|(fits, constants, _)| (*fits, *constants))?;
        (fits || !self.repays_a_compile(&variants, facts, true)).then(|| Arc::clone(code))
    }

    fn next_variant(&self, facts: &Facts) -> Variant {
        let variants = self.variants();
        if variants.len() >= MOST_VARIANTS {
            Variant::default()
        } else if let Some(hot) = self.remembered(&variants, facts) {
            hot
        } else if self.repays_a_compile(&variants, facts, false) {
            facts.variant(&[])
        } else {
            variants.iter().fold(facts.variant(&[]), |shared, code| shared.meet(code.requested()))
        }
    }

    fn remembered(&self, variants: &[Arc<M::Code>], facts: &Facts) -> Option<Variant> {
        let known =
            (variants.len() < MOST_SPECIAL_VARIANTS).then(|| self.maker.hot_variants(&self.signature))?;
        known.into_iter().find(|hot| facts.satisfy(hot) && facts.are_known_to(hot, true))
    }

    fn first_code(&self, facts: &Facts) -> Result<Arc<M::Code>, Failure> {
        self.history.lock().note(&self.signature, facts.request.arguments);
        if let Some(hot) = self.remembered(&[], facts) {
            return self.compile(hot);
        }
        let code = Arc::new(self.maker.make_first(&self.signature, facts.variant(&[]))?);
        if !code.about().is_stopgap {
            self.variants.write().push(Arc::clone(&code));
        }
        Ok(code)
    }

    fn compile(&self, variant: Variant) -> Result<Arc<M::Code>, Failure> {
        let code = Arc::new(self.maker.make(&self.signature, variant)?);
        self.variants.write().push(Arc::clone(&code));
        Ok(code)
    }

    fn improve_if_hot(self: &Arc<Self>, code: &Arc<M::Code>, facts: &Facts) {
        // Another thread's launch tells as much as this one.
        let Some(mut history) = self.history.try_lock() else { return };
        history.note(&self.signature, facts.request.arguments);
        let is_hot = {
            let variants = self.variants();
            variants.len() < MOST_SPECIAL_VARIANTS && self.maker.is_hot(&variants, code, &facts.request.range)
        };
        if !is_hot || self.is_being_improved.load(Acquire) {
            return;
        }
        let Some(stable) = history.stable() else { return };
        let variant = facts.variant(stable);
        *history = History::default();
        code.forget_use();
        let known = |constant| code.requested().constants.contains(constant);
        let is_special = is_made_for(&**code, facts) && variant.constants.iter().all(known);
        if is_special && !code.awaits_a_challenge() {
            return;
        }
        self.is_being_improved.store(true, Relaxed);
        let (kernel, code) = (Arc::clone(self), Arc::clone(code));
        let improve = move || {
            if is_special {
                kernel.maker.challenge(&kernel.signature, &code);
            } else {
                let Ok(better) = kernel.compile(variant) else { return };
                kernel.maker.note_hot_variant(&kernel.signature, better.requested());
            }
            kernel.is_being_improved.store(false, Release);
        };
        // Without the thread, launches go on with the code that they have.
        _ = spawn_with("bulkhead-tune", |thread| thread.spawn(improve));
    }
}

fn is_made_for(code: &impl Loaded, facts: &Facts) -> bool {
    facts.are_known_to(code.requested(), code.about().schedule != Schedule::Items)
}
