//! The parameters that a checked kernel has beyond its own. They come from the argument block like the others,
//! so the vectoriser knows that they never change.

use std::collections::HashMap;
use std::mem::offset_of;

use bulkhead_kernel_ir::space;
use bulkhead_kernel_ir::{aliasing, wrapper};
use bulkhead_llvm::{Module, Place, Type, Value};
use bulkhead_protocol::check::{Extent, Header};
use bulkhead_protocol::signature::{Argument, ArgumentKind, KernelSignature};

pub struct Parameters {
    pub findings: Value,
    pub watcher: Value,
    pub first_group: Value,
    pub zero: Value,
    /// For each pointer argument, by its index.
    pub extents: HashMap<usize, ExtentParameters>,
}

/// The fields of an [`Extent`].
#[derive(Clone, Copy)]
pub struct ExtentParameters {
    pub before: Value,
    /// For reading, then for writing.
    pub bytes: [Value; 2],
    /// Their low halves.
    pub short_bytes: [Value; 2],
    pub shadow: Option<Value>,
}

/// The kernel's parameters, as they are being added to.
struct List<'a> {
    types: Vec<Type>,
    signature: &'a mut KernelSignature,
}

impl List<'_> {
    /// Returns the new parameter's index.
    fn push(&mut self, ty: Type, offset: usize) -> u32 {
        let kind = if ty.is_pointer() { ArgumentKind::Local } else { ArgumentKind::Value };
        self.signature.arguments.push(Argument { kind, offset: offset as u32, bytes: 8, info: None });
        self.types.push(ty);
        self.types.len() as u32 - 1
    }
}

impl Parameters {
    /// The new kernel only calls the old one.
    pub fn add(module: &Module, kernel: &mut Value, signature: &mut KernelSignature) -> Self {
        let (types, inner) = (module.types(), *kernel);
        let (long, header) = (types.int(64), Header::offset(signature) as usize);
        // A kernel that takes an image has lost these names, and a copy of a struct is called after them.
        for (parameter, argument) in inner.parameters().zip(&signature.arguments) {
            argument.info.iter().for_each(|info| parameter.set_name(&info.name));
        }
        let kinds: Vec<ArgumentKind> = signature.arguments.iter().map(|argument| argument.kind).collect();
        let mut list = List { types: inner.parameters().map(Value::ty).collect(), signature };
        let fields = [
            offset_of!(Header, findings),
            offset_of!(Header, watcher),
            offset_of!(Header, first_group),
            offset_of!(Header, zero),
        ]
        .map(|field| list.push(long, header + field));
        let mut extents = Vec::new();
        for (index, kind) in kinds.iter().enumerate() {
            if matches!(kind, ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Local) {
                let extent = header + size_of::<Header>() + index * size_of::<Extent>();
                let sizes = [offset_of!(Extent, bytes), offset_of!(Extent, writable_bytes)];
                let before = list.push(long, extent + offset_of!(Extent, before));
                let sizes = [long, types.int(32)].map(|ty| sizes.map(|field| list.push(ty, extent + field)));
                let shadow = (*kind == ArgumentKind::Local)
                    .then(|| list.push(types.pointer(space::LOCAL), extent + offset_of!(Extent, shadow)));
                extents.push((index, before, sizes, shadow));
            }
        }

        let outer = wrapper::around(module, inner, &list.types);
        // Or else the optimiser would take a path that ends in a null pointer for one that is never run.
        outer.add_attribute(Place::Function, "null_pointer_is_valid", 0);
        aliasing::drop_restrict(outer);
        *kernel = outer;
        let parameter = |index| outer.parameter(index);
        let [findings, watcher, first_group, zero] = fields.map(parameter);
        let extents = extents.into_iter().map(|(index, before, sizes, shadow)| {
            let [bytes, short_bytes] = sizes.map(|pair| pair.map(parameter));
            let (before, shadow) = (parameter(before), shadow.map(parameter));
            (index, ExtentParameters { before, bytes, short_bytes, shadow })
        });
        Self { findings, watcher, first_group, zero, extents: extents.collect() }
    }
}
