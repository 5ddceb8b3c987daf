// What LLVM's C interface cannot do to a module. `src/shim.rs` declares the other side.

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace {

class OpaqueToPointer final : public ValueMapTypeRemapper {
    DenseMap<Type *, Type *> known;

    Type *rebuild(Type *type) {
        if (type->isTargetExtTy())
            return PointerType::get(type->getContext(), 0);
        SmallVector<Type *> parts;
        for (Type *part : type->subtypes())
            parts.push_back(remapType(part));
        if (ArrayRef(parts) == type->subtypes())
            return type;
        if (auto *function = dyn_cast<FunctionType>(type))
            return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), function->isVarArg());
        if (auto *structure = dyn_cast<StructType>(type))
            return StructType::get(type->getContext(), parts, structure->isPacked());
        return type->isArrayTy() ? ArrayType::get(parts[0], type->getArrayNumElements()) : type;
    }

public:
    Type *remapType(Type *type) override {
        if (type->getNumContainedTypes() == 0 && !type->isTargetExtTy())
            return type;
        if (Type *mapped = known.lookup(type))
            return mapped;
        Type *mapped = rebuild(type);
        return known[type] = mapped;
    }

    bool changes(Type *type) { return remapType(type) != type; }

    bool changes(Instruction &instruction) {
        if (auto *slot = dyn_cast<AllocaInst>(&instruction))
            return changes(slot->getAllocatedType());
        if (auto *address = dyn_cast<GetElementPtrInst>(&instruction))
            return changes(address->getSourceElementType());
        return changes(instruction.getType()) ||
               any_of(instruction.operands(), [&](Value *operand) { return changes(operand->getType()); });
    }
};

void retype(Function &old, FunctionType *type) {
    Function *fresh = Function::Create(type, old.getLinkage(), old.getAddressSpace(), "", old.getParent());
    fresh->copyAttributesFrom(&old);
    fresh->copyMetadata(&old, 0);
    fresh->takeName(&old);
    fresh->splice(fresh->begin(), &old);
    for (auto [from, to] : zip(old.args(), fresh->args())) {
        from.mutateType(to.getType());
        from.replaceAllUsesWith(&to);
    }
    old.replaceAllUsesWith(fresh);
    old.eraseFromParent();
}

} // namespace

// Takes over `from`, which may be lazy, and copies only what `into` refers to.
extern "C" bool bh_link_needed(LLVMModuleRef into, LLVMModuleRef from) {
    return !Linker::linkModules(*unwrap(into), std::unique_ptr<Module>(unwrap(from)), Linker::LinkOnlyNeeded);
}

// Gives every value of a `target("...")` type the type `ptr`.
extern "C" void bh_lower_opaque_types(LLVMModuleRef wrapped) {
    Module &module = *unwrap(wrapped);
    OpaqueToPointer types;
    ValueToValueMapTy values;
    ValueMapper mapper(values, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals, &types);
    // All are found first: once an operand has its new type, its user no longer looks as if it changes.
    SmallVector<Instruction *> affected;
    for (Function &function : module)
        for (Instruction &instruction : instructions(function))
            if (types.changes(instruction))
                affected.push_back(&instruction);
    for (Instruction *instruction : affected)
        mapper.remapInstruction(*instruction);
    for (Function &function : make_early_inc_range(module))
        if (types.changes(function.getFunctionType()))
            retype(function, cast<FunctionType>(types.remapType(function.getFunctionType())));
}

extern "C" void bh_erase_named_nodes(LLVMModuleRef module, const char *name, size_t bytes) {
    if (NamedMDNode *nodes = unwrap(module)->getNamedMetadata(StringRef(name, bytes)))
        nodes->eraseFromParent();
}

// Writes at most `room` bytes, and returns how many.
extern "C" size_t bh_demangle(const char *name, size_t bytes, char *readable, size_t room) {
    return demangle(std::string_view(name, bytes)).copy(readable, room);
}
