/* Arrays kept in order of address. */
#include "elf/sorted.h"

static uint64_t *item(GArray *array, guint index)
{
    return (uint64_t *)(void *)(array->data + (size_t)index * g_array_get_element_size(array));
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void pmb_sort_by_address(GArray *array)
{
    g_array_sort(array, by_address);
}

guint pmb_count_up_to(GArray *array, uint64_t address)
{
    const uint64_t *first = (const uint64_t *)(void *)array->data;
    size_t stride = g_array_get_element_size(array) / sizeof *first;
    guint low = 0;
    guint high = array->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (first[middle * stride] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void *pmb_at_or_below(GArray *array, uint64_t address)
{
    guint count = pmb_count_up_to(array, address);
    return count ? item(array, count - 1) : NULL;
}

void *pmb_above(GArray *array, uint64_t address)
{
    guint count = pmb_count_up_to(array, address);
    return count < array->len ? item(array, count) : NULL;
}

void *pmb_exactly_at(GArray *array, uint64_t address)
{
    uint64_t *found = pmb_at_or_below(array, address);
    return found && *found == address ? found : NULL;
}
