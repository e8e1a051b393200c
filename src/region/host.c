/* The library's side of the hand-over from `pmubench stat`. */
#include "region/host.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The shared memory is mapped only when regions are to be measured, so that a count of the whole
 * program includes as little of this as possible. */
struct pmb_shm *pmb_host_attach(bool *hosted)
{
    const char *path = secure_getenv(PMB_SHM_VARIABLE);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
    if (fd < 0)
        return NULL;
    struct pmb_shm head, *shm = NULL;
    struct stat status;
    const uint32_t version = PMB_SHM_VERSION;
    const ssize_t wanted = offsetof(struct pmb_shm, counters);
    *hosted = pread(fd, &head, wanted, 0) == wanted && head.magic == PMB_SHM_MAGIC &&
              pwrite(fd, &version, sizeof version, offsetof(struct pmb_shm, library_version)) > 0;
    if (*hosted && head.version == version && head.request & PMB_SHM_MEASURE &&
        head.counter_count <= PMB_SHM_COUNTERS && fstat(fd, &status) == 0 &&
        status.st_size == PMB_SHM_SIZE) {
        const uint32_t trouble = PMB_SHM_FULL;
        if (!(shm = pmb_shm_map(fd)))
            *hosted = pwrite(fd, &trouble, sizeof trouble, offsetof(struct pmb_shm, trouble)) > 0;
    }
    close(fd);
    return shm;
}
