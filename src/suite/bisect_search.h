/* Finds where a regression came in, given a graph of commits and a way to measure two of them.
 * docs/bisect.md explains the method. */
#pragma once

#include "result/bisection.h"
#include "suite/bisect_evidence.h"

/* Commits are interned ids. The caller frees the arrays. */
struct pmb_graph {
    /* From `old` to its descendant `new`, both included, each a parent of the next. */
    GPtrArray *(*path)(void *data, const char *old, const char *new);
    GPtrArray *(*parents)(void *data, const char *commit);
    /* Their latest common ancestors. */
    GPtrArray *(*merge_bases)(void *data, const char *one, const char *other);
    void *data;
};

/* The commits that `new` has and `old` lacks. */
struct pmb_span {
    enum pmb_bisect_step_kind kind;
    const char *old, *new;
    const struct pmb_contrast *contrast; /* of those two; NULL if they were not compared */
};

struct pmb_search {
    struct pmb_graph graph;
    struct pmb_evidence *evidence;
    double threshold; /* as a loss */
    /* Hears each answer, and how many commits of the path are left, or 0. May be NULL. */
    void (*answered)(void *data, const struct pmb_contrast *contrast, size_t left);
    void *data;

    struct pmb_contrast *total; /* the regression that the spans are to explain */
    GArray *spans;              /* of struct pmb_span; the caller frees it */
    const char *first_bad;      /* or NULL */
};

/* `ends` has shown a regression. If its old commit is not an ancestor of its new one, the search
 * starts from their merge base; there are no spans if that is about as bad as the new one. */
void pmb_search_run(struct pmb_search *search, struct pmb_contrast *ends);

/* All that went worse, as a loss. It is more than the total where some was undone, or by noise. */
double pmb_search_rise(const struct pmb_search *search);
