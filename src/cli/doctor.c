/* pmubench doctor */
#include "cli/lookups.h"
#include "doctor/report.h"
#include "report/render/listing.h"
#include "report/rows/text.h"
#include "result/jsonfile.h"
#include "util/files.h"

#include <math.h>

static void print_conditions(const pmb_conditions *conditions,
                             const struct pmb_report_options *options)
{
    g_autoptr(PmbView) listing = pmb_listing_new("condition", "status", "detail", NULL);
    for (size_t i = 0; i < conditions->count; i++) {
        const struct pmb_condition *condition = &conditions->items[i];
        pmb_listing_add(listing, condition->name, pmb_health_names[condition->status],
                        condition->detail);
        if (condition->remedy)
            pmb_listing_add(listing, NULL, "remedy", condition->remedy);
    }
    pmb_table_format.write_view(listing, stdout, options);
}

static char *describe_answer(const struct pmb_check *check)
{
    if (isfinite(check->expected) || !isfinite(check->lowest))
        return pmb_format_number(check->expected);
    g_autofree char *lowest = pmb_format_number(check->lowest);
    return g_strconcat(">", lowest, NULL);
}

static char *remark_on(const struct pmb_check *check)
{
    const char *reason = check->reason.message;
    if (reason)
        return g_strndup(reason, strcspn(reason, ",;"));
    for (size_t i = 0; check->grade == PMB_OVERCOUNTS && i < check->controls.count; i++) {
        const struct pmb_control *control = &check->controls.items[i];
        if (pmb_control_fails(control->measured, check->measured))
            return g_strdup_printf("also %.3g for %s", control->measured, control->workload);
    }
    return check->least == check->most
               ? g_strdup("the same in every round")
               : g_strdup_printf("rounds from %.6g to %.6g", check->least, check->most);
}

static gboolean is_uncounted(const struct pmb_check *check)
{
    return check->grade == PMB_UNTESTED && !isfinite(check->measured);
}

static void print_counted(const pmb_checks *checks, gboolean simulated,
                          const struct pmb_report_options *options)
{
    g_autoptr(PmbView) listing =
        pmb_listing_new("event", "grade", "kernel", ">expected", ">measured",
                        simulated ? ">simulated" : "remarks", simulated ? "remarks" : NULL, NULL);
    for (size_t i = 0; i < checks->count; i++) {
        const struct pmb_check *check = &checks->items[i];
        if (is_uncounted(check))
            continue;
        g_autofree char *expected = describe_answer(check);
        g_autofree char *measured = pmb_format_number(check->measured);
        g_autofree char *model =
            isfinite(check->simulated) ? pmb_format_number(check->simulated) : NULL;
        g_autofree char *remark = remark_on(check);
        pmb_listing_add(listing, check->row, pmb_grade_names[check->grade], check->kernel, expected,
                        measured, simulated ? model : remark, remark);
    }
    putchar('\n');
    pmb_table_format.write_view(listing, stdout, options);
}

/* One line for each cause, as most often all have the same. */
static void print_uncounted(const pmb_checks *checks, const struct pmb_report_options *options)
{
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (size_t i = 0; i < checks->count; i++) {
        if (!is_uncounted(&checks->items[i]))
            continue;
        g_autofree char *cause = remark_on(&checks->items[i]);
        guint index;
        if (!g_ptr_array_find_with_equal_func(causes, cause, g_str_equal, &index)) {
            index = causes->len;
            g_ptr_array_add(causes, g_steal_pointer(&cause));
            g_ptr_array_add(rows, g_string_new(NULL));
        }
        pmb_text_join(rows->pdata[index], ", ", "%s", checks->items[i].row);
    }
    g_autoptr(PmbView) listing = pmb_listing_new("untested because", "events", NULL);
    for (guint i = 0; i < causes->len; i++) {
        g_autofree char *names = g_string_free(rows->pdata[i], FALSE);
        pmb_listing_add(listing, causes->pdata[i], names);
    }
    putchar('\n');
    pmb_table_format.write_view(listing, stdout, options);
}

static void print_checks(const pmb_checks *checks, const struct pmb_report_options *options)
{
    size_t failed = 0, untested = 0, uncounted = 0;
    gboolean simulated = FALSE;
    for (size_t i = 0; i < checks->count; i++) {
        failed += checks->items[i].grade >= PMB_OVERCOUNTS;
        untested += checks->items[i].grade == PMB_UNTESTED;
        uncounted += is_uncounted(&checks->items[i]);
        simulated |= isfinite(checks->items[i].simulated) != 0;
    }
    if (uncounted < checks->count)
        print_counted(checks, simulated, options);
    if (uncounted)
        print_uncounted(checks, options);
    printf("\nCounts are per line, in user mode. %zu passed, %zu failed, %zu untested.\n%s",
           checks->count - failed - untested, failed, untested,
           simulated ? "Simulated figures come from a model, and decide no grade.\n" : "");
}

static void print_origin(const struct pmb_document *header)
{
    g_autofree char *text =
        g_strdup_printf("Saved report of %s (%s), Linux %s%s%s",
                        header->machine.cpu ? header->machine.cpu : "a CPU",
                        header->machine.cpu_id ? header->machine.cpu_id : "no id",
                        header->machine.kernel ? header->machine.kernel : "unknown",
                        header->date ? ", " : "", header->date ? header->date : "");
    g_autofree char *clean = pmb_text_clean(text);
    printf("%s\n\n", clean);
}

static struct pmb_doctor_report *read_report(const struct pmb_options *options, GError **error)
{
    const struct pmb_job *job = &options->job;
    const char *path = options->words[0];
    if (!g_str_equal(path, "-") && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "there is no saved report '%s'; name events with -e or --set", path);
        return NULL;
    }
    if (options->words[1] || job->selection.events || job->selection.sets ||
        job->selection.tables || job->rounds || job->cpu >= 0) {
        pmb_fail(error, PMB_ERROR_INPUT,
                 "doctor shows one saved report as it is, and then measures nothing; give only "
                 "the file, and --format or -o");
        return NULL;
    }
    struct pmb_error cause;
    g_autoptr(json_t) json = pmb_json_load(path, &cause);
    void *report = json ? pmb_document_from_json(json, &pmb_doctor_report_type, &cause) : NULL;
    if (json && !report)
        pmb_error_prefix(&cause, "%s: ", g_str_equal(path, "-") ? "standard input" : path);
    if (!report)
        pmb_fail_with(error, &cause);
    return report;
}

static gboolean write_json(const struct pmb_doctor_report *report, FILE *stream, GError **error)
{
    struct pmb_error cause;
    return pmb_document_write(&report->header, stream, &cause) || pmb_fail_with(error, &cause);
}

static gboolean print(const struct pmb_doctor_report *report, const struct pmb_options *options,
                      GError **error)
{
    if (options->report.format == &pmb_json_format)
        return write_json(report, stdout, error);
    if (options->words[0])
        print_origin(&report->header);
    print_conditions(&report->conditions, &options->report);
    print_checks(&report->events, &options->report);
    return TRUE;
}

static gboolean save(struct pmb_doctor_report *report, const char *path, GError **error)
{
    pmb_doctor_report_anonymize(report, g_get_user_name());
    g_autofree char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    pmb_need_memory(stream);
    gboolean written = write_json(report, stream, error);
    pmb_need_memory(!ferror(stream) && fclose(stream) == 0);
    return written && pmb_output_save(path, text, length, error);
}

static int run(const struct pmb_options *options, GError **error)
{
    if (!pmb_lookup_check_format(options, error))
        return PMB_ERROR_INPUT;
    g_autoptr(PmbDoctorReport) report =
        options->words[0] ? read_report(options, error)
                          : pmb_doctor_examine(&options->job, &pmb_cli_observer, error);
    if (!report || !print(report, options, error) ||
        (options->saved_json && !save(report, options->saved_json, error)))
        return PMB_ERROR_MEASURE;
    return report->passed ? PMB_EXIT_DONE : PMB_EXIT_VERDICT;
}

const struct pmb_subcommand pmb_subcommand_doctor = {
    .name = "doctor",
    .arguments = "[REPORT]",
    .summary = "Say what works here and how to fix the rest, and check counters on known answers",
    .examples = "  pmubench doctor\n"
                "  pmubench doctor -e instructions,page-faults --format json\n"
                "  pmubench doctor -o report.json\n",
    .scope = PMB_FOR_DOCTOR,
    .run = run,
};
