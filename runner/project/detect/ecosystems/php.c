/* Composer. */
#include "runner/project/detect/jailed/ecosystem.h"

#define COMPOSER "composer --no-interaction --no-progress"
/* conda-forge has no Composer, so it and PHP are Debian's. */
#define PACKAGES "composer php-cli php-curl php-mbstring php-sqlite3 php-xml php-zip"
/* The common extensions that are packages of their own. Many others are built in. */
#define EXTENSIONS                                                                                 \
    "amqp|apcu|bcmath|bz2|gd|gmp|imagick|intl|ldap|memcached|mongodb|mysql|odbc|pgsql|redis|soap|" \
    "tidy|uuid|yaml"

static void add_check(struct draft *draft, const json_t *manifest)
{
    bool uses_pest = strings_contain(doc_keys(manifest, "require-dev"), "pestphp/pest");
    const char *tool = uses_pest ? "pest" : "phpunit";
    const char *programs = text_or(doc_text(manifest, "config/bin-dir"), "vendor/bin");
    const char *program = shell_word(formatted("%s/%s", programs, tool));
    if (!folder_has(draft->folder, "phpunit.xml phpunit.xml.dist phpunit.dist.xml"))
        return;
    draft_add_check(draft, tool, formatted("%s --no-coverage --log-junit " JUNIT_FILE, program),
                    JUNIT_FILE);
    script_add(&draft->part.one_test, "%s FILE --filter NAME", program);
}

static void detect_php(struct draft *draft)
{
    struct folder folder = draft->folder;
    struct project_part *part = &draft->part;
    const json_t *manifest = folder_parse(folder, "composer.json", FORMAT_JSON);
    const json_t *lock = folder_parse(folder, "composer.lock", FORMAT_JSON);
    add_check(draft, manifest);
    /* Many a front-end library has this manifest only to be listed. */
    if (!part->checks.count && !doc_has(manifest, "require/* require-dev/*"))
        return;
    part->ecosystem = xstrdup("Composer");
    struct strings *repositories = doc_texts(manifest, "repositories/url repositories/*/url");
    draft_add_needs(draft, texts_matching(repositories, "^\\.\\./[^*]*"));
    strings_add(&part->env, "COMPOSER_ALLOW_SUPERUSER=1");

    /* Plugins and scripts are code, so Composer gets no file of the project here. */
    struct strings *urls = doc_texts(lock, "packages/dist/url packages-dev/dist/url");
    draft_start_download(draft, texts_merge(texts_merge(texts_new(), repositories), urls));
    script_add(&part->download.run,
               COMPOSER " require --no-plugins --no-scripts --no-audit psr/log");

    struct strings *required = doc_keys(manifest, "require require-dev");
    texts_merge(required, doc_keys(lock, "packages/require packages-dev/require"));
    texts_merge(&part->packages, texts_split(PACKAGES));
    each_text (name, texts_matching(required, "^ext-(?:pdo_)?(" EXTENSIONS ")i?\\z"))
        texts_add(&part->packages, formatted("php-%s", name));
    /* What needs the sources, such as a repository of folders, is left to `setup`. */
    script_add(&part->install.run, COMPOSER " install --no-scripts --no-autoloader || true");
    step_add_files(&part->install, folder, "composer.json composer.lock patches");
    script_add(&part->setup, COMPOSER " install");
}

const struct ecosystem php_ecosystem = {
    .manifests = "composer.json", .languages = "php", .detect = detect_php};
