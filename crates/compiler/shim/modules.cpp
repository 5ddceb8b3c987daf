// What LLVM's C interface cannot do to a module. `src/shim.rs` declares the other side.

#include "retype.h"

#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace {

class OpaqueToPointer final : public TypeRewriter {
    Type *replacement(Type *type) override {
        return type->isTargetExtTy() ? PointerType::get(type->getContext(), 0) : nullptr;
    }

public:
    using TypeRewriter::changes;

    bool changes(Instruction &instruction) {
        if (auto *slot = dyn_cast<AllocaInst>(&instruction))
            return changes(slot->getAllocatedType());
        if (auto *address = dyn_cast<GetElementPtrInst>(&instruction))
            return changes(address->getSourceElementType());
        return changes(instruction.getType()) ||
               any_of(instruction.operands(), [&](Value *operand) { return changes(operand->getType()); });
    }
};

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
    types.rewriteFunctions(module);
}

extern "C" void bh_erase_named_nodes(LLVMModuleRef module, const char *name, size_t bytes) {
    if (NamedMDNode *nodes = unwrap(module)->getNamedMetadata(StringRef(name, bytes)))
        nodes->eraseFromParent();
}
