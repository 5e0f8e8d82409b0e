#include "base/text.h"

#include <criterion/criterion.h>
#include <locale.h>

// Valid UTF-8, a lone byte, an overlong form, an encoded surrogate, a C1 control, a cut character.
static const char AWKWARD[] = "é\"\\\n\xFF\xC0\xAF\xED\xA0\x80\xC2\x9B\xE2\x82";

static void use_utf8(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
}

TestSuite(text, .init = use_utf8);

Test(text, json_strings_keep_every_byte) {
    Text text = {0};
    text_add_json_string(&text, AWKWARD);
    cr_assert_str_eq(
        text.bytes,
        "\"é\\\"\\\\\\u000a\\udcff\\udcc0\\udcaf\\udced\\udca0\\udc80\xC2\x9B\\udce2\\udc82\"");
    text_free(&text);
}

Test(text, printed_names_hold_no_controls) {
    Text text = {0};
    text_add_printable(&text, AWKWARD);
    cr_assert_str_eq(text.bytes, "é\"\\\\x0a\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xc2\\x9b\\xe2\\x82");
    text_free(&text);
}

Test(text, numbers_are_short_and_exact) {
    Text text = {0};
    text_add_number(&text, 0.485);
    text_add(&text, " ");
    text_add_number(&text, 0.1 + 0.2);
    cr_assert_str_eq(text.bytes, "0.485 0.30000000000000004");
    text_free(&text);
}
