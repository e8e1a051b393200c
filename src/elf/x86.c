/* Splits x86-64 code into instructions and finds the fields that hold addresses. That takes only
 * the encoding's skeleton (Intel SDM volume 2, chapter 2 and appendix A), not what instructions do,
 * so any VEX, EVEX or XOP instruction is covered without being listed. */
#include "elf/code.h"

#include "elf/relocations.h"
#include "elf/sorted.h"

#define LONGEST 15

/* What follows each opcode:
 *   .  nothing            m  ModRM                 x  not valid, or handled apart
 *   b  8-bit immediate    B  ModRM and the same    j  8-bit jump distance
 *   z  16- or 32-bit one  Z  ModRM and the same    J  32-bit jump distance
 *   v  16 to 64 bits      w  16 bits               e  24 bits
 *   o  an absolute address                         g  ModRM, and an immediate for TEST
 *   p  it is a prefix */
static const char one_byte[] = "mmmmbzxxmmmmbzxx"
                               "mmmmbzxxmmmmbzxx"
                               "mmmmbzpxmmmmbzpx"
                               "mmmmbzpxmmmmbzpx"
                               "pppppppppppppppp"
                               "................"
                               "xxxmppppzZbB...."
                               "jjjjjjjjjjjjjjjj"
                               "BZxBmmmmmmmmmmmm"
                               "..........x....."
                               "oooo....bz......"
                               "bbbbbbbbvvvvvvvv"
                               "BBw.xxBZe.w..bx."
                               "mmmmxxx.mmmmmmmm"
                               "jjjjbbbbJJxj...."
                               "p.pp..gg......mm";

static const char two_byte[] = "mmmmx.....x.xm.B"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmxxxxmmmmmmmm"
                               "......x.xxxxxxxx"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "BBBBmmm.mmmmmmmm"
                               "JJJJJJJJJJJJJJJJ"
                               "mmmmmmmmmmmmmmmm"
                               "...mBmmm...mBmmm"
                               "mmmmmmmmmmBmmmmm"
                               "mmBmBBBm........"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm"
                               "mmmmmmmmmmmmmmmm";

enum map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
    MAP_XOP_8 = 8,
    MAP_XOP_A = 10
};

struct field {
    unsigned at, size;
};

struct x86_encoding {
    const uint8_t *bytes; /* readable well past the longest instruction */
    unsigned length;
    bool operand16, address32, wide, repeat, thread, extended_base, vector;
    unsigned vector_size;
    unsigned selector; /* the prefix that chooses among SSE forms: none, 66, F3 or F2 as 0 to 3 */
    unsigned map, opcode, modrm;
    char operands;
    bool rip_relative;
    struct field displacement, immediate;
};

static void read_prefixes(struct x86_encoding *e)
{
    for (; e->length < LONGEST && one_byte[e->bytes[e->length]] == 'p'; e->length++) {
        uint8_t prefix = e->bytes[e->length];
        e->operand16 |= prefix == 0x66;
        e->address32 |= prefix == 0x67;
        e->repeat |= prefix == 0xf3;
        e->selector = prefix == 0xf2 ? 3 : prefix == 0xf3 ? 2 : MAX(e->selector, prefix == 0x66);
        e->thread |= prefix == 0x64;
        e->wide = (prefix & 0xf8) == 0x48;
        e->extended_base = (prefix & 0xf1) == 0x41;
    }
}

static void read_opcode(struct x86_encoding *e)
{
    const uint8_t *p = e->bytes + e->length;
    unsigned escape = 0;
    e->vector = true;
    if (p[0] == 0xc5) {
        escape = 2;
        e->map = MAP_0F;
        e->vector_size = 16U << (p[1] >> 2 & 1);
        e->selector = p[1] & 3;
    } else if (p[0] == 0xc4 || (p[0] == 0x8f && (p[1] & 0x1f) >= MAP_XOP_8)) {
        escape = 3;
        e->map = p[1] & 0x1f;
        e->vector_size = 16U << (p[2] >> 2 & 1);
        e->selector = p[2] & 3;
    } else if (p[0] == 0x62) {
        escape = 4;
        e->map = p[1] & 7;
        e->vector_size = 16U << (p[3] >> 5 & 3);
        e->selector = p[2] & 3;
    } else {
        e->vector = false;
        e->vector_size = 16;
        if (p[0] == 0x0f)
            e->map = p[1] == 0x38 ? MAP_0F38 : p[1] == 0x3a ? MAP_0F3A : MAP_0F;
        escape = MIN(e->map, 2);
    }
    e->opcode = p[escape];
    e->length += escape + 1;
}

static char operands(const struct x86_encoding *e)
{
    switch (e->map) {
    case MAP_ONE_BYTE:
        return (char)(e->vector ? 'x' : one_byte[e->opcode]);
    case MAP_0F:
        return (char)(!e->vector || strchr("B.", two_byte[e->opcode]) ? two_byte[e->opcode] : 'm');
    case MAP_0F3A:
    case MAP_XOP_8:
        return 'B';
    case MAP_XOP_A:
        return 'Z';
    default:
        return 'm';
    }
}

static void read_modrm(struct x86_encoding *e)
{
    e->modrm = e->bytes[e->length++];
    unsigned mod = e->modrm >> 6;
    unsigned base = e->modrm & 7;
    if (mod == 3)
        return;
    e->rip_relative = mod == 0 && base == 5;
    if (base == 4)
        base = e->bytes[e->length++] & 7;
    unsigned size = mod == 1 ? 1 : mod == 2 || base == 5 ? 4 : 0;
    e->displacement = (struct field){e->length, size};
    e->length += size;
}

static unsigned immediate_size(const struct x86_encoding *e)
{
    unsigned usual = e->operand16 && !e->wide ? 2 : 4;
    switch (e->operands) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'J':
        return 4;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return e->wide ? 8 : usual;
    case 'o':
        return e->address32 ? 4 : 8;
    case 'g':
        return (e->modrm >> 3 & 7) > 1 ? 0 : e->opcode == 0xf6 ? 1 : usual;
    default:
        return 0;
    }
}

static bool parse(struct x86_encoding *e)
{
    read_prefixes(e);
    read_opcode(e);
    e->operands = operands(e);
    if (e->operands == 'm' || e->operands == 'B' || e->operands == 'Z' || e->operands == 'g')
        read_modrm(e);
    e->immediate = (struct field){e->length, immediate_size(e)};
    e->length += e->immediate.size;
    return e->operands != 'x' && e->operands != 'p' && e->length <= LONGEST;
}

static bool is(const struct x86_encoding *e, enum map map, unsigned opcode)
{
    return !e->vector && e->map == map && e->opcode == opcode;
}

static enum pmb_flow flow(const struct x86_encoding *e)
{
    if (is(e, MAP_ONE_BYTE, 0xe9) || is(e, MAP_ONE_BYTE, 0xeb))
        return PMB_FLOW_JUMP;
    if ((e->operands == 'j' || e->operands == 'J') && !is(e, MAP_ONE_BYTE, 0xe8))
        return PMB_FLOW_BRANCH;
    if (is(e, MAP_ONE_BYTE, 0xff) && (e->modrm >> 3 & 7) == 4)
        return PMB_FLOW_TABLE;
    if (is(e, MAP_ONE_BYTE, 0xc3) || is(e, MAP_ONE_BYTE, 0xc2) || is(e, MAP_0F, 0x0b))
        return PMB_FLOW_STOP;
    return PMB_FLOW_NEXT;
}

/* MOVUPS, MOVAPS, MOVDQU and their kin, but not MOVSS, MOVSD or MMX's MOVQ. */
static bool loads_whole_vector(const struct x86_encoding *e)
{
    return e->map == MAP_0F && (e->opcode == 0x28 || (e->opcode == 0x10 && e->selector < 2) ||
                                (e->opcode == 0x6f && e->selector > 0));
}

/* Moves a field out of the instruction's form and into a reference. */
static void take_field(const struct x86_encoding *e, struct field field, enum pmb_use use,
                       GArray *relocations, struct pmb_instruction *out,
                       struct pmb_reference *reference)
{
    uint64_t value = (uint64_t)pmb_little_endian(e->bytes + field.at, field.size);
    const struct pmb_relocation *relocation =
        relocations ? pmb_exactly_at(relocations, out->address + field.at) : NULL;
    if (relocation) {
        value =
            relocation->value + (pmb_relocation_is_relative(relocation) ? e->length - field.at : 0);
        reference->import = relocation->import;
        use = use == PMB_USE_NUMBER ? PMB_USE_ADDRESS : use;
    } else if (use != PMB_USE_NUMBER) {
        value += out->address + e->length;
    }
    reference->address = value;
    reference->use = use;
    reference->width = (uint8_t)e->vector_size;
    reference->exact = loads_whole_vector(e);
    memset(out->form + field.at, 0, field.size);
}

/* The assembler picks the short or the long form of a jump by the distance alone. */
static void shorten_jump(const struct x86_encoding *e, struct pmb_instruction *out)
{
    if (is(e, MAP_ONE_BYTE, 0xe9)) {
        out->form[e->immediate.at - 1] = 0xeb;
    } else if (e->map == MAP_0F) {
        out->form[e->immediate.at - 2] = (uint8_t)(0x70 | (e->opcode & 0xf));
        out->form[e->immediate.at - 1] = 0;
    }
}

/* Addresses are moved, pushed, added, subtracted and compared, but not masked or multiplied. */
static bool may_hold_address(const struct x86_encoding *e)
{
    unsigned operation = (e->opcode == 0x81 ? e->modrm : e->opcode) >> 3 & 7;
    if (e->opcode < 0x40 || e->opcode == 0x81)
        return operation == 0 || operation == 5 || operation == 7;
    return e->operands == 'v' || e->operands == 'o' || e->opcode == 0xc7 || e->opcode == 0x68;
}

static void describe(const struct x86_encoding *e, GArray *relocations, struct pmb_instruction *out)
{
    out->length = (uint8_t)e->length;
    memcpy(out->form, e->bytes, e->length);
    out->flow = flow(e);
    out->reads_thread_pointer = e->thread;
    out->nop =
        is(e, MAP_0F, 0x1f) || (is(e, MAP_ONE_BYTE, 0x90) && !e->repeat && !e->extended_base);
    if (e->operands == 'j' || e->operands == 'J') {
        take_field(e, e->immediate, PMB_USE_CONTROL, relocations, out, &out->references[0]);
        shorten_jump(e, out);
        return;
    }
    if (e->displacement.size == 4) {
        enum pmb_use use = is(e, MAP_ONE_BYTE, 0x8d) ? PMB_USE_ADDRESS : PMB_USE_ACCESS;
        take_field(e, e->displacement, e->rip_relative ? use : PMB_USE_NUMBER, relocations, out,
                   &out->references[0]);
    }
    if (e->immediate.size >= 4 && may_hold_address(e))
        take_field(e, e->immediate, PMB_USE_NUMBER, relocations, out, &out->references[1]);
}

void pmb_x86_decode(const uint8_t *bytes, uint64_t size, uint64_t address, GArray *relocations,
                    GArray *code)
{
    uint8_t tail[3 * LONGEST];
    for (uint64_t at = 0; at < size;) {
        struct x86_encoding encoding = {.bytes = bytes + at};
        if (size - at < sizeof tail) {
            memset(tail, 0, sizeof tail);
            encoding.bytes = memcpy(tail, bytes + at, size - at);
        }
        struct pmb_instruction instruction = {address + at, .form = {bytes[at]}, .length = 1};
        if (parse(&encoding) && encoding.length <= size - at)
            describe(&encoding, relocations, &instruction);
        g_array_append_val(code, instruction);
        at += instruction.length;
    }
}
