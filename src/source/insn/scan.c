/* Splits assembly into instructions and operands, and finds its registers and labels. */
#include "source/insn/scan.h"

#include "util/regex.h"

#define FIRST_LABEL 72000 /* with a digit above 1, so that 72000b is no binary number */
#define REPEAT_LIMIT 1000000
#define BLANKS " \t\v\f"

struct mention {
    size_t start, length;
    int resource, form;
    int label; /* where it is no register */
    char direction;
};

struct label {
    size_t start, length;
};

struct scanner {
    struct pmb_scan *scan;
    char *code; /* the text in lower case, with its comments and strings blanked */
    GArray *labels;
    const struct pmb_scan *earlier;
    gboolean intel; /* declared */
    /* Of the instruction under way: */
    gboolean percent, vectors, evex;
    unsigned type;
};

static gboolean is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.';
}

static const char *word_end(const char *at)
{
    while (is_word(*at))
        at++;
    return at;
}

static gboolean is_one_of(const char *word, const char *pattern)
{
    return g_regex_match_simple(pattern, word, PMB_REGEX_BYTES | G_REGEX_ANCHORED, 0);
}

/* Also ends each statement with a zero. */
static char *blank_comments(const char *text, gboolean x86)
{
    char *code = g_ascii_strdown(text, -1);
    gboolean fresh = TRUE;
    for (char *at = code; *at;) {
        size_t length = 0;
        if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            length = end ? (size_t)(end + 2 - at) : strlen(at);
        } else if ((at[0] == '/' && at[1] == '/') || (*at == '#' && (x86 || fresh))) {
            length = strcspn(at, "\r\n");
        } else if (*at == '"') {
            length = 1 + strcspn(at + 1, "\"\r\n");
            length += at[length] == '"';
        } else if (*at == '\'' && at[1] && at[2] == '\'') {
            length = 3;
        } else if ((guchar)*at >= 0x80) {
            length = 1;
        }
        memset(at, ' ', length);
        at += length;
        if (length)
            continue;
        fresh = strchr(";\r\n", *at) || (fresh && strchr(BLANKS, *at));
        if (strchr(";\r\n", *at))
            *at = '\0';
        at++;
    }
    return code;
}

/* Returns what follows the labels that start a statement. Adds the named ones to any `labels`. */
static const char *skip_labels(const char *code, const char *at, GArray *labels)
{
    for (;;) {
        at += strspn(at, BLANKS);
        const char *end = word_end(at), *colon = end + strspn(end, BLANKS);
        if (end == at || *colon != ':')
            return at;
        struct label label = {(size_t)(at - code), (size_t)(end - at)};
        if (labels && !g_ascii_isdigit(*at))
            g_array_append_val(labels, label);
        at = colon + 1;
    }
}

static gboolean mention_label(struct scanner *scanner, size_t start, size_t length)
{
    const char *text = scanner->scan->text;
    const struct pmb_scan *earlier = scanner->earlier;
    guint taken = earlier ? earlier->mentions->len : 0;
    for (guint i = 0; i < scanner->labels->len; i++) {
        const struct label *label = &g_array_index(scanner->labels, struct label, i);
        if (label->length != length || memcmp(text + label->start, text + start, length) != 0)
            continue;
        struct mention mention = {start, length, PMB_NO_REGISTER,
                                  .label = FIRST_LABEL + (int)(taken + i)};
        if (start != label->start)
            mention.direction = start < label->start ? 'f' : 'b';
        g_array_append_val(scanner->scan->mentions, mention);
        return TRUE;
    }
    for (guint i = 0; i < taken; i++) {
        const struct mention *old = &g_array_index(earlier->mentions, struct mention, i);
        if (!old->label || old->length != length ||
            memcmp(earlier->text + old->start, text + start, length) != 0)
            continue;
        struct mention mention = {start, length, PMB_NO_REGISTER, .label = old->label,
                                  .direction = 'b'};
        g_array_append_val(scanner->scan->mentions, mention);
        return TRUE;
    }
    return FALSE;
}

static unsigned float_type(char letter)
{
    return letter == 'h'   ? PMB_TRAIT_HALF
           : letter == 's' ? PMB_TRAIT_SINGLE
           : letter == 'd' ? PMB_TRAIT_DOUBLE
                           : 0;
}

/* Records the word if it is a register or a label, and returns the register. */
static int mention_word(struct scanner *scanner, const char *word, const char *end, int *form)
{
    struct pmb_scan *scan = scanner->scan;
    struct mention mention = {(size_t)(word - scanner->code), (size_t)(end - word), .form = 0};
    gboolean percent = mention.start && word[-1] == '%';
    if (!percent && mention_label(scanner, mention.start, mention.length))
        return PMB_NO_REGISTER;
    const char *dot = scan->isa->x86 ? NULL : memchr(word, '.', mention.length);
    if (dot)
        mention.length = (size_t)(dot - word);
    int resource = mention.resource = pmb_isa_find(scan->isa, word, mention.length, form);
    scanner->percent |= percent;
    if (resource < 0)
        return resource;
    mention.form = *form;
    g_array_append_val(scan->mentions, mention);
    scan->named |= PMB_ONLY(resource);

    if (resource >= PMB_VECTOR && resource < PMB_MASK) {
        scan->vector_form = MAX(scan->vector_form, *form);
        scanner->vectors = TRUE;
        scanner->evex |= *form == PMB_X86_ZMM || resource >= PMB_VECTOR + 16;
        if (!scan->isa->x86)
            scanner->type = float_type(dot ? end[-1] : *word);
    } else if (scan->isa->x86 && resource < PMB_VECTOR && *form == PMB_X86_HIGH_BYTE) {
        scan->avoided |= PMB_RANGE(4, 16); /* they have no high byte, or need a REX prefix */
    }
    return resource;
}

/* The sum of an address's numbers and their products, without the terms that have a register. */
static int64_t displacement(const char *at, const char *end)
{
    double sum = 0, term = 0, sign = 1;
    gboolean started = FALSE;
    for (; at < end && *at != '{' && !(*at == '(' && strchr("%,", at[1 + strspn(at + 1, BLANKS)]));
         at++) {
        if (is_word(*at)) {
            double factor = g_ascii_isdigit(*at) ? (double)g_ascii_strtoull(at, NULL, 0) : 0;
            term = started ? term * factor : factor;
            at = word_end(at) - 1;
            started = at[1 + strspn(at + 1, BLANKS)] == '*';
            sum += started ? 0 : sign * MIN(term, 1e12);
            term = MIN(term, 1e12);
            sign = started ? sign : 1;
        } else if (*at == '-') {
            sign = -sign;
        }
    }
    return (int64_t)CLAMP(sum, INT32_MIN, INT32_MAX);
}

static void add_address_register(struct pmb_operand *operand, int resource, gboolean indexes)
{
    if (!indexes && operand->base < 0 && resource < PMB_VECTOR)
        operand->base = resource;
    else
        operand->index = resource;
}

/* {v0.4s, v1.4s} or {v0.4s-v3.4s} */
static void add_to_list(struct pmb_scan *scan, struct pmb_operand *operand, int last, int resource)
{
    if (last < PMB_VECTOR || resource <= last || resource >= PMB_MASK)
        return;
    operand->registers |= PMB_RANGE(last, resource);
    scan->named |= PMB_RANGE(last, resource);
    scan->tied |= PMB_RANGE(last, resource);
}

static gboolean is_memory(const char *start, const char *end, gboolean x86)
{
    g_autofree char *text = g_strndup(start, (size_t)(end - start));
    return x86 ? is_one_of(text, ".*(?:[[:]|\\(\\s*[%,])") : text[strspn(text, BLANKS)] == '[';
}

static char kind_of(pmb_resources registers)
{
    int first = pmb_resources_next(registers, 0);
    if (first < PMB_VECTOR)
        return first < 0 ? 'i' : 'g';
    return first == PMB_X87 ? 's' : first >= PMB_MASK && first < PMB_MMX ? 'k' : 'v';
}

static struct pmb_operand read_operand(struct scanner *scanner, const char *start, const char *end)
{
    gboolean x86 = scanner->scan->isa->x86, memory = is_memory(start, end, x86);
    gboolean braced = FALSE, after_comma = FALSE, zeroes = FALSE;
    struct pmb_operand operand = {.base = PMB_NO_REGISTER, .index = PMB_NO_REGISTER};
    int last = PMB_NO_REGISTER, form;
    char before = '\0';

    for (const char *at = start; at < end; at++) {
        if (!is_word(*at)) {
            braced = *at == '{' || (braced && *at != '}');
            after_comma |= *at == ',';
            operand.writes_back |= *at == '!';
            operand.merges |= !x86 && !memory && *at == '[';
            if (!strchr(BLANKS "%", *at))
                before = *at;
            continue;
        }
        const char *word = at, *next = word_end(at);
        int resource = mention_word(scanner, word, next, &form);
        at = next - 1;
        zeroes |= braced && *word == 'z' && word == at;
        operand.merges |= before == '/' && *word == 'm';
        if (resource < 0)
            continue;
        if (x86 && braced) {
            operand.mask |= PMB_ONLY(resource);
        } else if (memory) {
            gboolean scaled = before == '*' || next[strspn(next, BLANKS)] == '*';
            add_address_register(&operand, resource, after_comma || scaled);
        } else {
            operand.registers |= PMB_ONLY(resource);
            operand.merges |= x86 && resource < PMB_VECTOR && form >= PMB_X86_WORD;
            add_to_list(scanner->scan, &operand, last, resource);
            last = resource;
        }
    }
    operand.kind = (char)(memory ? 'm' : kind_of(operand.registers));
    operand.merges |= operand.mask && !zeroes && operand.kind == 'v';
    if (memory && (x86 || operand.index < 0))
        operand.displacement = displacement(start, end);
    return operand;
}

static const char *operand_end(const char *at)
{
    for (int depth = 0; *at && (*at != ',' || depth > 0); at++)
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
    return at;
}

/* Puts the operands in Intel's order, and moves what one of them says about another. */
static void arrange(const struct scanner *scanner, struct pmb_instruction *instruction)
{
    struct pmb_operand *operands = instruction->operands;
    size_t count = instruction->count;
    gboolean x86 = scanner->scan->isa->x86;
    for (size_t i = 0; x86 && scanner->percent && !scanner->intel && i < count / 2; i++) {
        struct pmb_operand first = operands[i];
        operands[i] = operands[count - 1 - i];
        operands[count - 1 - i] = first;
    }
    for (size_t i = 0; !x86 && i < count; i++) {
        operands[i].writes_back |= operands[i].kind == 'm' && i + 1 < count;
        operands[0].merges |= operands[i].kind == 'k' && operands[i].merges;
    }
}

static void read_instruction(struct scanner *scanner, const char *mnemonic, const char *at)
{
    struct pmb_scan *scan = scanner->scan;
    struct pmb_instruction instruction = {0};
    char kinds[PMB_OPERAND_LIMIT + 1] = "";
    scanner->percent = scanner->vectors = scanner->evex = FALSE;
    scanner->type = 0;
    while (at[strspn(at, BLANKS)] && instruction.count < PMB_OPERAND_LIMIT) {
        const char *end = operand_end(at);
        instruction.operands[instruction.count++] = read_operand(scanner, at, end);
        at = end + (*end == ',');
    }
    arrange(scanner, &instruction);
    for (size_t i = 0; i < instruction.count; i++)
        kinds[i] = instruction.operands[i].kind;
    instruction.semantics = pmb_isa_look_up(scan->isa, mnemonic, kinds);

    if (scan->isa->x86) {
        scan->vex |= *mnemonic == 'v';
        if (scanner->vectors && !scanner->evex)
            scan->avoided |= PMB_RANGE(PMB_VECTOR + 16, PMB_MASK);
        /* As a base, rbp and r13 need a displacement, and an lea of three parts is slower. */
        if (g_str_has_prefix(mnemonic, "lea"))
            scan->avoided |= PMB_ONLY(5) | PMB_ONLY(13);
    } else if (*mnemonic == 'f') {
        instruction.semantics.traits |= scanner->type;
    } else if (g_str_equal(mnemonic, "dc") && instruction.count == 2) {
        instruction.semantics.pointers = instruction.operands[1].registers & PMB_GENERALS;
    }
    g_array_append_val(scan->instructions, instruction);
    scan->length++;
}

static void read_directive(struct scanner *scanner, const char *name, const char *at)
{
    struct pmb_scan *scan = scanner->scan;
    if (g_str_has_suffix(name, "_syntax")) {
        scanner->intel = name[1] == 'i';
    } else if (!is_one_of(name, "\\.(?:(?:p2|b)?align|arch\\w*|cpu|set|equ|cfi_\\w+)$")) {
        guint64 repeats = g_str_equal(name, ".rept") ? g_ascii_strtoull(at, NULL, 0) : 1;
        scan->length += MIN(repeats, REPEAT_LIMIT);
        scan->directive = scan->directive ? scan->directive : g_strdup(name);
    }
    for (int form; *at; at++) {
        if (is_word(*at)) {
            mention_word(scanner, at, word_end(at), &form);
            at = word_end(at) - 1;
        }
    }
}

static void read_statement(struct scanner *scanner, const char *start)
{
    const char *at = skip_labels(scanner->code, start, NULL);
    for (const char *label = start; label < at; label = word_end(label) + 1)
        if (is_word(*label))
            mention_label(scanner, (size_t)(label - scanner->code),
                          (size_t)(word_end(label) - label));

    while (*(at += strspn(at, BLANKS "{}"))) {
        const char *end = word_end(at);
        g_autofree char *name = g_strndup(at, (size_t)(end - at));
        gboolean prefix =
            scanner->scan->isa->x86 &&
            (*end == '}' || is_one_of(name, "(?:lock|rep\\w*|notrack|bnd|data16|addr32|rex[\\w.]*|"
                                            "xacquire|xrelease|[c-gs]s)$"));
        if (*name == '.')
            read_directive(scanner, name, end);
        else if (!prefix ||
                 (g_str_has_prefix(name, "rep") && !is_one_of(end, "\\s*(?:nop|ret|bs[fr])")))
            read_instruction(scanner, name, prefix ? "" : end);
        if (!prefix)
            break;
        at = end + (end == at);
    }
}

struct pmb_scan *pmb_scan_new(const struct pmb_isa *isa, const char *text,
                              const struct pmb_scan *earlier)
{
    struct pmb_scan *scan = g_new0(struct pmb_scan, 1);
    scan->isa = isa;
    scan->text = g_strdup(text);
    scan->instructions = g_array_new(FALSE, FALSE, sizeof(struct pmb_instruction));
    scan->mentions = g_array_new(FALSE, FALSE, sizeof(struct mention));

    g_autofree char *code = blank_comments(text, isa->x86);
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct label));
    struct scanner scanner = {scan, code, labels, earlier, .intel = FALSE};
    const char *end = code + strlen(text);
    for (const char *at = code; at < end; at += strlen(at) + 1)
        skip_labels(code, at, labels);
    for (const char *at = code; at < end; at += strlen(at) + 1)
        read_statement(&scanner, at);
    return scan;
}

void pmb_scan_free(struct pmb_scan *scan)
{
    g_array_unref(scan->instructions);
    g_array_unref(scan->mentions);
    g_free(scan->directive);
    g_free(scan->text);
    g_free(scan);
}

char *pmb_scan_copy(const struct pmb_scan *scan, const int8_t *map)
{
    GString *copy = g_string_new(NULL);
    size_t done = 0;
    for (guint i = 0; i < scan->mentions->len; i++) {
        const struct mention *mention = &g_array_index(scan->mentions, struct mention, i);
        int resource = mention->resource;
        if (resource >= 0 && (!map || map[resource] == resource))
            continue;
        g_autofree char *name =
            resource >= 0 ? scan->isa->spell(map[resource], mention->form)
                          : g_strdup_printf("%d%.1s", mention->label, &mention->direction);
        g_string_append_len(copy, scan->text + done, (gssize)(mention->start - done));
        g_string_append(copy, name);
        done = mention->start + mention->length;
    }
    g_string_append(copy, scan->text + done);
    return g_string_free(copy, FALSE);
}
