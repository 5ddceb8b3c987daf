//! The checks of builds with debug assertions. Without those, each of these tests would be undefined behaviour.

#![cfg(debug_assertions)]

use std::collections::HashMap;

use bulkhead_llvm::{Builder, Context, Module, TargetMachine, Value};

const TEXT: &str = "
define i32 @f(i32 %x, ptr %p) {
  %unused = add nsw i32 %x, 1
  %mixed = xor i32 %x, 5
  %loaded = load volatile i32, ptr %p
  ret i32 %mixed
nowhere:
  ret i32 0
}";

/// The module, with `%unused`, `%mixed` and `%loaded`.
fn sample() -> (Module, [Value; 3]) {
    let module = Context::default().parse_text(TEXT).unwrap();
    let mut instructions = module.function("f").unwrap().instructions();
    (module, [(); 3].map(|()| instructions.next().unwrap()))
}

fn run_passes(module: &Module, passes: &str) {
    let machine = TargetMachine::new("x86_64-unknown-linux-gnu", "x86-64-v2", "", true).unwrap();
    machine.run_passes(module, passes).unwrap();
}

#[test]
fn values_that_survive_a_pass_stay_usable() {
    let (module, [unused, mixed, loaded]) = sample();
    assert!(unused.has_no_signed_wrap());
    run_passes(&module, "dce");
    assert!(loaded.is_volatile() && mixed.operand(1).as_int() == Some(5) && mixed != unused);
}

#[test]
#[should_panic = "used after its deletion"]
fn an_erased_value_is_dead() {
    let (_module, [unused, ..]) = sample();
    unused.erase();
    unused.ty();
}

#[test]
#[should_panic = "used after its deletion"]
fn a_value_that_a_pass_deleted_is_dead_as_an_argument_too() {
    let (module, [unused, mixed, _]) = sample();
    run_passes(&module, "dce");
    Builder::before(mixed).intrinsic("llvm.ctpop", mixed.ty(), &[unused]);
}

#[test]
#[should_panic = "used after its deletion"]
fn a_block_that_a_pass_deleted_is_dead() {
    let (module, [_, mixed, _]) = sample();
    let nowhere = mixed.block().function().blocks().last().unwrap();
    run_passes(&module, "simplifycfg");
    nowhere.terminator();
}

#[test]
#[should_panic = "used after its deletion"]
fn a_constant_dies_with_its_context() {
    let (module, [_, mixed, _]) = sample();
    let five = mixed.operand(1);
    drop(module);
    five.as_int();
}

#[test]
#[should_panic = "compared with the one that took its address"]
fn a_new_value_does_not_get_a_deleted_one_s_entry() {
    let (_module, [_, mixed, _]) = sample();
    let (builder, mut shapes) = (Builder::before(mixed), HashMap::new());
    // The allocator soon gives an address out again.
    for round in 0..1000 {
        let fresh = builder.not(mixed.operand(0));
        shapes.insert(fresh, round);
        fresh.erase();
    }
}

#[test]
#[should_panic = "is still used"]
fn a_used_value_is_not_erased() {
    let (_module, [_, mixed, _]) = sample();
    mixed.erase();
}

#[test]
#[should_panic = "has no operand 2"]
fn an_operand_is_in_range() {
    let (_module, [_, mixed, _]) = sample();
    mixed.operand(2);
}

#[test]
#[should_panic = "another type"]
fn a_replacement_has_the_same_type() {
    let (_module, [_, mixed, loaded]) = sample();
    mixed.replace_uses_with(loaded.operand(0));
}

#[test]
fn a_method_refuses_the_wrong_kind_of_value_or_type() {
    let misuses: [fn(Value); 9] = [
        |xor| _ = xor.operand(0).is_volatile(),
        |xor| xor.set_volatile(true),
        |xor| _ = xor.has_no_signed_wrap(),
        |xor| _ = xor.int_predicate(),
        |xor| _ = xor.incoming().count(),
        |xor| _ = xor.alignment(),
        |xor| _ = xor.entry_block(),
        |xor| _ = xor.operand(0).block(),
        |xor| _ = xor.ty().address_space(),
    ];
    for misuse in misuses {
        let panic = std::panic::catch_unwind(|| misuse(sample().1[1])).unwrap_err();
        assert!(panic.downcast_ref::<String>().unwrap().contains("of the kind"));
    }
}
