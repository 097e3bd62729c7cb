"""The benchmark notices faults and survives them, and its arithmetic is right. Nothing is timed."""

import csv
import os
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.cells import Cell, Failure, Outcome, Time, format_size
from harness.compare import Comparison, cliffs, compare, mean, middle, peers_of
from harness.contenders import PEERS, Contender
from harness.installs import TOP, Install
from harness.results import Results

PUT = Cell("put", "put", 8, "created")
OURS, STOCK, PT2PT = (
    Contender(PEERS[name], Install("4.1.4", Path()), "node") for name in ("rdmax", "rdma", "pt2pt")
)


def comparison(*series: tuple[Contender, Cell, Sequence[float | Failure]]) -> Comparison:
    results = Results()
    for contender, cell, rounds in series:
        for number, value in enumerate(rounds):
            outcome: Outcome = value if isinstance(value, Failure) else Time(value, value, value)
            results.add(contender, cell, number, outcome)
    cells = list(dict.fromkeys(cell for _, cell, _ in series))
    return compare(results, OURS, [STOCK, PT2PT], cells)


class Arithmetic(unittest.TestCase):
    def test_the_ratio_is_against_the_fastest_peer(self) -> None:
        (row,) = comparison(
            (OURS, PUT, [10, 20]), (STOCK, PUT, [80, 90]), (PT2PT, PUT, [40, 30])
        ).rows
        assert row.best and row.stock
        self.assertEqual((row.best.peer, row.best.value), (PT2PT, 3))
        self.assertEqual((row.best.low, row.best.high), (1.5, 4))
        self.assertEqual(row.stock.value, 8)
        self.assertAlmostEqual((mean([row.best, None, row.stock]) or (0, 0))[0], 24**0.5)
        self.assertEqual(middle([row.best, None, row.stock, row.stock]), row.stock and row.stock.value)

    def test_a_program_that_differs_is_compared_within_its_installation(self) -> None:
        new_ours, new_stock = (replace(c, install=Install("5.0.7", Path())) for c in (OURS, STOCK))
        everyone = [OURS, PT2PT, new_ours, new_stock, replace(STOCK, place="tcp")]
        self.assertEqual(peers_of(OURS, everyone, any_install=True), [PT2PT, new_stock])
        self.assertEqual(peers_of(OURS, everyone, any_install=False), [PT2PT])
        self.assertEqual(peers_of(new_ours, [new_ours, PT2PT], any_install=False), [PT2PT])

    def test_a_cell_is_lost_only_if_it_is_behind_in_every_round(self) -> None:
        for second_round, lost in ((9, True), (11, False)):
            best = comparison((OURS, PUT, [10, 10]), (STOCK, PUT, [8, second_round])).rows[0].best
            self.assertEqual(best and best.lost, lost)

    def test_rounds_are_compared_only_with_the_cores_equally_far_apart(self) -> None:
        near, far, moving = (70, 80), (300, 320), (70, 300)
        for their_distances, value in (((near, far), 3), ((moving, far), 3), ((near, near), 0.5)):
            results = Results()
            for number, (time, distance) in enumerate(zip((15, 90), their_distances)):
                results.add(OURS, PUT, number, Time(30, 30, 30, *far))
                results.add(STOCK, PUT, number, Time(time, time, time, *distance))
            best = compare(results, OURS, [STOCK], [PUT]).rows[0].best
            self.assertEqual(best and best.value, value)

    def test_wrong_data_voids_a_peers_times_but_a_crash_does_not(self) -> None:
        for failure, peer in ((Failure("wrong data", final=True), STOCK), (Failure("hung"), PT2PT)):
            best = comparison(
                (OURS, PUT, [10, 10]), (STOCK, PUT, [50, 50]), (PT2PT, PUT, [5, failure])
            ).rows[0].best
            self.assertEqual(best and best.peer, peer)

    def test_only_a_steep_step_is_a_cliff(self) -> None:
        times = {512: 10, 1024: 22, 2048: 70, 4096: 70}
        sweep = comparison(*(
            (OURS, Cell("put", "put", size, "created", format_size(size)), [time])
            for size, time in times.items()
        ))
        self.assertEqual([large.cell.size for _, large in cliffs(sweep)], [2048])


class Faults(unittest.TestCase):
    def outcomes_of_failed_run(self, fault: str, *options: str) -> dict[str, str]:
        with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
            shim = f"{scratch}/faults.so"
            mpicc = os.environ.get("MPICC", "mpicc")
            subprocess.run(
                [mpicc, "-shared", "-fPIC", "-o", shim, TOP / "bench/test/faults.c"], check=True
            )
            run = subprocess.run(
                [TOP / "bench/run", "--no-build", "--places", "node", "--peers", "none",
                 "--flavours", "allocated", "--rounds", "1", "--out", scratch, *options],
                env=os.environ | {"LD_PRELOAD": shim, "BENCH_FAULT": fault, "RDMAX_TREE": shim},
                capture_output=True, text=True, check=False,
            )
            self.assertEqual(run.returncode, 1, run.stdout + run.stderr)
            with open(f"{scratch}/times.csv") as file:
                return {row["operation"]: row["outcome"] for row in csv.DictReader(file)}

    def test_every_cell_that_loses_data_is_marked(self) -> None:
        outcomes = self.outcomes_of_failed_run("data", "--subject", "sm")
        untouched = {"round-trip", "cas", "idle-flush", "tile", "create"}
        self.assertEqual(len(outcomes), 21)
        self.assertEqual(outcomes, {n: "ok" if n in untouched else "wrong data" for n in outcomes})

    def test_the_wide_suite_checks_its_data(self) -> None:
        outcomes = self.outcomes_of_failed_run(
            "data", "--subject", "sm", "--suite", "wide", "--levels", "single", "--ops", "put,get",
            "--batch-ms", "0.1",
        )
        timed = {name: outcome for name, outcome in outcomes.items() if "by-hand" not in name}
        self.assertGreater(len(timed), 10)
        self.assertEqual(set(timed.values()), {"wrong data"})

    def test_the_progress_suite_checks_what_it_fetches(self) -> None:
        outcomes = self.outcomes_of_failed_run(
            "data", "--subject", "sm", "--suite", "progress", "--batch-ms", "2",
            "--ops", "idle-*,busy-*,table",
        )
        wrong = [outcomes.pop(name) for name in ("busy-target", "busy-fop", "table for a second")]
        self.assertEqual(wrong, ["wrong data"] * 3)
        self.assertEqual(list(outcomes.values()), ["ok"] * 5)

    def test_the_cells_after_a_crash_and_a_hang_still_run(self) -> None:
        outcomes = self.outcomes_of_failed_run("death", "--subject", "sm", "--ops", "get,acc,fop")
        expected = {"round-trip": "ok", "get": "crashed", "acc": "hung", "fop": "ok"}
        self.assertEqual(outcomes, expected)

    def test_another_component_cannot_pass_for_rdmax(self) -> None:
        outcomes = self.outcomes_of_failed_run("none", "--mca", "osc", "sm", "--ops", "put")
        self.assertEqual(outcomes["put"], "served by '- - -', not 'rdmax mapped none'")


if __name__ == "__main__":
    unittest.main()
