//! The functions whose meaning a back end supplies. The built-in library's `intrinsics.h` declares most.

use bulkhead_llvm::{Builder, Module, Place, Type, Value};

use crate::space;

/// Something that has a value in each dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    GlobalOffset,
    LocalSize,
    EnqueuedLocalSize,
    NumGroups,
}

const QUERIES: [(Query, &str); 8] = [
    (Query::GlobalId, "global_id"),
    (Query::LocalId, "local_id"),
    (Query::GroupId, "group_id"),
    (Query::GlobalSize, "global_size"),
    (Query::GlobalOffset, "global_offset"),
    (Query::LocalSize, "local_size"),
    (Query::EnqueuedLocalSize, "enqueued_local_size"),
    (Query::NumGroups, "num_groups"),
];
const DIMENSIONS: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Query(Query, usize),
    WorkDim,
    LocalLinearId,
    Launch,
    Barrier,
    GroupScratch,
    IsLocal,
    IsPrivate,
    /// The place in the sub-group, as a vector of constants. Only code that shuffles uses it.
    Lane,
    Ballot,
    Shuffle,
    SubGroupBarrier,
    /// The least of the unsigned values that the active lanes pass.
    Least,
    RsqrtEstimate,
    OwnsTallies,
    /// `(row, granule, stride)`: the work-item's own `granule` bytes at offset `row` of its private memory.
    /// The granules of the items of a vector lie side by side. `stride` is a guess about their content.
    Private,
    /// `(slot, is_written)`: where a value that is the same for the group waits at a barrier.
    Carried,
    /// `(holds)`: an audit's test that a value which was kept once is the item's own.
    IsOwnValue,
}

impl Intrinsic {
    pub fn of_function(function: Value) -> Option<Self> {
        if function.intrinsic_id().is_some() || !function.is_declaration() {
            return None;
        }
        let name = function.name();
        // What follows a dot only tells overloads apart.
        Some(match name.strip_prefix("__bh_")?.split('.').next()? {
            "work_dim" => Self::WorkDim,
            "local_linear_id" => Self::LocalLinearId,
            "launch" => Self::Launch,
            "barrier" => Self::Barrier,
            "group_scratch" => Self::GroupScratch,
            "is_local" => Self::IsLocal,
            "is_private" => Self::IsPrivate,
            "sub_group_lane" => Self::Lane,
            "sub_group_ballot" => Self::Ballot,
            "sub_group_shuffle32" | "sub_group_shuffle64" => Self::Shuffle,
            "sub_group_barrier" => Self::SubGroupBarrier,
            "sub_group_least" => Self::Least,
            "is_own_value" => Self::IsOwnValue,
            "rsqrt_estimate" => Self::RsqrtEstimate,
            "owns_tallies" => Self::OwnsTallies,
            "private" => Self::Private,
            "carried" => Self::Carried,
            other => {
                let (query, dimension) = other.rsplit_once('_')?;
                let query = QUERIES.iter().find(|(_, name)| *name == query)?.0;
                Self::Query(query, DIMENSIONS.iter().position(|name| *name == dimension)?)
            }
        })
    }

    pub fn of_call(instruction: Value) -> Option<Self> {
        Self::of_function(instruction.callee()?)
    }

    pub fn needs_sub_groups(self) -> bool {
        matches!(self, Self::Ballot | Self::Shuffle | Self::SubGroupBarrier | Self::Least)
    }

    /// Whether a call gives the same wherever in the work-item it is made.
    pub fn is_pure(self) -> bool {
        !matches!(self, Self::Barrier | Self::IsOwnValue) && !self.needs_sub_groups()
    }
}

/// Every call of an intrinsic in the module.
pub fn calls(module: &Module) -> Vec<(Intrinsic, Value)> {
    let declared = module.functions().into_iter().filter_map(|f| Some((Intrinsic::of_function(f)?, f)));
    declared.flat_map(|(kind, function)| function.users().into_iter().map(move |call| (kind, call))).collect()
}

/// Lets the optimiser move, merge and drop calls.
pub fn mark_pure(function: Value) {
    function.remove_attribute(Place::Function, "convergent");
    for attribute in ["nounwind", "willreturn", "speculatable", "memory"] {
        function.add_attribute(Place::Function, attribute, 0);
    }
}

pub fn call_pure(module: &Module, builder: &Builder, name: &str, result: Type, arguments: &[Value]) -> Value {
    let function = module.function(name).unwrap_or_else(|| {
        let parameters: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
        let function = module.add_function(name, result.function(&parameters));
        mark_pure(function);
        function
    });
    builder.call(function, arguments)
}

pub fn query_name(query: Query, dimension: usize) -> String {
    let name = QUERIES.iter().find(|(known, _)| *known == query).expect("every query is listed").1;
    format!("__bh_{name}_{}", DIMENSIONS[dimension])
}

pub const NO_STRIDE: i64 = i64::MIN;

pub fn private(module: &Module, builder: &Builder, row: Value, granule: u64, stride: Option<i64>) -> Value {
    let types = builder.types;
    let arguments = [row, types.i64(granule as i64), types.i64(stride.unwrap_or(NO_STRIDE))];
    call_pure(module, builder, "__bh_private", types.pointer(space::PRIVATE), &arguments)
}

pub fn carried(module: &Module, builder: &Builder, slot: usize, is_written: bool) -> Value {
    let types = builder.types;
    let arguments = [types.i32(slot as i64), types.i32(is_written.into())];
    call_pure(module, builder, "__bh_carried", types.pointer(space::PRIVATE), &arguments)
}

pub fn least(module: &Module, builder: &Builder, value: Value) -> Value {
    builder.call(
        module.declare(
            &format!("__bh_sub_group_least.{}", value.ty().bits()),
            value.ty().function(&[value.ty()]),
        ),
        &[value],
    )
}

pub fn audit_own_value(module: &Module, builder: &Builder, holds: Value) {
    builder.call(module.declare("__bh_is_own_value", builder.types.void().function(&[holds.ty()])), &[holds]);
}

/// Whether this calls one of LLVM's intrinsics whose name starts so.
pub fn calls_llvm(instruction: Value, prefixes: &[&str]) -> bool {
    instruction.callee().filter(|callee| callee.intrinsic_id().is_some()).is_some_and(|callee| {
        let name = callee.name();
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    })
}
