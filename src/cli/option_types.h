/* The kinds of value that options take. */
#pragma once

#include "cli/options.h"

struct pmb_option_type {
    /* Sets the option's field, which may borrow from `values`. Only a list has more than one. */
    gboolean (*parse)(const struct pmb_option *option, GStrv values, void *field, GError **error);
    gboolean list; /* whether repeats add up; otherwise they must agree */
};

/* The comment after each gives the type of its field. */
extern const struct pmb_option_type pmb_option_flag, /* gboolean */
    pmb_option_text,                                 /* const char * */
    pmb_option_input,                                /* const char *: a file that can be reread */
    pmb_option_texts,                                /* GStrv */
    pmb_option_list_of_one,                          /* GStrv, whose texts must agree */
    pmb_option_sink,                                 /* gboolean: null, and not pipe */
    pmb_option_gate,                                 /* GStrv, owned */
    pmb_option_integer,                              /* int64_t, from `least` to `most` */
    pmb_option_count,                                /* the same, or "all" for `most` */
    pmb_option_sides,                                /* int64_t: a mask of 1 << enum pmb_side */
    pmb_option_seconds,                              /* double */
    pmb_option_milliseconds,                         /* double: seconds too, but typed in ms */
    pmb_option_percent,                              /* double */
    pmb_option_amount,                               /* double */
    pmb_option_unit,                                 /* const char *: one of pmb_per_names */
    pmb_option_unit_or_amount, /* struct pmb_job: the `per` of its kernels or programs */
    pmb_option_axis,           /* GArray *, owned: `choices`, or numbers */
    pmb_option_size_axis,      /* the same, of sizes */
    pmb_option_params,         /* struct pmb_sweep, whose lists it fills */
    pmb_option_kernel_body,    /* none: it goes among the operands */
    pmb_option_kernel_call,    /* likewise */
    pmb_option_format;         /* const struct pmb_report_format * */
