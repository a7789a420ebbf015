"""A primal-dual interior-point method for: minimise ‖Ax - b‖ subject to S = Yᵀ diag(x) Y ⪰ 0.

docs/methods/2005.md derives it. The matrices are too small for BLAS to reach its speed, so all
are padded with zeros to whole tiles of 8 by 8, and every product and factorisation is built from
one tile that stays in vector registers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from specrec.compiled import kernel
from specrec.scene import Array

_TILE = 8
_MAX_STEPS = 60
_AMBIENT = 2.0  # the starting light, well inside the cone


def _tile_product(rows: int, merge: str = "fadd") -> Callable[..., None]:
    """Make f(out, a, b, i, j, start, stop, keep, gain), which sets `rows` by 8 entries from (i, j):

    out = keep * out + gain * a[start:stop].T @ b[start:stop]

    `merge` is the LLVM instruction in place of that plus. Nothing checks the bounds.
    """
    vector = ir.VectorType(ir.DoubleType(), _TILE)
    fused = ("contract",)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, a, b = (
            context.make_array(signature.args[k])(context, builder, arguments[k]) for k in range(3)
        )
        i, j, start, stop, keep, gain = arguments[3:]

        def address(matrix: Any, row: Any, column: Any) -> Any:
            if matrix.shape.type.count == 2:
                row = builder.mul(row, builder.extract_value(matrix.shape, 1))
            return builder.gep(matrix.data, [builder.add(row, column)])

        def eight(matrix: Any, row: Any) -> Any:
            return builder.bitcast(address(matrix, row, j), vector.as_pointer())

        def times(number: Any, values: Any) -> Any:
            first = builder.insert_element(vector(None), number, ir.IntType(32)(0))
            everywhere = ir.VectorType(ir.IntType(32), _TILE)(None)
            return builder.fmul(
                builder.shuffle_vector(first, first, everywhere), values, flags=fused
            )

        sums = {
            builder.add(i, i.type(r)): cgutils.alloca_once_value(builder, vector(None))
            for r in range(rows)
        }
        with cgutils.for_range(builder, stop, start=start) as loop:
            right = builder.load(eight(b, loop.index), align=8)
            for row, total in sums.items():
                term = times(builder.load(address(a, loop.index, row)), right)
                builder.store(builder.fadd(builder.load(total), term, flags=fused), total)
        for row, total in sums.items():
            target = eight(out, row)
            kept = times(keep, builder.load(target, align=8))
            added = times(gain, builder.load(total))
            builder.store(getattr(builder, merge)(kept, added, flags=fused), target, align=8)

    @intrinsic
    def product(typing, out, a, b, i, j, start, stop, keep, gain):  # type: ignore[no-untyped-def]
        return types.void(out, a, b, *[types.intp] * 4, types.float64, types.float64), generate

    return product


_tile, _row, _tile_times = _tile_product(_TILE), _tile_product(1), _tile_product(_TILE, "fmul")


@kernel
def _matrix(rows: int, columns: int) -> Array:
    """Zeros in whole tiles, with each row starting on a cache line."""
    rows, columns = -(-rows // _TILE) * _TILE, -(-columns // _TILE) * _TILE
    memory = np.zeros(rows * columns + _TILE)
    skip = -np.intp(memory.ctypes.data) // 8 % _TILE
    return memory[skip : skip + rows * columns].reshape(rows, columns)


@kernel
def _multiply(out: Array, a: Array, b: Array, depth: int) -> None:
    """out = aᵀb, over their first `depth` rows."""
    for i in range(0, out.shape[0], _TILE):
        for j in range(0, out.shape[1], _TILE):
            _tile(out, a, b, i, j, 0, depth, 0.0, 1.0)


@kernel
def _apply(out: Array, vector: Array, matrix: Array) -> None:
    """out = matrixᵀ vector."""
    for j in range(0, matrix.shape[1], _TILE):
        _row(out, vector, matrix, 0, j, 0, len(vector), 0.0, 1.0)


@kernel
def _factor(u: Array, size: int) -> bool:
    """Replace the upper triangle by U, where UᵀU is the matrix. False if it is not definite."""
    for block in range(0, size, _TILE):
        for j in range(block, size, _TILE):
            _tile(u, u, u, block, j, 0, block, 1.0, -1.0)
        for i in range(block, min(block + _TILE, size)):
            _row(u, u, u, i, block, block, i, 1.0, -1.0)
            pivot = u[i, i]
            if not pivot > 0:
                return False
            scale = 1 / np.sqrt(pivot)
            _row(u, u, u, i, block, i, i, scale, 0.0)
            for j in range(block + _TILE, size, _TILE):
                _row(u, u, u, i, j, block, i, scale, -scale)
    return True


@kernel
def _divide(b: Array, u: Array, size: int) -> None:
    """b = U⁻ᵀb."""
    for block in range(0, size, _TILE):
        for j in range(0, b.shape[1], _TILE):
            _tile(b, u, b, block, j, 0, block, 1.0, -1.0)
        for i in range(block, min(block + _TILE, size)):
            scale = 1 / u[i, i]
            for j in range(0, b.shape[1], _TILE):
                _row(b, u, b, i, j, block, i, scale, -scale)


@kernel
def _substitute(x: Array, u: Array, size: int) -> None:
    """x = (UᵀU)⁻¹x."""
    for block in range(0, size, _TILE):
        _row(x, x, u, 0, block, 0, block, 1.0, -1.0)
        stop = min(block + _TILE, size)
        for i in range(block, stop):
            x[i] *= 1 / u[i, i]
            for k in range(np.uintp(i + 1), np.uintp(stop)):
                x[k] -= u[i, k] * x[i]
    # The long sums come first, so that none waits for the entry just written.
    for block in range(len(x) - _TILE, -1, -_TILE):
        stop = min(block + _TILE, size)
        for i in range(block, stop):
            total = x[i]
            for k in range(np.uintp(block + _TILE), np.uintp(len(x))):
                total -= u[i, k] * x[k]
            x[i] = total
        for i in range(stop - 1, block - 1, -1):
            x[i] *= 1 / u[i, i]
            for k in range(np.uintp(block), np.uintp(i)):
                x[k] -= u[k, i] * x[i]


@kernel
def _transpose(out: Array, a: Array) -> None:
    for i in range(a.shape[0]):
        for j in range(a.shape[1]):
            out[j, i] = a[i, j]


@kernel
def _lower(out: Array, u: Array, size: int) -> None:
    """out = Uᵀ, without what `_factor` leaves below the diagonal."""
    for i in range(size):
        for j in range(size):
            out[i, j] = u[j, i] if j <= i else 0.0


@kernel
def _combine(out: Array, shift: float, p: float, a: Array, q: float, b: Array) -> None:
    """out = shift I + pa + qb."""
    for k in range(out.size):
        out.flat[k] = p * a.flat[k] + q * b.flat[k]
    if shift:
        for i in range(len(out)):
            out[i, i] += shift


@kernel
def _adjoint(out: Array, v: Array, z: Array, zv: Array, n: int) -> None:
    """out = diag(VᵀZV), leaving ZV in `zv`."""
    _multiply(zv, z, v, n)
    for j in range(len(out)):
        out[j] = 0.0
    for i in range(n):
        for j in range(len(out)):
            out[j] += v[i, j] * zv[i, j]


@kernel
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@kernel
def _reach(ds: Array, z: Array, dz: Array, work: Array, n: int, precision: float) -> float:
    """Bisect for the longest step, up to 1, that leaves I + step ΔS and Z + step ΔZ definite."""
    low, high = 0.0, 1.0
    for _ in range(30):
        step = (low + high) / 2
        _combine(work, 1.0, 0.0, z, step, ds)
        definite = _factor(work, n)
        if definite:
            _combine(work, 0.0, 1.0, z, step, dz)
            definite = _factor(work, n)
        if definite:
            low = step
            if high - low <= precision * high:
                break
        else:
            high = step
    return low


@kernel
def _advance(
    x: Array, gradient: Array, schur: Array, v: Array, z: Array, work: Any, n: int, m: int
) -> bool:
    """Take one step of Mehrotra's predictor and corrector. False if rounding leaves none to take.

    V = L⁻¹Yᵀ, where S = LLᵀ, and Z are kept in the frame where S is the identity.
    """
    dx, vt, scaled, zv, ds, dz, target, square = work
    _transpose(vt, v)
    _combine(target, 0.0, 0.0, z, 0.0, z)  # σμI - sym(ΔS ΔZ), which the predictor leaves out
    for corrector in range(2):
        for i in range(m):
            dx[i] = (dx[i] if corrector else 0.0) - gradient[i]
        _substitute(dx, schur, m)
        for i in range(m):
            for j in range(vt.shape[1]):
                scaled[i, j] = vt[i, j] * dx[i]
        _multiply(ds, scaled, vt, m)
        _multiply(square, ds, z, n)
        for i in range(n):
            for j in range(n):
                dz[i, j] = target[i, j] - z[i, j] - (square[i, j] + square[j, i]) / 2
        step = _reach(ds, z, dz, square, n, 1 / 32 if corrector else 1 / 4)
        if not corrector:
            _multiply(square, ds, dz, n)
            gap = second_order = 0.0
            for i in range(n):
                gap += z[i, i]
                second_order += square[i, i]
                for j in range(n):
                    target[i, j] = -(square[i, j] + square[j, i]) / 2
            shrink = 1 - step + step * step * second_order / gap
            for i in range(n):
                target[i, i] += shrink * shrink * shrink * gap / n
            _adjoint(dx, v, target, zv, n)

    step *= 0.9 + 0.09 * step
    _combine(square, 1.0, 0.0, z, step, ds)
    if not (step > 0 and _factor(square, n)):
        return False
    for i in range(m):
        x[i] += step * dx[i]
    # Move to the new S's frame: with I + step ΔS = UᵀU, V becomes U⁻ᵀV and Z becomes UZUᵀ.
    _divide(v, square, n)
    _lower(ds, square, n)
    _combine(target, 0.0, 1.0, z, step, dz)
    _multiply(square, target, ds, n)
    _multiply(z, ds, square, n)
    return True


@kernel
def _reduce(gram: Array, correlations: Array, lights: Array, inverse: Array) -> Any:
    """With G = RᵀR: whether R exists, A = RPᵀ, W = R⁻ᵀP⁻¹, and each b = R⁻ᵀg as a column."""
    m = len(lights)
    r, a, whiten, padded = _matrix(m, m), _matrix(m, m), _matrix(m, m), _matrix(m, m)
    targets = _matrix(m, len(correlations))
    for i in range(m):
        r[i, i] = 1e-16  # for the free order above an odd one, which no pixel sees
        for j in range(m):
            whiten[i, j], padded[i, j] = inverse[i, j], lights[i, j]
    for i in range(len(gram)):
        for j in range(len(gram)):
            r[i, j] = gram[i, j]
    _transpose(targets, correlations)
    definite = _factor(r, m)
    _divide(whiten, r, m)
    _divide(targets, r, m)
    lower = _matrix(m, m)
    _lower(lower, r, m)
    _multiply(a, lower, padded, m)
    _transpose(lower, whiten)
    return definite, a, lower, targets


@kernel
def solve(
    gram: Array,
    correlations: Array,
    ceilings: Array,
    tolerance: float,
    low: Array,
    lights: Array,
    inverse: Array,
    coefficients: Array,
    bounds: Array,
) -> None:
    """Minimise √(1 - 2g·a + aᵀGa) for each row g of `correlations`. G[0, 0] should be near 1.

    `low`, `lights` and `inverse` are the cone's nodes. Fills in `coefficients` (q, k), always
    feasible, and `bounds` (2, q): the value reached, and one that no lighting goes below. A solve
    ends when these are within `tolerance`, the second passes its ceiling, or no step is left.
    """
    n, m = low.shape
    definite, a, whiten, targets = _reduce(gram, correlations, lights, inverse)
    if not definite:
        return
    at, hessian, curvature, schur = _matrix(m, m), _matrix(m, m), _matrix(m, m), _matrix(m, m)
    _transpose(at, a)
    _multiply(hessian, a, a, m)
    rows = _matrix(n + 6, m)  # a constant height would be compiled as a further signature
    x, dx, y, b, gradient, dual = rows[0], rows[1], rows[2], rows[3], rows[4], rows[5]
    v, zv, z = _matrix(n, m), _matrix(n, m), _matrix(n, n)
    ds, dz, target, square = _matrix(n, n), _matrix(n, n), _matrix(n, n), _matrix(n, n)
    work = (dx, _matrix(m, n), _matrix(m, n), zv, ds, dz, target, square)

    for image in range(len(correlations)):
        for i in range(m):
            b[i] = targets[i, image]
            x[i] = _AMBIENT * np.sqrt(4 * np.pi) * inverse[0, i]
            for j in range(n):
                v[j, i] = low[j, i] / np.sqrt(_AMBIENT)
        floor = bound = max(1 - _dot(b, b), 0.0)
        for i in range(n):
            for j in range(n):
                z[i, j] = 0.3 * floor + 1e-4 if i == j else 0.0  # near the gap to be closed

        for steps in range(_MAX_STEPS + 1):
            _apply(y, x, at)
            for i in range(m):
                y[i] -= b[i]
            reached = np.sqrt(floor + _dot(y, y))
            _apply(gradient, y, a)
            # y = W T*(Z) meets Aᵀy = T*(Z) by construction, so every iterate proves a bound.
            _adjoint(dual, v, z, zv, n)
            _apply(y, dual, whiten)
            along = _dot(y, b)
            if along < 0:
                bound = max(bound, floor + along * along / _dot(y, y))
            proven = np.sqrt(bound)
            if reached - proven <= tolerance or proven > ceilings[image] or steps == _MAX_STEPS:
                break
            for i in range(0, m, _TILE):
                for j in range(i, m, _TILE):
                    _tile(curvature, v, v, i, j, 0, n, 0.0, 1.0)
                    _tile_times(curvature, v, zv, i, j, 0, n, 1.0, 1.0)
            _combine(schur, 0.0, 1.0, curvature, 1.0, hessian)
            if not (_factor(schur, m) and _advance(x, gradient, schur, v, z, work, n, m)):
                break

        bounds[0, image], bounds[1, image] = reached, proven
        for i in range(len(gram)):
            coefficients[image, i] = _dot(lights[i], x)
