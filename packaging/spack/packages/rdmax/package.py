"""rdmax for Spack, built from a checkout with `spack dev-build`; see docs/installing.md."""

from spack.package import (
    AutotoolsPackage,
    EnvironmentModifications,
    depends_on,
    variant,
    version,
)


class Rdmax(AutotoolsPackage):
    """A one-sided communication (osc) component for Open MPI."""

    has_code = False
    version("0.1.0")

    variant("ucx", default=True, description="Drive UCX under pml/ucx")
    variant("ofi", default=True, description="Drive libfabric under pml/cm")

    depends_on("openmpi@4.1:6.1")
    depends_on("ucx@1.10:", when="+ucx")
    depends_on("libfabric@1.11:", when="+ofi")
    depends_on("autoconf", type="build")
    depends_on("automake", type="build")
    depends_on("libtool", type="build")

    def configure_args(self) -> list[str]:
        """Spack installs Open MPI without internal headers, so its source is fetched again."""
        openmpi = self.spec["openmpi"]
        source = openmpi.package.stage
        source.create()
        source.fetch()
        source.expand_archive()
        return [
            f"MPICC={openmpi.prefix.bin.mpicc}",
            f"--with-ompi-source={source.source_path}",
            *self.with_or_without("ucx", activation_value="prefix"),
            *self.with_or_without("ofi", activation_value=lambda _: self.spec["libfabric"].prefix),
        ]

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        """The variable replaces Open MPI's own path, so that follows ours."""
        folders = [self.prefix.lib.openmpi, self.spec["openmpi"].prefix.lib.openmpi]
        env.set("OMPI_MCA_mca_base_component_path", ":".join(folders))
