/* Finds the simulator's parts: QEMU, our plugin for it, and a Linux for the guest. */
#include "source/simulator/simulator.h"

#include "source/simulator/shapes.h"
#include "util/files.h"
#include "util/subprocess.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCH "x86_64"
#define PACKAGE_SUFFIX "x86"
#else
#define ARCH "aarch64"
#define PACKAGE_SUFFIX "arm"
#endif
#define QEMU "qemu-system-" ARCH
#define INSTALL_QEMU "sudo apt-get install --no-install-recommends qemu-system-" PACKAGE_SUFFIX
#define FETCH_KERNEL "pmubench fetch-guest"

char *pmb_simulator_cache_path(const char *name)
{
    return g_build_filename(g_get_user_cache_dir(), "pmubench", "simulator", name, NULL);
}

char *pmb_simulator_default_kernel(void)
{
    return pmb_simulator_cache_path("vmlinuz-" ARCH);
}

static gboolean check_given_kernel(const char *path, GError **error)
{
    if (access(path, R_OK) != 0)
        return pmb_fail(error, PMB_ERROR_INPUT,
                        "--sim-kernel: cannot read '%s': %s; " FETCH_KERNEL " fetches one", path,
                        g_strerror(errno));
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           pmb_fail(error, PMB_ERROR_INPUT,
                    "--sim-kernel: '%s' is not a file; name a Linux image, such as a vmlinuz",
                    path);
}

static gboolean check_present(const struct pmb_simulator *simulator, GError **error)
{
    gboolean has_kernel = access(simulator->kernel, R_OK) == 0;
    if (!simulator->qemu && !has_kernel)
        return pmb_fail(error, PMB_ERROR_MEASURE,
                        "the simulator lacks " QEMU " and a Linux for its guest; run: " INSTALL_QEMU
                        " && " FETCH_KERNEL);
    if (!simulator->qemu)
        return pmb_fail(error, PMB_ERROR_MEASURE,
                        "the simulator lacks " QEMU "; run: " INSTALL_QEMU);
    if (!has_kernel)
        return pmb_fail(error, PMB_ERROR_MEASURE,
                        "the simulator lacks a Linux for its guest; run: " FETCH_KERNEL);
    return access(simulator->plugin, R_OK) == 0 ||
           pmb_fail(error, PMB_ERROR_MEASURE, "the simulator lacks %s; install pmubench again",
                    simulator->plugin);
}

/* "QEMU emulator version 7.2.15 (Debian 1:7.2+dfsg-7+deb12u12)" */
static gboolean read_version(struct pmb_simulator *simulator, GError **error)
{
    g_auto(PmbSubprocess) qemu = {0};
    pmb_subprocess_run(&qemu, (const char *[]){simulator->qemu, "--version", NULL});
    const char *number = qemu.out ? strstr(qemu.out, "version ") : NULL;
    number = number ? number + strlen("version ") : "";
    simulator->version = g_strndup(number, strspn(number, "0123456789."));
    const char *dot = strchr(simulator->version, '.');
    simulator->release =
        dot ? (int)(100 * strtol(simulator->version, NULL, 10) + strtol(dot + 1, NULL, 10)) : 0;
    simulator->setup.interface = simulator->release >= 1101 ? 7 : simulator->release >= 900 ? 2 : 1;
    if (simulator->release >= 702)
        return TRUE;
    return pmb_fail(error, PMB_ERROR_MEASURE,
                    "the simulator needs QEMU 7.2 or later, and %s is version %s; put a newer one "
                    "first on PATH",
                    simulator->qemu, *simulator->version ? simulator->version : "unknown");
}

/* Points are laid out for this machine, so the guest needs the same line and page sizes. */
static gboolean check_machine(const struct pmb_machine_info *machine, GError **error)
{
    return (machine->line_size == 1 << PMB_LINE_BITS && machine->page_size == 1 << PMB_PAGE_BITS) ||
           pmb_fail(error, PMB_ERROR_MEASURE,
                    "the simulator has 64-byte lines and 4 KiB pages, and this machine does not; "
                    "use one that does");
}

struct pmb_simulator *pmb_simulator_new(const char *kernel, const char *caches,
                                        const struct pmb_machine *machine, GError **error)
{
    g_autoptr(PmbSimulator) simulator = g_new0(struct pmb_simulator, 1);
    if (!pmb_shapes_parse(caches, &machine->info, simulator->setup.shapes, error)) {
        g_prefix_error(error, "--sim-caches: ");
        return NULL;
    }
    simulator->qemu = g_find_program_in_path(QEMU);
    simulator->plugin = pmb_plugin_path();
    simulator->kernel = kernel ? g_strdup(kernel) : pmb_simulator_default_kernel();
    if ((kernel && !check_given_kernel(kernel, error)) || !check_machine(&machine->info, error) ||
        !check_present(simulator, error) || !read_version(simulator, error))
        return NULL;
    return g_steal_pointer(&simulator);
}

void pmb_simulator_free(struct pmb_simulator *simulator)
{
    g_free(simulator->qemu);
    g_free(simulator->plugin);
    g_free(simulator->kernel);
    g_free(simulator->version);
    g_free(simulator);
}
