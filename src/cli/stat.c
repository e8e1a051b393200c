/* pmubench stat: counts a whole program and the regions that it marks, or a running process. */
#include "cli/cli.h"
#include "measure/measure.h"
#include "source/program/source.h"
#include "util/units.h"

#include <math.h>

#define LEAST_INTERVAL 0.01 /* seconds */

static gboolean check_interval(const struct pmb_job *job, GError **error)
{
    const struct pmb_program_job *own = &job->programs;
    if (!own->interval)
        return TRUE;
    if (own->interval < LEAST_INTERVAL)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--interval: %g ms is under the limit of %g ms; for seconds, write 1s",
                        own->interval * 1e3, LEAST_INTERVAL * 1e3);
    double count = ceil(own->duration / own->interval - 1e-6) * (double)pmb_program_rounds(job);
    return count <= PMB_SERIES_MOST ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "--interval: that makes %.0f intervals, and a series holds %d; make it longer",
                    count, PMB_SERIES_MOST);
}

static gboolean check_running(const struct pmb_job *job, gboolean has_command, GError **error)
{
    const struct pmb_program_job *own = &job->programs;
    gboolean ends = has_command || own->duration;
    static const char untouched[] = "would change the process, which -p never does";
    static const char no_command[] = "is for a load generator, and none follows --";
    static const char starts[] = "has to start the program in Valgrind, so it cannot go with -p";
    static const char no_end[] = "needs windows that end; add --duration or a load generator";
    const struct {
        const char *option;
        gboolean refused;
        const char *why;
    } rules[] = {
        {"cpu", job->cpu >= 0, "would pin the process, which -p never does; use taskset"},
        {"huge-text", own->huge_text != 0, untouched},
        {"simulate", job->kernels.simulate, starts},
        {"sim-caches", job->kernels.sim_caches != NULL, starts},
        {"timeout", job->timeout && !has_command, "is for a load generator; use --duration"},
        {"shell", own->shell && !has_command, no_command},
        {"input", own->input && !has_command, no_command},
        {"rounds", job->rounds > 1 && !ends, no_end},
        {"warmup", own->warmups > 0 && !ends, no_end},
        {"prepare", own->prepares && !ends, no_end},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i].refused)
            return pmb_fail(error, PMB_ERROR_INPUT, "--%s %s", rules[i].option, rules[i].why);
    return TRUE;
}

/* "perf stat -p PID sleep 5" is how perf is given a duration. As a load generator, sleep would pass
 * for a fixed amount of work. */
static gboolean take_sleep(struct pmb_job *job, char **words)
{
    if (!words || g_strv_length(words) != 2 || job->programs.duration || job->timeout)
        return FALSE;
    g_autofree char *program = g_path_get_basename(*words);
    return g_str_equal(program, "sleep") &&
           pmb_parse_seconds(words[1], &job->programs.duration, NULL);
}

static int run(const struct pmb_options *options, GError **error)
{
    struct pmb_job job = options->job;
    char **words = options->after;
    gboolean running = job.programs.pids != NULL;
    if (words ? !*words || !**words : !running)
        return pmb_fail(error, PMB_ERROR_INPUT, "no command; try: pmubench stat -- ./program ARGS");
    if (running && !job.programs.shell && take_sleep(&job, words))
        words = NULL;
    if (!check_interval(&job, error) || (running && !check_running(&job, words != NULL, error)))
        return PMB_ERROR_INPUT;
    return pmb_cli_finish((running ? pmb_measure_running
                                   : pmb_measure_program)(&job, words, &pmb_cli_observer, error),
                          options, error);
}

const struct pmb_subcommand pmb_subcommand_stat = {
    .name = "stat",
    .arguments = "-- COMMAND...",
    .summary = "Count a program and the regions that it marks, or a running process",
    .examples = "  pmubench stat -- gzip -c /bin/ls\n"
                "  pmubench stat -e page-faults -r 21 --warmup 2 -o sort.json -- sort /etc/passwd\n"
                "  pmubench stat --input /etc/passwd --per 1000 -- wc -l\n"
                "  pmubench stat --shell -- 'ls /usr/bin | sort -r'\n"
                "  pmubench stat --duration 0.5 -I 100 -- yes\n"
                "  pmubench stat -p $$ --duration 0.5\n",
    .scope = PMB_FOR_STAT,
    .run = run,
};
