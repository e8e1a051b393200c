/* pmubench doctor */
#include "cli/lookups.h"
#include "doctor/known_answers.h"
#include "doctor/settings.h"
#include "report/render/listing.h"
#include "report/rows/text.h"
#include "source/simulator/simulator.h"

#include <math.h>

static json_t *records_to_json(const struct pmb_record *record, const GArray *array)
{
    json_t *list = json_array();
    for (guint i = 0; i < array->len; i++)
        json_array_append_new(list, pmb_record_to_json(record, array->data + i * record->size));
    return list;
}

static void print_conditions(const GArray *conditions, const struct pmb_report_options *options)
{
    g_autoptr(PmbView) listing = pmb_listing_new("condition", "status", "detail", NULL);
    for (guint i = 0; i < conditions->len; i++) {
        const struct pmb_condition *condition = &g_array_index(conditions, struct pmb_condition, i);
        pmb_listing_add(listing, condition->name, pmb_health_names[condition->status],
                        condition->detail);
        if (condition->remedy)
            pmb_listing_add(listing, NULL, "remedy", condition->remedy);
    }
    pmb_table_format.write_view(listing, stdout, options);
}

static void print_checks(const GArray *checks, const struct pmb_report_options *options)
{
    g_autoptr(PmbView) listing =
        pmb_listing_new("event", "grade", "kernel", ">expected", ">measured", "remarks", NULL);
    for (guint i = 0; i < checks->len; i++) {
        const struct pmb_check *check = &g_array_index(checks, struct pmb_check, i);
        g_autofree char *expected = pmb_format_number(check->expected);
        g_autofree char *measured = pmb_format_number(check->measured);
        const char *reason = check->reason.message;
        g_autofree char *remark =
            reason ? g_strndup(reason, strcspn(reason, ",;"))
            : check->least == check->most
                ? g_strdup("the same in every round")
                : g_strdup_printf("rounds from %.6g to %.6g", check->least, check->most);
        pmb_listing_add(listing, check->event, pmb_grade_names[check->grade], check->kernel,
                        expected, measured, remark);
    }
    pmb_table_format.write_view(listing, stdout, options);
}

static int print(const struct pmb_machine *machine, const GArray *conditions, const GArray *checks,
                 const struct pmb_report_options *options)
{
    guint failed = 0, untested = 0;
    for (guint i = 0; i < checks->len; i++) {
        failed += g_array_index(checks, struct pmb_check, i).grade >= PMB_OVERCOUNTS;
        untested += g_array_index(checks, struct pmb_check, i).grade == PMB_UNTESTED;
    }
    if (options->format == &pmb_json_format) {
        pmb_lookup_print_json(json_pack(
            "{ss si sb so so so}", "format", "pmubench-doctor", "version", 1, "passed", failed == 0,
            "machine", pmb_record_to_json(&pmb_machine_info_record, &machine->info), "conditions",
            records_to_json(&pmb_condition_record, conditions), "events",
            records_to_json(&pmb_check_record, checks)));
    } else {
        print_conditions(conditions, options);
        putchar('\n');
        print_checks(checks, options);
        printf("\nCounts are per cache line, in user mode. %u passed, %u failed, %u untested.\n",
               checks->len - failed - untested, failed, untested);
    }
    return failed ? PMB_EXIT_VERDICT : PMB_EXIT_DONE;
}

static void check_simulator(GArray *conditions, const struct pmb_machine *machine)
{
    g_autoptr(GError) lack = NULL;
    g_autoptr(PmbSimulator) simulator = pmb_simulator_new(NULL, NULL, machine, &lack);
    g_autofree char *parts =
        simulator ? g_strdup_printf("QEMU %s and a guest are there for run --simulate",
                                    simulator->version)
                  : NULL;
    pmb_settings_add(conditions, "simulator", simulator != NULL, simulator ? parts : lack->message);
}

static int run(const struct pmb_options *options, GError **error)
{
    const struct pmb_job *job = &options->job;
    if (!pmb_lookup_check_format(options, error))
        return PMB_ERROR_INPUT;
    if (options->operands[0] || options->after || job->selection.metrics)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "doctor grades only events; name them with -e or --set");
    g_autoptr(PmbMachine) machine = pmb_machine_new((int)job->cpu, error);
    g_autoptr(GArray) checks = machine ? pmb_grade_events(job, machine, error) : NULL;
    g_autoptr(PmbNames) names =
        checks ? pmb_names_new(&machine->target, job->selection.tables, error) : NULL;
    if (!names)
        return PMB_ERROR_MEASURE;
    machine->info.pinned_cpu = machine->cpu;
    g_autoptr(GArray) conditions = pmb_settings_check(machine, names, NULL);
    check_simulator(conditions, machine);
    return print(machine, conditions, checks, &options->report);
}

const struct pmb_subcommand pmb_subcommand_doctor = {
    .name = "doctor",
    .arguments = "",
    .summary = "Say what works here and how to fix the rest, and check counters on known answers",
    .examples = "  pmubench doctor\n"
                "  pmubench doctor -e instructions,page-faults --format json\n",
    .scope = PMB_FOR_DOCTOR,
    .run = run,
};
