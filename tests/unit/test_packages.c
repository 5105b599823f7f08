#include "base/text.h"
#include "runner/project/packages.h"
#include "sandbox/image/debian.h"
#include "tests/unit/unit.h"

static void only_plain_names_are_accepted(void **state)
{
    (void)state;
    static const char *const good[] = {"libpq-dev", "g++", "libsdl1.2-dev", "7zip"};
    static const char *const bad[] = {"",      "-y",     "sudo-",     "a b", "a=1",
                                      "a/sid", "a:i386", "./a.deb",   "a*",  "a\nb",
                                      "$(a)",  "Git",    "?essential"};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_int_equal(debian_package_check(good[i], &err), 0);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(debian_package_check(bad[i], &err), -1);
}

static void order_and_repeats_do_not_change_the_script(void **state)
{
    (void)state;
    cleanup_strings struct strings names = {0};
    strings_add(&names, "b");
    strings_add(&names, "a");
    cleanup_free char *one = packages_script(&names);
    strings_add(&names, "b");
    cleanup_free char *other = packages_script(&names);
    assert_string_equal(one, other);
    assert_true(text_starts_with(one, "set -- a b\n"));
}

static void a_failure_gets_its_remedy(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"E: Unable to locate package pq-dev\nE: Unable to locate package g++9\n",
         "no package named `pq-dev`, `g++9` exists"},
        {"E: Package 'awk' has no installation candidate\n", "`awk` exists"},
        {"the image has no apt-get\n", "an image with apt"},
        {"E: Failed to fetch x 503\nthe lists of packages could not be downloaded\n", "--mirror"},
        {"E: Failed to fetch x 404\n", "did not serve a package"},
        {"The following packages have unmet dependencies:\n", "cannot be installed together"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *remedy = packages_remedy(cases[i][0]);
        assert_contains(remedy, cases[i][1]);
    }
    assert_null(packages_remedy("E: Sub-process /usr/bin/dpkg returned an error code (1)\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_plain_names_are_accepted),
        cmocka_unit_test(order_and_repeats_do_not_change_the_script),
        cmocka_unit_test(a_failure_gets_its_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
