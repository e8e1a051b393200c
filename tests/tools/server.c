/* A server whose work for each request is known, for `stat -p`:
 *
 *     server MODE WORKERS   serves the FIFOs `requests` and `replies`, once `ready` holds its pid
 *     server ask JOB N      sends a request, and waits for the reply
 *
 * A mode says what the workers are: threads; processes; growing, where each thread starts the next
 * a little later; headless, whose main thread exits; churning, beside which short threads come and
 * go; or secretive, which is not dumpable.
 *
 * In the job `touch`, each worker faults N pages, and in `spin` it takes N turns of a loop of two
 * instructions. `thread` and `child` have a new one of those fault N pages. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIFETIME 120 /* seconds, in case a test leaves it behind */

struct request {
    char job[16];
    size_t amount;
};

static struct {
    pthread_barrier_t start, done;
    struct request request;
} * shared;
static const char *mode;
static int unstarted;

static int is(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

static pthread_t start(void *(*work)(void *))
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    if (pthread_create(&thread, &attributes, work, NULL) != 0)
        abort();
    return thread;
}

static void *touch(void *unused)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = shared->request.amount * page;
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < size; i += page)
        *(volatile char *)&pages[i] = 1;
    munmap(pages, size);
    return unused;
}

static void spin(size_t turns)
{
#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(turns) : : "cc");
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

static void *work(void *unused)
{
    if (is(mode, "growing") && --unstarted > 0) {
        usleep(500);
        start(work);
    }
    for (;;) {
        pthread_barrier_wait(&shared->start);
        if (is(shared->request.job, "touch"))
            touch(NULL);
        if (is(shared->request.job, "spin"))
            spin(shared->request.amount);
        pthread_barrier_wait(&shared->done);
    }
    return unused;
}

static void *nap(void *unused)
{
    usleep(100);
    return unused;
}

static void *churn(void *unused)
{
    for (;;)
        pthread_join(start(nap), NULL);
    return unused;
}

static void *serve(void *unused)
{
    mkfifo("requests", 0666);
    mkfifo("replies", 0666);
    int requests = open("requests", O_RDWR), replies = open("replies", O_RDWR);
    int ready = open("ready", O_WRONLY | O_CREAT | O_TRUNC, 0666);
    dprintf(ready, "%d\n", getpid());
    close(ready);
    while (read(requests, &shared->request, sizeof shared->request) > 0) {
        pthread_barrier_wait(&shared->start);
        pthread_barrier_wait(&shared->done);
        if (is(shared->request.job, "thread"))
            pthread_join(start(touch), NULL);
        if (is(shared->request.job, "child") && fork() == 0)
            _exit(touch(NULL) != NULL);
        if (is(shared->request.job, "child"))
            wait(NULL);
        if (write(replies, "", 1) != 1)
            break;
    }
    return unused;
}

static void start_process(void)
{
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(LIFETIME);
    work(NULL);
}

static int ask(const char *job, const char *amount)
{
    struct request request = {.amount = strtoul(amount, NULL, 10)};
    snprintf(request.job, sizeof request.job, "%s", job);
    int requests = open("requests", O_WRONLY | O_NONBLOCK), replies = open("replies", O_RDWR);
    char reply;
    return write(requests, &request, sizeof request) < 0 || read(replies, &reply, 1) != 1;
}

int main(int argc, char **argv)
{
    alarm(LIFETIME);
    if (argc == 4 && is(argv[1], "ask"))
        return ask(argv[2], argv[3]);
    if (argc != 3)
        return 2;
    mode = argv[1];
    int workers = unstarted = (int)strtol(argv[2], NULL, 10);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&shared->start, &attributes, (unsigned)workers + 1);
    pthread_barrier_init(&shared->done, &attributes, (unsigned)workers + 1);

    for (int i = 0; i < (is(mode, "growing") ? 1 : workers); i++)
        is(mode, "processes") ? start_process() : (void)start(work);
    if (is(mode, "churning"))
        start(churn);
    if (is(mode, "secretive"))
        prctl(PR_SET_DUMPABLE, 0);
    if (!is(mode, "headless"))
        return serve(NULL) != NULL;
    start(serve);
    pthread_exit(NULL);
}
