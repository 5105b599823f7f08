"""Fetches what the lab's tests would download, into the folder that lab.py copies."""

from servers import github_graphql, github_openapi
from support.downloads import npm_archive

github_openapi.operations()
github_graphql.install()
for version in ("2.0.0", "2.1.1"):
    npm_archive("ms", version)
