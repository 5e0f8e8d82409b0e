#include "base/util.h"
#include "tests/unit/support.h"

Test(spec, errors_give_the_place_and_what_was_expected) {
    static const char *const CASES[][2] = {
        {"", "line 1, column 1: the JSON ends too early"},
        {"{'ops': []} x", "line 1, column 13: not valid JSON"},
        {"{'ops': [\n  {'op': 'flip'},\n]}", "line 3, column 1: not valid JSON"},
        {"[]", "expected an object"},
        {"{}", "ops: missing"},
        {"{'Ops': []}", "Ops: unknown key \"Ops\" (did you mean \"ops\"?)"},
        {"{'ops': [], 'ops': []}", "ops: repeated key"},
        {"{'ops': ['flip']}", "ops[0]: expected an object"},
        {"{'ops': [{'size': 3}]}", "ops[0].op: expected the name of an op"},
        {"{'ops': [{'op': 'flip'}, {'op': 'centre_crop'}]}",
         "ops[1].op: unknown op \"centre_crop\" (did you mean \"center_crop\"?)"},
        {"{'ops': [{'op': 'resize', 'szie': 3}]}",
         "ops[0].szie: unknown key \"szie\" (did you mean \"size\"?)"},
        {"{'ops': [{'op': 'resize', 'size': 3, 'size': 4}]}", "ops[0].size: repeated key"},
        {"{'ops': [{'op': 'resize'}]}", "ops[0].size: missing"},
        {"{'ops': [{'op': 'resize', 'size': '224'}]}",
         "ops[0].size: expected an integer from 1 to"},
        {"{'ops': [{'op': 'resize', 'size': 22.5}]}", "found 22.5"},
        {"{'ops': [{'op': 'resize', 'size': 0}]}", "ops[0].size: expected"},
        {"{'ops': [{'op': 'resize', 'size': 1e999}]}", "ops[0].size: expected"},
        {"{'ops': [{'op': 'resize', 'size': [1, 2, 3]}]}", "or [height, width]; found [1,2,3]"},
        {"{'ops': [{'op': 'resize', 'width': 3}]}", "ops[0].height: missing"},
        {"{'ops': [{'op': 'resize', 'size': 3, 'width': 3}]}", "not both"},
        {"{'ops': [{'op': 'resize', 'size': 9, 'max_size': 9}]}",
         "ops[0].max_size: must be greater"},
        {"{'ops': [{'op': 'resize', 'size': [3, 3], 'max_size': 9}]}", "ops[0].max_size: needs"},
        {"{'ops': [{'op': 'resize', 'size': 3, 'filter': 'cubic'}]}",
         "ops[0].filter: unknown value \"cubic\" (did you mean \"bicubic\"?)"},
        {"{'ops': [{'op': 'crop', 'top': 0, 'left': 0, 'width': 1}]}", "ops[0].height: missing"},
        {"{'ops': [{'op': 'flip', 'p': 1.5}]}", "ops[0].p: expected a number from 0 to 1"},
        {"{'ops': [{'op': 'flip', 'p': true}]}", "found true"},
        {"{'ops': [{'op': 'random_resized_crop', 'size': 3, 'scale': [1, 0.5]}]}",
         "ops[0].scale: expected [low, high]"},
        {"{'ops': [{'op': 'normalize', 'mean': 0, 'std': [1, 0, 1]}]}",
         "ops[0].std: expected a number above 0"},
        {"{'ops': [{'op': 'normalize', 'mean': [124, 116, 104], 'std': 1}]}",
         "ops[0].mean: expected"},
        {"{'ops': [{'op': 'normalize', 'mean': [0, 0], 'std': 1}]}", "ops[0].mean: expected"},
        {"{'ops': [{'op': 'normalize', 'mean': 0, 'std': 1}], 'output': {'dtype': 'uint8'}}",
         "needs a float output.dtype"},
        {"{'ops': [{'op': 'normalize', 'mean': [0, 0, 0], 'std': 1}], 'input': {'mode': 'gray'}}",
         "ops[0].mean: the picture has one channel"},
        {"{'ops': [], 'input': {'alpha': [0, 0, 256]}}", "input.alpha: expected"},
        {"{'ops': [], 'output': {'dtype': 'float23'}}",
         "output.dtype: unknown value \"float23\" (did you mean \"float32\"?)"},
        {"{'ops': [], 'output': 'uint8'}", "output: expected an object"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Spec spec;
        Error error = {0};
        cr_expect_not(parse_quoted(&spec, CASES[i][0], &error), "accepted %s", CASES[i][0]);
        cr_expect(error.usage && strstr(error.text, CASES[i][1]), "%s gave: %s", CASES[i][0],
                  error.text);
        spec_free(&spec);
    }
}

Test(spec, defaults) {
    Spec spec;
    cr_assert(
        parse_quoted(&spec, "{'ops': [{'op': 'flip'}, {'op': 'flip', 'p': 0}]}", &(Error){0}));
    cr_assert(spec.mode == MODE_RGB && spec.upright && spec.channels == 3);
    cr_assert(!spec.rules.drop_alpha && spec.rules.background == pixel_of(255, 255, 255));
    cr_assert(spec.dtype == DTYPE_FLOAT32 && spec.layout == LAYOUT_CHW);
    cr_assert(spec.ops[0].chance == 1 && spec.ops[1].chance == 0);
    cr_assert_neq(spec.ops[0].random_key, spec.ops[1].random_key);
    spec_free(&spec);
}

Test(spec, the_longest_op_list_plans_and_one_more_is_refused) {
    for (int count = MAX_OPS; count <= MAX_OPS + 1; count++) {
        Text text = {0};
        for (int i = 0; i < count; i++)
            text_printf(&text, "%s{'op':'random_resized_crop','size':%d}",
                        i ? "," : "{'input':{'mode':'gray'},'ops':[", 100 + i);
        text_add(&text, "]}");
        Spec spec;
        Error error;
        cr_assert_eq(parse_quoted(&spec, text.bytes, &error), count == MAX_OPS);
        if (count == MAX_OPS) {
            Planner *planner = planner_create(&spec);
            cr_assert_eq(
                planner_lower(planner, (Size){9, 9}, 1, (SampleKey){0}, NULL, &error)->step_count,
                MAX_STEPS);
            planner_destroy(planner);
        }
        spec_free(&spec);
        text_free(&text);
    }
}
