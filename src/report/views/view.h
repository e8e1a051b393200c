/* A report as blocks of headings, tables and lists, which the terminal, Markdown and HTML renderers
 * draw. All its text has been through pmb_text_clean. */
#pragma once

#include "report/formats.h"

enum pmb_tone {
    PMB_TONE_PLAIN,
    PMB_TONE_MUTED,
    PMB_TONE_GOOD,
    PMB_TONE_BAD,
    PMB_TONE_WARNING,
};

#define PMB_SHADES 5

struct pmb_cell {
    char *text;    /* NULL for an empty cell */
    char *suffix;  /* follows the text in a fainter style, as "±2%" does; may be NULL */
    char *details; /* lines of "name\tvalue" that HTML shows on demand; may be NULL */
    guint merged;  /* how many of the following cells this one covers too */
    guint shade;   /* from 0, none, to PMB_SHADES */
    enum pmb_tone tone;
};

struct pmb_table_column {
    char *group; /* a heading over this column and the next ones that have none; may be NULL */
    char *name;
    gboolean is_text; /* holds words, which align to the left and may wrap, rather than numbers */
};

struct pmb_table_line {
    gboolean separated; /* from the line before, by a gap or a rule */
    struct pmb_cell cells[];
};

struct pmb_chart_image {
    char *title;
    GBytes *light, *dark; /* SVG */
};

/* Every part is optional. They are drawn in this order. */
struct pmb_block {
    struct pmb_view *view; /* that it is in */
    char *title;
    char *text; /* goes with the title, if there is one */
    enum pmb_tone tone;
    gboolean folded; /* shown on demand, where the format can do that */
    gboolean plain;  /* a listing: no rule under the heading, and only the last column wraps */
    GArray *columns; /* struct pmb_table_column */
    gboolean align_decimals; /* each column holds one quantity, so its decimal points can line up */
    guint label_columns; /* the first columns, which identify a line; repeated if the table is split
                          */
    guint key_column;    /* if the table has to be split, the columns from this one on come first */
    GPtrArray *lines;    /* struct pmb_table_line */
    GPtrArray *items;    /* of a list */
    GPtrArray *footnotes;
    GArray *charts; /* struct pmb_chart_image */
};

struct pmb_view {
    const struct pmb_report_format *format;
    char *title;
    const char *hint; /* for the top of an HTML view; may be NULL */
    GPtrArray *blocks;
    GHashTable *explained; /* see pmb_view_first_says */
};
typedef struct pmb_view PmbView;

struct pmb_view *pmb_view_new(const struct pmb_report_format *format, const char *title);
void pmb_view_free(struct pmb_view *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PmbView, pmb_view_free)

/* Whether the view has yet to give this explanation, which holds for all its tables. From now on it
 * has given it. */
gboolean pmb_view_first_says(struct pmb_view *view, const char *explanation);
/* Gives such an explanation as a footnote, unless an earlier block has. */
G_GNUC_PRINTF(2, 3) void pmb_block_explain(struct pmb_block *block, const char *format, ...);

/* These copy and clean their texts, any of which may be NULL. */
struct pmb_block *pmb_view_add_block(struct pmb_view *view, const char *title, const char *text);
void pmb_block_add_column(struct pmb_block *block, const char *group, const char *name,
                          gboolean is_text);
/* A line of empty cells, one per column: add the columns first. */
struct pmb_table_line *pmb_block_add_line(struct pmb_block *block);
void pmb_cell_set(struct pmb_cell *cell, const char *text);
/* As pmb_cell_set, and frees `text`. */
void pmb_cell_take(struct pmb_cell *cell, char *text);
G_GNUC_PRINTF(3, 4)
void pmb_cell_add_detail(struct pmb_cell *cell, const char *name, const char *format, ...);
/* Appends to a block's `items` or `footnotes`. */
G_GNUC_PRINTF(2, 3) void pmb_text_list_add(GPtrArray *texts, const char *format, ...);

const struct pmb_table_column *pmb_block_column(const struct pmb_block *block, guint index);
/* The index after the last column of the group that starts at `first`. */
guint pmb_block_group_end(const struct pmb_block *block, guint first);
gboolean pmb_block_has_groups(const struct pmb_block *block);
