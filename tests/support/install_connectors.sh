#!/usr/bin/env bash
# Installs Seam's fake server and the Home Assistant core into .tools/, for the connector tests.
# Needs npm, and either micromamba or uv to supply the Python that Home Assistant requires.
set -euo pipefail

support=$(cd "$(dirname "$0")" && pwd)
tools=$(cd "$support/../.." && pwd)/.tools
# run_home_assistant.py relies on this version's internals.
home_assistant=homeassistant==2026.12.4
python=3.14

install_seam() {
    local folder=$tools/seam
    cmp -s "$support/package.json" "$folder/installed" && return
    rm -rf "$folder"
    mkdir -p "$folder"
    cp "$support/package.json" "$folder"
    (cd "$folder" && npm install --no-package-lock --no-audit --no-fund --ignore-scripts \
        --legacy-peer-deps --loglevel=error)
    cp "$support/package.json" "$folder/installed"
}

install_home_assistant() {
    local folder=$tools/home-assistant uv=uv
    grep -qsxF "$home_assistant" "$folder/installed" && return
    rm -rf "$folder"
    if command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --no-pyc --prefix "$folder" \
            --override-channels --channel conda-forge "python=$python" uv
        uv=$folder/bin/uv
    else
        uv venv --quiet --no-project --python "$python" "$folder"
    fi
    # From there, so that this project's own settings do not apply to it.
    (cd "$folder" && env -u UV_CONSTRAINT "$uv" pip install --quiet \
        --python "$folder/bin/python" "$home_assistant")
    echo "$home_assistant" >"$folder/installed"
}

install_seam &
seam=$!
install_home_assistant
wait "$seam"
