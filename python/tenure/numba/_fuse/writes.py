"""Builds the loops that write into an existing array, whose elements they may also read."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

from llvmlite import ir
from numba.core import cgutils, codegen, types

from .folds import compress
from .formula import ONE, ZERO, Access, Code, Formula, Node, Scalar, Word, accesses_of, dense_steps
from .loops import (
    SCALAR,
    SHORT_ROW,
    Nest,
    Place,
    assign,
    clear,
    compute_into,
    copy_rows,
    count_up,
    order_of,
)


def span(code: Code, access: Access, shape: Sequence[Any]) -> tuple[Any, Any]:
    """The offsets of its lowest byte, and of the one after its highest."""
    builder, low, high = code.builder, ZERO, Word(access.unit)
    for extent, stride in zip(reversed(shape), reversed(access.strides), strict=False):
        if stride is not ZERO:
            reach = builder.mul(stride, builder.sub(extent, ONE))
            is_down = code.less(reach, ZERO)
            low = builder.add(low, builder.select(is_down, reach, ZERO))
            high = builder.add(high, builder.select(is_down, ZERO, reach))
    return low, high


def _addresses(code: Code, access: Access, shape: Sequence[Any]) -> list[Any]:
    start = code.builder.ptrtoint(access.start, Word)
    return [code.builder.add(start, offset) for offset in span(code, access, shape)]


def _allows_any_order(code: Code, target: Formula, read: Access) -> Any:
    builder, written, rank = code.builder, target.access, len(target.shape)
    axes = zip(target.shape, written.strides, read.widened(rank).strides[-rank:], strict=True)
    table = cgutils.alloca_once(builder, ir.ArrayType(Word, 3 * rank))
    builder.store(cgutils.pack_array(builder, [each for axis in axes for each in axis]), table)
    pointer = cgutils.voidptr_t
    kind = ir.FunctionType(cgutils.int8_t, [pointer, pointer, Word, Word, Word, pointer])
    test = cgutils.get_or_insert_function(builder.module, kind, "tn_views_allow_any_order")
    numbers = map(Word, (written.unit, read.unit, rank))
    answer = builder.call(
        test, [written.start, read.start, *numbers, builder.bitcast(table, pointer)]
    )
    return builder.trunc(answer, cgutils.bool_t)


def find_conflict(code: Code, target: Formula, reads: Sequence[Access]) -> Any:
    """Whether a loop that writes `target` may read through one of `reads` what it has written."""
    builder = code.builder
    # Code that is compiled ahead of time must run without tenure's library.
    can_ask = isinstance(code.context.active_code_library, codegen.JITCodeLibrary)
    low, high = _addresses(code, target.access, target.shape)
    meetings = {}
    for read in reads:
        whole = read.whole
        start, end = _addresses(
            code, *((whole.access, whole.shape) if whole else (read, target.shape))
        )
        meetings[read] = builder.and_(
            builder.icmp_unsigned("<", start, high), builder.icmp_unsigned("<", low, end)
        )
    do_meet = code.any(list(meetings.values()))
    if not can_ask or all(read.whole for read in reads):
        return do_meet
    result = cgutils.alloca_once_value(builder, cgutils.false_bit)
    with builder.if_then(do_meet, likely=False):
        for read, meets in meetings.items():
            with builder.if_then(builder.and_(meets, builder.not_(builder.load(result)))):
                is_free = cgutils.false_bit if read.whole else _allows_any_order(code, target, read)
                builder.store(builder.not_(is_free), result)
    return builder.load(result)


class Write:
    """`apart` has the numbers of the stored arrays that share no storage with `target`."""

    def __init__(self, code: Code, target: Formula, layout: str, apart: Collection[int]) -> None:
        self.code, self.target, self.apart, self.layout = code, target, apart, layout
        self.order = order_of(layout, target.access.steps)

    def _reads(self, formulas: Sequence[Formula]) -> list[Access]:
        """Those that may be of the target's storage."""
        accesses = accesses_of(*(formula.node for formula in formulas))
        return [
            each for each in accesses if each.array is not None and each.array not in self.apart
        ]

    def conflict(self, formulas: Sequence[Formula]) -> list[Any]:
        """No condition at all where there can be none."""
        reads = self._reads(formulas)
        return [find_conflict(self.code, self.target, reads)] if reads else []

    def _is_free_of(self, formulas: Sequence[Formula]) -> Any:
        """Whether the order of elements is free. For a few, the test would cost more than it gains."""
        code, builder = self.code, self.code.builder
        if not self._reads(formulas):
            return cgutils.true_bit
        result = cgutils.alloca_once_value(builder, cgutils.false_bit)
        with builder.if_then(code.less(Word(SHORT_ROW), code.size(self.target.shape))):
            builder.store(builder.not_(*self.conflict(formulas)), result)
        return builder.load(result)

    def spreads(self, formula: Formula) -> Any:
        return self.code.less(self.code.size(formula.shape), self.code.size(self.target.shape))

    def _temporary_for(self, formula: Formula) -> tuple[Any, Any]:
        rank = len(formula.shape)
        is_narrow = [each is ONE for each in formula.shape]
        return types.Array(formula.node.type, rank, self.layout), dense_steps(
            self.layout, is_narrow
        )

    def update(
        self,
        build: Callable[[list[Node]], tuple[Node, Node | None]],
        operands: list[Formula],
        deferred: list[int],
        risks: list[Any],
    ) -> None:
        """`build` gives the value and the mask. Operands that are not `deferred` are read in order.

        The others are stored first if they conflict, or if one of `risks` holds.
        """
        code, target = self.code, self.target
        in_order = [
            each
            for number, each in enumerate(operands)
            if number not in deferred and each is not target
        ]
        is_free = self._is_free_of(in_order)
        risks = risks + self.conflict([operands[number] for number in deferred])

        def run(formulas: list[Formula]) -> None:
            value, mask = build([each.node for each in formulas])
            assign(code, target, value, self.order, mask=mask, is_free=is_free)

        if not risks:
            run(operands)
            return
        with code.builder.if_else(code.any(risks)) as (through_memory, directly):
            with directly:
                run(operands)
            with through_memory:
                stored, temporaries = list(operands), []
                for number in deferred:
                    kind, steps = self._temporary_for(operands[number])
                    temporaries.append(code.allocate_for_overlap(kind, operands[number].shape))
                    compute_into(code, temporaries[-1], operands[number], steps)
                    stored[number] = code.stored(temporaries[-1], steps)
                run(stored)
                for temporary in temporaries:
                    code.release(temporary)

    def store(self, value: Formula, risks: list[Any], copies: Any = cgutils.true_bit) -> None:
        """Unless `copies` holds, a value that conflicts is read in order all the same."""
        code, target, builder = self.code, self.target, self.code.builder
        conflict, kind, rank = self.conflict([value]), target.node.type, len(target.shape)
        if not conflict + risks:
            assign(code, target, value.node, self.order)
            return
        detours = builder.and_(copies, code.any(conflict + risks))
        is_free = builder.or_(detours, builder.not_(code.any(conflict)))
        # One loop serves both ways: it writes either the target, or a temporary of the value's size.
        shape = ((ONE,) * rank + value.shape)[-rank:]
        is_widened = code.item_bytes(kind) > code.item_bytes(value.node.type)
        scratch_type = types.Array(value.node.type if is_widened else kind, rank, self.layout)
        steps = dense_steps(self.layout, [step == 0 for step in target.access.steps])
        slot = cgutils.alloca_once_value(builder, code.context.get_constant_null(scratch_type))
        with builder.if_then(detours):
            builder.store(code.allocate_for_overlap(scratch_type, shape).value, slot)
        scratch = Scalar(builder.load(slot), scratch_type)
        if not is_widened:
            first = self._either(detours, code.stored(scratch, steps, broadcasts=False))
            assign(code, first, value.node, self.order, is_free=is_free)
        with builder.if_else(detours) as (through_memory, directly):
            with through_memory:
                if is_widened:
                    compute_into(code, scratch, Formula(shape, value.node), steps)
                    assign(code, target, code.stored(scratch, steps).node, self.order)
                else:
                    copy_rows(code, target, code.stored(scratch, steps), self.order)
                code.release(scratch)
            with directly:
                if is_widened:
                    assign(code, target, value.node, self.order, is_free=is_free)

    def store_masked(self, value: Formula, is_mask_deferred: bool) -> None:
        """Into the places that the mask of `value` selects."""
        assert value.mask
        code, mask = self.code, Formula(value.shape, value.mask)
        conflict = self.conflict([value, mask])
        if not conflict:
            assign(code, self.target, value.node, self.order, mask=value.mask)
            return
        with code.builder.if_else(*conflict) as (through_memory, directly):
            with directly:
                assign(code, self.target, value.node, self.order, mask=value.mask)
            with through_memory:
                temporaries = []
                if is_mask_deferred:
                    kind, steps = self._temporary_for(mask)
                    temporaries.append(code.allocate_for_overlap(kind, mask.shape))
                    compute_into(code, temporaries[0], mask, steps)
                    mask = code.stored(temporaries[0], steps)
                kind, steps = self._temporary_for(value)
                chosen = replace(value, mask=mask.node)
                temporaries.append(compress(code, chosen, kind, code.allocate_for_overlap))
                self._expand(code.stored(temporaries[-1], steps), mask.node)
                for temporary in temporaries:
                    code.release(temporary)

    def _expand(self, items: Formula, mask: Node) -> None:
        """Writes each of the stored `items` to the next place at which `mask` is true."""
        code, builder, target = self.code, self.code.builder, self.target
        done, item = cgutils.alloca_once_value(builder, ZERO), items.node.type
        with (
            Nest(code, target.shape, self.order, [target.node, mask]).rows() as row,
            count_up(code, ZERO, *target.shape, *SCALAR) as index,
        ):
            place, taken = Place(row, index, False), builder.load(done)
            with builder.if_then(builder.and_(place.value(mask), code.less(taken, *items.shape))):
                offset = builder.mul(taken, Word(items.access.unit))
                read = Scalar(code.load(code.advance(items.access.start, offset), item), item)
                written = Scalar(code.cast(read, target.node.type), target.node.type)
                code.store(written, place.address(target.access))
                builder.store(builder.add(taken, ONE), done)

    def _either(self, condition: Any, other: Formula) -> Formula:
        def choose(first: Any, second: Any) -> Any:
            return first if first is second else self.code.builder.select(condition, first, second)

        access = replace(
            self.target.access,
            start=choose(other.access.start, self.target.access.start),
            strides=tuple(map(choose, other.access.strides, self.target.access.strides)),
        )
        shape = list(map(choose, other.shape, self.target.shape))
        return self.code.reading(shape, other.node.type, access)

    def clear_around(self, whole: Formula) -> None:
        """Writes the zeros of `whole`, but not those of the target if that is in one piece."""
        code, builder, access = self.code, self.code.builder, self.target.access
        unit, start = Word(access.unit), whole.access.start
        total, own = (builder.mul(code.size(each.shape), unit) for each in (whole, self.target))
        low, high = span(code, access, self.target.shape)
        is_one_piece = builder.and_(code.less(ZERO, own), code.equal(builder.sub(high, low), own))
        offset = builder.sub(*(builder.ptrtoint(each, Word) for each in (access.start, start)))
        gap, rest = (
            builder.select(is_one_piece, builder.add(offset, end), total) for end in (low, high)
        )
        clear(code, start, gap)
        clear(code, code.advance(start, rest), builder.sub(total, rest))
