# What all families share. docs/detection.md describes the keys and the expressions.

# A manifest in or below a folder of such a name is no part of its own.
skipped_folder: >-
  (?xi)^(?: node_modules | vendor(?:ed)? | third[_-]?party | external | extern | deps | subprojects
  | examples? | samples? | demos? | templates? | playgrounds? | docs? | documentation | website
  | tests? | testing | testdata | test[_-].* | __\w+__ | specs? | fixtures? | e2e
  | bench(?:es|marks?)? | fuzz(?:ing|ers?)? | dist | build | target | venv | site-packages )$

# The file may hold comments, so it is not read as JSON.
image:
  read: [.devcontainer/devcontainer.json, .devcontainer.json]
  match: '"(?:[^"\\]++|\\.)*+"(?:\s*+:\s*+"[^"]*+")?|//.*+|/\*[\s\S]*?\*/'
  replace: [['^(?:"image"\s*:\s*"([a-z0-9][\w.:/@-]{0,250})"$|[\s\S]+)', $1]]
  first: 1

vars:
  # Asks for one file from each host among `urls`, to learn the host and where it redirects.
  visit_urls:
    use: "{{urls}}"
    match: '^(?:git\+|sparse\+)?(https?://[\w.-]++(?::\d+)?(?:/[^\s#"''<>]*+)?)(?:#|$)'
    unique: '^\w+://[^/]+'
    first: 20
    quote: true
    as: curl -gsSL -m 120 -o /dev/null {{it}} || true
  tool_versions: {read: .tool-versions, up: true}
  mise_tools:
    read: [mise.toml, .mise.toml]
    up: true
    match: '(?m)^\[tools\]((?:\n(?!\[).*+)*+)'
    replace: [['[ \t]*=[ \t]*\[?["'']([^"'']*)["''].*', ' $1']]
  # Lines of "TOOL VERSION".
  pinned_tools: {all: ["{{tool_versions}}", "{{mise_tools}}"]}
  workflows: {read: [.github/workflows/*.yml, .github/workflows/*.yaml], up: true}
