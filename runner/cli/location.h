/* The repository that a command is given, or that its workflow belongs to. */
#pragma once

/* Lends GITHUB_TOKEN if the location is on GitHub's server, and else gives NULL. */
const char *location_token(const char *location);
/* A new string: the URL of OWNER/REPO on that server. */
char *location_on_github(const char *repository);
