//! The calls by which code tells the device of its accesses.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, IntPredicate::LLVMIntNE, Module, Opcode::*, Place, Value};
use bulkhead_protocol::watch::{GROUP_SHIFT, PIECE_BYTES, Space, WATCH_SYMBOL};

use super::leaves::Leaf;
use super::marks::Mark;
use crate::accesses::Access;
use crate::bounds::Test;
use crate::faults::query;

/// Some bytes of memory, as the device is told of them.
#[derive(Clone, Copy)]
pub struct Span {
    /// A [`Space`], as an `int`.
    pub space: Value,
    object: Value,
    offset: Value,
    address: Value,
    bytes: Value,
    is_made: Value,
}

impl Span {
    /// For an event that concerns no memory. The address only tells it from others.
    pub fn token(builder: &Builder, address: i64) -> Self {
        let types = builder.types;
        let (space, zero, is_made) = (types.i32(0), types.i64(0), types.int(1).constant(1));
        Self { space, object: space, offset: zero, address: types.i64(address), bytes: zero, is_made }
    }

    pub fn of(module: &Module, builder: &Builder, access: &Access, test: &Test) -> Self {
        let (types, long) = (builder.types, builder.types.int(64));
        let address = builder.cast(LLVMPtrToInt, access.pointer(), long);
        let number = |space: Space| types.i32(space as i64);
        let space = match access.pointer().ty().address_space() {
            space::PRIVATE => number(Space::Private),
            space::LOCAL => number(Space::Local),
            space::GENERIC => [("__bh_is_local", Space::Local), ("__bh_is_private", Space::Private)]
                .into_iter()
                .fold(number(Space::Global), |otherwise, (question, space)| {
                    let answer =
                        builder.call(module.declare(question, types.int(32).function(&[long])), &[address]);
                    builder.select(builder.compare(LLVMIntNE, answer, types.i32(0)), number(space), otherwise)
                }),
            _ => number(Space::Global),
        };
        Self {
            space,
            object: access.origin.object,
            offset: test.offset,
            address,
            bytes: test.bytes,
            is_made: test.passes,
        }
    }

    /// 0 if the access is refused.
    pub fn address(self, builder: &Builder) -> Value {
        builder.select(self.is_made, self.address, builder.types.i64(0))
    }

    /// The pieces of a leaf, each with the number of the leaf's bits below it.
    fn pieces(self, builder: &Builder, leaf: &Leaf, bytes: u64) -> impl Iterator<Item = (Self, i64)> {
        (0..bytes).step_by(PIECE_BYTES as usize).map(move |within| {
            let step = builder.types.i64((leaf.offset + within) as i64);
            let (offset, address) = (builder.add(self.offset, step), builder.add(self.address, step));
            let bytes = builder.types.i64(PIECE_BYTES.min(bytes - within) as i64);
            (Self { offset, address, bytes, ..self }, 8 * within as i64)
        })
    }
}

pub struct Calls<'a> {
    module: &'a Module,
    function: Value,
    watcher: Value,
    item: Value,
    /// The variable that counts the work-item's barriers.
    epoch: Value,
}

impl<'a> Calls<'a> {
    pub fn new(module: &'a Module, kernel: Value, watcher: Value, barriers: &[Value]) -> Self {
        let (builder, types) = (Builder::before(kernel.entry_block().first_non_phi()), module.types());
        let parameters = [64, 32, 64, 32, 32, 32, 64, 64, 64, 64, 64].map(|bits| types.int(bits));
        let function = module.declare(WATCH_SYMBOL, types.int(64).function(&parameters));
        function.add_attribute(Place::Function, "nounwind", 0);

        // Asking for the group's id would keep the work-items of a group on one thread.
        let (group, local) =
            ["z", "y", "x"].into_iter().fold((types.i64(0), types.i64(0)), |(group, local), axis| {
                let [id, offset, size, groups] =
                    ["global_id", "global_offset", "enqueued_local_size", "num_groups"]
                        .map(|name| query(module, &builder, &format!("{name}_{axis}")));
                let position = builder.sub(id, offset);
                (
                    builder.add(builder.mul(group, groups), builder.udiv(position, size)),
                    builder.add(builder.mul(local, size), builder.urem(position, size)),
                )
            });
        let item = builder.or(builder.shl(group, types.i64(GROUP_SHIFT.into())), local);
        let epoch = builder.variable(types.int(32));
        builder.store(types.i32(0), epoch);
        for builder in barriers.iter().copied().map(Builder::before) {
            builder.store(builder.add(builder.load(types.int(32), epoch), types.i32(1)), epoch);
        }
        Self { module, function, watcher, item, epoch }
    }

    /// `content` is the data and the mark.
    pub fn tell(&self, builder: &Builder, site: usize, span: Span, content: Option<[Value; 2]>) -> Value {
        let (types, Span { space, object, offset, bytes, .. }) = (builder.types, span);
        let (site, epoch) = (types.i32(site as i64), builder.load(types.int(32), self.epoch));
        let ([data, mark], address) = (content.unwrap_or([types.i64(0); 2]), span.address(builder));
        builder.call(
            self.function,
            &[self.watcher, site, self.item, epoch, space, object, offset, address, bytes, data, mark],
        )
    }

    pub fn load(&self, builder: &Builder, site: usize, span: Span, leaf: &Leaf) -> Mark {
        let (types, layout) = (builder.types, self.module.layout());
        let bits = leaf.bits_type(layout);
        span.pieces(builder, leaf, layout.store_size(leaf.ty)).fold(
            Mark::set(bits),
            |lower, (piece, shift)| {
                let answer = self.tell(builder, site, piece, None);
                let [low, origin] = [answer, builder.lshr(answer, types.i64(32))]
                    .map(|half| builder.resize(half, types.int(32), false));
                lower.or(
                    builder,
                    Mark {
                        bits: builder.shl(builder.resize(low, bits, false), bits.constant(shift)),
                        origin,
                    },
                )
            },
        )
    }

    /// `data` has the type of the mark's bits.
    pub fn store(&self, builder: &Builder, site: usize, span: Span, leaf: &Leaf, data: Value, mark: Mark) {
        for (piece, shift) in span.pieces(builder, leaf, self.module.layout().store_size(leaf.ty)) {
            let [data, bits] = [data, mark.bits].map(|whole| builder.lshr(whole, whole.ty().constant(shift)));
            self.tell(builder, site, piece, Some(content(builder, data, Mark { bits, ..mark })));
        }
    }
}

/// The lowest piece of some data and of its mark, as a call takes them.
pub fn content(builder: &Builder, data: Value, mark: Mark) -> [Value; 2] {
    let types = builder.types;
    let low = |value| builder.resize(builder.resize(value, types.int(32), false), types.int(64), false);
    [low(data), builder.or(builder.shl(low(mark.origin), types.i64(32)), low(mark.bits))]
}
