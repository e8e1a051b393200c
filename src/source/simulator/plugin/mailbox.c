/* The plugin's end of protocol.h.
 *
 * QEMU gives plugins no way to reach the guest's memory, but it tells where it keeps an
 * instruction, and the physical address of a load. So the guest first rings on the bell
 * instruction's own page, which relates the two. The guest's RAM is one block. */
#include "source/simulator/plugin/mailbox.h"

#include "source/simulator/plugin/counter.h"
#include "source/simulator/plugin/frames.h"

#include <unistd.h>

#define PAGE_OF(address) ((address) >> PMB_PAGE_BITS << PMB_PAGE_BITS)

static uint64_t code_page;
static uintptr_t code_host_page;

static void send_report(const struct pmb_guest_report *report)
{
    if (write(PMB_FD_CHANNEL, report, sizeof *report) != sizeof *report)
        _exit(1);
}

static void answer(struct pmb_mailbox *mailbox, enum pmb_doorbell bell)
{
    switch (bell) {
    case PMB_DOORBELL_READ:
        mailbox->length = read(PMB_FD_ORDERS, mailbox->data, sizeof mailbox->data);
        break;
    case PMB_DOORBELL_REPORT:
        send_report(&mailbox->report);
        break;
    case PMB_DOORBELL_BEAT:
        send_report(&(struct pmb_guest_report){.kind = PMB_REPORT_BEAT});
        break;
    case PMB_DOORBELL_START:
        pmb_counting.counts = (struct pmb_counts){0};
        break;
    case PMB_DOORBELL_STOP:
        mailbox->counts = pmb_counting.counts;
        break;
    case PMB_DOORBELL_SMALL_PAGES:
    case PMB_DOORBELL_HUGE_PAGES:
        pmb_counting.huge_user_pages = bell == PMB_DOORBELL_HUGE_PAGES;
        pmb_cache_model_empty_tlbs(pmb_counting.model);
        pmb_counter_forget();
        pmb_frames_restart();
        break;
    case PMB_DOORBELL_EVICT:
        pmb_counting.evicting = !pmb_counting.evicting;
        break;
    default:
        break;
    }
}

static void hear(unsigned cpu, uint32_t access, uint64_t address, void *data)
{
    (void)cpu, (void)data;
    const struct qemu_plugin_hwaddr *place = qemu_plugin_get_hwaddr(access, address);
    if (!place || qemu_plugin_hwaddr_is_io(place) || pmb_is_kernel_address(address))
        return;
    uint64_t page = PAGE_OF(qemu_plugin_hwaddr_phys_addr(place));
    if (PAGE_OF(address) == code_page) {
        pmb_counting.host_offset = code_host_page - page;
    } else if (pmb_counting.host_offset) {
        struct pmb_mailbox *mailbox = (struct pmb_mailbox *)(page + pmb_counting.host_offset);
        if (mailbox->magic == PMB_MAILBOX_MAGIC)
            answer(mailbox,
                   (enum pmb_doorbell)((address - PAGE_OF(address)) / sizeof *mailbox->bells));
    }
}

void pmb_mailbox_listen(struct qemu_plugin_insn *insn)
{
    code_page = PAGE_OF(qemu_plugin_insn_vaddr(insn));
    code_host_page = PAGE_OF((uintptr_t)qemu_plugin_insn_haddr(insn));
    qemu_plugin_register_vcpu_mem_cb(insn, hear, QEMU_NO_REGISTERS, QEMU_LOADS_AND_STORES, NULL);
}
