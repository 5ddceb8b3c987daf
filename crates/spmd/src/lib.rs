//! The vectoriser: one work-item's function in, the function of a tile of them out.
//!
//! It knows nothing of OpenCL C, files or processes. `docs/architecture.md` walks through the steps.

#![forbid(unsafe_code)]

mod analysis;
mod cost;
mod emit;
mod intrinsics;
mod masks;
mod passes;
mod plan;
mod prepare;
mod regions;
mod summary;

use bulkhead_llvm::{Module, Place, TargetMachine, Value};
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::code::{Isa, KernelCode, LONG_EXTENT, Rung, Schedule, Variant};
use bulkhead_protocol::features::SUB_GROUP_SIZE;
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

use analysis::cfg::Cfg;
use analysis::shape::Spread;
use analysis::shapes::{Premises, Shapes};
use analysis::waiting::{Waiting, waiting};
use intrinsics::{Intrinsic, Query};
use prepare::facts::Facts;

/// With more private memory than this, a vector's rows could not be indexed by an `int`.
const MOST_VECTORISED_PRIVATE_BYTES: u64 = 16 << 20;

pub struct Job<'a> {
    /// With its own parameters, `local` variables as globals, and calls of the `__bh_*` intrinsics.
    pub kernel: Value,
    pub signature: &'a KernelSignature,
    pub isa: Isa,
    pub variant: &'a Variant,
    pub rung: Rung,
}

pub struct Compiled {
    /// Its `object` is left empty.
    pub code: KernelCode,
    /// For the kernel's author: why the width was chosen, then `FILE:LINE: text` for each costly construct.
    pub remarks: String,
}

/// Leaves the module with the launch ABI's entry point, and describes it.
///
/// `stage` is told the name of each step as it begins, at which time the module is valid.
pub fn compile(
    module: &Module,
    machine: &TargetMachine,
    job: &Job,
    stage: &mut dyn FnMut(&str),
) -> Result<Compiled, String> {
    let mut steps = Steps { module, machine, job, variant: Variant::default() };
    stage("inline");
    steps.inline()?;
    let usage = Usage::of(module, job);
    stage("optimise");
    let own_vector_bytes = steps.optimise(&usage)?;
    stage("vectorise");
    let (compiled, functions) = steps.vectorise(&usage, own_vector_bytes)?;
    stage("polish");
    let polish = if job.rung == Rung::Plain { passes::AFTER_PLAIN_EMISSION } else { passes::AFTER_EMISSION };
    for function in functions {
        steps.run(function, &[polish])?;
        if job.isa != Isa::Avx512 {
            masks::carry_as_integers(function);
        }
    }
    machine.run_passes(module, "globaldce")?;
    Ok(compiled)
}

/// What a kernel does, once its calls are inlined.
struct Usage {
    schedule: Schedule,
    sub_groups: bool,
    barriers: bool,
    atomics: bool,
}

impl Usage {
    fn of(module: &Module, job: &Job) -> Self {
        let used: Vec<Intrinsic> = intrinsics::calls(module).into_iter().map(|(kind, _)| kind).collect();
        let is_about_groups = |kind: &Intrinsic| match kind {
            Intrinsic::Query(query, _) => matches!(query, Query::LocalId | Query::GroupId | Query::LocalSize),
            Intrinsic::LocalLinearId | Intrinsic::GroupScratch => true,
            other => !other.is_pure(),
        };
        let has_local_memory =
            job.signature.arguments.iter().any(|argument| argument.kind == ArgumentKind::Local)
                || module
                    .globals()
                    .into_iter()
                    .any(|global| prepare::inline::is_local_variable(global) && global.is_used());
        let groups = has_local_memory || used.iter().any(is_about_groups);
        Self {
            schedule: if groups { Schedule::Groups } else { Schedule::Items },
            sub_groups: used.iter().any(|kind| kind.needs_sub_groups()),
            barriers: used.iter().any(|kind| !kind.is_pure()),
            atomics: job.kernel.instructions().any(analysis::is_atomic_or_volatile),
        }
    }
}

struct Steps<'a> {
    module: &'a Module,
    machine: &'a TargetMachine,
    job: &'a Job<'a>,
    /// The facts that the code relies on.
    variant: Variant,
}

impl Steps<'_> {
    fn run(&self, function: Value, passes: &[&str]) -> Result<(), String> {
        self.machine.run_function_passes(function, &passes.join(","))
    }

    /// The kernel, and the functions that will have vector forms.
    fn vectorised(&self) -> Vec<Value> {
        let functions = self.module.functions().into_iter();
        functions
            .filter(|function| *function == self.job.kernel || prepare::inline::is_outlined(*function))
            .collect()
    }

    /// How many items there are in each dimension, and whether that is certain.
    fn extents(&self, usage: &Usage) -> ([u32; 3], bool) {
        match self.variant.local_size {
            Some(size) if usage.sub_groups => ([size.iter().product(), 1, 1], true),
            Some(size) => (size, true),
            None => (self.variant.extents.unwrap_or([LONG_EXTENT, 1, 1]), false),
        }
    }

    fn premises(&self, schedule: Schedule) -> Premises {
        let variant = &self.variant;
        let origin_multiple = match schedule {
            _ if !variant.zero_offset => [1; 3],
            Schedule::Items => [0; 3],
            Schedule::Groups => variant.local_size.unwrap_or([1; 3]),
        };
        Premises { layout: self.module.layout(), small_buffers: variant.small_buffers, origin_multiple }
    }

    fn inline(&mut self) -> Result<(), String> {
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
        prepare::inline::choose(job.kernel, job.rung == Rung::Full)?;
        self.machine.run_passes(module, passes::INLINE)
    }

    /// Returns the size of the kernel's own vectors, if they are kept whole.
    fn optimise(&mut self, usage: &Usage) -> Result<Option<u32>, String> {
        let (module, job, kernel) = (self.module, self.job, self.job.kernel);
        let offered = job.variant;
        self.variant = Variant {
            local_size: offered.local_size.filter(|_| usage.schedule == Schedule::Groups),
            zero_offset: offered.zero_offset,
            narrow_ids: offered.narrow_ids,
            small_buffers: offered.small_buffers,
            is_large: offered.is_large,
            disjoint_buffers: offered.disjoint_buffers && !usage.atomics,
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
        // Unrolling a loop around a barrier would only multiply the regions.
        module
            .function("__bh_barrier")
            .into_iter()
            .for_each(|at| at.add_attribute(Place::Function, "noduplicate", 0));
        self.vectorised().into_iter().try_for_each(|function| self.run(function, &[passes::SIMPLIFY]))?;
        let mut own_vector_bytes = None;
        if kernel.instructions().any(|instruction| instruction.ty().is_vector()) {
            self.run(kernel, &[passes::NORMAL_FORM])?;
            let cfg = Cfg::new(kernel);
            let shapes = Shapes::of_box(&cfg, Spread::single(4, 0), self.premises(usage.schedule));
            own_vector_bytes =
                prepare::vectors::dominant_bytes(&cfg, &shapes, job.isa, self.extents(usage).0);
        }
        for function in self.vectorised().into_iter().filter(|_| own_vector_bytes.is_none()) {
            self.run(function, &[passes::SPLIT_VECTORS])?;
        }
        for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
            self.run(function, &[passes::FINISH])?;
        }
        if own_vector_bytes.is_some_and(|bytes| bytes >= job.isa.vector_bytes()) {
            self.run(kernel, &[passes::JOIN_COMPONENTS])?;
        }
        Ok(own_vector_bytes)
    }

    /// Also returns the functions that were written.
    fn vectorise(
        &self,
        usage: &Usage,
        own_vector_bytes: Option<u32>,
    ) -> Result<(Compiled, Vec<Value>), String> {
        let (module, job, kernel) = (self.module, self.job, self.job.kernel);
        let premises = self.premises(usage.schedule);
        let (scalar_functions, mut frame) = (self.vectorised(), prepare::private::Frame::default());
        for &function in &scalar_functions {
            prepare::parameters::copy_structs(function, module.layout());
            prepare::drop_hints(function);
            let before = frame.bytes;
            prepare::private::lower(
                module,
                function,
                &mut frame,
                job.rung == Rung::Full,
                own_vector_bytes.is_some(),
            )?;
            if frame.bytes > before && job.rung != Rung::Plain {
                self.run(function, &[passes::AFTER_PRIVATE])?;
            }
            self.normal_form(function)?;
        }
        let waiting = if usage.atomics { waiting(&Cfg::new(kernel)) } else { Waiting::Never };
        let regions = regions::split(module, kernel, premises, &mut frame);
        for region in regions.functions.iter().filter(|region| **region != kernel) {
            self.run(*region, &[passes::AFTER_REGIONS])?;
            self.normal_form(*region)?;
        }

        let private_bytes = frame.padded_bytes();
        let fixed_width = if usage.sub_groups {
            Some((SUB_GROUP_SIZE, "a vector is one sub-group"))
        } else if job.rung != Rung::Full {
            Some((1, "this rung of the ladder does not vectorise"))
        } else if waiting == Waiting::Alone {
            Some((1, "a loop waits on an atomic or volatile value, which could deadlock in a vector"))
        } else {
            (private_bytes > MOST_VECTORISED_PRIVATE_BYTES)
                .then_some((1, "the private variables are too large"))
        };
        let (extents, extents_are_exact) = self.extents(usage);
        let planner = plan::Planner {
            isa: job.isa,
            premises,
            extents,
            extents_are_exact,
            fixed_width,
            is_large: self.variant.is_large,
            own_vector_bytes,
            private_bytes,
        };
        let (lanes, reason) = planner.lanes(&regions.functions);
        for region in regions.functions.iter().filter(|_| lanes.width > 1 && job.rung == Rung::Full) {
            self.join_neighbours(*region, lanes, premises)?;
        }
        // The emitter gives these an address, which it cannot put into a constant expression.
        let local_variables =
            module.globals().into_iter().filter(|at| prepare::inline::is_local_variable(*at));
        local_variables.for_each(Value::expand_constant_users);
        let plan = planner.plan(&regions.functions, lanes, reason);
        let emit::Emitted { run, mut callees, local_bytes } = emit::emit(
            module,
            &emit::Kernel {
                function: kernel,
                signature: job.signature,
                isa: job.isa,
                variant: &self.variant,
                schedule: usage.schedule,
                linear: usage.sub_groups,
                owns_buffers: self.variant.disjoint_buffers,
                regions: &plan.regions,
                carried: &regions.carried,
                private_bytes,
            },
        );

        let spread = plan.regions[0].spread();
        let (per_item, step) = (
            plan.regions.len() > 1,
            if usage.schedule == Schedule::Items { spread } else { spread.one_part() }.step(),
        );
        let box_bytes = private_bytes.saturating_mul((spread.width * spread.parts).into());
        let code = KernelCode {
            object: Vec::new(),
            assumes: self.variant.clone(),
            schedule: usage.schedule,
            step,
            local_bytes,
            private_bytes_per_thread: if per_item { 0 } else { box_bytes.next_multiple_of(ALIGNMENT as u64) },
            private_bytes_per_item: if per_item { private_bytes } else { 0 },
            item_cost: summary::item_cost(&plan),
            waits: waiting != Waiting::Never,
            summary: summary::line(&plan, job.isa, own_vector_bytes),
        };

        let compiled = Compiled { code, remarks: summary::remarks(&plan) };

        let name = kernel.name();
        kernel.move_subprogram_to(run);
        let regions = regions.functions.into_iter().filter(|region| *region != kernel);
        let spent: Vec<Value> = regions.chain(scalar_functions).collect();
        spent.iter().for_each(|function| function.delete_body());
        spent.into_iter().for_each(Value::delete_function);
        run.set_name(&name);
        module.verify()?;
        callees.push(run);
        Ok((compiled, callees))
    }

    fn join_neighbours(&self, region: Value, lanes: Spread, premises: Premises) -> Result<(), String> {
        let analyse = || {
            let cfg = Cfg::new(region);
            (Shapes::of_box(&cfg, lanes, premises), cfg)
        };
        let (mut shapes, mut cfg) = analyse();
        if prepare::neighbours::mark_row_walks(&cfg, &shapes) {
            self.run(region, &[passes::UNROLL_MARKED])?;
            self.normal_form(region)?;
            (shapes, cfg) = analyse();
        }
        if prepare::neighbours::join(&cfg, &shapes, self.variant.disjoint_buffers) {
            self.run(region, &["adce"])?;
            self.normal_form(region)?;
        }
        Ok(())
    }

    fn normal_form(&self, function: Value) -> Result<(), String> {
        self.run(function, &[passes::NORMAL_FORM])?;
        // Lowering a switch may have added an unreachable default.
        prepare::drop_hints(function);
        Ok(())
    }
}
