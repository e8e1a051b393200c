/* Reads threads, children and CPU times from /proc; see proc(5). */
#include "source/running/tasks.h"

#include <string.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, from the one after the name. */
enum {
    STATE = 0,
    USER_TIME = 11,
    KERNEL_TIME = 12,
    START_TIME = 19,
};

G_GNUC_PRINTF(1, 2) static char *read_file(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

static void add_threads(GArray *tasks, pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    g_array_append_vals(tasks, &(struct pmb_task){pid, pid}, 1);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        const struct pmb_task task = {pid, (pid_t)strtol(name, NULL, 10)};
        if (task.tid != pid)
            g_array_append_val(tasks, task);
    }
}

static void add_process(GArray *tasks, GHashTable *seen, pid_t pid)
{
    if (pid != getpid() && g_hash_table_add(seen, GINT_TO_POINTER(pid)))
        add_threads(tasks, pid);
}

GArray *pmb_tasks_list(const GArray *pids)
{
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(struct pmb_task));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < pids->len; i++)
        add_process(tasks, seen, g_array_index(pids, pid_t, i));
    for (guint i = 0; i < tasks->len; i++) {
        const struct pmb_task task = g_array_index(tasks, struct pmb_task, i);
        g_autofree char *children = read_file("/proc/%d/task/%d/children", task.pid, task.tid);
        char *rest = children;
        for (pid_t pid; rest && (pid = (pid_t)strtol(rest, &rest, 10)) > 0;)
            add_process(tasks, seen, pid);
    }
    return tasks;
}

gboolean pmb_tasks_can_list_children(void)
{
    return g_file_test("/proc/thread-self/children", G_FILE_TEST_EXISTS);
}

/* The name may hold spaces and brackets. */
static GStrv read_stat(const char *text)
{
    const char *name_end = text ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = name_end && name_end[1] ? g_strsplit(name_end + 2, " ", -1) : NULL;
    return fields && g_strv_length(fields) > START_TIME ? g_steal_pointer(&fields) : NULL;
}

gboolean pmb_task_has_ended(pid_t tid)
{
    g_autofree char *text = read_file("/proc/%d/task/%d/stat", tid, tid);
    g_auto(GStrv) fields = read_stat(text);
    /* Under hidepid, one that cannot be read may yet be there. */
    return fields ? strchr("ZX", *fields[STATE]) != NULL : getpgid(tid) < 0;
}

gboolean pmb_ticks_read(struct pmb_ticks *ticks)
{
    g_autofree char *text = read_file("/proc/%d/stat", ticks->pid);
    g_auto(GStrv) fields = read_stat(text);
    if (!fields)
        return FALSE;
    double tick = 1e9 / (double)sysconf(_SC_CLK_TCK);
    ticks->birth = g_ascii_strtoull(fields[START_TIME], NULL, 10);
    ticks->user = g_ascii_strtod(fields[USER_TIME], NULL) * tick;
    ticks->kernel = g_ascii_strtod(fields[KERNEL_TIME], NULL) * tick;
    return TRUE;
}

char *pmb_task_status(pid_t tid, const char *key)
{
    g_autofree char *text = read_file("/proc/%d/status", tid);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    size_t length = strlen(key);
    for (char **line = lines; *line; line++)
        if (strncmp(*line, key, length) == 0 && (*line)[length] == ':')
            return g_strstrip(g_strdup(*line + length + 1));
    return NULL;
}
