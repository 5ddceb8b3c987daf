//! The loops over work-items, and the choice between a region's two versions.

use bulkhead_llvm::{Builder, IntPredicate::*, Value};

use super::body::Body;
use super::wide::Wide;
use super::{TileContext, flow, loop_order};
use crate::analysis::bounds::Bound;
use crate::plan::{RegionPlan, Version};
use crate::regions::NEXT_REGION_SLOT;

/// A loop that runs at least once.
pub fn count(builder: &Builder, begin: Value, end: Value, step: u32, body: impl FnOnce(Value)) {
    if begin.as_int().zip(end.as_int()).is_some_and(|(begin, end)| end - begin <= step.into()) {
        return body(begin);
    }
    let (before, header) = (builder.block(), builder.new_block("loop"));
    builder.jump(header);
    builder.go_to_end(header);
    let counter = builder.phi(begin.ty(), &[(begin, before)]);
    body(counter);
    let next = builder.add(counter, counter.ty().constant(step.into()));
    next.set_no_signed_wrap();
    counter.add_incoming(next, builder.block());
    let after = builder.new_block("");
    builder.branch(builder.compare(LLVMIntSLT, next, end), header, after);
    builder.go_to_end(after);
}

/// Runs a region for every position from `begin` to the extent.
pub fn run_region(tile: &TileContext, plan: &RegionPlan, begin: [Value; 3]) {
    let (builder, end) = (tile.builder, busy_extent(tile, plan, begin));
    if let Some(block) = plan.block.filter(|_| plan.bounds.is_empty() || !tile.is_audited()) {
        return run_blocks(tile, plan, block, begin, end);
    } else if plan.bounds.is_empty() {
        return run_boxes(tile, plan, begin, end, None);
    } else if tile.is_audited() {
        return run_boxes(tile, plan, begin, tile.extent, Some(end));
    } else if !tile.may_lose_items {
        return run_boxes(tile, plan, begin, end, None);
    }
    // If all items within the bounds have returned, nobody has named the next region for the rest. They get their
    // turn in a second pass, in which those that have returned do nothing.
    let (before, pass, flag) = (builder.block(), builder.new_block("pass"), builder.types.int(1));
    builder.jump(pass);
    builder.go_to_end(pass);
    let is_first = builder.phi(flag, &[(flag.constant(1), before)]);
    let end_of_pass = |at: usize| match end[at] == tile.extent[at] {
        true => end[at],
        false => builder.select(is_first, end[at], tile.extent[at]),
    };
    run_boxes(tile, plan, begin, [0, 1, 2].map(end_of_pass), None);
    let next = builder.load(builder.types.int(32), tile.carried[NEXT_REGION_SLOT][1]);
    is_first.add_incoming(flag.zero(), builder.block());
    let after = builder.new_block("");
    builder.branch(builder.and(is_first, builder.compare(LLVMIntEQ, next, next.ty().zero())), pass, after);
    builder.go_to_end(after);
}

fn run_blocks(tile: &TileContext, plan: &RegionPlan, block: [u32; 2], begin: [Value; 3], end: [Value; 3]) {
    let builder = tile.builder;
    let [_, middle, inner] = loop_order(plan.spread());
    let over = |dimension: usize, body: &mut dyn FnMut([Value; 2])| {
        count(builder, begin[dimension], end[dimension], block[dimension], |first| {
            let past = tile.advance(first, first.ty().constant(block[dimension].into()));
            body([first, builder.intrinsic("llvm.smin", first.ty(), &[past, end[dimension]])]);
        });
    };
    over(middle, &mut |rows| {
        over(inner, &mut |columns| {
            let (mut begin, mut end) = (begin, end);
            ([begin[middle], end[middle]], [begin[inner], end[inner]]) = (rows, columns);
            run_boxes(tile, plan, begin, end, None);
        });
    });
}

/// An audit goes on past `audited_end`, to see that nothing happens there.
fn run_boxes(
    tile: &TileContext,
    plan: &RegionPlan,
    begin: [Value; 3],
    end: [Value; 3],
    audited_end: Option<[Value; 3]>,
) {
    let (builder, spread) = (tile.builder, plan.spread());
    let [outer, middle, inner] = loop_order(spread);
    let over = |dimension: usize, body: &mut dyn FnMut(Value)| {
        count(builder, begin[dimension], end[dimension], spread.step()[dimension], body);
    };
    over(outer, &mut |a| {
        over(middle, &mut |b| {
            over(inner, &mut |c| {
                let mut position = [a; 3];
                (position[middle], position[inner]) = (b, c);
                let is_before = |end: [Value; 3]| {
                    let [x, y, z] = [0, 1, 2].map(|at| builder.compare(LLVMIntSLT, position[at], end[at]));
                    builder.and(builder.and(x, y), z)
                };
                for_each_item(tile, plan, &|| run_box(tile, plan, position, audited_end.map(is_before)));
            });
        });
    });
}

/// A box of groups runs once for each local id.
fn for_each_item(tile: &TileContext, plan: &RegionPlan, run: &dyn Fn()) {
    let Some(size) = plan.main().shapes.premises.across_groups else { return run() };
    let types = tile.builder.types;
    let over = |dimension: usize, body: &dyn Fn(Value)| {
        count(tile.builder, types.i32(0), types.i32(size[dimension].into()), 1, body);
    };
    over(2, &|z| {
        over(1, &|y| {
            over(0, &|x| {
                tile.item_in_groups.set([x, y, z]);
                run();
            });
        });
    });
}

/// Where the positions end at which the region has anything to do.
fn busy_extent(tile: &TileContext, plan: &RegionPlan, begin: [Value; 3]) -> [Value; 3] {
    let (builder, long, mut end) = (tile.builder, tile.builder.types.int(64), tile.extent);
    let pick = |which: &str, a, b| builder.intrinsic(&format!("llvm.{which}"), long, &[a, b]);
    let position = |bound: &Bound| {
        let mut body = Body::new(tile, plan.complete(), begin);
        body.run(&bound.recipe, &vec![body.wide.full(); plan.spread().parts as usize], false);
        let limit = builder.resize(builder.freeze(body.base(bound.limit, 0)), long, bound.is_signed);
        let limit = if bound.is_signed { pick("smax", limit, long.zero()) } else { limit };
        let id = builder.add(
            pick("umin", limit, long.constant(u32::MAX.into())),
            long.constant(bound.is_inclusive.into()),
        );
        let origin = builder.resize(tile.origin[bound.dimension], long, false);
        if bound.is_global { pick("usub.sat", id, origin) } else { id }
    };
    for list in &plan.bounds {
        let own = &mut end[list[0].dimension];
        let farthest = list.iter().map(position).fold(long.zero(), |a, b| pick("umax", a, b));
        *own = builder.resize(pick("umin", farthest, builder.resize(*own, long, false)), own.ty(), false);
    }
    end
}

fn run_box(tile: &TileContext, plan: &RegionPlan, position: [Value; 3], is_within_bounds: Option<Value>) {
    let spread = plan.spread();
    let wide = Wide { builder: tile.builder, width: spread.width };
    let run_version = |version: &Version, position, masks| {
        flow::emit(&mut Body { is_within_bounds, ..Body::new(tile, version, position) }, masks);
    };
    let run_whole = |version: &Version| {
        run_version(version, position, vec![wide.full(); spread.parts as usize]);
        None
    };
    let run_by_parts = |version: &Version| {
        let (dimension, distance) = (spread.part_dimension, spread.part_distance());
        let run = |at: Value| {
            let mut position = position;
            position[dimension] = at;
            let mask = inside_mask(tile, wide, spread.lane_dimension, position);
            run_version(version, position, vec![mask]);
        };
        let start = position[dimension];
        if spread.parts == 1 {
            run(start);
        } else {
            let box_end = tile.advance(start, start.ty().constant((distance * spread.parts).into()));
            let end = wide.intrinsic("llvm.smin", start.ty(), &[box_end, tile.extent[dimension]]);
            count(tile.builder, start, end, distance, run);
        }
        None
    };
    match (&plan.whole, &plan.edge) {
        (Some(whole), Some(edge)) => {
            let is_whole = wide.and(is_inside(tile, plan, position), passes_guards(tile, plan, position));
            wide.choose(is_whole, Some(true), || run_whole(whole), || run_by_parts(edge))
        }
        (Some(whole), None) => run_whole(whole),
        (None, edge) => edge.as_ref().and_then(run_by_parts),
    };
}

fn divides(step: u32, extent: Value) -> bool {
    step == 1 || extent.as_int().is_some_and(|extent| extent % i64::from(step) == 0)
}

fn inside_mask(tile: &TileContext, wide: Wide, dimension: usize, position: [Value; 3]) -> Value {
    let (start, extent) = (position[dimension], tile.extent[dimension]);
    if divides(wide.width, extent) {
        return wide.full();
    }
    let left = wide.intrinsic(
        "llvm.smin",
        start.ty(),
        &[wide.sub(extent, start), start.ty().constant(wide.width.into())],
    );
    let int = wide.types.int(32);
    wide.compare(LLVMIntSLT, wide.ramp(int, 1), wide.broadcast(wide.resize(left, int, true)))
}

fn is_inside(tile: &TileContext, plan: &RegionPlan, position: [Value; 3]) -> Value {
    let builder = tile.builder;
    let mut inside = builder.types.int(1).constant(1);
    for ((start, extent), step) in position.into_iter().zip(tile.extent).zip(plan.spread().step()) {
        if !divides(step, extent) {
            let end = tile.advance(start, start.ty().constant(step.into()));
            inside = builder.and(builder.compare(LLVMIntSLE, end, extent), inside);
        }
    }
    inside
}

fn passes_guards(tile: &TileContext, plan: &RegionPlan, position: [Value; 3]) -> Value {
    let wide = Wide { builder: tile.builder, width: plan.spread().width };
    let mut passed = wide.full();
    if let Some((guards, version)) = &plan.guards {
        let mut body = Body::new(tile, version, position);
        body.run(&guards.recipe, &vec![wide.full(); plan.spread().parts as usize], false);
        for (condition, wanted) in &guards.conditions {
            for part in 0..body.part_count(*condition) {
                let vote = wide.freeze(body.vector(*condition, part));
                passed = wide.both(passed, if *wanted { vote } else { wide.not(vote) });
            }
        }
    }
    wide.all(passed)
}
