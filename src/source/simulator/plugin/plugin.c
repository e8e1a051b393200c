/* The QEMU plugin's entry: it instruments each block of guest code that QEMU translates. */
#include "source/simulator/decode.h"
#include "source/simulator/plugin/counter.h"
#include "source/simulator/plugin/mailbox.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

/* movz wN, #0x14: DCZID_EL0 as it reads where dc zva is prohibited. */
#define DCZID_PROHIBITED (0x52800000 | 0x14 << 5)

/* Stretches last until QEMU drops its translations. */
static struct chunk {
    struct chunk *older;
    size_t used;
    uint64_t words[1 << 15];
} * chunks;

static struct pmb_plugin_setup setup;
static uint64_t plugin;
static int running_version;
static pmb_decode_fn *decode;

/* QEMU looks at this after loading the plugin, and before installing it. */
EXPORTED int qemu_plugin_version;
__attribute__((constructor)) static void read_setup(void)
{
    if (read(PMB_FD_ORDERS, &setup, sizeof setup) == sizeof setup)
        qemu_plugin_version = setup.interface;
}

static struct pmb_stretch *new_stretch(size_t count)
{
    size_t words = (sizeof(struct pmb_stretch) + count + 7) / 8;
    if (!chunks || (chunks->used + words) * 8 > sizeof chunks->words) {
        struct chunk *chunk = calloc(1, sizeof *chunk);
        if (!chunk)
            abort();
        chunk->older = chunks;
        chunks = chunk;
    }
    chunks->used += words;
    return (struct pmb_stretch *)&chunks->words[chunks->used - words];
}

static void free_stretches(void *unused)
{
    (void)unused;
    pmb_counter_release_stretches();
    for (struct chunk *older; chunks; chunks = older) {
        older = chunks->older;
        free(chunks);
    }
}

static unsigned flags_of(const struct qemu_plugin_insn *insn)
{
    uint8_t copy[16];
    size_t size = qemu_plugin_insn_size(insn);
    const void *bytes = qemu_plugin_insn_data(insn, copy, sizeof copy);
    return decode(running_version >= 3 ? copy : bytes, size < sizeof copy ? size : sizeof copy);
}

static qemu_simple_fn subscribe;

/* Linux zeroes pages with dc zva, whose stores no plugin sees. Told that the instruction is
 * prohibited, it uses ordinary stores. The block in hand is already translated, hence the reset. */
static void prohibit_dc_zva(uint32_t *read_dczid)
{
    *read_dczid = DCZID_PROHIBITED | (*read_dczid & 0x1f);
    qemu_plugin_reset(plugin, subscribe, NULL);
}

static void instrument(struct qemu_plugin_tb *block, size_t from, size_t to)
{
    struct qemu_plugin_insn *first = qemu_plugin_tb_get_insn(block, from);
    struct pmb_stretch *stretch = new_stretch(to - from);
    stretch->first = qemu_plugin_insn_vaddr(first);
    stretch->host = (uintptr_t)qemu_plugin_insn_haddr(first);
    bool in_kernel = pmb_is_kernel_address(stretch->first);
    qemu_plugin_register_vcpu_insn_exec_cb(
        first, in_kernel ? pmb_count_kernel_stretch : pmb_count_user_stretch, QEMU_NO_REGISTERS,
        stretch);

    for (size_t i = from; i < to; i++) {
        struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
        unsigned flags = flags_of(insn);
        stretch->last = qemu_plugin_insn_vaddr(insn);
        stretch->sizes[stretch->count++] = (uint8_t)qemu_plugin_insn_size(insn);
        stretch->flags |= flags;
        if (in_kernel && (flags & PMB_INSN_READ_DCZID) && qemu_plugin_insn_haddr(insn))
            prohibit_dc_zva(qemu_plugin_insn_haddr(insn));
        if (!in_kernel && (flags & PMB_INSN_DOORBELL))
            pmb_mailbox_listen(insn);
        else
            qemu_plugin_register_vcpu_mem_cb(insn, pmb_count_access, QEMU_NO_REGISTERS,
                                             QEMU_LOADS_AND_STORES,
                                             pmb_access_data(stretch->last, flags));
    }

    /* What an instruction has on the next page is fetched with the one after it. */
    uint64_t end = stretch->last + stretch->sizes[stretch->count - 1] - 1;
    uint64_t page_end = stretch->first | ((1U << PMB_PAGE_BITS) - 1);
    if (stretch->host)
        stretch->lines = (uint16_t)(((end < page_end ? end : page_end) >> PMB_LINE_BITS) -
                                    (stretch->first >> PMB_LINE_BITS) + 1);
}

static void translate(struct qemu_plugin_tb *first, struct qemu_plugin_tb *second)
{
    struct qemu_plugin_tb *block = running_version >= 7 ? first : second;
    size_t count = qemu_plugin_tb_n_insns(block);
    bool in_kernel =
        pmb_is_kernel_address(qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(block, 0)));
    size_t split = in_kernel ? 0 : count - 1;
    if (split)
        instrument(block, 0, split);
    instrument(block, split, count);
}

static void subscribe(void *unused)
{
    (void)unused;
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, translate, NULL);
    qemu_plugin_register_flush_cb(plugin, free_stretches, NULL);
}

EXPORTED int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
    (void)argc, (void)argv;
    if (!setup.interface || !(pmb_counting.model = pmb_cache_model_new(setup.shapes)))
        return 1;
    plugin = id;
    running_version = info->version;
    decode = strcmp(info->target_name, "aarch64") == 0 ? pmb_decode_aarch64 : pmb_decode_x86;
    subscribe(NULL);
    return 0;
}
