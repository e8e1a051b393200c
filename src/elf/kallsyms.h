/* Names addresses in the running Linux, from /proc/kallsyms. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct pmb_kernel_symbol {
    uint64_t address, size;
    const char *name;    /* without the compiler's suffixes */
    const char *library; /* "[kernel]", or a module such as "[ext4]" or "[bpf]" */
};

struct pmb_kallsyms {
    GArray *symbols; /* the functions, by address; none overlap */
    GStringChunk *strings;
    char *problem; /* why there are none, and the remedy; else NULL */
};
typedef struct pmb_kallsyms PmbKallsyms;

/* Takes about a tenth of a second, so call it only once there is an address to name. */
struct pmb_kallsyms *pmb_kallsyms_read(void);
/* Skips any line that it does not understand. Leaves `problem` NULL. */
struct pmb_kallsyms *pmb_kallsyms_parse(const char *text);
void pmb_kallsyms_free(struct pmb_kallsyms *kallsyms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbKallsyms, pmb_kallsyms_free)

/* NULL in a gap. */
const struct pmb_kernel_symbol *pmb_kallsyms_find(const struct pmb_kallsyms *kallsyms,
                                                  uint64_t address);

/* Why all addresses read 0 under these two sysctls, and the remedy. */
char *pmb_kallsyms_explain_zeros(int64_t kptr_restrict, int64_t paranoid);
