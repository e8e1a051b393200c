/* Gathers the ledgers of a program's runs, and turns each region into rows. */
#include "region/totals.h"

#include "base/macros.h"
#include "stats/median.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *const unit_names[] = {"call", "byte", "line", "item"}; /* by enum pmb_work */

static const struct pmb_reason left_open = {
    "unbalanced", "it began more often than it ended; end it on every path, in the same thread"};
static const struct pmb_reason never_began = {
    "unbalanced",
    "it was ended without having begun; check the name, and that one thread does both"};
static const struct pmb_reason never_ran = {"no-calls", "it was given work but never entered"};
static const struct pmb_reason bad_unit = {
    "mixed-units", "its work was given in more than one unit, or in an unknown one"};
static const struct pmb_reason no_split = {
    "no-split", "a region's CPU time cannot be split by mode; ask for cpu-time without :u or :k"};
static const struct pmb_reason ledger_full = {
    "too-many-regions",
    "there was no room to record every region of every thread; use fewer names"};

struct run {
    size_t round, pass;
    struct pmb_sum sum;
};

struct cell {
    const char *name;
    int64_t thread;
    struct run *runs;
    size_t run_count;
};

struct pmb_book {
    const struct pmb_schedule *schedule;
    json_t *places; /* from a thread and a name to the cell's index */
    struct cell *cells;
    size_t cell_count;
    uint32_t trouble;
    int open_errno;
};

void pmb_sum_add(struct pmb_sum *sum, const struct pmb_tally *tally, size_t counter_count)
{
    sum->flags |= tally->flags;
    sum->left_open |= tally->depth > 0;
    if (tally->unit >= PMB_COUNT(unit_names) ||
        (tally->unit && sum->unit && tally->unit != sum->unit))
        sum->flags |= PMB_TALLY_BAD_UNIT;
    else if (tally->unit)
        sum->unit = tally->unit;
    sum->calls += (double)tally->calls;
    sum->work += (double)tally->work;
    for (size_t i = 0; i < PMB_TALLY_COUNTERS + counter_count; i++) {
        sum->totals[i] += (double)tally->figures[i].total;
        sum->overheads[i] += (double)tally->calls * (double)tally->figures[i].empty +
                             (double)tally->inner_marks * (double)tally->figures[i].pair / 2;
    }
}

static double pick(const double *figures, const struct pmb_column *column)
{
    if (!column)
        return figures[PMB_TALLY_TIME];
    switch (column->source) {
    case PMB_SOURCE_COUNTED:
        return figures[PMB_TALLY_COUNTERS + column->slot];
    case PMB_SOURCE_CPU_TIME:
        return figures[PMB_TALLY_CPU_TIME];
    case PMB_SOURCE_RUSAGE:
        return pmb_column_rusage(
            column, &(struct rusage){.ru_minflt = (long)figures[PMB_TALLY_MINOR_FAULTS],
                                     .ru_majflt = (long)figures[PMB_TALLY_MAJOR_FAULTS],
                                     .ru_nvcsw = (long)figures[PMB_TALLY_SWITCHES]});
    default:
        return NAN;
    }
}

double pmb_sum_figure(const struct pmb_sum *sum, const struct pmb_column *column, double *overhead)
{
    *overhead = pick(sum->overheads, column);
    if (column && column->source == PMB_SOURCE_COUNTED && sum->flags & PMB_TALLY_PARTIAL)
        return NAN;
    return pick(sum->totals, column);
}

struct pmb_book *pmb_book_new(const struct pmb_schedule *schedule)
{
    struct pmb_book *book = calloc(1, sizeof *book);
    if (book && (book->places = json_object())) {
        book->schedule = schedule;
        return book;
    }
    free(book);
    return NULL;
}

void pmb_book_free(struct pmb_book *book)
{
    if (!book)
        return;
    for (size_t i = 0; i < book->cell_count; i++) {
        free((void *)book->cells[i].name);
        free(book->cells[i].runs);
    }
    free(book->cells);
    json_decref(book->places);
    free(book);
}

/* An array that has room for one more than its `count` items; it doubles at each power of two. */
static void *with_room(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, size);
}

static struct cell *find_cell(struct pmb_book *book, const char *name, int32_t thread)
{
    struct cell cell = {.thread = thread < 0 ? PMB_NONE : thread};
    if (!pmb_record_set_text(&cell.name, name))
        return NULL;
    char key[PMB_REGION_NAME_SIZE + 16];
    snprintf(key, sizeof key, "%d %s", thread, cell.name);
    const json_t *place = json_object_get(book->places, key);
    struct cell *cells = place ? NULL : with_room(book->cells, book->cell_count, sizeof cell);
    if (cells)
        book->cells = cells;
    if (cells && json_object_set_new_nocheck(book->places, key,
                                             json_integer((json_int_t)book->cell_count)) == 0) {
        cells[book->cell_count] = cell;
        return &cells[book->cell_count++];
    }
    free((void *)cell.name);
    return place ? &book->cells[json_integer_value(place)] : NULL;
}

static struct pmb_sum *find_sum(struct cell *cell, size_t round, size_t pass)
{
    struct run *last = cell->run_count ? &cell->runs[cell->run_count - 1] : NULL;
    if (last && last->round == round && last->pass == pass)
        return &last->sum;
    struct run *runs = with_room(cell->runs, cell->run_count, sizeof *runs);
    if (!runs)
        return NULL;
    cell->runs = runs;
    runs[cell->run_count] = (struct run){.round = round, .pass = pass};
    return &runs[cell->run_count++].sum;
}

bool pmb_book_add(struct pmb_book *book, const struct pmb_ledger *ledger, size_t round, size_t pass)
{
    size_t counters = pass < book->schedule->pass_count ? book->schedule->passes[pass].count : 0;
    book->trouble |= ledger->trouble;
    if (ledger->open_errno)
        book->open_errno = ledger->open_errno;
    for (size_t i = 0, count = pmb_ledger_count(ledger, counters); i < count; i++) {
        const struct pmb_tally *tally = pmb_ledger_tally(ledger, counters, i);
        if (!tally)
            continue;
        const int32_t threads[] = {-1, tally->thread};
        for (size_t j = 0; j < (threads[1] < 0 ? 1U : 2U); j++) {
            struct cell *cell = find_cell(book, tally->name, threads[j]);
            struct pmb_sum *sum = cell ? find_sum(cell, round, pass) : NULL;
            if (!sum)
                return false;
            pmb_sum_add(sum, tally, counters);
        }
    }
    return true;
}

size_t pmb_book_cells(const struct pmb_book *book)
{
    return book->cell_count;
}

const char *pmb_book_name(const struct pmb_book *book, size_t cell)
{
    return book->cells[cell].name;
}

/* What the rows of one cell share. */
struct sheet {
    const struct cell *cell;
    size_t rounds;
    uint32_t unit;
    double divisor;
    const struct pmb_reason *spoiled; /* why no figure of it can be trusted */
    bool stray_ends;
    double *samples, *overheads; /* one of each per round */
};

static double work_of(const struct sheet *sheet, const struct pmb_sum *sum)
{
    return sheet->unit ? sum->work : sum->calls;
}

static void survey(struct sheet *sheet)
{
    const struct cell *cell = sheet->cell;
    bool called = false;
    for (const struct run *run = cell->runs; run < cell->runs + cell->run_count; run++) {
        const struct pmb_sum *sum = &run->sum;
        called |= sum->calls > 0;
        sheet->stray_ends |= (sum->flags & PMB_TALLY_STRAY_END) != 0;
        if (sum->left_open)
            sheet->spoiled = &left_open;
        else if (sum->flags & PMB_TALLY_BAD_UNIT ||
                 (sum->unit && sheet->unit && sum->unit != sheet->unit))
            sheet->spoiled = &bad_unit;
        if (sum->work > 0 && !sheet->unit) {
            sheet->unit = sum->unit;
            sheet->divisor = 0;
        }
        if (sheet->divisor == 0)
            sheet->divisor = work_of(sheet, sum);
    }
    if (!called && !sheet->spoiled)
        sheet->spoiled = sheet->stray_ends ? &never_began : &never_ran;
    if (sheet->divisor == 0)
        sheet->divisor = 1;
}

static void blank_samples(const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->rounds; i++)
        sheet->samples[i] = sheet->overheads[i] = NAN;
}

static bool add_row(const struct sheet *sheet, struct pmb_row row, struct pmb_result *result)
{
    row.key.benchmark = sheet->cell->name;
    row.key.thread = sheet->cell->thread;
    row.samples = (pmb_numbers){sheet->samples, sheet->rounds};
    if (sheet->spoiled && !row.reason.code)
        row.reason = *sheet->spoiled;
    if (row.reason.code)
        blank_samples(sheet);
    double overhead = pmb_median(sheet->overheads, sheet->rounds);
    row.overhead = isnan(overhead) ? 0 : overhead;
    return pmb_result_add_row(result, &row);
}

/* A row has one divisor, so a run that did another amount of work is brought to that amount. */
static bool add_figure(const struct sheet *sheet, struct pmb_row row,
                       const struct pmb_column *column, struct pmb_result *result)
{
    size_t pass = column && column->source == PMB_SOURCE_COUNTED ? column->pass : 0;
    blank_samples(sheet);
    for (size_t i = 0; i < sheet->cell->run_count; i++) {
        const struct run *run = &sheet->cell->runs[i];
        double work = work_of(sheet, &run->sum), overhead;
        if (run->pass != pass || run->round >= sheet->rounds || work == 0)
            continue;
        double scale = sheet->divisor / work;
        sheet->samples[run->round] = pmb_sum_figure(&run->sum, column, &overhead) * scale;
        sheet->overheads[run->round] = overhead * scale;
    }
    row.per = unit_names[sheet->unit];
    row.divisor = sheet->divisor;
    return add_row(sheet, row, result);
}

static bool add_time(const struct sheet *sheet, struct pmb_result *result)
{
    struct pmb_row row = pmb_row_blank();
    row.key.event = "time";
    row.source = "clock";
    row.unit = "ns";
    row.pass = 0;
    return add_figure(sheet, row, NULL, result);
}

static bool add_column(const struct sheet *sheet, const struct pmb_column *column,
                       struct pmb_result *result)
{
    struct pmb_row row = pmb_column_row(column);
    if (column->source == PMB_SOURCE_CPU_TIME) {
        const bool *modes = column->counter.event->modes;
        row.source = "clock";
        row.pass = 0;
        if (modes[PMB_MODE_USER] != modes[PMB_MODE_KERNEL])
            row.reason = no_split;
        else if (row.key.mode == PMB_MODE_KERNEL)
            return true;
        else
            row.key.mode = PMB_MODE_ALL;
    }
    return add_figure(sheet, row, column, result);
}

static bool add_calls(const struct sheet *sheet, struct pmb_result *result)
{
    blank_samples(sheet);
    for (size_t i = 0; i < sheet->cell->run_count; i++) {
        const struct run *run = &sheet->cell->runs[i];
        if (run->pass == 0 && run->round < sheet->rounds)
            sheet->samples[run->round] = run->sum.calls;
    }
    struct pmb_row row = pmb_row_blank();
    row.key.event = "calls";
    row.source = "counted";
    row.unit = "events";
    row.per = "run";
    row.pass = 0;
    row.better = PMB_BETTER_NONE;
    return add_row(sheet, row, result);
}

static bool add_notes(const struct sheet *sheet, struct pmb_result *result)
{
    const char *name = sheet->cell->name;
    if (sheet->cell->thread != PMB_NONE || sheet->spoiled == &ledger_full)
        return true;
    if (sheet->spoiled)
        return pmb_messages_add(&result->failures, sheet->spoiled->code, name,
                                "region '%s' has no figures: %s", name, sheet->spoiled->message);
    return !sheet->stray_ends ||
           pmb_messages_add(&result->notes, never_began.code, name,
                            "region '%s' was also ended where it had not begun, as in a forked "
                            "child; those ends were ignored",
                            name);
}

bool pmb_book_add_rows(const struct pmb_book *book, size_t cell, size_t rounds,
                       struct pmb_result *result)
{
    struct sheet sheet = {.cell = &book->cells[cell], .rounds = rounds};
    sheet.samples = calloc(2 * rounds + 1, sizeof(double));
    if (!sheet.samples)
        return false;
    sheet.overheads = sheet.samples + rounds;
    survey(&sheet);
    if (book->trouble & PMB_LEDGER_FULL)
        sheet.spoiled = &ledger_full;

    bool added = add_time(&sheet, result);
    for (size_t i = 0; added && i < book->schedule->column_count; i++)
        added = add_column(&sheet, &book->schedule->columns[i], result);
    added = added && add_calls(&sheet, result) && add_notes(&sheet, result);
    free(sheet.samples);
    return added;
}

bool pmb_book_describe(const struct pmb_book *book, struct pmb_result *result)
{
    bool added = true;
    if (book->trouble & PMB_LEDGER_FULL)
        added &=
            pmb_messages_add(&result->failures, ledger_full.code, NULL, "%s", ledger_full.message);
    if (book->trouble & PMB_LEDGER_BAD_NAME)
        added &= pmb_messages_add(&result->failures, "bad-region-name", NULL,
                                  "a region was left out: its name must be 1 to %d bytes long",
                                  PMB_REGION_NAME_SIZE - 1);
    if (book->open_errno)
        added &= pmb_messages_add(&result->notes, "not-counted", NULL,
                                  "a thread could not open its counters (%s), so the regions that "
                                  "it ran have no counts; each counter takes a file descriptor",
                                  strerror(book->open_errno));
    return added;
}
