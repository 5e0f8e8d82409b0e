#include "cli/flags.h"

#include "base/names.h"
#include "base/util.h"
#include "cli/help.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { OPERAND = 1, FIRST_LONG_ONLY = 256 };

FlagList flags_list(const Command *command) {
    FlagList list = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(command->flags); i++)
        for (const Flag *flag = command->flags[i]; flag && flag->name; flag++)
            list.flags[count++] = *flag;
    return list;
}

static bool read_number(const Flag *flag, const char *text, uint64_t *number, Error *error) {
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && *number >= flag->min &&
        *number <= flag->max)
        return true;
    return REFUSE(error, "expected an integer from %" PRIu64 " to %" PRIu64 "; found \"%s\"",
                  flag->min, flag->max, text);
}

static bool read_bytes(const char *text, uint64_t *bytes, Error *error) {
    static const char UNITS[] = "KMGT";
    char *end;
    double amount = strtod(text, &end);
    const char *unit = *end ? strchr(UNITS, toupper((unsigned char)*end)) : NULL;
    if (unit)
        amount = ldexp(amount, 10 * (int)(unit - UNITS + 1));
    const char *rest = end + (unit != NULL);
    bool well_ended = !*rest || !strcasecmp(rest, "B") || (unit && !strcasecmp(rest, "iB"));
    if (!isdigit((unsigned char)*text) || !well_ended || amount < (double)MIB || amount > 0x1p60)
        return REFUSE(error, "expected a size of at least 1M, such as 512M or 4G; found \"%s\"",
                      text);
    *bytes = (uint64_t)amount;
    return true;
}

static bool set_flag(const Flag *flag, const char *text, void *settings, Error *error) {
    void *field = (char *)settings + flag->offset;
    switch (flag->kind) {
    case FLAG_SWITCH:
        return *(bool *)field = true;
    case FLAG_NUMBER:
        return read_number(flag, text, field, error);
    case FLAG_BYTES:
        return read_bytes(text, field, error);
    case FLAG_CHOICE:
        return (*(int *)field = names_choose(flag->choices, text, "value", error)) >= 0;
    default:
        *(const char **)field = text;
        return *text || REFUSE(error, "expected %s; found nothing", flag->argument);
    }
}

static bool refuse_flag(const Command *command, const char *word, Error *error) {
    FlagList list = flags_list(command);
    const char *names[MAX_FLAGS] = {0};
    for (size_t i = 0; list.flags[i].name; i++)
        names[i] = list.flags[i].name;
    bool is_long = strspn(word, "-") == 2;
    word += strspn(word, "-");
    char *name = checked(strndup(word, strcspn(word, "=")));
    const char *nearest = names_nearest(names, name);
    if (is_long && names_find(names, name) >= 0)
        error_set_usage(error, "--%s takes no value", name);
    else
        error_set_usage(error, "unknown option \"%s\"%s%s%s; see `gpuprep %s --help`", name,
                        nearest ? " (did you mean --" : "", nearest ? nearest : "",
                        nearest ? "?)" : "", command->name);
    free(name);
    return false;
}

static const Flag *flag_of_code(const Flag *flag, int code) {
    if (code >= FIRST_LONG_ONLY)
        return flag + (code - FIRST_LONG_ONLY);
    while (flag->letter != code)
        flag++;
    return flag;
}

// getopt takes abbreviations, which would stop working as flags are added.
static bool is_abbreviated(const char *word, const Flag *flag) {
    return flag->name && strncmp(word, "--", 2) == 0 &&
           strcspn(word + 2, "=") != strlen(flag->name);
}

static bool take(OperandHandler handler, void *settings, const Flag *flag, const char *text,
                 Error *error) {
    return handler ? handler(settings, flag, text, error)
                   : REFUSE(error, "unexpected \"%s\"", text);
}

bool flags_parse(const Command *command, int argc, char **argv, void *settings,
                 OperandHandler take_operand, Error *error) {
    FlagList list = flags_list(command);
    struct option options[MAX_FLAGS] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MAX_FLAGS] = "-:h";
    for (int i = 0; list.flags[i].name; i++) {
        const Flag *flag = &list.flags[i];
        options[i + 1] =
            (struct option){flag->name, flag->argument != NULL, NULL, FIRST_LONG_ONLY + i};
        if (flag->letter)
            memcpy(strchr(letters, '\0'), (char[]){flag->letter, flag->argument ? ':' : '\0'}, 2);
    }
    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, letters, options, NULL);
        if (code == -1)
            break;
        if (code == 'h') {
            help_print_command(command);
            exit(0);
        }
        if (code == ':')
            return REFUSE(error, "%s needs a value", word);
        const Flag *flag = code == '?' || code == OPERAND ? NULL : flag_of_code(list.flags, code);
        if (code == '?' || (flag && is_abbreviated(word, flag)))
            return refuse_flag(command, word, error);
        if (!flag || flag->kind == FLAG_INPUT) {
            if (!take(take_operand, settings, flag, optarg, error))
                return false;
        } else if (!set_flag(flag, optarg, settings, error)) {
            return FAIL_AT(error, "--%s", flag->name);
        }
    }
    for (; optind < argc; optind++) // after "--"
        if (!take(take_operand, settings, NULL, argv[optind], error))
            return false;
    return true;
}
