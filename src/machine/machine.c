/* Describes the machine, and pins threads to its CPUs. */
#include "machine/machine.h"

#include "event/sysfs.h"
#include "machine/topology.h"
#include "perf/cause.h"

#include <errno.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#define THP "/sys/kernel/mm/transparent_hugepage"

/* An empty text is an unknown one. */
static void set_text(const char **field, const char *text)
{
    if (*text)
        pmb_need_memory(pmb_record_set_text(field, text));
}

#ifdef __x86_64__
#include <cpuid.h>

static void find_hypervisor(struct pmb_machine *machine)
{
    static const char *const names[][2] = {
        {"KVMKVMKVM", "KVM"},       {"TCGTCGTCGTCG", "QEMU"}, {"Microsoft Hv", "Hyper-V"},
        {"VMwareVMware", "VMware"}, {"XenVMMXenVMM", "Xen"},  {"VBoxVBoxVBox", "VirtualBox"}};
    unsigned features, unused, signature[4] = {0};
    __cpuid(1, unused, unused, features, unused);
    if (!(features >> 31))
        return;
    __cpuid(0x40000000, unused, signature[0], signature[1], signature[2]);
    const char *name = signature[0] ? (const char *)signature : "unknown";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_str_equal(name, names[i][0]))
            name = names[i][1];
    set_text(&machine->info.hypervisor, name);
    machine->info.emulated = g_str_equal(name, "QEMU");
}
#else
/* Arm has no hypervisor bit. QEMU's board is the same under KVM, but there the timer runs at the
 * host's rate and the CPU is a real model, whereas emulation has 62.5 MHz or implementer 0. */
static void find_hypervisor(struct pmb_machine *machine)
{
    char board[64], vendor[64], product[64], type[64];
    pmb_sysfs_line(board, sizeof board, "/sys/firmware/devicetree/base/compatible");
    pmb_sysfs_line(vendor, sizeof vendor, "/sys/class/dmi/id/sys_vendor");
    pmb_sysfs_line(product, sizeof product, "/sys/class/dmi/id/product_name");
    pmb_sysfs_line(type, sizeof type, "/sys/hypervisor/type");
    gboolean qemu = g_str_equal(board, "linux,dummy-virt") || g_str_equal(vendor, "QEMU");
    gboolean cloud = strstr(product, "Virtual") || g_str_equal(vendor, "Google") ||
                     (g_str_equal(vendor, "Amazon EC2") && !strstr(product, "metal"));
    set_text(&machine->info.hypervisor, qemu ? "QEMU" : cloud ? vendor : type);
    uint64_t timer_hertz;
    __asm__("mrs %0, cntfrq_el0" : "=r"(timer_hertz));
    machine->info.emulated =
        qemu && (timer_hertz == 62500000 || g_str_has_prefix(machine->target.cpu_id, "0x00"));
}
#endif

static void describe_memory(struct pmb_machine_info *info)
{
    long line_size = sysconf(_SC_LEVEL1_DCACHE_LINESIZE);
    info->line_size = line_size > 0 ? line_size : 64;
    info->page_size = sysconf(_SC_PAGESIZE);
    info->huge_page_size = pmb_sysfs_number(THP "/hpage_pmd_size");
    char line[128]; /* always [madvise] never */
    pmb_sysfs_line(line, sizeof line, THP "/enabled");
    char *chosen = strchr(line, '[');
    if (chosen)
        set_text(&info->thp, strsep(&chosen, "]") + 1);
}

static void describe_system(struct pmb_machine *machine)
{
    struct pmb_machine_info *info = &machine->info;
    struct utsname system;
    if (uname(&system) == 0) {
        set_text(&info->arch, system.machine);
        set_text(&info->host, system.nodename);
        set_text(&info->kernel, system.release);
    }
    char governor[64];
    pmb_sysfs_line(governor, sizeof governor,
                   "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", machine->cpu);
    set_text(&info->governor, governor);
    set_text(&info->cpu_id, machine->target.cpu_id);
    set_text(&info->pmu, machine->target.pmu);
    if (!info->cpu) /* Arm cores do not know their names */
        set_text(&info->cpu, machine->target.cpu_id);
    info->cpus = sysconf(_SC_NPROCESSORS_ONLN);
    info->paranoid = pmb_paranoid();
}

struct pmb_machine *pmb_machine_new(int cpu, GError **error)
{
    g_autoptr(PmbMachine) machine = g_new0(PmbMachine, 1);
    pmb_record_init(&pmb_machine_info_record, &machine->info);
    if (!pmb_topology_describe(machine, cpu, error))
        return NULL;
    machine->target = pmb_target_probe("", machine->cpu);
    describe_system(machine);
    describe_memory(&machine->info);
    find_hypervisor(machine);
    return g_steal_pointer(&machine);
}

void pmb_machine_free(struct pmb_machine *machine)
{
    if (!machine)
        return;
    pmb_record_clear(&pmb_machine_info_record, &machine->info);
    if (machine->cpus)
        g_array_unref(machine->cpus);
    g_free(machine);
}

gboolean pmb_pin(int cpu, GError **error)
{
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    g_autofree cpu_set_t *set = g_malloc0(size);
    CPU_SET_S(cpu, size, set);
    if (sched_setaffinity(0, size, set) != 0)
        return pmb_fail(error, PMB_ERROR_MEASURE, "cannot move to CPU %d: %s", cpu,
                        g_strerror(errno));
    return TRUE;
}

struct pmb_affinity_guard {
    cpu_set_t allowed[8]; /* Linux has at most 8,192 CPUs */
};

struct pmb_affinity_guard *pmb_affinity_guard_new(int cpu, GError **error)
{
    g_autofree struct pmb_affinity_guard *guard = g_new0(struct pmb_affinity_guard, 1);
    sched_getaffinity(0, sizeof guard->allowed, guard->allowed);
    return pmb_pin(cpu, error) ? g_steal_pointer(&guard) : NULL;
}

void pmb_affinity_guard_free(struct pmb_affinity_guard *guard)
{
    sched_setaffinity(0, sizeof guard->allowed, guard->allowed);
    g_free(guard);
}
