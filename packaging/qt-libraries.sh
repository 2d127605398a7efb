#!/bin/sh
# Qt's wheels leave some system libraries to the system. On Debian and its kin, install the
# missing ones if we are root, and otherwise print the command.
set -eu

[ "$(uname)" = Linux ] || exit 0
if ! command -v dpkg-query >/dev/null; then
    echo "If Qt fails to start, install your system's EGL, fontconfig, xkbcommon and xcb-util packages."
    exit 0
fi

missing=""
for package in libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 libxkbcommon0 \
    libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 \
    libxcb-render-util0 libxcb-shape0 libxcb-util1 libxcb-xkb1 fonts-dejavu-core; do
    # Newer releases add "t64" to some names.
    dpkg-query -W -f='${Status}\n' "$package" "${package}t64" 2>/dev/null | grep -q "ok installed" ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if [ "$(id -u)" -ne 0 ]; then
    echo "Qt needs some system libraries. Install them, and then try again:" >&2
    echo "    sudo apt-get install$missing" >&2
    exit 1
fi
apt-get update -qq
# shellcheck disable=SC2086  # The list is meant to split.
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
