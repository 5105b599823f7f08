#include "runner/review/context/definitions.h"

#include <stdlib.h>
#include <string.h>

/* No function is followed further than this. */
enum { FOLLOWED_LINES_MAX = 2000 };

static enum definition_kind kind_of(const char *kind, const char *path)
{
    static const char *const kinds[][10] = {
        [DEFINES_FUNCTION] = {"function", "func", "method", "singletonMethod", "methodSpec",
                              "subroutine", "generator", "getter", "setter"},
        [DEFINES_PROTOTYPE] = {"prototype"},
        [DEFINES_TYPE] = {"struct", "union", "enum", "typedef", "type", "alias"},
        [DEFINES_CLASS] = {"class", "interface", "trait", "object"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (text_index(kinds[i], kind) >= 0)
            return (enum definition_kind)i;
    /* In other languages, a member is a field. */
    return text_equal(kind, "member") && strstr(path, ".py") ? DEFINES_FUNCTION : DEFINES_VALUE;
}

void parsed_file_add_tag(struct parsed_file *file, const json_t *tag)
{
    static const char *const ignored[] = {
        "package",        "packageName", "namespace", "module",  "local", "parameter",
        "implementation", "label",       "heredoc",   "unknown", NULL};
    const char *name = json_text_at(tag, "name");
    const char *kind = text_or(json_text_at(tag, "kind"), "unknown");
    if (!name || strlen(name) > SYMBOL_LENGTH_MAX || text_index(ignored, kind) >= 0 ||
        file->definitions.count == DEFINITIONS_PER_FILE_MAX)
        return;
    *list_add(&file->definitions) =
        (struct definition){xstrdup(name), kind_of(kind, file->path), json_true_at(tag, "file"),
                            json_integer_at(tag, "line", 0), json_integer_at(tag, "end", 0)};
}

struct parsed_line *parsed_line_at(const struct parsed_file *file, int64_t number)
{
    return number < 1 || number > (int64_t)file->lines.count ? NULL
                                                             : &file->lines.items[number - 1];
}

/* ctags gives no last line for JavaScript, Rust, PHP, shell and others. There the body is taken to
 * be the deeper lines that follow, with the brackets at the definition's own depth. */
static int64_t last_indented_line(const struct parsed_file *file, int64_t first)
{
    size_t depth = strspn(file->lines.items[first - 1].text, " \t");
    int64_t last = first;
    int64_t limit = SMALLER((int64_t)file->lines.count, first + FOLLOWED_LINES_MAX);
    for (int64_t number = first + 1; number <= limit; number++) {
        const struct parsed_line *line = &file->lines.items[number - 1];
        size_t own = strspn(line->text, " \t\r");
        if (own == line->length)
            continue;
        bool continues =
            strchr("{})]", line->text[own]) ||
            (text_starts_with(line->text + own, "where") && strchr("\r\n", line->text[own + 5]));
        if (own < depth || (own == depth && !continues))
            break;
        last = number;
    }
    return last;
}

static int compare_definitions(const void *left, const void *right)
{
    const struct definition *a = left;
    const struct definition *b = right;
    if (a->first_line != b->first_line)
        return a->first_line < b->first_line ? -1 : 1;
    if (a->last_line != b->last_line)
        return a->last_line > b->last_line ? -1 : 1;
    int order = strcmp(a->name, b->name);
    return order ? order : (int)a->kind - (int)b->kind;
}

static void assign_lines(struct parsed_file *file, const struct definition *definition)
{
    struct parsed_line *first = parsed_line_at(file, definition->first_line);
    if (!first->starts)
        first->starts = definition;
    if (definition->kind == DEFINES_CLASS ||
        (first->owner && definition_lines(first->owner) <= FUNCTION_LINES_MAX))
        return;
    for (int64_t i = 0; i < SMALLER(definition_lines(definition), FOLLOWED_LINES_MAX); i++)
        first[i].owner = definition;
}

/* `*closer` is what ends the comment or docstring that is open, or NULL. */
static size_t code_length(struct text_line line, const char **closer)
{
    const char *end = line.start + line.length;
    if (*closer) {
        *closer = memmem(line.start, line.length, *closer, strlen(*closer)) ? NULL : *closer;
        return 0;
    }
    const char *code = line.start + strspn(line.start, " \t\r");
    const char *at = code;
    for (; at < end; at++) {
        bool is_docstring = *at == '"' && text_starts_with(at, "\"\"\"");
        bool starts_word = at == code || at[-1] == ' ' || at[-1] == '\t';
        if (is_docstring || (starts_word && *at == '/' && at[1] == '*')) {
            const char *mark = is_docstring ? "\"\"\"" : "*/";
            *closer = memmem(at + 2, (size_t)(end - at - 2), mark, strlen(mark)) ? NULL : mark;
            break;
        }
        if (starts_word && ((*at == '/' && at[1] == '/') || (*at == '#' && strchr(" \n", at[1]))))
            break;
    }
    return at == code || line.length > CODE_LINE_MAX ? 0 : (size_t)(at - line.start);
}

void parsed_file_complete(struct parsed_file *file)
{
    const char *closer = NULL;
    text_each_line (line, text_or(file->text, ""))
        *list_add(&file->lines) = (struct parsed_line){
            .text = line.start, .length = line.length, .code_length = code_length(line, &closer)};
    list_each (definition, &file->definitions) {
        if (definition->last_line < definition->first_line &&
            parsed_line_at(file, definition->first_line))
            definition->last_line = last_indented_line(file, definition->first_line);
        definition->last_line = SMALLER(definition->last_line, (int64_t)file->lines.count);
    }
    list_sort(&file->definitions, compare_definitions);
    size_t kept = 0;
    list_each (definition, &file->definitions) {
        const struct parsed_line *line = parsed_line_at(file, definition->first_line);
        if (!line || (definition->kind == DEFINES_VALUE && line->owner &&
                      line->owner->kind == DEFINES_FUNCTION)) {
            free(definition->name);
            continue;
        }
        file->definitions.items[kept] = *definition;
        assign_lines(file, &file->definitions.items[kept++]);
    }
    file->definitions.count = kept;
}

const struct definition *parsed_file_defines(const struct parsed_file *file, int64_t number,
                                             const char *name, size_t length)
{
    const struct parsed_line *line = parsed_line_at(file, number);
    for (const struct definition *found = line ? line->starts : NULL;
         found && found < file->definitions.items + file->definitions.count &&
         found->first_line == number;
         found++)
        if (strncmp(found->name, name, length) == 0 && !found->name[length])
            return found;
    return NULL;
}

void parsed_file_free(struct parsed_file *file)
{
    list_each (definition, &file->definitions)
        free(definition->name);
    free(file->definitions.items);
    free(file->lines.items);
    free(file->text);
}
