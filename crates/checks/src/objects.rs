//! The blocks of memory that a kernel can point into.

use std::collections::HashMap;

use bulkhead_kernel_ir::graph::closure;
use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, IntPredicate::*, Layout, Module, Opcode::*, Value};
use bulkhead_protocol::abi::ALIGNMENT;
use bulkhead_protocol::check::{self, ALL_MEMORY_BYTES, LOWEST_ADDRESS, Variable};
use bulkhead_protocol::code::SMALL_BUFFER_BYTES;
use bulkhead_protocol::pointers::Slots;
use bulkhead_protocol::signature::{ArgumentKind, KernelSignature};

use super::parameters::Parameters;
use super::variables;

/// The number of the object that stands for all other memory.
pub const UNKNOWN: usize = 0;

pub struct Object {
    /// The argument or the variable. Offsets count from here.
    pub root: Value,
    /// The bytes ahead of the root.
    pub before: Value,
    /// The size for reading, then for writing.
    pub bytes: [Value; 2],
    /// The same as `int`s, if they fit one and nothing lies ahead of the root.
    pub short_bytes: Option<[Value; 2]>,
    /// The device provides this for a `local` argument.
    pub shadow: Option<Value>,
    /// A pointer that comes out of memory may point here.
    is_exposed: bool,
    about: check::Object,
}

impl Object {
    fn of_size(root: Value, bytes: u64, is_read_only: bool, about: check::Object) -> Self {
        let types = root.ty().types();
        let sizes = [bytes as i64, if is_read_only { 0 } else { bytes as i64 }];
        Self {
            root,
            before: types.i64(0),
            bytes: sizes.map(|size| types.i64(size)),
            short_bytes: (bytes < SMALL_BUFFER_BYTES).then(|| sizes.map(|size| types.i32(size))),
            shadow: None,
            is_exposed: true,
            about,
        }
    }

    pub fn is_local(&self) -> bool {
        self.root.ty().address_space() == space::LOCAL
    }

    /// Keeps a variable's place from deciding, by luck, whether an access to it is aligned.
    pub fn align_to(&self, bytes: u32) {
        if self.root.is(LLVMAlloca) || self.root.is_global_variable() && !self.root.is_declaration() {
            self.root.set_alignment(self.root.alignment().max(bytes.min(ALIGNMENT as u32)));
        }
    }

    /// How far an address lies from the root.
    pub fn offset_of(&self, builder: &Builder, address: Value) -> Value {
        builder.sub(address, builder.cast(LLVMPtrToInt, self.root, address.ty()))
    }
}

pub struct Objects {
    all: Vec<Object>,
    numbers: HashMap<Value, usize>,
}

impl Objects {
    pub fn of(
        module: &Module,
        kernel: Value,
        signature: &KernelSignature,
        parameters: &Parameters,
        small_buffers: Slots,
    ) -> Self {
        let (types, layout) = (module.types(), module.layout());
        let null = types.pointer(space::GLOBAL).zero();
        let mut all = vec![Object {
            before: types.i64(-(LOWEST_ADDRESS as i64)),
            is_exposed: false,
            ..Object::of_size(null, ALL_MEMORY_BYTES, false, check::Object::Unknown)
        }];
        for (index, (root, argument)) in kernel.parameters().zip(&signature.arguments).enumerate() {
            let name = argument.info.as_ref().map_or_else(|| own_name(root), |info| info.name.clone());
            let about = check::Object::Argument { index: index as u32, name };
            if let Some(extent) = parameters.extents.get(&index) {
                let is_small = small_buffers.contains(index as u32) || extent.shadow.is_some();
                all.push(Object {
                    root,
                    before: if is_small { types.i64(0) } else { extent.before },
                    bytes: extent.bytes,
                    short_bytes: is_small.then_some(extent.short_bytes),
                    shadow: extent.shadow,
                    is_exposed: true,
                    about,
                });
            } else if let ArgumentKind::Image(..) = argument.kind {
                all.push(Object { is_exposed: false, ..Object::of_size(root, 0, true, about) });
            }
        }
        let globals = module.globals().into_iter().filter(|global| global.is_used());
        all.extend(globals.filter_map(|global| global_variable(global, layout)));
        all.extend(kernel.instructions().filter_map(|at| private_variable(at, layout)));
        let numbers = all.iter().enumerate().map(|(number, object)| (object.root, number)).collect();
        Self { all, numbers }
    }

    pub fn get(&self, number: usize) -> &Object {
        &self.all[number]
    }

    pub fn number_of(&self, root: Value) -> Option<usize> {
        self.numbers.get(&root).copied()
    }

    /// The objects that a pointer of unknown origin in this address space may point into.
    pub fn exposed_to(&self, address_space: u32) -> impl Iterator<Item = usize> {
        let is_within = move |object: &Object| {
            address_space == space::GENERIC || object.root.ty().address_space() == address_space
        };
        (0..self.all.len())
            .filter(move |number| self.all[*number].is_exposed && is_within(&self.all[*number]))
    }

    /// A property of whichever of the `possible` objects has the number `chosen`.
    pub fn choose(
        &self,
        builder: &Builder,
        possible: &[usize],
        chosen: Value,
        mut property: impl FnMut(usize) -> Value,
    ) -> Value {
        let first = property(possible[0]);
        possible[1..].iter().fold(first, |others, number| {
            let is_chosen = builder.compare(LLVMIntEQ, chosen, chosen.ty().constant(*number as i64));
            builder.select(is_chosen, property(*number), others)
        })
    }

    pub fn describe(&self) -> Vec<check::Object> {
        self.all.iter().map(|object| object.about.clone()).collect()
    }
}

fn variable(root: Value, bytes: u64, is_read_only: bool, name: &str) -> Object {
    let space = match root.ty().address_space() {
        space::PRIVATE => "private",
        space::CONSTANT => "constant",
        space::LOCAL => "local",
        _ => "global",
    };
    let about = Variable { space: space.into(), name: name.into(), bytes, is_read_only };
    Object::of_size(root, bytes, is_read_only, check::Object::Variable(about))
}

fn global_variable(global: Value, layout: Layout) -> Option<Object> {
    let name = match variables::original(global) {
        Some((_, name)) => name,
        None if global.is_declaration() => return None,
        // A string literal.
        None if global.name().starts_with(".str") => String::new(),
        None => global.name(),
    };
    // Front ends put a function's name or an id in front, and a number behind a name that is taken.
    let is_name = |part: &&str| part.starts_with(|first: char| first.is_alphabetic() || first == '_');
    let name = bulkhead_llvm::demangle(name.strip_suffix(".cl").unwrap_or(&name));
    let own_name = name.rsplit(['.', ':']).find(is_name).unwrap_or_default();
    let is_read_only = global.is_read_only() || global.ty().address_space() == space::CONSTANT;
    // The neighbours of a program's variable may be unknown here, and the end of one is the start of the next.
    let is_exposed = !global.is_declaration();
    Some(Object { is_exposed, ..variable(global, layout.size(global.value_type()), is_read_only, own_name) })
}

fn private_variable(instruction: Value, layout: Layout) -> Option<Object> {
    let count = instruction.is(LLVMAlloca).then(|| instruction.operand(0).as_uint())??;
    let bytes = layout.size(instruction.allocated_type()).saturating_mul(count);
    Some(Object {
        is_exposed: escapes(instruction),
        ..variable(instruction, bytes, false, &own_name(instruction))
    })
}

/// Without the suffixes of inlining and splitting. Clang's temporaries have none.
pub fn own_name(value: Value) -> String {
    let name = value.name();
    if ["agg.tmp", "ref.tmp", "byval-temp"].iter().any(|temporary| name.starts_with(temporary)) {
        return String::new();
    }
    name.split('.').next().unwrap_or_default().into()
}

fn escapes(variable: Value) -> bool {
    let is_derived = |user: &Value| user.ty().is_pointer() && !user.is(LLVMLoad) && !user.is(LLVMCall);
    let pointers = closure(&[variable], |pointer| pointer.users().into_iter().filter(is_derived).collect());
    pointers.into_iter().any(|pointer| {
        pointer.users().into_iter().any(|user| {
            user.is(LLVMPtrToInt)
                || user.is(LLVMInsertValue)
                || user.is(LLVMStore) && user.operand(0) == pointer
        })
    })
}
