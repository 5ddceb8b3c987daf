// Replaces some types throughout a module, in place.
#pragma once

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace llvm {

class TypeRewriter : public ValueMapTypeRemapper {
    DenseMap<Type *, Type *> known;

    // For a type without parts. Null leaves it as it is.
    virtual Type *replacement(Type *type) = 0;

    Type *rebuild(Type *type) {
        SmallVector<Type *> parts;
        for (Type *part : type->subtypes())
            parts.push_back(remapType(part));
        if (ArrayRef(parts) == type->subtypes())
            return type;
        if (auto *function = dyn_cast<FunctionType>(type))
            return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), function->isVarArg());
        if (auto *structure = dyn_cast<StructType>(type))
            return StructType::get(type->getContext(), parts, structure->isPacked());
        if (auto *vector = dyn_cast<VectorType>(type))
            return VectorType::get(parts[0], vector);
        return type->isArrayTy() ? ArrayType::get(parts[0], type->getArrayNumElements()) : type;
    }

    static void retype(Function &old, FunctionType *type) {
        Function *fresh = Function::Create(type, old.getLinkage(), old.getAddressSpace(), "", old.getParent());
        fresh->copyAttributesFrom(&old);
        fresh->copyMetadata(&old, 0);
        fresh->takeName(&old);
        fresh->updateAfterNameChange();
        fresh->splice(fresh->begin(), &old);
        for (auto [from, to] : zip(old.args(), fresh->args())) {
            from.mutateType(to.getType());
            from.replaceAllUsesWith(&to);
        }
        old.replaceAllUsesWith(fresh);
        old.eraseFromParent();
    }

public:
    Type *remapType(Type *type) override {
        if (Type *replaced = replacement(type))
            return replaced;
        if (type->getNumContainedTypes() == 0)
            return type;
        if (Type *mapped = known.lookup(type))
            return mapped;
        Type *mapped = rebuild(type);
        return known[type] = mapped;
    }

    bool changes(Type *type) { return remapType(type) != type; }

    // Makes anew each function whose type changes. Instructions have their new types already.
    void rewriteFunctions(Module &module) {
        for (Function &function : make_early_inc_range(module))
            if (changes(function.getFunctionType()))
                retype(function, cast<FunctionType>(remapType(function.getFunctionType())));
    }
};

} // namespace llvm
