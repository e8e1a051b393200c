/* Reads the options that say how commands are run. */
#include "source/program/command_line.h"

#include "doctor/known_answers.h"
#include "util/units.h"

#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

void pmb_command_options_init(struct pmb_command_options *typed)
{
    *typed = (struct pmb_command_options){
        .entries = {
            {"warmup", 0, 0, G_OPTION_ARG_FILENAME, &typed->warmup,
             "Runs of a command that come first and are not measured", "N"},
            {"prepare", 0, 0, G_OPTION_ARG_FILENAME, &typed->prepare,
             "A shell command to run, unmeasured, before every run", "CMD"},
            {"input", 0, 0, G_OPTION_ARG_FILENAME, &typed->input,
             "The command's standard input (default /dev/null)", "FILE"},
            {"per", 0, 0, G_OPTION_ARG_FILENAME, &typed->per,
             "Divide a command's figures by this many units of work", "N"},
            {"shell", 0, 0, G_OPTION_ARG_NONE, &typed->shell,
             "Have sh run the command, and count the shell too", NULL},
            {"show-output", 0, 0, G_OPTION_ARG_NONE, &typed->show_output,
             "Pass what commands print to standard error", NULL},
            {"ignore-failure", 0, 0, G_OPTION_ARG_NONE, &typed->ignore_failure,
             "Accept any exit status, as from grep or diff", NULL},
        }};
}

void pmb_command_options_clear(struct pmb_command_options *typed)
{
    g_free(typed->warmup);
    g_free(typed->prepare);
    g_free(typed->input);
    g_free(typed->per);
}

/* A count as 1000, 1e6 or 2.5, or a size as 64M. */
static gboolean parse_work(const char *text, double *work, GError **error)
{
    char *rest;
    int64_t bytes;
    *work = g_ascii_strtod(text, &rest);
    if (rest[strspn(rest, " \t\r\n")])
        *work = pmb_parse_size(text, &bytes, NULL) ? (double)bytes : NAN;
    return (*work >= 1e-9 && *work <= 1e30) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "--per: '%s' is not an amount above 0, such as 1000, 1e6 or 64M", text);
}

static gboolean check_input(const char *path, GError **error)
{
    struct stat status = {.st_mode = S_IFIFO}; /* as "-" is taken to be */
    if (strcmp(path, "-") != 0 && (stat(path, &status) != 0 || access(path, R_OK) != 0))
        return pmb_fail(error, PMB_ERROR_INPUT, "--input: cannot read %s: %s", path,
                        g_strerror(errno));
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--input: %s can be read only once, but every run needs it; save it to a "
                        "file first",
                        path);
    return !S_ISDIR(status.st_mode) ||
           pmb_fail(error, PMB_ERROR_INPUT, "--input: %s is a folder", path);
}

static gboolean blame(const char *option, GError **error)
{
    g_prefix_error(error, "%s: ", option);
    return FALSE;
}

gboolean pmb_command_setup_read(struct pmb_command_setup *setup,
                                const struct pmb_command_options *typed, const char *timeout,
                                const struct pmb_options *options, GError **error)
{
    struct pmb_program_plan *plan = &setup->plan;
    *plan = (struct pmb_program_plan){.prepare = typed->prepare,
                                      .launch = {.input = typed->input,
                                                 .show_output = typed->show_output,
                                                 .may_fail = typed->ignore_failure,
                                                 .pinned = options->cpu >= 0}};
    if (typed->warmup &&
        !pmb_parse_integer(typed->warmup, 0, PMB_ROUND_LIMIT, &setup->warmups, error))
        return blame("--warmup", error);
    if (timeout && !pmb_parse_seconds(timeout, &plan->launch.timeout, error))
        return blame("--timeout", error);
    if ((typed->per && !parse_work(typed->per, &plan->per, error)) ||
        (typed->input && !check_input(typed->input, error)))
        return FALSE;

    struct pmb_selection_request request = options->selection;
    request.default_set = "basic";
    if (!(plan->machine = setup->machine = pmb_machine_new(options->cpu, error)) ||
        !(plan->selection = setup->selection = pmb_selection_new(&request, plan->machine, error)))
        return FALSE;
    pmb_self_check(setup->selection, plan->machine, NULL);
    plan->launch.cpu = plan->machine->cpu;
    plan->schedule = setup->schedule = pmb_program_schedule(plan->selection, plan->machine, error);
    return plan->schedule != NULL;
}

void pmb_command_setup_clear(struct pmb_command_setup *setup)
{
    pmb_schedule_free(setup->schedule);
    g_clear_pointer(&setup->selection, pmb_selection_free);
    g_clear_pointer(&setup->machine, pmb_machine_free);
}

/* The first character that a shell would act on, and that quoting does not disarm. */
static const char *shell_syntax(const char *text)
{
    char quote = 0;
    for (const char *c = text; *c; c++) {
        if (*c == '\\' && quote != '\'' && c[1])
            c++;
        else if (*c == quote)
            quote = 0;
        else if (!quote && (*c == '"' || *c == '\''))
            quote = *c;
        else if ((!quote && *c == '~' && (c == text || g_ascii_isspace(c[-1]))) ||
                 (quote != '\'' && strchr(quote ? "$`" : "|&;<>()$`*?", *c)))
            return c;
    }
    return NULL;
}

GStrv pmb_command_split(const char *text, gboolean shell, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_autoptr(GError) cause = NULL;
    const char *syntax = shell_syntax(trimmed);
    GStrv words = NULL;
    if (!*trimmed)
        pmb_fail(error, PMB_ERROR_INPUT, "a command is empty");
    else if (shell)
        words = g_strdupv((char *[]){"/bin/sh", "-c", trimmed, NULL});
    else if (syntax)
        pmb_fail(error, PMB_ERROR_INPUT,
                 "the '%c' in '%s' needs a shell; add --shell, or quote it to pass it as it is",
                 *syntax, trimmed);
    else if (!g_shell_parse_argv(trimmed, NULL, &words, &cause))
        pmb_fail(error, PMB_ERROR_INPUT, "cannot split '%s' into words: %s", trimmed,
                 cause->code == G_SHELL_ERROR_EMPTY_STRING ? "it is only a comment"
                                                           : "a quote is not closed");
    return words;
}

/* Looks past a shell's VARIABLE=VALUE. */
static char *first_word(const char *text)
{
    g_auto(GStrv) words = NULL;
    if (g_shell_parse_argv(text, NULL, &words, NULL))
        for (char **word = words; *word; word++)
            if (**word && !g_regex_match_simple("^\\w+=", *word, G_REGEX_RAW, 0))
                return g_strdup(*word);
    return g_strdup("sh");
}

char *pmb_command_program(const char *text)
{
    g_autofree char *word = first_word(text);
    char *found = strchr(word, '/') ? NULL : g_find_program_in_path(word);
    return found ? found : g_steal_pointer(&word);
}

char *pmb_command_name(const char *text)
{
    g_autofree char *word = first_word(text);
    return g_path_get_basename(word);
}
