/* Stands in for Firecracker, and only holds what it was given. run.py boots that, and sends SIGTERM
 * when the guest has ended. */
#include <signal.h>
#include <stddef.h>

int main(void)
{
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    int number;
    return sigprocmask(SIG_BLOCK, &ending, NULL) < 0 || sigwait(&ending, &number) != 0;
}
