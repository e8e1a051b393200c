/* cmocka, with a `main` that runs each TEST of the file in the order in which they are written. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static struct CMUnitTest all_tests[1024];

#define TEST_WITH(name, setup, teardown)                                                           \
    static void name(void **);                                                                     \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        enum {                                                                                     \
            INDEX = __COUNTER__                                                                    \
        };                                                                                         \
        _Static_assert(INDEX < sizeof all_tests / sizeof *all_tests, "split this file");           \
        all_tests[INDEX] =                                                                         \
            (struct CMUnitTest)cmocka_unit_test_setup_teardown(name, setup, teardown);             \
    }                                                                                              \
    static void name(__attribute__((unused)) void **state)
#define TEST(name) TEST_WITH(name, NULL, NULL)

int main(void)
{
    struct CMUnitTest *end = all_tests;
    for (size_t i = 0; i < sizeof all_tests / sizeof *all_tests; i++)
        if (all_tests[i].name) /* other macros use __COUNTER__ too */
            *end++ = all_tests[i];
    return _cmocka_run_group_tests("tests", all_tests, (size_t)(end - all_tests), NULL, NULL);
}
