#include "base/text.h"
#include "runner/git/submodule_url.h"
#include "tests/unit/unit.h"

static void an_address_becomes_https_or_is_refused(void **state)
{
    (void)state;
    static const char parent[] = "https://git.example.com/org/app.git";
    static const struct {
        const char *written;
        const char *parent;
        const char *url; /* NULL if it is refused */
    } cases[] = {
        {"../lib.git", parent, "https://git.example.com/org/lib.git"},
        {"../../other/lib", parent, "https://git.example.com/other/lib"},
        {"./lib", parent, "https://git.example.com/org/app.git/lib"},
        {"git@git.example.com:org/lib.git", parent, "https://git.example.com/org/lib.git"},
        {"org-12@git.example.com:org/lib", parent, "https://git.example.com/org/lib"},
        {"ssh://git@git.example.com:22/org/lib", parent, "https://git.example.com/org/lib"},
        {"git://other.example.com/lib", parent, "https://other.example.com/lib"},
        {"https://other.example.com/lib", parent, "https://other.example.com/lib"},
        {"../lib", "http://git.example.com/app", "http://git.example.com/lib"},
        {"http://other.example.com/lib", parent, NULL},
        {"file:///srv/lib", parent, NULL},
        {"/srv/lib", parent, NULL},
        {"", parent, NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *url = NULL;
        struct error err;
        assert_int_equal(submodule_url(&url, cases[i].written, cases[i].parent, &err),
                         cases[i].url ? 0 : -1);
        assert_string_equal(text_or(url, "refused"), text_or(cases[i].url, "refused"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_address_becomes_https_or_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
