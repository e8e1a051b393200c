/* can_count instructions|page-faults|breakpoint [kernel]: exits 0 if Linux lets this user count
 * that. */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_PAGE_FAULTS,
        .exclude_kernel = argc < 3,
        .exclude_hv = 1,
    };
    if (argc > 1 && strcmp(argv[1], "instructions") == 0) {
        attr.type = PERF_TYPE_HARDWARE;
        attr.config = PERF_COUNT_HW_INSTRUCTIONS;
    } else if (argc > 1 && strcmp(argv[1], "breakpoint") == 0) {
        attr.type = PERF_TYPE_BREAKPOINT;
        attr.config = 0;
        attr.bp_type = HW_BREAKPOINT_W;
        attr.bp_addr = 0x10000000;
        attr.bp_len = HW_BREAKPOINT_LEN_1;
    }
    return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0;
}
