#!/bin/sh
# Usage: build.sh [PYTHON]. Leaves the wheel and the stand-alone Linux bundle in dist/.
set -eu
cd "$(dirname "$0")/.."
work=build/bundle
rm -rf build/lib "$work/wheel" dist/cuelens
mkdir -p dist
[ -x $work/venv/bin/pip ] || "${1:-python3}" -m venv $work/venv
$work/venv/bin/pip wheel --quiet --no-deps --wheel-dir $work/wheel .
$work/venv/bin/pip uninstall --quiet --yes cuelens
$work/venv/bin/pip install --quiet $work/wheel/*.whl pyinstaller
cp $work/wheel/*.whl dist/
$work/venv/bin/pyinstaller --noconfirm --log-level WARN --workpath $work/work --distpath dist packaging/cuelens.spec
cp packaging/install.sh packaging/cuelens.desktop packaging/cuelens.xml resources/icons/cuelens.svg LICENSE dist/cuelens/
version=$(dist/cuelens/cuelens --version | sed 's/.* //')
tar -C dist -czf "dist/cuelens-$version-linux-$(uname -m).tar.gz" cuelens
