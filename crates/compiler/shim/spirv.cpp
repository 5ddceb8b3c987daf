// Validates SPIR-V with Khronos' tools, and splits it into instructions. See `src/spirv/reader.rs`.

#include <initializer_list>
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

extern "C" bool bh_read_spirv(const uint32_t *words, size_t count, bool validates, BhSpirvReader *reader) {
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = nullptr;
    spv_validator_options options = spvValidatorOptionsCreate();
    // The defaults are the least that any consumer must take. The device promises more, such as over 255 arguments.
    for (auto limit : {spv_validator_limit_max_struct_members, spv_validator_limit_max_struct_depth,
                       spv_validator_limit_max_local_variables, spv_validator_limit_max_global_variables,
                       spv_validator_limit_max_switch_branches, spv_validator_limit_max_function_args,
                       spv_validator_limit_max_control_flow_nesting_depth,
                       spv_validator_limit_max_access_chain_indexes})
        spvValidatorOptionsSetUniversalLimit(options, limit, INT32_MAX);
    spv_const_binary_t binary{words, count};
    spv_result_t result = validates ? spvValidateWithOptions(context, options, &binary, &diagnostic) : SPV_SUCCESS;
    spvValidatorOptionsDestroy(options);
    if (result == SPV_SUCCESS)
        result = spvBinaryParse(context, reader, words, count, nullptr, pass_on, &diagnostic);
    if (result != SPV_SUCCESS && diagnostic)
        reader->complaint(reader->self, diagnostic->error, diagnostic->position.index);
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
    return result == SPV_SUCCESS;
}
