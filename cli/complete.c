#include "cli/complete.h"

#include "base/util.h"
#include "cli/help.h"
#include "pipeline/spec.h"

#include <stdlib.h>
#include <string.h>

static void offer(const char *typed, const char *prefix, const char *name, const char *help) {
    char *word = format_string("%s%s", prefix, name);
    if (strncmp(word, typed, strlen(typed)) == 0)
        printf("%s\t%.*s\n", word, FIRST_LINE(help));
    free(word);
}

static void offer_flags(const char *typed, const Flag *flags) {
    for (; flags->name; flags++)
        offer(typed, "--", flags->name, flags->help);
}

// For a word such as -o, --output or --output=x. NULL unless that flag takes a value.
static const Flag *find_flag_with_value(const Flag *flags, const char *word) {
    for (; *word == '-' && flags->name; flags++) {
        size_t length = strlen(flags->name);
        bool is_long = word[1] == '-' && strcspn(word + 2, "=") == length &&
                       strncmp(word + 2, flags->name, length) == 0;
        if (is_long || (flags->letter && word[1] == flags->letter && !word[2]))
            return flags->argument ? flags : NULL;
    }
    return NULL;
}

static bool offer_values(const char *typed, const char *prefix, const Flag *flag) {
    for (const char *const *choice = flag->choices; choice && *choice; choice++)
        offer(typed, prefix, *choice, "");
    return flag->kind != FLAG_PATH && flag->kind != FLAG_INPUT;
}

static bool complete_argument(const Command *command, const char *previous, const char *typed) {
    FlagList list = flags_list(command);
    const Flag *flag = find_flag_with_value(list.flags, previous);
    if (flag && !strchr(previous, '='))
        return offer_values(typed, "", flag);
    flag = find_flag_with_value(list.flags, typed);
    if (flag && strchr(typed, '=')) {
        char *prefix = format_string("--%s=", flag->name);
        bool offered = offer_values(typed, prefix, flag);
        free(prefix);
        return offered;
    }
    if (*typed == '-' || command->operand_kind == OPERANDS_NONE) {
        offer_flags(typed, list.flags);
        offer(typed, "--", "help", "Describe this command.");
        return true;
    }
    if (command->operand_kind == OPERANDS_FILES)
        return false;
    for (const OpType *const *type = OP_TYPES; *type; type++)
        offer(typed, "", (*type)->name, (*type)->help);
    return true;
}

bool complete_print(int count, char **words) {
    const char *typed = count ? words[count - 1] : "";
    if (count == 1 && *typed == '-') {
        offer_flags(typed, PROGRAM_FLAGS);
        return true;
    }
    bool wants_command = count <= 1 || (count == 2 && strcmp(words[0], "help") == 0);
    for (const Command *const *command = COMMANDS; *command; command++)
        if (wants_command)
            offer(typed, "", (*command)->name, (*command)->summary);
        else if (strcmp(words[0], (*command)->name) == 0)
            return complete_argument(*command, words[count - 2], typed);
    return true;
}
