"""Finding the MPI installations, and building for them."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .cells import BenchError

TOP = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rdmax"


LANGUAGES = ("c", "fortran", "python")
PYTHON = "/usr/bin/python3"  # the system's, whose mpi4py is built for its Open MPI


@dataclass(frozen=True)
class Install:
    version: str
    build: Path
    enter: tuple[str, ...] = ()  # put before a command to run it in this installation
    components: tuple[str, ...] = ()
    mpich: Path | None = None  # its prefix; None for Open MPI
    local: bool = False

    @property
    def series(self) -> str:
        return ".".join(self.version.split(".")[:2])

    @property
    def rmabench(self) -> Path:
        return self.build / "bench/rmabench"

    def rmabench_in(self, language: str) -> Path:
        """For Python it is a library."""
        return self.rmabench.with_name(f"rmabench-{language}") if language != "c" else self.rmabench

    def __str__(self) -> str:
        return f"{'MPICH' if self.mpich else 'Open MPI'} {self.version}"


def output_of(*command: str | Path) -> str:
    """Returns nothing if the command is missing or fails."""
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return ""


def probe_open_mpi(enter: tuple[str, ...], build_suffix: str) -> Install | None:
    mpicc = "mpicc" if enter else os.environ.get("MPICC", "mpicc")
    info = output_of(*enter, Path(mpicc).with_name("ompi_info"), "--parsable")
    version = re.search(r"^ompi:version:full:(\S+)", info, re.M)
    if not version:
        return None
    chosen = os.environ.get("RDMAX_BUILD")
    build = Path(os.path.abspath(chosen) + build_suffix) if chosen else TOP / "build" / version[1]
    return Install(
        version=version[1],
        build=build,
        enter=("env", f"RDMAX_BUILD={build}", *enter),
        components=tuple(sorted(set(re.findall(r"^mca:osc:(\w+):version", info, re.M)))),
        local=not enter,
    )


def find_open_mpi(hosts: list[str]) -> list[Install]:
    """The local Open MPI and the Debian 13 tree's, or those of them that `hosts` names."""
    local = probe_open_mpi((), "")
    found = {local.series: local} if local else {}
    tree = Path(os.environ.get("RDMAX_TREE") or CACHE / "debian13")
    if tree.is_dir() and not (hosts and set(hosts) <= set(found)):
        other = probe_open_mpi((str(TOP / "tools/debian13"),), "-debian13")
        if not other:
            raise BenchError(f"ompi_info does not run in the tree {tree}")
        found.setdefault(other.series, other)
    if not found:
        raise BenchError("no Open MPI was found; tools/build installs one")
    for host in hosts:
        if host not in found:
            raise BenchError(f"there is no Open MPI {host} here, only {', '.join(found)}")
    return [install for series, install in found.items() if not hosts or series in hosts]


def find_mpich(chosen: Path | None) -> list[Install]:
    prefix = chosen or CACHE / "mpich"
    version = re.search(r"Version:\s*(\S+)", output_of(prefix / "bin/mpichversion"))
    if version:
        return [Install(version[1], TOP / f"build/mpich-{version[1]}", mpich=prefix)]
    if chosen:
        raise BenchError(f"{prefix} holds no MPICH")
    return []


def mpich_compile_command(prefix: Path, program: Path) -> list[str]:
    """Returns nothing if the program is up to date."""
    sources = sorted((TOP / "bench/src").iterdir())
    newest = max(source.stat().st_mtime for source in sources)
    if program.exists() and program.stat().st_mtime > newest:
        return []
    program.parent.mkdir(parents=True, exist_ok=True)
    # conda-forge's wrapper names a compiler that is not installed with it.
    return [
        str(prefix / "bin/mpicc"), "-cc=cc", "-O3", "-pthread", f"-Wl,-rpath,{prefix / 'lib'}",
        "-o", str(program), *(str(source) for source in sources if source.suffix == ".c"),
    ]


def other_language_command(install: Install, language: str) -> list[str]:
    sources = [str(source) for source in sorted((TOP / "bench/src").glob("*.c"))]
    program = install.rmabench_in(language)
    common = ["-O3", "-pthread", "-DBENCH_AS_LIBRARY", "-o", str(program), *sources]
    if language == "python":
        return [*install.enter, "mpicc", "-shared", "-fPIC", *common]
    loop = str(TOP / "bench/src/mix_loop.f90")
    return [*install.enter, "mpifort", "-w", f"-J{program.parent}", loop, *common]


def build(install: Install, with_component: bool, language: str) -> None:
    if install.mpich:
        command = mpich_compile_command(install.mpich, install.rmabench)
    else:
        command = [*install.enter, str(TOP / "tools/build"), "bench/rmabench"]
        command += ["mca_osc_rdmax.la"] if with_component else []
    for step in [command, other_language_command(install, language) if language != "c" else []]:
        if step and subprocess.run(step, stdout=sys.stderr, check=False).returncode != 0:
            raise BenchError(f"the build for {install} failed")
