#include "base/names.h"
#include "base/util.h"
#include "ops/builtin.h"

const OpType *const OP_TYPES[] = {
    &RESIZE_OP, &CROP_OP, &CENTER_CROP_OP, &FLIP_OP, &RANDOM_RESIZED_CROP_OP, &NORMALIZE_OP, NULL,
};

const Param CHANCE_PARAM = {
    "p", "The chance that the op applies.", "1", .kind = PARAM_CONSTANT, .min = 0, .max = 1};

const OpType *op_type_find(const char *name, Error *error) {
    const char *names[COUNT_OF(OP_TYPES)] = {0};
    for (size_t i = 0; OP_TYPES[i]; i++)
        names[i] = OP_TYPES[i]->name;
    int position = names_choose(names, name, "op", error);
    return position < 0 ? NULL : OP_TYPES[position];
}
