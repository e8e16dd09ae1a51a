#!/usr/bin/env bash
# Installs Seam's fake server, the Home Assistant core and graphql-http's audit into .tools/.
# Needs npm. The Python that Home Assistant requires comes from micromamba, or else from uv.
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
        if ! command -v uv >/dev/null; then
            python3 -m venv "$tools/uv"
            "$tools/uv/bin/pip" install --quiet --disable-pip-version-check uv
            uv=$tools/uv/bin/uv
        fi
        "$uv" venv --quiet --no-project --python "$python" "$folder"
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
