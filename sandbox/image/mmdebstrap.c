#include "sandbox/image/mmdebstrap.h"

#include "base/io.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define BOOTSTRAP_MS (90 * MINUTE_MS)
#define MESSAGE_MAX (16 * KIB)
/* How mmdebstrap starts a line that says what it is doing. */
#define STAGE_PREFIX "I: "
#define KEYRING "/usr/share/keyrings/debian-archive-keyring.gpg"
#define MIRROR_VARIABLE "GLOVEBOX_DEBIAN_MIRROR"

struct bootstrap_output {
    int tar_fd;
    int message_fd;
    struct buf messages; /* the last of them, to be shown after a failure */
    size_t line_start;   /* in `messages`, of the line that is not finished */
    struct deadline deadline;
    bool failed;
    struct error failure;
    char block[64 * KIB];
};

static void output_close(struct bootstrap_output *output)
{
    fd_close(&output->tar_fd);
    fd_close(&output->message_fd);
    buf_free(&output->messages);
}

static void take_messages(struct bootstrap_output *output)
{
    char chunk[4 * KIB];
    ssize_t got = read(output->message_fd, chunk, sizeof chunk);
    if (got <= 0) {
        fd_close(&output->message_fd);
        return;
    }
    struct buf *text = &output->messages;
    size_t excess = LARGER(text->length + (size_t)got, text->max) - text->max;
    if (excess)
        buf_consume(text, excess);
    output->line_start -= SMALLER(output->line_start, excess);
    buf_add(text, chunk, (size_t)got);
    const char *line = text->data + output->line_start;
    for (const char *end; (end = strchr(line, '\n')); line = end + 1)
        if (text_starts_with(line, STAGE_PREFIX))
            progress_detail("%.*s", (int)(end - line - (int)strlen(STAGE_PREFIX)),
                            line + strlen(STAGE_PREFIX));
    output->line_start = (size_t)(line - text->data);
}

/* The end is reported once both pipes have closed, so that no message is lost. */
static la_ssize_t read_block(struct archive *tar, void *context, const void **block)
{
    (void)tar;
    struct bootstrap_output *output = context;
    *block = output->block;
    while (!output->failed && (output->tar_fd >= 0 || output->message_fd >= 0)) {
        struct pollfd fds[] = {{.fd = output->tar_fd, .events = POLLIN},
                               {.fd = output->message_fd, .events = POLLIN}};
        output->failed = wait_for_any(fds, COUNT_OF(fds), output->deadline, &output->failure) < 0;
        if (fds[1].revents)
            take_messages(output);
        if (!fds[0].revents)
            continue;
        ssize_t got = read(output->tar_fd, output->block, sizeof output->block);
        if (got > 0)
            return got;
        fd_close(&output->tar_fd);
    }
    return 0;
}

/* Packages run scripts as they install, so they get none of our tokens. */
static void choose_environment(struct strings *env)
{
    static const char *const passed[] = {"TMPDIR",      "http_proxy", "https_proxy", "no_proxy",
                                         "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"};
    strings_add(env, "PATH=/usr/sbin:/usr/bin:/sbin:/bin");
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        const char *value = text_from_environment(passed[i]);
        if (value)
            *list_add(env) = xasprintf("%s=%s", passed[i], value);
    }
    *list_add(env) = NULL;
}

int mmdebstrap_mirror_check(const char *mirror, struct error *err)
{
    if (strchr(mirror, '@') || !strstr(mirror, "://"))
        return error_set(err, 0,
                         "a mirror is a URL or a sources.list line, and may hold no password, "
                         "as every guest could read it");
    return 0;
}

static int read_mirrors(struct strings *out, struct error *err)
{
    text_each_line (line, text_or(text_from_environment(MIRROR_VARIABLE), "")) {
        cleanup_free char *mirror = xstrndup(line.start, line.length);
        if (text_is_blank(mirror))
            continue;
        if (mmdebstrap_mirror_check(mirror, err) < 0)
            return error_wrap(err, MIRROR_VARIABLE);
        *list_add(out) = text_trim(mirror);
    }
    return 0;
}

/* The kernel and the images come from different releases, so a line can leave the release open. */
static int add_mirrors(struct strings *argv, const struct bootstrap *bootstrap, struct error *err)
{
    cleanup_strings struct strings mirrors = {0};
    strings_add_all(&mirrors, bootstrap->mirrors);
    if (mirrors.count == 0 && read_mirrors(&mirrors, err) < 0)
        return -1;
    list_each (mirror, &mirrors)
        *list_add(argv) = text_replace(*mirror, "{suite}", bootstrap->suite);
    return 0;
}

static bool host_runs(const char *suite)
{
    cleanup_buf struct buf release = {.max = 16 * KIB};
    cleanup_free char *line = xasprintf("\nVERSION_CODENAME=%s\n", suite);
    struct error unknown;
    return file_read(&release, "/etc/os-release", &unknown) == 0 &&
           strstr(buf_text(&release), line);
}

static void add_host_options(struct strings *argv, const struct bootstrap *bootstrap)
{
    /* Ubuntu's apt does not trust Debian's keys, and mmdebstrap needs gpg to find them. */
    if (access(KEYRING, R_OK) == 0)
        strings_add(argv, "--keyring=" KEYRING);
    if (geteuid() == 0)
        return;
    /* Without user namespaces it would fall back to fakechroot. That needs a tar in the new root,
     * and cannot run the programs of another release than the host's. */
    if (bootstrap->extracts_only)
        strings_add(argv, "--mode=chrootless");
    else if (!host_runs(bootstrap->suite))
        strings_add(argv, "--mode=unshare");
}

/* The remedy for a failure with these messages, or NULL. */
static const char *remedy_for(const char *messages)
{
    static const char keys[] = "this machine's debian-archive-keyring is missing or too old; "
                               "install a current one, or use the bundle";
    static const char namespaces[] =
        "an ordinary user needs user namespaces, the package uidmap and a range in /etc/subuid; or "
        "use the bundle, whose image is built already";
    static const char mirror[] =
        "if this machine cannot reach Debian's servers, set " MIRROR_VARIABLE;
    static const struct {
        const char *sign, *remedy;
    } known[] = {{"NO_PUBKEY", keys},
                 {"Missing key", keys},
                 {"unshare syscall failed", namespaces},
                 {"unshare the user namespace", namespaces},
                 {"newuidmap", namespaces},
                 {"/etc/subuid", namespaces},
                 {"unable to pick chroot mode", namespaces},
                 {"Failed to fetch", mirror}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(messages, known[i].sign))
            return known[i].remedy;
    return NULL;
}

static int start(struct process *out, struct bootstrap_output *output,
                 const struct bootstrap *bootstrap, struct error *err)
{
    cleanup_strings struct strings argv = {0};
    cleanup_strings struct strings env = {0};
    if (program_find(list_add(&argv), "mmdebstrap", "mmdebstrap", err) < 0)
        return -1;
    for (const char *const *option = bootstrap->options; *option; option++)
        strings_add(&argv, *option);
    add_host_options(&argv, bootstrap);
    const char *const fixed[] = {"--format=tar", "--", bootstrap->suite, "-"};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        strings_add(&argv, fixed[i]);
    if (add_mirrors(&argv, bootstrap, err) < 0)
        return -1;
    *list_add(&argv) = NULL;
    choose_environment(&env);

    int tar[2] = {-1, -1};
    int messages[2] = {-1, -1};
    bool piped = pipe2(tar, O_CLOEXEC) == 0 && pipe2(messages, O_CLOEXEC) == 0;
    cleanup_fd int tar_out = tar[1];
    cleanup_fd int messages_out = messages[1];
    output->tar_fd = tar[0];
    output->message_fd = messages[0];
    if (!piped)
        return error_set(err, errno, "create a pipe");
    int fds[] = {PROCESS_NULL, tar_out, messages_out};
    struct process_spec spec = {.argv = (const char *const *)argv.items,
                                .env = (const char *const *)env.items,
                                .fds = fds,
                                .fd_count = COUNT_OF(fds),
                                .cleans_up = true};
    return process_spawn(out, &spec, err);
}

/* `*whole` says whether the archive ended as one should. */
static int visit_entries(bool *whole, struct bootstrap_output *output,
                         const struct bootstrap *bootstrap, struct error *err)
{
    CLEANUP(archive_free_at) struct archive *tar = archive_read_new();
    if (!tar)
        return error_set(err, ENOMEM, "read an archive");
    archive_read_support_format_tar(tar);
    int status = archive_read_open(tar, output, NULL, read_block, NULL);
    struct archive_entry *entry;
    while (status >= ARCHIVE_WARN && status != ARCHIVE_EOF) {
        status = archive_read_next_header(tar, &entry);
        if ((status == ARCHIVE_OK || status == ARCHIVE_WARN) &&
            bootstrap->visit(bootstrap->context, entry, tar, err) < 0)
            return -1;
    }
    *whole = status == ARCHIVE_EOF;
    for (const void *rest; read_block(tar, output, &rest) > 0;) {
    }
    return 0;
}

static int read_until_exit(const struct process *process, struct bootstrap_output *output,
                           const struct bootstrap *bootstrap, struct error *err)
{
    bool whole = false;
    int result = visit_entries(&whole, output, bootstrap, err);
    if (output->failed) {
        *err = output->failure;
        return error_wrap(err, "mmdebstrap");
    }
    if (result < 0 || process_succeed(process, "mmdebstrap", output->deadline, err) < 0)
        return -1;
    return whole ? 0 : error_set(err, 0, "mmdebstrap wrote a damaged archive");
}

int mmdebstrap_run(const struct bootstrap *bootstrap, struct error *err)
{
    /* `process` is declared last so that it is stopped before its pipes close. Writing to a closed
     * pipe would kill mmdebstrap before it could clean up. */
    CLEANUP(output_close)
    struct bootstrap_output output = {.tar_fd = -1,
                                      .message_fd = -1,
                                      .messages.max = MESSAGE_MAX,
                                      .deadline = deadline_in(BOOTSTRAP_MS)};
    cleanup_process struct process process = {0};
    if (start(&process, &output, bootstrap, err) < 0)
        return -1;
    if (read_until_exit(&process, &output, bootstrap, err) == 0)
        return 0;
    if (err->code != ECANCELED && output.messages.length) {
        log_info("mmdebstrap's last messages:");
        log_output(buf_text(&output.messages));
        const char *remedy = remedy_for(buf_text(&output.messages));
        struct error was = *err;
        if (remedy)
            return error_set_plain(err, was.code, "%s; %s", was.message, remedy);
    }
    return -1;
}
