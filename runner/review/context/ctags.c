#include "runner/review/context/ctags.h"

#include "base/io.h"
#include "base/task.h"
#include "base/text.h"
#include "sandbox/jail/jail.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define OUTPUT_LINE_MAX (256 * KIB)
#define READ_SIZE (32 * KIB)
/* Only a ctags that hangs meets this: it parses megabytes in a second. */
#define HANG_MS (60 * SECOND_MS)

enum { FAILURES_MAX = 5 };

/* Only programming languages: the others have nothing to show, and bring XML and YAML parsers. */
static const char languages[] =
    "--languages=C,C++,C#,CUDA,D,Elixir,Erlang,Fortran,Go,Java,JavaScript,Julia,Kotlin,Lua,"
    "ObjectiveC,OCaml,Perl,PHP,Python,R,Ruby,Rust,Sh,TypeScript";

static int write_inputs(int fd, struct parsed_file *const *inputs, size_t count,
                        struct deadline deadline, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        const char *ending = text_or(strrchr(inputs[i]->path, '.'), "");
        cleanup_free char *name = xasprintf("source%s", strchr(ending, '/') ? "" : ending);
        size_t length = strlen(inputs[i]->text);
        cleanup_json json_t *request =
            json_pack("{ss so sI}", "command", "generate-tags", "filename", json_text(name), "size",
                      (json_int_t)length);
        cleanup_free char *line = json_print(request, 0);
        if (fd_write_all(fd, line, strlen(line), deadline, err) < 0 ||
            fd_write_all(fd, "\n", 1, deadline, err) < 0 ||
            fd_write_all(fd, inputs[i]->text, length, deadline, err) < 0)
            return -1;
    }
    return lseek(fd, 0, SEEK_SET) < 0 ? error_set(err, errno, "rewind its input") : 0;
}

static int start(struct process *out, int input, int output, struct error *err)
{
    cleanup_free char *program = NULL;
    if (program_find(&program, "ctags-universal", "universal-ctags", err) < 0)
        return -1;
    /* In any other mode than `sandbox` it wants a temporary file. */
    int fds[] = {input, output, PROCESS_LOG};
    struct process_spec spec = {
        .argv = (const char *const[]){program, "--quiet", "--options=NONE", languages,
                                      "--map-JavaScript=+.cjs", "--map-TypeScript=+.tsx",
                                      "--fields=NneKf", "--kinds-C=+p", "--kinds-C++=+p",
                                      "--extras=-{anonymous}", "--sort=no",
                                      "--_interactive=sandbox", NULL},
        .fds = fds,
        .fd_count = COUNT_OF(fds)};
    /* The packer's role is the one that grants nothing. */
    return jail_spawn(out, &(struct jail){.role = JAIL_PACKER, .file_size_max = PROCESS_LOG_MAX},
                      &spec, err);
}

/* Gives the caller the next line of output, or NULL for one that is not JSON. */
static int next_message(json_t **out, struct buf *pending, int fd, struct deadline deadline,
                        struct error *err)
{
    const char *end;
    while (!(end = memchr(buf_text(pending), '\n', pending->length))) {
        char chunk[READ_SIZE];
        if (wait_for_fd(fd, POLLIN, deadline, err) < 0)
            return -1;
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got <= 0)
            return error_set(err, 0, "it ended early");
        buf_add(pending, chunk, (size_t)got);
        if (pending->overflowed)
            return error_set(err, 0, "it printed a line of more than %zu bytes", OUTPUT_LINE_MAX);
    }
    size_t length = (size_t)(end - pending->data);
    *out = json_loadb(pending->data, length, 0, NULL);
    buf_consume(pending, length + 1);
    return 0;
}

static int read_definitions(struct parsed_file *out, struct buf *pending, int fd,
                            struct deadline deadline, struct error *err)
{
    while (!deadline_passed(deadline)) {
        cleanup_json json_t *message = NULL;
        if (next_message(&message, pending, fd, deadline, err) < 0)
            return -1;
        const char *type = json_text_at(message, "_type");
        if (text_equal(type, "completed"))
            return 0;
        if (text_equal(type, "tag"))
            parsed_file_add_tag(out, message);
    }
    return error_set(err, ETIMEDOUT, "read its output");
}

/* Parses the files from `*next` on, and leaves that at the one which failed. */
static int parse_from(size_t *next, const struct parsed_files *files, struct deadline deadline,
                      struct error *err)
{
    cleanup_fd int input = memfd_create("sources", MFD_CLOEXEC);
    int ends[2];
    if (input < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return error_set(err, errno, "create the input and output of ctags");
    cleanup_fd int output = ends[0];
    cleanup_fd int its_output = ends[1];
    cleanup_process struct process process = {0};
    if (write_inputs(input, files->items + *next, files->count - *next, deadline, err) < 0 ||
        start(&process, input, its_output, err) < 0)
        return -1;
    fd_close(&its_output);
    cleanup_buf struct buf pending = {.max = OUTPUT_LINE_MAX};
    for (; *next < files->count; ++*next)
        if (read_definitions(files->items[*next], &pending, output, deadline, err) < 0)
            return error_wrap(err, "ctags");
    return 0;
}

int ctags_parse(const struct parsed_files *files, struct error *err)
{
    struct deadline deadline = deadline_in(HANG_MS);
    int failures = 0;
    for (size_t next = 0; next < files->count && failures < FAILURES_MAX && !cancelled(); next++)
        failures += parse_from(&next, files, deadline, err) < 0;
    return failures ? -1 : 0;
}
