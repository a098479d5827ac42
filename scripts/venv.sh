# Sourced by the other scripts, from the top of the checkout.

# use_venv FOLDER PIP_ARGUMENT...: make the venv if need be, install into it, and put it on PATH.
# It installs again only when pyproject.toml or the arguments change, so later runs need no network.
use_venv() {
    venv=$PWD/$1
    shift
    python=${PYTHON:-python3}
    if [ ! -x "$venv/bin/pip" ]; then
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' || {
            echo "facespan needs Python 3.11 or newer; set PYTHON to one" >&2
            exit 2
        }
        # A Pi's picamera2 comes from apt, and works only with the NumPy that it was built for.
        probe='import numpy, picamera2; print("numpy==" + numpy.__version__)'
        if [ "$venv" = "$PWD/.venv" ] && pin=$("$python" -c "$probe" 2>/dev/null); then
            "$python" -m venv --system-site-packages "$venv"
            echo "$pin" >"$venv/constraints.txt"
        else
            "$python" -m venv "$venv"
        fi
    fi
    stamp=$venv/installed-$({ echo "$@"; cat pyproject.toml; } | cksum | cut -d' ' -f1)
    if [ ! -e "$stamp" ]; then
        echo "Installing into $venv ..." >&2
        touch "$venv/constraints.txt"
        "$venv/bin/pip" install --quiet --disable-pip-version-check \
            --constraint "$venv/constraints.txt" "$@"
        touch "$stamp"
    fi
    PATH=$venv/bin:$PATH
}
