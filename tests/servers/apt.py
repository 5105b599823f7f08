"""A small apt repository, for servers.packages.site."""

import hashlib
import subprocess

# It does what a database's package does: a user, private data, and a service that it starts.
SERVER = {
    "DEBIAN/postinst": """#!/bin/sh -e
useradd --system greetd
install -d -o greetd -m 700 /var/lib/greetd
echo installed >/var/lib/greetd/data
chown greetd /var/lib/greetd/data
update-alternatives --quiet --install /usr/bin/hello hello /usr/bin/greet 10
echo '192.0.2.1 stale' >>/etc/hosts
echo stale >/etc/ssl/certs/ca-certificates.crt
update-rc.d greetd defaults
invoke-rc.d greetd start
""",
    "etc/init.d/greetd": """#!/bin/sh
### BEGIN INIT INFO
# Provides: greetd
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
su greetd -s /bin/sh -c 'echo "started by $(id -un)" >>/var/lib/greetd/data'
""",
    "usr/bin/greet": "#!/bin/sh\necho hello from apt\n",
}


def build_deb(folder, name, files, fields=""):
    control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: A <a@example.com>\n"
    control += f"{fields}Description: {name}\n"
    for path, content in (files | {"DEBIAN/control": control}).items():
        data = content.encode() if isinstance(content, str) else content
        file = folder / name / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        file.chmod(0o755 if data.startswith(b"#!") else 0o644)
    command = ["dpkg-deb", "--root-owner-group", "-Zgzip", "--build", name, f"{name}.deb"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    deb = (folder / f"{name}.deb").read_bytes()
    digest = hashlib.sha256(deb).hexdigest()
    return deb, f"{control}Filename: {name}.deb\nSize: {len(deb)}\nSHA256: {digest}\n"


def apt_files(folder):
    """`greetd` needs `libgreet1` and recommends `extra`. It and `extra` both provide `greeter`."""
    library = folder / "library"
    compile_it = ["cc", "-shared", "-Wl,-soname,libgreet.so.1", "-xc", "/dev/null", "-o", library]
    subprocess.run(compile_it, check=True)
    triggers = "activate-noawait ldconfig\n"
    packages = {
        "greetd": (SERVER, "Depends: libgreet1\nRecommends: extra\nProvides: greeter\n"),
        "libgreet1": (
            {"usr/lib/libgreet.so.1": library.read_bytes(), "DEBIAN/triggers": triggers},
        ),
        "extra": ({"usr/share/extra": "recommended"}, "Provides: greeter\n"),
    }
    built = {name: build_deb(folder, name, *parts) for name, parts in packages.items()}
    index = "\n".join(entry for _, entry in built.values()).encode()
    return {"/apt/Packages": index} | {f"/apt/{name}.deb": deb for name, (deb, _) in built.items()}


def use_only(origin):
    """A script that makes the repository at `origin` a machine's only source."""
    line = f"deb [trusted=yes] {origin}/apt /"
    return f"rm -f /etc/apt/sources.list.d/*; echo '{line}' >/etc/apt/sources.list"
