//! Functions, calls and entry points.

use bulkhead_kernel_ir::space;
use bulkhead_llvm::{Builder, Lines, Linkage, Place, Value};
use spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, Op, StorageClass};

use super::pipes::is_read_only;
use super::reader::Instruction;
use super::words::kernels_reaching;
use super::{Made, Translator};
use crate::portable::{KERNEL_CONVENTION, signature};
use crate::progress::{Result, Stop};

impl Translator<'_> {
    pub(super) fn translate_module(&mut self) -> Result<()> {
        let spirv = self.spirv;
        let functions = spirv.instructions.split(|instruction| instruction.op == Op::FunctionEnd);
        let functions: Vec<&[Instruction]> = functions
            .filter_map(|part| Some(&part[part.iter().position(|start| start.op == Op::Function)?..]))
            .collect();
        let placed = |function: &[Instruction]| {
            let id = function[0].id;
            move |stop| match stop {
                Stop::Rejected(log) => {
                    Stop::Rejected(format!("{}{}\n", log.trim_end(), kernels_reaching(&spirv.words, id)))
                }
                other => other,
            }
        };
        functions.iter().try_for_each(|function| self.declare(function).map_err(placed(function)))?;
        for variable in spirv.all(Op::Variable) {
            // Built-in variables are made where they are used. Early translators declare them as constants.
            let is_built_in = spirv.decoration(variable.id, Decoration::BuiltIn).is_some();
            let is_stored =
                ![StorageClass::Function as u32, StorageClass::Input as u32].contains(&variable.words[0]);
            if is_stored && !is_built_in {
                self.value(variable.id)?;
            }
        }
        let first_place = spirv.all(Op::Line).find_map(|line| spirv.place(line));
        let mut lines = first_place.map(|(file, _)| Lines::new(self.module, &file));
        functions
            .iter()
            .try_for_each(|function| self.body(function, lines.as_mut()).map_err(placed(function)))?;
        for entry in spirv.all(Op::EntryPoint) {
            functions
                .iter()
                .filter(|function| function[0].id == entry.words[1])
                .try_for_each(|function| self.kernel(entry, function, lines.as_mut()))?;
        }
        Ok(())
    }

    fn declare(&self, instructions: &[Instruction]) -> Result<()> {
        let (name, linkage, _) = self.symbol(instructions[0].id);
        let function = self.module.add_function(&name, self.ty(instructions[0].words[1])?);
        if instructions.iter().any(|instruction| instruction.op == Op::Label) {
            function.set_linkage(linkage);
        }
        self.define(instructions[0].id, function);
        parameters(instructions)
            .zip(function.parameters())
            .for_each(|(parameter, value)| self.define(parameter.id, value));
        self.describe(function, instructions)
    }

    fn describe(&self, function: Value, instructions: &[Instruction]) -> Result<()> {
        function.add_attribute(Place::Function, "convergent", 0);
        function.add_attribute(Place::Function, "nounwind", 0);
        for (index, parameter) in (0..).zip(parameters(instructions)) {
            let attributes = self.spirv.decorations(parameter.id, Decoration::FuncParamAttr);
            for attribute in attributes.filter(|_| self.spirv.definition(parameter.ty).op == Op::TypePointer)
            {
                match FunctionParameterAttribute::from_u32(attribute[0]) {
                    Some(FunctionParameterAttribute::ByVal) => {
                        let ty = self.stored_type(self.spirv.pointee_of(parameter.id))?;
                        function.add_type_attribute(Place::Parameter(index), "byval", ty);
                    }
                    Some(FunctionParameterAttribute::NoAlias) => {
                        function.add_attribute(Place::Parameter(index), "noalias", 0)
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// One function may be several entry points, so each gets a kernel of its own that calls it.
    fn kernel(
        &self,
        entry: &Instruction,
        instructions: &[Instruction],
        lines: Option<&mut Lines>,
    ) -> Result<()> {
        if entry.words[0] != ExecutionModel::Kernel as u32 {
            return entry.unsupported("an execution model other than Kernel");
        }
        let (name, function) = (entry.text(2), self.value(entry.words[1])?);
        // Translators list blocks too, which no host could launch.
        if function
            .parameters()
            .next()
            .is_some_and(|first| first.ty() == self.module.types().pointer(space::GENERIC))
            && self
                .spirv
                .declared(Op::Capability)
                .any(|at| at.words[0] == spirv::Capability::DeviceEnqueue as u32)
        {
            return Ok(());
        }
        if let Some(namesake) = self.module.function(&name).or(self.module.global(&name)) {
            namesake.set_name(&format!("%{name}"));
            if !namesake.is_declaration() {
                namesake.set_linkage(Linkage::LLVMInternalLinkage);
            }
        }
        let kernel = self.module.add_function(&name, function.value_type());
        kernel.set_calling_convention(KERNEL_CONVENTION);
        self.describe(kernel, instructions)?;
        for (parameter, value) in parameters(instructions).zip(kernel.parameters()) {
            value.set_name(self.spirv.name(parameter.id));
        }
        let builder = Builder::at_end(kernel.append_block(""));
        lines.into_iter().for_each(|lines| lines.enter(kernel, &builder));
        forward(&builder, function, &kernel.parameters().collect::<Vec<_>>());
        builder.ret(None);

        kernel.add_text_attribute(
            Place::Function,
            "uniform-work-group-size",
            &self.options.uniform_groups.to_string(),
        );
        self.describe_handles(kernel, instructions)?;
        self.spirv
            .declared(Op::ExecutionMode)
            .chain(self.spirv.declared(Op::ExecutionModeId))
            .filter(|mode| mode.words[0] == entry.words[1])
            .try_for_each(|mode| self.apply_mode(kernel, mode))
    }

    fn describe_handles(&self, kernel: Value, instructions: &[Instruction]) -> Result<()> {
        let types = self.module.types();
        let [mut names, mut accesses, mut qualifiers] = [(); 3].map(|()| Vec::new());
        for ty in parameters(instructions).map(|parameter| self.spirv.definition(parameter.ty)) {
            let (name, access) = match ty.op {
                Op::TypeImage => super::images::Image::of(ty)
                    .map(|image| (format!("{}_t", image.name), image.access_name()))?,
                Op::TypeSampler => ("sampler_t".into(), "none"),
                Op::TypeQueue => ("queue_t".into(), "none"),
                Op::TypePipe => (String::new(), if is_read_only(ty) { "read_only" } else { "write_only" }),
                _ => (String::new(), "none"),
            };
            names.push(types.string_node(&name));
            qualifiers.push(types.string_node(if ty.op == Op::TypePipe { "pipe" } else { "" }));
            accesses.push(types.string_node(access));
        }
        kernel.set_attachment("kernel_arg_base_type", &names);
        kernel.set_attachment("kernel_arg_type_qual", &qualifiers);
        kernel.set_attachment("kernel_arg_access_qual", &accesses);
        Ok(())
    }

    fn apply_mode(&self, kernel: Value, mode: &Instruction) -> Result<()> {
        use ExecutionMode::*;
        let node = match ExecutionMode::from_u32(mode.words[1]) {
            Some(LocalSize | LocalSizeId) => "reqd_work_group_size",
            Some(SubgroupSize) => signature::SUB_GROUP_SIZE,
            Some(SubgroupsPerWorkgroup | SubgroupsPerWorkgroupId) => signature::SUB_GROUPS,
            Some(LocalSizeHint | LocalSizeHintId | VecTypeHint | ContractionOff) => return Ok(()),
            _ => return mode.unsupported("this execution mode"),
        };
        let numbers = match mode.op {
            Op::ExecutionModeId => self.operands(&mode.words[2..])?,
            _ => mode.words[2..].iter().map(|number| self.module.types().i32((*number).into())).collect(),
        };
        kernel.set_attachment(node, &numbers);
        Ok(())
    }

    pub(super) fn call(&self, instruction: &Instruction) -> Result<Option<Made>> {
        Ok(Some(match instruction.op {
            Op::FunctionCall => Made::Value(forward(
                &self.builder,
                self.operand(instruction, 0)?,
                &self.operands(&instruction.words[1..])?,
            )),
            Op::ExtInst => self.extended(instruction)?,
            Op::ExpectKHR => Made::Value(self.operand(instruction, 0)?),
            // These only advise.
            Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge | Op::AssumeTrueKHR => {
                Made::Nothing
            }
            Op::LifetimeStart | Op::LifetimeStop => Made::Nothing,
            _ => return Ok(None),
        }))
    }
}

fn parameters(function: &[Instruction]) -> impl Iterator<Item = &Instruction> {
    function.iter().filter(|instruction| instruction.op == Op::FunctionParameter)
}

/// A call has to repeat which arguments are copies.
fn forward(builder: &Builder, function: Value, arguments: &[Value]) -> Value {
    let call = builder.call(function, arguments);
    for place in (0..arguments.len() as u32).map(Place::Parameter) {
        if let Some(ty) = function.attribute_type(place, "byval") {
            call.add_type_attribute(place, "byval", ty);
        }
    }
    call
}
