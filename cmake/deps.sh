# shellcheck shell=bash
# Installs missing Debian packages. Sourced by quickstart.sh and by the test scripts.

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "${1%%=*}" 2>/dev/null)" = installed ]
}

# Arguments are packages, each perhaps with =VERSION. No service is started.
install_missing() {
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt here; assuming that the equivalents of these are installed: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}" >&2
    # shellcheck disable=SC2016 # the inner shell expands these
    as_root env DEBIAN_FRONTEND=noninteractive sh -ec '
        policy=/usr/sbin/policy-rc.d
        if [ ! -e $policy ]; then
            trap "rm -f $policy" EXIT
            trap "exit 1" INT TERM
            printf "#!/bin/sh\nexit 101\n" >$policy
            chmod +x $policy
        fi
        apt-get -qq update || true
        apt-get -qq -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "$@" >/dev/null
    ' sh "${missing[@]}" </dev/null >&2
}

# Installs Debian's Slurm packages, but never beside another Slurm, and never at another version.
install_slurm() {
    local sinfo version=""
    sinfo=$(command -v sinfo || true)
    if [ -n "${SLURM_ROOT:-}" ]; then
        return
    elif is_installed slurm-client && { [ -z "$sinfo" ] || [ "$sinfo" -ef /usr/bin/sinfo ]; }; then
        version="=$(dpkg-query -W -f '${Version}' slurm-client)"
    elif [ -n "$sinfo" ]; then
        return
    fi
    install_missing "${@/%/$version}"
}

install_build_tools() {
    install_missing cmake make gcc libc6-dev pkg-config libjansson-dev libdeflate-dev zlib1g-dev \
        libncurses-dev
    install_slurm libslurm-dev
}

install_test_cluster() {
    install_missing python3 munge
    install_slurm slurm-client slurmctld slurmd
}
