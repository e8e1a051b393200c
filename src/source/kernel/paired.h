/* Two kernels, measured in short pairs of random order. Each round is a fresh worker, and gives
 * each side one sample of every figure: its half of the pair with the median ratio. */
#pragma once

#include "source/kernel/measurands.h"
#include "source/kernel/plan.h"

/* Gives a request's two kernels the same variants where their defaults differ, and refuses defaults
 * that would make them do different work. Call it before pmb_plan_new. */
gboolean pmb_pairs_align(struct pmb_request *request, const struct pmb_machine *machine,
                         GError **error);

struct pmb_pairs_options {
    size_t rounds; /* the most; 0 for as many as `seconds` could hold */
    double seconds;
    uint64_t seed;
    gboolean splits_cpu_time; /* runs the sampling pass, if there is one */
    void (*tick)(void *data); /* called ten times a second during a long round; may be NULL */
    void *data;
};

struct pmb_pairs;
typedef struct pmb_pairs PmbPairs;

struct pmb_pairs *pmb_pairs_new(const struct pmb_plan *plan,
                                const struct pmb_measurands *measurands,
                                const struct pmb_pairs_options *options, GError **error);
void pmb_pairs_free(struct pmb_pairs *pairs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbPairs, pmb_pairs_free)

/* The rounds that are done, and whether there is room for no more. */
size_t pmb_pairs_rounds(const struct pmb_pairs *pairs);
gboolean pmb_pairs_full(const struct pmb_pairs *pairs);

/* Measures one more round. An error names the side and the point; the earlier rounds are kept. */
gboolean pmb_pairs_measure(struct pmb_pairs *pairs, GError **error);

/* The rounds so far, of which there must be one. The rows before `first_new_row` are the old
 * side's, and the sides may have the same name. Only `main` has values. */
struct pmb_result *pmb_pairs_result(const struct pmb_pairs *pairs, size_t *first_new_row);
