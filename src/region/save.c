/* Writes the regions of a program that measures itself, as a result of one round. */
#include "region/save.h"

#include "event/target.h"
#include "perf/cause.h"
#include "region/totals.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* As much as libc can tell; the rest stays null. */
static bool describe_machine(struct pmb_machine_info *machine)
{
    struct utsname system;
    struct pmb_target target = pmb_target_probe("", -1);
    long line_size = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
    machine->line_size = line_size > 0 ? line_size : PMB_NONE;
    machine->page_size = sysconf(_SC_PAGESIZE);
    machine->cpus = sysconf(_SC_NPROCESSORS_ONLN);
    machine->paranoid = pmb_paranoid();
    return uname(&system) == 0 && pmb_record_set_text(&machine->arch, system.machine) &&
           pmb_record_set_text(&machine->host, system.nodename) &&
           pmb_record_set_text(&machine->kernel, system.release) &&
           (!*target.cpu_id || pmb_record_set_text(&machine->cpu_id, target.cpu_id)) &&
           (!*target.pmu || pmb_record_set_text(&machine->pmu, target.pmu));
}

static struct pmb_result *make_result(const struct pmb_shm *shm,
                                      const struct pmb_schedule *schedule)
{
    struct pmb_result *result = pmb_document_new(&pmb_result_type);
    struct pmb_totals *totals = pmb_totals_new(schedule);
    const char *program = program_invocation_short_name;
    bool made =
        result && totals && pmb_document_set_command(&result->header, (pmb_texts){&program, 1}) &&
        describe_machine(&result->header.machine) && pmb_schedule_describe(schedule, result) &&
        pmb_totals_add(totals, shm, 0, 0) && pmb_totals_describe(totals, result);
    for (size_t i = 0; made && i < pmb_totals_cells(totals); i++)
        made = pmb_totals_add_rows(totals, i, 1, result);
    pmb_totals_free(totals);
    if (made)
        return result;
    pmb_document_free(result);
    return NULL;
}

/* False with errno. */
static bool write_file(const struct pmb_result *result, const char *path, const char *mode)
{
    FILE *stream = fopen(path, mode);
    if (!stream)
        return false;
    bool written = pmb_document_write(&result->header, stream, NULL) && !ferror(stream);
    return fclose(stream) == 0 && written;
}

static bool replace_file(const struct pmb_result *result, const char *path)
{
    struct stat status;
    char real[PATH_MAX], draft[PATH_MAX + 32];
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_file(result, path, "we");
    if (realpath(path, real))
        path = real;
    snprintf(draft, sizeof draft, "%s.%d.tmp", path, getpid());
    if (write_file(result, draft, "wxe") && rename(draft, path) == 0)
        return true;
    int cause = errno;
    if (cause != EEXIST)
        unlink(draft);
    errno = cause;
    return false;
}

bool pmb_regions_save(const struct pmb_shm *shm, const struct pmb_schedule *schedule,
                      const char *path, struct pmb_error *error)
{
    if (!path || !*path)
        return pmb_error_set(error, PMB_ERROR_INPUT, "a file must be named");
    struct pmb_result *result = make_result(shm, schedule);
    if (!result)
        return pmb_error_no_memory(error);
    bool saved =
        replace_file(result, path) ||
        pmb_error_set(error, PMB_ERROR_MEASURE, "cannot write %s: %s", path, strerror(errno));
    pmb_document_free(result);
    return saved;
}
