"""The compiled loops: recursive 2-means, and class shares read from its clusters.

All of it lives in one file, because numba's cache does not notice a change in a callee elsewhere.
Arrays of points are C-contiguous float32, with a width that is a multiple of `LANES`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from hostile_filter._runtime import kernel
from hostile_filter._tables.encoding import LANES

# One Lloyd step on this many rows places a split. More made the ensemble slower, not better.
SPLIT_SAMPLE = 32
# An intrinsic is called without its first parameter, which a type checker cannot know.
intrinsic: Any = extending.intrinsic
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def _row_pairs(context: Any, builder: Any, signature: Any, args: Any, visit: Any) -> None:
    """Emit a loop that calls `visit` with pointers to matching vectors of `a[i]` and `b[j]`."""
    starts = []
    for position in (0, 2):
        array = context.make_array(signature.args[position])(context, builder, args[position])
        width = builder.extract_value(array.shape, 1)
        row = builder.gep(array.data, [builder.mul(args[position + 1], width)])
        starts.append(builder.bitcast(row, _VECTOR.as_pointer()))
    with cgutils.for_range(builder, builder.udiv(width, width.type(LANES))) as loop:
        visit(*(builder.gep(start, [loop.index]) for start in starts))


# LLVM leaves loops as short as a table's row scalar, so these two spell the vectors out.
@intrinsic
def _dot(_: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    """`a[i] @ b[j]`"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = cgutils.alloca_once(builder, _VECTOR)
        builder.store(_VECTOR(None), total)

        def visit(left: Any, right: Any) -> None:
            product = builder.fmul(builder.load(left, align=4), builder.load(right, align=4))
            builder.store(builder.fadd(builder.load(total), product), total)

        _row_pairs(context, builder, signature, args, visit)
        scalar = ir.FloatType()
        add_lanes = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(scalar, [scalar, _VECTOR]),
            f"llvm.vector.reduce.fadd.v{LANES}f32",
        )
        return builder.call(add_lanes, [scalar(-0.0), builder.load(total)], fastmath=("reassoc",))

    return types.float32(a, types.intp, b, types.intp), emit


@intrinsic
def _add(_: Any, a: Any, i: Any, b: Any, j: Any) -> Any:
    """`a[i] += b[j]`"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def visit(left: Any, right: Any) -> None:
            total = builder.fadd(builder.load(left, align=4), builder.load(right, align=4))
            builder.store(total, left, align=4)

        _row_pairs(context, builder, signature, args, visit)
        return context.get_dummy_value()

    return types.none(a, types.intp, b, types.intp), emit


@intrinsic
def _draw(_: Any, seed: Any, counter: Any, bound: Any) -> Any:
    """A random integer below `bound` that depends on `seed` and `counter` alone."""

    def mix(seed: int, counter: int, bound: int) -> int:
        bits = np.uint64(seed + counter) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9)
        return int((bits >> np.uint64(33)) * np.uint64(bound) >> np.uint64(31))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.compile_internal(builder, mix, signature, args)

    return types.intp(types.intp, types.intp, types.intp), emit


@kernel
def bisect(
    points: np.ndarray, metrics: np.ndarray, n_leaves: int, limits: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Cut the rows into at most `n_leaves` clusters by recursive 2-means.

    Each split weighs the coordinates by a random row of `metrics`, and shares its quota of leaves
    between the halves by size. The highest node with a quota of at most `limits[l]` is a cluster
    of layer l. Returns each row's leaf, and for each leaf how many layers start a cluster there.
    """
    n_rows, width = points.shape
    order = np.empty(n_rows, np.uint32)
    for row in range(n_rows):
        order[row] = row
    spare = np.empty(n_rows, np.uint32)
    leaf_of = np.empty(n_rows, np.uint32)
    opens = np.empty(n_leaves, np.int32)
    # Rows 0 and 1 sum the two sides; row 2 is the normal of the plane, row 3 twice a point on it.
    work = np.empty((4, width), np.float32)
    # The nodes to visit: start, stop, quota, and how many layers have no cluster above them.
    stack = np.empty((n_leaves, 4), np.intp)
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, n_rows, n_leaves, len(limits)
    depth, leaves, draws, opened = 1, 0, 0, 0

    while depth:
        depth -= 1
        start, stop = stack[depth, 0], stack[depth, 1]
        quota, unopened = stack[depth, 2], stack[depth, 3]
        size, n_left = stop - start, 0
        # A random metric may be blind to all that differs here; metric 0 sees every coordinate.
        for attempt in range(3 if quota > 1 else 0):
            draws += SPLIT_SAMPLE + 3
            metric = _draw(seed, draws - 1, len(metrics)) if attempt == 0 else 0
            first = order[start + _draw(seed, draws - 2, size)]
            other = _draw(seed, draws - 3, size)
            for _ in range(size):
                other = other + 1 if other + 1 < size else 0
                second = order[start + other]
                for j in range(width):
                    work[0, j] = work[1, j] = 0
                    work[2, j] = (points[second, j] - points[first, j]) * metrics[metric, j]
                    work[3, j] = points[second, j] + points[first, j]
                if _dot(work, 2, work, 2) > 0:
                    break
            cut = _dot(work, 2, work, 3) * np.float32(0.5)

            sampled, n_right = min(size, SPLIT_SAMPLE), 0
            for step in range(sampled):
                at = _draw(seed, draws + step, size) if size > SPLIT_SAMPLE else step
                row = order[np.uintp(start + at)]
                side = 1 if _dot(points, row, work, 2) > cut else 0
                _add(work, side, points, row)
                n_right += side
            if 0 < n_right < sampled:
                per_left, per_right = np.float32(1 / (sampled - n_right)), np.float32(1 / n_right)
                for j in range(width):
                    left, right = work[0, j] * per_left, work[1, j] * per_right
                    work[2, j] = (right - left) * metrics[metric, j]
                    work[3, j] = right + left
                cut = _dot(work, 2, work, 3) * np.float32(0.5)

            # Writing to both sides avoids a branch that the processor could not predict.
            n_left = n_right = 0
            for at in range(start, stop):
                row = order[np.uintp(at)]
                side = 1 if _dot(points, row, work, 2) > cut else 0
                order[np.uintp(start + n_left)] = spare[np.uintp(n_right)] = row
                n_left += 1 - side
                n_right += side
            for at in range(n_right):
                order[np.uintp(start + n_left + at)] = spare[np.uintp(at)]
            if 0 < n_left < size:
                break

        is_leaf = n_left == 0 or n_left == size
        while unopened and (is_leaf or quota <= limits[unopened - 1]):
            opened = max(opened, unopened)
            unopened -= 1
        if is_leaf:
            for at in range(start, stop):
                leaf_of[order[np.uintp(at)]] = leaves
            opens[leaves] = opened
            leaves += 1
            opened = 0
        else:
            share = min(max(int(quota * n_left / size + 0.5), 1), quota - 1)
            stack[depth, 0], stack[depth, 2], stack[depth, 3] = (
                start + n_left,
                quota - share,
                unopened,
            )
            stack[depth + 1, 0], stack[depth + 1, 1] = start, start + n_left
            stack[depth + 1, 2], stack[depth + 1, 3] = share, unopened
            depth += 2
    return leaf_of, opens[:leaves]


@kernel
def count_classes(
    leaf_of: np.ndarray, paths: np.ndarray, codes: np.ndarray, counts: np.ndarray
) -> None:
    """Fill `counts[cluster]` with the rows of each class and, in its last column, all rows."""
    total = counts.shape[1] - 1
    for row in range(len(codes)):
        counts[leaf_of[row], codes[row]] += 1
        counts[leaf_of[row], total] += 1
    for leaf in range(len(paths)):
        for layer in range(1, paths.shape[1]):
            cluster = paths[leaf, layer]
            for column in range(total + 1):
                counts[cluster, column] += counts[leaf, column]


@kernel
def add_shares(
    leaves: np.ndarray,
    paths: np.ndarray,
    counts: np.ndarray,
    codes: np.ndarray,
    slots: np.ndarray,
    pseudo_count: float,
    sums: np.ndarray,
) -> None:
    """Add the leave-one-out class shares of rows in `leaves` to `sums[layer, slots]`.

    The last column of `sums` gathers the share that falls to the pseudo-count.
    """
    total = counts.shape[1] - 1
    pseudo = np.float32(pseudo_count)
    for layer in range(paths.shape[1]):
        for at in range(len(slots)):
            slot, cluster = np.uintp(slots[at]), paths[leaves[at], layer]
            weight = np.float32(1) / (counts[cluster, total] - np.float32(1) + pseudo)
            for column in range(total):
                sums[layer, slot, column] += counts[cluster, column] * weight
            sums[layer, slot, np.uintp(codes[slot])] -= weight
            sums[layer, slot, total] += pseudo * weight
