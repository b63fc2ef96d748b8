#!/bin/sh
# Usage: system-packages.sh run|test|bundle PYTHON
# Installs the Debian packages that are missing when run as root; otherwise names them in one line.
set -eu
python=${2:-python3}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "CueLens needs Python 3.11 or later. Choose one with: make PYTHON=python3.11" >&2
    exit 1
fi
command -v dpkg-query >/dev/null 2>&1 || exit 0

# What Qt and Open3D link to but their wheels do not carry.
needed="libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libgomp1 libgssapi-krb5-2 libidn2-0 libpulse0
    libudev1 libusb-1.0-0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0
    libxcb-render-util0 libxcb-shape0 libxcb-xkb1 libxkbcommon-x11-0 libxrandr2"
# The window prefers the first typeface, and the second has Chinese. It works with any others.
optional="fonts-inter fonts-wqy-microhei"
if [ "$1" = test ]; then
    needed="$needed chromium chromium-driver libgl1-mesa-dri pulseaudio pulseaudio-utils xdotool xvfb"
elif [ "$1" = bundle ]; then
    needed="$needed binutils desktop-file-utils libgl1-mesa-dri libglib2.0-bin shared-mime-info xdotool xvfb"
fi
if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    needed="$needed python3-venv"
fi

missing() {
    for name in "$@"; do
        # Debian 13 and Ubuntu 24.04 renamed some libraries with a t64 ending.
        dpkg-query -W -f '${db:Status-Status}\n' "$name" "${name}t64" 2>/dev/null | grep -qx installed ||
            printf '%s ' "$name"
    done
}

if [ "$(id -u)" = 0 ]; then
    absent=$(missing $needed $optional)
    [ -n "$absent" ] || exit 0
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $absent
elif [ -n "$(missing $needed)" ]; then
    echo "Some system packages are missing. Install them, then run make again:" >&2
    echo "  sudo apt-get update && sudo apt-get install -y $(missing $needed $optional)" >&2
    exit 1
fi
