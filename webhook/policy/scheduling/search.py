"""Trying a drain in many orders, to find both a way that works and a way that strands a pod.

The scheduler's scores are not modelled, since images, preferences and a cluster's own settings
all sway them. It may pick any node that passes its filters.
"""

import random
from collections.abc import Callable, Iterator
from itertools import cycle
from operator import attrgetter
from typing import NamedTuple

from webhook.policy.scheduling.margin import doubtful
from webhook.policy.scheduling.simulation import Chooser, Move, Simulation, Trial
from webhook.policy.scheduling.snapshot import Host

# A handful of pods has few ways to go, and more trials than this only repeat them.
MAX_TRIALS = 400
_free_share = attrgetter("free_share")


class Result(NamedTuple):
    best: Trial  # it strands the fewest
    stranded_in: dict[Move, Trial]  # for each pod that was left pending, a trial that did so
    complete: bool  # whether there was time for all the trials


def search(simulation: Simulation, effort: int, is_late: Callable[[], bool]) -> Result:
    """`effort` is about how many pods to place, over all the trials."""
    return _Search(simulation).run(effort, is_late)


class _Search:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._dice = random.Random(0)  # the same cluster gets the same plan
        self._last_resort = simulation.snapshot.out | simulation.snapshot.avoided
        self._largest_first = sorted(simulation.moves, key=_size, reverse=True)
        self._hardest_first = sorted(self._largest_first, key=lambda move: len(move.hosts))

    def run(self, effort: int, is_late: Callable[[], bool]) -> Result:
        best = self._simulation.run(self._largest_first, self._emptiest, at_once=True)
        stranded_in = dict.fromkeys(best.pending, best)
        victims = [move for move in doubtful(self._simulation) if move.hosts]
        if not victims:
            return Result(best, stranded_in, True)
        rounds = min(effort // len(self._largest_first), MAX_TRIALS) // 3
        for _, victim in zip(range(max(rounds, len(victims))), cycle(victims)):
            if is_late():
                return Result(best, stranded_in, False)
            third = self._packed() if _harm(best) else self._spread_out()
            for trial in (self._against(victim), self._at_random(), third):
                best = min(best, trial, key=_harm)
                for move in trial.pending:
                    if move not in stranded_in or len(trial.held) > len(stranded_in[move].held):
                        stranded_in[move] = trial
        return Result(best, stranded_in, True)

    def _against(self, victim: Move) -> Trial:
        """The victim goes last, and the others go where it could have gone."""
        with self._simulation.as_after(Trial({}, [victim], [])):
            targets = [host for host in self._anywhere(victim) if victim.fits(host)]

        def choose(move: Move) -> Iterator[Host]:
            while targets and not victim.fits(targets[-1]):
                targets.pop()
            if move.hosts is victim.hosts:
                yield from reversed(targets)
            else:
                yield from (host for host in reversed(targets) if host in move.hosts)
            yield from self._anywhere(move)

        others = [move for move in self._shuffled() if move is not victim]
        return self._simulation.run([*others, victim], choose, self._toss())

    def _at_random(self) -> Trial:
        return self._simulation.run(self._shuffled(), self._anywhere, self._toss())

    def _spread_out(self) -> Trial:
        """Much as the scheduler does by default."""
        return self._simulation.run(self._shuffled(), self._emptiest, self._toss())

    def _packed(self) -> Trial:
        """The pods that were stranded last time go first, each on the fullest node."""
        choose: Chooser = self._fullest if self._toss() else self._anywhere
        trial = self._simulation.run(self._hardest_first, choose, self._toss())
        self._hardest_first.sort(key=lambda move: move in trial.placed)
        return trial

    def _emptiest(self, move: Move) -> Iterator[Host]:
        last, hosts = self._last_resort, sorted(move.hosts, key=_free_share, reverse=True)
        yield from (host for host in hosts if host.name not in last)
        yield from (host for host in hosts if host.name in last)

    def _fullest(self, move: Move) -> list[Host]:
        return sorted(move.hosts, key=_free_share)

    def _anywhere(self, move: Move) -> list[Host]:
        start = int(self._dice.random() * len(move.hosts))
        return move.hosts[start:] + move.hosts[:start]

    def _shuffled(self) -> list[Move]:
        return self._dice.sample(self._largest_first, len(self._largest_first))

    def _toss(self) -> bool:
        return self._dice.random() < 0.5


def _harm(trial: Trial) -> int:
    return sum(move.departure.is_ours for move in (*trial.pending, *trial.held))


def _size(move: Move) -> tuple[int, int]:
    return move.requests.get("cpu", 0), move.requests.get("memory", 0)
