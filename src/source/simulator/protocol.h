/* How the host, the QEMU plugin and the guest talk. The guest has no devices but a serial console.
 *
 * The guest rings a bell by loading from it with one particular instruction, which the plugin
 * recognizes. The plugin then works on the mailbox around that bell. It reads the job from one
 * descriptor of QEMU's, and passes reports on to the host through another. */
#pragma once

#include "select/simulated.h"
#include "source/simulator/cache_model.h"

#include <stddef.h>

/* mov PMB_DOORBELL_X86_OFFSET(%rdi), %eax; and ldr wzr, [x0, #PMB_DOORBELL_AARCH64_OFFSET] */
#define PMB_DOORBELL_X86 0x8b, 0x87, 0x50, 0x4d, 0x55, 0x42
#define PMB_DOORBELL_X86_OFFSET 0x42554d50
#define PMB_DOORBELL_AARCH64 0xb97d501f
#define PMB_DOORBELL_AARCH64_OFFSET 0x3d50

#define PMB_MAILBOX_MAGIC UINT64_C(0x68636e6562756d70)
/* On the console, once the guest waits for a job. */
#define PMB_GUEST_READY "pmubench: ready"

/* QEMU's descriptors. */
enum {
    PMB_FD_CHANNEL = 3, /* to the host: the console during boot, and later the reports */
    PMB_FD_IMAGE,       /* the initramfs, or the snapshot */
    PMB_FD_ORDERS,      /* from the host: QMP during boot; later the plugin's setup, then the job */
};

struct pmb_plugin_setup {
    int interface; /* a version of the plugin interface that this QEMU accepts */
    struct pmb_shape shapes[PMB_MODEL_PARTS];
};

enum pmb_doorbell {
    PMB_DOORBELL_READ,        /* fills `data` and `length` with the next part of the job */
    PMB_DOORBELL_REPORT,      /* sends `report` */
    PMB_DOORBELL_BEAT,        /* sends a PMB_REPORT_BEAT */
    PMB_DOORBELL_START,       /* zeroes the counters */
    PMB_DOORBELL_STOP,        /* fills `counts` */
    PMB_DOORBELL_SMALL_PAGES, /* empties the TLBs and restarts the frames' numbers; user pages are
                               * small
                               */
    PMB_DOORBELL_HUGE_PAGES,  /* ... or may be huge */
    PMB_DOORBELL_EVICT,       /* until it rings again, an access evicts its line */
    PMB_DOORBELLS,
};

/* What may make counts wrong. These follow the bits of enum pmb_insn_flag, which stand for such
 * instructions having run. */
enum pmb_caveat {
    PMB_CAVEAT_TWO_FAULTS = 1 << 16, /* a read-modify-write faulted on its load and on its store */
    PMB_CAVEAT_WAITED = 1 << 17,
    PMB_CAVEAT_NO_FILE = 1 << 18,
    PMB_CAVEAT_PAGE_SIZE = 1 << 19,
};

struct pmb_counts {
    uint64_t events[2][PMB_SIM_EVENTS]; /* by enum pmb_mode */
    uint32_t caveats;
};

enum pmb_report_kind {
    PMB_REPORT_BEAT,    /* a step is done, so the time limit starts again */
    PMB_REPORT_HELLO,   /* `text` is the guest's Linux */
    PMB_REPORT_POINT,   /* the job's next point */
    PMB_REPORT_FAILURE, /* `text` says why the job ended early */
    PMB_REPORT_ILLEGAL, /* it ended on an instruction that QEMU lacks */
};

struct pmb_guest_report {
    enum pmb_report_kind kind;
    struct {
        struct pmb_counts counts;
        uint64_t overhead[PMB_SIM_RETIRED]; /* of an empty kernel, in user mode */
    } phases[2];                            /* by enum pmb_phase */
    double huge_share;
    char text[512];
};

/* One page, and so contiguous in the guest's memory. */
struct pmb_mailbox {
    _Alignas(1 << PMB_PAGE_BITS) uint32_t bells[PMB_DOORBELLS];
    uint64_t magic;
    int64_t length;
    union {
        struct pmb_counts counts;
        struct pmb_guest_report report;
        uint8_t data[4032];
    };
};
_Static_assert(sizeof(struct pmb_mailbox) == 1 << PMB_PAGE_BITS, "the mailbox is one page");
