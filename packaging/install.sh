#!/bin/sh
# Adds this folder's CueLens to your applications, and makes it open .cuelens files. With --remove, takes that back.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/cuelens.desktop
icon=$data/icons/hicolor/scalable/apps/cuelens.svg
type=$data/mime/packages/cuelens.xml
link=$HOME/.local/bin/cuelens

if [ "${1:-}" = --remove ]; then
    rm -f "$entry" "$icon" "$type"
    [ "$(readlink "$link" || true)" != "$here/cuelens" ] || rm "$link"
else
    mkdir -p "$(dirname "$entry")" "$(dirname "$icon")" "$(dirname "$type")" "$(dirname "$link")"
    # Quoted as the Desktop Entry Specification has it.
    program=$(printf %s "$here/cuelens" | sed 's/\\/\\\\\\\\/g; s/["`$]/\\\\&/g; s/%/%%/g')
    { grep -v '^Exec=' "$here/cuelens.desktop"; printf 'Exec="%s" open --from-desktop %%F\n' "$program"; } >"$entry"
    cp "$here/cuelens.svg" "$icon"
    cp "$here/cuelens.xml" "$type"
    if [ -e "$link" ]; then echo "$link exists, and is left as it is."; else ln -sf "$here/cuelens" "$link"; fi
    echo "CueLens is among your applications. It runs from $here, so keep that folder."
fi
! command -v update-mime-database >/dev/null || update-mime-database "$data/mime"
! command -v update-desktop-database >/dev/null || update-desktop-database "$data/applications"
