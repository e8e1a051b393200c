/* Draws charts with gnuplot. */
#pragma once

#include "report/chart/chart.h"

enum pmb_picture_type {
    PMB_PICTURE_SVG,
    PMB_PICTURE_PNG,
    PMB_PICTURE_PDF,
    PMB_PICTURE_TEXT,
};

enum pmb_theme {
    PMB_THEME_LIGHT,
    PMB_THEME_DARK,
};

struct pmb_picture {
    enum pmb_picture_type type;
    enum pmb_theme theme;
    struct pmb_chart *const *charts; /* the panels; text takes only one */
    guint count;
    int width;          /* of a panel: columns for text, or else the minimum in pixels */
    const char *footer; /* may be NULL */
};

/* Draws them all in one run of gnuplot. Returns a GBytes for each; on failure NULL, with an error
 * that says what to install or what gnuplot said. */
GPtrArray *pmb_gnuplot_draw(const struct pmb_picture *pictures, guint count, GError **error);
