//! The steps that leave one clean scalar function.
//!
//! `simplify` and `forward-stores` are LLVM's own passes, which keep the meaning of one work-item. Their condition is
//! that the function promises nothing that other items break: no `noalias` across a barrier or an atomic.

use bulkhead_llvm::{Opcode::LLVMLoad, Place, Value};
use bulkhead_protocol::code::{Schedule, Variant};
use bulkhead_protocol::signature::ArgumentKind;
use bulkhead_protocol::tuning::Optimisation::*;

use super::{Steps, Usage};
use crate::analysis::cfg::Cfg;
use crate::analysis::objects::follows_unknown_pointers;
use crate::analysis::shape::Spread;
use crate::analysis::shapes::Shapes;
use crate::intrinsics::{self, Intrinsic};
use crate::prepare::facts::Facts;
use crate::prepare::inline::{VectorForms, is_outlined};
use crate::{passes, pieces, prepare, verify};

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
        for function in
            module.functions().into_iter().filter(|at| pieces::FOR_SCALAR_PASSES.is_exceeded_by(*at))
        {
            self.optimise_with(function, passes::PROMOTE)?;
        }
        self.machine.run_passes(module, passes::BEFORE_INLINING)?;
        let offered = if self.options.allows(ConstantArguments) { job.variant } else { &Variant::default() };
        prepare::parameters::bind(job.kernel, job.signature, offered, module.layout(), &mut self.variant);
        if self.variant != Variant::default() {
            self.options.note(ConstantArguments);
        }
        let forms = if self.options.allows(VectorCalls) { VectorForms::All } else { VectorForms::Needed };
        let late = prepare::inline::choose(job.kernel, module.layout(), forms)?;
        self.machine.run_passes(module, passes::INLINE)?;
        let late: Vec<_> = late.iter().filter_map(|name| module.function(name)).collect();
        late.iter().for_each(|function| prepare::inline::mark(*function, true));
        if !late.is_empty() {
            self.machine.run_passes(module, passes::INLINE)?;
        }
        self.options.attempt(VectorCalls, || module.functions().into_iter().any(is_outlined));
        verify::calls(module, job.kernel)
    }

    /// The facts of the launch that the code may rely on.
    ///
    /// `small-buffers` and `disjoint-buffers` speak of the kernel's arguments. Their condition is that it reaches no
    /// other global memory, which the device knows for the pointers that it is given, and only the code for the rest.
    fn accepted_facts(&mut self, usage: &Usage) -> Variant {
        let (options, offered, job) = (&self.options, self.job.variant, self.job);
        let parameters = job.kernel.parameters().zip(&job.signature.arguments);
        let images: Vec<Value> = parameters
            .filter(|(_, at)| matches!(at.kind, ArgumentKind::Image(..)))
            .map(|(at, _)| at)
            .collect();
        let sees_only_arguments = (offered.small_buffers || offered.disjoint_buffers)
            && !follows_unknown_pointers(&self.module.functions(), &images);
        Variant {
            local_size: offered
                .local_size
                .filter(|_| usage.schedule == Schedule::Groups && options.applies(KnownRange)),
            zero_offset: offered.zero_offset && options.applies(KnownRange),
            narrow_ids: offered.narrow_ids && options.applies(NarrowIds),
            small_buffers: offered.small_buffers && sees_only_arguments && options.applies(SmallBuffers),
            disjoint_buffers: offered.disjoint_buffers
                && sees_only_arguments
                && options.applies(DisjointBuffers),
            is_large: offered.is_large,
            extents: offered.extents.filter(|_| usage.schedule == Schedule::Items),
            ..std::mem::take(&mut self.variant)
        }
    }

    /// Returns the size of the kernel's own vectors, if they are kept whole.
    pub fn optimise(&mut self, usage: &Usage) -> Result<Option<u32>, String> {
        self.variant = self.accepted_facts(usage);
        let (module, job, kernel, options) = (self.module, self.job, self.job.kernel, &self.options);
        Facts { module, variant: &self.variant, linear: usage.sub_groups }.apply();
        prepare::parameters::set_aliasing(
            kernel,
            job.signature,
            usage.barriers || usage.atomics,
            self.variant.disjoint_buffers,
        );
        if !options.applies(Simplify) {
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
        self.vectorised()
            .into_iter()
            .try_for_each(|function| self.optimise_with(function, passes::SIMPLIFY))?;
        let mut own_vector_bytes = None;
        if options.allows(WholeVectors)
            && kernel.instructions().any(|instruction| instruction.ty().is_vector())
        {
            self.normal_form(kernel)?;
            let cfg = Cfg::new(kernel);
            let shapes = Shapes::of_box(&cfg, Spread::single(4, 0), self.premises(usage.schedule));
            own_vector_bytes =
                prepare::vectors::dominant_bytes(&cfg, &shapes, options.target, self.extents(usage).0)
                    .inspect(|_| options.note(WholeVectors));
        }
        for function in self.vectorised().into_iter().filter(|_| own_vector_bytes.is_none()) {
            self.run(function, passes::SPLIT_VECTORS)?;
        }
        for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
            self.optimise_with(function, passes::FINISH)?;
        }
        if options.allows(ForwardStores) && !pieces::FOR_SCALAR_PASSES.is_exceeded_by(kernel) {
            self.forward_stores()?;
        }
        if own_vector_bytes.is_some_and(|bytes| bytes >= options.target.vector_bytes()) {
            self.run(kernel, passes::JOIN_COMPONENTS)?;
        }
        Ok(own_vector_bytes)
    }

    fn forward_stores(&self) -> Result<(), String> {
        let kernel = self.job.kernel;
        // Each load that is forwarded stays in place, unused, and gets a twin before its loop.
        let loads = || kernel.instructions().filter(|at| at.is(LLVMLoad)).count();
        let before = loads();
        // This forbids a second copy of a loop, for addresses that might overlap.
        kernel.add_attribute(Place::Function, "optsize", 0);
        self.run(kernel, passes::FORWARD_STORES)?;
        kernel.remove_attribute(Place::Function, "optsize");
        if self.options.attempt(ForwardStores, || loads() > before) {
            self.run(kernel, "adce")
        } else {
            Ok(())
        }
    }
}
