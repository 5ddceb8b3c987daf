//! How checked code tells the device of a fault, and leaves its tile when the device says so.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, IntPredicate::LLVMIntEQ, Linkage, Module, Place, Value};
use bulkhead_protocol::abi::ENTRY_SYMBOL;
use bulkhead_protocol::check::{Check, ESCAPE_SYMBOL, FAULT_SYMBOL, Site};

/// Only declared until the kernel is vectorised, which then calls it for one lane after another.
const REPORT: &str = "__bh_fault";
/// `memory(inaccessiblemem: readwrite)`, as LLVM numbers it.
const TOUCHES_NO_KERNEL_MEMORY: u64 = 0b1100;

pub struct Fault {
    pub site: usize,
    pub object: Value,
    pub offset: Value,
    pub detail: Value,
}

pub struct Faults<'a> {
    module: &'a Module,
    findings: Value,
    function: Value,
    pub sites: Vec<Site>,
}

impl<'a> Faults<'a> {
    pub fn new(module: &'a Module, findings: Value) -> Self {
        let types = module.types();
        let parameters = [64, 32, 32, 64, 64, 64, 64, 64].map(|bits| types.int(bits));
        let function = module.add_function(REPORT, types.void().function(&parameters));
        function.add_attribute(Place::Function, "nounwind", 0);
        function.add_attribute(Place::Function, "cold", 0);
        function.add_attribute(Place::Function, "memory", TOUCHES_NO_KERNEL_MEMORY);
        if module.triple().starts_with("x86") {
            // The function saves all registers, so that the loops around its calls need not spill them.
            // LLVM would clear their upper halves just after restoring them.
            function.add_text_attribute(Place::Function, "no_caller_saved_registers", "");
            function.add_text_attribute(Place::Function, "target-features", "-vzeroupper");
        }
        Self { module, findings, function, sites: Vec::new() }
    }

    /// Numbers a check at an instruction's place in the source.
    pub fn site(&mut self, instruction: Value, check: Check) -> usize {
        self.sites.push(Site { file: instruction.file(), line: instruction.line(), check });
        self.sites.len() - 1
    }

    pub fn report(&self, builder: &Builder, Fault { site, object, offset, detail }: Fault) {
        let [x, y, z] = ["x", "y", "z"].map(|axis| query(self.module, builder, &format!("global_id_{axis}")));
        let site = builder.types.i32(site as i64);
        builder.call(self.function, &[self.findings, site, object, offset, detail, x, y, z]);
    }
}

/// One of the vectoriser's work-item functions.
pub fn query(module: &Module, builder: &Builder, name: &str) -> Value {
    builder.call(module.declare(&format!("__bh_{name}"), builder.types.int(64).function(&[])), &[])
}

/// Puts code before an instruction, which runs if the condition holds, as it seldom does.
pub fn rarely(instruction: Value, condition: Value, code: impl FnOnce(&Builder)) {
    let before = instruction.block();
    let after = instruction.split_before();
    let (builder, jump) = (Builder::before(before.terminator()), before.terminator());
    let rare = builder.new_block("rare");
    builder.branch(condition, rare, after).expect_branch(false);
    jump.erase();
    builder.go_to_end(rare);
    code(&builder);
    builder.jump(after);
}

/// For the vectorised module. The jump out of a tile passes over no frame but the kernel's own.
pub fn connect(module: &Module) {
    let (Some(report), Some(tile)) = (module.function(REPORT), module.function(ENTRY_SYMBOL)) else { return };
    let types = module.types();
    let (int, pointer) = (types.int(32), types.pointer(space::PRIVATE));
    let escape = module.declare(ESCAPE_SYMBOL, pointer.function(&[]));
    let if_zero = |builder: &Builder, value: Value, is_zero: bool, code: &dyn Fn()| {
        let [done, then] = ["", ""].map(|name| builder.new_block(name));
        let [zero, other] = if is_zero { [then, done] } else { [done, then] };
        builder.branch(builder.compare(LLVMIntEQ, value, int.zero()), zero, other);
        builder.go_to_end(then);
        code();
        builder.jump(done);
        builder.go_to_end(done);
        builder.ret(None);
    };

    let arguments: Vec<Value> = report.parameters().collect();
    let note =
        module.declare(FAULT_SYMBOL, int.function(&Vec::from_iter(arguments.iter().map(|at| at.ty()))));
    let jump = module.declare("_longjmp", types.void().function(&[pointer, int]));
    report.set_linkage(Linkage::LLVMInternalLinkage);
    let builder = Builder::at_end(report.append_block(""));
    if_zero(&builder, builder.call(note, &arguments), false, &|| {
        builder.call(jump, &[builder.call(escape, &[]), types.i32(1)]);
    });

    tile.set_name("tile");
    tile.set_linkage(Linkage::LLVMInternalLinkage);
    let entry = module.add_function(ENTRY_SYMBOL, tile.value_type());
    let mark = module.declare("_setjmp", int.function(&[pointer]));
    mark.add_attribute(Place::Function, "returns_twice", 0);
    builder.go_to_end(entry.append_block(""));
    if_zero(&builder, builder.call(mark, &[builder.call(escape, &[])]), true, &|| {
        builder.call(tile, &entry.parameters().collect::<Vec<_>>());
    });
}
