# shellcheck shell=sh
# Installs the packages named in "$@" from the image's own apt sources. It runs as root, and what it
# leaves on the disk becomes a layer. packages.c recognises its messages, and apt's.
set -eu

if ! command -v apt-get >/dev/null; then
    echo 'the image has no apt-get' >&2
    exit 1
fi
export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8

# Pattern-Only keeps apt from trying an unknown name with a dot or a plus as a regular expression.
apt_get() {
    apt-get --quiet --yes -o APT::Cmd::Pattern-Only=true -o Acquire::Retries=3 \
        -o Acquire::Languages=none -o Dpkg::Use-Pty=false "$@"
}

# By default apt only warns of a source that is down, and then says that its packages do not exist.
if ! apt_get -o APT::Update::Error-Mode=any update; then
    echo 'the lists of packages could not be downloaded' >&2
    exit 1
fi

# A package's scripts ask this program whether to start a service, and 101 means no. A service that
# ran now would be killed when the layer is saved, and leave its lock files there.
policy=/usr/sbin/policy-rc.d
[ ! -e $policy ] || mv $policy $policy.image
printf '#!/bin/sh\nexit 101\n' >$policy
chmod 755 $policy

apt_get -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold \
    -o Dpkg::Options::=--force-unsafe-io --no-install-recommends install "$@"

rm $policy
[ ! -e $policy.image ] || mv $policy.image $policy
apt_get clean
rm -rf /var/lib/apt/lists/*
