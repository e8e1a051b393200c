/* A kernel, built in or built from a user's source, and the way to call it. */
#pragma once

#include "event/event.h"
#include "kernel/state.h"
#include "pmubench/kernel.h"
#include "util/failure.h"
#include "util/revision.h"

/* The one --param that a kernel declares. */
struct pmb_kernel_param {
    char *name; /* NULL if it declares none */
    int64_t least, most;
};

/* What a kernel needs of its buffer; 0 stands for no demand. */
struct pmb_kernel_needs {
    gboolean dense;  /* it moves every byte, so the stride must be the line size */
    gboolean spaced; /* each thread works `param` bytes further into the buffer than the last */
    gboolean whole_strides; /* of buffer, whatever its figures are per */
    int64_t stride_multiple;
    int64_t min_size, max_size;
};

/* What a kernel's figures are divided by. */
enum pmb_per {
    PMB_PER_LINE,
    PMB_PER_BYTE,
    PMB_PER_CALL,
};
extern const char *const pmb_per_names[];

/* What its buffers hold before its set-up. */
enum pmb_fill_kind {
    PMB_FILL_ZERO,
    PMB_FILL_RANDOM,
    PMB_FILL_TEXT,
    PMB_FILL_FLOAT,
    PMB_FILL_DOUBLE,
    PMB_FILL_FILE,
    PMB_FILL_NONE, /* whatever the variant leaves */
};
extern const char *const pmb_fill_names[]; /* up to PMB_FILL_FILE */

enum pmb_origin {
    PMB_ASSEMBLED, /* as the built-in kernels are */
    PMB_COMPILED,  /* here, from C or C++ */
    PMB_PREBUILT,
};
#define PMB_CXX_ENDINGS "\\.(cc|cpp|cxx|c\\+\\+|C)$"

struct pmb_entry {
    pmb_kernel_fn *run;
    pmb_kernel_fn *setup, *reset; /* may be NULL */
};

/* Code offsets are positions within a block of this many bytes. */
#define PMB_CODE_BLOCK 64

/* Where a kernel's code is. Only src/kernel reads this. */
struct pmb_kernel_code {
    struct pmb_entry linked;         /* a built-in's, in this program; it works at any address */
    size_t size;                     /* of that */
    char *version;                   /* the name that selects that built-in version on any CPU */
    char *libraries[PMB_CODE_BLOCK]; /* a user's: a shared object for each offset asked for */
    GHashTable *claims;              /* the names that those take in the loader, and their files */
    char *unloadable;                /* why those must not be loaded, or NULL */
    struct pmb_entry loaded[PMB_CODE_BLOCK];
    struct pmb_cpu_mode start_mode; /* as its libraries' constructors left it */
    GPtrArray *modes;               /* of struct pmb_cpu_mode, by thread */
};

struct pmb_kernel {
    char *name;          /* the benchmark's */
    char *summary;       /* NULL for a user's */
    const char *isa;     /* the CPU feature that this version of a built-in needs, or NULL */
    gboolean runnable;   /* this CPU has it; FALSE only from pmb_builtin_list */
    gboolean narrowed;   /* a narrower version was chosen, as QEMU cannot run the best */
    GPtrArray *versions; /* of NAME@best: the kernels to race, the default first; else NULL */
    char *warnings;      /* what the compiler said of a source that it accepted, or NULL */
    GPtrArray *inputs;   /* the paths of the files that went into a user's */
    enum pmb_origin origin;
    gboolean expression;     /* it stands for a --call: each thread gets exactly --size bytes */
    char *variants;          /* its default list; NULL for NoInit,LoadInit,StoreInit */
    int64_t size;            /* its default; 0 for the usual one */
    enum pmb_per per;        /* its default */
    enum pmb_fill_kind fill; /* its default */
    int64_t stride;          /* its default; 0 for the line size */
    int64_t threads;         /* its default, at least 1 */
    unsigned sources;    /* further buffers that it reads: 0, 1 or 2; its set-up may write them */
    unsigned streams;    /* buffers that it moves whole, for GB/s; 0 if bandwidth means nothing */
    gboolean shares;     /* all threads get the whole buffer, instead of a slice each */
    gboolean executes;   /* its set-up writes code into the buffer, which must be executable */
    gboolean uncached;   /* its buffer's size is not its cache footprint */
    int64_t visit_limit; /* a call visits at most so many lines; 0 for no limit */
    gboolean keeps_mapping; /* one Warm mapping and set-up may serve all passes of a round */
    gboolean repeats;       /* one call does the work `more->repeats` times */
    gboolean has_reset;
    gboolean steady;     /* what it leaves in its buffers is meant to stay for the next call */
    gboolean spare_room; /* it may write past its buffer's end, as a compressor does */
    gboolean overrides;  /* it or its libraries define a symbol that this program has too */
    gboolean copied;     /* set by the caller: a built-in runs from a copy, at a new address */
    double known[5];     /* answers per line, by enum pmb_known; NaN where it declares none */
    struct pmb_kernel_param param;
    struct pmb_kernel_needs needs;
    struct pmb_kernel_code code;
};
typedef struct pmb_kernel PmbKernel;

struct pmb_kernel_options {
    const char *cflags;      /* as typed, and then --libs; may be NULL */
    GStrv includes;          /* for a --call, as typed; may be NULL */
    const GPtrArray *params; /* likewise: the names of --param */
    GArray *code_offsets;    /* int64_t, 0 to 63: every one that will be loaded; NULL for only 0 */
    gboolean simulated;      /* a built-in kernel's name selects a version that QEMU can run */
    const struct pmb_revision *revision; /* from which it is built; NULL for the work tree */
};

/* `what` is a built-in kernel's name or the path of a source or a .so file. Builds what needs
 * building, in the scratch folder, and runs none of it. */
struct pmb_kernel *pmb_kernel_new(const char *what, const struct pmb_kernel_options *options,
                                  GError **error);
/* A kernel named "asm" that runs `body` once per line. */
struct pmb_kernel *pmb_kernel_new_asm(const char *body, const struct pmb_kernel_options *options,
                                      GError **error);
/* A kernel that evaluates a C or C++ expression, and is named after it. */
struct pmb_kernel *pmb_kernel_new_call(const char *expression,
                                       const struct pmb_kernel_options *options, GError **error);
void pmb_kernel_free(struct pmb_kernel *kernel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbKernel, pmb_kernel_free)

/* A kernel with the default traits and no code. */
struct pmb_kernel *pmb_kernel_blank(const char *name);
/* Names the code for an offset, so that the simulator's guest can find it too: a built-in version's
 * name, or the path of a shared object. */
const char *pmb_kernel_location(const struct pmb_kernel *kernel, int64_t code_offset);
gboolean pmb_kernel_set_location(struct pmb_kernel *kernel, int64_t code_offset,
                                 const char *location, GError **error);

/* Whether QEMU has what a built-in version needs. `isa` may be NULL. */
gboolean pmb_isa_is_emulated(const char *isa);

/* Refuses, as bad input, a stride, a length of one thread's slice or a list of --param values that
 * the kernel cannot work with. */
gboolean pmb_kernel_accepts(const struct pmb_kernel *kernel, int64_t length, int64_t stride,
                            const struct pmb_args *more, GError **error);

/* For a worker process, as loading may run a user's code. `run` starts `code_offset` bytes into a
 * 64-byte block, and its code and static data are resident, so that calling it takes no page fault.
 * The entry lasts as long as the process; asking again is cheap. */
gboolean pmb_kernel_load(struct pmb_kernel *kernel, int64_t code_offset, struct pmb_entry *entry,
                         GError **error);

/* The bytes of a built-in kernel's code, from its entry on; 0 for a user's. */
static inline size_t pmb_kernel_builtin_size(const struct pmb_kernel *kernel)
{
    return kernel->code.linked.run ? kernel->code.size : 0;
}

/* The mode that a loaded kernel has on one thread, for pmb_cpu_enter and pmb_cpu_leave. */
struct pmb_cpu_mode *pmb_kernel_mode(struct pmb_kernel *kernel, size_t thread);

/* Calls `run` once, in a fixed number of instructions, and survives what it does to callee-saved
 * registers. Returns a mask of those that it clobbered. */
uint64_t pmb_kernel_call(char *begin, char *end, size_t stride, const struct pmb_args *more,
                         pmb_kernel_fn *run);
/* Calls it so many times, at least once, with seven instructions between calls and no check. */
void pmb_kernel_repeat(char *begin, char *end, size_t stride, const struct pmb_args *more,
                       pmb_kernel_fn *run, int64_t repeats);
/* "rbx, r12" */
char *pmb_kernel_clobbered_names(uint64_t mask);

/* The harness's own loops. The first only returns; the second evicts each line from every cache. */
pmb_kernel_fn pmb_kernel_empty, pmb_kernel_flush;
