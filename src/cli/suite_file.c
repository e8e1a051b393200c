/* Finds a suite file, and takes each of its sections through the option parser. */
#include "cli/suite_file.h"

#include "cli/option_types.h"
#include "measure/measure.h"
#include "source/program/command_line.h"
#include "suite/file.h"
#include "util/files.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>

/* A section's options, which its benchmark borrows. */
struct parsed {
    struct pmb_benchmark benchmark;
    struct pmb_options options;
    char *command;
    guint gate_line;
};

static void parsed_free(void *data)
{
    struct parsed *parsed = data;
    pmb_options_clear(&parsed->options);
    g_strfreev(parsed->benchmark.arguments);
    g_free(parsed->command);
    g_free(parsed);
}

static void store(struct pmb_suite *suite, void *data, GDestroyNotify release)
{
    g_ptr_array_add(suite->storage, g_bytes_new_with_free_func("", 1, release, data));
}

static GStrv split_words(const char *command, GError **error)
{
    g_auto(GStrv) loose = NULL;
    GStrv words = pmb_command_split(command, FALSE, NULL);
    if (!words && g_shell_parse_argv(command, NULL, &loose, NULL))
        pmb_fail(
            error, PMB_ERROR_INPUT,
            "no shell reads this line, so put any of | & ; < > ( ) $ ` * ? ~ in single quotes%s",
            g_str_has_prefix(command, "stat") ? ", as in stat = --shell 'a | b'" : "");
    else if (!words)
        pmb_fail(error, PMB_ERROR_INPUT, "a quote is not closed");
    return words;
}

static gboolean check_options(const struct pmb_options *options, GError **error)
{
    static const char *const refusals[][2] = {
        {"output", "give it to pmubench suite"},
        {"format", "give it to pmubench suite"},
        {"name", "the section's name is its benchmark's"},
        {"pid", "a running process is the same code for every revision"},
        {"duration", "every revision would take that long, so give the command a fixed job"},
        {"interval", "a suite keeps no series over time, so use pmubench stat"},
        {"profile", "a suite keeps no profiles, so use pmubench run"},
    };
    if (options->help)
        return pmb_fail(error, PMB_ERROR_INPUT, "--help does not belong in a suite file");
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        if (*pmb_options_typed(options, refusals[i][0]))
            return pmb_fail(error, PMB_ERROR_INPUT, "--%s does not belong in a suite file; %s",
                            refusals[i][0], refusals[i][1]);
    return g_strcmp0(*pmb_options_typed(options, "input"), "-") != 0 ||
           pmb_fail(error, PMB_ERROR_INPUT, "in a suite, --input must name a file");
}

/* These two are options of ab, so that is where people expect them. */
static void point_to_key(GError **error)
{
    static const char *const keys[] = {"threshold", "gate"};
    for (size_t i = 0; error && i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *unknown = g_strdup_printf("unknown option '--%s'", keys[i]);
        if (g_str_has_prefix((*error)->message, unknown)) {
            g_clear_error(error);
            pmb_fail(error, PMB_ERROR_INPUT, "give --%s a line of its own: %s = ...", keys[i],
                     keys[i]);
        }
    }
}

static gboolean parse_command(struct parsed *parsed, enum pmb_suite_key kind, GError **error)
{
    struct pmb_options *options = &parsed->options;
    GStrv words = parsed->benchmark.arguments = split_words(parsed->command, error);
    if (!words)
        return FALSE;
    if (!pmb_options_split(options,
                           kind == PMB_KEY_RUN ? PMB_FOR_RUN : PMB_FOR_STAT | PMB_FOR_SUITE_STAT,
                           words, error)) {
        point_to_key(error);
        return FALSE;
    }
    options->in_suite = TRUE;
    if (!check_options(options, error) || !pmb_options_apply(options, error))
        return FALSE;
    if (kind == PMB_KEY_RUN)
        return options->job.kernels.specs->len ||
               pmb_fail(error, PMB_ERROR_INPUT,
                        "'run' names no kernel; give a file, a --call or an --asm");
    parsed->benchmark.program = options->after;
    return (options->after && *options->after && **options->after) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "'stat' names no command; write stat = -- ./program ARGS");
}

static char *unquote(const char *value)
{
    return value ? g_strstrip(g_strdelimit(g_strdup(value), "'\"", ' ')) : NULL;
}

/* Sets `line` to that of the value. */
static gboolean parse_rules(const struct pmb_section *section, struct pmb_rules *rules, guint *line,
                            GError **error)
{
    g_autofree char *threshold = unquote(section->values[PMB_KEY_THRESHOLD]);
    g_autofree char *gate = unquote(section->values[PMB_KEY_GATE]);
    *line = section->lines[PMB_KEY_THRESHOLD];
    if (threshold &&
        !pmb_option_percent.parse(NULL, (char *[]){threshold, NULL}, &rules->threshold, error)) {
        g_prefix_error(error, "threshold: ");
        return FALSE;
    }
    if (threshold)
        rules->fine_threshold = 0;
    *line = section->lines[PMB_KEY_GATE];
    if (!gate)
        return TRUE;
    g_clear_pointer(&rules->gate, g_strfreev);
    return pmb_option_gate.parse(NULL, (char *[]){gate, NULL}, (void *)&rules->gate, error);
}

static gboolean add_benchmark(struct pmb_suite *suite, const struct pmb_suite_file *file,
                              const struct pmb_section *section, GError **error)
{
    enum pmb_suite_key kind = pmb_section_kind(section);
    struct parsed *parsed = g_new0(struct parsed, 1);
    store(suite, parsed, parsed_free);
    parsed->command = g_strjoin(" ", pmb_suite_key_names[kind], section->values[kind], NULL);
    struct pmb_benchmark *benchmark = &parsed->benchmark;
    struct pmb_rules *rules = &parsed->options.job.rules;
    guint line = section->lines[kind];
    benchmark->name = section->name;
    benchmark->line = line;
    parsed->gate_line =
        (section->values[PMB_KEY_GATE] ? section : &file->settings)->lines[PMB_KEY_GATE];
    benchmark->command = parsed->command;
    if (!parse_command(parsed, kind, error) || !parse_rules(&file->settings, rules, &line, error) ||
        !parse_rules(section, rules, &line, error)) {
        g_prefix_error(error, "%s:%u: ", suite->path, line);
        return FALSE;
    }
    benchmark->job = parsed->options.job;
    g_ptr_array_add(suite->benchmarks, benchmark);
    return TRUE;
}

struct pmb_suite *pmb_cli_suite_parse(const char *path, const char *text, size_t length,
                                      GError **error)
{
    struct pmb_suite_file *file = pmb_suite_file_parse(path, text, length, error);
    if (!file)
        return NULL;
    g_autoptr(PmbSuite) suite = g_new(struct pmb_suite, 1);
    *suite = (struct pmb_suite){.path = g_strdup(path),
                                .build = file->settings.values[PMB_KEY_BUILD],
                                .benchmarks = g_ptr_array_new(),
                                .names = g_new0(char *, file->sections->len + 1),
                                .storage =
                                    g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    store(suite, file, (GDestroyNotify)pmb_suite_file_free);
    for (guint i = 0; i < file->sections->len; i++) {
        const struct pmb_section *section = file->sections->pdata[i];
        suite->names[i] = g_strdup(section->name);
        if (!add_benchmark(suite, file, section, error))
            return NULL;
    }
    return g_steal_pointer(&suite);
}

static char *find_file(const char *typed, GError **error)
{
    if (typed)
        return g_file_test(typed, G_FILE_TEST_IS_DIR)
                   ? g_build_filename(typed, PMB_SUITE_FILE, NULL)
                   : g_strdup(typed);
    g_autoptr(PmbRepository) here = pmb_repository_new(".");
    g_autoptr(GString) path = g_string_new(PMB_SUITE_FILE);
    for (const char *rest = here->folder + strlen(here->top); rest;
         rest = *rest ? strchrnul(rest + 1, '/') : NULL) {
        if (g_file_test(path->str, G_FILE_TEST_EXISTS))
            return g_strdup(path->str);
        g_string_prepend(path, "../");
    }
    pmb_fail(error, PMB_ERROR_INPUT,
             "there is no " PMB_SUITE_FILE " here; write one such as this, or name another file:\n"
             "  [suite]\n  build = make\n\n  [name]\n  stat = ./program input");
    return NULL;
}

/* Reads one byte past the limit, for the parser to refuse. */
static GString *read_file(const char *path, GError **error)
{
    g_auto(PmbFd) fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) text = g_string_new(NULL);
    char bytes[4096];
    ssize_t length = -1;
    while (fd >= 0 && text->len <= PMB_SUITE_FILE_LIMIT &&
           (length = read(fd, bytes, sizeof bytes)) > 0)
        g_string_append_len(text, bytes, length);
    if (length >= 0)
        return g_steal_pointer(&text);
    pmb_fail(error, PMB_ERROR_INPUT, "cannot read the suite file %s: %s", path, g_strerror(errno));
    return NULL;
}

/* A list or a set that is a file may be one that the build makes. */
static gboolean names_file(GStrv lists, const char *marks)
{
    for (char **list = lists; list && *list; list++)
        if (strpbrk(*list, marks))
            return TRUE;
    return FALSE;
}

/* Returns the message of a mistake in the job's events or gate, or NULL. */
static char *find_mistake(const struct pmb_benchmark *benchmark, GStrv gate)
{
    struct pmb_job job = benchmark->job;
    job.rules.gate = gate;
    g_autoptr(GError) cause = NULL;
    (benchmark->program ? pmb_check_program_events : pmb_check_kernel_events)(&job, &cause);
    return g_error_matches(cause, PMB_ERROR, PMB_ERROR_INPUT) ? g_strdup(cause->message) : NULL;
}

/* So that a misspelt event does not wait for the builds. `typed` is the command line's gate. */
static gboolean check_events(const struct pmb_suite *suite, GStrv typed, GError **error)
{
    for (guint i = 0; i < suite->benchmarks->len; i++) {
        const struct parsed *parsed = suite->benchmarks->pdata[i];
        const struct pmb_benchmark *benchmark = &parsed->benchmark;
        const struct pmb_selection_request *request = &benchmark->job.selection;
        GStrv gate = typed ? typed : benchmark->job.rules.gate;
        if (request->tables || names_file(request->events, "@") || names_file(request->sets, "./"))
            continue;
        g_autofree char *in_gate = find_mistake(benchmark, gate);
        if (!in_gate)
            continue;
        g_autofree char *in_command = find_mistake(benchmark, NULL);
        if (in_command)
            return pmb_fail(error, PMB_ERROR_INPUT, "%s:%u: %s", suite->path, benchmark->line,
                            in_command);
        return pmb_fail(error, PMB_ERROR_INPUT, "%s:%u: [%s] %s", suite->path,
                        typed ? benchmark->line : parsed->gate_line, benchmark->name,
                        in_gate + (typed ? 0 : strspn(in_gate, "-")));
    }
    return TRUE;
}

struct pmb_suite *pmb_cli_suite_open(const char *path, const struct pmb_options *options,
                                     GError **error)
{
    g_autofree char *found = find_file(path ? path : options->suite, error);
    g_autoptr(GString) text = found ? read_file(found, error) : NULL;
    g_autoptr(PmbSuite) suite =
        text ? pmb_cli_suite_parse(found, text->str, text->len, error) : NULL;
    if (!suite || !pmb_suite_choose(suite, options->benchmarks, error) ||
        !check_events(suite, options->job.rules.gate, error))
        return NULL;
    /* A pipe has no folder of its own. */
    g_autofree char *folder =
        g_file_test(found, G_FILE_TEST_IS_REGULAR) && pmb_path_descriptor(found) < 0
            ? g_path_get_dirname(found)
            : g_strdup(".");
    suite->repository = pmb_repository_new(folder);
    return g_steal_pointer(&suite);
}

struct pmb_suite_settings pmb_cli_suite_settings(const struct pmb_options *options)
{
    const struct pmb_job *job = &options->job;
    return (struct pmb_suite_settings){
        .threshold = *pmb_options_typed(options, "threshold") ? job->rules.threshold : NAN,
        .gate = job->rules.gate,
        .strict = job->rules.strict,
        .max_time = job->max_time,
        .rounds = job->rounds,
        .seed = job->seed,
        .cpu = job->cpu,
        .timeout = job->timeout};
}
