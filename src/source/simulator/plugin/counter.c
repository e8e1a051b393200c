/* Turns QEMU's callbacks into retired instructions and accesses to the model.
 *
 * QEMU reports starts and pieces. It starts an instruction again after a page fault, and a string
 * instruction once per element; it reports a vector access in several pieces. Here each instruction
 * counts once, with at most one load and one store, but a string instruction has one of each for
 * every line. */
#include "source/simulator/plugin/counter.h"

#include "source/simulator/decode.h"
#include "source/simulator/plugin/frames.h"

#include <string.h>

/* The callbacks run for every block and access, and are half of the simulator's time. */
#define INLINE inline __attribute__((always_inline))

#define NO_LINE UINT64_MAX
#define LINES_PER_PAGE (1U << (PMB_PAGE_BITS - PMB_LINE_BITS))
#define HUGE_BITS 9         /* small pages in a huge one */
#define PAGE_NUMBER_BITS 36 /* of a 48-bit address */
#define HUGE_TAG (UINT64_C(1) << 62)
#define MAPPINGS 256

/* An access callback's data is the instruction's address above its flags. */
#define FLAG_BITS 8
#define ACCESS_FLAGS (((1U << FLAG_BITS) - 1) & ~PMB_INSN_BRANCH)
/* What Linux clears and copies pages with: rep on x86, stnp on Arm. */
#define PAGE_FILLERS (PMB_INSN_REP | PMB_INSN_STREAMING_HINT)

/* Instructions that the model does not follow. Linux's own few prefetches are ignored. */
#define KERNEL_CAVEATS PMB_INSN_ZERO_LINE
#define USER_CAVEATS                                                                               \
    (PMB_INSN_PREFETCH | PMB_INSN_FLUSH | PMB_INSN_STREAMING_HINT | PMB_INSN_ZERO_LINE |           \
     PMB_INSN_CPUID)

enum {
    USER,
    KERNEL
};

struct pmb_counter_state pmb_counting;

static union {
    struct pmb_stretch stretch;
    uint8_t room[sizeof(struct pmb_stretch) + PMB_BLOCK_LIMIT];
} spare[2];

/* Where each mode was when it last ran. */
static struct position {
    const struct pmb_stretch *stretch;
    uintptr_t accessor;  /* the data of the instruction that is making accesses, or 0 */
    uint64_t lines[2];   /* the virtual line of its last load and of its last store */
    uint64_t other_line; /* of the load before that, for cmps, which reads two strings */
    uint64_t last_byte;  /* of its narrow operand */
} positions[2] = {{.stretch = &spare[USER].stretch}, {.stretch = &spare[KERNEL].stretch}};

/* The user instruction that has just been started again, and how often. */
static struct {
    uint64_t address;
    unsigned count;
} restarted;

/* Asking QEMU for a physical address is slow, so answers are kept. Those for user addresses hold
 * until Linux next runs. */
static struct translation {
    uint64_t page, epoch;
    uint64_t frame, first_line, tlb_tag;
} mappings[MAPPINGS];
static uint64_t epochs[2] = {1, 1};

static struct access_kind {
    uint32_t access;
    bool store;
    uint8_t last_byte;
} kinds[256];

/* Using the most recent entry again changes nothing in the model. */
static struct {
    uint64_t code_line, code_tag, data_line, data_tag;
} recent;

void pmb_counter_forget(void)
{
    memset(&recent, 0xff, sizeof recent);
    epochs[KERNEL]++;
    epochs[USER]++;
}

void pmb_counter_release_stretches(void)
{
    for (int mode = USER; mode <= KERNEL; mode++) {
        const struct pmb_stretch *stretch = positions[mode].stretch;
        memmove(spare[mode].room, stretch, offsetof(struct pmb_stretch, sizes) + stretch->count);
        positions[mode].stretch = &spare[mode].stretch;
    }
}

/* QEMU does not tell a page's size, but a huge page has the same offset in both address spaces. The
 * tag includes the frame, so that a page that Linux has remapped misses. */
static uint64_t tlb_tag(uint64_t address, uint64_t frame)
{
    uint64_t page = address >> PMB_PAGE_BITS & ((UINT64_C(1) << PAGE_NUMBER_BITS) - 1);
    bool huge = (page ^ frame) % (1U << HUGE_BITS) == 0 &&
                (pmb_counting.huge_user_pages || pmb_is_kernel_address(address));
    unsigned shift = huge ? HUGE_BITS : 0;
    return page >> shift | frame >> shift << PAGE_NUMBER_BITS | (huge ? HUGE_TAG : 0);
}

static void translate(uint64_t *events, enum pmb_cache_model_part tlb, uint64_t tag)
{
    unsigned misses = pmb_cache_model_access(pmb_counting.model, tlb, tag);
    events[tlb == PMB_DTLB ? PMB_SIM_DTLB_MISS : PMB_SIM_ITLB_MISS] += misses > 0;
    events[PMB_SIM_STLB_MISS] += misses > 1;
}

static INLINE void fetch(uint64_t *events, const struct pmb_stretch *stretch)
{
    uint64_t line = (stretch->host - pmb_counting.host_offset) >> PMB_LINE_BITS;
    uint64_t end = line + stretch->lines;
    line += line == recent.code_line;
    if (line >= end)
        return;
    uint64_t tag = tlb_tag(stretch->first, line / LINES_PER_PAGE);
    if (tag != recent.code_tag)
        translate(events, PMB_ITLB, recent.code_tag = tag);
    recent.code_line = end - 1;
    uint64_t first_line = pmb_frames_number(line / LINES_PER_PAGE) * LINES_PER_PAGE;
    for (; line < end; line++)
        events[PMB_SIM_L1I_MISS] += pmb_cache_model_access(pmb_counting.model, PMB_L1I,
                                                           first_line + line % LINES_PER_PAGE) > 0;
}

static INLINE void count_stretch(int mode, const struct pmb_stretch *stretch, unsigned caveats)
{
    uint64_t *events = pmb_counting.counts.events[mode];
    positions[mode].stretch = stretch;
    pmb_counting.counts.caveats |= stretch->flags & caveats;
    events[PMB_SIM_INSTRUCTIONS] += stretch->count;
    events[PMB_SIM_BRANCHES] += stretch->flags & PMB_INSN_BRANCH;
    fetch(events, stretch);
}

static bool is_accessing(int mode, uint64_t address)
{
    return (positions[mode].accessor ^ address << FLAG_BITS) >> FLAG_BITS == 0;
}

/* Whether going on at `address` shows that `previous` did not run to its end. */
static bool was_cut_short(const struct pmb_stretch *previous, uint64_t address)
{
    if (address < previous->first || address > previous->last)
        return false;
    bool returned = (previous->flags & PMB_INSN_RETURN) && is_accessing(USER, address);
    return !returned && !(previous->flags & PMB_INSN_LOOP);
}

void pmb_count_user_stretch(unsigned cpu, void *data)
{
    (void)cpu;
    const struct pmb_stretch *stretch = data, *previous = positions[USER].stretch;
    if (was_cut_short(previous, stretch->first)) {
        uint64_t *events = pmb_counting.counts.events[USER];
        unsigned retired = 0;
        for (uint64_t at = previous->first; at < stretch->first;)
            at += previous->sizes[retired++];
        events[PMB_SIM_INSTRUCTIONS] -= previous->count - retired;
        events[PMB_SIM_BRANCHES] -= previous->flags & PMB_INSN_BRANCH;
        restarted.count = restarted.address == stretch->first ? restarted.count + 1 : 1;
        restarted.address = stretch->first;
    } else {
        positions[USER].accessor = 0;
        restarted.count = 0;
    }
    count_stretch(USER, stretch, USER_CAVEATS);
}

/* Linux itself hardly ever faults, so only string instructions are checked for restarts. */
void pmb_count_kernel_stretch(unsigned cpu, void *data)
{
    (void)cpu;
    const struct pmb_stretch *stretch = data;
    if (stretch->first == positions[KERNEL].stretch->last && (stretch->flags & PMB_INSN_REP))
        return;
    positions[KERNEL].accessor = 0;
    epochs[USER]++;
    count_stretch(KERNEL, stretch, KERNEL_CAVEATS);
}

static __attribute__((noinline)) bool ask_for_mapping(struct translation *mapping, uint32_t access,
                                                      uint64_t address)
{
    const struct qemu_plugin_hwaddr *place = qemu_plugin_get_hwaddr(access, address);
    if (!place || qemu_plugin_hwaddr_is_io(place))
        return false;
    uint64_t frame = qemu_plugin_hwaddr_phys_addr(place) >> PMB_PAGE_BITS;
    *mapping = (struct translation){
        address >> PMB_PAGE_BITS, epochs[pmb_is_kernel_address(address)], frame,
        pmb_frames_number(frame) * LINES_PER_PAGE, tlb_tag(address, frame)};
    return true;
}

/* NULL for a device. */
static INLINE struct translation *mapping_of(uint32_t access, uint64_t address)
{
    uint64_t page = address >> PMB_PAGE_BITS;
    struct translation *mapping = &mappings[page % MAPPINGS];
    bool known = mapping->page == page && mapping->epoch == epochs[pmb_is_kernel_address(address)];
    return known || ask_for_mapping(mapping, access, address) ? mapping : NULL;
}

static void renumber_page(uint32_t access, uint64_t address)
{
    struct translation *mapping = mapping_of(access, address);
    if (mapping) {
        pmb_frames_renumber(mapping->frame, pmb_counting.huge_user_pages);
        mapping->first_line = pmb_frames_number(mapping->frame) * LINES_PER_PAGE;
    }
}

static INLINE void access_line(uint64_t *events, uint32_t access, uint64_t virtual_line, bool store,
                               bool streaming)
{
    const struct translation *mapping = mapping_of(access, virtual_line << PMB_LINE_BITS);
    if (!mapping)
        return;
    if (mapping->tlb_tag != recent.data_tag)
        translate(events, PMB_DTLB, recent.data_tag = mapping->tlb_tag);

    uint64_t line = mapping->first_line + virtual_line % LINES_PER_PAGE;
    if ((streaming && store) || pmb_counting.evicting) {
        pmb_cache_model_evict(pmb_counting.model, line);
        recent.data_line = NO_LINE;
    } else if (line != recent.data_line) {
        uint64_t *levels = events + (store ? PMB_SIM_L1D_STORE_MISS : PMB_SIM_L1D_LOAD_MISS);
        recent.data_line = line;
        for (unsigned misses = pmb_cache_model_access(pmb_counting.model, PMB_L1D, line); misses;
             misses--)
            levels[misses - 1]++;
    }
}

/* What QEMU's number for a kind of access stands for. No kind has the number 0. */
static INLINE const struct access_kind *kind_of(uint32_t access)
{
    struct access_kind *kind = &kinds[access * 0x9e3779b1U >> 24];
    if (__builtin_expect(kind->access != access, false))
        *kind = (struct access_kind){access, qemu_plugin_mem_is_store(access),
                                     (uint8_t)((1U << qemu_plugin_mem_size_shift(access)) - 1)};
    return kind;
}

void *pmb_access_data(uint64_t address, unsigned flags)
{
    return (void *)(uintptr_t)(address << FLAG_BITS | (flags & ACCESS_FLAGS));
}

/* Whether a string instruction is back on the line that it loaded before the last. */
static bool alternates(struct position *position, uint64_t line)
{
    bool again = position->lines[0] != NO_LINE && line == position->other_line;
    position->other_line = position->lines[0];
    return again;
}

/* Handles every case; pmb_count_access has a short way for the usual one. */
static __attribute__((noinline)) void count_any_access(uint32_t access, uint64_t address,
                                                       uintptr_t accessor)
{
    const struct access_kind *kind = kind_of(access);
    int mode = pmb_is_kernel_address(accessor >> FLAG_BITS);
    struct position *position = &positions[mode];
    bool store = kind->store;
    uint64_t before = position->lines[store], last_byte = address + kind->last_byte;
    if (accessor & PMB_INSN_NARROW) {
        if (before == NO_LINE)
            position->last_byte = address + pmb_narrow_operand_size(accessor) - 1;
        last_byte = last_byte < position->last_byte ? last_byte : position->last_byte;
    }
    uint64_t first = address >> PMB_LINE_BITS, last = last_byte >> PMB_LINE_BITS;
    if (last == before || (!store && (accessor & PMB_INSN_STORE_EXCLUSIVE)))
        return;
    bool counted = !store && (accessor & PMB_INSN_REP) && alternates(position, last);
    position->lines[store] = last;
    if (counted)
        return;
    if (store && (accessor & PAGE_FILLERS) && address % (1U << PMB_PAGE_BITS) == 0 &&
        pmb_is_kernel_address(address))
        renumber_page(access, address);

    uint64_t *events = pmb_counting.counts.events[mode];
    events[store ? PMB_SIM_STORES : PMB_SIM_LOADS] +=
        before == NO_LINE || (accessor & PMB_INSN_REP);
    for (uint64_t line = first + (first == before); line <= last; line++)
        access_line(events, access, line, store, accessor & PMB_INSN_STREAMING);
    if (restarted.count > 1 && mode == USER && store && position->lines[0] == last &&
        !(accessor & PMB_INSN_REP) && is_accessing(USER, restarted.address))
        pmb_counting.counts.caveats |= PMB_CAVEAT_TWO_FAULTS;
}

void pmb_count_access(unsigned cpu, uint32_t access, uint64_t address, void *data)
{
    (void)cpu;
    uintptr_t accessor = (uintptr_t)data;
    int mode = pmb_is_kernel_address(accessor >> FLAG_BITS);
    /* QEMU 7.2 charges an exception's own stack frame to some earlier instruction. */
    if (mode == USER && pmb_is_kernel_address(address))
        return;
    struct position *position = &positions[mode];
    const struct access_kind *kind = kind_of(access);
    uint64_t line = address >> PMB_LINE_BITS;
    if (position->accessor != accessor) {
        position->accessor = accessor;
        position->lines[0] = position->lines[1] = NO_LINE;
        if (!(accessor & ACCESS_FLAGS) && (address + kind->last_byte) >> PMB_LINE_BITS == line) {
            uint64_t *events = pmb_counting.counts.events[mode];
            position->lines[kind->store] = line;
            events[kind->store ? PMB_SIM_STORES : PMB_SIM_LOADS]++;
            access_line(events, access, line, kind->store, false);
            return;
        }
    }
    count_any_access(access, address, accessor);
}
