#!/bin/sh
# Adds this folder's GeoViewer to the user's menu, and has it open .geoviewer files. Run it again if the folder moves.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
program=$data/geoviewer/geoviewer

mkdir -p "$data/geoviewer" "$data/applications" "$data/mime/packages" "$data/icons/hicolor/scalable/apps"
ln -sf "$here/geoviewer" "$program"
cp "$here/geoviewer.svg" "$data/icons/hicolor/scalable/apps/"
cp "$here/geoviewer.xml" "$data/mime/packages/"
{ grep -v '^Exec=' "$here/geoviewer.desktop"; printf 'Exec="%s" open %%F\n' "$program"; } >"$data/applications/geoviewer.desktop"
if command -v update-mime-database >/dev/null; then update-mime-database "$data/mime"; fi
if command -v update-desktop-database >/dev/null; then update-desktop-database "$data/applications"; fi
echo "GeoViewer is in the applications menu."
