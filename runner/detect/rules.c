#include "runner/detect/rules.h"

#include "base/embed.h"
#include "runner/config/document.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

EMBED_TEXT(common_rules, "runner/detect/ecosystems/common.yml");
EMBED_TEXT(javascript_rules, "runner/detect/ecosystems/javascript.yml");
EMBED_TEXT(python_rules, "runner/detect/ecosystems/python.yml");
EMBED_TEXT(go_rules, "runner/detect/ecosystems/go.yml");
EMBED_TEXT(rust_rules, "runner/detect/ecosystems/rust.yml");
EMBED_TEXT(java_rules, "runner/detect/ecosystems/java.yml");
EMBED_TEXT(ruby_rules, "runner/detect/ecosystems/ruby.yml");
EMBED_TEXT(native_rules, "runner/detect/ecosystems/native.yml");

static json_t *parse(const char *text)
{
    cleanup_document struct document document = {0};
    struct error err;
    size_t line = 0;
    if (document_parse(&document, &line, text, strlen(text), &err) < 0) {
        fprintf(stderr, "glovebox: line %zu of the rules \"%.40s\": %s\n", line, text, err.message);
        abort();
    }
    return node_to_json(document.root);
}

json_t *rules_load(void)
{
    /* The last has the fallback, which asks whether the others found anything. */
    const char *const families[] = {javascript_rules, python_rules, go_rules,    rust_rules,
                                    java_rules,       ruby_rules,   native_rules};
    json_t *rules = json_pack("{s:o,s:[]}", "common", parse(common_rules), "families");
    for (size_t i = 0; i < COUNT_OF(families); i++)
        json_array_append_new(json_at(rules, "families"), parse(families[i]));
    return rules;
}
