"""A lock file's change is listed, and whatever the list does not account for is a caveat."""

import json

from support.program import glovebox
from support.repos import Repo
from support.reviews import arguments_for

HOST = "https://packages.example.com"
OTHER = "https://other.example.com"
NPM_ENTRY = f'"version": "@V", "resolved": "{HOST}/ms/-/ms-@V.tgz", "integrity": "sha512-@H"'

# Each has the package `ms`, with @V for its version and @H for its checksum.
LOCKS = {
    "package-lock.json": """{"lockfileVersion": 3, "packages": {
"": {"dependencies": {"ms": "^2"}},
"node_modules/ms": {@ENTRY}}}""",
    "npm-shrinkwrap.json": '{"lockfileVersion": 1, "dependencies": {"ms": {@ENTRY}}}',
    "pnpm-lock.yaml": """lockfileVersion: '9.0'
importers:
  .: {dependencies: {ms: {specifier: ^2, version: @V}}}
packages:
  ms@@V: {resolution: {integrity: sha512-@H}}
snapshots:
  ms@@V: {}
""",
    "yarn.lock": f"""# yarn lockfile v1

ms@^2, "ms@>=1 <3":
  version "@V"
  resolved "{HOST}/ms/-/ms-@V.tgz#@H"
  integrity sha512-@H
""",
    "berry/yarn.lock": """# Yarn

__metadata:
  version: 8

"ms@npm:^2":
  version: @V
  resolution: "ms@npm:@V"
  checksum: 10c0/@H
  linkType: hard
""",
    "bun.lock": """{"lockfileVersion": 1, "workspaces": {"": {"dependencies": {"ms": "^2",},},},
"packages": {"ms": ["ms@@V", "", {}, "sha512-@H"],}}""",
    "uv.lock": f"""version = 1
[[package]]
name = "ms"
version = "@V"
source = {{ registry = "{HOST}/simple" }}
wheels = [{{ url = "{HOST}/files/@H/ms-@V-py3-none-any.whl", hash = "sha256:@H" }}]
""",
    "poetry.lock": """[[package]]
name = "ms"
version = "@V"
files = [{file = "ms-@V.tar.gz", hash = "sha256:@H"}]
""",
    "Cargo.lock": f"""version = 4
[[package]]
name = "ms"
version = "@V"
source = "registry+{HOST}/index"
checksum = "@H"
""",
    "Gemfile.lock": f"""GEM
  remote: {HOST}/
  specs:
    ms (@V)

DEPENDENCIES
  ms (~> 2.0)

CHECKSUMS
  ms (@V) sha256=@H
""",
    "composer.lock": """{"packages": [{"name": "ms", "version": "@V", "type": "library",
"dist": {"type": "zip", "url": "https://packages.example.com/ms/@H", "reference": "@H"}}]}""",
    "packages.lock.json": """{"version": 1, "dependencies": {"net8.0": {
"ms": {"type": "Direct", "resolved": "@V", "contentHash": "@H"}}}}""",
    "requirements.txt": "ms==@V \\\n    --hash=sha256:@H\n    # via -r requirements.in\n",
    "gradle.lockfile": "# Gradle\norg:ms:@V=runtimeClasspath\nempty=\n",
    "go.mod": "module shop\n\nrequire (\n\tms v@V // indirect\n)\n",
    "go.sum": "ms v@V h1:@H\nms v@V/go.mod h1:@H\n",
    "pom.xml": """<project><properties><ms.version>@V</ms.version></properties><dependencies>
<dependency><groupId>org</groupId><artifactId>ms</artifactId><version>${ms.version}</version>
</dependency></dependencies></project>""",
}
OLD_HASH, NEW_HASH = "a" * 40, "b" * 40


def lock(path, version="2.1.3", checksum=NEW_HASH):
    return LOCKS[path].replace("@ENTRY", NPM_ENTRY).replace("@V", version).replace("@H", checksum)


def old_lock(path):
    return lock(path, "2.0.0", OLD_HASH)


def preview(repo, base, head):
    repo.change(base, head)
    return glovebox(*arguments_for(repo), "--preview").json


def unread(report):
    return {file["path"] for file in report["files"] if file["unread"] == "code"}


def moves(report):
    return [(item["name"], item["from"], item["to"]) for item in report["dependencies"]]


def test_a_routine_update_is_listed_and_reviewed(repo):
    uses = {
        "src/wait.js": "// Waits.\nconst ms = require('ms')\n",
        "src/other.js": "require('ms.js')\n",
        "wait.py": "from ms.units import day\n",
    }
    base = {path: old_lock(path) for path in LOCKS}
    report = preview(repo, base | uses, {path: lock(path) for path in LOCKS})
    listed = {path: item for item in report["dependencies"] for path in item["files"]}
    assert set(listed) == set(LOCKS) - {"go.sum"} == set(report["plan"]["batches"][0]["files"])
    for item in listed.values():
        assert (item["from"].lstrip("v"), item["to"].lstrip("v")) == ("2.0.0", "2.1.3")
        assert not item["concerns"] and not item["source_changed"]
    assert listed["yarn.lock"]["used_in"] == ["src/wait.js:2"]
    assert listed["uv.lock"]["used_in"] == ["wait.py:1"]
    assert not unread(report) and not report["caveats"]
    read_as_diffs = {file["path"] for file in report["files"] if not file["needs_tests"]}
    assert read_as_diffs == {"requirements.txt", "go.mod", "pom.xml"}


def test_a_new_checksum_at_the_same_version(repo):
    paths = {path for path in LOCKS if NEW_HASH in lock(path)}
    head = {path: lock(path, "2.0.0") for path in paths}
    report = preview(repo, {path: old_lock(path) for path in paths}, head)
    assert {path for item in report["dependencies"] for path in item["files"]} == paths
    assert all("checksum" in item["concerns"][0] for item in report["dependencies"])
    # A model reads the whole diff of a requirements file.
    assert unread(report) == paths - {"requirements.txt"}


NPM = "package-lock.json"
END = '"}}}'
EXTRA = f'"version": "1.0.0", "integrity": "sha512-c", "resolved": "{HOST}/x/-/x-1.0.0.tgz"'


def with_entry(place, fields):
    return f'"}}, "{place}": {{{fields}}}}}}}'


# What a routine update's text gets in the place of what, and the words that must say so.
HIDDEN = [
    (NPM, HOST, OTHER, "a new source"),
    (NPM, "/ms/-/ms-", "/evil/-/evil-", "a new source"),
    (NPM, "ms-2.1.3.tgz", "ms-0.7.0.tgz", "a new source"),
    (NPM, f"{HOST}/ms", f"{HOST}/evil/-/evil-1.0.0.tgz#/ms", "a new source"),
    (NPM, '"integrity"', '"license"', "checksum is gone"),
    (NPM, NEW_HASH, OLD_HASH, "the checksum of `ms 2.0.0`"),
    (NPM, END, '", "hasInstallScript": true}}}', "an install script"),
    (NPM, END, '", "bin": {"node": "index.js"}}}}', "the command `node`"),
    (NPM, END, '", "bin": {"ms": "../x/index.js"}}}}', "the command `ms` at"),
    (NPM, END, '", "hasShrinkwrap": true}}}', "hasShrinkwrap"),
    (NPM, END, f'", "dependencies": {{"x": "{OTHER}/x.tgz"}}}}}}}}', "a dependency on `x`"),
    (NPM, END, '", "dependencies": {"unlocked": "*"}}}}', "a dependency on `unlocked`"),
    (NPM, END, with_entry("node_modules/x", EXTRA.replace(HOST, OTHER)), "a new source"),
    (NPM, END, with_entry("node_modules/jest", EXTRA + ', "name": "x"'), "the alias `jest`"),
    (NPM, END, with_entry("node_modules/x", '"link": true, "resolved": "x"'), "the link"),
    (NPM, END, with_entry("src/node_modules/x", EXTRA), "packages in `src`"),
    (NPM, '"packages"', f'"dependencies": {{"y": {{{EXTRA}}}}}, "packages"', "a new source"),
    (NPM, END, '"', "invalid JSON"),
    ("npm-shrinkwrap.json", '"2.1.3"', '"github:evil/ms"', "unusual name or version"),
    ("pnpm-lock.yaml", "{integrity", f"{{tarball: '{OTHER}/ms.tgz', integrity", "a new source"),
    ("pnpm-lock.yaml", "version: 2.1.3", "version: 'link:evil'", "link:evil"),
    ("pnpm-lock.yaml", "version: 2.1.3", "version: evil@1.0.0", "the alias `ms`"),
    ("pnpm-lock.yaml", "version: 2.1.3", "version: 2.1.3(patch_hash=a)", "patch_hash"),
    ("pnpm-lock.yaml", "packages:", "patchedDependencies: {ms: a}\npackages:", "patchedDep"),
    ("pnpm-lock.yaml", "snapshots:", "...\n---\na: b\n---\nsnapshots:", "second document"),
    ("pnpm-lock.yaml", "snapshots:", "# \u2028snapshots:", "not plain"),
    ("yarn.lock", HOST, OTHER, "a new source"),
    ("yarn.lock", "  integrity", f'  resolved: "{OTHER}"\n  integrity', "not understood"),
    ("yarn.lock", "  integrity", "  prebuiltVariants:\n    a b\n  integrity", "prebuilt"),
    ("berry/yarn.lock", '"ms@npm:2.1.3"', '"evil@npm:2.1.3"', "the alias `ms`"),
    ("berry/yarn.lock", '"ms@npm:2.1.3"', '"ms@patch:ms@npm%3A2.1.3#a.patch"', "a new source"),
    ("berry/yarn.lock", '"ms@npm:2.1.3"', '"ms@workspace:evil"', "the folder"),
    ("bun.lock", '"", {}', f'"{OTHER}/ms.tgz", {{}}', "a new source"),
    ("bun.lock", '"packages"', '"trustedDependencies": ["ms"], "packages"', "trustedDep"),
    ("uv.lock", f"{HOST}/files", f"{OTHER}/files", "a new source"),
    ("uv.lock", "/ms-2.1.3", "/evil-2.1.3", "a new source"),
    ("uv.lock", f'registry = "{HOST}/simple"', 'editable = "evil"', "the folder"),
    ("poetry.lock", "files", f'source = {{type = "git", url = "{OTHER}"}}\nfiles', "a new source"),
    ("Cargo.lock", "registry+", "git+", "a new source"),
    ("Cargo.lock", "checksum", 'replace = "evil 1.0.0"\nchecksum', "replace"),
    ("Gemfile.lock", HOST, OTHER, "a new source"),
    ("Gemfile.lock", "\nDEPENDENCIES", f"  remote: {OTHER}/\nDEPENDENCIES", "remote"),
    ("composer.lock", f"{HOST}/ms", f"{HOST}/evil", "a new source"),
    ("composer.lock", '"library"', '"composer-plugin"', "an install script"),
    ("composer.lock", '"library"', '"library", "autoload": {"files": ["../a"]}', "loaded path"),
    ("packages.lock.json", '"type"', '"path": "evil", "type"', "path"),
    ("gradle.lockfile", "empty=", "evil", "evil"),
    ("go.sum", "ms v2.1.3 ", "evil ", "evil"),
]


def test_what_a_lock_file_could_hide(tmp_path):
    base, head = {}, {}
    for number, (path, old, new, _) in enumerate(HIDDEN):
        assert old in lock(path), (path, old)
        base[f"{number}/{path}"] = old_lock(path)
        head[f"{number}/{path}"] = lock(path).replace(old, new, 1)
    # A report notes only its first few problems.
    for start in range(0, len(HIDDEN), 5):
        paths = list(head)[start : start + 5]
        part = Repo(tmp_path / f"part-{start}")
        report = preview(part, {p: base[p] for p in paths}, {p: head[p] for p in paths})
        assert unread(report) == set(paths)
        for path, (*_, words) in zip(paths, HIDDEN[start:], strict=False):
            said = [note for note in report["notes"] if f"`{path}`" in note]
            said += [str(item) for item in report["dependencies"] if path in item["files"]]
            assert words in " ".join(said), (path, said)


def npm_lock(entries):
    packages = {"": {"dependencies": {"ms": "*"}}}
    for place, (version, *needed) in entries.items():
        name = place.rsplit("/", 1)[-1]
        packages["node_modules/" + place.replace("/", "/node_modules/")] = {
            "version": version,
            "resolved": f"{HOST}/{name}/-/{name}-{version}.tgz",
            "integrity": f"sha512-{name}-{version}".ljust(95, "A"),
            "dependencies": dict.fromkeys(needed, "*"),
        }
    return {NPM: json.dumps({"lockfileVersion": 3, "packages": packages}, indent=2)}


def test_a_move_is_listed_although_both_versions_stay(repo):
    others = {"old": ["1.0.0", "ms"], "new": ["1.0.0", "ms"]}
    base = npm_lock(others | {"ms": ["2.0.0"], "new/ms": ["2.1.3"], "gone": ["1.0.0"]})
    head = npm_lock(others | {"ms": ["2.1.3"], "old/ms": ["2.0.0"], "added": ["1.0.0"]})
    report = preview(repo, base, head)
    assert moves(report) == [
        ("added", None, "1.0.0"),
        ("ms", "2.0.0", "2.1.3"),
        ("gone", "1.0.0", None),
    ]
    assert not unread(report)


def test_the_briefing_stays_small_for_a_lock_of_10_mb(repo):
    count = 5000
    base = {"ms": ["2.0.0"]} | {f"package-{n}": ["1.0.0", "ms"] for n in range(33000)}
    head = base | {f"package-{n}": ["1.1.0", "ms"] for n in range(count)}
    assert len(npm_lock(base)[NPM]) > 10_000_000
    report = preview(repo, npm_lock(base), npm_lock(head))
    assert len(report["dependencies"]) == count and not unread(report)
    (batch,) = report["plan"]["batches"]
    assert batch["tokens"] < 12000


def test_shards_merge_and_every_format_lists_the_updates(repo, tmp_path):
    hostile = lock(NPM).replace(HOST, "https://other.example.com/<script>@octocat")
    report = preview(repo, {NPM: old_lock(NPM)}, {NPM: hostile})
    paths = [tmp_path / f"{shard}.json" for shard in (1, 2)]
    for shard, path in enumerate(paths, 1):
        path.write_text(json.dumps(report | {"shard": f"{shard}/2", "new_hosts": [f"h{shard}"]}))
    merged = glovebox("publish", "--dry-run", *paths, "--format", "json").json
    assert merged["dependencies"] == report["dependencies"] and merged["new_hosts"] == ["h1", "h2"]
    for name in ("text", "markdown", "html"):
        shown = glovebox("publish", "--dry-run", *paths, "--format", name).stdout.replace("\\", "")
        assert "2.0.0 → 2.1.3: a new source" in shown
        assert name != "html" or "<script>" not in shown
