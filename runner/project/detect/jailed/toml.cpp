/* toml++ has no interface for C. */
extern "C" {
#include "runner/project/detect/jailed/toml.h"
}

/* It is compiled here, as Debian's shared library lacks TOML 1.1, which Cargo and uv accept. Some
 * of its assertions fail on invalid input, which it goes on to refuse. */
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#define TOML_EXCEPTIONS 0
#define TOML_ASSERT(condition) static_cast<void>(0)

#include <cstdlib>
#include <cstring>
#include <sstream>
#include <toml++/toml.h>

bool toml_to_json(char **out, const char *text, size_t length)
{
    toml::parse_result result = toml::parse(std::string_view(text, length));
    std::ostringstream stream;
    if (result)
        stream << toml::json_formatter(result.table());
    else
        stream << "invalid TOML at line " << result.error().source().begin.line << ": "
               << result.error().description();
    *out = strdup(stream.str().c_str());
    if (!*out)
        abort();
    return result.succeeded();
}
