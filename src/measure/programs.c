/* pmubench ab --cmd: reads its options, and makes a program of each command. */
#include "cli/ab_cmd.h"

#include "source/program/relink.h"
#include "source/program/source.h"
#include "util/interrupt.h"
#include "util/nearest.h"
#include "util/units.h"

enum {
    COMMAND_LIMIT = 64,
    LAYOUT_LIMIT = 1000,
    PAIRS_PER_LAYOUT = 5,
};

const GOptionEntry *pmb_ab_cmd_entries(struct pmb_ab_cmd *typed)
{
    const GOptionEntry own[] = {
        {"cmd", 0, 0, G_OPTION_ARG_NONE, &typed->cmd,
         "The sides are commands: 'OLD' 'NEW' ['NEWER'...]", NULL},
        {"duet", 0, 0, G_OPTION_ARG_NONE, &typed->duet,
         "Run the commands at once on one CPU, and compare CPU time", NULL},
        {"huge-text", 0, 0, G_OPTION_ARG_FILENAME, &typed->huge_text,
         "Put the text of old, new or both commands on huge pages", "SIDE"},
        {"layouts", 0, 0, G_OPTION_ARG_FILENAME, &typed->layouts,
         "Rebuild both commands under N code layouts, and judge across them", "N"},
        {"build-old", 0, 0, G_OPTION_ARG_FILENAME, &typed->builds[PMB_OLD],
         "Builds OLD with $PMUBENCH_CFLAGS and $PMUBENCH_LDFLAGS", "CMD"},
        {"build-new", 0, 0, G_OPTION_ARG_FILENAME, &typed->builds[PMB_NEW], "Builds NEW likewise",
         "CMD"},
        {"binary-old", 0, 0, G_OPTION_ARG_FILENAME, &typed->binaries[PMB_OLD],
         "What --build-old makes, if not OLD's first word", "FILE"},
        {"binary-new", 0, 0, G_OPTION_ARG_FILENAME, &typed->binaries[PMB_NEW],
         "What --build-new makes, if not NEW's first word", "FILE"},
    };
    G_STATIC_ASSERT(sizeof own + sizeof typed->running.entries == sizeof typed->entries);
    pmb_command_options_init(&typed->running);
    memcpy(typed->entries, own, sizeof own);
    memcpy(typed->entries + G_N_ELEMENTS(own), typed->running.entries,
           sizeof typed->running.entries);
    return typed->entries;
}

void pmb_ab_cmd_clear(struct pmb_ab_cmd *typed)
{
    g_free(typed->huge_text);
    g_free(typed->layouts);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        g_free(typed->builds[side]);
        g_free(typed->binaries[side]);
    }
    pmb_command_options_clear(&typed->running);
}

static const char *first_given(const struct pmb_ab_cmd *typed)
{
    for (const GOptionEntry *entry = typed->entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_NONE ? *(gboolean *)entry->arg_data
                                            : *(char **)entry->arg_data != NULL)
            return entry->long_name;
    return NULL;
}

gboolean pmb_ab_cmd_given(const struct pmb_ab_cmd *typed)
{
    return first_given(typed) != NULL;
}

static gboolean check_usage(const struct pmb_ab_cmd *typed, const struct pmb_options *options,
                            GError **error)
{
    guint count = g_strv_length(options->operands);
    const char *problem = NULL;
    if (!typed->cmd)
        return pmb_fail(error, PMB_ERROR_INPUT, "--%s is for commands; add --cmd",
                        first_given(typed));
    if (count > COMMAND_LIMIT)
        return pmb_fail(error, PMB_ERROR_INPUT, "too many commands: the limit is %d",
                        COMMAND_LIMIT);
    if (count < 2 || options->after)
        problem = "give two or more commands, each in quotes: ab --cmd './old 1' './new 1'";
    else if (typed->huge_text && typed->running.shell)
        problem = "--huge-text would move the shell's text; leave out --shell";
    else if (typed->layouts && !(typed->builds[PMB_OLD] && typed->builds[PMB_NEW]))
        problem = "--layouts needs --build-old and --build-new, which rebuild the two programs";
    else if (typed->layouts && count > 2)
        problem = "--layouts compares two commands, not more";
    else if (!typed->layouts && (typed->builds[PMB_OLD] || typed->builds[PMB_NEW] ||
                                 typed->binaries[PMB_OLD] || typed->binaries[PMB_NEW]))
        problem = "--build-old, --build-new, --binary-old and --binary-new need --layouts N";
    return !problem || pmb_fail(error, PMB_ERROR_INPUT, "%s", problem);
}

/* Candidates need names of their own, as those tell their rows apart. The old side's does not. */
static const char *repeated_name(char **names)
{
    for (char **name = names + 1; *name; name++)
        if (g_strv_contains((const char *const *)name + 1, *name))
            return *name;
    return NULL;
}

/* The programs' base names, or the whole commands where those would not do. */
static GStrv default_names(char **commands)
{
    GStrv names = g_new0(char *, g_strv_length(commands) + 1);
    for (size_t i = 0; commands[i]; i++)
        names[i] = pmb_command_name(commands[i]);
    if (!repeated_name(names))
        return names;
    g_strfreev(names);
    return g_strdupv(commands);
}

static GStrv choose_names(char **typed, char **commands, GError **error)
{
    g_autofree char *list = typed ? g_strjoinv(",", typed) : NULL;
    g_auto(GStrv) names = list ? pmb_split_list(list) : default_names(commands);
    if (g_strv_length(names) != g_strv_length(commands))
        pmb_fail(error, PMB_ERROR_INPUT, "--name: give %u names, one for each command",
                 g_strv_length(commands));
    else if (repeated_name(names))
        pmb_fail(error, PMB_ERROR_INPUT, "two candidates are called '%s'; name each with --name",
                 repeated_name(names));
    else
        return g_steal_pointer(&names);
    return NULL;
}

static GPtrArray *make_programs(const struct pmb_ab_cmd *typed, char **commands, char **typed_names,
                                const struct pmb_program_plan *plan, GError **error)
{
    static const char *const sides[] = {"old", "new", "both", NULL};
    int huge = -1;
    if (typed->huge_text && (huge = pmb_choose("side", typed->huge_text, sides, error)) < 0) {
        g_prefix_error(error, "--huge-text: ");
        return NULL;
    }
    g_auto(GStrv) names = choose_names(typed_names, commands, error);
    g_autoptr(GPtrArray) programs =
        g_ptr_array_new_with_free_func((GDestroyNotify)pmb_program_free);
    for (size_t i = 0; names && commands[i]; i++) {
        g_auto(GStrv) argv = pmb_command_split(commands[i], typed->running.shell, error);
        if (!argv)
            return NULL;
        gboolean huge_text = huge > PMB_NEW || huge == (i ? PMB_NEW : PMB_OLD);
        g_ptr_array_add(programs, pmb_program_new(plan, names[i], commands[i], argv, huge_text));
    }
    return names ? g_steal_pointer(&programs) : NULL;
}

/* A whole program's context switches and peak memory wander from run to run, so by default only the
 * time decides, with the events that were asked for by name. */
static gboolean set_gate(struct pmb_rules *rules, const struct pmb_program_plan *plan,
                         GError **error)
{
    const char *clock = plan->duet ? "cpu-time" : "time";
    g_autoptr(GStrvBuilder) gate = g_strv_builder_new(), all = g_strv_builder_new();
    g_strv_builder_add(gate, clock);
    g_strv_builder_add(all, clock);
    g_strv_builder_add(all, "peak-memory");
    g_strv_builder_add(all, "calls");
    for (size_t i = 0; i < plan->selection->events.count; i++)
        if (plan->selection->events.items[i].named)
            g_strv_builder_add(gate, plan->selection->events.items[i].info.name);
    if (!rules->gate) {
        rules->gate = g_strv_builder_end(gate);
        return TRUE;
    }
    g_autoptr(PmbResult) described = pmb_document_new(&pmb_result_type);
    pmb_need_memory(described && pmb_schedule_describe(plan->schedule, described));
    pmb_selection_describe(plan->selection, described);
    for (size_t i = 0; i < described->events.count; i++)
        g_strv_builder_add(all, described->events.items[i].name);
    g_auto(GStrv) events = g_strv_builder_end(all);
    return pmb_rules_check_gate(rules, (const char *const *)events, error);
}

static struct pmb_comparison *across_layouts(const struct pmb_ab_cmd *typed,
                                             const struct pmb_options *options,
                                             struct pmb_contest *contest, GError **error)
{
    struct pmb_luck_plan plan = {.show_output = typed->running.show_output};
    if (!pmb_parse_integer(typed->layouts, 2, LAYOUT_LIMIT, &plan.layouts, error)) {
        g_prefix_error(error, "--layouts: ");
        return NULL;
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (enum pmb_side side = PMB_OLD; side <= PMB_NEW; side++) {
        const char *binary = typed->binaries[side];
        g_ptr_array_add(paths,
                        binary ? g_strdup(binary) : pmb_command_program(options->operands[side]));
        plan.builds[side] = typed->builds[side];
        plan.binaries[side] = paths->pdata[side];
    }
    contest->pairs = options->rounds_given ? options->rounds : PAIRS_PER_LAYOUT;
    return pmb_luck_compare(&plan, contest, error);
}

int pmb_ab_cmd_run(const struct pmb_ab_cmd *typed, const struct pmb_options *options,
                   struct pmb_rules *rules, char **names, const char *timeout, GError **error)
{
    g_auto(PmbCommandSetup) setup = {.warmups = 1};
    struct pmb_program_plan *plan = &setup.plan;
    if (!check_usage(typed, options, error) ||
        !pmb_command_setup_read(&setup, &typed->running, timeout, options, error))
        return PMB_ERROR_INPUT;
    plan->duet = typed->duet;
    plan->whole_cpu_time = TRUE;
    plan->regions = !typed->duet && g_strv_length(options->operands) == 2;
    plan->launch.pinned |= typed->duet;
    /* Both sides are then measured from the same point, whichever has its text moved. */
    plan->launch.stop_at_exec = typed->huge_text != NULL;
    g_autoptr(GPtrArray) programs = make_programs(typed, options->operands, names, plan, error);
    if (!programs || !set_gate(rules, plan, error))
        return PMB_ERROR_INPUT;

    struct pmb_contest contest = {.programs = programs,
                                  .rules = rules,
                                  .random = {(uint64_t)rules->seed},
                                  .warmups = setup.warmups,
                                  .pairs = options->rounds_given ? options->rounds : 0,
                                  .progress = pmb_cli_progress};
    pmb_interrupt_catch();
    g_autoptr(PmbComparison) comparison = typed->layouts
                                              ? across_layouts(typed, options, &contest, error)
                                              : pmb_contest_run(&contest, error);
    pmb_cli_progress(1);
    return comparison ? pmb_cli_finish_verdict(comparison, options, error) : PMB_ERROR_MEASURE;
}
