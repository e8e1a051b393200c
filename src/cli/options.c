/* Parses a subcommand's command line by the table of options. */
#include "cli/option_types.h"
#include "util/nearest.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define DEFAULT_WIDTH 120

/* Also takes what people type for a long name: --Code_Offset. */
static const struct pmb_option *find(unsigned scope, const char *argument)
{
    g_autofree char *name =
        g_strdelimit(g_ascii_strdown(argument + 2, (gssize)strcspn(argument + 2, "=")), "_", '-');
    for (const struct pmb_option *option = pmb_option_table; option->name; option++)
        if (option->scope & scope &&
            (argument[1] == '-' ? strcmp(name, option->name) == 0 : argument[1] == option->letter))
            return option;
    return NULL;
}

static gboolean refuse(unsigned scope, const char *argument, const char *subcommand, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct pmb_option *option = pmb_option_table; option->name; option++)
        if (option->scope & scope)
            g_ptr_array_add(names, g_strconcat("--", option->name, NULL));
    g_ptr_array_add(names, g_strdup("--help"));
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strndup(argument, strcspn(argument, "="));
    g_autofree char *nearest = pmb_nearest(name, (const char *const *)names->pdata);
    if (*nearest)
        return pmb_fail(error, PMB_ERROR_INPUT, "unknown option '%s'%s", name, nearest);
    return pmb_fail(error, PMB_ERROR_INPUT, "unknown option '%s'; see pmubench %s --help", name,
                    subcommand);
}

static gboolean is_option(const char *argument)
{
    return argument[0] == '-' && argument[1];
}

/* Many commands have these too, as in mkdir -p, apt-get --simulate and gzip --stdout. */
static gboolean is_left_to_command(const struct pmb_option *option)
{
    static const char *const names[] = {"pid", "duration", "interval", "simulate", "stdout", NULL};
    return !option || g_strv_contains(names, option->name);
}

/* A command typed without "--", as perf stat takes it. */
static gboolean check_bare_command(char **words, unsigned scope, GError **error)
{
    for (char **at = words + 1; *at; at++)
        if (strcmp(*at, "--") == 0 || (is_option(*at) && !is_left_to_command(find(scope, *at))))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "'%s' could be meant for %s or for pmubench; give pmubench's options "
                            "first, then --, then the whole command",
                            *at, *words);
    return TRUE;
}

/* An operand or an option's value. */
struct argument {
    const struct pmb_option *option; /* NULL for an operand */
    const char *text;                /* "" for a flag */
};

/* The option that a number goes on with, as in -p $(pidof nginx); or NULL. */
static const struct pmb_option *continued(const GArray *arguments, const char *word)
{
    const struct pmb_option *last =
        arguments->len ? g_array_index(arguments, struct argument, arguments->len - 1).option
                       : NULL;
    return last && last->letter == 'p' && *word && !word[strspn(word, "0123456789,")] ? last : NULL;
}

/* Stops at "--" or --help. */
static gboolean split(struct pmb_options *options, unsigned scope, GArray *arguments,
                      GError **error)
{
    for (char **at = options->argv + 1; *at; at++) {
        const char *word = *at;
        struct argument argument = {.text = word};
        if ((options->help = strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0))
            break;
        if (strcmp(word, "--") == 0) {
            options->after = at + 1;
            break;
        }
        if (!is_option(word) && (scope & PMB_FOR_STAT) &&
            !(argument.option = continued(arguments, word)))
            return check_bare_command(options->after = at, scope, error);
        if (is_option(word)) {
            if (!(argument.option = find(scope, word)))
                return refuse(scope, word, *options->argv, error);
            gboolean takes_value = argument.option->placeholder != NULL;
            const char *value = word + (word[1] == '-' ? strcspn(word, "=") : 2);
            if (!*value)
                value = takes_value ? *++at : NULL;
            else if (*value == '=')
                value++;
            if (takes_value != (value != NULL))
                return pmb_fail(error, PMB_ERROR_INPUT, "--%s %s", argument.option->name,
                                value ? "takes no value" : "needs a value");
            argument.text = value ? value : "";
        }
        g_array_append_val(arguments, argument);
    }
    return TRUE;
}

/* The texts of one option, or of the operands, and then `more`. */
static GStrv gather(const GArray *arguments, const struct pmb_option *option, GStrv more)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (guint i = 0; i < arguments->len; i++)
        if (g_array_index(arguments, struct argument, i).option == option)
            g_strv_builder_add(texts, g_array_index(arguments, struct argument, i).text);
    if (more)
        g_strv_builder_addv(texts, (const char **)more);
    return g_strv_builder_end(texts);
}

/* Operands, --asm bodies and calls keep the order in which they were typed. */
static void list_kernels(GArray *specs, const GArray *arguments, GStrv after)
{
    for (guint i = 0; i < arguments->len; i++) {
        struct argument argument = g_array_index(arguments, struct argument, i);
        if (!argument.option)
            g_array_append_vals(specs, &(struct pmb_kernel_spec){.operand = argument.text}, 1);
        else if (argument.option->type == &pmb_option_kernel_body)
            g_array_append_vals(specs, &(struct pmb_kernel_spec){.body = argument.text}, 1);
        else if (argument.option->type == &pmb_option_kernel_call)
            g_array_append_vals(specs, &(struct pmb_kernel_spec){.call = argument.text}, 1);
    }
    for (; after && *after; after++)
        g_array_append_vals(specs, &(struct pmb_kernel_spec){.operand = *after}, 1);
}

static gboolean apply(struct pmb_options *options, const struct pmb_option *option, GStrv values,
                      GError **error)
{
    for (char **value = values; !option->type->list && *value; value++)
        if (strcmp(*value, *values) != 0)
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "--%s is given twice, as '%s' and '%s'; keep one", option->name,
                            *values, *value);
    /* A suite's build may be what makes the file. */
    const struct pmb_option_type *type =
        options->in_suite && option->type == &pmb_option_input ? &pmb_option_text : option->type;
    if (!type->parse || type->parse(option, values, (char *)options + option->offset, error))
        return TRUE;
    if (error && !g_str_has_prefix((*error)->message, "--"))
        g_prefix_error(error, "--%s: ", option->name);
    return FALSE;
}

static struct pmb_report_options terminal_options(void)
{
    struct winsize window;
    const char *no_colour = g_getenv("NO_COLOR");
    gboolean sized = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return (struct pmb_report_options){
        .colour = isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
                  g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        .width = sized ? window.ws_col : DEFAULT_WIDTH,
        .top = PMB_LAYOUT_TOP,
    };
}

static size_t count_options(void)
{
    size_t count = 0;
    while (pmb_option_table[count].name)
        count++;
    return count;
}

gboolean pmb_options_split(struct pmb_options *options, unsigned scope, char **argv, GError **error)
{
    *options = (struct pmb_options){.job = PMB_JOB_INIT,
                                    .report = terminal_options(),
                                    .argv = argv,
                                    .typed = g_new0(GStrv, count_options())};
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(struct argument));
    if (!split(options, scope, arguments, error))
        return FALSE;
    if (options->help)
        return TRUE;
    options->operands = gather(arguments, NULL, NULL);
    options->words = gather(arguments, NULL, options->after);
    options->job.kernels.specs = g_array_new(FALSE, FALSE, sizeof(struct pmb_kernel_spec));
    list_kernels(options->job.kernels.specs, arguments, options->after);
    for (size_t i = 0; pmb_option_table[i].name; i++)
        options->typed[i] = gather(arguments, &pmb_option_table[i], NULL);
    return TRUE;
}

gboolean pmb_options_parse(struct pmb_options *options, unsigned scope, char **argv, GError **error)
{
    return pmb_options_split(options, scope, argv, error) &&
           (options->help || pmb_options_apply(options, error));
}

gboolean pmb_options_apply(struct pmb_options *options, GError **error)
{
    for (size_t i = 0; pmb_option_table[i].name; i++)
        if (*options->typed[i] && !apply(options, &pmb_option_table[i], options->typed[i], error))
            return FALSE;
    for (size_t i = 0; pmb_option_table[i].name; i++)
        if (*options->typed[i] && g_str_equal(pmb_option_table[i].name, "threshold"))
            options->job.rules.fine_threshold = 0;
    options->report.format = options->format ? options->format : &pmb_table_format;
    if (g_strcmp0(options->output, "-") == 0)
        options->output = NULL;
    const char *path = options->saved_json ? options->saved_json : options->output;
    return !path || (options->guard = pmb_output_guard_new(path, options, error));
}

GStrv pmb_options_typed(const struct pmb_options *options, const char *name)
{
    static char *none[] = {NULL};
    for (size_t i = 0; pmb_option_table[i].name; i++)
        if (*options->typed[i] && g_str_equal(pmb_option_table[i].name, name))
            return options->typed[i];
    return none;
}

const char *pmb_options_outside(const struct pmb_options *options, unsigned scope)
{
    for (size_t i = 0; pmb_option_table[i].name; i++)
        if (*options->typed[i] && !(pmb_option_table[i].scope & scope))
            return pmb_option_table[i].name;
    return NULL;
}

void pmb_options_clear(struct pmb_options *options)
{
    for (size_t i = 0; options->typed && pmb_option_table[i].name; i++)
        g_strfreev(options->typed[i]);
    g_free(options->typed);
    pmb_output_guard_free(options->guard);
    g_strfreev(options->operands);
    g_strfreev(options->words);
    g_strfreev(options->job.rules.gate);
    g_clear_pointer(&options->job.kernels.specs, g_array_unref);
    pmb_sweep_clear(&options->job.kernels.sweep);
}
