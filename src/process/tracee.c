/* Makes system calls in a stopped child, by pointing it at one instruction and stepping over that.
 */
#include "process/tracee.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#define LAST_ERRNO 4095

#if defined(__x86_64__)

static const unsigned char trap[] = {0x0f, 0x05}; /* syscall */
#define INSTRUCTION_ALIGNMENT 1
#define RETURNED(registers) ((registers).rax)

static void aim(struct user_regs_struct *registers, uint64_t address, long number,
                const uint64_t arguments[6])
{
    registers->rip = address;
    registers->rax = number;
    registers->rdi = arguments[0];
    registers->rsi = arguments[1];
    registers->rdx = arguments[2];
    registers->r10 = arguments[3];
    registers->r8 = arguments[4];
    registers->r9 = arguments[5];
}

#elif defined(__aarch64__)

static const unsigned char trap[] = {0x01, 0x00, 0x00, 0xd4}; /* svc #0 */
#define INSTRUCTION_ALIGNMENT 4
#define RETURNED(registers) ((registers).regs[0])

static void aim(struct user_regs_struct *registers, uint64_t address, long number,
                const uint64_t arguments[6])
{
    registers->pc = address;
    registers->regs[8] = number;
    for (int i = 0; i < 6; i++)
        registers->regs[i] = arguments[i];
}

#endif

/* A 32-bit program has fewer bytes of registers, and is refused. */
static gboolean move_registers(const struct pmb_tracee *tracee, enum __ptrace_request request,
                               struct user_regs_struct *registers)
{
    struct iovec vector = {registers, sizeof *registers};
    if (ptrace(request, pmb_child_pid(tracee->child), (long)NT_PRSTATUS, &vector) < 0)
        return FALSE;
    errno = ENOEXEC;
    return vector.iov_len == sizeof *registers;
}

gboolean pmb_tracee_init(struct pmb_tracee *tracee, struct pmb_child *child, uint64_t address,
                         size_t size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pmb_child_pid(child));
    g_autofree char *code = g_malloc(size);
    *tracee = (struct pmb_tracee){.child = child, .memory = open(path, O_RDWR | O_CLOEXEC)};
    if (tracee->memory < 0 || pread(tracee->memory, code, size, (off_t)address) != (ssize_t)size)
        return FALSE;
    for (size_t i = 0; !tracee->trap && i + sizeof trap <= size; i += INSTRUCTION_ALIGNMENT)
        if (memcmp(code + i, trap, sizeof trap) == 0)
            tracee->trap = address + i;
    errno = ENOSYS;
    return tracee->trap != 0;
}

gboolean pmb_tracee_call(const struct pmb_tracee *tracee, long number, const uint64_t arguments[6])
{
    struct user_regs_struct saved = {0};
    if (!move_registers(tracee, PTRACE_GETREGSET, &saved))
        return FALSE;
    struct user_regs_struct registers = saved;
    aim(&registers, tracee->trap, number, arguments);
    if (!move_registers(tracee, PTRACE_SETREGSET, &registers) || !pmb_child_step(tracee->child) ||
        !move_registers(tracee, PTRACE_GETREGSET, &registers) ||
        !move_registers(tracee, PTRACE_SETREGSET, &saved))
        return FALSE;
    int64_t returned = (int64_t)RETURNED(registers);
    errno = (int)-returned;
    return returned >= 0 || returned < -LAST_ERRNO;
}

void pmb_tracee_clear(struct pmb_tracee *tracee)
{
    if (tracee->memory >= 0)
        close(tracee->memory);
}
