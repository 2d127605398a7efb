#!/bin/sh
# Adds the app in this folder to the user's menu, and has it open .bovw files.
set -eu

app=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/mime/packages" "$data/icons/hicolor/scalable/apps"

{
    grep -v '^Exec=' "$app/_internal/bovw-studio.desktop"
    printf 'Exec="%s/bovw-studio" %%f\n' "$app"
} >"$data/applications/bovw-studio.desktop"
cp "$app/_internal/bovw-studio.xml" "$data/mime/packages/"
cp "$app/_internal/bovw_studio/resources/icon.svg" "$data/icons/hicolor/scalable/apps/bovw-studio.svg"

if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$data/applications"; fi
echo "BoVW Studio is in your menu."
