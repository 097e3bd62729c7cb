#!/bin/sh
# Tests the benchmark itself, on the local Open MPI's stock components.
set -eu
cd "$(dirname "$0")/../.."
tools/build bench/rmabench
PYTHONPATH=bench python3 bench/test/test_bench.py
echo ok
