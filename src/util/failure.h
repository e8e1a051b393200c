/* The program's GError domain, whose codes are enum pmb_error_kind, and its cleanup types. */
#pragma once

#include "result/comparison.h"
#include "result/layout.h"

#include <glib.h>

#define PMB_ERROR (pmb_error_quark())
GQuark pmb_error_quark(void);

/* Both return FALSE, for `return pmb_fail(...)`. */
G_GNUC_PRINTF(3, 4)
gboolean pmb_fail(GError **error, enum pmb_error_kind kind, const char *format, ...);
gboolean pmb_fail_with(GError **error, const struct pmb_error *cause);

/* Aborts, as GLib's allocators do, if a function of the GLib-free code ran out of memory. */
static inline void pmb_need_memory(bool allocated)
{
    if (!allocated)
        g_error("out of memory");
}

/* Adds a note, a finding or a failure to a list, as pmb_messages_add does, or aborts. */
#define pmb_say(list, code, benchmark, ...)                                                        \
    pmb_need_memory(pmb_messages_add(list, code, benchmark, __VA_ARGS__))

/* Adds the note "EFFECT: CAUSE", without the cause if the last note starts with it. */
void pmb_say_because(pmb_messages *notes, const char *code, const char *effect, const char *cause);

typedef struct pmb_result PmbResult;
typedef struct pmb_comparison PmbComparison;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbResult, pmb_document_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbComparison, pmb_document_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)
