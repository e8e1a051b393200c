/* Grades, the check in every run, and what doctor reads of a machine's settings. */
#include "doctor/known_answers.c" /* NOLINT(bugprone-suspicious-include): for grade_of */
#include "doctor/settings.h"
#include "fake_pmu.h"
#include "fake_root.h"
#include "source/setup.h"
#include "test.h"

#include <errno.h>
#include <math.h>

#define CPUS "/sys/devices/system/cpu"
#define SKYLAKE "GenuineIntel-6-5E-3"

TEST(grades_follow_the_ratio)
{
    assert_int_equal(grade_of(4.003, 4, 1.05), PMB_EXACT);
    assert_int_equal(grade_of(4.1, 4, 1.05), PMB_CLOSE);
    assert_int_equal(grade_of(3.9, 4, 1.05), PMB_CLOSE);
    assert_int_equal(grade_of(4.3, 4, 1.05), PMB_OVERCOUNTS);
    assert_int_equal(grade_of(3.7, 4, 1.05), PMB_UNDERCOUNTS);
    assert_int_equal(grade_of(0, 4, 1.05), PMB_READS_ZERO);
    assert_int_equal(grade_of(NAN, 4, 1.05), PMB_UNTESTED);
    assert_int_equal(grade_of(0, NAN, 1.05), PMB_UNTESTED);
}

static uint64_t work_per_read;

static ssize_t read_after_work(int fd, void *buffer, size_t size)
{
    fake_pmu_work(work_per_read);
    return fake_pmu_backend.read(fd, buffer, size);
}

/* On a PMU that runs all the time, and counts that many instructions whatever happens. */
static gboolean is_distrusted(uint64_t instructions)
{
    struct pmb_backend backend = fake_pmu_backend;
    backend.read = read_after_work;
    work_per_read = instructions;
    g_autoptr(PmbMachine) machine = pmb_machine_new(-1, NULL);
    machine->target = target_of(SKYLAKE, 0);
    g_autoptr(PmbNames) names = pmb_names_new(&machine->target, NULL, NULL);
    g_autoptr(PmbSelection) selection = pmb_selection_gather(
        &(struct pmb_selection_request){.events = (char *[]){"cycles", NULL}}, names, NULL);
    pmb_self_check(selection, machine, &backend);
    assert_int_equal(fake_pmu.open_events, 0);
    return selection->notes.count == 1 &&
           g_str_equal(selection->notes.items[0].code, "untrustworthy-pmu");
}

ROOTED_TEST(a_pmu_that_runs_but_counts_almost_nothing_is_distrusted)
{
    const uint64_t right = 4 * 8192;
    fake_pmu_reset(4);
    assert_true(is_distrusted(395));
    assert_true(is_distrusted(0));
    assert_true(is_distrusted(2 * right));
    assert_false(is_distrusted(right + 100));
}

ROOTED_TEST(a_pmu_that_is_taken_is_not_called_a_liar)
{
    fake_pmu_reset(4);
    fake_pmu.held = 4;
    assert_false(is_distrusted(0));
}

/* `part` is in the condition's detail or its remedy. */
static void finds(const char *cpu_id, const char *name, enum pmb_health health, const char *part)
{
    struct pmb_machine machine = {.info = {.governor = "powersave", .thp = "never"},
                                  .target = target_of(cpu_id, 0)};
    g_autoptr(PmbNames) names = pmb_names_new(&machine.target, NULL, NULL);
    g_autoptr(GArray) conditions = pmb_settings_check(&machine, names, &fake_pmu_backend);
    for (guint i = 0; i < conditions->len; i++) {
        const struct pmb_condition *found = &g_array_index(conditions, struct pmb_condition, i);
        if (!g_str_equal(found->name, name))
            continue;
        g_autofree char *text = g_strjoin("; ", found->detail, found->remedy, NULL);
        if (found->status != health || !strstr(text, part))
            fail_msg("%s is %s: %s", name, pmb_health_names[found->status], text);
        return;
    }
    fail_msg("no condition is called %s", name);
}

ROOTED_TEST(usable_counters_are_found_by_trial)
{
    fake_pmu_reset(4);
    finds(SKYLAKE, "counters", PMB_HEALTH_OK, ": 4");
    fake_pmu.held = 1;
    put("/proc/sys/kernel/nmi_watchdog", "1");
    finds(SKYLAKE, "counters", PMB_HEALTH_OK, ": 3");
    finds(SKYLAKE, "nmi-watchdog", PMB_HEALTH_WARNING, "sysctl kernel.nmi_watchdog=0");
}

ROOTED_TEST(each_setting_comes_with_its_remedy)
{
    fake_pmu_reset(4);
    finds(SKYLAKE, "smt", PMB_HEALTH_UNKNOWN, "");
    finds(SKYLAKE, "turbo", PMB_HEALTH_UNKNOWN, "");
    put(CPUS "/cpu0/topology/thread_siblings_list", "0,4");
    put(CPUS "/intel_pstate/no_turbo", "0");
    put("/run/.containerenv", "");
    finds(SKYLAKE, "smt", PMB_HEALTH_WARNING, "CPUs 0,4 share");
    finds(SKYLAKE, "turbo", PMB_HEALTH_WARNING, "echo 1 | sudo tee " CPUS "/intel_pstate/no_turbo");
    finds(SKYLAKE, "container", PMB_HEALTH_WARNING, "Podman");
    finds(SKYLAKE, "governor", PMB_HEALTH_WARNING, "echo performance");
    finds(SKYLAKE, "transparent-huge-pages", PMB_HEALTH_WARNING, "echo madvise");
    finds(SKYLAKE, "hugetlb", PMB_HEALTH_WARNING, "vm.nr_hugepages=");
    finds(SKYLAKE, "user-space-reads", PMB_HEALTH_WARNING, "/cpu/rdpmc");
    finds("0x41-0xd0c", "user-space-reads", PMB_HEALTH_WARNING, "perf_user_access=1");
    put(CPUS "/intel_pstate/no_turbo", "1");
    finds(SKYLAKE, "turbo", PMB_HEALTH_OK, "off");
}

ROOTED_TEST(prefetchers_are_read_from_their_register)
{
    fake_pmu_reset(4);
    finds(SKYLAKE, "prefetchers", PMB_HEALTH_UNKNOWN, "modprobe msr");
    uint8_t registers[0x1a4 + 8] = {0};
    put_bytes("/dev/cpu/0/msr", registers, sizeof registers);
    finds(SKYLAKE, "prefetchers", PMB_HEALTH_OK, "all on");
    registers[0x1a4] = 0x4;
    put_bytes("/dev/cpu/0/msr", registers, sizeof registers);
    finds(SKYLAKE, "prefetchers", PMB_HEALTH_WARNING, "some are off");
}

ROOTED_TEST(zen_is_promised_no_exact_repeat)
{
    fake_pmu_reset(6);
    put(DEVICES "cpu/type", "4");
    finds("AuthenticAMD-25-21-0", "lock-speculation", PMB_HEALTH_WARNING, "no exact repeat");
}

ROOTED_TEST(a_missing_pmu_is_not_blamed_on_permissions)
{
    fake_pmu_reset(4);
    fake_pmu.refuse_hardware = ENOENT;
    finds(SKYLAKE, "pmu", PMB_HEALTH_MISSING, "PMU");
    finds(SKYLAKE, "permissions", PMB_HEALTH_OK, "both");
    finds(SKYLAKE, "counters", PMB_HEALTH_MISSING, ": 0");
}
