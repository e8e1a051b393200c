/* Draws a view as one HTML file, which needs no network and runs no script. */
#include "report/views/view.h"

#include <string.h>

/* The shades differ in lightness, and every verdict is a word, so nothing rests on hue alone. */
static const char style[] =
    ":root{color-scheme:light dark;--paper:#fff;--ink:#1f2328;--faint:#59636e;--rule:#d8dee4;"
    "--panel:#f6f8fa;--good:#0550ae;--bad:#b3380a;--warning:#7d5700;--s1:#eaf6e6;--s2:#c9e9c1;"
    "--s3:#9bd598;--s4:#5fb96e;--s5:#1c7a3d;--on5:#fff}\n"
    "@media(prefers-color-scheme:dark){:root{--paper:#0d1117;--ink:#e6edf3;--faint:#9ba5b0;"
    "--rule:#30363d;--panel:#161b22;--good:#79c0ff;--bad:#ffa06b;--warning:#e3b341;--s1:#10241a;"
    "--s2:#133a22;--s3:#17552c;--s4:#1e7438;--s5:#56d374;--on5:#0d1117}}\n"
    "body{margin:0 auto;max-width:72rem;padding:1.5rem 1rem 5rem;background:var(--paper);"
    "color:var(--ink);font:15px/1.5 system-ui,sans-serif;overflow-wrap:break-word;"
    "-webkit-text-size-adjust:100%}\n"
    "header{display:flex;flex-wrap:wrap;justify-content:space-between;gap:0 2rem;"
    "padding-bottom:.6rem;border-bottom:1px solid var(--rule);color:var(--faint)}\n"
    "h1{margin:0;font-size:1rem;font-weight:400}h1 b{color:var(--ink);margin-right:.5em}\n"
    "section,details{margin-top:1.8rem}h2{margin:0;font-size:1.2rem}\n"
    "summary{font-size:1.05rem;font-weight:600;cursor:pointer}\n"
    "p{margin:.1rem 0}h2+p,.muted,.footnote{color:var(--faint)}\n"
    ".footnote{font-size:.85rem}ul{margin:.4rem 0;padding-left:1.2rem;max-width:56rem}"
    "li{margin:.3rem 0}\n"
    ".good{color:var(--good)}.bad{color:var(--bad)}.warning{color:var(--warning)}\n"
    "td.good,td.bad,td.warning{font-weight:600}\n"
    "p.callout{margin-top:1.2rem;padding:.6rem .9rem;border-left:4px solid;"
    "background:var(--panel)}p.callout span{color:var(--ink)}\n"
    ".scroll{overflow-x:auto;margin:.7rem 0 .5rem}\n"
    "table{border-collapse:separate;border-spacing:0;font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.28rem .65rem;text-align:right;white-space:nowrap;"
    "border-bottom:1px solid var(--rule)}\n"
    "tbody th{font-weight:400}thead tr:last-child th{border-bottom:2px solid var(--faint)}\n"
    "thead tr:not(:last-child) th{border-bottom:0;padding-bottom:0}\n"
    "[colspan]{text-align:center}.words{text-align:left}.long{white-space:normal;min-width:13rem}\n"
    ".opens{border-left:1px solid var(--rule)}.parted>*{border-top:1px solid var(--faint)}\n"
    "tr>:first-child{position:sticky;left:0;background:var(--paper);padding-left:0}\n"
    "td small{display:inline-block;min-width:4em;margin-left:.4em;text-align:left;"
    "font-size:.8em;font-weight:400}\n"
    ".s1{background:var(--s1)}.s2{background:var(--s2)}.s3{background:var(--s3)}"
    ".s4{background:var(--s4)}.s5{background:var(--s5);color:var(--on5)}\n"
    "tr.grey>*{background:var(--panel)}\n"
    "td[tabindex]{cursor:help}td:focus,td[tabindex]:hover{outline:2px solid var(--ink);"
    "outline-offset:-2px}\n"
    "td dl{display:none;position:fixed;z-index:1;right:.7rem;bottom:.7rem;margin:0 0 0 .7rem;"
    "max-width:min(36rem,100vw - 3.2rem);padding:.7rem .9rem;grid-template-columns:auto 1fr;"
    "gap:.15rem .9rem;border:1px solid var(--faint);border-radius:6px;background:var(--panel);"
    "color:var(--ink);font-size:.85rem;font-weight:400;text-align:left;white-space:normal;"
    "box-shadow:0 4px 18px #0004}\n"
    "td:focus dl,body:not(:focus-within) td:hover dl{display:grid}\n"
    "dt{color:var(--faint)}dd{margin:0;overflow-wrap:anywhere}\n"
    ".charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,26rem),1fr));"
    "gap:1rem 2rem;margin-top:.7rem}.charts img{width:100%;max-width:40rem}\n"
    "@media(max-width:40rem){body{font-size:14px}th,td{padding:.25rem .45rem}"
    ".minor{display:none}"
    "tbody th.words:first-child{white-space:normal;min-width:6rem;overflow-wrap:anywhere}}\n"
    "@media print{*{print-color-adjust:exact}}\n";

static const char *const tone_classes[] = {
    [PMB_TONE_PLAIN] = "",   [PMB_TONE_MUTED] = " muted",     [PMB_TONE_GOOD] = " good",
    [PMB_TONE_BAD] = " bad", [PMB_TONE_WARNING] = " warning",
};

#define LONG_TEXT 28 /* bytes past which a cell's words may wrap */

/* As fprintf, with every argument escaped. */
G_GNUC_PRINTF(2, 3) static void put(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    fputs(text, stream);
}

static void put_details(FILE *stream, const char *details)
{
    g_auto(GStrv) parts = g_strsplit_set(details, "\t\n", -1);
    fputs("<dl>", stream);
    for (size_t i = 0; parts[i]; i += 2)
        put(stream, "<dt>%s<dd>%s", parts[i], parts[i + 1]);
    fputs("</dl>", stream);
}

/* A phone leaves out the columns before the key column, which the details repeat. */
static char *column_classes(const struct pmb_block *block, guint index)
{
    const struct pmb_table_column *column = pmb_block_column(block, index);
    return g_strconcat(column->is_text ? " words" : "", column->group ? " opens" : "",
                       index >= block->label_columns && index < block->key_column ? " minor" : "",
                       NULL);
}

static void put_cell(FILE *stream, const struct pmb_block *block, guint index,
                     const struct pmb_cell *cell)
{
    const char *text = cell->text ? cell->text : "";
    g_autofree char *column = column_classes(block, index);
    g_autoptr(GString) classes = g_string_new(column);
    g_string_append(classes, tone_classes[cell->tone]);
    if (cell->shade)
        g_string_append_printf(classes, " s%u", cell->shade);
    if (strlen(text) > LONG_TEXT)
        g_string_append(classes, " long");

    fputs(index < block->label_columns ? "<th scope=row" : "<td", stream);
    if (classes->len)
        fprintf(stream, " class=\"%s\"", classes->str + 1);
    if (cell->merged)
        fprintf(stream, " colspan=%u", cell->merged + 1);
    fputs(cell->details ? " tabindex=0>" : ">", stream);
    /* On a phone, a long event name wraps after one of its parts. */
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_autoptr(GString) breakable = g_string_new(escaped);
    if (index == 0)
        g_string_replace(breakable, "_", "_<wbr>", 0);
    fputs(breakable->str, stream);
    if (cell->suffix)
        put(stream, "<small>%s</small>", cell->suffix);
    if (cell->details)
        put_details(stream, cell->details);
}

static void put_heading(FILE *stream, const struct pmb_block *block)
{
    gboolean named = FALSE;
    for (guint i = 0; i < block->columns->len; i++)
        named |= *pmb_block_column(block, i)->name != '\0';
    if (!named)
        return;
    fputs("<thead>", stream);
    if (pmb_block_has_groups(block)) {
        fputs("<tr>", stream);
        for (guint i = 0, end; i < block->columns->len; i = end) {
            const char *group = pmb_block_column(block, i)->group;
            end = pmb_block_group_end(block, i);
            if (group)
                put(stream, "<th class=opens colspan=%u>%s", end - i, group);
            else
                fputs("<td style=border:0>", stream);
        }
    }
    fputs("<tr>", stream);
    for (guint i = 0; i < block->columns->len; i++) {
        const struct pmb_table_column *column = pmb_block_column(block, i);
        g_autofree char *classes = column_classes(block, i);
        put(stream, "<th scope=col class=\"%s\">%s", g_strchug(classes), column->name);
    }
    fputs("</thead>\n", stream);
}

static void put_table(FILE *stream, const struct pmb_block *block)
{
    fputs("<div class=scroll><table>", stream);
    put_heading(stream, block);
    for (guint i = 0; i < block->lines->len; i++) {
        const struct pmb_table_line *line = block->lines->pdata[i];
        gboolean grey = line->cells[0].tone == PMB_TONE_MUTED;
        if (line->separated || grey)
            fprintf(stream, "<tr class=\"%s%s\">", grey ? "grey" : "",
                    line->separated ? " parted" : "");
        else
            fputs("<tr>", stream);
        for (guint k = 0; k < block->columns->len; k += line->cells[k].merged + 1)
            put_cell(stream, block, k, &line->cells[k]);
        fputc('\n', stream);
    }
    fputs("</table></div>\n", stream);
}

static char *data_url(GBytes *svg)
{
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(svg, NULL), g_bytes_get_size(svg));
    return g_strconcat("data:image/svg+xml;base64,", encoded, NULL);
}

/* As images, the charts can neither run scripts nor clash over ids. */
static void put_charts(FILE *stream, const GArray *charts)
{
    fputs("<div class=charts>\n", stream);
    for (guint i = 0; i < charts->len; i++) {
        const struct pmb_chart_image *chart = &g_array_index(charts, struct pmb_chart_image, i);
        g_autofree char *light = data_url(chart->light);
        g_autofree char *dark = data_url(chart->dark);
        put(stream,
            "<picture><source media=\"(prefers-color-scheme:dark)\" srcset=\"%s\">"
            "<img alt=\"%s\" src=\"%s\"></picture>\n",
            dark, chart->title, light);
    }
    fputs("</div>\n", stream);
}

static void put_block(FILE *stream, const struct pmb_block *block)
{
    if (block->tone) {
        put(stream, "<p class=\"callout%s\"><b>%s:</b> <span>%s</span></p>\n",
            tone_classes[block->tone], block->title, block->text ? block->text : "");
        return;
    }
    if (block->folded)
        put(stream, "<details><summary>%s (%u)</summary>\n", block->title, block->lines->len);
    else if (block->title)
        put(stream, "<section><h2>%s</h2>\n", block->title);
    else
        fputs("<section>\n", stream);
    if (block->text)
        put(stream, "<p>%s</p>\n", block->text);
    if (block->lines->len)
        put_table(stream, block);
    for (guint i = 0; i < block->items->len; i++) {
        fputs(i == 0 ? "<ul>" : "", stream);
        put(stream, "<li>%s\n", (char *)block->items->pdata[i]);
        fputs(i + 1 == block->items->len ? "</ul>\n" : "", stream);
    }
    if (block->charts->len)
        put_charts(stream, block->charts);
    for (guint i = 0; i < block->footnotes->len; i++)
        put(stream, "<p class=footnote>%s</p>\n", (char *)block->footnotes->pdata[i]);
    fputs(block->folded ? "</details>\n" : "</section>\n", stream);
}

static void write_view(const struct pmb_view *view, FILE *stream,
                       G_GNUC_UNUSED const struct pmb_report_options *options)
{
    fputs("<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
          "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=Content-Security-Policy "
          "content=\"default-src 'none';style-src 'unsafe-inline';img-src data:\">\n",
          stream);
    put(stream, "<title>%s - pmubench</title>\n", view->title);
    fprintf(stream, "<style>\n%s</style>\n", style);
    put(stream, "<header><h1><b>pmubench</b> %s</h1>", view->title);
    if (view->hint)
        put(stream, "<p class=footnote>%s</p>", view->hint);
    fputs("</header>\n<main>\n", stream);
    for (guint i = 0; i < view->blocks->len; i++)
        put_block(stream, view->blocks->pdata[i]);
    fputs("</main>\n</html>\n", stream);
}

const struct pmb_report_format pmb_html_format = {
    .name = "html", .endings = {"html", "htm"}, .write_view = write_view, .rich = TRUE};
