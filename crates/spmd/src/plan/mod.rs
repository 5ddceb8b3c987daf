//! Chooses how work-items are laid out in lanes and parts, and which versions of a region are needed.
//!
//! `vectorise` and `parts` interleave work-items, which the specification allows between barriers. Their one condition
//! is that no item waits for another ([`crate::analysis::waiting`]). All else here only weighs speed.

pub mod cost;
pub mod lowering;
mod parts;

use std::ops::Range;

use crate::analysis::access::{Access, classify};
use bulkhead_kernel_ir::intrinsics::Intrinsic;
use bulkhead_llvm::Opcode::LLVMLoad;
use bulkhead_llvm::{Opcode::*, Value};
use bulkhead_protocol::code::LONG_EXTENT;
use bulkhead_protocol::tuning::Optimisation::{self, Bounds, Parts, Vectorise};
use rustc_hash::FxHashSet;

use self::lowering::Lowerings;
use crate::analysis::bounds::{self, Bound};
use crate::analysis::cfg::Cfg;
use crate::analysis::guards::{self, Guards};
use crate::analysis::shape::Spread;
use crate::analysis::shapes::{Premises, Shapes};
use crate::options::Options;
use crate::regions::NEXT_REGION_SLOT;

/// By how much one work-item at a time has to look better before vectors are given up.
const SCALAR_MARGIN: f64 = 1.3;
/// In larger groups most items have nothing to do between two barriers, and a vector gets past them sooner.
const CROWD: f64 = 2048.0;
/// The handicaps of lanes along `y` or `z`, which cross the rows of memory, and of half-filled registers.
const CROSSWISE_MARGIN: f64 = 1.2;
const HALF_WIDTH_MARGIN: f64 = 1.3;
/// The application laid out its groups for its own data, which the model does not see.
const ACROSS_GROUPS_MARGIN: f64 = 1.25;
/// By how much the model may be wrong about code whose speed depends on its data.
const DOUBT: f64 = 4.0;
/// The share of the work that may be left, where parts are there only to save some.
const PARTS_MARGIN: f64 = 0.85;
/// The instructions that all the copies of a region may have together.
const COPY_BUDGET: usize = 1600;
/// Past these, generating vector code takes a good part of a build's time limit.
const MOST_BLOCKS: usize = 4000;
const MOST_INSTRUCTIONS: usize = 40_000;
/// So many operations, unless they are one chain, hide each other's latency at any width.
const LONG_FORMULA: usize = 3000;
/// So many words fill a line of the cache.
const BLOCK_SIDE: u32 = 16;
/// The private memory of a box should stay in the first-level cache.
const PRIVATE_BUDGET: u64 = 16 << 10;

pub const ONE_SUB_GROUP: &str = "a vector is one sub-group";

pub struct Version {
    pub cfg: Cfg,
    pub shapes: Shapes,
    pub lowerings: Lowerings,
}

impl Version {
    /// `starts_full` says that all lanes are active on entry.
    pub fn new(cfg: Cfg, shapes: Shapes, options: &Options, starts_full: bool) -> Self {
        Self { lowerings: Lowerings::choose(&cfg, &shapes, options, starts_full), cfg, shapes }
    }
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
    /// The items along `x` and `y` that run before the next such block, if not whole rows.
    pub block: Option<[u32; 2]>,
    /// The regions that may come next.
    pub successors: Vec<usize>,
    /// The slots of the values, kept once for the group, that it reads.
    pub carried_in: Vec<usize>,
}

impl RegionPlan {
    pub fn main(&self) -> &Version {
        self.whole.as_ref().or(self.edge.as_ref()).expect("a region has a version")
    }

    /// A version that has every block of the region.
    pub fn complete(&self) -> &Version {
        self.guards.as_ref().map_or(self.main(), |(_, version)| version)
    }

    pub fn spread(&self) -> Spread {
        self.main().shapes.spread
    }
}

pub struct Plan {
    pub regions: Vec<RegionPlan>,
    pub reason: Reason,
}

/// Why the width is what it is.
#[derive(Clone)]
pub struct Reason {
    pub text: &'static str,
    /// What forced a width of 1.
    pub cause: Option<Cause>,
    /// One item at a time and a vector are too close to call.
    pub is_doubtful: bool,
}

impl From<&'static str> for Reason {
    fn from(text: &'static str) -> Self {
        Self { text, cause: None, is_doubtful: false }
    }
}

/// A place in the source, which outlives its instruction.
#[derive(Clone)]
pub struct Cause {
    pub file: String,
    pub line: u32,
}

impl Cause {
    pub fn at(instruction: Value) -> Self {
        Self { file: instruction.file(), line: instruction.line() }
    }
}

#[derive(Clone)]
pub struct Planner<'a> {
    pub options: &'a Options,
    pub premises: Premises,
    /// How many items there are in each dimension, or at least are expected.
    pub extents: [u32; 3],
    pub extents_are_exact: bool,
    /// If items vote or shuffle, a vector holds whole sub-groups of this size, along `x`.
    pub sub_group_size: Option<u32>,
    /// The width and the reason for it, if there is no choice.
    pub fixed_width: Option<(u32, Reason)>,
    /// The launch has work enough to repay bigger code.
    pub is_large: bool,
    /// Where the model is in doubt, it takes its second choice.
    pub is_rival: bool,
    /// The size of the kernel's own vectors, if they are kept whole.
    pub own_vector_bytes: Option<u32>,
    pub private_bytes: u64,
}

impl Planner<'_> {
    /// The planner for lanes that are groups, if that is the better way. The caller sees to the condition.
    pub fn across_groups(&self, kernel: Value, local_size: [u32; 3], groups: [u32; 3]) -> Option<Self> {
        let premises = Premises { across_groups: Some(local_size), ..self.premises };
        let across = Self { premises, extents: groups, extents_are_exact: false, ..self.clone() };
        let graphs = [Cfg::new(kernel)];
        let is_open =
            self.fixed_width.is_none() && self.options.tuning.width.is_none() && !is_too_big(&graphs);
        let is_better = || {
            let [(cost, lanes), _] = across.choose_lanes(&graphs);
            lanes.width > 1 && cost * ACROSS_GROUPS_MARGIN < self.choose_lanes(&graphs)[0].0
        };
        (is_open && is_better()).then_some(across)
    }

    /// The width and dimension of the lanes, and why.
    pub fn lanes(&self, functions: &[Value]) -> (Spread, Reason) {
        if let Some((width, reason)) = self.fixed_width.clone() {
            return (Spread::single(width, 0), reason);
        }
        let least = self.sub_group_size.unwrap_or(1);
        if let Some(width) = self.options.tuning.width.map(|width| width.max(least)) {
            let longest =
                self.lane_dimensions().rev().max_by_key(|dimension| self.extents[*dimension].min(width));
            return (
                Spread::single(width, longest.unwrap_or(0)),
                "BULKHEAD_WIDTH asks for this width".into(),
            );
        }
        let graphs: Vec<Cfg> = functions.iter().map(|region| Cfg::new(*region)).collect();
        if is_too_big(&graphs) {
            return (
                Spread::single(least, 0),
                "vector code for so big a kernel would take too long to build".into(),
            );
        }
        let [best, second] = self.choose_lanes(&graphs);
        let is_doubtful = second.0 < DOUBT * best.0 && self.depends_on_data(&graphs, [best.1, second.1]);
        if is_doubtful && self.is_rival {
            return (second.1, "this width is tried because the cost model cannot know the data".into());
        }
        let lanes = best.1;
        let is_by_cost = lanes.width == 1 && self.full_width() > 1 && self.extents[0] > 1;
        let cause = is_by_cost.then(|| self.dearest_in_a_vector(&graphs)).flatten().map(Cause::at);
        (lanes, Reason { text: self.reason_for(lanes, &graphs), cause, is_doubtful })
    }

    /// How well lanes stay together, and a processor predicts branches, shows only when the code runs.
    fn depends_on_data(&self, graphs: &[Cfg], plans: [Spread; 2]) -> bool {
        let vector = if plans[0].width > 1 { plans[0] } else { plans[1] };
        graphs.iter().any(|cfg| {
            let shapes = Shapes::of_box(cfg, vector, self.premises);
            let is_scattered = |at: Value| {
                (at.is(LLVMLoad) || at.is(LLVMStore)) && matches!(classify(at, &shapes), Access::Scattered)
            };
            shapes.control.divergent_loop.contains(&true) || cfg.instructions().any(is_scattered)
        })
    }

    fn dearest_in_a_vector(&self, graphs: &[Cfg]) -> Option<Value> {
        let spread = Spread::single(self.full_width(), 0);
        let each = graphs
            .iter()
            .flat_map(|cfg| cost::shares(cfg, &Shapes::of_box(cfg, spread, self.premises), self.options));
        each.filter(|(at, _)| at.line() > 0).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
    }

    pub fn plan(&self, functions: &[Value], lanes: Spread, reason: Reason) -> Plan {
        if lanes.width > 1 && self.fixed_width.is_none() {
            self.options.note(Vectorise);
        }
        Plan { regions: functions.iter().map(|region| self.plan_region(*region, lanes)).collect(), reason }
    }

    fn lane_dimensions(&self) -> Range<usize> {
        0..if self.sub_group_size.is_some() { 1 } else { 3 }
    }

    fn full_width(&self) -> u32 {
        (self.options.target.vector_bytes() / self.own_vector_bytes.unwrap_or(4)).max(1)
    }

    fn reason_for(&self, lanes: Spread, graphs: &[Cfg]) -> &'static str {
        if Some(lanes.width) == self.sub_group_size {
            ONE_SUB_GROUP
        } else if lanes.width == self.full_width() && self.own_vector_bytes.is_some() {
            "the kernel's own vectors are kept whole, and fill a register at this width"
        } else if lanes.width > self.full_width() {
            "most values are bytes or shorts, so more of them fit a register"
        } else if lanes.width == self.full_width() {
            "this width fills a register"
        } else if 2 * lanes.width == self.full_width() && is_long_and_of_doubles(graphs) {
            "this width fills a register with doubles"
        } else if lanes.width >= self.extents[lanes.lane_dimension] {
            "the work-group or range is too short to fill a register"
        } else {
            "gathers, scatters or uneven loops would make a greater width slower"
        }
    }

    fn analyse(&self, cfg: Cfg, spread: Spread) -> Version {
        let shapes = Shapes::of_box(&cfg, spread, self.premises);
        Version::new(cfg, shapes, self.options, true)
    }

    fn cost(&self, cfg: &Cfg, spread: Spread) -> f64 {
        cost::per_item(cfg, &Shapes::of_box(cfg, spread, self.premises), self.options)
    }

    /// The best vector and one item at a time, the better first, each with the cost of one item.
    fn choose_lanes(&self, graphs: &[Cfg]) -> [(f64, Spread); 2] {
        let register = self.full_width();
        // Two registers for each value gain nothing in long code, and double its spills and its time to build.
        let register = if is_long_and_of_doubles(graphs) && self.own_vector_bytes.is_none() {
            register / 2
        } else {
            register
        };
        let mut best = (f64::INFINITY, Spread::single(1, 0));
        let mut consider = |spread: Spread, handicap: f64| {
            let extent = self.extents[spread.lane_dimension];
            let filled = f64::from(extent) / f64::from(extent.next_multiple_of(spread.width));
            let cost = graphs.iter().map(|cfg| self.cost(cfg, spread)).sum::<f64>() * handicap / filled;
            if cost < best.0 {
                best = (cost, spread);
            }
        };
        if let Some(size) = self.sub_group_size {
            consider(Spread::single(size, 0), if size < register { HALF_WIDTH_MARGIN } else { 1.0 });
            consider(Spread::single(size.max(register), 0), 1.0);
            return [best, (f64::INFINITY, best.1)];
        }
        for dimension in (0..3).filter(|dimension| self.extents[*dimension] > 1 && register > 1) {
            let width = register.min(self.extents[dimension].next_power_of_two());
            consider(Spread::single(width, dimension), if dimension == 0 { 1.0 } else { CROSSWISE_MARGIN });
            if width == 8
                && self.extents[dimension] >= 16
                && self.own_vector_bytes.is_none()
                && is_mostly_narrow(graphs)
            {
                consider(Spread::single(16, dimension), if dimension == 0 { 1.0 } else { CROSSWISE_MARGIN });
            } else if width > 8 {
                consider(Spread::single(width / 2, dimension), HALF_WIDTH_MARGIN);
            }
        }
        let one = Spread::single(1, 0);
        let items = if graphs.len() > 1 { self.extents.iter().product() } else { 0 };
        let margin = SCALAR_MARGIN * (1.0 + f64::from(items) / CROWD);
        let scalar = (margin * graphs.iter().map(|cfg| self.cost(cfg, one)).sum::<f64>(), one);
        if scalar.0 < best.0 { [scalar, best] } else { [best, scalar] }
    }

    fn plan_region(&self, function: Value, lanes: Spread) -> RegionPlan {
        let cfg = Cfg::new(function);
        let (successors, carried_in) = (successors(&cfg), carried_in(&cfg));
        let size = cfg.instructions().count();
        let bounds = Some(bounds::find(&cfg)).filter(|found| {
            !found.is_empty() && self.premises.across_groups.is_none() && self.options.applies(Bounds)
        });
        let shapes = Shapes::of_box(&cfg, lanes, self.premises);
        let (spread, guards) = self.choose_parts(function, &cfg, &shapes, size);
        let block = self.block(&cfg, spread);
        let single = |starts_full| Version::new(cfg, shapes, self.options, starts_full);
        let fits = self.extents_are_exact
            && self.extents.iter().zip(spread.step()).all(|(extent, step)| extent % step == 0);
        let mut plan = RegionPlan {
            whole: None,
            edge: None,
            guards: None,
            bounds: bounds.unwrap_or_default(),
            block,
            successors,
            carried_in,
        };
        if spread.parts > 1 {
            self.options.note(Parts);
            plan.whole = Some(self.analyse(Cfg::assuming(function, &guards.taken), spread));
            plan.edge = (!fits || !guards.taken.is_empty()).then(|| single(fits));
            if !guards.taken.is_empty() {
                self.options.note(Optimisation::Guards);
                plan.guards = Some((guards, self.analyse(Cfg::new(function), spread)));
            }
        } else if fits || spread.width == 1 {
            plan.whole = Some(single(true));
        } else {
            // With predication masks cost little, and a second copy of a big region costs build time.
            let is_worth_a_copy = !self.options.target.has_predication() && size <= COPY_BUDGET / 4;
            let may_be_whole =
                self.extents[lanes.lane_dimension] >= lanes.width && self.fixed_width.is_none();
            plan.whole = (is_worth_a_copy && may_be_whole).then(|| self.analyse(Cfg::new(function), spread));
            plan.edge = Some(single(false));
        }
        plan
    }

    /// `blocks`, which has no condition: in `b[y * n + x] = a[x * n + y]`, a row of items touches a line of `a` for each,
    /// and the next rows need the same lines.
    fn block(&self, cfg: &Cfg, spread: Spread) -> Option<[u32; 2]> {
        if self.extents_are_exact
            || self.fixed_width.is_some()
            || self.extents[..2] != [LONG_EXTENT; 2]
            || spread.lane_dimension == 2
        {
            return None;
        }
        let along = |dimension| Shapes::of_box(cfg, Spread::single(8, dimension), self.premises);
        let (rows, columns) = (along(spread.lane_dimension), along(1 - spread.lane_dimension));
        let is_crosswise = |at: Value| {
            (at.is(LLVMLoad) || at.is(LLVMStore))
                && matches!(
                    (classify(at, &rows), classify(at, &columns)),
                    (Access::Scattered, Access::Window(_))
                )
        };
        let mut once = (0..cfg.blocks.len()).filter(|block| cfg.depth(*block) == 0);
        let has_one = once.any(|block| cfg.blocks[block].instructions().any(is_crosswise));
        let side = |dimension: usize| BLOCK_SIDE.max(spread.step()[dimension]);
        (has_one && self.options.applies(Optimisation::Blocks)).then(|| [side(0), side(1)])
    }

    /// Several vectors go through a loop together, to hide the latency of its chains and to share its loads.
    fn choose_parts(&self, function: Value, single: &Cfg, shapes: &Shapes, size: usize) -> (Spread, Guards) {
        let (lanes, most) = (shapes.spread, self.most_parts(single, shapes, size));
        if most == 1 {
            return (lanes, Guards::default());
        }
        let is_chosen = self.options.tuning.parts.is_none();
        let must_save_work = is_chosen && parts::must_save_work(single, shapes);
        let to_beat = if must_save_work {
            PARTS_MARGIN * cost::per_item(single, shapes, self.options)
        } else {
            f64::INFINITY
        };
        let mut best = (to_beat, lanes, Guards::default());
        let crowds_the_cache = is_chosen && parts::crowds_the_cache(single, shapes);
        for part_dimension in 0..3 {
            let room = self.extents[part_dimension]
                / if part_dimension == lanes.lane_dimension { lanes.width } else { 1 };
            if room < 2 || crowds_the_cache && part_dimension == lanes.lane_dimension {
                continue;
            }
            let spread = Spread { parts: most.min(1 << room.ilog2()), part_dimension, ..lanes };
            let guards = match self.options.allows(Optimisation::Guards) {
                true => guards::find(single, &Shapes::of_box(single, spread, self.premises)),
                false => Guards::default(),
            };
            let cfg = Cfg::assuming(function, &guards.taken);
            let shapes = Shapes::of_box(&cfg, spread, self.premises);
            // Scalar items that go different ways are better left to the branch predictor.
            let needs_masks = is_chosen
                && lanes.width == 1
                && self.own_vector_bytes.is_none()
                && shapes.control.divergent_loop.contains(&true);
            let cost = cost::per_item(&cfg, &shapes, self.options)
                * if must_save_work { 1.0 } else { 1.0 + 1.0 / f64::from(spread.parts) };
            if cost < best.0 && !needs_masks {
                best = (cost, spread, guards);
            }
        }
        (best.1, best.2)
    }

    fn most_parts(&self, cfg: &Cfg, shapes: &Shapes, size: usize) -> u32 {
        if self.fixed_width.is_some() || !self.options.allows(Parts) {
            return 1;
        } else if let Some(parts) = self.options.tuning.parts {
            return parts;
        }
        let is_scalar = shapes.spread.width == 1 && self.own_vector_bytes.is_none();
        let is_too_slight = cfg.loops.is_empty() && (!self.is_large || is_scalar);
        if is_too_slight || parts::is_held_up_by_atomics(cfg) {
            return 1;
        }
        // The other half holds what the carried values are made of.
        let registers = f64::from(self.options.target.registers() / 2);
        let is_worth_more = size <= 2 * COPY_BUDGET && parts::loops_around_one_chain(cfg, shapes);
        let limits = [
            if parts::gathers_in_a_loop(cfg, shapes) || cfg.loops.is_empty() && size > 128 { 2 } else { 4 },
            (registers / parts::carried_registers(cfg, shapes, self.options.target)) as u64,
            (COPY_BUDGET / size).max(if is_worth_more { 2 } else { 1 }) as u64,
            PRIVATE_BUDGET / (self.private_bytes * u64::from(shapes.spread.width)).max(1),
        ];
        1 << limits.into_iter().min().unwrap_or(1).max(1).ilog2()
    }
}

fn is_too_big(graphs: &[Cfg]) -> bool {
    let total = |size: fn(&Cfg) -> usize| graphs.iter().map(size).sum::<usize>();
    total(|cfg| cfg.blocks.len()) > MOST_BLOCKS || total(|cfg| cfg.instructions().count()) > MOST_INSTRUCTIONS
}

/// Addresses are not counted, so this looks at what is computed from loaded values.
fn is_mostly_narrow(graphs: &[Cfg]) -> bool {
    let mut data = FxHashSet::default();
    for at in graphs.iter().flat_map(Cfg::instructions) {
        if at.is(LLVMLoad) || at.operands().any(|from| data.contains(&from)) && !at.ty().is_void() {
            data.insert(at);
        }
    }
    4 * data.iter().filter(|at| at.ty().is_integer() && matches!(at.ty().bits(), 8 | 16)).count()
        > 3 * data.len()
}

fn is_long_and_of_doubles(graphs: &[Cfg]) -> bool {
    let types = || graphs.iter().flat_map(Cfg::instructions).map(|at| at.ty());
    let doubles = types().filter(|ty| *ty == ty.types().double()).count();
    doubles >= LONG_FORMULA
        && doubles > 4 * types().filter(|ty| *ty == ty.types().float()).count()
        && graphs.iter().map(|cfg| parts::longest_chain(cfg, |_| true) as usize).sum::<usize>() * 4 < doubles
}

fn carried_in(cfg: &Cfg) -> Vec<usize> {
    let places = cfg.instructions().filter(|at| Intrinsic::of_call(*at) == Some(Intrinsic::Carried));
    places
        .filter(|at| at.operand(1).is_zero())
        .filter_map(|at| Some(at.operand(0).as_uint()? as usize))
        .collect()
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
