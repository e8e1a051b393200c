/* Programs with regions whose counts are known. The first argument names one. */
#include <pmubench/pmubench.h>

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long amount;

/* Takes exactly `count` page faults inside the region. */
static void fault(const char *region, long count)
{
    long page = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, count * page, MADV_NOHUGEPAGE);
    pmb_region_begin(region);
    for (long i = 0; i < count; i++)
        pages[i * page] = 1;
    pmb_region_end(region);
    munmap((void *)pages, count * page);
}

static void nested(void)
{
    pmb_region_begin("outer");
    for (int i = 0; i < 10; i++)
        fault("inner", 100);
    fault("paged", 64);
    pmb_region_end("outer");
    pmb_region_work("paged", PMB_WORK_BYTES, 4096);
}

static void *worker(void *number)
{
    pmb_thread_number(*(int *)number);
    fault("work", 1000L * (*(int *)number + 1));
    return NULL;
}

static void threads(void)
{
    pthread_t ids[3];
    int numbers[] = {0, 1, 2};
    for (int i = 0; i < 3; i++)
        pthread_create(&ids[i], NULL, worker, &numbers[i]);
    for (int i = 0; i < 3; i++)
        pthread_join(ids[i], NULL);
}

static void forks(void)
{
    fault("parent", 1000);
    if (fork() == 0) {
        fault("child", 3000);
        _exit(0);
    }
    wait(NULL);
}

enum {
    REUSED = 16 /* more numbers than the counters had */
};

static void check(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s\n", what);
        exit(1);
    }
}

static void check_reused(void)
{
    eventfd_t value;
    for (int fd = 3; fd < 3 + REUSED; fd++)
        check(eventfd_read(fd, &value) == 0 && value == 7 && eventfd_write(fd, value) == 0,
              "a descriptor was read, written or closed");
}

/* An eventfd has the same inode as a counter, and a read empties it. */
static void *reuse_descriptors(void *unused)
{
    fault("before", 10);
    pmb_region_begin("across");
    closefrom(3);
    for (int i = 0; i < REUSED; i++)
        eventfd(7, EFD_NONBLOCK);
    if (fork() == 0) {
        check_reused();
        _exit(0);
    }
    int status;
    check(wait(&status) > 0 && status == 0, "the child's descriptors were touched");
    fault("after", 20);
    pmb_region_end("across");
    check_reused();
    closefrom(3);
    for (int i = 0; i < REUSED; i++)
        eventfd(7, EFD_NONBLOCK);
    return unused;
}

/* In a thread, whose end closes its counters. */
static void reuses(void)
{
    pthread_t id;
    pthread_create(&id, NULL, reuse_descriptors, NULL);
    pthread_join(id, NULL);
    check_reused();
}

static pthread_barrier_t turn;

static void *hold_counters(void *unused)
{
    fault("second", 30);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    fault("second", 30);
    return unused;
}

/* A second thread's counters take the numbers that the first one's had. */
static void swaps(void)
{
    pthread_t id;
    fault("first", 10);
    closefrom(3);
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&id, NULL, hold_counters, NULL);
    pthread_barrier_wait(&turn);
    fault("first", 10);
    pthread_barrier_wait(&turn);
    pthread_join(id, NULL);
}

static void daemon_like(void)
{
    fault("detached", 10);
    closefrom(0);
    fault("detached", 10);
    for (int fd = 0; fd < 3; fd++)
        check(open("/dev/null", O_RDWR) == fd, "a counter took the number of a standard stream");
}

static void many_names(void)
{
    char name[32];
    snprintf(name, sizeof name, "name%ld", amount); /* takes its own page faults now */
    pmb_region_begin("outer");
    for (long i = 0; i < amount; i++) {
        snprintf(name, sizeof name, "name%ld", i);
        pmb_region_begin(name);
        pmb_region_end(name);
    }
    pmb_region_end("outer");
}

static void sized(void)
{
    fault("sized", amount);
}

static void unbalanced(void)
{
    pmb_region_begin("open");
    pmb_region_end("stray");
    fault("sound", 100);
}

static void stores(void)
{
    volatile unsigned long *words =
        mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0);
    for (int word = 0; word < 6; word++) {
        words[word] = 0;
        pmb_region_begin("stores");
        for (long i = 0; i < amount * (word + 1); i++)
            words[word] = i;
        pmb_region_end("stores");
    }
}

/* Two instructions a turn, and one to load the count. */
static inline __attribute__((always_inline)) void count_down(long turns)
{
#if defined(__aarch64__)
    __asm__ volatile("mov x9, %0; 1: subs x9, x9, 1; b.ne 1b" : : "r"(turns) : "x9", "cc");
#else
    __asm__ volatile("mov %0, %%rcx; 1: dec %%rcx; jnz 1b" : : "r"(turns) : "rcx", "cc");
#endif
}

/* A tail call would put the function's own last instructions inside the region. */
#define KEEP_EPILOGUE_OUT() __asm__ volatile("")

static __attribute__((noinline)) void loop_in(const char *name, long turns)
{
    pmb_region_begin(name);
    count_down(turns);
    pmb_region_end(name);
    KEEP_EPILOGUE_OUT();
}

static __attribute__((noinline)) void nothing_in(const char *name)
{
    pmb_region_begin(name);
    pmb_region_end(name);
    KEEP_EPILOGUE_OUT();
}

static void loop(void)
{
    loop_in("loop", amount);
    nothing_in("empty");
    pmb_region_begin("around");
    for (int i = 0; i < 100; i++)
        nothing_in("inside");
    pmb_region_end("around");
}

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* 38 calls of at least 0.1 ms, and 2 of at least `amount` ms. */
static void uneven(void)
{
    for (int i = 0; i < 40; i++) {
        pmb_region_begin("request");
        for (long until = now_ns() + (i % 20 == 7 ? amount * 1000000 : 100000); now_ns() < until;)
            continue;
        pmb_region_end("request");
        pmb_region_work("request", PMB_WORK_BYTES, 1 << 20);
    }
}

static volatile sig_atomic_t asked_to_end;

static void ask_to_end(int number)
{
    asked_to_end = number;
}

/* A server that hangs in the request after its `amount`th, until SIGTERM or a file `go-on`. It
 * does more as it shuts down. */
static void serves(void)
{
    signal(SIGTERM, ask_to_end);
    pmb_region_begin("main");
    for (long i = 0; i < amount; i++) {
        pmb_region_work("early", PMB_WORK_BYTES, 10);
        fault("early", 10);
        fault("request", 10);
        pmb_region_work("request", PMB_WORK_BYTES, 5);
    }
    pmb_region_work("early", PMB_WORK_BYTES, 10);
    pmb_region_begin("request");
    dprintf(open("hung", O_WRONLY | O_CREAT | O_APPEND, 0666), "hung\n");
    while (!asked_to_end && unlink("go-on") != 0)
        usleep(1000);
    pmb_region_end("request");
    fault("request", 1000);
    pmb_region_end("main");
}

static void *idle(void *unused)
{
    return unused;
}

static void late_thread(void)
{
    pthread_t id;
    nothing_in("early");
    pthread_create(&id, NULL, idle, NULL);
    pthread_join(id, NULL);
    loop();
}

/* Measures itself, and writes the result to standard output. */
static void alone(void)
{
    if (pmb_open(getenv("EVENTS")) != 0) {
        fprintf(stderr, "%s\n", pmb_last_error());
        exit(1);
    }
    loop();
    nested();
    if (pmb_write("/dev/stdout") != 0)
        exit(1);
    pmb_close();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {{"nested", nested},         {"threads", threads},    {"forks", forks},
                {"sized", sized},           {"stores", stores},      {"loop", loop},
                {"unbalanced", unbalanced}, {"alone", alone},        {"reuses", reuses},
                {"swaps", swaps},           {"daemon", daemon_like}, {"names", many_names},
                {"late", late_thread},      {"uneven", uneven},      {"serves", serves}};
    amount = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    for (size_t i = 0; argc > 1 && i < sizeof jobs / sizeof *jobs; i++) {
        if (strcmp(argv[1], jobs[i].name) == 0) {
            jobs[i].run();
            return 0;
        }
    }
    return 2;
}
