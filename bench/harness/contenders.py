"""Who takes part, and the command that starts each."""

import os
from dataclasses import dataclass

from .cells import BenchError, Cell
from .installs import TOP, Install

# No job is meant to reach this; it ends one whose harness was killed.
BACKSTOP_SECONDS = "1800"
CONFIGS = {"node": "shm", "tcp": "tcp", "ofi": "ofi-shm", "ucx": "pml-ucx", "cm": "libfabric"}
ON_TWO_HOSTS = ("tcp", "ucx", "cm")


@dataclass(frozen=True)
class Peer:
    name: str
    places: tuple[str, ...]
    osc: str = ""  # the component to force
    netmod: str = ""  # set for MPICH
    mca: tuple[tuple[str, str], ...] = ()


PEERS = {
    peer.name: peer
    for peer in (
        Peer("rdmax", ("node", "tcp", "ofi", "ucx", "cm", "cluster"), osc="rdmax"),
        Peer("rdmax-thread", ("node", "tcp", "ofi", "ucx"), osc="rdmax",
             mca=(("osc_rdmax_progress_thread", "true"),)),
        Peer("rdmax-no-thread", ("node", "tcp", "ofi", "ucx", "cm"), osc="rdmax",
             mca=(("osc_rdmax_progress_thread", "false"),)),
        Peer("rdmax-libfabric", ("ofi",), osc="rdmax", mca=(("osc_rdmax_btls", "libfabric"),
             ("osc_rdmax_libfabric_offload", "atomics"))),
        Peer("rdma", ("node", "tcp", "ofi"), osc="rdma"),
        Peer("sm", ("node",), osc="sm"),
        Peer("pt2pt", ("node", "tcp", "cm"), osc="pt2pt"),
        Peer("ucx", ("node", "tcp", "ucx"), osc="ucx"),
        Peer("mpich-ucx", ("node", "tcp", "ucx"), netmod="ucx"),
        Peer("mpich-ofi", ("node", "tcp", "cm"), netmod="ofi"),
        Peer("stock", ("node", "cluster")),  # whichever Open MPI chooses without the plug-in
    )
}


@dataclass(frozen=True)
class Contender:
    """A peer in one installation and one place."""

    peer: Peer
    install: Install
    place: str
    mca: tuple[tuple[str, str], ...] = ()
    routes: str | None = None
    btl: str | None = None
    mpirun: tuple[str, ...] = ()  # the user's, for the place cluster

    def __str__(self) -> str:
        return f"{self.peer.name} {self.install.series}"

    @property
    def is_rdmax(self) -> bool:
        return self.peer.osc == "rdmax"

    @property
    def exists(self) -> bool:
        if self.place not in self.peer.places or bool(self.peer.netmod) != bool(self.install.mpich):
            return False
        if self.mpirun and not self.install.local:
            return False
        return self.is_rdmax or self.peer.osc in ("", *self.install.components)

    def enters(self, cell: Cell) -> bool:
        if self.peer.name == "sm":
            return cell.flavour in ("allocated", "none")
        if self.peer.name == "mpich-ofi" and self.place in ON_TWO_HOSTS:
            # Its flush of a small put returns in half a round trip, before the target has answered.
            call, *parts = cell.operation.split("/")
            flushes_a_put = call in ("put", "rput", "lock-nocheck") and (not parts or "flush" in parts)
            return not (flushes_a_put and cell.size <= 128)
        return True

    def expected_service(self, cell: Cell) -> tuple[str, str, str]:
        """The component, routes and BTL that rank 0's window info has to show."""
        if not (self.is_rdmax and cell.uses_window):
            return ("-", "-", "-")
        routes = ["mapped"]
        mapped = cell.flavour in ("allocated", "alloc-mem")
        if not mapped and (self.place not in ON_TWO_HOSTS or cell.ranks > 2):
            routes.append("rdma" if self.place == "ofi" else "single-copy")
        if self.place in ON_TWO_HOSTS:
            routes.append("message")
        named = dict(self.peer.mca).get("osc_rdmax_btls", "ofi")
        btl = named if self.place == "ofi" else "none"
        return ("rdmax", self.routes or ",".join(routes), self.btl or btl)

    def command(self, cell: Cell, program: list[str]) -> list[str]:
        if self.mpirun:
            return [*cluster_launcher(self, cell.ranks), *program]
        launcher = mpich_launcher if self.install.mpich else open_mpi_launcher
        return [*launcher(self, cell.ranks), str(TOP / "bench/pin"), core_plan(cell), *program]


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def core_plan(cell: Cell) -> str:
    """A core for each rank while they last. The origin's threads share all but the target's."""
    cores = [str(core) for core in usable_cores()]
    if cell.threads > 1:
        return f"{','.join(cores[:-1])}/{cores[-1]}"
    return "/".join(cores[rank % len(cores)] for rank in range(cell.ranks))


def host_layout(place: str, ranks: int) -> str:
    if place not in ON_TWO_HOSTS:
        return f"node0:{ranks}"
    return f"node0:{ranks - ranks // 2},node1:{ranks // 2}"


def open_mpi_launcher(contender: Contender, ranks: int) -> list[str]:
    mca = {
        "mpi_yield_when_idle": "1" if ranks > len(usable_cores()) else "0",
        "odls_base_sigkill_timeout": "0",  # or each crash costs two seconds
    }
    options = ["--time", BACKSTOP_SECONDS, "--hosts", host_layout(contender.place, ranks)]
    if not contender.is_rdmax:
        options.append("--stock")
    if contender.peer.osc:
        mca["osc"] = contender.peer.osc
    if contender.peer.osc == "ucx":
        mca |= {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any"}
        options += ["-x", "UCX_TLS=tcp,self"] if contender.place == "tcp" else []
    for key, value in (mca | dict(contender.peer.mca) | dict(contender.mca)).items():
        options += ["--mca", key, value]
    launch = [*contender.install.enter, str(TOP / "tools/launch")]
    return [*launch, *options, CONFIGS[contender.place], str(ranks)]


def cluster_launcher(contender: Contender, ranks: int) -> list[str]:
    """Open MPI chooses the component. Stock must not find an rdmax that the site has installed."""
    if ranks != 2:
        raise BenchError("the place cluster has two ranks")
    build = contender.install.build
    mca = dict(contender.mca)
    if contender.is_rdmax:
        mca["mca_base_component_path"] = f"{build}/plugins:{build}/host-plugins"
    else:
        mca["osc"] = "^rdmax"
    return [*contender.mpirun, "env", *(f"OMPI_MCA_{key}={value}" for key, value in mca.items())]


def mpich_launcher(contender: Contender, ranks: int) -> list[str]:
    command = [str(TOP / "tools/testnet"), "timeout", "--foreground", BACKSTOP_SECONDS]
    command += [f"{contender.install.mpich}/bin/mpiexec", "-n", str(ranks)]
    command += ["-hosts", host_layout(contender.place, ranks)]
    command += ["-genv", "MPIR_CVAR_CH4_NETMOD", contender.peer.netmod]
    if contender.peer.netmod == "ofi":
        command += ["-genv", "FI_PROVIDER", "tcp"]
    elif contender.place in ON_TWO_HOSTS:
        command += ["-genv", "UCX_TLS", "tcp,self"]
    return command
