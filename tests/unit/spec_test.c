#include "base/util.h"
#include "tests/unit/support.h"

Test(spec, errors_give_the_place_and_what_was_expected) {
    static const char *const CASES[][2] = {
        {"", "line 1, column 1: not valid JSON; the file is empty"},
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
         "ops[0].std: expected a number from 1e-06"},
        {"{'ops': [{'op': 'normalize', 'mean': [124, 116, 104], 'std': 1}]}",
         "ops[0].mean: expected"},
        {"{'ops': [{'op': 'normalize', 'mean': [0, 0], 'std': 1}]}", "ops[0].mean: expected"},
        {"{'ops': [{'op': 'normalize', 'mean': 0, 'std': 1}], 'output': {'dtype': 'uint8'}}",
         "needs a float output.dtype"},
        {"{'ops': [{'op': 'normalize', 'mean': [0, 0, 0], 'std': 1}], 'input': {'mode': 'gray'}}",
         "ops[0].mean: the picture has one channel"},
        {"{'ops': [{'op': 'grayscale'}, {'op': 'convert', 'to': 'hsv'}]}",
         "ops[1].op: convert needs three channels"},
        {"{'ops': [{'op': 'convert', 'to': 'lab', 'p': 0.1}, {'op': 'convert', 'to': 'rgb'}]}",
         "ops[1].to: there is no way back"},
        {"{'ops': [{'op': 'normalize', 'mean': [0, 0, 0], 'std': 1}, {'op': 'grayscale'}]}",
         "ops[1].op: grayscale changes what the channels mean, so move it before normalize"},
        {"{'ops': [{'op': 'normalize', 'mean': 0, 'std': [1, 1, 1]}, {'op': 'convert', 'to': "
         "'bgr'}]}",
         "move it before normalize"},
        {"{'ops': [{'op': 'one_of', 'ops': [{'op': 'random_erase'}, {'op': 'flip'}]}, {'op': "
         "'flip'}]}",
         "ops[1].op: erasing works on the final tensor"},
        {"{'ops': [{'op': 'one_of', 'ops': [{'op': 'flip'}, {'op': 'rotate'}]}]}",
         "ops[0].ops[1].angle: missing"},
        {"{'ops': [{'op': 'one_of', 'ops': []}]}", "ops[0].ops: expected a list"},
        {"{'ops': [{'op': 'grayscale', 'channels': 1, 'p': 0.5}]}", "ops[0].channels: under p"},
        {"{'ops': [{'op': 'grayscale'}, {'op': 'pad', 'padding': 1, 'fill': [1, 2, 3]}]}",
         "ops[1].fill: the picture has one channel"},
        {"{'ops': [{'op': 'pad', 'padding': [1, 2, 3]}]}", "ops[0].padding: expected"},
        {"{'ops': [{'op': 'rotate', 'angle': 1, 'expand': 1}]}",
         "ops[0].expand: expected true or false"},
        {"{'ops': [{'op': 'rotate', 'angle': 1, 'filter': 'lanczos'}]}",
         "nearest, bilinear or bicubic"},
        {"{'ops': [{'op': 'gaussian_blur', 'sigma': 1, 'kernel_size': 4}]}",
         "expected an odd integer"},
        {"{'ops': [{'op': 'convolve', 'kernel': [[1, 2], [3]]}]}",
         "ops[0].kernel: expected equally long rows"},
        {"{'ops': [{'op': 'color_matrix', 'matrix': [[1, 2], [3, 4]]}]}",
         "expected 3 rows of 3 or 4"},
        {"{'ops': [{'op': 'rand_augment', 'magnitude': [9, 31]}]}",
         "ops[0].magnitude: must be less"},
        {"{'ops': [{'op': 'color_jitter', 'hue': -0.1}]}", "ops[0].hue: one number must be"},
        {"{'ops': [{'op': 'standardize'}, {'op': 'standardize'}]}", "keep one standardize"},
        {"{'ops': [{'op': 'random_erase', 'value': 'random'}], 'output': {'dtype': 'uint8'}}",
         "ops[0].value: uint8 holds only integers"},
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
    cr_assert(spec.ops.ops[0].chance == 1 && spec.ops.ops[1].chance == 0);
    cr_assert_neq(spec.ops.ops[0].random_key, spec.ops.ops[1].random_key);
    spec_free(&spec);
}

Test(spec, one_op_past_the_limit_is_refused) {
    for (int count = MAX_OPS; count <= MAX_OPS + 1; count++) {
        Text text = {0};
        for (int i = 0; i < count; i++)
            text_printf(&text, "%s{'op':'random_resized_crop','size':%d}",
                        i ? "," : "{'input':{'mode':'gray'},'ops':[", 100 + i);
        text_add(&text, "]}");
        Spec spec;
        Error error;
        cr_assert_eq(parse_quoted(&spec, text.bytes, &error), count == MAX_OPS);
        spec_free(&spec);
        text_free(&text);
    }
}
