/* pmubench stat: counts a whole program, and the regions that it marks. */
#include "source/program/command_line.h"
#include "util/interrupt.h"

typedef struct {
    char *name, *timeout;
    gboolean huge_text;
} Typed;

static void typed_clear(Typed *typed)
{
    g_free(typed->name);
    g_free(typed->timeout);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Typed, typed_clear)

static gboolean check_command(char **words, GError **error)
{
    return (words && *words && **words) ||
           pmb_fail(error, PMB_ERROR_INPUT, "no command; try: pmubench stat -- ./program ARGS");
}

static struct pmb_program *make_program(const struct pmb_program_plan *plan, char **words,
                                        gboolean shell, const Typed *typed, GError **error)
{
    g_autofree char *text = g_strjoinv(" ", words);
    g_auto(GStrv) argv = shell ? pmb_command_split(text, TRUE, error) : g_strdupv(words);
    if (!argv)
        return NULL;
    g_autofree char *name = shell ? pmb_command_name(text) : g_path_get_basename(*words);
    return pmb_program_new(plan, typed->name ? typed->name : name, text, argv, typed->huge_text);
}

static void measure(struct pmb_program *program, int64_t warmups, int64_t rounds, GError **stop)
{
    for (int64_t i = 0; i < warmups + rounds; i++) {
        if (i < warmups ? !pmb_program_warm_up(program, stop)
                        : !pmb_programs_round(&program, 1, 0, stop))
            return;
        pmb_cli_progress((double)(i + 1) / (double)(warmups + rounds));
    }
}

static gboolean check_typed(const Typed *typed, gboolean shell, GError **error)
{
    if (typed->name && !*g_strstrip(typed->name))
        return pmb_fail(error, PMB_ERROR_INPUT, "--name: the name is empty");
    if (typed->huge_text && shell)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--huge-text would move the shell's text; leave out --shell");
    return TRUE;
}

static int run_stat(const struct pmb_subcommand *command, char **argv, GError **error)
{
    g_auto(Typed) typed = {0};
    const GOptionEntry own[] = {
        {"name", 0, 0, G_OPTION_ARG_FILENAME, &typed.name,
         "The benchmark's name (default the program's)", "NAME"},
        {"timeout", 0, 0, G_OPTION_ARG_FILENAME, &typed.timeout,
         "Fail if a run takes longer than this", "SECONDS"},
        {"huge-text", 0, 0, G_OPTION_ARG_NONE, &typed.huge_text,
         "Put the program's text on huge pages", NULL},
        {0},
    };
    g_auto(PmbCommandOptions) shared;
    pmb_command_options_init(&shared);
    g_auto(PmbOptions) options = {0};
    g_auto(PmbCommandSetup) setup = {0};
    if (!pmb_options_parse(&options, command, PMB_OPTIONS_MEASURING | PMB_OPTION_COMMAND,
                           (const GOptionEntry *const[]){shared.entries, own, NULL}, argv, error) ||
        !check_command(options.after, error) || !check_typed(&typed, shared.shell, error) ||
        !pmb_command_setup_read(&setup, &shared, typed.timeout, &options, error))
        return PMB_ERROR_INPUT;
    setup.plan.regions = TRUE;
    setup.plan.launch.stop_at_exec = typed.huge_text;
    g_autoptr(PmbProgram) program =
        make_program(&setup.plan, options.after, shared.shell, &typed, error);
    if (!program)
        return PMB_ERROR_INPUT;

    g_autoptr(GError) stop = NULL;
    pmb_interrupt_catch();
    measure(program, setup.warmups, options.rounds, &stop);
    g_autoptr(PmbResult) result = pmb_program_result(program);
    result->header.partial = g_error_matches(stop, PMB_ERROR, PMB_ERROR_INTERRUPTED);
    if (stop && !result->header.partial)
        pmb_need_memory(pmb_messages_add(&result->header.failures, "command-failed", NULL, "%s",
                                         stop->message));
    return pmb_cli_finish_result(result, &options, error);
}

const struct pmb_subcommand pmb_subcommand_stat = {
    .name = "stat",
    .arguments = "-- COMMAND...",
    .summary = "Count a whole program, and the regions that it marks",
    .examples = "  pmubench stat -- gzip -c /bin/ls\n"
                "  pmubench stat -e page-faults -r 21 --warmup 2 -o sort.json -- sort /etc/passwd\n"
                "  pmubench stat --input /etc/passwd --per 1000 -- wc -l\n"
                "  pmubench stat --shell -- 'ls /usr/bin | sort -r'\n",
    .run = run_stat,
};
