/* A fresh mapping between guard pages, of a chosen backing and page size. */
#pragma once

#include "machine/machine.h"

enum pmb_pages {
    PMB_PAGES_SMALL,
    PMB_PAGES_THP,
    PMB_PAGES_HUGETLB,
};
extern const char *const pmb_pages_names[];

enum pmb_backing {
    PMB_BACKING_ANON,
    PMB_BACKING_HEAP,
    PMB_BACKING_SHARED,
    PMB_BACKING_FILE_PRIVATE,
    PMB_BACKING_FILE_SHARED,
};
extern const char *const pmb_backing_names[];

struct pmb_buffer_kind {
    enum pmb_pages pages;
    enum pmb_backing backing;
    gboolean executable;
};

struct pmb_buffer {
    char *begin;
    size_t size; /* whole pages of the size that was asked for */
    char *block; /* holds the buffer and its guards */
    size_t block_size;
    gboolean on_heap;
    gboolean fits_huge_page;
};

/* The size of a page of this kind. */
size_t pmb_page_size(enum pmb_pages pages, const struct pmb_machine_info *machine);

/* None of its pages has been touched. */
gboolean pmb_buffer_map(struct pmb_buffer *buffer, size_t size, const struct pmb_buffer_kind *kind,
                        const struct pmb_machine_info *machine, GError **error);
/* Does nothing to a buffer that is all zeros. */
void pmb_buffer_unmap(struct pmb_buffer *buffer);

static inline size_t pmb_round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}
