/* Symbol suffixes, the instruction decoders and the replay of perf_event records. */
#include "elf/code.h"
#include "elf/symbol_names.h"
#include "result/jsonfile.h"
#include "result/layout.h"
#include "source/profile/replay.h"
#include "test.h"

#include <dlfcn.h>

TEST(suffixes_are_taken_off)
{
    static const struct {
        const char *symbol, *name, *stem;
        bool cold;
    } cases[] = {
        {"f", "f", "f", false},
        {"cold", "cold", "cold", false},
        {"f.cold", "f", "f", true},
        {"f.part.0.isra.12.cold", "f", "f", true},
        {"f.constprop.3", "f", "f", false},
        {"f.llvm.123", "f", "f.llvm.123", false},
        {"f.__uniq.45.llvm.6.cold.1", "f", "f.__uniq.45.llvm.6", true},
        {"f.lto_priv.1.cold", "f", "f.lto_priv.1", true},
        {"main.colder", "main.colder", "main.colder", false},
        {"f._omp_fn.0", "f._omp_fn", "f._omp_fn.0", false},
        {".cold", ".cold", ".cold", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct pmb_symbol_name name = pmb_symbol_name_parse(cases[i].symbol);
        assert_int_equal(name.length, strlen(cases[i].name));
        assert_int_equal(name.stem, strlen(cases[i].stem));
        assert_int_equal(name.cold, cases[i].cold);
    }
}

TEST(rust_hashes_are_taken_out)
{
    static const struct {
        const char *one, *other;
        bool same;
    } cases[] = {
        {"_ZN3app3gen17h038409c51a701d41E", "_ZN3app3gen17h1371d39be4cf53daE", true},
        {"_ZN3app3gen17h038409c51a701d41E", "_ZN3app3gem17h038409c51a701d41E", false},
        {"_ZN3app17hxxxxxxxxxxxxxxxxE", "_ZN3app17hyyyyyyyyyyyyyyyyE", false},
        {"_RNvCs3iBFnL8ibbA_3app4main", "_RNvCs9z_3app4main", true},
        /* A back reference that follows hashes of other lengths, and an instantiating crate. */
        {"_RINvCs12_3app3genNtCs34_3lib1TBf_EB2_", "_RINvCs1_3app3genNtCs3_3lib1TBe_ECs7_1x", true},
        {"_RINvCs1_3app3genhEB2_", "_RINvCs1_3app3genaEB2_", false},
        {"_RINvCs1_3app3genKj10_EB2_", "_RINvCs2_3app3genKj10_EB2_", true},
        {"_RINvCs1_3app3genKj10_EB2_", "_RINvCs1_3app3genKj11_EB2_", false},
        {"_RNCNvCs1_3app4main0B3_", "_RNCNvCs1_3app4mains_0B3_", false},
        /* What looks like a hash within an identifier is none. */
        {"_RNvCs1_3app5Cs12_", "_RNvCs1_3app5Cs13_", false},
        {"_RNvCs1_3app9", "_RNvCs2_3app9", false},
    };
    GStringChunk *strings = g_string_chunk_new(64);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(strcmp(pmb_symbol_name_unhashed(cases[i].one, strings),
                                pmb_symbol_name_unhashed(cases[i].other, strings)) == 0,
                         cases[i].same);
    g_string_chunk_free(strings);
}

TEST(short_and_long_jumps_have_one_form)
{
    const uint8_t bytes[] = {0x75, 0x10, 0x0f, 0x85, 0, 1, 0, 0, 0x74, 0x10};
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(struct pmb_instruction));
    pmb_x86_decode(bytes, sizeof bytes, 0x1000, NULL, code);
    assert_int_equal(code->len, 3);
    assert_memory_equal(PMB_INSTRUCTION(code, 0)->form, PMB_INSTRUCTION(code, 1)->form, 16);
    assert_memory_not_equal(PMB_INSTRUCTION(code, 0)->form, PMB_INSTRUCTION(code, 2)->form, 16);
    assert_int_equal(PMB_INSTRUCTION(code, 1)->references[0].address, 0x1108);
}

TEST(a_page_is_followed_through_the_stack)
{
    const uint32_t words[] = {
        0xb0000000, /* adrp x0, the next page */
        0xa9078fe0, /* stp x0, x3, [sp, #120] */
        0x91004000, /* add x0, x0, #16 */
        0xf9400401, /* ldr x1, [x0, #8] */
        0xf9403fe2, /* ldr x2, [sp, #120] */
        0xf9401041, /* ldr x1, [x2, #32] */
    };
    g_autoptr(GArray) code = g_array_new(FALSE, FALSE, sizeof(struct pmb_instruction));
    pmb_aarch64_decode((const uint8_t *)words, sizeof words, 0x5000, NULL, code);
    assert_int_equal(PMB_INSTRUCTION(code, 2)->references[0].address, 0x6010);
    assert_int_equal(PMB_INSTRUCTION(code, 3)->references[0].address, 0x6018);
    assert_int_equal(PMB_INSTRUCTION(code, 5)->references[0].address, 0x6020);
}

/* Checks a line of objdump's: "  26380:\tlea 0x1(%rip),%rax  # 26388 <f>". */
static void check_against(const char *line, const struct pmb_instruction *instruction)
{
    if (strtoull(line, NULL, 16) != instruction->address)
        fail_msg("an instruction at %" G_GINT64_MODIFIER "x, where objdump has %s",
                 instruction->address, line);
    const char *comment = strstr(line, "# ");
    if (comment && strtoull(comment + 2, NULL, 16) != instruction->references[0].address)
        fail_msg("another address than in %s", line);
}

/* The C library has string functions for every vector extension, AVX-512 included. */
TEST(x86_code_is_split_as_objdump_does)
{
    Dl_info library;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library));
    g_autoptr(PmbImage) image = pmb_image_open(library.dli_fname, NULL);
    const char *words[] = {"objdump",         "-dz", "-j.text", "--no-show-raw-insn",
                           library.dli_fname, NULL};
    g_autofree char *listing = NULL;
    if (image->machine != EM_X86_64 ||
        !g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &listing, NULL,
                      NULL, NULL)) {
        g_clear_pointer(&image, pmb_image_free);
        skip();
        return;
    }
    const struct pmb_section *text = PMB_SECTION(image, 0);
    while (strcmp(text->name, ".text") != 0)
        text++;
    g_autoptr(GArray) code = pmb_code_decode(image, NULL, text->address, text->size);
    g_auto(GStrv) lines = g_strsplit_set(listing, "\n", -1);
    guint next = 0;
    for (char **line = lines; *line && next < code->len; line++) {
        if (**line != ' ')
            continue;
        /* objdump shows FWAIT and the instruction after it as one. */
        bool waits = PMB_INSTRUCTION(code, next)->form[0] == 0x9b && !strstr(*line, "fwait");
        check_against(*line, PMB_INSTRUCTION(code, next));
        next += 1 + waits;
    }
    assert_int_equal(next, code->len);
    assert_true(next > 100000);
}

static void add_sample(struct pmb_replay *replay, uint64_t time, uint64_t pid, uint64_t address)
{
    const struct {
        struct perf_event_header header;
        uint64_t address, pid, time;
    } record = {{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof record}, address, pid, time};
    pmb_replay_add(&record.header, replay);
}

static void add_mapping(struct pmb_replay *replay, uint64_t time, uint64_t pid, char letter)
{
    const struct {
        struct perf_event_header header;
        uint64_t pid, address, size, offset;
        char path[8];
        uint64_t same_pid, time;
    } record = {{PERF_RECORD_MMAP, 0, sizeof record},
                pid,
                0x7000,
                0x1000,
                0x2000,
                {'/', letter},
                pid,
                time};
    pmb_replay_add(&record.header, replay);
}

static gsize samples_at(const struct pmb_profile *profile, const char *path, uint64_t offset)
{
    GHashTable *samples = g_hash_table_lookup(profile->files, path);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(samples, GSIZE_TO_POINTER(offset)));
}

TEST(a_sample_meets_the_mapping_of_its_time)
{
    g_autoptr(PmbReplay) replay = pmb_replay_new();
    add_sample(replay, 20, 1, 0x7010);
    add_sample(replay, 40, 1, 0x7020);
    add_sample(replay, 41, 2, 0x7020);
    pmb_replay_advance(replay);
    /* These come late, from another CPU's ring. */
    add_mapping(replay, 10, 1, 'a');
    add_mapping(replay, 30, 1, 'b');
    pmb_replay_advance(replay);
    g_autoptr(PmbProfile) profile = pmb_replay_finish(replay);
    assert_int_equal(samples_at(profile, "/a", 0x2010), 1);
    assert_int_equal(samples_at(profile, "/b", 0x2020), 1);
    assert_int_equal(samples_at(profile, PMB_ANONYMOUS_FILE, 0x7020), 1);
}

TEST(version_1_is_read_and_written_back)
{
    g_autofree char *path =
        g_build_filename(g_getenv("PMUBENCH_SRC"), "tests/fixtures/layout-v1.json", NULL);
    struct pmb_error error;
    g_autoptr(json_t) stored = pmb_json_load(path, &error);
    assert_non_null(stored);
    struct pmb_layout *layout = pmb_document_from_json(stored, &pmb_layout_type, &error);
    assert_non_null(layout);
    g_autoptr(json_t) written = pmb_record_to_json(pmb_layout_type.record, layout);
    pmb_document_free(layout);
    const char *keys[] = {"sampling", "binaries", "change", "sections", "functions"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        assert_true(
            json_equal(json_object_get(stored, keys[i]), json_object_get(written, keys[i])));
}
