"""A set of cells as one long vector of bits, for Numba: `load`, `store`, `&`, `^` and a few more.

LLVM compiles the vectors for whatever processor it finds, and keeps them in registers. As loops
over arrays, each step would go through memory and few would be vectorised.
Numba's cache does not notice a change here: touch forest_kernel.py after one.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WORDS = 32  # of 64 bits in one set
CELLS = 64 * WORDS
CODE_BITS = CELLS.bit_length() - 1

operation: Callable[[Any], Any] = intrinsic  # it supplies the first argument itself

_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, WORDS)


class _CellSet(types.Type):
    pass


_SET = _CellSet("CellSet")
register_model(_CellSet)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))

for _operator, _name in ((operator.and_, "and_"), (operator.xor, "xor")):
    type_callable(_operator)(lambda _: lambda a, b: _SET if a == b == _SET else None)
    lower_builtin(_operator, _SET, _SET)(
        lambda _, builder, __, operands, name=_name: getattr(builder, name)(*operands)
    )


def _row(context: Any, builder: Any, kind: Any, array: Any, row: Any, of: Any = _VECTOR) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, of.as_pointer()), [row])


@operation
def load(typing: Any, sets: Any, row: Any) -> Any:
    """A row of a contiguous uint64 array that is WORDS wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, sets, *arguments), align=8)

    return _SET(sets, types.intp), generate


@operation
def store(typing: Any, sets: Any, row: Any, cells: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _row(context, builder, sets, *arguments[:2]), align=8)

    return types.void(sets, types.intp, _SET), generate


@operation
def every(typing: Any, flag: Any) -> Any:
    """All the cells if `flag` is 1, and none if it is 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), builder.neg(arguments[0]), _WORD(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WORDS)(None))

    return _SET(types.int64), generate


@operation
def has_any(typing: Any, cells: Any) -> Any:
    """1 or 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (bits,), words = arguments, WORDS
        while words > 8:  # fold to one register before the test
            words //= 2
            lanes = ir.VectorType(ir.IntType(32), words)
            halves = (lanes(list(range(start, start + words))) for start in (0, words))
            bits = builder.or_(*(builder.shuffle_vector(bits, bits, half) for half in halves))
        flags = builder.icmp_unsigned("!=", bits, bits.type(None))
        packed = builder.bitcast(flags, ir.IntType(words))
        return builder.zext(builder.icmp_unsigned("!=", packed, packed.type(0)), _WORD)

    return types.int64(_SET), generate


@operation
def read_codes(typing: Any, codes: Any, to: Any, planes: Any, word: Any) -> Any:
    """Fill run `to` of 64 uint16 codes: bit b of each is its cell's bit in `planes[b, word]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = ir.VectorType(ir.IntType(16), 64)
        code = lanes(None)
        for bit in range(CODE_BITS):
            at = builder.add(arguments[3], _WORD(bit * WORDS))
            plane = builder.load(_row(context, builder, planes, arguments[2], at, _WORD))
            flags = builder.bitcast(plane, ir.VectorType(ir.IntType(1), 64))
            code = builder.select(flags, builder.or_(code, lanes([1 << bit] * 64)), code)
        builder.store(
            code, _row(context, builder, codes, arguments[0], arguments[1], lanes), align=2
        )

    return types.void(codes, types.intp, planes, types.intp), generate
