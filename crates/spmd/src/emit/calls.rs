//! Calls of functions that were too big to inline. Each gets a vector form that takes a mask.

use std::cell::RefCell;

use bulkhead_kernel_ir::inline::is_outlined;
use bulkhead_kernel_ir::intrinsics::{self, Intrinsic};
use bulkhead_llvm::{Builder, Linkage, Module, Type, Value};

use super::body::{Body, Lanes, Part};
use super::{TileContext, flow};
use crate::analysis::cfg::Cfg;
use crate::analysis::shape::{Certainty, Shape};
use crate::analysis::shapes::Shapes;
use crate::plan::Version;

/// Past this many forms of one function, the next takes any arguments.
const MOST_FORMS: usize = 3;
const FAST_CALLING_CONVENTION: u32 = 8;

struct Form {
    scalar: Value,
    parameters: Vec<Shape>,
    vector: Value,
    version: Version,
}

/// The vector forms that have been made so far.
pub struct Forms {
    made: RefCell<Vec<Form>>,
    /// Some function that stays a call uses work-item functions, so all are passed what those need.
    know_their_place: bool,
}

impl Forms {
    pub fn new(module: &Module) -> Self {
        let is_hidden = |(kind, call): (Intrinsic, Value)| {
            kind != Intrinsic::Private && is_outlined(call.block().function())
        };
        Self {
            made: RefCell::default(),
            know_their_place: intrinsics::calls(module).into_iter().any(is_hidden),
        }
    }

    /// Each form, with what it was made from.
    pub fn finish(self) -> (Vec<Value>, Vec<Version>) {
        self.made.into_inner().into_iter().map(|form| (form.vector, form.version)).unzip()
    }
}

impl Body<'_> {
    pub fn call_outlined(&self, call: Value, callee: Value, part: Part) -> Option<Value> {
        let forms = &self.tile.forms.made;
        let shape = |argument: Value| Shape {
            stride: self.shapes.of(argument).stride.filter(|stride| stride.certainty == Certainty::Exact),
            ..Shape::SAME
        };
        let find = |parameters: &[Shape]| {
            forms
                .borrow()
                .iter()
                .find(|form| form.scalar == callee && form.parameters == parameters)
                .map(|form| form.vector)
        };
        let mut parameters: Vec<Shape> = call.arguments().map(shape).collect();
        let count = forms.borrow().iter().filter(|form| form.scalar == callee).count();
        if count >= MOST_FORMS && self.wide.width > 1 && find(&parameters).is_none() {
            parameters.fill(Shape { stride: None, ..Shape::SAME });
        }

        let mut arguments = vec![part.mask, self.private_memory(part.index)];
        if self.tile.forms.know_their_place {
            let tile = self.tile;
            let position = [0, 1, 2].map(|dimension| self.position_of(dimension, part.index));
            let blocks = [tile.launch, tile.scratch, tile.group_scratch];
            arguments.extend([position, tile.origin, tile.group_id, tile.local_size, blocks].concat());
        }
        for (argument, shape) in call.arguments().zip(&parameters) {
            arguments.extend(
                shape
                    .has_base()
                    .then(|| self.base_as(argument, part.index, self.base_type(argument.ty(), *shape))),
            );
            arguments.extend((!shape.is_uniform()).then(|| self.vector(argument, part.index)));
        }
        let result = self.wide.ty(call.ty());
        let vector = find(&parameters).unwrap_or_else(|| {
            let types: Vec<Type> = arguments.iter().map(|argument| argument.ty()).collect();
            let (vector, version) = self.emit_form(callee, &parameters, result.function(&types));
            forms.borrow_mut().push(Form { scalar: callee, parameters, vector, version });
            vector
        });
        self.if_active(part, result, || {
            Some(self.wide.call(vector, &arguments)).filter(|_| !result.is_void())
        })
    }

    fn emit_form(&self, scalar: Value, parameters: &[Shape], ty: Type) -> (Value, Version) {
        let function = self.tile.module.add_function(&format!("{}.vector", scalar.name()), ty);
        function.set_linkage(Linkage::LLVMInternalLinkage);
        function.set_calling_convention(FAST_CALLING_CONVENTION);
        let builder = Builder::at_end(function.append_block(""));
        let mut tile = TileContext {
            builder: &builder,
            arena: function.parameter(1),
            keeps_private_memory: false,
            prefetches_groups: false,
            arguments: Vec::new(),
            local_variables: Vec::new(),
            carried: Vec::new(),
            spares: RefCell::default(),
            item_in_groups: self.tile.item_in_groups.clone(),
            ..*self.tile
        };
        let (mut passed, mut position) = (function.parameters().skip(2), self.position);
        if tile.forms.know_their_place {
            let mut three = || [(); 3].map(|()| passed.next().expect("the caller passes them"));
            [position, tile.origin, tile.group_id, tile.local_size] = [(); 4].map(|()| three());
            [tile.launch, tile.scratch, tile.group_scratch] = three();
        }
        let cfg = Cfg::new(scalar);
        let inputs = || scalar.parameters().zip(parameters.iter().copied());
        let shapes = Shapes::of_call(&cfg, self.shapes.spread.one_part(), self.shapes.premises, inputs());
        let version = Version::new(cfg, shapes, self.options, self.wide.width == 1);
        let mut body = Body::new(&tile, &version, position);
        for (parameter, shape) in inputs() {
            let mut next_if = |is_passed: bool| is_passed.then(|| passed.next()).flatten();
            let lanes = Lanes { base: next_if(shape.has_base()), vector: next_if(!shape.is_uniform()) };
            body.values.insert(parameter, vec![lanes]);
        }
        let result = (!ty.return_type().is_void()).then(|| builder.variable(ty.return_type()));
        body.result = result;
        flow::emit(&mut body, vec![function.parameter(0)]);
        builder.ret(result.map(|result| builder.load(ty.return_type(), result)));
        // Its source locations belong to the scalar function.
        function.instructions().for_each(Value::clear_location);
        (function, version)
    }
}
