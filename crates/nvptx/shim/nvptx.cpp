// What LLVM's C interface cannot do for NVIDIA's GPUs. `src/shim.rs` declares the other side.

#include "retype.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace {

// SPIR's numbers. NVPTX shares the first two, and has 0 for generic pointers.
enum Space : unsigned { Private = 0, Global = 1, ReadOnly = 2, Local = 3, Generic = 4 };

unsigned renumbered(unsigned space) { return space == ReadOnly ? Global : space == Generic ? Private : space; }

class Renumbering final : public TypeRewriter, public ValueMaterializer {
    Type *replacement(Type *type) override {
        auto *pointer = dyn_cast<PointerType>(type);
        return pointer ? PointerType::get(type->getContext(), renumbered(pointer->getAddressSpace())) : nullptr;
    }

    // A cast may have nothing left to do. Null has to stay null, which the GPU's conversions do not see to.
    Value *materialize(Value *value) override {
        auto *cast = dyn_cast<ConstantExpr>(value);
        if (!cast || cast->getOpcode() != Instruction::AddrSpaceCast)
            return nullptr;
        Constant *from = map(cast->getOperand(0));
        Type *to = remapType(cast->getType());
        return from->isNullValue() ? Constant::getNullValue(to)
                                   : ConstantExpr::getPointerBitCastOrAddrSpaceCast(from, to);
    }

public:
    static constexpr auto flags = RemapFlags(unsigned(RF_NoModuleLevelChanges) | RF_IgnoreMissingLocals);
    ValueToValueMapTy values;

    Constant *map(Constant *constant) { return MapValue(constant, values, flags, this, this); }
};

} // namespace

// Constant memory becomes global memory, and generic pointers get the GPU's number.
extern "C" void bh_renumber_address_spaces(LLVMModuleRef wrapped) {
    Module &module = *unwrap(wrapped);
    Renumbering to;
    SmallVector<GlobalVariable *> originals(make_pointer_range(module.globals()));
    for (GlobalVariable *old : originals) {
        auto *fresh = new GlobalVariable(module, to.remapType(old->getValueType()), old->isConstant(),
                                         old->getLinkage(), nullptr, "", nullptr, GlobalValue::NotThreadLocal,
                                         renumbered(old->getAddressSpace()));
        fresh->setAlignment(old->getAlign());
        fresh->setExternallyInitialized(old->isExternallyInitialized());
        fresh->takeName(old);
        to.values[old] = fresh;
    }
    for (GlobalVariable *old : originals)
        if (old->hasInitializer()) {
            cast<GlobalVariable>(to.values[old])->setInitializer(to.map(old->getInitializer()));
            old->setInitializer(nullptr);
        }
    ValueMapper mapper(to.values, to.flags, &to, &to);
    for (Function &function : module)
        for (Instruction &instruction : instructions(function))
            mapper.remapInstruction(instruction);
    to.values.clear();
    to.rewriteFunctions(module);
    for (GlobalVariable *old : originals) {
        old->removeDeadConstantUsers();
        old->eraseFromParent();
    }
    for (Function &function : make_early_inc_range(module)) {
        for (Instruction &instruction : make_early_inc_range(instructions(function)))
            if (isa<AddrSpaceCastInst>(instruction) && instruction.getType() == instruction.getOperand(0)->getType()) {
                instruction.replaceAllUsesWith(instruction.getOperand(0));
                instruction.eraseFromParent();
            }
        if (std::optional<Function *> renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
            function.replaceAllUsesWith(*renamed);
            function.eraseFromParent();
        }
    }
}

// No atomic is shared with the host, so none is wider than the device. The order of a read-modify-write is
// spelt out with fences, since the back end does not heed it for all of them.
extern "C" void bh_scope_atomics(LLVMModuleRef wrapped) {
    Module &module = *unwrap(wrapped);
    SyncScope::ID block = module.getContext().getOrInsertSyncScopeID("block");
    SyncScope::ID device = module.getContext().getOrInsertSyncScopeID("device");
    for (Function &function : module)
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
            if (!instruction.isAtomic())
                continue;
            Type *address = isa<FenceInst>(instruction)
                                ? nullptr
                                : instruction.getOperand(isa<StoreInst>(instruction))->getType();
            SyncScope::ID scope = address && address->getPointerAddressSpace() == Local ? block : device;
            setAtomicSyncScopeID(&instruction, scope);
            AtomicOrdering order = AtomicOrdering::Monotonic;
            if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
                order = update->getOrdering();
                update->setOrdering(AtomicOrdering::Monotonic);
                // The hardware only adds.
                if (update->getOperation() == AtomicRMWInst::FSub) {
                    update->setOperation(AtomicRMWInst::FAdd);
                    update->setOperand(1, IRBuilder<>(update).CreateFNeg(update->getValOperand()));
                }
            } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
                order = exchange->getMergedOrdering();
                exchange->setSuccessOrdering(AtomicOrdering::Monotonic);
                exchange->setFailureOrdering(AtomicOrdering::Monotonic);
            }
            if (isReleaseOrStronger(order))
                IRBuilder<>(&instruction).CreateFence(order, scope);
            if (isAcquireOrStronger(order))
                IRBuilder<>(instruction.getNextNode()).CreateFence(AtomicOrdering::AcquireRelease, scope);
        }
}

// Sets one of LLVM's options for the whole process, or resets it if `value` is null.
extern "C" void bh_set_option(const char *name, const char *value) {
    cl::Option *option = cl::getRegisteredOptions().lookup(name);
    option->reset();
    if (value)
        option->addOccurrence(0, name, value);
}

// The GPU converts the null pointer of local memory to an address like any other.
extern "C" void bh_fold_null_casts(LLVMModuleRef module) {
    for (Function &function : *unwrap(module))
        for (Instruction &instruction : instructions(function))
            for (Use &operand : instruction.operands())
                if (auto *cast = dyn_cast<AddrSpaceCastOperator>(operand))
                    if (isa<ConstantPointerNull>(cast->getPointerOperand()))
                        operand.set(Constant::getNullValue(cast->getType()));
}

extern "C" void bh_allow_contraction(LLVMModuleRef module) {
    for (Function &function : *unwrap(module))
        if (function.getFnAttribute("less-precise-fpmad").getValueAsString() == "true")
            for (Instruction &instruction : instructions(function))
                if (isa<BinaryOperator>(instruction) && isa<FPMathOperator>(instruction))
                    instruction.setHasAllowContract(true);
}

extern "C" float bh_accuracy(LLVMValueRef instruction) {
    auto *operation = dyn_cast<FPMathOperator>(unwrap(instruction));
    return operation ? operation->getFPAccuracy() : 0;
}

extern "C" bool bh_is_relaxed(LLVMValueRef instruction) {
    auto *operation = dyn_cast<FPMathOperator>(unwrap(instruction));
    return operation && operation->hasApproxFunc();
}

// `membar.cta` is sequentially consistent, which costs several times as much. It is a call until the optimiser is done,
// because its attributes are what shows that a kernel's groups matter.
extern "C" void bh_weaken_block_fences(LLVMModuleRef wrapped) {
    Module &module = *unwrap(wrapped);
    if (Function *membar = module.getFunction("llvm.nvvm.membar.cta"))
        for (User *user : make_early_inc_range(membar->users())) {
            auto *call = cast<Instruction>(user);
            IRBuilder<>(call).CreateFence(AtomicOrdering::AcquireRelease, module.getContext().getOrInsertSyncScopeID("block"));
            call->eraseFromParent();
        }
}
