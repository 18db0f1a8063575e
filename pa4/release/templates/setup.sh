#!/usr/bin/env bash
# Makes a virtual environment beside source/, and leaves the harness's own Python as it is.
# Set PYTHON to use another interpreter. If it has torch already, that torch is used.
set -euo pipefail
umask 022

source=$(cd "$(dirname "$0")" && pwd)
venv=$(dirname "$source")/venv
python=${PYTHON:-python3}

if ! "$python" -c 'import ensurepip' 2>/dev/null; then
    apt-get install -y --no-install-recommends python3-venv
fi
"$python" -m venv "$venv"
# The pip that an older Python brings may not read today's packages.
"$venv/bin/python" -m pip install --no-cache-dir --upgrade pip

packages='import pathlib, torch; print(pathlib.Path(torch.__file__).parents[1])'
if with_torch=$("$python" -c "$packages" 2>/dev/null); then
    own=$("$venv/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
    echo "$with_torch" > "$own/given-torch.pth"
else
    "$venv/bin/python" -m pip install --no-cache-dir -c "$source/constraints.txt" torch \
        --index-url https://download.pytorch.org/whl/cpu
fi
"$venv/bin/python" -m pip install --no-cache-dir -r "$source/requirements.txt"
"$venv/bin/python" -m compileall -q "$source"
