#include "pipeline/spec_ops.h"

#include "base/util.h"
#include "pipeline/params.h"

#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(misc-no-recursion): one_of nests, at most MAX_OPS deep

// Every op so far, nested ones too, in the order in which they are written.
typedef struct {
    const OpType *types[MAX_OPS];
    size_t count;
} Seen;

static bool read_list(OpList *list, const cJSON *json, bool are_choices, Seen *seen,
                      OpContext *context, Error *error);

// Adds what may have happened on another path.
static void merge(OpContext *context, OpContext other) {
    context->spaces |= other.spaces;
    context->normalized_by_channel |= other.normalized_by_channel;
    context->standardized |= other.standardized;
    context->erased |= other.erased;
}

static bool check_op(Op *op, OpContext *context, Error *error) {
    const OpType *type = op->type;
    if (context->erased && !type->on_tensor)
        return REFUSE(error, "op: erasing works on the final tensor, so move %s before it",
                      type->name);
    for (size_t i = 0; type->params[i].name; i++)
        if (type->params[i].kind == PARAM_CHANNELS && op->values[i].count > context->channels)
            return REFUSE(error, "%s: the picture has one channel here, so give one number",
                          type->params[i].name);
    return !type->check || type->check(op, context, error);
}

static bool read_op(SpecOp *listed, const cJSON *json, Seen *seen, OpContext *context,
                    Error *error) {
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(json, "op"));
    if (!name)
        return REFUSE(error, "op: expected the name of an op; `gpuprep ops` lists them");
    const OpType *type = listed->op.type = op_type_find(name, error);
    if (!type)
        return FAIL_AT(error, "op");
    if (seen->count == MAX_OPS)
        return REFUSE(error, "op: a spec may have %d ops, and this is one more", MAX_OPS);
    unsigned occurrence = 0;
    for (size_t i = 0; i < seen->count; i++)
        occurrence += seen->types[i] == type;
    seen->types[seen->count++] = type;
    listed->random_key = random_op_key(name, occurrence);

    Param chance_param = op_chance_param(type);
    Value chance;
    if (!params_check_keys(json, type->params, WORDS("p", "op"), error) ||
        !params_read(type->params, json, listed->op.values, error) ||
        !param_read(&chance_param, json, &chance, error))
        return false;
    listed->chance = value_number(chance);
    OpContext before = *context;
    context->optional |= listed->chance < 1;
    bool valid = type->params[0].kind == PARAM_OPS
                     ? read_list(&listed->choices, cJSON_GetObjectItemCaseSensitive(json, "ops"),
                                 true, seen, context, error)
                     : check_op(&listed->op, context, error);
    if (listed->chance < 1)
        merge(context, before);
    context->optional = before.optional;
    return valid;
}

static bool read_list(OpList *list, const cJSON *json, bool are_choices, Seen *seen,
                      OpContext *context, Error *error) {
    if (!cJSON_IsArray(json) || (are_choices && !json->child))
        return REFUSE(error,
                      "ops: %sexpected a list, such as [{\"op\": \"resize\", \"size\": 256}]",
                      json ? "" : "missing; ");
    list->ops =
        allocate_zeroed(MIN((size_t)cJSON_GetArraySize(json), MAX_OPS + 1), sizeof *list->ops);
    OpContext before = *context;
    for (const cJSON *item = json->child; item; item = item->next) {
        char place[32];
        snprintf(place, sizeof place, "ops[%zu]", list->count);
        if (!cJSON_IsObject(item))
            return REFUSE(error, "%s: expected an object, such as {\"op\": \"flip\"}", place);
        OpContext branch = before;
        branch.optional = true;
        if (!read_op(&list->ops[list->count++], item, seen, are_choices ? &branch : context, error))
            return params_fail_inside(place, error);
        if (are_choices)
            merge(context, branch);
    }
    return true;
}

bool spec_read_ops(Spec *spec, const cJSON *list, Error *error) {
    OpContext context = {
        .dtype = spec->dtype, .channels = mode_channels(spec->mode), .spaces = 1U << SPACE_RGB};
    Seen seen = {0};
    bool valid = read_list(&spec->ops, list, false, &seen, &context, error);
    spec->channels = context.channels;
    for (size_t i = 0; i < seen.count; i++)
        spec->rescales |= seen.types[i]->rescales;
    return valid;
}

void spec_free_ops(OpList *list) {
    for (SpecOp *listed = list->ops; listed && listed < list->ops + list->count; listed++) {
        spec_free_ops(&listed->choices);
        for (size_t i = 0; i < MAX_PARAMS; i++)
            free(listed->op.values[i].grid);
    }
    free(list->ops);
}

// NOLINTEND(misc-no-recursion)
