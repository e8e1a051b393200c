/* Waits for commands, and ends them and any processes that they leave behind. */
#include "process/child_internal.h"
#include "process/pump.h"
#include "util/interrupt.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MS 250
/* Seconds. A process that ends well this soon after the command, as one that was just sent a signal
 * or saw its pipe close, is part of the run. */
#define STRAGGLER_TIME 0.04
/* Seconds from SIGTERM to SIGKILL: when a command is cut short, and after each run. */
#define CLEANUP_TIME 2.0
#define LINGERER_CLEANUP_TIME 0.1

static double nanoseconds_since(const struct timespec *start)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)(now.tv_sec - start->tv_sec) * 1e9 + (double)(now.tv_nsec - start->tv_nsec);
}

static gboolean fail_by_timeout(const struct pmb_child *child, GError **error)
{
    return pmb_fail(error, PMB_ERROR_MEASURE,
                    "'%s' was still running after %g s, and was killed; see --timeout, or "
                    "have stat --duration end it and keep its counts%s",
                    child->label, child->launch.timeout,
                    pmb_input_starved(child->input)
                        ? ". If it was waiting for the pipe on standard input, save that to a file"
                        : "");
}

static gboolean await_end(const struct pmb_child *child, GError **error)
{
    struct pollfd ends[] = {{child->pidfd, POLLIN, 0}, {pmb_orphans_fd(), POLLIN, 0}};
    double timeout = child->launch.timeout;
    while (!pmb_interrupted()) {
        double left = timeout * 1e3 - nanoseconds_since(&child->handover->start) / 1e6;
        int ready = poll(ends, 2, timeout ? (int)CLAMP(left + 1, 0, POLL_MS) : POLL_MS);
        if (ready > 0 && ends[0].revents)
            return TRUE;
        if (ready >= 0)
            pmb_child_reap_orphans();
        if (ready >= 0 && timeout && left <= 0)
            return fail_by_timeout(child, error);
    }
    return pmb_fail(error, PMB_ERROR_INTERRUPTED, "interrupted");
}

/* `who` goes before the command's name. */
static gboolean check_status(const struct pmb_child *child, const char *who, int status,
                             GError **error)
{
    if (child->handover->failed_step)
        return pmb_child_fail_to_start(child, error);
    if (WIFEXITED(status) && (WEXITSTATUS(status) == 0 || child->launch.may_fail))
        return TRUE;
    g_autofree char *words = child->errors ? pmb_drain_quote(child->errors) : g_strdup("");
    if (WIFEXITED(status))
        return pmb_fail(error, PMB_ERROR_MEASURE, "%s'%s' failed with exit status %d%s", who,
                        child->label, WEXITSTATUS(status), words);
    return pmb_fail(error, PMB_ERROR_MEASURE, "%s'%s' was killed by signal %d (%s)%s", who,
                    child->label, WTERMSIG(status), g_strsignal(WTERMSIG(status)), words);
}

char *pmb_child_explain_lingering(const char *label)
{
    return g_strdup_printf(
        "'%s' left processes running, whose work is not all in its figures; %s, start them with "
        "--prepare, or add --allow-background",
        label,
        strstr(label, "&>") ? "write >FILE 2>&1, as &> can put a command in the background"
                            : "have it wait for them");
}

/* Reaps the command and what it left, and gives their figures. */
static gboolean account(struct pmb_child *child, struct pmb_child_exit *end, int *status)
{
    const struct pmb_launch *launch = &child->launch;
    end->elapsed = nanoseconds_since(&child->handover->start);
    struct pmb_usage_clues clues = pmb_usage_inspect(child->pid);
    struct rusage own;
    if (TEMP_FAILURE_RETRY(wait4(child->pid, status, 0, &own)) < 0)
        return FALSE;
    child->reaped = TRUE;
    struct pmb_orphans *orphans = pmb_child_take_orphans(child);
    pmb_rusage_add(&orphans->usage, &own, 1);
    end->exit_status = WEXITSTATUS(*status);
    if (launch->helper)
        return TRUE;

    double waited;
    end->lingered = !pmb_orphans_await(orphans, launch->may_linger ? 0 : STRAGGLER_TIME, &waited);
    if (end->lingered)
        pmb_orphans_end(orphans, LINGERER_CLEANUP_TIME);
    else
        end->elapsed += waited;
    clues.task_clock = pmb_child_task_clock(child);
    clues.stolen = pmb_stolen_time() - child->stolen_start;
    end->usage = pmb_usage_new(&orphans->usage, &child->handover->usage, &clues);
    return TRUE;
}

gboolean pmb_child_wait(struct pmb_child *child, struct pmb_child_exit *outcome, GError **error)
{
    struct pmb_child_exit end = {0};
    int status;
    if (!await_end(child, error))
        return FALSE;
    if (!account(child, &end, &status))
        return pmb_child_fail_system(child, error);
    if (child->output)
        end.output = pmb_drain_finish(child->output);
    if (child->errors)
        pmb_drain_finish(child->errors);
    if (child->errors && child->launch.helper)
        pmb_drain_hand_on(child->errors);
    if (!pmb_input_finish(child->input, &end.awaited_input, error) ||
        !check_status(child, "", status, error) ||
        (!child->launch.may_linger && !child->launch.helper &&
         !check_status(child, "a background process of ", child->orphans.failure, error)))
        return FALSE;
    if (outcome)
        *outcome = end;
    if (outcome || !end.lingered || child->launch.may_linger)
        return TRUE;
    g_autofree char *message = pmb_child_explain_lingering(child->label);
    return pmb_fail(error, PMB_ERROR_MEASURE, "%s", message);
}

void pmb_child_stop(struct pmb_child *child, struct pmb_child_exit *outcome)
{
    *outcome = (struct pmb_child_exit){.elapsed = nanoseconds_since(&child->handover->start)};
    struct pmb_usage_clues clues = pmb_usage_inspect(child->pid);
    struct pmb_orphans *orphans = pmb_child_take_orphans(child);
    pmb_orphans_end(orphans, CLEANUP_TIME);
    child->reaped = TRUE;
    clues.task_clock = pmb_child_task_clock(child);
    clues.stolen = pmb_stolen_time() - child->stolen_start;
    outcome->usage = pmb_usage_new(&orphans->usage, &child->handover->usage, &clues);
}

void pmb_child_free(struct pmb_child *child)
{
    if (!child)
        return;
    if (child->pid > 0 && !child->reaped) {
        struct pmb_orphans *orphans = pmb_child_take_orphans(child);
        if (!child->running) {
            kill(child->pid, SIGKILL);
            TEMP_FAILURE_RETRY(waitpid(child->pid, NULL, 0));
        }
        pmb_orphans_end(orphans, CLEANUP_TIME);
    }
    pmb_input_free(child->input);
    pmb_drain_free(child->output);
    pmb_drain_free(child->errors);
    pmb_close_all((int[]){child->pidfd, child->gate}, 2);
    if (child->handover)
        munmap(child->handover, sizeof *child->handover);
    pmb_group_close(child->clock);
    g_free(child->label);
    g_free(child);
}
