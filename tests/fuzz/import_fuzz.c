// Any bytes as a config of Hugging Face or timm. It gives a valid spec or a usage error.
#include "importers/import.h"
#include "pipeline/spec.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Text text = {0}, note = {0};
    Spec spec = {0};
    Error error = {0};
    bool imported = import_config(file_holding(bytes, length), &text, &note, &error);
    assert(imported ? spec_parse(&spec, text.bytes, &error) : error.usage && *error.text);
    spec_free(&spec);
    text_free(&text);
    text_free(&note);
    return 0;
}
