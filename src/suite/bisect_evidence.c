/* Pools the pairs of two commits, and takes more of them for a close call. */
#include "suite/bisect_evidence.h"

#include "stats/sequential.h"

#include <math.h>

/* A wrong turn only costs time, but a wrong confirmation blames a commit. Each first batch is the
 * fewest pairs whose interval forgives one outlier. */
#define SEARCH_ALPHA PMB_ALPHA
#define SEARCH_PAIRS 12
#define CONFIRM_ALPHA 0.01
#define CONFIRM_PAIRS 15
#define CONFIRM_STRETCH 4
/* Beyond this a batch would only hold up the next look. */
#define MOST_PAIRS 1000

static void contrast_free(void *data)
{
    struct pmb_contrast *contrast = data;
    g_array_unref(contrast->losses);
    g_free(contrast);
}

void pmb_evidence_init(struct pmb_evidence *evidence)
{
    evidence->contrasts = g_ptr_array_new_with_free_func(contrast_free);
    evidence->working = g_hash_table_new(NULL, NULL);
    evidence->broken = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    evidence->stopped = FALSE;
}

void pmb_evidence_clear(struct pmb_evidence *evidence)
{
    g_clear_pointer(&evidence->contrasts, g_ptr_array_unref);
    g_clear_pointer(&evidence->working, g_hash_table_unref);
    g_clear_pointer(&evidence->broken, g_hash_table_unref);
}

struct pmb_contrast *pmb_evidence_contrast(struct pmb_evidence *evidence, const char *old,
                                           const char *new, gboolean fresh)
{
    for (guint i = 0; i < evidence->contrasts->len; i++) {
        struct pmb_contrast *known = evidence->contrasts->pdata[i];
        if (known->old == old && known->new == new && known->fresh == fresh)
            return known;
    }
    struct pmb_contrast *contrast = g_new(struct pmb_contrast, 1);
    *contrast = (struct pmb_contrast){.old = old,
                                      .new = new,
                                      .fresh = fresh,
                                      .losses = g_array_new(FALSE, FALSE, sizeof(double)),
                                      .loss = {NAN, -INFINITY, INFINITY}};
    g_ptr_array_add(evidence->contrasts, contrast);
    return contrast;
}

void pmb_evidence_update(struct pmb_evidence *evidence, struct pmb_contrast *contrast)
{
    if (!contrast->final)
        contrast->loss =
            pmb_sequential_median((double *)(void *)contrast->losses->data, contrast->losses->len,
                                  contrast->fresh ? CONFIRM_ALPHA : SEARCH_ALPHA);
    g_hash_table_add(evidence->working, (void *)contrast->old);
    g_hash_table_add(evidence->working, (void *)contrast->new);
}

/* Half as many again as it has, but no more than its time holds. */
static size_t next_batch(const struct pmb_evidence *evidence, const struct pmb_contrast *contrast)
{
    size_t taken = contrast->losses->len, first = contrast->fresh ? CONFIRM_PAIRS : SEARCH_PAIRS;
    if (!taken)
        return first;
    double stretch = contrast->fresh ? CONFIRM_STRETCH : 1;
    double allowed = stretch * fmax((double)evidence->least_pairs,
                                    (double)taken * evidence->max_time / contrast->seconds);
    return (size_t)fmin(fmax(allowed - (double)taken, 0),
                        (double)CLAMP(taken / 2, first, MOST_PAIRS));
}

gboolean pmb_evidence_more(struct pmb_evidence *evidence, struct pmb_contrast *contrast)
{
    size_t pairs = evidence->stopped || contrast->final ? 0 : next_batch(evidence, contrast);
    if (!pairs)
        return FALSE;
    g_autofree char *failure = NULL;
    enum pmb_batch batch = evidence->take(evidence->data, contrast, pairs, &failure);
    if (batch == PMB_BATCH_TAKEN) {
        pmb_evidence_update(evidence, contrast);
        return TRUE;
    }
    evidence->stopped = batch == PMB_BATCH_STOPPED;
    contrast->final = TRUE;
    gboolean old_works = g_hash_table_contains(evidence->working, contrast->old);
    if (!evidence->stopped && old_works != g_hash_table_contains(evidence->working, contrast->new))
        g_hash_table_insert(evidence->broken, (void *)(old_works ? contrast->new : contrast->old),
                            g_steal_pointer(&failure));
    return FALSE;
}

enum pmb_answer pmb_evidence_ask(struct pmb_evidence *evidence, struct pmb_contrast *contrast,
                                 struct pmb_question question)
{
    do {
        if (contrast->loss.low > question.cut)
            return PMB_ABOVE;
        if (contrast->loss.estimate <= question.cut && contrast->loss.high <= question.ceiling)
            return PMB_BELOW;
    } while (!(pmb_contrast_width(contrast) < question.resolution) &&
             pmb_evidence_more(evidence, contrast));
    return PMB_CLOSE;
}
