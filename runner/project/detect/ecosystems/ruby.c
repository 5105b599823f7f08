/* Bundler. A Gemfile is code, so only a few literals in it are read. */
#include "runner/project/detect/jailed/ecosystem.h"

EMBED_TEXT(ruby_functions, "runner/project/detect/ecosystems/ruby.sh");

#define VERSION "(\\d\\.\\d+(?:\\.\\d+)?)"
#define BUNDLE_INSTALL "bundle install --local >/dev/null 2>&1 || bundle install"

static void add_check(struct draft *draft)
{
    struct folder folder = draft->folder;
    bool uses_rspec = folder_has(folder, "spec/**/*_spec.rb") &&
                      folder_match(folder, "Gemfile *.gemspec", "rspec");
    if (uses_rspec)
        draft_add_check(draft, "rspec",
                        "json=$(mktemp) && trap 'rspec_to_junit \"$json\"' EXIT\n"
                        "bundle exec rspec --no-fail-fast -f progress -f json -o \"$json\"",
                        JUNIT_FILE);
    else if (folder_has(folder, "test/**/*.rb spec/**/*.rb") && folder_has(folder, "Rakefile"))
        draft_add_check(draft, "rake test", "TESTOPTS=-v bundle exec rake test", NULL);
    else if (folder_has(folder, "test/**/*.rb"))
        draft_add_check(draft, "rake test",
                        "bundle exec ruby -Ilib -Itest -e 'Dir[\"./test/**/{test_*,*_test}.rb\"]"
                        ".sort.each { |file| require file }' -- -v",
                        NULL);
    script_add(&draft->part.one_test, "bundle exec %s",
               uses_rspec ? "rspec FILE -e NAME" : "ruby -Ilib -Itest FILE -n NAME");
}

static void detect_ruby(struct draft *draft)
{
    struct folder folder = draft->folder;
    struct project_part *part = &draft->part;
    const char *gemfile = folder_read(folder, "Gemfile");
    const char *least =
        folder_match(folder, "*.gemspec", "required_ruby_version *=.*?>= *(\\d[\\d.]*)");
    part->ecosystem = xstrdup("Bundler");
    draft_add_needs(draft, match_all(gemfile, "\\bpath(?::| *=>) *[\"']([^\"']+)"));
    draft_want_tool(draft, "ruby", nearest_match(folder, ".ruby-version", "^(?:ruby-)?" VERSION));
    draft_want_tool(draft, "ruby", match_first(pinned_version(folder, "ruby"), "^" VERSION));
    draft_want_tool(draft, "ruby", match_first(gemfile, "(?m)^ruby +[\"'](\\d[\\d.]+)[\"']"));
    draft_want_tool(draft, "ruby", least ? formatted(">=%s", least) : NULL);
    draft_want_tool(draft, "ruby", TOOL_ANY_VERSION);

    struct strings *urls = texts_new();
    each_text (source, match_all(gemfile, "(?m)^ *source[ (]+[\"']([^\"'#]+?)/?[\"']"))
        texts_add(urls, formatted("%s/info/rake", source));
    texts_merge(urls, folder_search(folder, "Gemfile.lock", "(?m)^  remote: (\\S+)"));
    if (!draft_start_download(draft, urls))
        script_add(&part->download.run, "gem fetch rake");

    /* A gemspec reads the version from the sources. If it needs more, `setup` installs the rest. */
    script_add(&part->install.run, "link_compilers\n" BUNDLE_INSTALL " || true");
    step_add_files(&part->install, folder, "Gemfile* **/*.gemspec .ruby-version VERSION");
    if (folder_has(folder, "lib/**/version.rb"))
        step_add_files(&part->install, folder, "lib/**/version.rb");
    else if (folder_has(folder, "*.gemspec"))
        step_add_files(&part->install, folder, "lib/*.rb");
    script_add(&part->setup, "bundle check || " BUNDLE_INSTALL);
    add_check(draft);
}

const struct ecosystem ruby_ecosystem = {.manifests = "Gemfile",
                                         .languages = "rb c h",
                                         .functions = ruby_functions,
                                         .detect = detect_ruby};
