/* Follows the pages that ADRP makes through a function, to the instructions that complete them. */
#include "elf/aarch64.h"

#define LOW_16 0x001fffe0U
#define LAST_ARGUMENT 7
#define LAST_CALLER_SAVED 18
#define LONGEST_WALK 20000 /* places that one page is followed to */

/* Whether an instruction leaves something else in general register `reg`. */
static bool overwrites(uint32_t word, unsigned reg)
{
    bool first = (word & 31) == reg;
    if (is_call(word))
        return reg <= LAST_CALLER_SAVED || reg == 30;
    if ((word & 0x1c000000) == 0x10000000) /* data processing, immediate */
        return first;
    if ((word & 0x0e000000) == 0x0a000000) /* data processing, register; not CCMP */
        return first && (word & 0x1fe00000) != 0x1a400000;
    if ((word & 0x3e000000) == 0x28000000) /* a pair */
        return (word >> 22 & 1) && (first || (word >> 10 & 31) == reg);
    if ((word & 0x0e000000) == 0x08000000) /* another load or store of a general register */
        return first && ((word & 0x00c00000) || (word & 0x3b000000) == 0x18000000);
    if ((word & 0x5f20fc00) == 0x1e200000) /* from floating point; not SCVTF, UCVTF or FMOV to it */
        return first && (word >> 17 & 3) != 1 && (word >> 16 & 7) != 7;
    return first && ((word & 0xfff00000) == 0xd5300000 || /* MRS */
                     (word & 0xbfe0ec00) == 0x0e002c00);  /* UMOV, SMOV */
}

/* The upper bits of an address, or of a number that may be a thread-local variable's offset. */
struct page {
    uint64_t bits;
    bool number;
    bool anchor; /* it is whole already, and the base of further offsets */
};

/* What a load or store adds to its base register. */
struct offset {
    uint32_t field; /* 0 if the instruction is none that this knows */
    uint64_t value;
    unsigned width, count; /* of the registers that it moves */
};

/* Only the first form can hold the low bits of a page. */
static struct offset access_offset(uint32_t word, bool anchored)
{
    unsigned width = (word & 0x04800000) == 0x04800000 ? 16 : 1U << (word >> 30);
    if (is_offset_access(word))
        return (struct offset){LOW_12, (uint64_t)((word & LOW_12) >> 10) * width, width, 1};
    if (anchored && (word & 0x3b200c00) == 0x38000000) /* LDUR, STUR */
        return (struct offset){0x001ff000, sign_extend(word >> 12 & 0x1ff, 9), width, 1};
    width = 4U << (word >> 26 & 1 ? word >> 30 : word >> 31);
    if (anchored && (word & 0x3b800000) == 0x29000000) /* LDP, STP */
        return (struct offset){0x003f8000, sign_extend(word >> 15 & 0x7f, 7) * width, width, 2};
    return (struct offset){0};
}

/* Returns whether the instruction is one that completes a page in `reg`. After an index has been
 * added, an access tells only which array it is. */
static bool add_low_bits(struct pmb_instruction *instruction, unsigned reg, struct page page,
                         bool indexed)
{
    uint32_t word = word_of(instruction);
    bool based = (word >> 5 & 31) == reg;
    struct offset offset = access_offset(word, page.anchor);
    enum pmb_use use = PMB_USE_ADDRESS;
    if (page.number && !page.anchor && (word & 0xffe0001f) == (0xf2800000 | reg)) /* MOVK */
        offset = (struct offset){LOW_16, (word & LOW_16) >> 5, .count = 1};
    else if (based && is_add(word))
        offset = (struct offset){LOW_12, (word & LOW_12) >> 10, .count = 1};
    else if (!based || !offset.field || (page.number && !page.anchor))
        return false;
    else if (!indexed)
        use = PMB_USE_ACCESS;
    if (instruction->references[0].use != PMB_USE_NONE)
        return true;
    for (uint64_t i = 0; i < offset.count; i++)
        instruction->references[i] = (struct pmb_reference){
            page.bits + offset.value + i * offset.width, .use = page.number ? PMB_USE_NUMBER : use,
            .width = (uint8_t)offset.width, .exact = true, .indirect = page.anchor};
    set_word(instruction, word & ~offset.field);
    return true;
}

/* Whether it is an ADD of two 64-bit registers, one of which is `reg`, unshifted. */
static bool adds_index(uint32_t word, unsigned reg)
{
    return (word & 0xff000000) == 0x8b000000 &&
           ((word >> 5 & 31) == reg || (word & 0x00fffc00) == reg << 16);
}

static bool is_float_arithmetic(uint32_t word)
{
    return (word & 0xff000000) == 0x1f000000 || /* FMADD and its kin */
           (word & 0xff200c00) == 0x1e200800;   /* FADD, FMUL and theirs */
}

/* Errs towards yes. */
static bool may_read(const struct pmb_instruction *instruction, unsigned reg)
{
    uint32_t word = word_of(instruction);
    if (is_call(word) || instruction->flow == PMB_FLOW_STOP)
        return reg <= LAST_ARGUMENT;
    if (is_adrp(word) || is_float_arithmetic(word) ||
        (word & 0x1f800000) == 0x12800000) /* MOVZ and its kin */
        return false;
    bool has_third = (word & 0x1c000000) != 0x10000000 && !is_offset_access(word);
    return (word >> 5 & 31) == reg ||
           (has_third && ((word >> 16 & 31) == reg || (word >> 10 & 31) == reg)) ||
           ((word & 31) == reg && !overwrites(word, reg));
}

/* Whether instruction `index` is a RET right after floating-point arithmetic into register 0. What
 * is left in x0 is then no result. */
static bool returns_float(GArray *code, guint index)
{
    uint32_t before = index ? word_of(PMB_INSTRUCTION(code, index - 1)) : 0;
    return word_of(PMB_INSTRUCTION(code, index)) == 0xd65f03c0 && is_float_arithmetic(before) &&
           (before & 31) == 0;
}

/* A page on its way through the code: in a register, or spilled to a slot of the stack frame. */
struct carrier {
    guint index;
    unsigned place; /* a register, or SLOT plus the bits that address a slot */
};
#define SLOT 0x80000000U
#define INDEXED 0x40000000U /* with a register: it holds an anchor plus an index */

/* The registers that a 64-bit LDR, STR, LDP or STP moves to or from the frame, and their slots. */
struct transfer {
    unsigned count;
    bool load;
    unsigned registers[2], slots[2];
};

static struct transfer transfer_of(uint32_t word)
{
    unsigned base = word >> 5 & 31;
    struct transfer transfer = {.load = word >> 22 & 1, .registers = {word & 31, word >> 10 & 31}};
    unsigned index = 0;
    if ((word & 0xff800000) == 0xf9000000) {
        transfer.count = 1;
        index = (word & LOW_12) >> 10;
    } else if ((word & 0xff800000) == 0xa9000000) {
        transfer.count = 2;
        index = (unsigned)sign_extend(word >> 15 & 0x7f, 7);
    }
    if (base != 31 && base != 29)
        transfer.count = 0;
    for (unsigned i = 0; i < transfer.count; i++)
        transfer.slots[i] = SLOT | base << 16 | ((index + i) & 0xffff);
    return transfer;
}

struct adrp_walk {
    GArray *code;
    GArray *pending;  /* of struct carrier */
    GHashTable *seen; /* the carriers that were queued */
    GArray *cases;    /* of guint: where a jump table may lead */
    const guint8 *targeted;
    bool guessing;           /* also takes paths that may not exist */
    bool held_back;          /* it came to such a path, and did not take it */
    bool completed, escaped; /* some instruction added an offset to it; some did otherwise */
};

static void queue(struct adrp_walk *walk, guint index, unsigned place)
{
    struct carrier carrier = {index, place};
    if (index < walk->code->len && g_hash_table_size(walk->seen) < LONGEST_WALK &&
        g_hash_table_add(walk->seen, GSIZE_TO_POINTER((gsize)place << 32 | index)))
        g_array_append_val(walk->pending, carrier);
}

/* Queues the copies that an instruction makes of `place`. Returns whether it leaves `place` be. */
static bool carry(struct adrp_walk *walk, guint index, unsigned place)
{
    uint32_t word = word_of(PMB_INSTRUCTION(walk->code, index));
    if ((word & 0xffe0ffe0) == 0xaa0003e0 && (word >> 16 & 31) == place) /* MOV */
        queue(walk, index + 1, word & 31);
    struct transfer transfer = transfer_of(word);
    bool kept = (place & SLOT) || !overwrites(word, place);
    for (unsigned i = 0; i < transfer.count; i++) {
        unsigned from = transfer.load ? transfer.slots[i] : transfer.registers[i];
        unsigned to = transfer.load ? transfer.registers[i] : transfer.slots[i];
        if (from == place)
            queue(walk, index + 1, to);
        kept &= to != place;
    }
    return kept;
}

/* Follows a carrier through straight code, and queues the places that it goes on to. */
static void follow(struct adrp_walk *walk, struct carrier carrier, struct page page)
{
    unsigned place = carrier.place & ~INDEXED;
    unsigned indexed = carrier.place & INDEXED;
    for (guint i = carrier.index; i < walk->code->len; i++) {
        struct pmb_instruction *instruction = PMB_INSTRUCTION(walk->code, i);
        uint32_t word = word_of(instruction);
        if (add_low_bits(instruction, place, page, indexed))
            walk->completed = true;
        else if (page.anchor && adds_index(word, place))
            queue(walk, i + 1, (word & 31) | INDEXED);
        else
            walk->escaped |= may_read(instruction, place) && !returns_float(walk->code, i);
        if (indexed ? overwrites(word, place) : !carry(walk, i, place))
            return;
        /* Code that follows a call and is also jumped to may follow one that never returns. */
        if (is_call(word) && walk->targeted[i + 1] && !walk->guessing) {
            walk->escaped = walk->held_back = true;
            return;
        }
        if (instruction->flow == PMB_FLOW_NEXT)
            continue;
        int target = pmb_code_jump_target(walk->code, i);
        walk->held_back |= instruction->flow == PMB_FLOW_TABLE;
        walk->escaped |= target < 0 && instruction->flow != PMB_FLOW_STOP;
        if (target >= 0)
            queue(walk, (guint)target, carrier.place);
        if (instruction->flow == PMB_FLOW_BRANCH)
            queue(walk, i + 1, carrier.place);
        for (guint k = 0;
             instruction->flow == PMB_FLOW_TABLE && walk->guessing && k < walk->cases->len; k++)
            queue(walk, g_array_index(walk->cases, guint, k), carrier.place);
        return;
    }
}

/* The instructions that neither their predecessor nor a direct jump leads to. */
static GArray *find_cases(GArray *code, const guint8 *targeted)
{
    GArray *cases = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 1; i < code->len; i++) {
        if (PMB_INSTRUCTION(code, i - 1)->flow < PMB_FLOW_JUMP)
            continue;
        while (i + 1 < code->len && PMB_INSTRUCTION(code, i)->nop)
            i++;
        if (!targeted[i])
            g_array_append_val(cases, i);
    }
    return cases;
}

/* Whether an instruction is the first of two steps. A thread-local offset starts with an ADD or a
 * MOVZ of shifted bits. */
static bool starts_page(const struct pmb_instruction *instruction, bool threaded, struct page *page)
{
    uint32_t word = word_of(instruction);
    if (is_adrp(word)) {
        *page = (struct page){(instruction->address / 4096 + adr_distance(word)) * 4096,
                              .number = false};
    } else if (threaded && (word & 0xffc00000) == 0x91400000) {
        *page = (struct page){(uint64_t)(word & LOW_12) << 2, .number = true};
    } else if (threaded && (word & 0xffe00000) == 0xd2a00000) {
        *page = (struct page){(uint64_t)(word & LOW_16) << 11, .number = true};
    } else {
        return false;
    }
    return true;
}

static void spread(struct adrp_walk *walk, guint index, struct page page)
{
    queue(walk, index + 1, word_of(PMB_INSTRUCTION(walk->code, index)) & 31);
    for (guint i = 0; i < walk->pending->len; i++)
        follow(walk, g_array_index(walk->pending, struct carrier, i), page);
    g_array_set_size(walk->pending, 0);
    g_hash_table_remove_all(walk->seen);
}

/* gcc reaches several variables from the address of the first, a "section anchor". An address that
 * is only the base of others is marked, so that it is not compared. */
static void follow_anchors(struct adrp_walk *walk)
{
    for (guint i = 0; i < walk->code->len; i++) {
        struct pmb_instruction *instruction = PMB_INSTRUCTION(walk->code, i);
        struct pmb_reference *reference = &instruction->references[0];
        if (!is_add(word_of(instruction)) || reference->use == PMB_USE_NONE ||
            reference->indirect || reference->import)
            continue;
        walk->completed = walk->escaped = false;
        spread(walk, i, (struct page){reference->address, reference->use == PMB_USE_NUMBER, true});
        if (walk->completed && !walk->escaped)
            reference->only_a_base = true;
    }
}

void pmb_aarch64_join_pages(GArray *code)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct carrier));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autofree guint8 *targeted = pmb_code_jump_targets(code);
    g_autoptr(GArray) cases = find_cases(code, targeted);
    bool threaded = pmb_code_reads_thread_pointer(code);
    /* An instruction keeps the first page that reaches it, so guessed paths are followed last. */
    struct adrp_walk walk = {code, pending, seen, cases, .targeted = targeted};
    for (int pass = 0; pass < 1 + walk.held_back; pass++) {
        walk.guessing = pass > 0;
        struct page page;
        for (guint i = 0; i < code->len; i++)
            if (starts_page(PMB_INSTRUCTION(code, i), threaded, &page))
                spread(&walk, i, page);
    }
    walk.guessing = false;
    follow_anchors(&walk);
    for (guint i = 0; i < code->len; i++) {
        struct pmb_instruction *instruction = PMB_INSTRUCTION(code, i);
        if (is_adrp(word_of(instruction)))
            set_word(instruction, word_of(instruction) & ~ADR_IMMEDIATE);
    }
}
