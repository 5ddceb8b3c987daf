// Tells, for builds with debug assertions, whether a value still exists, whoever may have deleted it.

#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/ValueHandle.h>
#include <memory>
#include <unordered_map>

using namespace llvm;

namespace {

// LLVM calls `deleted` from the value's destructor.
struct Watcher final : CallbackVH {
    uint64_t serial;
    Watcher(Value *value, uint64_t serial) : CallbackVH(value), serial(serial) {}
    void deleted() override;
};

using Watchers = std::unordered_map<Value *, std::unique_ptr<Watcher>>;

// A context never leaves its thread. The map is not destroyed, since a context may outlive it.
Watchers &watchers() {
    thread_local auto *all = new Watchers;
    return *all;
}

void Watcher::deleted() { watchers().erase(getValPtr()); }

} // namespace

extern "C" {

uint64_t bh_watch(LLVMValueRef value) {
    thread_local uint64_t last_serial = 0;
    auto &watcher = watchers()[unwrap(value)];
    if (!watcher)
        watcher = std::make_unique<Watcher>(unwrap(value), ++last_serial);
    return watcher->serial;
}

bool bh_is_live(LLVMValueRef value, uint64_t serial) {
    auto found = watchers().find(unwrap(value));
    return found != watchers().end() && found->second->serial == serial;
}

// A context destroys its table of handles before some of its constants.
void bh_unwatch_all(LLVMContextRef context) {
    for (auto at = watchers().begin(); at != watchers().end();)
        at = &at->first->getContext() == unwrap(context) ? watchers().erase(at) : std::next(at);
}
}
