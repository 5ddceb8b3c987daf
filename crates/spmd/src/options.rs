//! The target and the switches of one compile, and the record of which optimisations fired.

use std::cell::Cell;

use bulkhead_protocol::code::Isa;
use bulkhead_protocol::tuning::{Optimisation, Optimisations, Tuning};

use crate::target::Target;

pub struct Options {
    pub target: Target,
    pub tuning: Tuning,
    applied: Cell<Optimisations>,
}

impl Options {
    pub fn new(isa: Isa, tuning: Tuning) -> Self {
        Self { target: Target::new(isa, tuning.plan_for), tuning, applied: Cell::default() }
    }

    /// For weighing a choice that may yet be dropped.
    pub fn allows(&self, optimisation: Optimisation) -> bool {
        !self.tuning.disabled.contains(optimisation)
    }

    /// Records that an optimisation has changed the code.
    pub fn note(&self, optimisation: Optimisation) {
        assert!(self.allows(optimisation), "{} fired although it is switched off", optimisation.name());
        self.applied.set(self.applied.get().with(optimisation));
    }

    /// Asked last, once the condition is known to hold: the caller goes ahead if this says so.
    pub fn applies(&self, optimisation: Optimisation) -> bool {
        self.attempt(optimisation, || true)
    }

    /// Runs `change` if the switch is on. Both return whether the code was changed.
    pub fn attempt(&self, optimisation: Optimisation, change: impl FnOnce() -> bool) -> bool {
        let has_fired = self.allows(optimisation) && change();
        if has_fired {
            self.note(optimisation);
        }
        has_fired
    }

    pub fn applied(&self) -> Optimisations {
        self.applied.get()
    }
}
