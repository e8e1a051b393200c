/* Reads the inline records of a module's samples, and finds the pair that each record stands for.
 */
#pragma once

#include "elf/inlines.h"
#include "layout/pairing.h"
#include "source/profile/profiles.h"

struct pmb_frames {
    const struct pmb_pairing *pairing;
    struct pmb_inlines *sides[2];
    GHashTable *by_name[2]; /* the functions that have samples */
    GHashTable *sources[2]; /* the path that a source of the other side has on this one */
    GStringChunk *strings;
};
typedef struct pmb_frames PmbFrames;

struct pmb_frames *pmb_frames_read(const struct pmb_module *module,
                                   const struct pmb_pairing *pairing);
void pmb_frames_free(struct pmb_frames *frames);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbFrames, pmb_frames_free)

/* The indexes of the pairs that an inlined function may be, as guint. Only functions with samples
 * of their own are found. There are several only if nothing tells them apart. */
GArray *pmb_frames_match(const struct pmb_frames *frames, enum pmb_side side,
                         const struct pmb_frame *frame);
