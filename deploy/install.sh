#!/bin/sh
# Each release is a venv of its own, and /opt/facespan/current points to the one in use. A new one
# is built and tried beside the old, which is put back if the new one does not come up.
set -eu

usage() {
    cat <<END
usage: sudo deploy/install.sh [--lan] [--wheels DIR]    install, or upgrade
       deploy/install.sh --save-wheels DIR              fill DIR for a box with no network
       sudo deploy/install.sh --uninstall [--purge]

  --lan         offer the admin page to the local network, and print its one-time setup link
  --wheels DIR  download nothing, and take the libraries from DIR
  --purge       also erase the people, the log, the keys and the settings
END
}

prefix=/opt/facespan
current=$prefix/current
home=/var/lib/facespan
config=/etc/facespan/facespan.toml
cache=/var/cache/facespan
command_cache=/var/cache/facespan-command
command=/usr/local/bin/facespan
unit=/etc/systemd/system/facespan.service
rules=/etc/udev/rules.d/70-facespan.rules
python=/usr/bin/python3 # picamera2 comes from apt, and is built for this one alone
least_free_mb=900
steady_s=5

say() { printf '%s\n' "$*" >&2; }
fail() { say "install.sh: $1" && exit "${2:-1}"; }
systemd_runs() { [ -d /run/systemd/system ]; }
installed() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }
offered() { apt-cache policy "$1" | grep -q 'Candidate: [0-9]'; }
system_imports() { "$python" -I -c "import $1" >/dev/null 2>&1; }

check_system() {
    command -v dpkg >/dev/null || fail "this needs Raspberry Pi OS or Debian" 2
    # Not uname: the 32-bit Raspberry Pi OS runs a 64-bit kernel where it can.
    architecture=$(dpkg --print-architecture)
    case $architecture in
    arm64 | amd64) ;;
    armhf | armel | i386)
        fail "this is a 32-bit OS ($architecture), for which Numba has no build; \
install the 64-bit Raspberry Pi OS or Debian" 2 ;;
    *) fail "Numba has no build for $architecture, only for arm64 and amd64" 2 ;;
    esac
    if [ -x "$python" ] && ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        fail "the system has $("$python" -V), and facespan needs 3.11: use Bookworm or Trixie" 2
    fi
}

take_turn() {
    [ "$(id -u)" = 0 ] || fail "run this with sudo" 2
    exec 9>/run/facespan-install.lock
    flock --nonblock 9 || fail "another install is under way"
}

install_packages() {
    needed='' wanted=''
    for package in python3-venv ca-certificates systemd; do
        installed "$package" || needed="$needed $package"
    done
    if grep -qs 'Raspberry Pi' /proc/device-tree/model || [ -e /etc/rpi-issue ]; then
        for package in python3-picamera2 python3-lgpio; do
            installed "$package" || wanted="$wanted $package"
        done
    fi
    if [ -n "$wheels" ]; then
        [ -z "$needed" ] || fail "--wheels downloads nothing, so first install:$needed"
        [ -z "$wanted" ] || say "A Pi's own camera and pins also need:$wanted"
    elif [ -n "$needed$wanted" ]; then
        say "Installing packages ..."
        apt-get update -qq || say "Some package lists could not be updated."
        for package in $wanted; do
            if offered "$package"; then needed="$needed $package"; fi
        done
        # shellcheck disable=SC2086 # a list of names
        DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq \
            --no-install-recommends $needed >/dev/null || fail "apt could not install:$needed"
    fi
}

# make_venv DIR. apt's libraries are built against apt's NumPy, and break under another.
make_venv() {
    "$python" -m venv --system-site-packages "$1" || fail "cannot make a venv; install python3-venv"
    "$python" -I -c 'import numpy; print("numpy==" + numpy.__version__)' \
        >"$1/constraints.txt" 2>/dev/null || true
}

# pip_in VENV SUBCOMMAND ARGUMENT...
pip_in() {
    venv=$1 && shift
    "$venv/bin/python" -m pip "$@" --quiet --disable-pip-version-check --no-cache-dir \
        --only-binary :all: --constraint "$venv/constraints.txt" "${clone}[gpio,osdp]"
}

save_wheels() {
    scratch=$(mktemp -d /var/tmp/facespan.XXXXXXXX)
    trap 'rm -rf "$scratch"' EXIT
    make_venv "$scratch/venv"
    pip_in "$scratch/venv" wheel --wheel-dir "$wheels" hatchling ||
        fail "pip could not fetch the libraries"
    rm -f "$wheels"/facespan-*.whl # The box builds it from its own clone.
    say "Copy $wheels and this clone to a box with the same OS and processor, and use --wheels there."
}

build_release() {
    free_mb=$(df --block-size=1M --output=avail "$prefix" | tail -n 1)
    [ "$free_mb" -ge $least_free_mb ] ||
        fail "$prefix has $((free_mb)) MB free, and a release needs $least_free_mb MB"
    say "Installing into $release ..."
    make_venv "$release"
    if [ -n "$wheels" ]; then set -- --no-index --find-links "$wheels"; fi
    pip_in "$release" install --no-compile --no-warn-script-location "$@" ||
        fail "pip could not install the libraries${wheels:+; fill $wheels again with --save-wheels}"
    # The libraries' own tests would take most of the time.
    "$release/bin/python" -m compileall -qq -x '/tests?/' "$release/lib" || true
    cp -R "$clone/deploy" "$clone/docs" "$release/"
    chmod -R a+rX,go-w "$release"
}

accepts() {
    verdict=$("$release/bin/facespan" --home "$scratch/home" doctor --only settings --config "$1") ||
        { say "$verdict" && return 1; }
}

# As root, so in a scratch home: the real one is untouched until the release takes over.
try_release() {
    if system_imports picamera2 && ! "$release/bin/python" -I -c 'import cv2, picamera2'; then
        fail "the system's picamera2 does not import beside facespan's libraries"
    fi
    accepts "$new_config" || fail "this release does not accept $config"
    say "Compiling the kernels, which takes minutes on a Pi ..."
    install -d -m 700 "$command_cache"
    NUMBA_CACHE_DIR=$command_cache "$release/bin/python" -I -c 'import sys, facespan, kernels.cache
with facespan.Recognizer(sys.argv[1], liveness=True) as recognizer:
    recognizer.warm_up()
print(kernels.cache.folder().name)' "$scratch/home" >"$scratch/kernels" ||
        fail "the kernels did not compile"
}

likely_camera() {
    for device in /dev/v4l/by-id/usb-*-video-index0; do
        case $device in
        *[!A-Za-z0-9/_.:,-]*) ;;
        *) echo "$device" && return ;;
        esac
    done
    if system_imports picamera2; then echo picamera2:0; else echo /dev/video0; fi
}

draft_config() {
    if [ -e "$config" ]; then
        new_config=$config # in place, since its paths are relative to it
    else
        new_config=$scratch/facespan.toml
        sed "s|^source = .*|source = \"$(likely_camera)\"|" "$release/deploy/facespan.toml" \
            >"$new_config"
    fi
}

prepare_user() {
    getent group gpio >/dev/null || groupadd --system gpio
    getent group facespan >/dev/null || groupadd --system facespan
    id facespan >/dev/null 2>&1 ||
        useradd --system --gid facespan --home-dir "$home" --shell /usr/sbin/nologin facespan
    usermod --append --groups video,dialout,gpio facespan
    for folder in "$home" "$cache"; do
        mkdir -p "$folder"
        [ "$(stat -L -c %U "$folder")" = facespan ] || chown -R facespan: "$folder/"
        chmod 700 "$folder"
    done
    # As the service's user, since root must not follow links that the service could have made.
    tar -C "$command_cache" -cf "$scratch/kernels.tar" "$(cat "$scratch/kernels")"
    setpriv --reuid=facespan --regid=facespan --clear-groups tar -C "$cache" -x \
        <"$scratch/kernels.tar"
    install -d -m 750 -g facespan "${config%/*}"
    [ -e "$config" ] || install -m 640 -g facespan "$new_config" "$config"
}

# An address that the owner chose stays, unless it is loopback.
open_to_lan() {
    cp "$config" "$scratch/before.toml"
    awk -v line='listen = "0.0.0.0"' '
        FNR == 1 { admin = 0 }
        /^[ \t]*\[/ { admin = /^[ \t]*\[[ \t]*admin[ \t]*\]/ }
        { listen = admin && /^[ \t]*listen[ \t]*=/ }
        NR == FNR { if (listen && !/=[ \t]*.(127\.|::1.|localhost)/) done = chosen = 1; next }
        chosen || !listen { print }
        admin && !done { print line; done = 1 }
        END { if (!done) print "\n[admin]\n" line }
    ' "$config" "$config" >"$scratch/after.toml"
    cat "$scratch/after.toml" >"$config"
    accepts "$config" || fail "write listen = \"0.0.0.0\" under [admin] in $config yourself"
}

# switch_to RELEASE. Its callers test it, which turns `set -e` off.
switch_to() {
    install -D -m 644 "$1/deploy/facespan.service" "$unit" &&
        install -D -m 644 "$1/deploy/70-facespan.rules" "$rules" &&
        install -D -m 755 "$1/deploy/facespan" "$command" &&
        ln -sfn "$1" "$current.new" && sync -f "$1" && mv -T "$current.new" "$current" || return
    systemd_runs || return 0
    if udevadm control --reload 2>/dev/null; then
        udevadm trigger --subsystem-match=tty --subsystem-match=dma_heap --subsystem-match=gpio
    fi
    systemctl daemon-reload
}

comes_up() {
    systemctl restart facespan && process=$(systemctl show -P MainPID facespan) &&
        sleep $steady_s && systemctl is-active --quiet facespan &&
        [ "$process" = "$(systemctl show -P MainPID facespan)" ]
}

# However the script ends before the new release is up, the old one is left in charge.
settle() {
    trap '' HUP INT TERM PIPE
    set +e
    if [ -e "$scratch/before.toml" ] && [ "$stage" != up ]; then
        cat "$scratch/before.toml" >"$config"
    fi
    if [ -n "$previous" ] && [ "$stage" != up ]; then
        if [ "$stage" = switching ]; then
            switch_to "$previous"
            if [ -n "$start" ] && ! systemctl restart facespan; then
                say "The old release does not start either: see journalctl -u facespan"
            fi
        fi
        say "The upgrade failed, so the old release stays."
    fi
    for folder in "$prefix"/release-*; do
        [ "$folder" = "$(readlink "$current")" ] || rm -rf "$folder"
    done
    rm -rf "$scratch"
}

install_service() {
    install_packages
    mkdir -p "$prefix"
    previous=$(readlink "$current" || true)
    release=$(mktemp -d "$prefix/release-$(date +%Y%m%d)-XXXX")
    scratch=$(mktemp -d /var/tmp/facespan.XXXXXXXX)
    export TMPDIR="$scratch" # /tmp can be in memory, of which a small Pi has too little
    stage=building start=
    trap settle EXIT
    build_release
    draft_config
    try_release
    prepare_user
    if [ -n "$lan" ]; then open_to_lan; fi

    # A service that its owner has stopped and disabled stays so.
    if systemd_runs && { [ -z "$previous" ] || systemctl is-enabled --quiet facespan ||
        systemctl is-active --quiet facespan; }; then start=yes; fi
    stage=switching
    switch_to "$release" || fail "cannot install the service's files"
    [ -n "$previous" ] || systemctl enable --quiet facespan
    if [ -n "$start" ] && ! comes_up; then
        journalctl --unit facespan --lines 12 --no-pager --output cat >&2
        fail "the service did not come up"
    fi
    stage=up

    if [ -n "$start" ]; then say "facespan is running."; else say "facespan is installed, not started."; fi
    say "Its settings are in $config. Check the camera with: sudo facespan doctor"
    if [ -n "$lan" ]; then "$command" admin link --config "$config" --if-unset; fi
}

uninstall() {
    if [ -e "$unit" ]; then
        if systemd_runs; then systemctl stop facespan; fi
        systemctl disable --quiet facespan
    fi
    rm -rf "$unit" "$rules" "$command" "$current" "$prefix"/release-* "$cache" "$command_cache"
    rmdir "$prefix" 2>/dev/null || true # It may hold the clone.
    if systemd_runs; then systemctl daemon-reload; fi
    if [ -z "$purge" ]; then
        say "facespan is removed. Its people and settings stay in $home and ${config%/*}."
        return
    fi
    if [ -d "$home" ]; then find "$home/" -mindepth 1 -delete; fi
    rmdir "$home" 2>/dev/null || true # It may be a link or a mount point.
    rm -rf "${config%/*}" "$unit.d" /etc/credstore.encrypted/gallery.key
    if id facespan >/dev/null 2>&1; then userdel facespan; fi
    say "facespan is removed, with its people, log, keys and settings."
}

main() {
    action=install_service lan='' purge='' wheels=''
    while [ $# -gt 0 ]; do
        case $1 in
        --lan) lan=yes ;;
        --purge) purge=yes ;;
        --uninstall) uninstalling=yes ;;
        --wheels | --save-wheels)
            [ -n "${2:-}" ] || fail "$1 needs a folder" 2
            [ -z "$wheels" ] || fail "give one of --wheels and --save-wheels, once" 2
            [ "$1" = --wheels ] || action=save_wheels
            [ "$1" = --save-wheels ] || [ -d "$2" ] || fail "$2 is not a folder" 2
            wheels=$(realpath -m -- "$2")
            shift ;;
        -h | --help) usage && return ;;
        *) fail "unknown option $1 (see --help)" 2 ;;
        esac
        shift
    done
    if [ -n "$uninstalling" ]; then
        [ -z "$lan$wheels" ] || fail "--uninstall takes only --purge" 2
        action=uninstall
    else
        [ -z "$purge" ] || fail "--purge goes with --uninstall" 2
        check_system
        [ -e "$clone/pyproject.toml" ] || fail "run this from a clone of facespan" 2
    fi
    [ $action = save_wheels ] || take_turn
    trap 'exit 130' HUP INT TERM PIPE
    cd /
    $action
}

clone=$(dirname "$(dirname "$(realpath "$0")")")
uninstalling=''
umask 022
unset PYTHONPATH PYTHONHOME PYTHONPYCACHEPREFIX FACESPAN_HOME
export PYTHONNOUSERSITE=1 LC_ALL=C.UTF-8 PATH="$PATH:/usr/sbin:/sbin"
main "$@"
