# rattler-build build --recipe packaging/conda; see docs/installing.md.
context:
  version: 0.1.0
  # The plug-in fits one release of Open MPI, and is built with the headers in that one's source.
  openmpi: ${{ env.get("OPENMPI_VERSION", default="5.0.7") }}
  openmpi_source: ${{ env.get("OPENMPI_SOURCE") }}

package:
  name: rdmax
  version: ${{ version }}

source:
  path: ../..

build:
  script:
    - ./autogen.sh
    - ./configure --prefix="$PREFIX" MPICC="$PREFIX/bin/mpicc" --with-ompi-source="${{ openmpi_source }}"
    - make -j"$CPU_COUNT"
    - make install

requirements:
  build: ["${{ compiler('c') }}", autoconf, automake, libtool, make]
  host: ["openmpi ${{ openmpi }}.*", ucx, libfabric, libevent, libhwloc]
  run: ["openmpi ${{ openmpi }}.*"]
  ignore_run_exports:
    by_name: [ucx, libfabric, libfabric1, libevent, libhwloc]

tests:
  - script:
      - ompi_info --param osc rdmax | grep osc_rdmax_priority

about:
  summary: A one-sided communication component for Open MPI
  license: BSD-3-Clause
  license_file: LICENSE
