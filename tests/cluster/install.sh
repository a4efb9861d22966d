#!/usr/bin/env bash
# Finds the programs that the cluster tests start, and installs those that are absent.
set -euo pipefail

tools="${XDG_CACHE_HOME:-$HOME/.cache}/clicksift/tools"
for folder in /usr/lib/postgresql/*/bin "$tools/bin"; do PATH="$PATH:$folder"; done

# Prints the package of each PROGRAM=PACKAGE whose program is absent.
absent() {
    for pair in "$@"; do command -v "${pair%=*}" >/dev/null || printf '%s ' "${pair#*=}"; done
}

require() {
    command -v "$1" >/dev/null && return
    echo "Install these, or $1 to have it done for you: $2" >&2
    exit 1
}

packages=$(absent initdb=postgresql redis-server=redis-server chromium=chromium wget=wget)
if [ -n "$packages" ]; then
    require apt-get "$packages"
    sudo=$([ "$(id -u)" = 0 ] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $packages
fi

packages=$(absent weed=seaweedfs docker-compose=docker-compose)
if [ -n "$packages" ]; then
    require micromamba "$packages"
    action=$([ -d "$tools/conda-meta" ] && echo install || echo create)
    micromamba "$action" --quiet --yes --prefix "$tools" --channel conda-forge $packages
fi
