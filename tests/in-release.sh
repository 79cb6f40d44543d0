#!/usr/bin/env bash
# Runs a command of this checkout inside another Debian release: in-release.sh SUITE COMMAND...
# The release is bootstrapped once, from this machine's mirror, into a cache folder. Needs root.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
suite=$1
shift
[[ $suite =~ ^[a-z]+$ ]] || { echo "'$suite' is not a Debian suite, such as trixie" >&2 && exit 2; }
cache=${XDG_CACHE_HOME:-${HOME:-/root}/.cache}/slurm-gpustat
system=$cache/$suite
PATH=$PATH:/usr/sbin:/sbin

# All mounts are made in a private namespace, and vanish with it.
if [ -z "${GPUSTAT_UNSHARED:-}" ]; then
    mkdir -p "$cache"
    GPUSTAT_UNSHARED=1 exec flock -o "$system.lock" unshare --mount "$0" "$suite" "$@"
fi

find_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}

if [ ! -e "$system/.complete" ]; then
    [ -n "$(find_mirror)" ] || apt-get -qq update || true
    mirror=$(find_mirror)
    [ -n "$mirror" ] || { echo "apt has no Debian mirror configured" >&2 && exit 1; }
    echo "Bootstrapping Debian $suite into $system" >&2
    rm -rf --one-file-system "$system"
    eval "$(apt-config shell proxy Acquire::http::Proxy)"
    [ -z "${proxy:-}" ] || export http_proxy=$proxy
    debootstrap --variant=minbase "$suite" "$system" "$mirror" >"$system.log" 2>&1 ||
        { tail "$system.log" >&2 && exit 1; }
    apt-config dump | { grep -i '^Acquire::.*Proxy' || true; } >"$system/etc/apt/apt.conf.d/proxy"
    echo force-unsafe-io >"$system/etc/dpkg/dpkg.cfg.d/unsafe-io"
    touch "$system/.complete"
fi

cp -L /etc/hosts /etc/resolv.conf "$system/etc/"
mkdir -p "$system/src"
mount --bind "$system" "$system"
for folder in proc dev sys; do
    mount --rbind "/$folder" "$system/$folder"
done
mount --bind -o ro "$root" "$system/src"
# Another checkout's files may be older than the last build, which make would not notice.
if [ "$(cat "$system/.checkout" 2>/dev/null)" != "$root $(stat -c %W "$root")" ]; then
    rm -rf "$system/build"
    echo "$root $(stat -c %W "$root")" >"$system/.checkout"
fi
exec chroot "$system" env -i -C /src HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin \
    ${http_proxy:+"http_proxy=$http_proxy"} ${WERROR:+"WERROR=$WERROR"} BUILD_DIR=/build "$@"
