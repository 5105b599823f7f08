#include "base/process.h"
#include "base/text.h"
#include "runner/config/document.h"
#include "runner/config/script.h"
#include "runner/config/settings.h"
#include "tests/unit/unit.h"

#include <math.h>

static const char clean[] = "setup: |\n  npm ci\n  echo é\n"
                            "paths: {ignore: [vendor/**], generated: [vendor/**]}\n"
                            "checks: [{name: npm test, run: npm test}]\n"
                            "review: {fail_on: high, second_opinion: false}\n"
                            "budget: {tokens: 2000000}\n";

static void apply(struct settings *settings, enum settings_source source, const char *text)
{
    struct error err;
    if (settings_apply(settings, "f.yml", text, strlen(text), source, &err) < 0)
        fail_msg("%s", err.message);
}

static char *effect_of(const char *bytes, size_t length)
{
    cleanup_settings struct settings settings;
    settings_init(&settings);
    struct error err;
    if (settings_apply(&settings, "f.yml", bytes, length, SETTINGS_OPERATOR, &err) < 0)
        fail_msg("%s", err.message);
    cleanup_json json_t *json = settings_to_json(&settings);
    return json_print(json, 0);
}

static void assert_same_effect(const char *bytes, size_t length, const char *reference)
{
    cleanup_free char *actual = effect_of(bytes, length);
    cleanup_free char *expected = effect_of(reference, strlen(reference));
    assert_string_equal(actual, expected);
}

static void assert_refused(enum settings_source source, const char *text, const char *message)
{
    cleanup_settings struct settings settings;
    settings_init(&settings);
    struct error err;
    if (settings_apply(&settings, "f.yml", text, strlen(text), source, &err) == 0)
        fail_msg("accepted: %s", text);
    assert_contains(err.message, message);
}

static void empty_files_give_the_defaults(void **state)
{
    (void)state;
    static const char defaults[] =
        "sandbox: {image: default, snapshot: true, "
        "vmm: qemu, accel: auto}\n"
        "review: {min_severity: low, max_comments: 15, fail_on: none, fail_on_partial: true, "
        "second_opinion: true, max_turns: 60}\n"
        "budget: {usd: 3, tokens: 40000000, minutes: 30}\n";
    static const char *const empty[] = {
        "", "\xef\xbb\xbf", "# nothing\n", "---\n", "{}", "review:\nchecks:\nsetup: ~\n---\n"};
    for (size_t i = 0; i < COUNT_OF(empty); i++)
        assert_same_effect(empty[i], strlen(empty[i]), defaults);
}

static void encodings_mean_the_same(void **state)
{
    (void)state;
    cleanup_buf struct buf windows = {.max = KIB};
    cleanup_buf struct buf little = {.max = KIB};
    cleanup_buf struct buf big = {.max = KIB};
    buf_add_text(&windows, "\xef\xbb\xbf");
    buf_add_text(&little, "\xff\xfe");
    buf_add_text(&big, "\xfe\xff");
    for (const char *at = clean; *at;) {
        uint32_t c = 0;
        at += utf8_decode(&c, at, strlen(at));
        buf_add_text(&windows, c == '\n' ? "\r" : "");
        utf8_encode(&windows, c);
        buf_add(&little, (char[]){(char)c, 0}, 2);
        buf_add(&big, (char[]){0, (char)c}, 2);
    }
    assert_same_effect(windows.data, windows.length, clean);
    assert_same_effect(little.data, little.length, clean);
    assert_same_effect(big.data, big.length, clean);
}

static void spellings_mean_the_same(void **state)
{
    (void)state;
    static const char loose[] = "x-shared: &shared {fail_on: low, second_opinion: No}\n"
                                "setup: [\"npm ci\\necho é\\n\"]\n"
                                "paths: {ignore: &ignored vendor/**, generated: [[*ignored]]}\n"
                                "checks: npm test\n"
                                "review: {<<: *shared, fail_on: HIGH, fail_on_partial: 'Yes'}\n"
                                "budget: {tokens: 2_000_000, usd: '3', minutes: 3e1}\n";
    assert_same_effect(loose, strlen(loose), clean);
}

static void what_is_written_reads_back(void **state)
{
    (void)state;
    static const char all[] =
        "instructions: [Be brief., {path: src/**, text: 'null'}]\n"
        "env: {CI: true, EMPTY: , V: 1.10}\nbuild: [a, b]\n"
        "auto: true\nuser: runner\ntools: {python: 3.10, go: , node: '>=20,<23|24.*'}\n"
        "install: {run: a, files: b, dir: c}\nreview: {fail_on_checks: true}\n"
        "checks: {run: a, dir: web, timeout_minutes: 1.5, results: r/*.xml}\n"
        "network: {allow: packages.example.com, tunnel: 'db.example.com:5432'}\n"
        "models: {compatible/a.b: {context: 8192, price: {input: 0, output: 0.5},\n"
        "  params: {max_tokens: null, seed: 1, x: {y: [off, '2', 0.5, True]}}}}\n";
    cleanup_free char *written = effect_of(all, strlen(all));
    assert_contains(written, "\"env\":{\"CI\":\"true\",\"EMPTY\":\"\",\"V\":\"1.10\"}");
    assert_contains(written,
                    "{\"max_tokens\":null,\"seed\":1,\"x\":{\"y\":[\"off\",\"2\",0.5,true]}}");
    assert_contains(written,
                    "\"tools\":{\"python\":\"3.10\",\"go\":\"*\",\"node\":\">=20,<23|24.*\"}");
    assert_contains(written, "\"install\":[{\"run\":\"a\",\"files\":[\"b\"],\"dir\":\"c\"}]");
    assert_contains(written, "\"dir\":\"web\",\"timeout_minutes\":1.5,\"results\":[\"r/*.xml\"]");
    assert_same_effect(written, strlen(written), all);
}

static void mistakes_are_located(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"\nreview:\n  fail_no: high",
         "f.yml:3: review.fail_no: unknown key; did you mean \"fail_on\""},
        {"fail_on: high", "did you mean \"fail_on\" under \"review\""},
        {"checks:\n- run: a\n- rum: b", "f.yml:3: checks.rum: unknown key; did you mean \"run\""},
        {"checks:\n- a\n- name: b", "f.yml:3: checks: a check needs `run`"},
        {"services: {}", "unknown key; the keys here are paths, git, instructions, env"},
        {"secrets: {}", "the keys here are"},
        {"containers: true", "the keys here are"},
        {"review: {language: de}", "the keys here are min_severity, "},
        {"biuld: a", "did you mean \"build\""},
        {"checks: {run: a, timeout: 1}", "did you mean \"timeout_minutes\""},
        {"checks: {run: a, dir: a/../..}", "checks.dir: expected a folder inside"},
        {"install: {run: a, dir: /etc}", "install.dir: expected a folder inside"},
        {"install: npm ci", "expected {run: COMMAND, files:"},
        {"install: {files: a}", "needs `run`"},
        {"user: me", "one of root, runner"},
        {"tools: {-c: 1}", "a tool's name"},
        {"tools: {'other::node': 1}", "a tool's name"},
        {"tools: {node: '22; id'}", "tools.node: expected a version"},
        {"tools: {node: '22,'}", "expected a version"},
        {"tools: {node: --help}", "expected a version"},
        {"tools: {node: ''}", "expected a version"},
        {"instructions: {path: a}", "needs `text`"},
        {"review: {fail_on: hihg}", "one of low, medium, high, critical, none, not \"hihg\""},
        {"review: {min_severity: none}", "one of low, medium, high, critical, not"},
        {"review: {second_opinion: maybe}", "expected true or false"},
        {"review: high", "f.yml:1: review: expected a mapping"},
        {"budget: {usd: -1}", "budget.usd: expected a number from 0 to 1000000"},
        {"budget: {usd: .nan}", "expected a number"},
        {"budget:\n usd: 1,5", "expected a number"},
        {"budget: {tokens: 1e99}", "expected a whole number"},
        {"sandbox: {cpus: 1.5}", "expected a whole number from 1 to 64"},
        {"sandbox: {cpus: 65}", "expected a whole number from 1 to 64"},
        {"env: {A=B: c}", "env.A=B: a variable's name"},
        {"env: {A: [b]}", "expected text"},
        {"network: {allow: ['*']}", "f.yml:1: network.allow: "},
        {"models: {gpt: {}}", "models.gpt: a model is named"},
        {"models: {openai/a: {params: {tools: []}}}", "params.tools: Glovebox sets this"},
        {"models: {openai/a: {params: {max_tokens: lots}}}", "expected a whole number"},
        {"paths: {ignore: ['*.{a,b}']}", "braces are not expanded"},
        {"paths:\n  ignore:\n  - *.js", "f.yml:3: invalid YAML"},
        {"paths:\n  ignore:\n  - *.js", "starts with * in quotes"},
        {"paths:\n  ignore:\n  - !keep", "f.yml:3: put a value that starts with ! in quotes"},
        {"setup:\u00a0make\nbuild: make", "no-break spaces"},
        {"review:\n\tfail_on: high", "not tabs"},
        {"setup: a\nsetup: b", "f.yml:2: setup: already given on line 1"},
        {"setup: a\n---\nbuild: b", "f.yml:3: a second document"},
        {"setup: \"a\\0b\"", "NUL"},
        {"setup: a\n\nbuild: \x7f", "f.yml:3: invalid YAML"},
        {"x-a: &a [*a]", "no anchor &a"},
        {"review: {<<: 1}", "<< takes a mapping"},
        {"- a", "f.yml:1: expected a mapping"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(SETTINGS_OPERATOR, cases[i][0], cases[i][1]);
}

static void a_repository_cannot_widen_the_host(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "network: {tunnel: a.example.com}",
        "network: {private: [a.example.com]}",
        "sandbox: {cpus: 4}",
        "sandbox: {memory_mib: 4096}",
        "sandbox: {disk_mib: 4096}",
        "sandbox: {snapshot: false}",
        "sandbox: {vmm: firecracker}",
        "x-a: &a {accel: tcg}\nsandbox: {<<: *a}",
        "models: {compatible/a: {params: {api_base: 'https://example.com'}}}",
        "models: {openai/a: {params: {store: true}}}",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(SETTINGS_REPOSITORY, cases[i], "move");
        assert_refused(SETTINGS_REPOSITORY, cases[i], "--config");
        cleanup_free char *accepted = effect_of(cases[i], strlen(cases[i]));
    }
}

static void the_operator_has_the_last_word(void **state)
{
    (void)state;
    cleanup_settings struct settings settings;
    settings_init(&settings);
    apply(&settings, SETTINGS_REPOSITORY,
          "sandbox: {image: registry.example.com/a}\nenv: {A: 1, AB: 2}\nsetup: a\nbuild: b\n"
          "network: {allow: [a.example.com], tunnel: []}\n"
          "models: {openai/a: {context: 9000, price: {input: 0, cached_input: 0}},\n"
          "         openai/b: {price: {input: 0}}}");
    assert_true(settings.sandbox.image_untrusted);
    assert_false(settings_model(&settings, "openai/b")->price_only_raises);

    apply(&settings, SETTINGS_OPERATOR,
          "sandbox: {cpus: 1}\nenv: {A: 3}\nsetup:\nnetwork: {allow: []}\nbudget: {usd: 1}\n"
          "models: {openai/a: {price: {input: 5}}}");
    assert_true(settings.sandbox.image_untrusted);
    assert_int_equal(settings.sandbox.env.count, 2);
    assert_true(strings_contain(&settings.sandbox.env, "A=3"));
    assert_null(settings.setup);
    assert_string_equal(settings.build, "b");
    assert_int_equal(settings.sandbox.network.allow.count, 0);
    const struct model_setting *repriced = settings_model(&settings, "openai/a");
    assert_int_equal(repriced->context, 9000);
    assert_true(isnan(repriced->price.cached_input) && !repriced->price_only_raises);
    assert_true(settings_model(&settings, "openai/b")->price_only_raises);

    apply(&settings, SETTINGS_OPERATOR, "sandbox: {image: ours}");
    assert_false(settings.sandbox.image_untrusted);
}

static void written_keys_are_told_from_defaults(void **state)
{
    (void)state;
    cleanup_settings struct settings settings;
    settings_init(&settings);
    apply(&settings, SETTINGS_REPOSITORY, "user: root\nchecks: []\nsetup:\nauto:\n");
    apply(&settings, SETTINGS_OPERATOR, "sandbox: {image: default}");
    assert_true(settings_written(&settings, "user") && settings_written(&settings, "checks"));
    assert_true(settings_written(&settings, "setup") &&
                settings_written(&settings, "sandbox.image"));
    assert_false(settings_written(&settings, "auto") || settings_written(&settings, "build"));
}

static void any_failing_line_fails_a_list(void **state)
{
    (void)state;
    static const struct {
        const char *setup;
        int exit_code;
        const char *shown;
    } cases[] = {
        {"[\"false\\necho a\", echo b]", 1, "false\necho a\necho b"},
        {"[echo a, \"(exit 7)\\necho b\"]", 7, "echo a\n(exit 7)\necho b"},
        {"[(exit 5) && echo a, echo b]", 5, "(exit 5) && echo a\necho b"},
        {"['A=1 # note', \"cat <<E\\nE\\n\", test $A = 1]", 0,
         "A=1 # note\ncat <<E\nE\ntest $A = 1"},
        /* As reports of version 0.1.0 hold a list. */
        {"\"{\\ntrue\\n} || exit\\n{\\n(exit 4)\\n} || exit\\n\"", 4,
         "{\ntrue\n} || exit\n{\n(exit 4)\n} || exit\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_settings struct settings settings;
        settings_init(&settings);
        cleanup_free char *file = xasprintf("setup: %s", cases[i].setup);
        apply(&settings, SETTINGS_REPOSITORY, file);
        cleanup_free char *shown = script_display(settings.setup);
        assert_string_equal(shown, cases[i].shown);

        struct process_spec spec = {
            .argv = (const char *const[]){"/bin/bash", "-ec", settings.setup, NULL}};
        cleanup_process struct process shell = {0};
        struct error err;
        int exit_code = -1;
        if (process_spawn(&shell, &spec, &err) < 0 ||
            process_wait(&shell, &exit_code, deadline_in(MINUTE_MS), &err) < 0)
            fail_msg("%s", err.message);
        assert_int_equal(exit_code, cases[i].exit_code);
    }
}

static void bombs_are_refused(void **state)
{
    (void)state;
    cleanup_buf struct buf text = {.max = SETTINGS_FILE_MAX + 1};
    buf_add_text(&text, "x-0: &a0 [a]\n");
    for (int i = 0; i < 25; i++)
        buf_printf(&text, "x-%d: &a%d [*a%d, *a%d, *a%d]\n", i + 1, i + 1, i, i, i);
    assert_refused(SETTINGS_REPOSITORY, text.data, "with its aliases written out");

    buf_truncate(&text, 0);
    buf_add_text(&text, "x-0: &a0 [a]\n");
    for (int i = 0; i < DOCUMENT_DEPTH_MAX; i++)
        buf_printf(&text, "x-%d: &a%d [*a%d]\n", i + 1, i + 1, i);
    assert_refused(SETTINGS_REPOSITORY, text.data, "levels deep");

    buf_truncate(&text, 0);
    while (text.length < SETTINGS_FILE_MAX)
        buf_add_char(&text, '[');
    assert_refused(SETTINGS_REPOSITORY, text.data, "levels deep");

    text.data[0] = '#';
    assert_same_effect(text.data, text.length, "");
    buf_add_char(&text, '\n');
    assert_refused(SETTINGS_REPOSITORY, text.data, "larger than 256 KiB");
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_files_give_the_defaults),
        cmocka_unit_test(encodings_mean_the_same),
        cmocka_unit_test(spellings_mean_the_same),
        cmocka_unit_test(what_is_written_reads_back),
        cmocka_unit_test(mistakes_are_located),
        cmocka_unit_test(a_repository_cannot_widen_the_host),
        cmocka_unit_test(the_operator_has_the_last_word),
        cmocka_unit_test(written_keys_are_told_from_defaults),
        cmocka_unit_test(any_failing_line_fails_a_list),
        cmocka_unit_test(bombs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
