//! The steps that leave one clean scalar function.

use bulkhead_llvm::Place;
use bulkhead_protocol::code::{Rung, Schedule, Variant};

use super::{Steps, Usage};
use crate::analysis::cfg::Cfg;
use crate::analysis::shape::Spread;
use crate::analysis::shapes::Shapes;
use crate::intrinsics::{self, Intrinsic};
use crate::prepare::facts::Facts;
use crate::{passes, prepare};

impl Steps<'_> {
    pub fn inline(&mut self) -> Result<(), String> {
        let (module, job) = (self.module, self.job);
        prepare::inline::internalise(module, job.kernel);
        for function in module.functions() {
            match Intrinsic::of_function(function) {
                Some(kind) if kind.is_pure() => intrinsics::mark_pure(function),
                _ => {
                    prepare::distrust_alignment(function, module.layout());
                    prepare::ignore_private_volatile(function);
                }
            }
        }
        self.machine.run_passes(module, passes::BEFORE_INLINING)?;
        prepare::parameters::bind(job.kernel, job.signature, job.variant, module.layout(), &mut self.variant);
        let late = prepare::inline::choose(job.kernel, job.rung == Rung::Full)?;
        self.machine.run_passes(module, passes::INLINE)?;
        let late: Vec<_> = late.iter().filter_map(|name| module.function(name)).collect();
        late.iter().for_each(|function| prepare::inline::mark(*function, true));
        if late.is_empty() { Ok(()) } else { self.machine.run_passes(module, passes::INLINE) }
    }

    /// Returns the size of the kernel's own vectors, if they are kept whole.
    pub fn optimise(&mut self, usage: &Usage) -> Result<Option<u32>, String> {
        let (module, job, kernel) = (self.module, self.job, self.job.kernel);
        let offered = job.variant;
        self.variant = Variant {
            local_size: offered.local_size.filter(|_| usage.schedule == Schedule::Groups),
            zero_offset: offered.zero_offset,
            narrow_ids: offered.narrow_ids,
            small_buffers: offered.small_buffers,
            is_large: offered.is_large,
            disjoint_buffers: offered.disjoint_buffers,
            extents: offered.extents.filter(|_| usage.schedule == Schedule::Items),
            ..std::mem::take(&mut self.variant)
        };
        Facts { module, variant: &self.variant, linear: usage.sub_groups }.apply();
        prepare::parameters::set_aliasing(
            kernel,
            job.signature,
            usage.barriers || usage.atomics,
            self.variant.disjoint_buffers,
        );
        if job.rung == Rung::Plain {
            return Ok(None);
        }
        for function in self.vectorised() {
            prepare::objects::tag_accesses(function, function == kernel, self.variant.disjoint_buffers);
        }
        // Unrolling a loop around a barrier would only multiply the regions.
        module
            .function("__bh_barrier")
            .into_iter()
            .for_each(|at| at.add_attribute(Place::Function, "noduplicate", 0));
        self.vectorised().into_iter().try_for_each(|function| self.run(function, passes::SIMPLIFY))?;
        let mut own_vector_bytes = None;
        if kernel.instructions().any(|instruction| instruction.ty().is_vector()) {
            self.normal_form(kernel)?;
            let cfg = Cfg::new(kernel);
            let shapes = Shapes::of_box(&cfg, Spread::single(4, 0), self.premises(usage.schedule));
            own_vector_bytes =
                prepare::vectors::dominant_bytes(&cfg, &shapes, job.isa, self.extents(usage).0);
        }
        for function in self.vectorised().into_iter().filter(|_| own_vector_bytes.is_none()) {
            self.run(function, passes::SPLIT_VECTORS)?;
        }
        for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
            self.run(function, passes::FINISH)?;
        }
        // This forbids a second copy of a loop, for addresses that might overlap.
        kernel.add_attribute(Place::Function, "optsize", 0);
        self.run(kernel, passes::FORWARD_STORES)?;
        kernel.remove_attribute(Place::Function, "optsize");
        if own_vector_bytes.is_some_and(|bytes| bytes >= job.isa.vector_bytes()) {
            self.run(kernel, passes::JOIN_COMPONENTS)?;
        }
        Ok(own_vector_bytes)
    }
}
