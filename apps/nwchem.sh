# shellcheck shell=bash disable=SC2154
# NWChem, from Debian's package: two calculations whose energies are known.

nwchem_prepare() {
    need nwchem-openmpi
}

nwchem_jobs() {
    job water nwchem_run bench/water.nw 'CCSD(T) total energy / hartree' -76.243158186
    job benzene nwchem_run apps/benzene.nw 'Total DFT energy' -232.243753244
}

# nwchem_run INPUT CAPTION HARTREE
nwchem_run() {
    launch 2 env OMP_NUM_THREADS=1 nwchem.openmpi "$top/$1"
    verdict has_energy "$2" "$3"
}

# Whether the last energy under this caption is right to 1e-8 hartree.
has_energy() {
    awk -v caption="$1" -v wanted="$2" 'index($0, caption) { energy = $NF }
        END { exit !(energy ~ /^-[0-9.]+$/ && (energy - wanted) ^ 2 <= 1e-16) }' "$log"
}
