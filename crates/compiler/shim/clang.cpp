// Runs Clang on files that Rust supplies. `src/front/clang.rs` declares the other side.

#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/Stack.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/IR/Module.h"

using namespace llvm;

extern "C" {
// Stays valid until the job ends. A NUL follows the text.
struct BhFile {
    const char *text;
    size_t bytes;
    uint64_t identity;
};

struct BhBounds {
    uint32_t include_depth, nesting, tokens;
};

struct BhHost {
    void *self;
    bool (*open)(void *self, const char *path, size_t path_bytes, BhFile *file);
    void (*log)(void *self, const char *text, size_t bytes);
    void (*preprocessed)(void *self, const char *text, size_t bytes);
    void (*too_many_tokens)(void *self);
    BhBounds bounds;
};
}

namespace {

vfs::Status statusOf(StringRef path, sys::fs::UniqueID id, size_t bytes, sys::fs::file_type type) {
    return vfs::Status(path, id, {}, 0, 0, bytes, type, sys::fs::perms::all_all);
}

class HostFile final : public vfs::File {
    std::string path;
    BhFile file;

public:
    HostFile(std::string path, BhFile file) : path(std::move(path)), file(file) {}

    ErrorOr<vfs::Status> status() override {
        return statusOf(path, {1, file.identity}, file.bytes, sys::fs::file_type::regular_file);
    }
    ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &, int64_t, bool, bool) override {
        return MemoryBuffer::getMemBuffer(StringRef(file.text, file.bytes), path);
    }
    std::error_code close() override { return {}; }
};

class HostFiles final : public vfs::FileSystem {
    const BhHost &host;
    uint64_t directories = 0;

public:
    explicit HostFiles(const BhHost &host) : host(host) {}

    // Clang opens files, and asks only about directories. All are said to exist, so that it goes on to
    // look for each file, and the cache learns every path at which a new one would change the build.
    ErrorOr<vfs::Status> status(const Twine &path) override {
        return statusOf(path.str(), {2, ++directories}, 0, sys::fs::file_type::directory_file);
    }
    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &name) override {
        std::string path = name.str();
        BhFile file;
        if (!host.open(host.self, path.data(), path.size(), &file))
            return std::make_error_code(std::errc::no_such_file_or_directory);
        return std::make_unique<HostFile>(std::move(path), file);
    }
    vfs::directory_iterator dir_begin(const Twine &, std::error_code &error) override {
        error = std::make_error_code(std::errc::operation_not_supported);
        return {};
    }
    std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
    ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("/"); }
};

class Preprocess final : public clang::PreprocessorFrontendAction {
    void ExecuteAction() override {
        raw_string_ostream out(text);
        clang::CompilerInstance &compiler = getCompilerInstance();
        compiler.getPreprocessorOutputOpts().ShowCPP = true;
        compiler.getPreprocessorOutputOpts().ShowLineMarkers = false;
        clang::DoPrintPreprocessedInput(compiler.getPreprocessor(), &out, compiler.getPreprocessorOutputOpts());
    }

public:
    std::string text;
};

// Clang's own limit is a constant. The prelude does not count.
class IncludeLimit final : public clang::PPCallbacks {
    clang::Preprocessor &preprocessor;
    unsigned most;

    void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                          clang::FileID, clang::SourceLocation from) override {
        if (reason != LexedFileChangeReason::EnterFile)
            return;
        clang::SourceManager &sources = preprocessor.getSourceManager();
        unsigned depth = 0;
        for (; sources.getIncludeLoc(file).isValid(); ++depth)
            file = sources.getFileID(sources.getIncludeLoc(file));
        if (depth > most && file == sources.getMainFileID()) {
            clang::DiagnosticsEngine &diagnostics = preprocessor.getDiagnostics();
            diagnostics.Report(from, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal,
                "#include nested too deeply: the limit is %0 (BULKHEAD_LIMIT_INCLUDE_DEPTH)")) << most;
        }
    }

public:
    IncludeLimit(clang::Preprocessor &preprocessor, unsigned most) : preprocessor(preprocessor), most(most) {}
};

// By C99's rules Clang drops the body of a function that is both `inline` and `noinline`, and an `inline` kernel
// that nothing calls.
class KeepBodies final : public clang::ASTConsumer {
    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        for (clang::Decl *declaration : group)
            if (auto *function = dyn_cast<clang::FunctionDecl>(declaration); function && function->isInlined()) {
                function->dropAttrs<clang::NoInlineAttr, clang::OptimizeNoneAttr>();
                if (function->hasAttr<clang::DeviceKernelAttr>())
                    function->addAttr(clang::UsedAttr::CreateImplicit(function->getASTContext()));
            }
        return true;
    }
};

// Where a queue is compared with 0 or is assigned it, Clang asks for a null pointer of a type that is no pointer.
class NullQueues final : public clang::ASTConsumer {
    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        SmallVector<clang::Stmt *> waiting;
        for (clang::Decl *declaration : group)
            if (declaration->getLangOpts().Blocks || declaration->getLangOpts().OpenCLCPlusPlus)
                waiting.push_back(declaration->getBody());
        while (!waiting.empty()) {
            clang::Stmt *statement = waiting.pop_back_val();
            if (!statement)
                continue;
            auto *cast = dyn_cast<clang::CastExpr>(statement);
            if (cast && cast->getCastKind() == clang::CK_NullToPointer && cast->getType()->isQueueT())
                cast->setCastKind(clang::CK_ZeroToOCLOpaqueType);
            if (auto *block = dyn_cast<clang::BlockExpr>(statement))
                waiting.push_back(block->getBody());
            append_range(waiting, statement->children());
        }
        return true;
    }
};

// Unlike Clang's own action, this sets up no pass pipeline.
class EmitModule final : public clang::ASTFrontendAction {
    LLVMContext &context;
    const BhHost &host;
    clang::CodeGenerator *generator = nullptr;

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler, StringRef name) override {
        clang::Preprocessor &preprocessor = compiler.getPreprocessor();
        preprocessor.addPPCallbacks(std::make_unique<IncludeLimit>(preprocessor, host.bounds.include_depth));
        preprocessor.setTokenWatcher([this, count = uint64_t{0}](const clang::Token &) mutable {
            if (count++ == host.bounds.tokens)
                host.too_many_tokens(host.self);
        });
        auto consumer = clang::CreateLLVMCodeGen(compiler, name, context);
        generator = consumer.get();
        std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
        consumers.push_back(std::make_unique<KeepBodies>());
        consumers.push_back(std::make_unique<NullQueues>());
        consumers.push_back(std::move(consumer));
        return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    }
    void EndSourceFileAction() override {
        if (generator)
            module = generator->ReleaseModule();
    }

public:
    std::unique_ptr<Module> module;

    EmitModule(LLVMContext &context, const BhHost &host) : context(context), host(host) {}
};

[[gnu::noinline]] bool compile(const BhHost &host, ArrayRef<const char *> arguments, LLVMContext &context,
                               LLVMModuleRef *module, raw_ostream &log) {
    auto invocation = std::make_shared<clang::CompilerInvocation>();
    {
        clang::DiagnosticOptions options;
        clang::TextDiagnosticPrinter printer(log, options);
        clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &printer, false);
        if (!clang::CompilerInvocation::CreateFromArgs(*invocation, arguments, diagnostics))
            return false;
    }
    clang::TextDiagnosticPrinter printer(log, invocation->getDiagnosticOpts());
    clang::CompilerInstance compiler(invocation);
    compiler.setVirtualFileSystem(makeIntrusiveRefCnt<HostFiles>(host));
    compiler.createDiagnostics(&printer, false);
    compiler.setVerboseOutputStream(log);

    if (!module) {
        Preprocess action;
        bool succeeded = compiler.ExecuteAction(action);
        host.preprocessed(host.self, action.text.data(), action.text.size());
        return succeeded;
    }
    context.setDiscardValueNames(true);
    EmitModule action(context, host);
    if (!compiler.ExecuteAction(action))
        return false;
    *module = wrap(action.module.release());
    return *module != nullptr;
}

} // namespace

// With a null `module`, this only preprocesses.
extern "C" bool bh_clang(const BhHost *host, const char *const *arguments, size_t count, LLVMContextRef context,
                         LLVMModuleRef *module) {
    // Near what it takes for the end of the stack, Clang moves to a new thread with a small one.
    // Starting beyond that point keeps it on ours.
    clang::noteBottomOfStack(true);
    void *skipped = __builtin_alloca(clang::DesiredStackSize + (1 << 16));
    asm volatile("" : : "r"(skipped));

    std::string text;
    raw_string_ostream log(text);
    bool succeeded = compile(*host, {arguments, count}, *unwrap(context), module, log);
    host->log(host->self, text.data(), text.size());
    return succeeded;
}

// SPIR knows no registers, so Clang would refuse those of inline PTX as outputs. `build.rs` has the linker put this
// in front of `TargetInfo::validateOutputConstraint`.
using Constraint = clang::TargetInfo::ConstraintInfo;
bool validateOutputAsClangDoes(const clang::TargetInfo *, Constraint &) asm("__real_" VALIDATE_OUTPUT);
bool validateOutput(const clang::TargetInfo *, Constraint &) asm("__wrap_" VALIDATE_OUTPUT);

bool validateOutput(const clang::TargetInfo *target, Constraint &constraint) {
    if (constraint.getConstraintStr().find_first_of("chlqfd") != std::string::npos)
        constraint.setAllowsRegister();
    return validateOutputAsClangDoes(target, constraint);
}
