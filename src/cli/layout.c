/* pmubench layout: where a binary's code lies, what it costs, and how two builds differ. */
#include "cli/cli.h"
#include "layout/describe.h"
#include "util/files.h"
#include "util/interrupt.h"
#include "util/units.h"

#define DEFAULT_EVENT "cpu-clock"

/* This command's own options, as typed. */
typedef struct {
    char *top, *period, *seed, *input;
    gboolean show_output, ignore_failure;
} Typed;

static void typed_clear(Typed *typed)
{
    g_free(typed->top);
    g_free(typed->period);
    g_free(typed->seed);
    g_free(typed->input);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Typed, typed_clear)

static gboolean parse_number(const char *option, const char *text, int64_t least, int64_t *value,
                             GError **error)
{
    if (!text || pmb_parse_integer(text, least, INT64_MAX, value, error))
        return TRUE;
    g_prefix_error(error, "%s: ", option);
    return FALSE;
}

static gboolean check_usage(const struct pmb_options *options, const Typed *typed, GError **error)
{
    guint count = g_strv_length(options->operands);
    if (count == 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "name a binary%s, or an old and a new one; see pmubench layout --help",
                        options->after ? " before the --" : "");
    if (count > 2)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "layout takes one binary or two, not %u; a program's arguments go after --",
                        count);
    if (!options->after &&
        (options->selection.events || options->rounds_given || options->cpu >= 0 || typed->period ||
         typed->seed || typed->input || typed->show_output || typed->ignore_failure))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "these options are for sampling a run; end the command with -- and the "
                        "program's arguments, if it has any");
    return pmb_report_format_check(options->report.format, &pmb_layout_type, error);
}

static struct pmb_selection *select_event(const struct pmb_options *options,
                                          const struct pmb_machine *machine, GError **error)
{
    struct pmb_selection_request request = options->selection;
    char *usual[] = {DEFAULT_EVENT, NULL};
    if (!request.events)
        request.events = usual;
    g_autoptr(PmbSelection) selection = pmb_selection_new(&request, machine, error);
    if (selection && selection->events.count != 1) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "layout samples one event, such as " DEFAULT_EVENT ", and -e names %zu; run it "
                 "once for each",
                 selection->events.count);
        return NULL;
    }
    return g_steal_pointer(&selection);
}

static struct pmb_layout *sample(struct pmb_study *study, const struct pmb_options *options,
                                 const Typed *typed, GError **error)
{
    int64_t period = 0;
    int64_t seed = g_random_int();
    if (!parse_number("--period", typed->period, 1, &period, error) ||
        !parse_number("--seed", typed->seed, 0, &seed, error))
        return NULL;
    g_autoptr(PmbMachine) machine = pmb_machine_new(options->cpu, error);
    g_autoptr(PmbSelection) selection = machine ? select_event(options, machine, error) : NULL;
    struct pmb_sampling_plan plan = {.launch = {.argv = options->after,
                                                .input = typed->input,
                                                .show_output = typed->show_output,
                                                .may_fail = typed->ignore_failure,
                                                .pinned = options->cpu >= 0,
                                                .cpu = options->cpu},
                                     .rounds = options->rounds,
                                     .seed = (uint64_t)seed,
                                     .progress = pmb_cli_progress};
    if (!selection ||
        !pmb_sampler_init(&plan.sampler, selection->events.items, (uint64_t)period, error))
        return NULL;
    pmb_interrupt_catch();
    gboolean sampled = pmb_study_sample(study, &plan, error);
    pmb_cli_progress(1);
    if (!sampled)
        return NULL;
    pmb_study_compare(study);
    struct pmb_layout *layout = pmb_study_describe(study);
    pmb_need_memory(pmb_document_set_machine(&layout->header, &machine->info));
    layout->header.machine.pinned_cpu = options->cpu >= 0 ? options->cpu : PMB_NONE;
    for (size_t i = 0; i < selection->notes.count; i++)
        pmb_need_memory(pmb_record_append(&pmb_message_record, &layout->header.notes,
                                          &selection->notes.items[i]));
    return layout;
}

static gboolean save(const struct pmb_layout *layout, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    pmb_need_memory(stream && pmb_document_write(&layout->header, stream, NULL) &&
                    !ferror(stream) && fclose(stream) == 0);
    return pmb_output_save(path, text, length, error);
}

/* -o would replace a binary with its own description. */
static gboolean check_output(const struct pmb_options *options, GError **error)
{
    if (!options->output || !g_file_test(options->output, G_FILE_TEST_IS_REGULAR))
        return TRUE;
    g_autoptr(PmbImage) image = pmb_image_open(options->output, NULL);
    return !image ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "-o names %s, which is a binary; give it a file for the JSON", options->output);
}

static int run(const struct pmb_subcommand *command, char **argv, GError **error)
{
    g_auto(PmbOptions) options = {0};
    g_auto(Typed) typed = {0};
    const GOptionEntry entries[] = {
        {"top", 0, 0, G_OPTION_ARG_FILENAME, &typed.top,
         "How many functions of each kind a table lists, or all (default 10)", "N"},
        {"events", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &options.selection.events,
         "The event to sample (default " DEFAULT_EVENT ")", "EVENT"},
        {"period", 0, 0, G_OPTION_ARG_FILENAME, &typed.period,
         "Events per sample; for a clock, nanoseconds", "N"},
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &typed.seed, "Repeat an earlier order of runs", "N"},
        {"input", 0, 0, G_OPTION_ARG_FILENAME, &typed.input, "The program's standard input",
         "FILE"},
        {"show-output", 0, 0, G_OPTION_ARG_NONE, &typed.show_output,
         "Show what the program prints, on standard error", NULL},
        {"ignore-failure", 0, 0, G_OPTION_ARG_NONE, &typed.ignore_failure,
         "Accept an exit status other than 0", NULL},
        {0},
    };
    int64_t top = PMB_LAYOUT_TOP;
    if (!pmb_options_parse(&options, command, PMB_OPTIONS_MEASURING & ~PMB_OPTION_EVENTS,
                           (const GOptionEntry *const[]){entries, NULL}, argv, error) ||
        !check_usage(&options, &typed, error) || !check_output(&options, error))
        return PMB_ERROR_INPUT;
    if (typed.top && g_ascii_strcasecmp(g_strstrip(typed.top), "all") == 0)
        top = INT64_MAX;
    else if (!parse_number("--top", typed.top, 0, &top, error))
        return PMB_ERROR_INPUT;

    char **paths = options.operands;
    g_autoptr(PmbStudy) study =
        paths[1] ? pmb_study_new(paths[0], paths[1], error) : pmb_study_new(NULL, paths[0], error);
    if (!study)
        return PMB_ERROR_INPUT;
    if (!options.after)
        pmb_study_compare(study);
    g_autoptr(PmbLayout) layout =
        options.after ? sample(study, &options, &typed, error) : pmb_study_describe(study);
    if (!layout)
        return PMB_ERROR_MEASURE;

    pmb_cli_sign(&layout->header.tool);
    pmb_cli_print_messages("note", &layout->header.notes);
    /* Figures that cannot be saved are still printed. */
    gboolean saved = !options.output || save(layout, options.output, error);
    options.report.top = top;
    pmb_report(stdout, &(const struct pmb_document *){&layout->header}, 1, &options.report,
               saved ? error : NULL);
    return layout->header.partial ? PMB_ERROR_INTERRUPTED : PMB_EXIT_DONE;
}

const struct pmb_subcommand pmb_subcommand_layout = {
    .name = "layout",
    .arguments = "BINARY [BINARY] [-- ARGS...]",
    .summary = "Show where a binary's code lies and what it costs, or how two builds differ",
    .examples =
        "  pmubench layout ./app                        sections and functions\n"
        "  pmubench layout ./app -- input.txt           run it, and sample where the time goes\n"
        "  pmubench layout old/app new/app              which functions moved, and which changed\n"
        "  pmubench layout old/app new/app -- input.txt and which of them got slower\n"
        "  pmubench layout -e page-faults ./app --      another event; no arguments\n",
    .run = run,
};
