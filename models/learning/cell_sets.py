"""Sets of cells as rows of bits, and the three vector operations that the forest kernel needs.

They are written as LLVM vectors, which it compiles for whatever processor it finds. As plain loops
they would not be vectorised, since the compiler cannot tell that two rows do not overlap.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

WORDS = 32  # of 64 bits in one set
CELLS = 64 * WORDS

_SET = ir.VectorType(ir.IntType(64), WORDS)


def _row(context: Any, builder: Any, kind: Any, array: Any, row: Any, of: Any = _SET) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, of.as_pointer()), [row])


def _has_any(builder: Any, cells: Any) -> Any:
    words = WORDS
    while words > 8:  # fold to one register before the test
        words //= 2
        lanes = ir.VectorType(ir.IntType(32), words)
        low, high = (lanes(list(range(start, start + words))) for start in (0, words))
        cells = builder.or_(*(builder.shuffle_vector(cells, cells, half) for half in (low, high)))
    flags = builder.bitcast(builder.icmp_unsigned("!=", cells, cells.type(None)), ir.IntType(words))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


@intrinsic  # type: ignore[untyped-decorator]
def divide(typing: Any, sets: Any, row: Any, spare: Any, tests: Any, test: Any) -> Any:
    """Divide `sets[row]` by `tests[test]`; returns whether any cell passed and any failed.

    If some did each, `row` keeps those that passed and `spare` gets the rest.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kept, rest = (_row(context, builder, sets, arguments[0], at) for at in arguments[1:3])
        cells = builder.load(kept, align=8)
        passing = builder.load(_row(context, builder, tests, *arguments[3:]), align=8)
        passed, failed = builder.and_(cells, passing), builder.and_(cells, builder.not_(passing))
        found = [_has_any(builder, passed), _has_any(builder, failed)]
        # Choosing an address, unlike choosing a vector, never becomes a branch.
        builder.store(passed, builder.select(found[0], kept, rest), align=8)
        builder.store(failed, rest, align=8)
        counts = [builder.zext(flag, ir.IntType(64)) for flag in found]
        return context.make_tuple(builder, signature.return_type, counts)

    return types.UniTuple(types.int64, 2)(sets, types.intp, types.intp, tests, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def toggle(typing: Any, sets: Any, row: Any, others: Any, other: Any) -> Any:
    """`sets[row] ^= others[other]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _row(context, builder, sets, *arguments[:2])
        cells = builder.load(_row(context, builder, others, *arguments[2:]), align=8)
        builder.store(builder.xor(builder.load(target, align=8), cells), target, align=8)

    return types.void(sets, types.intp, others, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def read_codes(typing: Any, codes: Any, planes: Any, word: Any) -> Any:
    """For the 64 cells of one word: bit b of a cell's uint16 code is its bit in `planes[b]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = ir.VectorType(ir.IntType(16), 64)
        code = lanes(None)
        for bit in range(CELLS.bit_length() - 1):
            at = builder.add(arguments[2], arguments[2].type(bit * WORDS))
            plane = builder.load(_row(context, builder, planes, arguments[1], at, ir.IntType(64)))
            flags = builder.bitcast(plane, ir.VectorType(ir.IntType(1), 64))
            code = builder.select(flags, builder.or_(code, lanes([1 << bit] * 64)), code)
        target = _row(context, builder, codes, arguments[0], arguments[2], lanes)
        builder.store(code, target, align=2)

    return types.void(codes, planes, types.intp), generate
