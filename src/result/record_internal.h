/* What the files that implement record.h share: lists, whatever their items' type. */
#pragma once

#include "result/record.h"

#include <string.h>

/* Has the layout of every PMB_LIST. It is moved with memcpy, as the types may not alias. */
struct pmb_list {
    char *items;
    size_t count;
};

static inline struct pmb_list pmb_list_get(const void *member)
{
    struct pmb_list list;
    memcpy(&list, member, sizeof list);
    return list;
}

static inline void pmb_list_set(void *member, struct pmb_list list)
{
    memcpy(member, &list, sizeof list);
}

static inline bool pmb_field_is_list(const struct pmb_field *field)
{
    return field->type >= PMB_FIELD_NUMBERS;
}

/* The field that describes each item of a list. Only a number may be null in one. */
static inline struct pmb_field pmb_field_item(const struct pmb_field *list)
{
    if (list->type == PMB_FIELD_NUMBERS)
        return (struct pmb_field){.type = PMB_FIELD_NUMBER};
    return (struct pmb_field){.type = list->record ? PMB_FIELD_RECORD : PMB_FIELD_TEXT,
                              .flags = PMB_REQUIRED,
                              .record = list->record};
}

static inline size_t pmb_item_size(const struct pmb_field *list)
{
    if (list->type == PMB_FIELD_NUMBERS)
        return sizeof(double);
    return list->record ? list->record->size : sizeof(const char *);
}

/* Makes an empty list hold `count` null items. */
bool pmb_list_allocate(const struct pmb_field *field, void *member, size_t count);
