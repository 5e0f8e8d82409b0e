#include "base/names.h"
#include "base/util.h"
#include "ops/builtin/builtin.h"

#define LIST_OP(name) &name##_OP,
const OpType *const OP_TYPES[] = {BUILTIN_OPS(LIST_OP) NULL};

Param op_chance_param(const OpType *type) {
    const char *preset = type && type->chance ? type->chance : "1";
    return (Param){
        "p", "The chance that the op applies.", preset, .kind = PARAM_CONSTANT, .min = 0, .max = 1};
}

const OpType *op_type_find(const char *name, Error *error) {
    const char *names[COUNT_OF(OP_TYPES)] = {0};
    for (size_t i = 0; OP_TYPES[i]; i++)
        names[i] = OP_TYPES[i]->name;
    int position = names_choose(names, name, "op", error);
    return position < 0 ? NULL : OP_TYPES[position];
}
