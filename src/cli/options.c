/* Parses a subcommand's options, and those that several share. */
#include "cli/cli.h"
#include "util/files.h"
#include "util/nearest.h"
#include "util/units.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    DEFAULT_ROUNDS = 7,
    DEFAULT_WIDTH = 120
};

/* Common options that need parsing after GLib has picked them out. */
typedef struct {
    char *rounds, *cpu, *format;
} Typed;

static void typed_clear(Typed *typed)
{
    g_free(typed->rounds);
    g_free(typed->cpu);
    g_free(typed->format);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Typed, typed_clear)

static void add_common_entries(GArray *all, unsigned common, struct pmb_options *options,
                               Typed *typed)
{
    struct pmb_selection_request *selection = &options->selection;
    const struct {
        enum pmb_common_option option;
        GOptionEntry entry;
    } table[] = {
        {PMB_OPTION_EVENTS,
         {"events", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->events,
          "Events to count, or @FILE; replaces the default set", "LIST"}},
        {PMB_OPTION_EVENTS,
         {"set", 's', 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->sets,
          "An event set to count, by name or file; adds up with -e", "NAME"}},
        {PMB_OPTION_EVENTS,
         {"metric", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->metrics,
          "A derived row, such as ipc=instructions/cycles", "NAME=FORMULA"}},
        {PMB_OPTION_TABLES,
         {"event-table", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &selection->tables,
          "A vendor's event JSON, file or folder; outranks libpfm", "PATH"}},
        {PMB_OPTION_ROUNDS,
         {"rounds", 'r', 0, G_OPTION_ARG_FILENAME, &typed->rounds,
          "How many times to measure everything (default 7)", "N"}},
        {PMB_OPTION_PAIRS,
         {"rounds", 'r', 0, G_OPTION_ARG_FILENAME, &typed->rounds,
          "Take exactly N rounds, instead of stopping once the verdict is clear", "N"}},
        {PMB_OPTION_CPU,
         {"cpu", 'C', 0, G_OPTION_ARG_FILENAME, &typed->cpu, "The CPU to run on", "N"}},
        {PMB_OPTION_OUTPUT,
         {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output,
          "Also save the JSON in this file", "FILE"}},
        {PMB_OPTION_FORMAT,
         {"format", 0, 0, G_OPTION_ARG_FILENAME, &typed->format,
          "Print as table, json, csv, markdown, html, gbench, bencher or github", "FORMAT"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++)
        if (common & table[i].option)
            g_array_append_val(all, table[i].entry);
}

static gboolean refuse_option(const char *argument, const GArray *all, const char *command,
                              GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(names,
                        g_strconcat("--", g_array_index(all, GOptionEntry, i).long_name, NULL));
    g_ptr_array_add(names, g_strdup("--help"));
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strndup(argument, strcspn(argument, "="));
    g_autofree char *nearest = pmb_nearest(name, (const char *const *)names->pdata);
    if (*nearest)
        return pmb_fail(error, PMB_ERROR_INPUT, "unknown option '%s'%s", name, nearest);
    return pmb_fail(error, PMB_ERROR_INPUT, "unknown option '%s'; see pmubench %s --help", name,
                    command);
}

static const GOptionEntry *find_entry(const GArray *all, const char *argument)
{
    g_autofree char *name =
        g_strdelimit(g_ascii_strdown(argument + 2, (gssize)strcspn(argument + 2, "=")), "_", '-');
    for (guint i = 0; i < all->len; i++) {
        const GOptionEntry *entry = &g_array_index(all, GOptionEntry, i);
        if (argument[1] == '-' ? strcmp(name, entry->long_name) == 0
                               : argument[1] == entry->short_name)
            return entry;
    }
    return NULL;
}

static gboolean takes_value(const GOptionEntry *entry)
{
    return entry->arg != G_OPTION_ARG_NONE && !(entry->flags & G_OPTION_FLAG_NO_ARG);
}

/* A command typed without "--", as perf stat takes it. */
static gboolean take_command(char **words, const GArray *all, struct pmb_options *options,
                             GError **error)
{
    for (char **at = words + 1; *at; at++)
        if (strcmp(*at, "--") == 0 || ((*at)[0] == '-' && (*at)[1] && find_entry(all, *at)))
            return pmb_fail(error, PMB_ERROR_INPUT,
                            "'%s' could be meant for %s or for pmubench; give pmubench's options "
                            "first, then --, then the whole command",
                            *at, *words);
    options->after = g_strdupv(words);
    return TRUE;
}

/* Sorts the arguments into operands, what follows "--", and `flags` for GLib. On the way it spells
 * out what GLib does not take but people type: -r10, --Code_Offset. */
static gboolean sort_arguments(char **argv, const GArray *all, unsigned common,
                               struct pmb_options *options, GStrvBuilder *flags,
                               GStrvBuilder *operands, GError **error)
{
    for (char **at = argv + 1; *at; at++) {
        const char *argument = *at;
        if (strcmp(argument, "--") == 0) {
            options->after = g_strdupv(at + 1);
            break;
        }
        if (argument[0] != '-' || !argument[1]) {
            if (common & PMB_OPTION_COMMAND)
                return take_command(at, all, options, error);
            g_strv_builder_add(operands, argument);
            g_ptr_array_add(options->order, NULL);
            continue;
        }
        if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            g_strv_builder_add(flags, argument);
            break;
        }
        const GOptionEntry *entry = find_entry(all, argument);
        if (!entry)
            return refuse_option(argument, all, argv[0], error);

        const char *value = argument + (argument[1] == '-' ? strcspn(argument, "=") : 2);
        if (!*value)
            value = takes_value(entry) ? *++at : NULL;
        else if (*value == '=')
            value++;
        if (takes_value(entry) != (value != NULL))
            return pmb_fail(error, PMB_ERROR_INPUT, "--%s %s", entry->long_name,
                            value ? "takes no value" : "needs a value");
        g_autofree char *flag =
            g_strconcat("--", entry->long_name, value ? "=" : NULL, value, NULL);
        g_strv_builder_add(flags, flag);
        g_ptr_array_add(options->order, (char *)entry->long_name);
    }
    return TRUE;
}

static gboolean parse_flags(const struct pmb_subcommand *command, const GArray *all, GStrv *flags,
                            GError **error)
{
    g_autofree char *name = g_strconcat("pmubench ", command->name, NULL);
    g_autofree char *examples = g_strconcat("Examples:\n", command->examples, NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_set_prgname(name);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, examples);
    g_option_context_add_main_entries(context, (const GOptionEntry *)(void *)all->data, NULL);
    return g_option_context_parse_strv(context, flags, error);
}

static gboolean parse_number(const char *option, const char *text, int64_t least, int64_t most,
                             int64_t *value, GError **error)
{
    if (!text || pmb_parse_integer(text, least, most, value, error))
        return TRUE;
    g_prefix_error(error, "%s: ", option);
    return FALSE;
}

static gboolean check_output(const struct pmb_options *options, GError **error)
{
    static const char *const drawn[] = {"csv", "md", "html", "htm", "svg", "png", "pdf", NULL};
    const char *path = options->output;
    if (g_str_equal(path, "-"))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "-o takes a file; for JSON on standard output use --format json");
    g_autofree char *ending = pmb_path_ending(path);
    if (g_strv_contains(drawn, ending))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "-o saves JSON, which does not belong in %s; save a .json file, and redraw "
                        "that with pmubench report or pmubench plot",
                        path);
    char **const lists[] = {options->operands, options->after};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **word = lists[i]; word && *word; word++)
            if (pmb_same_file(path, *word))
                return pmb_fail(error, PMB_ERROR_INPUT,
                                "-o would replace %s, which is an input; choose another name",
                                *word);
    return pmb_output_check(path, error);
}

static gboolean parse_typed(const Typed *typed, struct pmb_options *options, GError **error)
{
    int64_t cpu = -1;
    if (!parse_number("--rounds", typed->rounds, 1, PMB_ROUND_LIMIT, &options->rounds, error) ||
        !parse_number("--cpu", typed->cpu, 0, G_MAXINT, &cpu, error))
        return FALSE;
    options->rounds_given = typed->rounds != NULL;
    options->cpu = (int)cpu;

    if (typed->format &&
        !(options->report.format = pmb_report_format_by_name(typed->format, error)))
        return FALSE;
    return !options->output || check_output(options, error);
}

static struct pmb_report_options terminal_options(void)
{
    struct winsize window;
    const char *no_colour = g_getenv("NO_COLOR");
    gboolean sized = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    return (struct pmb_report_options){
        .format = &pmb_table_format,
        .top = PMB_LAYOUT_TOP,
        .colour = isatty(STDOUT_FILENO) && !(no_colour && *no_colour) &&
                  g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        .width = sized ? window.ws_col : DEFAULT_WIDTH,
    };
}

gboolean pmb_options_parse(struct pmb_options *options, const struct pmb_subcommand *command,
                           unsigned common, const GOptionEntry *const *entries, char **argv,
                           GError **error)
{
    *options = (struct pmb_options){.rounds = DEFAULT_ROUNDS,
                                    .cpu = -1,
                                    .order = g_ptr_array_new(),
                                    .report = terminal_options()};
    g_auto(Typed) typed = {0};
    g_autoptr(GArray) all = g_array_new(TRUE, TRUE, sizeof(GOptionEntry));
    for (; entries && *entries; entries++)
        for (const GOptionEntry *entry = *entries; entry->long_name; entry++)
            g_array_append_val(all, *entry);
    add_common_entries(all, common, options, &typed);

    g_autoptr(GStrvBuilder) flag_list = g_strv_builder_new();
    g_autoptr(GStrvBuilder) operand_list = g_strv_builder_new();
    g_strv_builder_add(flag_list, argv[0]);
    gboolean sorted = sort_arguments(argv, all, common, options, flag_list, operand_list, error);
    g_auto(GStrv) flags = g_strv_builder_end(flag_list);
    options->operands = g_strv_builder_end(operand_list);
    return sorted && parse_flags(command, all, &flags, error) &&
           parse_typed(&typed, options, error);
}

void pmb_options_clear(struct pmb_options *options)
{
    g_strfreev(options->selection.events);
    g_strfreev(options->selection.sets);
    g_strfreev(options->selection.metrics);
    g_strfreev(options->selection.tables);
    g_free(options->output);
    g_strfreev(options->operands);
    g_strfreev(options->after);
    g_clear_pointer(&options->order, g_ptr_array_unref);
}
