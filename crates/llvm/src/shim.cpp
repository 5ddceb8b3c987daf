// What LLVM's C API lacks.

#include <llvm-c/TargetMachine.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

using namespace llvm;

extern "C" {

// Writes at most `room` bytes, and returns how many.
size_t bh_demangle(const char *name, size_t bytes, char *readable, size_t room) {
    return demangle(std::string_view(name, bytes)).copy(readable, room);
}

bool bh_is_target_intrinsic(LLVMValueRef function) { return unwrap<Function>(function)->isTargetIntrinsic(); }

void bh_copy_flags(LLVMValueRef from, LLVMValueRef to) { unwrap<Instruction>(to)->copyIRFlags(unwrap(from)); }

// The debug records of a block's last instruction would be left behind the terminator that has replaced it.
void bh_erase(LLVMValueRef instruction) {
    BasicBlock *block = unwrap<Instruction>(instruction)->getParent();
    if (unwrap<Instruction>(instruction)->eraseFromParent() == block->end())
        block->flushTerminatorDbgRecords();
}

void bh_drop_poison_flags(LLVMValueRef instruction) {
    unwrap<Instruction>(instruction)->dropPoisonGeneratingAnnotations();
}

bool bh_parameter_has(LLVMValueRef parameter, const char *key, size_t length) {
    return unwrap<Argument>(parameter)->hasAttribute(StringRef(key, length));
}

// A pipeline in text cannot tell this pass which address space is the generic one.
void bh_infer_address_spaces(LLVMValueRef function, LLVMTargetMachineRef machine, uint32_t generic) {
    FunctionAnalysisManager analyses;
    PassBuilder(reinterpret_cast<TargetMachine *>(machine)).registerFunctionAnalyses(analyses);
    InferAddressSpacesPass(generic).run(*unwrap<Function>(function), analyses);
}

bool bh_is_speculatable(LLVMValueRef instruction) {
    return isSafeToSpeculativelyExecute(unwrap<Instruction>(instruction));
}

bool bh_may_write(LLVMValueRef instruction) { return unwrap<Instruction>(instruction)->mayWriteToMemory(); }

bool bh_may_read(LLVMValueRef instruction) { return unwrap<Instruction>(instruction)->mayReadFromMemory(); }

bool bh_is_elementwise(unsigned intrinsic) { return isTriviallyVectorizable(intrinsic); }

bool bh_takes_scalar_at(unsigned intrinsic, unsigned index) {
    return isVectorIntrinsicWithScalarOpAtArg(intrinsic, index, nullptr);
}

LLVMValueRef bh_build_intrinsic(LLVMBuilderRef builder, LLVMTypeRef result, unsigned intrinsic,
                                LLVMValueRef *arguments, size_t count) {
    return wrap(unwrap(builder)->CreateIntrinsic(unwrap(result), intrinsic, ArrayRef(unwrap(arguments), count)));
}

LLVMBasicBlockRef bh_split_before(LLVMValueRef instruction) {
    auto *at = unwrap<Instruction>(instruction);
    return wrap(at->getParent()->splitBasicBlock(at));
}

void bh_expand_constant_users(LLVMValueRef constant) {
    convertUsersOfConstantsToInstructions({unwrap<Constant>(constant)});
}

void bh_ask_to_unroll(LLVMValueRef branch, unsigned count) {
    auto *latch = unwrap<Instruction>(branch);
    LLVMContext &context = latch->getContext();
    auto *number = ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), count));
    auto *wish = MDNode::get(context, {MDString::get(context, "llvm.loop.unroll.count"), number});
    auto *loop = MDNode::getDistinct(context, {nullptr, wish});
    loop->replaceOperandWith(0, loop);
    latch->setMetadata(LLVMContext::MD_loop, loop);
}

void bh_loop_depths(LLVMValueRef function, unsigned *depths) {
    DominatorTree dominators(*unwrap<Function>(function));
    LoopInfo loops(dominators);
    for (BasicBlock &block : *unwrap<Function>(function))
        *depths++ = loops.getLoopDepth(&block);
}

void bh_extract(LLVMValueRef function, LLVMBasicBlockRef *blocks, size_t *lengths, size_t count, LLVMValueRef *made) {
    CodeExtractorAnalysisCache cache(*unwrap<Function>(function));
    for (size_t piece = 0; piece < count; blocks += lengths[piece++]) {
        CodeExtractor extractor(ArrayRef(reinterpret_cast<BasicBlock **>(blocks), lengths[piece]));
        made[piece] = wrap(extractor.extractCodeRegion(cache));
    }
}

bool bh_inline(LLVMValueRef call) {
    InlineFunctionInfo unused;
    return InlineFunction(*unwrap<CallBase>(call), unused, false, nullptr, /* InsertLifetime */ false).isSuccess();
}

void bh_delete_body(LLVMValueRef function) { unwrap<Function>(function)->deleteBody(); }
}
