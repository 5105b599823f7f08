#include "runner/cli/location.h"

#include "base/text.h"
#include "runner/git/repository.h"
#include "runner/net/http.h"

static const char *server_url(void)
{
    return text_or(text_from_environment("GITHUB_SERVER_URL"), "https://github.com");
}

const char *location_token(const char *location)
{
    return location_is_url(location) && http_same_origin(location, server_url())
               ? text_from_environment("GITHUB_TOKEN")
               : NULL;
}

char *location_on_github(const char *repository)
{
    const char *server = server_url();
    return xasprintf("%s%s%s.git", server, text_ends_with(server, "/") ? "" : "/", repository);
}
