//! Checks what each step promises the next, and names the instruction that breaks a promise. A failure is the
//! compiler's own, and sends the kernel down the ladder.
//!
//! After inlining ([`calls`]):
//! - Only the kernel holds barriers, and only the kernel and the vector forms hold this crate's intrinsics.
//! - Only they call a vector form.
//!
//! Of a function that is about to be analysed ([`normal_form`]):
//! - Every block is reached, and ends in a branch or a return. No variable is left on the stack, and no hint.
//! - Every cycle is a loop with one entry, from a block that goes nowhere else, and with one latch.
//! - A value leaves its loop only through a phi.
//!
//! Of each version of a region or a vector form ([`version`]):
//! - It holds no barrier, and every instruction has a shape.
//! - Only integers and pointers have strides. A value has a base only if all its operands have one.
//! - A phi's stride promises no more than that of any value that reaches it, and one that blends has no base.
//! - A branch is divergent unless its condition is the same in the whole box.
//! - A scalar access has one address, and a window's address has a base.
//!
//! After emission ([`emitted`]): no intrinsic of this crate is left, and LLVM's verifier passes.

use bulkhead_kernel_ir::inline::is_outlined;
use bulkhead_kernel_ir::intrinsics::{self, Intrinsic, calls_llvm};
use bulkhead_llvm::{Module, Opcode::*, Value};

use crate::analysis::cfg::Cfg;
use crate::plan::Version;
use crate::plan::lowering::Lowering;
use crate::prepare::HINTS;

type Verdict = Result<(), String>;

fn require(holds: bool, instruction: Value, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(format!("the vectoriser's verifier: `{instruction:?}` {otherwise}")) }
}

pub fn calls(module: &Module, kernel: Value) -> Verdict {
    let is_vectorised =
        |call: Value| call.block().function() == kernel || is_outlined(call.block().function());
    for (kind, call) in intrinsics::calls(module) {
        require(is_vectorised(call), call, "is in a function that stays scalar")?;
        require(kind != Intrinsic::Barrier || call.block().function() == kernel, call, "was not inlined")?;
    }
    let mut of_forms = module.functions().into_iter().filter(|at| is_outlined(*at)).flat_map(Value::users);
    of_forms.try_for_each(|call| require(is_vectorised(call), call, "calls a vector form from scalar code"))
}

pub fn normal_form(cfg: &Cfg) -> Verdict {
    for block in cfg.blocks[0].function().blocks() {
        let last = block.terminator();
        require(cfg.number.contains_key(&block), last, "is never reached")?;
        require(last.is(LLVMBr) || last.is(LLVMRet), last, "is neither a branch nor a return")?;
    }
    for around in &cfg.loops {
        let back_edge = cfg.blocks[around.latch].terminator();
        let entries = &cfg.predecessors[around.header];
        let is_simple =
            matches!(entries[..], [before, _] if before < around.header && cfg.successors[before].len() == 1);
        require(is_simple, back_edge, "closes a loop without one preheader and one latch")?;
    }
    for (number, block) in cfg.blocks.iter().enumerate() {
        let around = cfg.loop_of[number].map(|around| &cfg.loops[around]).filter(|at| at.header != number);
        let is_entered_once =
            around.is_none_or(|at| cfg.predecessors[number].iter().all(|from| at.contains(*from)));
        require(is_entered_once, block.terminator(), "is in a loop with a second entry")?;
        for instruction in block.instructions() {
            require(!instruction.is(LLVMAlloca), instruction, "is still on the stack")?;
            require(!calls_llvm(instruction, &HINTS), instruction, "speaks of one work-item only")?;
            let has_left_its_loop = |operand: Value| {
                let home = cfg.place_of(operand).and_then(|block| cfg.loop_of[block]);
                home.is_some_and(|home| !cfg.loops[home].contains(number))
            };
            let is_closed = instruction.is(LLVMPHI) || !instruction.operands().any(has_left_its_loop);
            require(is_closed, instruction, "takes a value out of a loop without a phi")?;
        }
    }
    Ok(())
}

pub fn version(version: &Version) -> Verdict {
    let Version { cfg, shapes, lowerings } = version;
    for (number, block) in cfg.blocks.iter().enumerate() {
        let is_agreed = cfg.condition(number).is_none_or(|condition| shapes.of(condition).is_same());
        require(
            is_agreed || shapes.control.divergent_branch[number],
            block.terminator(),
            "is taken for uniform",
        )?;
        for at in block.instructions() {
            require(shapes.knows(at), at, "has no shape")?;
            let (shape, intrinsic) = (shapes.of(at), Intrinsic::of_call(at));
            require(intrinsic != Some(Intrinsic::Barrier), at, "is inside a region")?;
            let may_move = at.ty().is_integer() || at.ty().is_pointer();
            require(
                may_move || shape.is_uniform() || !shape.has_base(),
                at,
                "has a stride, but is no number",
            )?;
            if !shape.has_base() || shapes.spread.width == 1 || intrinsic.is_some() {
                continue;
            } else if at.is(LLVMPHI) {
                let follows = |from: Value| shapes.of(from).join(shape).stride == shape.stride;
                require(
                    cfg.incoming(number, at).all(follows),
                    at,
                    "promises more than a value that reaches it",
                )?;
                require(!shapes.blends(cfg, number, at), at, "blends lanes, but has a base")?;
            } else {
                require(
                    at.operands().all(|from| shapes.of(from).has_base()),
                    at,
                    "has a base, unlike an operand",
                )?;
            }
        }
        for access in block.instructions().filter(|at| at.is(LLVMLoad) || at.is(LLVMStore)) {
            let address = shapes.of(access.operand(access.is(LLVMStore).into()));
            let suits = match lowerings.of(access) {
                Lowering::Scalar => address.is_uniform(),
                Lowering::Window(window, _) => {
                    address.has_base()
                        && address.stride.is_some_and(|stride| stride.by == window.stride_bytes)
                }
                _ => true,
            };
            require(suits, access, "has a lowering that its address does not allow")?;
        }
    }
    Ok(())
}

pub fn emitted(module: &Module) -> Verdict {
    intrinsics::calls(module)
        .into_iter()
        .try_for_each(|(_, call)| require(false, call, "was not lowered"))?;
    module.verify()
}

#[cfg(test)]
mod tests {
    use bulkhead_llvm::Context;
    use bulkhead_protocol::code::Isa;

    use super::*;
    use crate::analysis::shape::Spread;
    use crate::analysis::shapes::{Premises, Shapes};
    use crate::options::Options;

    const DECLARATIONS: &str = "declare void @__bh_barrier()\ndeclare i64 @__bh_global_id_x()\n";

    fn complaint(text: &str, check: impl FnOnce(&Module, Value) -> Verdict) -> String {
        let module = Context::default().parse_text(&format!("{DECLARATIONS}{text}")).unwrap();
        check(&module, module.function("k").unwrap()).unwrap_err()
    }

    fn analyse(module: &Module, kernel: Value) -> Version {
        let premises = Premises {
            layout: module.layout(),
            small_buffers: false,
            small_frames: true,
            sub_group_size: 8,
            origin_multiple: [1; 3],
            across_groups: None,
        };
        let cfg = Cfg::new(kernel);
        let shapes = Shapes::of_box(&cfg, Spread::single(4, 0), premises);
        Version::new(cfg, shapes, &Options::new(Isa::Avx2, Default::default()), true)
    }

    #[test]
    fn a_barrier_outside_the_kernel_is_named() {
        let text = "define void @f() {\n call void @__bh_barrier()\n ret void }
                    define void @k() {\n call void @f()\n ret void }";
        assert!(
            complaint(text, calls).contains("`call void @__bh_barrier()` is in a function that stays scalar")
        );
        assert!(complaint(text, |module, _| emitted(module)).contains("was not lowered"));
    }

    #[test]
    fn each_breach_of_the_normal_form_is_named() {
        for (body, words) in [
            ("%v = alloca i32\n ret void", "still on the stack"),
            ("unreachable", "neither a branch nor a return"),
            ("ret void\n lost: ret void", "never reached"),
            ("br i1 %c, label %a, label %z\n a: br i1 %c, label %a, label %z\n z: ret void", "one preheader"),
            (
                "br label %a\n a: %n = xor i1 %c, 1\n br i1 %c, label %a, label %z\n z: %m = xor i1 %n, 1\n ret void",
                "out of a loop without a phi",
            ),
        ] {
            let text = format!("define void @k(i1 %c) {{\n{body}\n}}");
            let said = complaint(&text, |_, kernel| normal_form(&Cfg::new(kernel)));
            assert!(said.contains(words), "{said}");
        }
    }

    #[test]
    fn an_analysis_that_the_code_has_outlived_is_noticed() {
        let text = "define void @k(ptr %p, ptr %q) {
            %id = call i64 @__bh_global_id_x()
            %own = getelementptr i32, ptr %p, i64 %id
            %one = load i32, ptr %q
            ret void }";
        let said = complaint(text, |module, kernel| {
            let analysed = analyse(module, kernel);
            version(&analysed).unwrap();
            let [_, own, load, _] = kernel.instructions().collect::<Vec<_>>()[..] else { panic!() };
            load.set_operand(0, own);
            version(&analysed)
        });
        assert!(said.contains("a lowering that its address does not allow"), "{said}");
    }
}
