/* The simulator's pure parts: the cache model, the instruction decoders and --sim-caches. */
#include "source/simulator/decode.h"
#include "source/simulator/shapes.h"
#include "stats/random.h"
#include "test.h"

enum {
    TAGS = 256,
    MODELS = 200,
    STEPS = 2000,
};

/* The reference keeps the time at which each part last saw each tag, or 0 if it does not hold it.
 */
struct reference {
    struct pmb_shape shapes[PMB_MODEL_PARTS];
    int used[PMB_MODEL_PARTS][TAGS];
    int now;
};

static gboolean reference_hits(struct reference *reference, enum pmb_cache_model_part part,
                               unsigned tag)
{
    struct pmb_shape shape = reference->shapes[part];
    int *used = reference->used[part];
    gboolean hit = used[tag] != 0;
    used[tag] = ++reference->now;

    unsigned sets = shape.entries / shape.ways, held = 0, oldest = tag;
    for (unsigned other = tag % sets; other < TAGS; other += sets) {
        held += used[other] != 0;
        if (used[other] && used[other] < used[oldest])
            oldest = other;
    }
    if (held > shape.ways)
        used[oldest] = 0;
    return hit;
}

static unsigned reference_misses(struct reference *reference, enum pmb_cache_model_part part,
                                 unsigned tag)
{
    if (reference_hits(reference, part, tag))
        return 0;
    if (part == PMB_DTLB || part == PMB_ITLB)
        return reference_hits(reference, PMB_STLB, tag) ? 1 : 2;
    if (reference_hits(reference, PMB_L2, tag))
        return 1;
    return reference_hits(reference, PMB_L3, tag) ? 2 : 3;
}

/* Returns how many levels missed, or -1 for a step that was no access. */
static int take_step(struct pmb_cache_model *model, struct reference *reference,
                     struct pmb_random *random, unsigned tag)
{
    static const enum pmb_cache_model_part innermost[] = {PMB_L1D, PMB_L1I, PMB_DTLB, PMB_ITLB};
    uint64_t kind = pmb_random_below(random, 1000);
    if (kind < 2) {
        pmb_cache_model_empty_tlbs(model);
        for (int part = PMB_DTLB; part <= PMB_STLB; part++)
            memset(reference->used[part], 0, sizeof reference->used[part]);
        return -1;
    }
    if (kind < 100) {
        pmb_cache_model_evict(model, tag);
        reference->used[PMB_L1D][tag] = reference->used[PMB_L2][tag] = 0;
        reference->used[PMB_L3][tag] = 0;
        return -1;
    }
    enum pmb_cache_model_part part = innermost[kind % G_N_ELEMENTS(innermost)];
    unsigned misses = pmb_cache_model_access(model, part, tag);
    assert_int_equal(misses, reference_misses(reference, part, tag));
    return (int)misses;
}

TEST(the_model_agrees_with_a_naive_one)
{
    struct pmb_random random = {14};
    unsigned measured_points[4] = {0};
    for (int i = 0; i < MODELS; i++) {
        struct reference reference = {0};
        for (int part = 0; part < PMB_MODEL_PARTS; part++) {
            uint32_t ways = 1 + (uint32_t)pmb_random_below(&random, 8);
            uint32_t sets = 1 + (uint32_t)pmb_random_below(&random, 12);
            reference.shapes[part] = (struct pmb_shape){sets * ways, ways};
        }
        struct pmb_cache_model *model = pmb_cache_model_new(reference.shapes);
        uint64_t tags = 1 + pmb_random_below(&random, TAGS);
        for (int step = 0; step < STEPS; step++) {
            int misses =
                take_step(model, &reference, &random, (unsigned)pmb_random_below(&random, tags));
            if (misses >= 0)
                measured_points[misses]++;
        }
        pmb_cache_model_free(model);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(measured_points); i++)
        assert_true(measured_points[i] > MODELS * STEPS / 100);
}

/* The bytes are GNU as's. */
TEST(x86_instructions_are_classified)
{
#define CASE(name, bytes, flags)                                                                   \
    {                                                                                              \
        name, bytes, sizeof(bytes) - 1, flags                                                      \
    }
    static const struct {
        const char *name, *bytes;
        size_t size;
        unsigned flags;
    } cases[] = {
        CASE("jb", "\x72\xf2", PMB_INSN_BRANCH),
        CASE("jne far away", "\x0f\x85\x00\x10\x00\x00", PMB_INSN_BRANCH),
        CASE("call *%r15", "\x41\xff\xd7", PMB_INSN_BRANCH),
        CASE("notrack jmp *%rax", "\x3e\xff\xe0", PMB_INSN_BRANCH),
        CASE("rep ret", "\xf3\xc3", PMB_INSN_BRANCH | PMB_INSN_RETURN),
        CASE("loop", "\xe2\xfe", PMB_INSN_BRANCH | PMB_INSN_LOOP),
        CASE("incl (%rdi)", "\xff\x07", 0),
        CASE("push (%rdi)", "\xff\x37", 0),
        CASE("rep stosq", "\xf3\x48\xab", PMB_INSN_REP),
        CASE("stosq", "\x48\xab", 0),
        CASE("pause", "\xf3\x90", 0),
        CASE("movnti", "\x0f\xc3\x07", PMB_INSN_STREAMING),
        CASE("movntdq", "\x66\x0f\xe7\x07", PMB_INSN_STREAMING),
        CASE("vmovntps (%rdi)", "\xc5\xfc\x2b\x07", PMB_INSN_STREAMING),
        CASE("vmovntdq (%r8)", "\xc4\xc1\x7d\xe7\x00", PMB_INSN_STREAMING),
        CASE("vpackusdw", "\xc4\xe2\x7d\x2b\x07", 0),
        CASE("prefetcht0", "\x0f\x18\x0f", PMB_INSN_PREFETCH),
        CASE("prefetchw", "\x0f\x0d\x0f", PMB_INSN_PREFETCH),
        CASE("nopl (%rax)", "\x0f\x1f\x00", 0),
        CASE("clflush", "\x0f\xae\x3f", PMB_INSN_FLUSH),
        CASE("clwb", "\x66\x0f\xae\x37", PMB_INSN_FLUSH),
        CASE("xsaveopt", "\x0f\xae\x37", 0),
        CASE("sfence", "\x0f\xae\xf8", 0),
        CASE("vfmadd231sd", "\xc4\xe2\xf9\xb9\x0f", PMB_INSN_READS_8),
        CASE("vfnmsub132ss", "\xc4\xe2\x79\x9f\x0f", PMB_INSN_READS_4),
        CASE("vfmadd231pd", "\xc4\xe2\xf9\xb8\x0f", 0),
        CASE("cvtdq2pd", "\xf3\x0f\xe6\x0f", PMB_INSN_READS_8),
        CASE("cvtpd2dq", "\xf2\x0f\xe6\x0f", 0),
        CASE("vpslld on ymm", "\xc5\xfd\xf2\x0f", PMB_INSN_READS_16),
        CASE("cpuid", "\x0f\xa2", PMB_INSN_CPUID),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (pmb_decode_x86((const uint8_t *)cases[i].bytes, cases[i].size) != cases[i].flags)
            fail_msg("%s", cases[i].name);
}

TEST(aarch64_instructions_are_classified)
{
    static const struct {
        const char *name;
        uint32_t word;
        unsigned flags;
    } cases[] = {
        {"b.lo .", 0x54000003, PMB_INSN_BRANCH},
        {"bl .", 0x94000000, PMB_INSN_BRANCH},
        {"cbz x10, .", 0xb400000a, PMB_INSN_BRANCH},
        {"tbnz w0, #1, .", 0x37080000, PMB_INSN_BRANCH},
        {"ret", 0xd65f03c0, PMB_INSN_BRANCH},
        {"svc #0", 0xd4000001, 0},
        {"str wzr, [x0]", 0xb900001f, 0},
        {"stp q0, q1, [x0]", 0xad000400, 0},
        {"stnp q0, q1, [x0]", 0xac000400, PMB_INSN_STREAMING_HINT},
        {"stlxr w1, x2, [x0]", 0xc801fc02, PMB_INSN_STORE_EXCLUSIVE},
        {"ldaxr x2, [x0]", 0xc85ffc02, 0},
        {"stlr x2, [x0]", 0xc89ffc02, 0},
        {"prfm pldl1keep, [x0]", 0xf9800000, PMB_INSN_PREFETCH},
        {"prfm pldl1keep, [x0, x4]", 0xf8a46800, PMB_INSN_PREFETCH},
        {"dc civac, x0", 0xd50b7e20, PMB_INSN_FLUSH},
        {"dc zva, x3", 0xd50b7423, PMB_INSN_ZERO_LINE},
        {"mrs x1, dczid_el0", 0xd53b00e1, PMB_INSN_READ_DCZID},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        if (pmb_decode_aarch64((const uint8_t *)&cases[i].word, 4) != cases[i].flags)
            fail_msg("%s", cases[i].name);
}

TEST(cache_sizes_are_the_same_however_they_are_typed)
{
    struct pmb_cache_info caches[] = {{1, "data", 48 << 10},
                                      {1, "instruction", 64 << 10},
                                      {2, "unified", 1280 << 10},
                                      {3, "unified", 30 << 20}};
    const struct pmb_machine_info host = {.caches = {caches, G_N_ELEMENTS(caches)}};
    const char *spellings[] = {"48K,1280K,30M",
                               "48 KiB, 1.25 MiB, 30 MiB",
                               "48k 1280k 30m\r\n",
                               "49152;1280KB;30MB",
                               "host",
                               " Host "};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        struct pmb_shape shapes[PMB_MODEL_PARTS];
        assert_true(pmb_shapes_parse(spellings[i], &host, shapes, NULL));
        assert_int_equal(shapes[PMB_L1D].entries, 768);
        assert_int_equal(shapes[PMB_L1D].ways, 12);
        assert_int_equal(shapes[PMB_L2].entries, 20480);
        assert_int_equal(shapes[PMB_L3].entries, 491520);
    }
}

TEST(a_host_without_l3_is_asked_for_sizes)
{
    struct pmb_cache_info caches[] = {{1, "data", 64 << 10}, {2, "unified", 1 << 20}};
    const struct pmb_machine_info host = {.caches = {caches, G_N_ELEMENTS(caches)}};
    struct pmb_shape shapes[PMB_MODEL_PARTS];
    g_autoptr(GError) error = NULL;
    assert_false(pmb_shapes_parse("host", &host, shapes, &error));
    assert_non_null(strstr(error->message, "no L3"));
}
