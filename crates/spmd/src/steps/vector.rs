//! The steps from the scalar function to the one that runs a tile.

use crate::analysis::rounds::instructions_run;
use crate::plan::{Cause, Reason};
use bulkhead_kernel_ir::is_atomic_or_volatile;
use bulkhead_kernel_ir::is_local_variable;
use bulkhead_llvm::{Block, Value};
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::code::{KernelCode, Schedule};
use bulkhead_protocol::tuning::Optimisation::*;
use bulkhead_protocol::tuning::Optimisation::{self, AcrossGroups, ClippedLoops, EvenLoops, InnerVectors};
use bulkhead_protocol::tuning::Optimisations;
use bulkhead_protocol::tuning::Tuning;

use super::{Steps, Usage};
use crate::analysis::cfg::Cfg;
use crate::analysis::shape::Spread;
use crate::analysis::shapes::{Premises, Shapes};
use crate::analysis::waiting::{Waiting, Waits};
use crate::plan::{ONE_SUB_GROUP, Plan, Planner};
use crate::prepare::private::Frame;
use crate::{Compiled, emit, masks, passes, pieces, prepare, regions, summary, verify};

/// With more private memory than this, a vector's rows could not be indexed by an `int`.
const MOST_VECTORISED_PRIVATE_BYTES: u64 = 16 << 20;
/// LLVM's loop analyses are slow, so a function with more instructions than this is spared them.
const MOST_SEARCHED_FOR_LOOPS: usize = 4000;

/// Vector code for so many instructions takes some tens of milliseconds longer to make than a stopgap.
const SLOW_TO_BUILD: usize = 250;
const LONGEST_GROUP_IN_A_LANE: u32 = 256;

/// What the emitter leaves to be polished.
pub struct Written {
    functions: Vec<Value>,
    /// Items run one at a time, and have loops that might fill a vector by themselves.
    has_scalar_loops: bool,
    is_scalar: bool,
}

impl Steps<'_> {
    pub fn vectorise(
        &self,
        usage: &Usage,
        own_vector_bytes: Option<u32>,
    ) -> Result<(Compiled, Written), String> {
        let (module, job, kernel) = (self.module, self.job, self.job.kernel);
        let (options, mut tallies) = (&self.options, Vec::new());
        if usage.atomics {
            options.attempt(Tallies, || {
                tallies = prepare::tallies::split(module, kernel, usage.hidden_atomics);
                !tallies.is_empty()
            });
        }
        if usage.has_lone_items {
            prepare::lone_items::make_variables_private(module, kernel);
        }
        let (scalar_functions, mut frame) = (self.vectorised(), Frame::default());
        for function in &scalar_functions {
            self.lower_private_memory(*function, &mut frame, own_vector_bytes.is_some())?;
        }
        let waits = Waits { options, calls_may_poll: usage.hidden_atomics };
        let (waiting, poll) = match (usage.hidden_atomics, usage.atomics) {
            (true, _) => {
                let callees = scalar_functions.iter().filter(|function| **function != kernel);
                (
                    Waiting::Alone,
                    callees.flat_map(|at| at.instructions()).find(|at| is_atomic_or_volatile(*at)),
                )
            }
            (false, true) => waits.in_function(&Cfg::new(kernel)),
            (false, false) => (Waiting::Never, None),
        };
        let poll = poll.map(Cause::at);
        let is_stopgap = self.is_worth_a_stopgap(usage, scalar_functions.len());
        let regions = regions::split(module, kernel, self.premises(usage.schedule), options, &mut frame);
        let copies: Vec<Value> =
            regions.functions.iter().copied().filter(|region| *region != kernel).collect();
        for region in &copies {
            self.run(*region, passes::AFTER_REGIONS)?;
            self.normal_form(*region)?;
        }

        let takes_turns = usage.sub_groups && waiting == Waiting::Alone;
        for region in regions.functions.iter().filter(|_| takes_turns) {
            self.take_turns(*region, waits)?;
        }

        let private_bytes = frame.padded_bytes();
        let (extents, extents_are_exact) = self.extents(usage);
        let planner = Planner {
            options,
            premises: Premises {
                small_frames: private_bytes <= MOST_VECTORISED_PRIVATE_BYTES,
                ..self.premises(usage.schedule)
            },
            extents,
            extents_are_exact,
            sub_group_size: usage.sub_groups.then_some(job.sub_group_size),
            fixed_width: self
                .fixed_width(usage, (waiting, poll), private_bytes)
                .or(is_stopgap.then(|| (1, "this code serves only until better is ready".into()))),
            is_large: self.variant.is_large,
            is_rival: job.variant.is_rival,
            own_vector_bytes,
            private_bytes,
        };
        let across = self.across_groups(&planner, usage, scalar_functions.len());
        let schedule = if across.is_some() { Schedule::AcrossGroups } else { usage.schedule };
        let plan = self.plan(&across.unwrap_or(planner), &regions.functions, takes_turns)?;
        let work = emit::Kernel {
            function: kernel,
            signature: job.signature,
            options,
            variant: &self.variant,
            schedule,
            linear: self.is_linear(usage),
            has_atomics: usage.atomics,
            regions: &plan.regions,
            carried: &regions.carried,
            may_lose_items: regions.may_lose_items,
            private_bytes,
        };
        let emit::Emitted { run, mut callees, forms, local_bytes } = emit::emit(module, &work)?;

        let (spread, has_barriers) = (plan.regions[0].spread(), plan.regions.len() > 1);
        let box_bytes = private_bytes.saturating_mul((spread.width * spread.parts).into());
        let code = KernelCode {
            object: Vec::new(),
            assumes: self.variant.clone(),
            schedule,
            step: if schedule == Schedule::Groups { spread.one_part() } else { spread }.step(),
            local_bytes,
            private_bytes_per_thread: if has_barriers {
                0
            } else {
                box_bytes.next_multiple_of(ALIGNMENT as u64)
            },
            private_bytes_per_item: if has_barriers { private_bytes } else { 0 },
            item_cost: summary::item_cost(&plan),
            waits: waiting != Waiting::Never,
            summary: summary::line(&plan, &forms, options.target, own_vector_bytes)
                + if is_stopgap { ", stopgap" } else { "" },
            tallies,
            is_stopgap,
            uses_textures: false,
            has_rival: plan.reason.is_doubtful && waiting == Waiting::Never && schedule == usage.schedule,
            applied: Default::default(),
            legend: Default::default(),
        };
        let compiled = Compiled { code, remarks: summary::remarks(&plan, &forms, &regions.passages) };

        let has_loops = plan.regions.iter().any(|region| !region.main().cfg.loops.is_empty());
        let is_scalar = spread.width == 1 && !is_stopgap;
        let has_scalar_loops = is_scalar && has_loops;

        let name = kernel.name();
        kernel.move_subprogram_to(run);
        let spent = [copies, scalar_functions].concat();
        spent.iter().for_each(|function| function.delete_body());
        spent.into_iter().for_each(Value::delete_function);
        run.set_name(&name);
        verify::emitted(module)?;
        callees.push(run);
        Ok((compiled, Written { functions: callees, has_scalar_loops, is_scalar }))
    }

    /// Whether the kernel takes long to build, and is sure not to run for long even as slow code.
    fn is_worth_a_stopgap(&self, usage: &Usage, functions: usize) -> bool {
        let (kernel, tuning) = (self.job.kernel, self.options.tuning);
        let is_wanted =
            self.job.variant.is_urgent && tuning == Tuning::default() && functions == 1 && !usage.sub_groups;
        let size = kernel.instructions().count();
        is_wanted
            && size >= SLOW_TO_BUILD
            && instructions_run(&Cfg::new(kernel)).is_some_and(|run| run <= 2 * size)
    }

    /// `across-groups` for larger groups has the condition that their items share nothing and wait for nobody.
    fn across_groups<'p>(
        &self,
        planner: &Planner<'p>,
        usage: &Usage,
        functions: usize,
    ) -> Option<Planner<'p>> {
        let (size, groups) = (self.variant.local_size?, self.job.variant.groups?);
        // The ids of idle lanes past the last group still have to fit an `int`.
        let holds = usage.has_independent_items
            && functions == 1
            && self.variant.narrow_ids
            && size.iter().all(|length| *length <= LONGEST_GROUP_IN_A_LANE)
            && groups != [1; 3]
            && self.options.allows(AcrossGroups);
        let across = holds.then(|| planner.across_groups(self.job.kernel, size, groups))?;
        across.inspect(|_| self.options.note(AcrossGroups))
    }

    fn lower_private_memory(
        &self,
        function: Value,
        frame: &mut Frame,
        whole_vectors: bool,
    ) -> Result<(), String> {
        bulkhead_kernel_ir::parameters::copy_structs(function, self.module.layout());
        prepare::drop_hints(function);
        self.options.attempt(ShortCopies, || prepare::expand_short_copies(function));
        let before = frame.bytes;
        prepare::private::lower(self.module, function, frame, &self.options, whole_vectors)?;
        if frame.bytes > before && self.options.allows(Simplify) {
            self.optimise_with(function, passes::AFTER_PRIVATE)?;
        }
        self.normal_form(function)
    }

    fn take_turns(&self, region: Value, waits: Waits) -> Result<(), String> {
        let cfg = Cfg::new(region);
        let waiting = cfg.loops.iter().filter(|around| waits.in_loop(&cfg, around).is_some());
        let headers: Vec<Block> = waiting.map(|around| cfg.blocks[around.header]).collect();
        if headers.is_empty() {
            return Ok(());
        }
        prepare::turns::split_at_meetings(region);
        self.run(region, "reg2mem")?;
        prepare::turns::dispatch(self.module, region, &headers);
        self.run(region, "mem2reg")?;
        self.normal_form(region)
    }

    fn fixed_width(
        &self,
        usage: &Usage,
        (waiting, poll): (Waiting, Option<Cause>),
        private_bytes: u64,
    ) -> Option<(u32, Reason)> {
        let reason = if !self.options.allows(Vectorise) {
            "vectorising is switched off, or this rung of the ladder does without it".into()
        } else if waiting == Waiting::Alone {
            Reason {
                text: "a loop waits on an atomic or volatile value, which could deadlock in a vector",
                cause: poll,
                is_doubtful: false,
            }
        } else if private_bytes > MOST_VECTORISED_PRIVATE_BYTES {
            "the private variables are too large".into()
        } else {
            return None;
        };
        Some(if usage.sub_groups { (self.job.sub_group_size, ONE_SUB_GROUP.into()) } else { (1, reason) })
    }

    fn plan(&self, planner: &Planner, regions: &[Value], takes_turns: bool) -> Result<Plan, String> {
        for region in regions.iter().filter(|_| planner.fixed_width.is_none()) {
            self.align_loops(*region, planner.premises)?;
        }
        let (lanes, reason) = planner.lanes(regions);
        // LLVM's passes know nothing of turns, and would reshape the loop that deals them out.
        for region in regions.iter().filter(|_| !takes_turns) {
            self.suit_to_lanes(*region, lanes, planner.premises)?;
        }
        // The emitter gives these an address, which it cannot put into a constant expression.
        self.module
            .globals()
            .into_iter()
            .filter(|at| is_local_variable(*at))
            .for_each(Value::expand_constant_users);
        let plan = planner.plan(regions, lanes, reason);
        for region in &plan.regions {
            verify::normal_form(&region.complete().cfg)?;
            region.whole.iter().chain(&region.edge).try_for_each(verify::version)?;
        }
        Ok(plan)
    }

    fn align_loops(&self, region: Value, premises: Premises) -> Result<(), String> {
        let cfg = Cfg::new(region);
        let along = |dimension| Shapes::of_box(&cfg, Spread::single(8, dimension), premises);
        let align = || !cfg.loops.is_empty() && prepare::clipped::align(self.module, &cfg, along);
        if self.options.attempt(ClippedLoops, align) {
            self.normal_form(region)?;
        }
        let cfg = Cfg::new(region);
        let shapes = || Shapes::of_group(&cfg, premises, Default::default());
        if self.options.attempt(EvenLoops, || {
            !cfg.loops.is_empty() && prepare::even_loops::count_rounds(&cfg, &shapes())
        }) {
            self.normal_form(region)?;
        }
        Ok(())
    }

    fn suit_to_lanes(&self, region: Value, lanes: Spread, premises: Premises) -> Result<(), String> {
        let analyse = || {
            let cfg = Cfg::new(region);
            (Shapes::of_box(&cfg, lanes, premises), cfg)
        };
        let (options, (mut shapes, mut cfg)) = (&self.options, analyse());
        if options.attempt(Fission, || prepare::fission::split_crowded_loops(&cfg, &shapes, options.target)) {
            self.run(region, "adce")?;
            self.normal_form(region)?;
            (shapes, cfg) = analyse();
        }
        if lanes.width == 1 {
            return Ok(());
        }
        if options.attempt(RowWalks, || prepare::neighbours::mark_row_walks(&cfg, &shapes)) {
            self.run(region, passes::UNROLL_MARKED)?;
            self.normal_form(region)?;
            (shapes, cfg) = analyse();
        }
        if options.attempt(JoinNeighbours, || prepare::neighbours::join(&cfg, &shapes)) {
            self.run(region, "adce")?;
            self.normal_form(region)?;
        }
        Ok(())
    }

    /// Returns the optimisations that the code has got in all steps.
    pub fn polish(&self, written: &Written) -> Result<Optimisations, String> {
        let options = &self.options;
        let mut functions = written.functions.clone();
        for &function in &written.functions {
            // Most of what the emitter writes is never used.
            self.run(function, "adce")?;
            if pieces::FOR_LONG_BLOCKS.is_mostly_one_long_block(function) {
                functions.extend(pieces::FOR_LONG_BLOCKS.cut(function));
            } else if pieces::FOR_MACHINE_CODE.is_exceeded_by(function) {
                functions.extend(pieces::FOR_MACHINE_CODE.cut(function));
            }
        }
        let is_whole = functions.len() == written.functions.len();
        for function in functions {
            let tidy =
                if options.allows(Simplify) { passes::AFTER_EMISSION } else { passes::AFTER_PLAIN_EMISSION };
            self.run(function, tidy)?;
            if written.has_scalar_loops && is_whole {
                self.vectorise_within_item(function, InnerLoops, passes::VECTORISE_LOOPS)?;
            }
            if written.is_scalar && is_whole {
                self.vectorise_within_item(function, InnerVectors, passes::JOIN_COMPONENTS)?;
            }
            if !options.target.has_predication() {
                options.attempt(IntegerMasks, || masks::carry_as_integers(function));
            }
            options.attempt(TernaryLogic, || emit::fuse_logic(function, options.target));
        }
        self.machine.run_passes(self.module, "globaldce")?;
        Ok(options.applied())
    }

    /// `inner-loops` and `inner-vectors` are LLVM's vectorisers, which prove or test their own conditions.
    fn vectorise_within_item(&self, function: Value, name: Optimisation, passes: &str) -> Result<(), String> {
        let vectors = || function.instructions().filter(|at| at.accessed_type().is_vector()).count();
        if self.options.allows(name) && function.instructions().count() <= MOST_SEARCHED_FOR_LOOPS {
            let before = vectors();
            self.run(function, passes)?;
            self.options.attempt(name, || vectors() > before);
        }
        Ok(())
    }
}
