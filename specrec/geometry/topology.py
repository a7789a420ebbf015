"""Which vertices and faces of a mesh belong together. Everything here takes linear time."""

import numpy as np

from specrec.compiled import kernel
from specrec.scene import Array


def group_rows(rows: Array) -> tuple[Array, Array]:
    """Like `np.unique(axis=0)` without the sort, for rows of 32- or 64-bit numbers.

    Returns the index of each group's first row, in order, and each row's group.
    """
    words = np.ascontiguousarray(rows).view(np.uint32)
    table = np.full(1 << (3 * len(rows) // 2).bit_length(), -1, np.int32)
    groups, first = np.empty(len(rows), np.int32), np.zeros(len(rows), np.bool_)
    _group(words, table, groups, first)
    return np.flatnonzero(first), groups


def distinct_faces(faces: Array) -> Array:
    """Drop faces that repeat a vertex, or repeat another face in either winding."""
    a, b, c = faces.T
    faces = faces.compress((a != b) & (b != c) & (c != a), axis=0)
    a, b, c = faces.T
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    return faces.take(group_rows(np.stack([low, a + b + c, high], axis=1))[0], axis=0)


def drop_unused(faces: Array, count: int) -> tuple[Array, Array]:
    """Which of `count` vertices the faces use, and the faces renumbered to those alone."""
    used = np.zeros(count, np.bool_)
    used[faces] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[faces]


def connected_parts(links: Array, count: int) -> Array:
    """Label each of `count` vertices with the lowest vertex that rows of `links` join it to."""
    labels = np.arange(count, dtype=np.int32)
    _unite(np.ascontiguousarray(links, np.int32), labels)
    return labels


def wind_alike(faces: Array, count: int) -> tuple[Array, Array]:
    """Wind each face as its neighbours are. Also returns the edges (e, 2) that lack a neighbour."""
    faces = np.array(faces, np.int32, order="C")
    starts = np.zeros(count + 1, np.int64)
    np.cumsum(np.bincount(faces.reshape(-1), minlength=count), out=starts[1:])
    across = np.full(faces.shape, -1, np.int32)
    _find_neighbours(faces, starts, starts.copy(), np.empty(faces.size, np.int32), across)
    signs = np.zeros(len(faces), np.int8)
    _spread_winding(faces, across, np.empty(len(faces), np.int32), signs)

    face, corner = np.divmod(np.flatnonzero(across == -1), 3)
    edges = np.stack([faces[face, corner], faces[face, (corner + 1) % 3]], axis=1)
    faces[signs < 0] = faces[signs < 0, ::-1]
    return faces, np.where(signs[face, None] < 0, edges[:, ::-1], edges)


def lattice_faces(rows: int, columns: int) -> Array:
    """Two triangles for each cell of a lattice of vertices that are numbered row by row."""
    corners = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return (
        (corners + np.array([0, columns, 1, 1, columns, columns + 1]))
        .reshape(-1, 3)
        .astype(np.int32)
    )


def sum_by(groups: Array, values: Array, count: int) -> Array:
    """Add rows of `values` (n, k) by their group, to give (count, k)."""
    return np.stack([np.bincount(groups, column, count) for column in values.T], axis=1)


def mean_by(groups: Array, values: Array) -> Array:
    """Average rows of `values` (n, k) by their group. An empty group gives zeros."""
    counts = np.bincount(groups)
    return sum_by(groups, values, len(counts)) / np.maximum(counts, 1)[:, None]


@kernel
def _group(words: Array, table: Array, groups: Array, first: Array) -> None:
    """A hash table with linear probing."""
    found = 0
    for row in range(len(words)):
        code = np.uint64(0)
        for k in range(words.shape[1]):
            code = (code ^ words[row, k]) * np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(32)
        slot = np.int64(code >> np.uint64(1)) & (len(table) - 1)
        while table[slot] >= 0:
            same = True
            for k in range(words.shape[1]):
                same &= words[table[slot], k] == words[row, k]
            if same:
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], groups[row], first[row] = row, found, True
            found += 1
        else:
            groups[row] = groups[table[slot]]


@kernel
def _unite(links: Array, parents: Array) -> None:
    for link in range(len(links)):
        for k in range(1, links.shape[1]):
            a, b = links[link, 0], links[link, k]
            while parents[a] != a:
                parents[a] = parents[parents[a]]
                a = parents[a]
            while parents[b] != b:
                parents[b] = parents[parents[b]]
                b = parents[b]
            parents[max(a, b)] = min(a, b)
    for vertex in range(len(parents)):
        parents[vertex] = parents[parents[vertex]]


@kernel
def _find_neighbours(faces: Array, starts: Array, ends: Array, fans: Array, across: Array) -> None:
    """The face across each edge: -1 for none, and -2 where three or more faces meet."""
    for face in range(len(faces)):
        for k in range(3):
            fans[ends[faces[face, k]]] = face
            ends[faces[face, k]] += 1
    for face in range(len(faces)):
        for k in range(3):
            a, b = faces[face, k], faces[face, (k + 1) % 3]
            if ends[a] - starts[a] > ends[b] - starts[b]:  # a pole may have thousands of faces
                a, b = b, a
            for i in range(starts[a], ends[a]):
                other = fans[i]
                shares = (faces[other, 0] == b) | (faces[other, 1] == b) | (faces[other, 2] == b)
                if shares & (other != face):
                    across[face, k] = other if across[face, k] == -1 else -2


@kernel
def _spread_winding(faces: Array, across: Array, queue: Array, signs: Array) -> None:
    """Breadth first. Faces wound alike run along their shared edge in opposite directions."""
    head = tail = 0
    for seed in range(len(faces)):
        if signs[seed] == 0:
            signs[seed], queue[tail] = 1, seed
            tail += 1
        while head < tail:
            face = queue[head]
            head += 1
            for k in range(3):
                other = across[face, k]
                if other < 0 or signs[other] != 0:
                    continue
                signs[other], queue[tail] = signs[face], other
                tail += 1
                for j in range(3):
                    if (
                        faces[other, j] == faces[face, k]
                        and faces[other, (j + 1) % 3] == faces[face, (k + 1) % 3]
                    ):
                        signs[other] = -signs[face]
