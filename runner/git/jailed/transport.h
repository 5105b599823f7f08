/* Carries libgit2's smart protocol to the runner, which makes the HTTP requests. */
#pragma once

#include "runner/git/library.h"

/* For a remote's `transport` callback. */
int transport_create(git_transport **out, git_remote *owner, void *unused);
