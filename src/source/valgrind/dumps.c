/* Adds up the files of one run. Each process leaves PID.log, PID.out at its end, and from Callgrind
 * a PID.out.N before each fork or exec. launcher.c has moved those before an exec to a subfolder.
 */
#include "source/valgrind/dumps.h"

#include "util/regex.h"

#include <stdio.h>

static const struct pmb_reason not_emulated = {
    "not-emulated", "it has an instruction that Valgrind lacks, such as one of AVX-512 or SVE; "
                    "build it for AVX2 or Neon, as with -march=x86-64-v3"};
static const struct pmb_reason privileged = {
    "privileged", "Valgrind cannot run a program that is set-user-ID, set-group-ID or has file "
                  "capabilities; measure a plain copy of it"};
static const struct pmb_reason killed = {
    "counts-lost", "one of its processes was killed before Valgrind could write its counts; end it "
                   "with another signal than SIGKILL, and wait for it"};
static const struct pmb_reason not_started = {
    "counts-lost",
    "one of its programs was killed as Valgrind started it, or has a $TMPDIR that is "
    "no writable folder"};
static const struct pmb_reason unseen = {
    "counts-lost", "it starts a process or a program where Valgrind cannot tell the work before "
                   "from that after; link it with the C library, dynamically or unstripped"};

struct tally {
    struct pmb_dumps *dumps;
    GError *malformed;
    size_t processes, ends; /* logs in the top folder; files written at an end */
    size_t unseen_execs;
    size_t forks, inner_forks, spawns; /* entries of fork; of _Fork, which it may call; of others */
};

static gboolean is_privileged(const char *text)
{
    return strstr(text, "Can't execute setuid") != NULL;
}

static void read_log(struct pmb_dumps *dumps, const char *text)
{
    if (!*text)
        dumps->gap = &not_started;
    /* A program may try an instruction, and catch the signal. */
    if (strstr(text, "Unrecognised instruction") && strstr(text, "default action of signal 4"))
        dumps->gap = &not_emulated;
    if (is_privileged(text))
        dumps->gap = &privileged;
    g_autoptr(GRegex) fault =
        g_regex_new("(?:valgrind|vex): .*(?:\n.*)?", G_REGEX_CASELESS | PMB_REGEX_BYTES, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!dumps->complaint && g_regex_match(fault, text, 0, &match))
        dumps->complaint = g_strdelimit(g_match_info_fetch(match, 0), "\n", ' ');
}

/* Returns whether it was written before an exec. Callgrind starts with an empty file. */
static gboolean read_costs(struct tally *tally, const char *text)
{
    g_autofree char *trigger = NULL;
    if (!*text || tally->malformed ||
        !pmb_costs_add(tally->dumps->costs, text, &trigger, &tally->malformed))
        return FALSE;
    if (trigger && strstr(trigger, "exec"))
        return TRUE;
    size_t *count = !trigger                        ? &tally->ends
                    : g_str_equal(trigger, "fork")  ? &tally->forks
                    : g_str_equal(trigger, "_Fork") ? &tally->inner_forks
                                                    : &tally->spawns;
    ++*count;
    return FALSE;
}

static void take_folder(struct tally *tally, const char *folder, gboolean before_exec)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    gboolean saw_exec = FALSE;
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *text = NULL;
        if (!g_file_get_contents(path, &text, NULL, NULL)) {
            take_folder(tally, path, TRUE);
        } else if (g_str_has_suffix(name, ".log")) {
            read_log(tally->dumps, text);
            tally->processes += !before_exec;
        } else {
            saw_exec |= read_costs(tally, text);
        }
        remove(path);
    }
    tally->unseen_execs += before_exec && !saw_exec;
}

gboolean pmb_dumps_take(const struct pmb_valgrind *valgrind, const GError *failure,
                        struct pmb_dumps *dumps, GError **error)
{
    *dumps = (struct pmb_dumps){.costs = pmb_costs_new()};
    struct tally tally = {.dumps = dumps};
    take_folder(&tally, valgrind->folder, FALSE);
    g_autoptr(GError) malformed = tally.malformed;
    if (failure && is_privileged(failure->message)) /* said before it has opened its log */
        dumps->gap = &privileged;
    if (dumps->gap || failure)
        return TRUE;
    if (malformed || !tally.processes)
        return pmb_fail(error, PMB_ERROR_MEASURE,
                        "Valgrind's output cannot be used, as %s; see that %s has room",
                        malformed ? malformed->message : "there is none", valgrind->home);
    /* Cachegrind does not follow an exec, after which the program runs at full speed. */
    if (valgrind->tool == PMB_CACHEGRIND)
        dumps->needs_callgrind = tally.processes > 1 || !tally.ends;
    else if (tally.ends < tally.processes)
        dumps->gap = &killed;
    else if (tally.unseen_execs ||
             tally.processes > 1 + MAX(tally.forks, tally.inner_forks) + tally.spawns)
        dumps->gap = &unseen;
    return TRUE;
}

void pmb_dumps_clear(struct pmb_dumps *dumps)
{
    g_clear_pointer(&dumps->costs, pmb_costs_free);
    g_free(dumps->complaint);
}
