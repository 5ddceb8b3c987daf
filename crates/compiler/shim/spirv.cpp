// Validates SPIR-V with Khronos' tools, and splits it into instructions. See `src/spirv/reader.rs`.

#include <spirv-tools/libspirv.h>

extern "C" {
struct BhSpirvReader {
    void *self;
    void (*instruction)(void *self, const uint32_t *words, size_t count, uint32_t type, uint32_t result);
    void (*complaint)(void *self, const char *text, size_t place);
};
}

static spv_result_t pass_on(void *data, const spv_parsed_instruction_t *parsed) {
    auto *reader = static_cast<BhSpirvReader *>(data);
    reader->instruction(reader->self, parsed->words, parsed->num_words, parsed->type_id, parsed->result_id);
    return SPV_SUCCESS;
}

extern "C" bool bh_read_spirv(const uint32_t *words, size_t count, BhSpirvReader *reader) {
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_4);
    spv_diagnostic diagnostic = nullptr;
    spv_result_t result = spvValidateBinary(context, words, count, &diagnostic);
    if (result == SPV_SUCCESS)
        result = spvBinaryParse(context, reader, words, count, nullptr, pass_on, nullptr);
    else if (diagnostic)
        reader->complaint(reader->self, diagnostic->error, diagnostic->position.index);
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
    return result == SPV_SUCCESS;
}
