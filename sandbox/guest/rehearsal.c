#include "sandbox/guest/rehearsal.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <unistd.h>

static sem_t cue;
static bool prepared;

static void *rehearse_on_cue(void *unused)
{
    for (;;) {
        if (sem_wait(&cue) < 0 || _Fork() != 0)
            continue;
        /* Our own folder is outside the root, and a shell would search for its name. */
        if (chdir("/") == 0)
            execve("/bin/sh", (char *const[]){(char *)"sh", (char *)"-c", (char *)"", NULL},
                   (char *const[]){NULL});
        _exit(0);
    }
    return unused;
}

void rehearsal_prepare(void)
{
    /* If this fails, the VM is only slower. */
    pthread_t thread;
    prepared = prepared || (sem_init(&cue, 0, 0) == 0 &&
                            pthread_create(&thread, NULL, rehearse_on_cue, NULL) == 0);
}

void rehearsal_begin(void)
{
    if (prepared)
        sem_post(&cue);
}
