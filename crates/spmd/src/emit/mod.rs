//! Writes the function that runs a tile. The scalar functions are only read.

mod addresses;
mod arithmetic;
mod atomics;
mod audit;
mod body;
mod calls;
mod division;
mod entry;
mod flow;
mod intrinsics;
mod logic;
mod memory;
mod prefetch;
mod products;
mod serial;
mod sub_groups;
mod tables;
mod tile;
mod transposes;
mod wide;

use std::cell::{Cell, RefCell};

use bulkhead_llvm::{Builder, Module, Type, Value};

pub use arithmetic::has_wide_form;
pub use entry::{Emitted, Kernel, emit};
pub use logic::fuse_logic;

use crate::analysis::shape::Spread;
use crate::options::Options;

/// What every box of the tile can refer to.
pub struct TileContext<'a> {
    builder: &'a Builder,
    forms: &'a calls::Forms,
    module: &'a Module,
    options: &'a Options,
    launch: Value,
    scratch: Value,
    arena: Value,
    group_scratch: Value,
    arguments: Vec<Value>,
    local_variables: Vec<(Value, Value)>,
    /// For each slot, the variable that a region reads and the one that it writes.
    carried: Vec<[Value; 2]>,
    /// Each item has private memory of its own, rather than each lane of the box.
    keeps_private_memory: bool,
    /// The range is large enough for later groups' data not to be in the cache.
    prefetches_groups: bool,
    /// Some items may return while others go on to a barrier.
    may_lose_items: bool,
    private_bytes: u64,
    group_id: [Value; 3],
    local_size: [Value; 3],
    /// The local id that all lanes are at, if positions count groups.
    item_in_groups: Cell<[Value; 3]>,
    /// The global id at position 0.
    origin: [Value; 3],
    /// Where positions end.
    extent: [Value; 3],
    spares: RefCell<Vec<Value>>,
}

impl TileContext<'_> {
    fn launch_field(&self, offset: usize) -> Value {
        self.builder.load(self.builder.types.int(64), self.builder.offset_by(self.launch, offset as i64))
    }

    /// A sum of ids or positions, which never wraps if it is an `int`.
    fn advance(&self, start: Value, distance: Value) -> Value {
        if distance.is_zero() || start.is_zero() {
            return if start.is_zero() { distance } else { start };
        }
        let sum = self.builder.add(start, distance);
        if sum.is_instruction() && sum.ty().bits() == 32 {
            sum.set_no_signed_wrap();
        }
        sum
    }

    /// A variable whose content never matters.
    fn spare(&self, ty: Type) -> Value {
        let mut spares = self.spares.borrow_mut();
        spares.iter().copied().find(|spare| spare.allocated_type() == ty).unwrap_or_else(|| {
            spares.push(self.builder.variable(ty));
            spares[spares.len() - 1]
        })
    }
}

/// The dimensions from the outermost loop to the innermost, which is that of the lanes.
fn loop_order(spread: Spread) -> [usize; 3] {
    match spread.lane_dimension {
        0 => [2, 1, 0],
        1 => [2, 0, 1],
        _ => [1, 0, 2],
    }
}
