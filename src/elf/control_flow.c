/* Finds jump targets, alignment padding and loops in decoded instructions of any architecture. */
#include "elf/code.h"

#include "elf/sorted.h"

#define LEAST_ALIGNMENT 8
#define LONGEST_LOOP 4096 /* instructions; keeps the search linear */

static bool falls_through(const struct pmb_instruction *instruction)
{
    return instruction->flow == PMB_FLOW_NEXT || instruction->flow == PMB_FLOW_BRANCH;
}

int pmb_code_jump_target(GArray *code, guint index)
{
    const struct pmb_instruction *instruction = PMB_INSTRUCTION(code, index);
    const struct pmb_reference *reference = &instruction->references[0];
    if ((instruction->flow != PMB_FLOW_BRANCH && instruction->flow != PMB_FLOW_JUMP) ||
        reference->import)
        return -1;
    /* Where instructions are 4 bytes each, there is no need to search. */
    uint64_t guess = (reference->address - PMB_INSTRUCTION(code, 0)->address) / 4;
    if (guess < code->len && PMB_INSTRUCTION(code, guess)->address == reference->address)
        return (int)guess;
    const struct pmb_instruction *target = pmb_exactly_at(code, reference->address);
    return target ? (int)(target - PMB_INSTRUCTION(code, 0)) : -1;
}

guint8 *pmb_code_jump_targets(GArray *code)
{
    guint8 *targeted = g_new0(guint8, code->len + 1);
    for (guint i = 0; i < code->len; i++) {
        int target = pmb_code_jump_target(code, i);
        if (target >= 0)
            targeted[target] = true;
    }
    return targeted;
}

bool pmb_code_reads_thread_pointer(GArray *code)
{
    for (guint i = 0; i < code->len; i++)
        if (PMB_INSTRUCTION(code, i)->reads_thread_pointer)
            return true;
    return false;
}

/* Whether the no-ops from `first` up to `next` are what an alignment directive leaves. */
static bool only_aligns(GArray *code, const guint8 *targeted, guint first, guint next)
{
    if (first > 0 && !falls_through(PMB_INSTRUCTION(code, first - 1)) && !targeted[first])
        return true;
    if (next == code->len || !targeted[next])
        return false;
    uint64_t end = PMB_INSTRUCTION(code, next)->address;
    uint64_t alignment = end & -end;
    return alignment >= LEAST_ALIGNMENT && end - PMB_INSTRUCTION(code, first)->address < alignment;
}

uint64_t pmb_code_drop_alignment(GArray *code)
{
    g_autofree guint8 *targeted = pmb_code_jump_targets(code);
    g_autofree guint8 *dropped = g_new0(guint8, code->len + 1);
    for (guint first = 0; first < code->len; first++) {
        guint next = first;
        while (next < code->len && PMB_INSTRUCTION(code, next)->nop &&
               (next == first || !targeted[next]))
            next++;
        if (next > first && only_aligns(code, targeted, first, next))
            memset(dropped + first, true, next - first);
        first = MAX(first + 1, next) - 1;
    }
    uint64_t size = 0;
    guint kept = 0;
    for (guint i = 0; i < code->len; i++) {
        if (dropped[i])
            size += PMB_INSTRUCTION(code, i)->length;
        else
            *PMB_INSTRUCTION(code, kept++) = *PMB_INSTRUCTION(code, i);
    }
    g_array_set_size(code, kept);
    return size;
}

/* A jump back to a shared epilogue is no loop: nothing leads from there to the jump. */
static bool closes(GArray *code, struct pmb_loop loop)
{
    bool reached[LONGEST_LOOP + 1];
    memset(reached, false, loop.last - loop.first + 1);
    reached[0] = true;
    for (guint i = loop.first; i < loop.last; i++) {
        if (!reached[i - loop.first])
            continue;
        const struct pmb_instruction *instruction = PMB_INSTRUCTION(code, i);
        if (instruction->flow == PMB_FLOW_TABLE)
            return true;
        int target = pmb_code_jump_target(code, i);
        if (target > (int)i && target <= (int)loop.last)
            reached[(guint)target - loop.first] = true;
        if (falls_through(instruction))
            reached[i + 1 - loop.first] = true;
    }
    return reached[loop.last - loop.first];
}

GArray *pmb_code_inner_loops(GArray *code)
{
    GArray *loops = g_array_new(FALSE, FALSE, sizeof(struct pmb_loop));
    int latest_head = -1;
    for (guint i = 0; i < code->len; i++) {
        int head = pmb_code_jump_target(code, i);
        if (head <= latest_head || head > (int)i || i - (guint)head > LONGEST_LOOP)
            continue;
        struct pmb_loop loop = {(guint)head, i};
        if (closes(code, loop)) {
            g_array_append_val(loops, loop);
            latest_head = head;
        }
    }
    return loops;
}
