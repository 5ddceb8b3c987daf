//! Counts a group's barriers, and finds those that not all of its work-items reach.
//!
//! A group runs on one thread, from barrier to barrier. So each item can compare where it has ended up with
//! where the items before it did, in one word of local memory.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, IntPredicate::*, Module, Opcode::*, Value};
use bulkhead_protocol::check::Check;
use bulkhead_protocol::check::stamp::EPOCH_SHIFT;

use super::faults::{Fault, Faults, query, rarely};
use super::objects::UNKNOWN;

/// 2^40 divided by the golden ratio: its multiples keep the epochs of all groups as far apart as can be.
const EPOCHS_BETWEEN_GROUPS: i64 = 0x9e_3779_b97f;
const ONE_EPOCH: i64 = 1 << EPOCH_SHIFT;

pub fn is_barrier(function: Value) -> bool {
    function.name() == "__bh_barrier"
}

pub fn calls(kernel: Value) -> Vec<Value> {
    kernel.instructions().filter(|at| at.callee().is_some_and(is_barrier)).collect()
}

pub struct Epochs {
    /// Holds the work-item's epoch, in its place within a stamp.
    variable: Value,
}

impl Epochs {
    pub fn start(module: &Module, kernel: Value, first_group: Value) -> Self {
        let builder = Builder::before(kernel.entry_block().first_non_phi());
        let types = builder.types;
        let group = ["z", "y", "x"].into_iter().fold(types.i64(0), |outer, axis| {
            let rows = builder.mul(outer, query(module, &builder, &format!("num_groups_{axis}")));
            builder.add(rows, query(module, &builder, &format!("group_id_{axis}")))
        });
        let variable = builder.variable(types.int(64));
        let spacing = types.i64(EPOCHS_BETWEEN_GROUPS << EPOCH_SHIFT);
        builder.store(builder.mul(builder.add(group, first_group), spacing), variable);
        Self { variable }
    }

    pub fn current(&self, builder: &Builder) -> Value {
        builder.load(builder.types.int(64), self.variable)
    }

    /// Whether a stamp was made since the last barrier.
    pub fn is_current(&self, builder: &Builder, stamp: Value) -> Value {
        builder.compare(LLVMIntULT, builder.xor(stamp, self.current(builder)), builder.types.i64(ONE_EPOCH))
    }

    pub fn check_barriers(&self, module: &Module, kernel: Value, barriers: &[Value], faults: &mut Faults) {
        let Some(first) = barriers.first() else { return };
        let (types, long) = (module.types(), module.types().int(64));
        let word = module.add_global("meeting", long, space::LOCAL);
        word.set_initialiser(Some(long.poison()));
        let returning = faults.site(*first, Check::Return);
        let returns: Vec<Value> = kernel.instructions().filter(|at| at.is(LLVMRet)).collect();
        let sites: Vec<usize> = barriers.iter().map(|at| faults.site(*at, Check::Barrier)).collect();
        for (&end, site) in barriers.iter().zip(sites).chain(returns.iter().map(|at| (at, returning))) {
            let builder = Builder::before(end);
            let (epoch, earlier) = (self.current(&builder), builder.load(long, word));
            let (own, is_current) =
                (builder.or(epoch, types.i64(site as i64)), self.is_current(&builder, earlier));
            // The group goes on after a return, so a barrier in the word stays there for those who follow.
            builder
                .store(if site == returning { builder.select(is_current, earlier, own) } else { own }, word);
            builder.store(builder.add(epoch, types.i64(ONE_EPOCH)), self.variable);
            rarely(end, builder.and(is_current, builder.compare(LLVMIntNE, earlier, own)), |builder| {
                let (object, detail) = (types.i32(UNKNOWN as i64), builder.xor(earlier, epoch));
                faults.report(builder, Fault { site, object, offset: long.zero(), detail });
            });
        }
    }
}
