//! The order in which passes, analyses and the emitter are applied to a kernel.

mod scalar;
mod vector;

use bulkhead_kernel_ir::intrinsics::{self, Intrinsic};
use bulkhead_kernel_ir::{groups, inline, is_atomic_or_volatile};
use bulkhead_llvm::{Module, TargetMachine, Value};
use bulkhead_protocol::code::{LONG_EXTENT, Schedule, Variant};
use bulkhead_protocol::signature::ArgumentKind;
use bulkhead_protocol::tuning::Optimisation::AcrossGroups;
use bulkhead_protocol::tuning::Optimisation::IgnoreGroups;

use crate::analysis::shapes::Premises;
use crate::options::Options;
use crate::{Job, passes, pieces, prepare};

/// What a kernel does, once its calls are inlined.
pub struct Usage {
    schedule: Schedule,
    /// Each item is a group, which the kernel can tell.
    has_lone_items: bool,
    /// It runs group by group only because it asks for ids or sizes of groups.
    has_independent_items: bool,
    sub_groups: bool,
    barriers: bool,
    atomics: bool,
    /// Some are in functions that stay calls.
    hidden_atomics: bool,
}

impl Steps<'_> {
    pub fn usage(&self) -> Usage {
        let (module, job) = (self.module, self.job);
        let mut used: Vec<Intrinsic> = intrinsics::calls(module).into_iter().map(|(kind, _)| kind).collect();
        let has_local_arguments =
            job.signature.arguments.iter().any(|argument| argument.kind == ArgumentKind::Local);
        let has_local_memory =
            has_local_arguments || groups::has_local_memory(module, job.kernel, job.signature);
        // `ignore-groups` has the condition that nothing in the kernel can tell which group an item is in.
        let groups = has_local_memory
            || groups::are_visible(module, job.kernel, job.signature)
            || !self.options.applies(IgnoreGroups);
        let has_lone_items = groups
            && !has_local_arguments
            && job.variant.local_size == Some([1; 3])
            && job.variant.extents.is_some_and(|extents| extents != [1; 3])
            && prepare::lone_items::may_share_a_vector(module, &used)
            && self.options.applies(AcrossGroups);
        if has_lone_items {
            prepare::lone_items::replace_barriers(module);
            used.retain(|kind| *kind != Intrinsic::Barrier);
        }
        let has_atomics = |function: Value| function.instructions().any(is_atomic_or_volatile);
        let hidden_atomics =
            module.functions().into_iter().filter(|at| inline::is_outlined(*at)).any(has_atomics);
        let atomics = hidden_atomics || has_atomics(job.kernel);
        let cooperates =
            |kind: &Intrinsic| !kind.is_pure() || matches!(kind, Intrinsic::Lane | Intrinsic::GroupScratch);
        Usage {
            has_independent_items: groups
                && !has_lone_items
                && !has_local_memory
                && !atomics
                && !used.iter().any(cooperates),
            schedule: if groups && !has_lone_items { Schedule::Groups } else { Schedule::Items },
            has_lone_items,
            sub_groups: used.iter().any(|kind| kind.needs_sub_groups()),
            barriers: used.iter().any(|kind| !kind.is_pure()),
            atomics,
            hidden_atomics,
        }
    }
}

pub struct Steps<'a> {
    module: &'a Module,
    machine: &'a TargetMachine,
    job: &'a Job<'a>,
    options: Options,
    /// The facts that the code relies on.
    variant: Variant,
    /// All the global memory that the kernel reaches is small.
    small_buffers: bool,
}

impl<'a> Steps<'a> {
    pub fn new(module: &'a Module, machine: &'a TargetMachine, job: &'a Job<'a>) -> Self {
        Self {
            module,
            machine,
            job,
            options: Options::new(job.isa, job.tuning),
            variant: Variant::default(),
            small_buffers: false,
        }
    }

    fn run(&self, function: Value, passes: &str) -> Result<(), String> {
        self.machine.run_function_passes(function, passes)
    }

    /// Runs passes that optimise, which on a huge function get one piece at a time.
    fn optimise_with(&self, function: Value, passes: &str) -> Result<(), String> {
        if !pieces::FOR_SCALAR_PASSES.is_exceeded_by(function) {
            return self.run(function, passes);
        }
        let pieces = pieces::FOR_SCALAR_PASSES.cut(function);
        pieces.iter().chain([&function]).try_for_each(|piece| self.run(*piece, passes))?;
        pieces::join(pieces)?;
        self.run(function, passes::AFTER_JOINING)
    }

    /// The kernel, and the functions that will have vector forms.
    fn vectorised(&self) -> Vec<Value> {
        let functions = self.module.functions().into_iter();
        functions.filter(|function| *function == self.job.kernel || inline::is_outlined(*function)).collect()
    }

    /// Whether lanes have to follow the linear local id, since a sub-group may reach from one row into the next.
    fn is_linear(&self, usage: &Usage) -> bool {
        let has_whole_rows = |[x, y, z]: [u32; 3]| x % self.job.sub_group_size == 0 || y * z == 1;
        usage.sub_groups && !self.variant.local_size.is_some_and(has_whole_rows)
    }

    /// How many items there are in each dimension, and whether that is certain.
    fn extents(&self, usage: &Usage) -> ([u32; 3], bool) {
        match self.variant.local_size {
            Some(size) if self.is_linear(usage) => ([size.iter().product(), 1, 1], true),
            Some(size) if !usage.has_lone_items => (size, true),
            _ => (self.variant.extents.unwrap_or([LONG_EXTENT, 1, 1]), false),
        }
    }

    fn premises(&self, schedule: Schedule) -> Premises {
        let variant = &self.variant;
        let origin_multiple = match schedule {
            _ if !variant.zero_offset => [1; 3],
            Schedule::Items => [0; 3],
            _ => variant.local_size.unwrap_or([1; 3]),
        };
        Premises {
            layout: self.module.layout(),
            small_buffers: self.small_buffers,
            // Only the plan relies on this, and by then the size of the frame is known.
            small_frames: true,
            sub_group_size: self.job.sub_group_size,
            origin_multiple,
            across_groups: None,
        }
    }

    fn normal_form(&self, function: Value) -> Result<(), String> {
        if !prepare::reducible::irreducible_loops(function).is_empty() {
            self.run(function, "unreachableblockelim,reg2mem")?;
            prepare::reducible::irreducible_loops(function)
                .iter()
                .for_each(|cycle| prepare::reducible::dispatch(function, cycle));
            self.run(function, "mem2reg,adce")?;
        }
        self.run(function, passes::NORMAL_FORM)?;
        prepare::drop_hints(function);
        prepare::return_instead_of_unreachable(function);
        Ok(())
    }
}
