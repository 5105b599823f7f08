#include "base/text.h"
#include "runner/git/internal.h"
#include "runner/project/plan_report.h"
#include "runner/project/step.h"
#include "runner/project/step_failure.h"
#include "runner/project/version.h"
#include "tests/unit/unit.h"

static void versions_are_found_in_what_programs_print(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"v22.3.0\n", "22.3.0"},
        {"go version go1.19.8 linux/amd64", "1.19.8"},
        {"ruby 3.1.2p20 (2022-04-12 revision 4491bb740a)", "3.1.2"},
        {"8.0_392", "8.0"},
        {"This is version 4.", "4"},
        {"no number", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *version = version_in_text(cases[i][0]);
        assert_string_equal(text_or(version, "none"), text_or(cases[i][1], "none"));
    }
}

static void constraints_mean_what_they_do_to_conda(void **state)
{
    (void)state;
    static const struct {
        const char *version;
        const char *constraint;
        bool holds;
    } cases[] = {
        {"22.3.0", "*", true},
        {"22.3.0", "22", true},
        {"220.1", "22", false},
        {"3.11.2", "3.1", false},
        {"3.11.2", "3.11.*", true},
        {"3.11.2", "==3.11", false},
        {"3.11.0", "==3.11", true},
        {"3.11.2", "==3.11.*", true},
        {"3.11.2", "!=3.11.*", false},
        {"3.11.2", ">=3.9", true},
        {"3.9", ">3.9.0", false},
        {"3.9.1", "<=3.9", false},
        {"3.13.5", ">=3.10,<3.14", true},
        {"3.14.0", ">=3.10,<3.14", false},
        {"3.9.0", ">=3.10,<3.14", false},
        {"3.12.1", "~=3.10", true},
        {"4.0", "~=3.10", false},
        {"3.11.0", "~=3.10.2", false},
        {"20.1", "20|22", true},
        {"22.1", "20|22", true},
        {"21.1", "20|22", false},
        {"20.5", ">=18.18,<19|>=20.9", false},
        {"20.19", ">=18.18,<19|>=20.9", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (version_satisfies(cases[i].version, cases[i].constraint) != cases[i].holds)
            fail_msg("%s and %s", cases[i].version, cases[i].constraint);
}

static void bare_numbers_become_prefixes(void **state)
{
    (void)state;
    static const struct {
        const char *constraint;
        size_t parts;
        const char *spec;
    } cases[] = {
        {"*", 1, "*"},           {"22", 0, "22.*"}, {"22.1.7", 0, "22.1.7.*"},
        {"22.1.7", 1, "22.*"},   {"3", 2, "3.*"},   {"3.12.4|>=3.13.1,<4", 2, "3.12.*|>=3.13.1,<4"},
        {"3.12.*", 1, "3.12.*"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cleanup_free char *spec = version_for_conda(cases[i].constraint, cases[i].parts);
        assert_string_equal(spec, cases[i].spec);
    }
}

static void a_failure_gets_its_likely_remedy(void **state)
{
    (void)state;
    static const struct {
        const char *step;
        bool detected;
        enum box_user user;
        const char *output;
        const char *remedy;
    } cases[] = {
        {"setup", false, BOX_USER_ROOT, "The VM's disk is full.", "sandbox.disk_mib"},
        {"setup", false, BOX_USER_RUNNER, "sh: sudo: not found", "has no sudo"},
        {"setup", false, BOX_USER_RUNNER, "E: lock (13: Permission denied)", "put `sudo`"},
        {"setup", false, BOX_USER_ROOT, "./x: Permission denied", "glovebox exec"},
        {"install", false, BOX_USER_ROOT, "cat: a: No such file or directory", "only its `files`"},
        {"install", true, BOX_USER_ROOT, "zlib.h: No such file or directory", "`packages`"},
        {"build", true, BOX_USER_ROOT, "cat: a: No such file or directory", "your own `build`"},
        {"install", true, BOX_USER_ROOT, "bash: line 11: 101 Illegal instruction bun", "AVX"},
        {"tools", false, BOX_USER_ROOT, "SolverError: nothing provides", "conda-forge has"},
        {"tools", false, BOX_USER_ROOT, "connection refused", "CONDA_CHANNEL_ALIAS"},
        {"download", true, BOX_USER_ROOT, "", "network.allow"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct box_result result = {.exit_code = 1, .output = (char *)cases[i].output};
        cleanup_free char *remedy = failure_remedy(&(struct failure_evidence){
            cases[i].step, cases[i].detected, true, cases[i].user, &result, NULL});
        assert_contains(remedy, cases[i].remedy);
    }
}

static void a_written_step_s_failure_counts_first(void **state)
{
    (void)state;
    cleanup_step_failure struct step_failure kept = {0};
    step_failure_keep(&kept, &(struct step_failure){.step = "tools", .detected = true});
    step_failure_keep(&kept, &(struct step_failure){.step = "install", .detected = true});
    step_failure_keep(&kept, &(struct step_failure){0});
    assert_string_equal(kept.step, "tools");
    assert_false(step_failure_stops(&kept));
    step_failure_keep(&kept, &(struct step_failure){.step = "setup"});
    step_failure_keep(&kept, &(struct step_failure){.step = "build"});
    assert_string_equal(kept.step, "setup");
    assert_true(step_failure_stops(&kept));
}

static struct project_part *add_part(struct detection *detection, const char *dir,
                                     const char *ecosystem, const char *node)
{
    struct project_part *part = list_add(&detection->parts);
    *part = (struct project_part){.dir = xstrdup(dir),
                                  .ecosystem = xstrdup(ecosystem),
                                  .workspace = NO_VALUE,
                                  .download.run = xasprintf("%s download %s", ecosystem, node),
                                  .install.run = xasprintf("%s install", ecosystem),
                                  .build = xasprintf("%s build", ecosystem),
                                  .selected = true,
                                  .runs_checks = true};
    tool_versions_set(&part->tools, "node", node);
    list_add(&part->checks)->run = xasprintf("%s test", ecosystem);
    return part;
}

struct merged {
    struct settings settings;
    struct project_plan plan;
};

static void merged_free(struct merged *merged)
{
    project_plan_free(&merged->plan);
    settings_free(&merged->settings);
}

/* The head moves the touched part to pnpm and Node 24, and adds a part. The base is from before. */
static void merge_for(struct merged *out, const char *written, const char *login)
{
    struct error err;
    struct detection sides[SIDE_COUNT] = {0};
    settings_init(&out->settings);
    assert_int_equal(
        settings_apply(&out->settings, "test", written, strlen(written), SETTINGS_OPERATOR, &err),
        0);
    list_each (credential, &out->settings.sandbox.network.credentials)
        credential->value = xstrdup(login);
    out->plan.detection.image = xstrdup("packages.example.com/image:1");
    add_part(&out->plan.detection, "it's", "npm", "22");
    add_part(&out->plan.detection, "untouched", "yarn", "18")->selected = false;
    add_part(&sides[SIDE_HEAD], "it's", "pnpm", "24");
    add_part(&sides[SIDE_HEAD], "added", "npm", "16");
    add_part(&sides[SIDE_HEAD], "untouched", "yarn", "18");
    project_plan_merge(&out->plan, &out->settings, sides);
    detection_free(&sides[SIDE_HEAD]);
}

static void merge(struct merged *out, const char *written)
{
    merge_for(out, written, NULL);
}

static void assert_steps(const struct project_plan *plan, enum tree tree, const char *expected)
{
    static const char *const networks[] = {"project", "install", "public"};
    cleanup_buf struct buf text = {.max = 4 * KIB};
    list_each (step, &plan->steps) {
        if (step->tree != tree)
            continue;
        const char *what =
            text_or(tool_versions_get(&step->tools, "node"), text_or(step->title, step->script));
        buf_printf(&text, "%s%s %s: %s; ", step_kind_names[step->kind],
                   step->origin == ORIGIN_DETECTED ? "?" : "", networks[step->network], what);
    }
    assert_string_equal(buf_text(&text), expected);
}

#define DETECTED_BUILD "build? project: (cd './it'\\''s'\nnpm build\n); "

static void a_side_chooses_only_its_versions_and_dependencies(void **state)
{
    (void)state;
    CLEANUP(merged_free) struct merged merged = {0};
    merge(&merged, "auto: true");
    assert_steps(&merged.plan, TREE_HEAD,
                 "tools? public: 24; install? install: pnpm install; " DETECTED_BUILD);
    assert_steps(&merged.plan, TREE_BASE, DETECTED_BUILD);
    assert_steps(&merged.plan, TREE_TRUSTED,
                 "tools? public: 22; download? public: npm download 22; "
                 "install_hosts? public: npm install; ");
    assert_int_equal(merged.plan.checks.count, 1);
    assert_string_equal(merged.plan.checks.items[0].run, "npm test");
    assert_string_equal(merged.plan.image, "packages.example.com/image:1");
}

static void written_keys_win(void **state)
{
    (void)state;
    CLEANUP(merged_free) struct merged merged = {0};
    merge(&merged, "{auto: true, packages: [bc, dc], tools: {node: '20'}, install: [], build: make,"
                   " checks: [], sandbox: {image: default}}");
    assert_steps(&merged.plan, TREE_HEAD,
                 "packages public: bc, dc; tools public: 20; build project: make; ");
    assert_steps(&merged.plan, TREE_TRUSTED,
                 "packages public: bc, dc; tools public: 20; download? public: npm download 22; ");
    assert_int_equal(merged.plan.checks.count, 0);
    assert_null(merged.plan.image);
}

static void without_auto_nothing_detected_is_used(void **state)
{
    (void)state;
    CLEANUP(merged_free) struct merged merged = {0};
    merge(&merged, "{}");
    assert_int_equal(merged.plan.steps.count + merged.plan.checks.count, 0);
    assert_null(merged.plan.image);
}

static void install_scripts_name_no_host_beside_anything_private(void **state)
{
    (void)state;
#define LOGIN "network: {credentials: [{url: 'https://packages.example.com/', env: LOGIN}]}"
    static const struct {
        const char *settings;
        const char *login;
        bool learns;
    } cases[] = {
        {"network: {allow: [packages.example.com]}", NULL, true},
        {LOGIN, NULL, true},
        {LOGIN, "secret", false},
        {"network: {private: [packages.example.com]}", NULL, false},
        {"install: {run: make, files: ['**']}", NULL, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(merged_free) struct merged merged = {0};
        cleanup_free char *written = xasprintf("auto: true\n%s", cases[i].settings);
        merge_for(&merged, written, cases[i].login);
        assert_non_null(project_plan_find(&merged.plan, STEP_DOWNLOAD, TREE_TRUSTED));
        if (!project_plan_find(&merged.plan, STEP_INSTALL_HOSTS, TREE_TRUSTED) == cases[i].learns)
            fail_msg("case %zu", i);
    }
}

static void a_report_s_plan_grants_no_network(void **state)
{
    (void)state;
    static const char text[] =
        "{\"schema\": 1, \"status\": \"complete\", \"config\": {\"auto\": true, \"packages\": "
        "[\"bc\"],"
        " \"build\": \"make\", \"network\": {\"allow\": [\"packages.example.com\"]}},"
        " \"environment\": {\"auto\": true, \"hosts\": [\"packages.example.com\"],"
        " \"plan\": [{\"kind\": \"download\", \"network\": \"public\", \"script\": \"x\"}],"
        " \"sides\": {\"head\": {\"tools\": {\"node\": \"22\"},"
        " \"install\": [{\"run\": \"npm ci\", \"files\": [\"a\"]}]}}}}";
    struct error err;
    cleanup_report struct report report = {0};
    CLEANUP(merged_free) struct merged merged = {0};
    settings_init(&merged.settings);
    assert_int_equal(report_parse(&report, text, strlen(text), &err), 0);
    assert_int_equal(plan_report_apply_settings(&merged.settings, &report, true, &err), 0);
    assert_int_equal(plan_report_read(&merged.plan, &report, &merged.settings, &err), 0);
    assert_steps(&merged.plan, TREE_HEAD,
                 "packages project: bc; tools? project: 22; install project: npm ci; "
                 "build project: make; ");
    assert_steps(&merged.plan, TREE_TRUSTED, "");
    assert_false(merged.settings.automatic || merged.plan.hosts.count ||
                 network_policy_grants_any(&merged.settings.sandbox.network));
}

static void detected_packages_join_the_written_ones_and_replay(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"auto: true", "php-cli, php-gd"},
        {"{auto: true, packages: [bc, php-gd]}", "bc, php-gd, php-cli"},
        {"{auto: true, sandbox: {image: other}}", "none"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        struct project project = {0};
        struct detection sides[SIDE_COUNT] = {0};
        settings_init(&project.settings);
        assert_int_equal(settings_apply(&project.settings, "test", cases[i][0], strlen(cases[i][0]),
                                        SETTINGS_OPERATOR, &err),
                         0);
        strings_add(&add_part(&project.plan.detection, "a", "Composer", "*")->packages, "php-cli");
        struct project_part *changed = add_part(&sides[SIDE_HEAD], "a", "Composer", "*");
        strings_add(&changed->packages, "php-cli");
        strings_add(&changed->packages, "php-gd");
        project_plan_merge(&project.plan, &project.settings, sides);
        detection_free(&sides[SIDE_HEAD]);
        const struct step *head = project_plan_find(&project.plan, STEP_PACKAGES, TREE_HEAD);
        assert_string_equal(head ? head->title : "none", cases[i][1]);
        if (i == 0)
            assert_string_equal(
                project_plan_find(&project.plan, STEP_PACKAGES, TREE_TRUSTED)->title, "php-cli");

        cleanup_report struct report report = {0};
        CLEANUP(merged_free) struct merged replayed = {0};
        project.has_plan = true;
        project.repository = &(struct repository){0};
        plan_report_write(&report, &project);
        settings_init(&replayed.settings);
        assert_int_equal(plan_report_apply_settings(&replayed.settings, &report, true, &err), 0);
        assert_int_equal(plan_report_read(&replayed.plan, &report, &replayed.settings, &err), 0);
        const struct step *again = project_plan_find(&replayed.plan, STEP_PACKAGES, TREE_HEAD);
        assert_string_equal(again ? again->script : "none", head ? head->script : "none");
        project_plan_free(&project.plan);
        settings_free(&project.settings);
    }
}

static void a_step_s_time_limit_follows_the_budget(void **state)
{
    (void)state;
    static const int cases[][2] = {{5, 20}, {30, 20}, {90, 60}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(step_seconds_max(&(struct settings){.budget.minutes = cases[i][0]}),
                         cases[i][1] * 60);
}

static void nothing_advises_turning_on_what_is_on(void **state)
{
    (void)state;
    for (int is_program = 0; is_program < 2; is_program++) {
        for (int automatic = 0; automatic < 2; automatic++) {
            struct shell_result result = {.box.exit_code = 1,
                                          .missing = {(char[]){"zlib"}, is_program},
                                          .is_under_auto = automatic};
            cleanup_free char *obstacle = shell_obstacle(&result);
            assert_contains(obstacle, "`setup`");
            assert_int_equal(strstr(obstacle, "`auto`") == NULL, automatic);
        }
    }
}

static void parts_share_one_version_of_a_tool(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"*", ">=18", ">=18"},       {">=18", "*", ">=18"},
        {">=18", "22", "22"},        {"22", ">=18", "22"},
        {">=18", "<23", ">=18,<23"}, {"20", "22", "20"},
        {">=18", ">=18", ">=18"},    {"<19|>=20", ">=18", "<19|>=20"},
        {"22|24|26", "20", "20"},    {"18,>=18.1", "18.4", "18.4"},
        {"20", "22|24", "20"},       {">=18", "22|24", "22|24"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CLEANUP(merged_free) struct merged merged = {0};
        settings_init(&merged.settings);
        merged.settings.automatic = true;
        add_part(&merged.plan.detection, "a", "npm", cases[i][0]);
        add_part(&merged.plan.detection, "b", "npm", cases[i][1]);
        project_plan_merge(&merged.plan, &merged.settings, (struct detection[SIDE_COUNT]){0});
        assert_string_equal(
            tool_versions_get(&project_plan_find(&merged.plan, STEP_TOOLS, TREE_TRUSTED)->tools,
                              "node"),
            cases[i][2]);
    }
}

int main(void)
{
    json_setup();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_found_in_what_programs_print),
        cmocka_unit_test(constraints_mean_what_they_do_to_conda),
        cmocka_unit_test(bare_numbers_become_prefixes),
        cmocka_unit_test(a_failure_gets_its_likely_remedy),
        cmocka_unit_test(a_written_step_s_failure_counts_first),
        cmocka_unit_test(a_side_chooses_only_its_versions_and_dependencies),
        cmocka_unit_test(written_keys_win),
        cmocka_unit_test(without_auto_nothing_detected_is_used),
        cmocka_unit_test(install_scripts_name_no_host_beside_anything_private),
        cmocka_unit_test(a_report_s_plan_grants_no_network),
        cmocka_unit_test(detected_packages_join_the_written_ones_and_replay),
        cmocka_unit_test(a_step_s_time_limit_follows_the_budget),
        cmocka_unit_test(nothing_advises_turning_on_what_is_on),
        cmocka_unit_test(parts_share_one_version_of_a_tool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
