//! C's math functions, which reach a module through Clang's `__builtin_tanhf` and its kin.
//!
//! Some arrive as `llvm.tanh.f32`, for which LLVM would call the C library, and others as a call of `cbrtf`. A GPU
//! has no C library, and a CPU's is scalar, so each becomes the built-in of the same meaning.

use bulkhead_kernel_ir::calls;
use bulkhead_llvm::{Builder, Module, Opcode::*, RealPredicate, Type, TypeKind, Value};

use super::mangling::{CType, mangle};

/// The intrinsics that no processor has an instruction for.
const INTRINSICS: &str =
    "acos asin atan atan2 cos cosh exp exp10 exp2 ldexp log log10 log2 pow powi sin sinh tan tanh";
/// Those that are put together from other operations.
const COMPOUND_INTRINSICS: &str = "llrint llround lrint lround modf sincos";
/// The functions of C that have no such intrinsic.
const FUNCTIONS: &str = "acosh asinh atanh cbrt ceil copysign erf erfc expm1 fabs fdim floor fma fmax fmin fmod hypot \
    ilogb lgamma log1p logb nearbyint nextafter remainder rint round scalbn sqrt tgamma trunc";

fn find(list: &'static str, name: &str) -> Option<&'static str> {
    list.split(' ').find(|member| *member == name)
}

/// The function's name in C, without the suffix for its type.
fn family(function: Value) -> Option<&'static str> {
    let name = function.name();
    if let Some(rest) = name.strip_prefix("llvm.") {
        let name = rest.split('.').next()?;
        return find(INTRINSICS, name).or_else(|| find(COMPOUND_INTRINSICS, name));
    }
    let names = [Some(&name[..]), name.strip_suffix(['f', 'l'])];
    names.into_iter().flatten().find_map(|name| find(INTRINSICS, name).or_else(|| find(FUNCTIONS, name)))
}

/// The mangled name of the built-in for a declaration's parameters, if there is one.
fn builtin(name: &str, function: Value) -> Option<String> {
    let name = match name {
        "powi" => "pown",
        "scalbn" => "ldexp",
        "nearbyint" => "rint",
        other => other,
    };
    let lanes = function.parameters().next()?.ty().lanes();
    let widened =
        |parameter: Value| if lanes > 1 { parameter.ty().scalar().vector(lanes) } else { parameter.ty() };
    let parameters: Option<Vec<_>> =
        function.parameters().map(|it| CType::number(widened(it), true)).collect();
    Some(mangle(name, &parameters?)).filter(|name| bulkhead_builtins::find(name).is_some())
}

/// `None` unless this declares one of C's math functions. Then, whether [`lower`] can serve its types.
pub fn is_served(function: Value) -> Option<bool> {
    let name = family(function).filter(|_| function.is_declaration())?;
    let (result, first) = (function.value_type().return_type(), function.parameters().next().map(Value::ty));
    Some(match name {
        "sincos" => builtin("sin", function).is_some(),
        _ if find(COMPOUND_INTRINSICS, name).is_some() => {
            first.is_some_and(|ty| ty.scalar().kind() == TypeKind::Float)
        }
        _ => {
            let has_its_result = if name == "ilogb" { result.is_integer() } else { Some(result) == first };
            has_its_result && builtin(name, function).is_some()
        }
    })
}

/// For the program's own code, before the library is linked.
pub fn lower(module: &Module) {
    for function in module.functions().into_iter().filter(|function| is_served(*function) == Some(true)) {
        let Some(name) = family(function) else { continue };
        for call in calls::to(function).into_iter().filter(|call| call.called_type() == function.value_type())
        {
            call.replace_with(rewrite(module, name, function, call));
        }
    }
}

fn rewrite(module: &Module, name: &str, function: Value, call: Value) -> Value {
    let (builder, x) = (Builder::before(call), call.operand(0));
    let lanes = x.ty().lanes();
    let widened = |it: Value| if it.ty().lanes() < lanes { builder.splat(it, lanes) } else { it };
    let call_builtin = |name, result: Type| {
        let arguments = Vec::from_iter(call.arguments().map(widened));
        let ty = result.function(&Vec::from_iter(arguments.iter().map(|argument| argument.ty())));
        builder.call(module.declare(&builtin(name, function).expect("it is served"), ty), &arguments)
    };
    let pair =
        |first, second| builder.insert_member(builder.insert_member(call.ty().zero(), first, 0), second, 1);
    let apply = |intrinsic, arguments: &[Value]| builder.intrinsic(intrinsic, x.ty(), arguments);
    // To Clang, `long long` has 128 bits in OpenCL, to which a GPU cannot convert.
    let long = if lanes > 1 { builder.types.int(64).vector(lanes) } else { builder.types.int(64) };
    let to_integer = |whole| builder.resize(builder.cast(LLVMFPToSI, whole, long), call.ty(), true);
    match name {
        "lrint" | "llrint" => to_integer(apply("llvm.rint", &[x])),
        "lround" | "llround" => to_integer(apply("llvm.round", &[x])),
        "sincos" => pair(call_builtin("sin", x.ty()), call_builtin("cos", x.ty())),
        "modf" => {
            let whole = apply("llvm.trunc", &[x]);
            // Infinity has no fraction.
            let is_whole = builder.compare_floats(RealPredicate::LLVMRealOEQ, x, whole);
            let fraction = builder.select(is_whole, x.ty().zero(), builder.binary(LLVMFSub, x, whole));
            pair(apply("llvm.copysign", &[fraction, x]), whole)
        }
        _ => call_builtin(name, call.ty()),
    }
}
