//! Calls into the library, and the variables through which SPIR-V asks where a work-item is.

use bulkhead_llvm::{IntPredicate, Type, Value};
use bulkhead_protocol::capabilities::Capability;
use spirv::{BuiltIn, Op};

use super::reader::{Id, Instruction};
use super::{Made, Translator};
use crate::portable::mangling::{CType, mangle};
use crate::progress::{Result, Stop};

/// SPIR-V's integers have no sign, so the instruction says which overload it means.
#[derive(Clone, Copy)]
pub enum Sign {
    Signed,
    Unsigned,
    /// Signed if there is such an overload.
    Either,
}

#[derive(Clone)]
pub enum Argument {
    Number(Value),
    /// An address, and the type of what it points to.
    Pointer(Value, Type),
    /// An argument whose type does not depend on the sign.
    Fixed(Value, CType),
}

impl Argument {
    pub fn unsigned(value: Value) -> Self {
        CType::number(value.ty(), false).map_or(Self::Number(value), |ty| Self::Fixed(value, ty))
    }

    pub fn signed(value: Value) -> Self {
        CType::number(value.ty(), true).map_or(Self::Number(value), |ty| Self::Fixed(value, ty))
    }

    pub fn named(value: Value, name: &str) -> Self {
        Self::Fixed(value, CType::Named(name.into()))
    }

    fn value(&self) -> Value {
        let (Self::Number(value) | Self::Pointer(value, _) | Self::Fixed(value, _)) = self;
        *value
    }

    fn c_type(&self, signed: bool, is_const: bool) -> Option<CType> {
        match self {
            Self::Number(value) => CType::number(value.ty(), signed),
            Self::Pointer(address, to) => {
                Some(CType::number(*to, signed)?.pointer_to(address.ty().address_space(), is_const))
            }
            Self::Fixed(_, ty) => Some(ty.clone()),
        }
    }
}

impl Translator<'_> {
    pub(super) fn argument(&self, id: Id) -> Result<Argument> {
        Ok(match self.spirv.type_of(id).op {
            Op::TypePointer => Argument::Pointer(self.value(id)?, self.ty(self.spirv.pointee_of(id))?),
            _ => Argument::Number(self.value(id)?),
        })
    }

    pub(super) fn built_in(
        &self,
        name: &str,
        result: Type,
        arguments: &[Argument],
        sign: Sign,
    ) -> Result<Value> {
        let signs = match sign {
            Sign::Signed => &[true][..],
            Sign::Unsigned => &[false],
            Sign::Either => &[true, false],
        };
        // Where a built-in takes a pointer to `const`, that is its last pointer.
        let last_pointer = arguments.iter().rposition(|argument| matches!(argument, Argument::Pointer(..)));
        let overload = |signed, is_const: bool| {
            let types = arguments
                .iter()
                .enumerate()
                .map(|(at, it)| it.c_type(signed, is_const && Some(at) == last_pointer));
            Some(mangle(name, &types.collect::<Option<Vec<_>>>()?))
                .filter(|symbol| bulkhead_builtins::find(symbol).is_some())
        };
        let values: Vec<Value> = arguments.iter().map(Argument::value).collect();
        let types: Vec<Type> = values.iter().map(|value| value.ty()).collect();
        let symbol =
            signs.iter().find_map(|signed| overload(*signed, false).or_else(|| overload(*signed, true)));
        let symbol = symbol
            .ok_or_else(|| Stop::rejected(format!("SPIR-V: OpenCL has no built-in {name} for {types:?}")))?;
        Ok(self.by_name(&symbol, result, &values))
    }

    /// For a function that has no overloads.
    pub(super) fn by_name(&self, symbol: &str, result: Type, values: &[Value]) -> Value {
        let types: Vec<Type> = values.iter().map(|value| value.ty()).collect();
        self.builder.call(self.module.declare(symbol, result.function(&types)), values)
    }

    /// Clocks and bfloat16.
    pub(super) fn of_small_extension(&self, instruction: &Instruction) -> Result<Option<Made>> {
        let convert = |name: fn(String) -> String| {
            let operand = self.operand(instruction, 0)?;
            self.numeric(
                &name(lanes_suffix(operand.ty())),
                self.ty(instruction.ty)?,
                &[operand],
                Sign::Unsigned,
            )
        };
        Ok(Some(Made::Value(match instruction.op {
            Op::ReadClockKHR => {
                self.require(Capability::KernelClock, instruction)?;
                let ticks =
                    self.numeric("clock_read_device", self.builder.types.int(64), &[], Sign::Unsigned)?;
                self.builder.bitcast(ticks, self.ty(instruction.ty)?)
            }
            Op::ConvertFToBF16INTEL => {
                convert(|lanes| format!("intel_convert_bfloat16{lanes}_as_ushort{lanes}"))?
            }
            Op::ConvertBF16ToFINTEL => {
                convert(|lanes| format!("intel_convert_as_bfloat16{lanes}_float{lanes}"))?
            }
            _ => return Ok(None),
        })))
    }

    pub(super) fn numeric(&self, name: &str, result: Type, numbers: &[Value], sign: Sign) -> Result<Value> {
        self.built_in(name, result, &numbers.iter().copied().map(Argument::Number).collect::<Vec<_>>(), sign)
    }

    /// The library takes and gives a truth value as an `int`.
    pub(super) fn with_truth_values(
        &self,
        name: &str,
        result: Type,
        arguments: &[Argument],
        sign: Sign,
    ) -> Result<Value> {
        let is_truth = |ty: Type| ty.scalar().is_integer() && ty.scalar().bits() == 1;
        let as_int = |ty: Type| shaped(self.builder.types.int(32), ty);
        let widen = |argument: &Argument| match argument {
            Argument::Number(value) if is_truth(value.ty()) => {
                Argument::Number(self.builder.resize(*value, as_int(value.ty()), false))
            }
            other => other.clone(),
        };
        let arguments: Vec<Argument> = arguments.iter().map(widen).collect();
        if !is_truth(result) {
            return self.built_in(name, result, &arguments, sign);
        }
        Ok(self.is_not_zero(self.built_in(name, as_int(result), &arguments, sign)?))
    }

    pub(super) fn is_not_zero(&self, value: Value) -> Value {
        self.builder.compare(IntPredicate::LLVMIntNE, value, value.ty().zero())
    }

    /// A private copy, made anew for each use. The optimiser removes it, and the queries that are not needed.
    pub(super) fn built_in_variable(&self, variable: &Instruction, kind: u32) -> Result<Value> {
        use BuiltIn::*;
        let (types, ty) = (self.builder.types, self.ty(self.spirv.pointee_of(variable.id))?);
        let query = |name: &str, result: Type, arguments: &[Value]| {
            self.numeric(&format!("get_{name}"), result, arguments, Sign::Unsigned)
        };
        let scalar =
            |name, bits| Ok(self.builder.resize(query(name, types.int(bits), &[])?, ty.scalar(), false));
        let mask = |relation| query(&format!("sub_group_{relation}_mask"), types.int(32).vector(4), &[]);
        let by_dimension = |name| {
            let lanes =
                (0..ty.lanes()).map(|dimension| query(name, types.int(64), &[types.i32(dimension.into())]));
            let lanes = lanes
                .map(|lane| Ok(self.builder.resize(lane?, ty.scalar(), false)))
                .collect::<Result<Vec<_>>>()?;
            Ok(self.assemble(ty, &lanes))
        };
        let value: Result<Value> = match BuiltIn::from_u32(kind) {
            Some(GlobalInvocationId) => by_dimension("global_id"),
            Some(LocalInvocationId) => by_dimension("local_id"),
            Some(WorkgroupId) => by_dimension("group_id"),
            Some(GlobalSize) => by_dimension("global_size"),
            Some(GlobalOffset) => by_dimension("global_offset"),
            Some(WorkgroupSize) => by_dimension("local_size"),
            Some(EnqueuedWorkgroupSize) => by_dimension("enqueued_local_size"),
            Some(NumWorkgroups) => by_dimension("num_groups"),
            Some(GlobalLinearId) => scalar("global_linear_id", 64),
            Some(LocalInvocationIndex) => scalar("local_linear_id", 64),
            Some(WorkDim) => scalar("work_dim", 32),
            Some(SubgroupSize) => scalar("sub_group_size", 32),
            Some(SubgroupMaxSize) => scalar("max_sub_group_size", 32),
            Some(NumSubgroups) => scalar("num_sub_groups", 32),
            Some(NumEnqueuedSubgroups) => scalar("enqueued_num_sub_groups", 32),
            Some(SubgroupId) => scalar("sub_group_id", 32),
            Some(SubgroupLocalInvocationId) => scalar("sub_group_local_id", 32),
            Some(SubgroupEqMask) => mask("eq"),
            Some(SubgroupGeMask) => mask("ge"),
            Some(SubgroupGtMask) => mask("gt"),
            Some(SubgroupLeMask) => mask("le"),
            Some(SubgroupLtMask) => mask("lt"),
            _ => variable.unsupported("this built-in variable"),
        };
        let copy = self.builder.variable(ty);
        self.builder.store(value?, copy);
        Ok(copy)
    }
}

/// `element`, with as many lanes as `model` has.
pub fn shaped(element: Type, model: Type) -> Type {
    if model.is_vector() { element.vector(model.lanes()) } else { element }
}

/// What a built-in's name gains for a vector of this type.
pub fn lanes_suffix(ty: Type) -> String {
    if ty.is_vector() { ty.lanes().to_string() } else { String::new() }
}

/// For SPIR-V's `FPRoundingMode`.
pub fn rounding_suffix(mode: Option<u32>) -> &'static str {
    mode.and_then(|mode| ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied()).unwrap_or_default()
}
