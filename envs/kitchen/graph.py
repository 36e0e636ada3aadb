"""The kitchen's state graph, with the fewest ticks to the end from every node.

Two things keep it small. Orders are interchangeable, so states that differ only in their orders' numbers are one node.
And nothing is gained by acting between two events, so waiting lasts until a worker finishes. A state that real play
reaches by waiting less is added when it is asked for. Nodes come after all that they lead to.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from tipbench.core.errors import InputError
from tipbench.core.frozen import SetOnce, frozen
from tipbench.core.jit import borrowing_kernel, inline_kernel, kernel
from tipbench.envs.kitchen.rules import STATE, advance, assign, assignable, is_possible, ticks_to_event
from tipbench.envs.kitchen.scenario import Scenario
from tipbench.envs.kitchen.states import initial_states

MAX_EDGES = 2**24
WAIT = -1  # an edge's pair; an assignment's is worker * subtasks + subtask
WORKER, SLOT, SUBTASK = range(3)  # the columns of a list of moves
NODE = np.dtype([("key", "u8"), ("first_edge", "i4"), ("ticks_to_go", "i4")])
EDGE = np.dtype([("target", "i4"), ("pair", "i2"), ("ticks", "i2")])
_UNKNOWN, _IMPOSSIBLE = -1, -2  # in place of a state's node
_FRAME = np.dtype([("key", "u8"), ("first_pending", "i4"), ("next_move", "i4"), ("moves", "i4")], align=True)


class GraphArrays(NamedTuple):
    """A graph as compiled code reads it."""

    nodes: np.ndarray
    edges: np.ndarray
    root: int


class _Store(NamedTuple):
    nodes: np.ndarray
    edges: np.ndarray
    table: np.ndarray  # node numbers, hashed by key
    size: np.ndarray  # one number: the nodes in use


class _Stack(NamedTuple):
    """A search's stack, with a row for each depth."""

    path: np.ndarray
    frames: np.ndarray
    moves: np.ndarray
    pending: np.ndarray  # the edges of every node on the path


class TooLargeError(InputError):
    """The kitchen is past the exact solver's limit."""


def too_large(scenario: Scenario) -> TooLargeError:
    return TooLargeError(
        f"{scenario.name} is too large to solve exactly: the limit is {MAX_EDGES:,} moves between states. "
        "Use fewer workers, subtasks or open orders."
    )


class Graph(SetOnce):
    """Node n's edges are `edges[nodes["first_edge"][n] : nodes["first_edge"][n + 1]]`."""

    def __init__(self, scenario: Scenario) -> None:
        if _fewest_nodes(scenario) > MAX_EDGES:
            raise too_large(scenario)
        self.scenario = scenario
        self._nodes, self._edges = np.zeros(2**13, NODE), np.zeros(2**15, EDGE)
        self._table = np.full(2 * len(self._nodes), -1, np.int32)
        self._size = np.zeros(1, np.int64)
        self._views: GraphArrays | None = None
        self.root = int(self.find(initial_states(scenario))[0])
        self.optimum = int(self._nodes[self.root]["ticks_to_go"])

    @property
    def nodes(self) -> np.ndarray:
        return self.arrays.nodes

    @property
    def edges(self) -> np.ndarray:
        return self.arrays.edges

    @property
    def arrays(self) -> GraphArrays:
        self._views = self._views or frozen(GraphArrays(self._nodes, self._edges, self.root))
        return self._views

    def __len__(self) -> int:
        return int(self._size[0])

    def find(self, states: np.ndarray) -> np.ndarray:
        """Each state's node. New states are added, with all that follows from them."""
        depth, actions = 2 * self.scenario.n_assignments + 2, self.scenario.n_actions
        path, frames = np.zeros(depth, STATE), np.zeros(depth, _FRAME)
        moves = np.empty((depth, actions, 3), np.int8)
        pending = np.empty(depth * actions, EDGE)
        found = np.full(len(states), _UNKNOWN, np.int32)
        rules, stack = self.scenario.rules, _Stack(path, frames, moves, pending)
        while not _search(rules, states, found, _Store(self._nodes, self._edges, self._table, self._size), stack):
            self._grow()
        if (found == _IMPOSSIBLE).any():  # its values would be served to others, for the real state that it resembles
            raise InputError(f"No game in {self.scenario.name} can reach these states.")
        return found

    def _grow(self) -> None:
        self._views = None
        if len(self) + 1 == len(self._nodes):
            self._nodes = _enlarged(self._nodes, 2 * len(self._nodes))
            self._table = np.full(2 * len(self._nodes), -1, np.int32)
            _index(self._nodes, len(self), self._table)
        elif len(self._edges) < MAX_EDGES:
            self._edges = _enlarged(self._edges, min(4 * len(self._edges), MAX_EDGES))
        else:
            raise too_large(self.scenario)


def _enlarged(array: np.ndarray, length: int) -> np.ndarray:
    larger = np.zeros(length, array.dtype)
    larger.view(np.uint8)[: array.nbytes] = array.view(np.uint8)
    return larger


def _fewest_nodes(scenario: Scenario) -> int:
    """A lower bound: the open orders can be brought to any stages, and then any workers given one order each."""
    (workers, stages), slots = scenario.shape, scenario.slots
    layouts = sum(
        math.comb(workers, busy) * stages**busy * math.comb(stages + slots - busy - 1, slots - busy)
        for busy in range(min(workers, slots) + 1)
    )
    return layouts * (scenario.orders - slots + 1)


@inline_kernel
def mix(value: int | np.uint64) -> np.uint64:
    """The SplitMix64 hash."""
    bits = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline_kernel
def state_key(rules: np.void, state: np.void) -> np.uint64:
    """A 64-bit hash that ignores the tick, and the numbers and places of the open orders."""
    key = mix(-1 - state["opened"])
    for slot in range(state["open"]):
        order_key = mix(state["done"][slot])
        for worker in range(rules["workers"]):
            if state["busy_for"][worker] > 0 and state["job_slot"][worker] == slot:
                order_key += mix(state["busy_for"][worker] << 32 | state["job_subtask"][worker] << 24 | worker << 16)
        key += mix(order_key)
    return key


@inline_kernel
def list_moves(rules: np.void, state: np.void, moves: np.ndarray) -> int:
    """Write and count the different moves: rows of worker, slot and subtask. Waiting has WAIT as its worker."""
    count = 0
    for slot in range(state["open"]):
        if not state["available"][slot] or _repeats_older_order(state, slot):
            continue
        for worker in range(rules["workers"]):
            subtasks = assignable(state, worker, slot)
            while subtasks:
                moves[count, WORKER], moves[count, SLOT] = worker, slot
                moves[count, SUBTASK] = trailing_zeros(subtasks)
                subtasks, count = subtasks & (subtasks - 1), count + 1
    if ticks_to_event(rules, state) > 0:
        moves[count, WORKER] = WAIT
        count += 1
    return count


@inline_kernel
def room_for_moves(rules: np.void) -> np.ndarray:
    return np.empty((rules["workers"] * rules["slots"] * rules["subtasks"] + 1, 3), np.int8)


@inline_kernel
def move_at(moves: np.ndarray, option: int) -> tuple[int, int, int]:
    return moves[option, WORKER], moves[option, SLOT], moves[option, SUBTASK]


@inline_kernel
def make_move(rules: np.void, state: np.void, worker: int, slot: int, subtask: int) -> tuple[int, int]:
    """Make a listed move, and return its pair and the ticks that it took."""
    if worker != WAIT:
        assign(rules, state, worker, slot, subtask)
        return worker * rules["subtasks"] + subtask, 0
    ticks = ticks_to_event(rules, state)
    advance(rules, state, ticks)
    return WAIT, ticks


@inline_kernel
def _repeats_older_order(state: np.void, slot: int) -> bool:
    """Whether an older order is at the same stage, with nobody working on either."""
    for older in range(slot):
        if state["done"][older] == state["done"][slot] and state["available"][older] == state["available"][slot]:
            in_hand = False
            for worker in range(len(state["busy_for"])):
                in_hand |= (state["busy_for"][worker] > 0) & (state["job_slot"][worker] == slot)
            if not in_hand:
                return True
    return False


@inline_kernel
def _place(nodes: np.ndarray, table: np.ndarray, key: np.uint64) -> int:
    """Where the key is in the hash table, or where it would go."""
    place = np.int64(key >> np.uint64(1)) & (len(table) - 1)
    while table[place] >= 0 and nodes[table[place]]["key"] != key:
        place = (place + 1) & (len(table) - 1)
    return int(place)


@kernel
def _index(nodes: np.ndarray, size: int, table: np.ndarray) -> None:
    for node in range(size):
        table[_place(nodes, table, nodes[node]["key"])] = node


@borrowing_kernel
def _search(all_rules: np.ndarray, states: np.ndarray, found: np.ndarray, store: _Store, stack: _Stack) -> bool:
    """Depth-first search from each state not yet found. False means out of room; finished nodes are kept."""
    rules, (nodes, edges, table, size), (path, frames, moves, pending) = all_rules[0], store, stack
    for row in range(len(states)):
        if found[row] != _UNKNOWN:
            continue
        depth, top, arrived, node = 0, 0, True, -1
        path[0] = states[row]
        while depth >= 0:
            frame = frames[depth]
            if arrived:
                frame["key"] = state_key(rules, path[depth])
                node = table[_place(nodes, table, frame["key"])]
                if node < 0 and depth == 0 and not is_possible(rules, path[0]):
                    found[row] = _IMPOSSIBLE
                    break
                if node < 0:
                    frame["first_pending"], frame["next_move"] = top, 0
                    frame["moves"] = list_moves(rules, path[depth], moves[depth])
            if node < 0 and frame["next_move"] < frame["moves"]:
                worker, slot, subtask = move_at(moves[depth], frame["next_move"])
                frame["next_move"] += 1
                path[depth + 1] = path[depth]
                pending[top]["pair"], pending[top]["ticks"] = make_move(rules, path[depth + 1], worker, slot, subtask)
                depth, top, arrived = depth + 1, top + 1, True
                continue
            if node < 0:
                node, first = size[0], nodes[size[0]]["first_edge"]
                if node + 1 == len(nodes) or first + frame["moves"] > len(edges):
                    return False
                top, best = frame["first_pending"], 0
                for index in range(frame["moves"]):
                    edge = edges[first + index] = pending[top + index]
                    ticks = edge["ticks"] + nodes[edge["target"]]["ticks_to_go"]
                    best = ticks if index == 0 else min(best, ticks)
                nodes[node]["key"], nodes[node]["ticks_to_go"] = frame["key"], best
                nodes[node + 1]["first_edge"] = first + frame["moves"]
                table[_place(nodes, table, frame["key"])] = node
                size[0] += 1
            if depth == 0:
                found[row] = node
            else:
                pending[top - 1]["target"] = node
            depth, arrived, node = depth - 1, False, -1
    return True
