"""Fetches what the lab's tests would download, into the folder that lab.py copies."""

from servers.github_openapi import operations
from support.downloads import npm_archive

operations()
for version in ("2.0.0", "2.1.1"):
    npm_archive("ms", version)
