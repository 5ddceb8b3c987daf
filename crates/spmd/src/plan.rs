//! Chooses how work-items are laid out in lanes and parts, and which versions of a region are needed.

use bulkhead_llvm::{Opcode::*, Value};
use bulkhead_protocol::code::Isa;

use crate::analysis::bounds::{self, Bound};
use crate::analysis::cfg::Cfg;
use crate::analysis::guards::{self, Guards};
use crate::analysis::shape::Spread;
use crate::analysis::shapes::{Premises, Shapes};
use crate::intrinsics::Intrinsic;
use crate::regions::NEXT_REGION_SLOT;
use crate::{cost, parts};

/// By how much one work-item at a time has to look better before vectors are given up.
const SCALAR_MARGIN: f64 = 1.3;
/// The instructions that all the copies of a region may have together.
const COPY_BUDGET: usize = 1600;
/// Past these, generating vector code takes a good part of a build's time limit.
const MOST_BLOCKS: usize = 4000;
const MOST_INSTRUCTIONS: usize = 40_000;
/// The private memory of a box should stay in the first-level cache.
const PRIVATE_BUDGET: u64 = 16 << 10;

pub struct Version {
    pub cfg: Cfg,
    pub shapes: Shapes,
}

/// At least one of the two versions is present.
pub struct RegionPlan {
    /// For a box that lies wholly in the range and passes the guards.
    pub whole: Option<Version>,
    /// For one part at a time, under a mask.
    pub edge: Option<Version>,
    /// What `whole` takes for granted, with the analysis of the code that tests it.
    pub guards: Option<(Guards, Version)>,
    /// Where the loops over items may end early.
    pub bounds: Vec<Vec<Bound>>,
    /// The regions that may come next.
    pub successors: Vec<usize>,
}

impl RegionPlan {
    pub fn main(&self) -> &Version {
        self.whole.as_ref().or(self.edge.as_ref()).expect("a region has a version")
    }

    pub fn spread(&self) -> Spread {
        self.main().shapes.spread
    }
}

pub struct Plan {
    pub regions: Vec<RegionPlan>,
    /// Why the width is what it is.
    pub reason: &'static str,
}

pub struct Planner {
    pub isa: Isa,
    pub premises: Premises,
    /// How many items there are in each dimension, or at least are expected.
    pub extents: [u32; 3],
    pub extents_are_exact: bool,
    /// The width and the reason for it, if there is no choice.
    pub fixed_width: Option<(u32, &'static str)>,
    /// This is the ladder's top rung.
    pub is_optimised: bool,
    /// The launch has work enough to repay bigger code.
    pub is_large: bool,
    /// The size of the kernel's own vectors, if they are kept whole.
    pub own_vector_bytes: Option<u32>,
    pub private_bytes: u64,
}

impl Planner {
    /// The width and dimension of the lanes, and why.
    pub fn lanes(&self, functions: &[Value]) -> (Spread, &'static str) {
        if let Some((width, reason)) = self.fixed_width {
            return (Spread::single(width, 0), reason);
        }
        let graphs: Vec<Cfg> = functions.iter().map(|region| Cfg::new(*region)).collect();
        if graphs
            .iter()
            .any(|cfg| cfg.blocks.len() > MOST_BLOCKS || cfg.instructions().count() > MOST_INSTRUCTIONS)
        {
            return (Spread::single(1, 0), "vector code for so big a kernel would take too long to build");
        }
        let lanes = self.choose_lanes(&graphs);
        (lanes, self.reason_for(lanes))
    }

    pub fn plan(&self, functions: &[Value], lanes: Spread, reason: &'static str) -> Plan {
        Plan { regions: functions.iter().map(|region| self.plan_region(*region, lanes)).collect(), reason }
    }

    fn full_width(&self) -> u32 {
        (self.isa.vector_bytes() / self.own_vector_bytes.unwrap_or(4)).max(1)
    }

    fn reason_for(&self, lanes: Spread) -> &'static str {
        if lanes.width == self.full_width() && self.own_vector_bytes.is_some() {
            "the kernel's own vectors are kept whole, and fill a register at this width"
        } else if lanes.width == self.full_width() {
            "this width fills a register"
        } else if lanes.width >= self.extents[lanes.lane_dimension] {
            "the work-group or range is too short to fill a register"
        } else {
            "gathers, scatters or uneven loops would make a greater width slower"
        }
    }

    fn analyse(&self, cfg: Cfg, spread: Spread) -> Version {
        Version { shapes: Shapes::of_box(&cfg, spread, self.premises), cfg }
    }

    fn cost(&self, cfg: &Cfg, spread: Spread) -> f64 {
        cost::per_item(cfg, &Shapes::of_box(cfg, spread, self.premises), self.isa)
    }

    fn choose_lanes(&self, graphs: &[Cfg]) -> Spread {
        let register = self.full_width();
        let mut best = (f64::INFINITY, Spread::single(1, 0));
        let mut consider = |spread: Spread, handicap: f64| {
            let extent = self.extents[spread.lane_dimension];
            let filled = f64::from(extent) / f64::from(extent.next_multiple_of(spread.width));
            let cost = graphs.iter().map(|cfg| self.cost(cfg, spread)).sum::<f64>() * handicap / filled;
            if cost < best.0 {
                best = (cost, spread);
            }
        };
        for dimension in (0..3).filter(|dimension| self.extents[*dimension] > 1 && register > 1) {
            let width = register.min(self.extents[dimension].next_power_of_two());
            consider(Spread::single(width, dimension), if dimension == 0 { 1.0 } else { 1.2 });
            if width > 8 {
                consider(Spread::single(width / 2, dimension), 1.3);
            }
        }
        consider(Spread::single(1, 0), SCALAR_MARGIN);
        best.1
    }

    fn plan_region(&self, function: Value, lanes: Spread) -> RegionPlan {
        let cfg = Cfg::new(function);
        let successors = successors(&cfg);
        let size = cfg.instructions().count();
        let bounds = if self.is_optimised { bounds::find(&cfg) } else { Vec::new() };
        let single = self.analyse(cfg, lanes);
        let (spread, guards) = self.choose_parts(function, &single, size);
        let fits = self.extents_are_exact
            && self.extents.iter().zip(spread.step()).all(|(extent, step)| extent % step == 0);
        let mut plan = RegionPlan { whole: None, edge: None, guards: None, bounds, successors };
        if spread.parts > 1 {
            plan.whole = Some(self.analyse(Cfg::assuming(function, &guards.taken), spread));
            plan.edge = (!fits || !guards.taken.is_empty()).then_some(single);
            plan.guards =
                (!guards.taken.is_empty()).then(|| (guards, self.analyse(Cfg::new(function), spread)));
        } else if fits || spread.width == 1 {
            plan.whole = Some(single);
        } else {
            // Masks cost little on AVX-512, and a second copy of a big region costs build time.
            let is_worth_a_copy = size <= if self.isa == Isa::Avx512 { 0 } else { COPY_BUDGET / 4 };
            let may_be_whole =
                self.extents[lanes.lane_dimension] >= lanes.width && self.fixed_width.is_none();
            plan.whole = (is_worth_a_copy && may_be_whole).then(|| self.analyse(Cfg::new(function), spread));
            plan.edge = Some(single);
        }
        plan
    }

    /// Several vectors go through a loop together, to hide the latency of its chains and to share its loads.
    fn choose_parts(&self, function: Value, single: &Version, size: usize) -> (Spread, Guards) {
        let lanes = single.shapes.spread;
        let must_save_work = parts::must_save_work(&single.cfg, &single.shapes);
        let to_beat = if must_save_work {
            0.85 * cost::per_item(&single.cfg, &single.shapes, self.isa)
        } else {
            f64::INFINITY
        };
        let mut best = (to_beat, lanes, Guards::default());
        let most = self.most_parts(single, size);
        let crowds_the_cache = most > 1 && parts::crowds_the_cache(&single.cfg, &single.shapes);
        for part_dimension in (0..3).filter(|_| most > 1) {
            let room = self.extents[part_dimension]
                / if part_dimension == lanes.lane_dimension { lanes.width } else { 1 };
            if room < 2 || crowds_the_cache && part_dimension == lanes.lane_dimension {
                continue;
            }
            let spread = Spread { parts: most.min(1 << room.ilog2()), part_dimension, ..lanes };
            let guards = guards::find(&single.cfg, &Shapes::of_box(&single.cfg, spread, self.premises));
            let cfg = Cfg::assuming(function, &guards.taken);
            let shapes = Shapes::of_box(&cfg, spread, self.premises);
            // Scalar items that go different ways are better left to the branch predictor.
            let needs_masks = lanes.width == 1
                && self.own_vector_bytes.is_none()
                && shapes.control.divergent_loop.contains(&true);
            let cost = cost::per_item(&cfg, &shapes, self.isa)
                * if must_save_work { 1.0 } else { 1.0 + 1.0 / f64::from(spread.parts) };
            if cost < best.0 && !needs_masks {
                best = (cost, spread, guards);
            }
        }
        (best.1, best.2)
    }

    fn most_parts(&self, single: &Version, size: usize) -> u32 {
        let (cfg, shapes) = (&single.cfg, &single.shapes);
        let is_scalar = shapes.spread.width == 1 && self.own_vector_bytes.is_none();
        let is_too_slight = cfg.loops.is_empty() && (!self.is_large || is_scalar);
        if self.fixed_width.is_some() || is_too_slight || parts::is_held_up_by_atomics(cfg) {
            return 1;
        }
        let registers = if self.isa == Isa::Avx512 { 16.0 } else { 8.0 };
        let is_worth_more = size <= 2 * COPY_BUDGET && parts::loops_around_one_chain(cfg, shapes);
        let limits = [
            if parts::gathers_in_a_loop(cfg, shapes) || cfg.loops.is_empty() && size > 128 { 2 } else { 4 },
            (registers / parts::carried_registers(cfg, shapes, self.isa)) as u64,
            (COPY_BUDGET / size).max(if is_worth_more { 2 } else { 1 }) as u64,
            PRIVATE_BUDGET / (self.private_bytes * u64::from(shapes.spread.width)).max(1),
        ];
        1 << limits.into_iter().min().unwrap_or(1).max(1).ilog2()
    }
}

fn successors(cfg: &Cfg) -> Vec<usize> {
    let names_next = |store: &Value| {
        let address = store.operand(1);
        Intrinsic::of_call(address) == Some(Intrinsic::Carried)
            && address.operand(0).as_uint() == Some(NEXT_REGION_SLOT as u64)
    };
    let stores = cfg.instructions().filter(|at| at.is(LLVMStore)).filter(names_next);
    let mut successors: Vec<usize> =
        stores.filter_map(|store| Some(store.operand(0).as_uint()? as usize)).collect();
    successors.sort_unstable();
    successors.dedup();
    successors
}
