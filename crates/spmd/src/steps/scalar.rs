//! The steps that leave one clean scalar function.
//!
//! `simplify` and `forward-stores` are LLVM's own passes, which keep the meaning of one work-item. Their condition is
//! that the function promises nothing that other items break: no `noalias` across a barrier or an atomic.

use std::sync::LazyLock;

use bulkhead_kernel_ir::inline::{VectorForms, is_outlined};
use bulkhead_kernel_ir::intrinsics::{self, Intrinsic};
use bulkhead_kernel_ir::pointers::{Fact, Reach};
use bulkhead_kernel_ir::space;
use bulkhead_kernel_ir::{aliasing, fields, inline, parameters};
use bulkhead_llvm::Opcode::LLVMAlloca;
use bulkhead_llvm::{Opcode::LLVMLoad, Place, Value};
use bulkhead_protocol::code::{Schedule, Variant};
use bulkhead_protocol::pointers::PointerFacts;
use bulkhead_protocol::tuning::Optimisation::FloatUpdates;
use bulkhead_protocol::tuning::Optimisation::RegisterArrays;
use bulkhead_protocol::tuning::Optimisation::*;

use super::{Steps, Usage};
use crate::analysis::cfg::Cfg;
use crate::analysis::shape::Spread;
use crate::analysis::shapes::Shapes;
use crate::prepare::facts::Facts;
use crate::{passes, pieces, prepare, verify};

impl<'a> Steps<'a> {
    fn offered_values(&self) -> &'a Variant {
        static NONE: LazyLock<Variant> = LazyLock::new(Variant::default);
        if self.options.allows(ConstantArguments) { self.job.variant } else { &NONE }
    }

    /// Passes bring more loads of fields to light, so this runs after several of them.
    fn bind_values(&mut self) {
        let (job, layout) = (self.job, self.module.layout());
        if fields::has_structs(job.kernel) {
            fields::forward(job.kernel, job.signature, layout);
        }
        parameters::bind_constants(job.kernel, self.offered_values(), layout, &mut self.variant);
        if !self.variant.constants.is_empty() || !self.variant.image_formats.is_empty() {
            self.options.note(ConstantArguments);
        }
    }

    /// Traces pointers back to the kernel's parameters, through structs and the generic address space.
    fn expose_pointers(&mut self) -> Result<(), String> {
        let kernel = self.job.kernel;
        self.bind_values();
        if !self.options.allows(Simplify) {
            return Ok(());
        }
        if fields::has_structs(kernel) {
            self.optimise_with(kernel, fields::OPEN_STRUCTS)?;
            self.bind_values();
        }
        let is_generic = |at: Value| at.ty().is_pointer() && at.ty().address_space() == space::GENERIC;
        if kernel.instructions().any(is_generic) {
            self.machine.infer_address_spaces(kernel, space::GENERIC);
        }
        Ok(())
    }

    pub fn inline(&mut self) -> Result<(), String> {
        let (module, job) = (self.module, self.job);
        prepare::internalise(module, job.kernel);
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
        self.machine.run_passes(module, inline::BEFORE)?;
        parameters::bind(
            job.kernel,
            job.signature,
            self.offered_values(),
            module.layout(),
            &mut self.variant,
        );
        self.bind_values();
        let forms = if self.options.allows(VectorCalls) { VectorForms::All } else { VectorForms::Needed };
        inline::run(module, self.machine, job.kernel, forms)?;
        self.options.attempt(VectorCalls, || module.functions().into_iter().any(is_outlined));
        verify::calls(module, job.kernel)
    }

    /// The facts about pointers that the code may rely on, which are stated on the kernel's parameters.
    ///
    /// `small-buffers` has the condition that a pointer's memory is small. `disjoint-buffers` has the condition that it
    /// overlaps no other that the kernel reaches, so the bounds of all those have to be known.
    fn accept_pointer_facts(&mut self, usage: &Usage) -> PointerFacts {
        let (options, offered, job) = (&self.options, self.job.variant.pointers, self.job);
        let reach = Reach::of(job.kernel, job.signature, &self.module.functions(), self.module.layout());
        let mut facts = PointerFacts::default();
        if !offered.small.is_empty() && options.applies(SmallBuffers) {
            facts.small = offered.small.and(reach.slots);
            self.small_buffers = facts.small == reach.slots && !reach.is_open && !reach.has_large_variables;
        }
        if !reach.apart(offered).is_empty() && options.applies(DisjointBuffers) {
            (facts.known, facts.apart) = (reach.slots, reach.apart(offered));
            if usage.barriers || usage.atomics {
                facts.exclusive = offered.exclusive.and(facts.apart);
            }
        }
        Fact::Small.state(job.kernel, facts.small);
        Fact::Apart.state(job.kernel, facts.apart);
        Fact::Exclusive.state(job.kernel, facts.exclusive);
        facts
    }

    /// The facts of the launch that the code may rely on.
    fn accepted_facts(&mut self, usage: &Usage) -> Variant {
        let pointers = self.accept_pointer_facts(usage);
        let (options, offered) = (&self.options, self.job.variant);
        Variant {
            local_size: offered.local_size.filter(|_| {
                usage.has_lone_items || usage.schedule == Schedule::Groups && options.applies(KnownRange)
            }),
            zero_offset: offered.zero_offset && options.applies(KnownRange),
            narrow_ids: offered.narrow_ids && options.applies(NarrowIds),
            pointers,
            is_large: offered.is_large,
            extents: offered.extents.filter(|_| usage.schedule == Schedule::Items),
            ..std::mem::take(&mut self.variant)
        }
    }

    /// Returns the size of the kernel's own vectors, if they are kept whole.
    pub fn optimise(&mut self, usage: &Usage) -> Result<Option<u32>, String> {
        let (module, job, kernel) = (self.module, self.job, self.job.kernel);
        let set_aliasing = || aliasing::state(kernel, job.signature, usage.barriers || usage.atomics);
        // No pass may run while `restrict` still promises too much.
        set_aliasing();
        self.expose_pointers()?;
        self.variant = self.accepted_facts(usage);
        Facts {
            module,
            variant: &self.variant,
            linear: self.is_linear(usage),
            has_lone_items: usage.has_lone_items,
        }
        .apply();
        set_aliasing();
        if !self.options.applies(Simplify) {
            return Ok(None);
        }
        for function in self.vectorised() {
            prepare::objects::tag_accesses(function, function == kernel);
        }
        // Unrolling a loop around a barrier would only multiply the regions.
        module
            .function("__bh_barrier")
            .into_iter()
            .for_each(|at| at.add_attribute(Place::Function, "noduplicate", 0));
        self.vectorised()
            .into_iter()
            .try_for_each(|function| self.optimise_with(function, passes::SIMPLIFY))?;
        self.unroll_over_arrays()?;
        self.bind_values();
        let (options, mut own_vector_bytes) = (&self.options, None);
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
        for function in self.vectorised().into_iter().filter(|_| usage.atomics) {
            if options.attempt(FloatUpdates, || prepare::float_updates::fuse(function)) {
                self.optimise_with(function, passes::FINISH)?;
            }
        }
        prepare::settle_choices_on_edges(kernel);
        if options.allows(ForwardStores) && !pieces::FOR_SCALAR_PASSES.is_exceeded_by(kernel) {
            self.forward_stores()?;
        }
        if own_vector_bytes.is_some_and(|bytes| bytes >= options.target.vector_bytes()) {
            self.run(kernel, passes::JOIN_COMPONENTS)?;
        }
        Ok(own_vector_bytes)
    }

    fn unroll_over_arrays(&self) -> Result<(), String> {
        const NESTED_LOOPS: usize = 3;
        let kernel = self.job.kernel;
        for _ in 0..NESTED_LOOPS {
            let has_arrays = kernel.entry_block().instructions().any(|at| at.is(LLVMAlloca));
            if !has_arrays
                || !self.options.allows(RegisterArrays)
                || pieces::FOR_SCALAR_PASSES.is_exceeded_by(kernel)
            {
                break;
            }
            self.normal_form(kernel)?;
            if !self.options.attempt(RegisterArrays, || {
                prepare::arrays::mark_loops(&Cfg::new(kernel), self.module.layout())
            }) {
                break;
            }
            self.run(kernel, passes::UNROLL_MARKED)?;
            self.optimise_with(kernel, passes::SIMPLIFY)?;
        }
        Ok(())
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
