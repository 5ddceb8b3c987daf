//! The steps from the scalar function to the one that runs a tile.

use bulkhead_llvm::{Place, Value};
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::code::{Isa, KernelCode, Rung, Schedule};
use bulkhead_protocol::features::SUB_GROUP_SIZE;

use super::{Steps, Usage};
use crate::analysis::cfg::Cfg;
use crate::analysis::shape::Spread;
use crate::analysis::shapes::{Premises, Shapes};
use crate::analysis::waiting::{Waiting, waiting};
use crate::plan::{Plan, Planner};
use crate::prepare::inline::is_local_variable;
use crate::prepare::private::Frame;
use crate::{Compiled, emit, masks, passes, prepare, regions, summary};

/// With more private memory than this, a vector's rows could not be indexed by an `int`.
const MOST_VECTORISED_PRIVATE_BYTES: u64 = 16 << 20;
/// Optimising code generation is quadratic in a block's length, and past this could exhaust the time limit.
const LONGEST_OPTIMISED_BLOCK: usize = 40_000;
/// LLVM's loop analyses are slow, so a function with more instructions than this is spared them.
const MOST_SEARCHED_FOR_LOOPS: usize = 4000;

/// What the emitter leaves to be polished.
pub struct Written {
    functions: Vec<Value>,
    /// Items run one at a time, and have loops that might fill a vector by themselves.
    has_scalar_loops: bool,
}

impl Steps<'_> {
    pub fn vectorise(
        &self,
        usage: &Usage,
        own_vector_bytes: Option<u32>,
    ) -> Result<(Compiled, Written), String> {
        let (module, job, kernel) = (self.module, self.job, self.job.kernel);
        let may_have_tallies = usage.atomics && self.variant.disjoint_buffers && job.rung == Rung::Full;
        let tallies = if may_have_tallies { prepare::tallies::split(module, kernel) } else { Vec::new() };
        let (scalar_functions, mut frame) = (self.vectorised(), Frame::default());
        for function in &scalar_functions {
            self.lower_private_memory(*function, &mut frame, own_vector_bytes.is_some())?;
        }
        let waiting = match (usage.hidden_atomics, usage.atomics) {
            (true, _) => Waiting::Alone,
            (false, true) => waiting(&Cfg::new(kernel)),
            (false, false) => Waiting::Never,
        };
        let regions = regions::split(module, kernel, self.premises(usage.schedule), &mut frame);
        let copies: Vec<Value> =
            regions.functions.iter().copied().filter(|region| *region != kernel).collect();
        for region in &copies {
            self.run(*region, passes::AFTER_REGIONS)?;
            self.normal_form(*region)?;
        }

        let private_bytes = frame.padded_bytes();
        let (extents, extents_are_exact) = self.extents(usage);
        let planner = Planner {
            isa: job.isa,
            premises: self.premises(usage.schedule),
            extents,
            extents_are_exact,
            fixed_width: self.fixed_width(usage, waiting, private_bytes),
            is_optimised: job.rung == Rung::Full,
            is_large: self.variant.is_large,
            own_vector_bytes,
            private_bytes,
        };
        let plan = self.plan(&planner, &regions.functions)?;
        let work = emit::Kernel {
            function: kernel,
            signature: job.signature,
            isa: job.isa,
            variant: &self.variant,
            schedule: usage.schedule,
            linear: usage.sub_groups,
            owns_buffers: self.variant.disjoint_buffers && !usage.atomics,
            regions: &plan.regions,
            carried: &regions.carried,
            private_bytes,
        };
        let emit::Emitted { run, mut callees, local_bytes } = emit::emit(module, &work);

        let (spread, has_barriers) = (plan.regions[0].spread(), plan.regions.len() > 1);
        let box_bytes = private_bytes.saturating_mul((spread.width * spread.parts).into());
        let code = KernelCode {
            object: Vec::new(),
            assumes: self.variant.clone(),
            schedule: usage.schedule,
            step: if usage.schedule == Schedule::Items { spread } else { spread.one_part() }.step(),
            local_bytes,
            private_bytes_per_thread: if has_barriers {
                0
            } else {
                box_bytes.next_multiple_of(ALIGNMENT as u64)
            },
            private_bytes_per_item: if has_barriers { private_bytes } else { 0 },
            item_cost: summary::item_cost(&plan),
            waits: waiting != Waiting::Never,
            summary: summary::line(&plan, job.isa, own_vector_bytes),
            tallies,
            applied: Default::default(),
            legend: Default::default(),
        };
        let compiled = Compiled { code, remarks: summary::remarks(&plan) };

        let has_loops = plan.regions.iter().any(|region| !region.main().cfg.loops.is_empty());
        let has_scalar_loops = spread.width == 1 && has_loops && job.rung == Rung::Full;

        let name = kernel.name();
        kernel.move_subprogram_to(run);
        let spent = [copies, scalar_functions].concat();
        spent.iter().for_each(|function| function.delete_body());
        spent.into_iter().for_each(Value::delete_function);
        run.set_name(&name);
        module.verify()?;
        callees.push(run);
        Ok((compiled, Written { functions: callees, has_scalar_loops }))
    }

    fn lower_private_memory(
        &self,
        function: Value,
        frame: &mut Frame,
        whole_vectors: bool,
    ) -> Result<(), String> {
        prepare::parameters::copy_structs(function, self.module.layout());
        prepare::drop_hints(function);
        if self.job.rung == Rung::Full {
            prepare::expand_short_copies(function);
        }
        let (before, rung) = (frame.bytes, self.job.rung);
        prepare::private::lower(self.module, function, frame, rung == Rung::Full, whole_vectors)?;
        if frame.bytes > before && rung != Rung::Plain {
            self.run(function, passes::AFTER_PRIVATE)?;
        }
        self.normal_form(function)
    }

    fn fixed_width(
        &self,
        usage: &Usage,
        waiting: Waiting,
        private_bytes: u64,
    ) -> Option<(u32, &'static str)> {
        if usage.sub_groups {
            Some((SUB_GROUP_SIZE, "a vector is one sub-group"))
        } else if self.job.rung != Rung::Full {
            Some((1, "this rung of the ladder does not vectorise"))
        } else if waiting == Waiting::Alone {
            Some((1, "a loop waits on an atomic or volatile value, which could deadlock in a vector"))
        } else {
            (private_bytes > MOST_VECTORISED_PRIVATE_BYTES)
                .then_some((1, "the private variables are too large"))
        }
    }

    fn plan(&self, planner: &Planner, regions: &[Value]) -> Result<Plan, String> {
        let (lanes, reason) = planner.lanes(regions);
        for region in regions.iter().filter(|_| self.job.rung == Rung::Full) {
            self.suit_to_lanes(*region, lanes, planner.premises)?;
        }
        // The emitter gives these an address, which it cannot put into a constant expression.
        self.module
            .globals()
            .into_iter()
            .filter(|at| is_local_variable(*at))
            .for_each(Value::expand_constant_users);
        Ok(planner.plan(regions, lanes, reason))
    }

    fn suit_to_lanes(&self, region: Value, lanes: Spread, premises: Premises) -> Result<(), String> {
        let analyse = || {
            let cfg = Cfg::new(region);
            (Shapes::of_box(&cfg, lanes, premises), cfg)
        };
        let (mut shapes, mut cfg) = analyse();
        if prepare::fission::split_crowded_loops(&cfg, &shapes, self.job.isa) {
            self.run(region, "adce")?;
            self.normal_form(region)?;
            (shapes, cfg) = analyse();
        }
        if lanes.width == 1 {
            return Ok(());
        }
        if prepare::neighbours::mark_row_walks(&cfg, &shapes) {
            self.run(region, passes::UNROLL_MARKED)?;
            self.normal_form(region)?;
            (shapes, cfg) = analyse();
        }
        if prepare::neighbours::join(&cfg, &shapes, self.variant.disjoint_buffers) {
            self.run(region, "adce")?;
            self.normal_form(region)?;
        }
        Ok(())
    }

    pub fn polish(&self, written: &Written) -> Result<(), String> {
        let is_plain = self.job.rung == Rung::Plain;
        for function in &written.functions {
            self.run(
                *function,
                if is_plain { passes::AFTER_PLAIN_EMISSION } else { passes::AFTER_EMISSION },
            )?;
            if written.has_scalar_loops && function.instructions().count() <= MOST_SEARCHED_FOR_LOOPS {
                self.run(*function, passes::VECTORISE_LOOPS)?;
            }
            if function.blocks().any(|block| block.instructions().count() > LONGEST_OPTIMISED_BLOCK) {
                function.add_attribute(Place::Function, "noinline", 0);
                function.add_attribute(Place::Function, "optnone", 0);
            }
            if self.job.isa != Isa::Avx512 {
                masks::carry_as_integers(*function);
            } else if self.job.rung == Rung::Full {
                emit::fuse_logic(*function);
            }
        }
        self.machine.run_passes(self.module, "globaldce")
    }
}
