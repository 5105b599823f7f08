#include "runner/console/console.h"

#include "base/log.h"
#include "base/text.h"
#include "runner/console/ending.h"
#include "runner/console/output.h"
#include "sandbox/terminal.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SESSION_MS (COMMAND_SECONDS_MAX * SECOND_MS)

/* In raw mode Ctrl-C goes to the guest, so this is the way out of one that does not answer. */
enum { ESCAPE_KEY = ']' & 0x1f, ESCAPE_PRESSES = 3, DEFAULT_ROWS = 24, DEFAULT_COLUMNS = 80 };

/* Not a login shell, whose profile would reset the PATH that has the project's tools. */
static const char launcher[] = "export TERM=\"$1\"; [ -x /bin/bash ] && exec /bin/bash -i; "
                               "exec /bin/sh -i";

/* These end the program at once. SIGINT, SIGTERM and SIGHUP cancel instead (base/task.h). */
static const int fatal_signals[] = {SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,
                                    SIGTRAP, SIGSYS,  SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

/* There is one terminal, and signal handlers need to reach it. */
static struct {
    struct termios original;
    struct termios raw;
    struct guest_output output;
    struct sigaction handlers[COUNT_OF(fatal_signals)];
    struct sigaction on_continue;
} console;

int console_check(struct error *err)
{
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return 0;
    return error_set_kind(err, ERROR_USAGE,
                          "a shell needs a terminal as its input and output; from a script, use "
                          "`glovebox exec`, or `glovebox replay` without --shell");
}

/* Keys that were meant for the guest are discarded, or the user's own shell would run them. */
static void restore_terminal(void)
{
    guest_output_restore(&console.output);
    tcsetattr(STDIN_FILENO, TCSANOW, &console.original);
    tcflush(STDIN_FILENO, TCIFLUSH);
}

static void restore_and_die(int number)
{
    restore_terminal();
    raise(number);
}

/* While we were stopped, the user's shell has set the terminal's modes for itself. */
static void resume_raw_mode(int number)
{
    (void)number;
    int saved = errno;
    tcsetattr(STDIN_FILENO, TCSANOW, &console.raw);
    errno = saved;
}

static void leave_raw_mode(void)
{
    sigaction(SIGCONT, &console.on_continue, NULL);
    restore_terminal();
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &console.handlers[i], NULL);
}

static int enter_raw_mode(struct error *err)
{
    console.output = guest_output_to(STDOUT_FILENO, SESSION_MS);
    if (tcgetattr(STDIN_FILENO, &console.original) < 0)
        return error_set(err, errno, "read the terminal's modes");
    console.raw = console.original;
    cfmakeraw(&console.raw);
    struct sigaction fatal = {.sa_handler = restore_and_die, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &fatal, &console.handlers[i]);
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = resume_raw_mode, .sa_flags = SA_RESTART},
              &console.on_continue);
    if (tcsetattr(STDIN_FILENO, TCSADRAIN, &console.raw) == 0)
        return 0;
    error_format(err, errno, "set the terminal's modes");
    leave_raw_mode();
    return -1;
}

static struct terminal_size current_size(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct terminal_size){size.ws_row ? size.ws_row : DEFAULT_ROWS,
                                  size.ws_col ? size.ws_col : DEFAULT_COLUMNS};
}

static void show_output(void *context, int stream, const char *bytes, size_t length)
{
    (void)stream;
    guest_output_write(context, bytes, length);
}

/* `*presses` counts the escape keys in a row. */
static int pass_keys(struct box_terminal *terminal, int *presses, struct error *err)
{
    char keys[4 * KIB];
    ssize_t got = read(STDIN_FILENO, keys, sizeof keys);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    if (got <= 0)
        return error_set(err, got ? errno : EIO, "read the terminal");
    for (ssize_t i = 0; i < got; i++) {
        *presses = keys[i] == ESCAPE_KEY ? *presses + 1 : 0;
        if (*presses == ESCAPE_PRESSES)
            return error_set_plain(err, ECONNABORTED, "the VM was ended with Ctrl-]");
    }
    return box_terminal_type(terminal, keys, (size_t)got, err);
}

/* Sends keys and size changes until the shell ends. Polling the size needs no SIGWINCH handler. */
static int relay_input(struct box_terminal *terminal, struct error *err)
{
    int presses = 0;
    while (!box_terminal_has_ended(terminal)) {
        bool has_keys = wait_for_fd(STDIN_FILENO, POLLIN, deadline_in(CANCEL_POLL_MS), err) == 0;
        if (!has_keys && err->code != ETIMEDOUT)
            return -1;
        box_terminal_resize(terminal, current_size());
        if (has_keys && pass_keys(terminal, &presses, err) < 0)
            return -1;
        box_terminal_flush(terminal);
    }
    return 0;
}

static int run_session(struct box *box, const char *folder, struct box_result *out,
                       struct error *err)
{
    /* The filter accepts xterm's sequences, whatever the user's own TERM is. */
    const char *type =
        text_equal(text_from_environment("TERM"), "dumb") ? "dumb" : "xterm-256color";
    struct box_command command = {
        .argv = (const char *const[]){"/bin/sh", "-c", launcher, "sh", type, NULL},
        .folder = folder,
        .timeout_ms = SESSION_MS,
        .on_output = show_output,
        .context = &console.output};
    CLEANUP(box_terminal_close_at) struct box_terminal *terminal = NULL;
    if (box_terminal_open(&terminal, box, &command, current_size(), err) < 0 ||
        relay_input(terminal, err) < 0)
        return -1;
    return box_terminal_result(terminal, out, err);
}

int console_run_shell(struct box *box, const char *folder, struct box_result *out,
                      struct error *err)
{
    log_info("this shell is in a VM, and its changes are lost when you `exit`");
    log_info("if it hangs, press Ctrl-] three times");
    if (enter_raw_mode(err) < 0)
        return -1;
    int result = run_session(box, folder, out, err);
    leave_raw_mode();
    /* A shell that was cut off has left the cursor behind its prompt. */
    if (result < 0 || out->ending != BOX_EXITED)
        (void)!write(STDOUT_FILENO, "\n", 1);
    log_info("left the VM");
    return result;
}
