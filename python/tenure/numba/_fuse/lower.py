"""Lowers the statements of a function as the marks say, and leaves the rest to Numba."""

import copy
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numba.core import debuginfo, ir, types

import tenure

from . import folds, loops
from . import operations as ops
from .formula import Code, Formula, Scalar, Steps
from .kinds import is_fusable
from .recognise import Body, HelperCall
from .translate import Marks, Step, Translation, Value

_MOST_HELPER_LINES = 64
_MOST_HELPER_TABLE_BYTES = 4096


def _in_order(steps: list[Step]) -> Iterator[Step]:
    for step in steps:
        yield from _in_order(step.inner or [])
        yield step


class _Lowering:
    def __init__(self, lower: Any, translation: Translation, marks: Marks) -> None:
        self.code, self.marks = Code(lower.context, lower.builder, lower.debuginfo), marks
        self.deferred: dict[Value, Formula] = {}
        # A deferred array holds a reference to each stored operand, up to its last loop.
        self.last_loops: dict[Value, Step] = {}
        self.held: dict[Step, list[Scalar]] = defaultdict(list)
        self.arrays: dict[int, Scalar] = {}
        for steps in translation.blocks.values():
            self._find_last_loops(list(_in_order(steps)))

    def is_deferred(self, value: Value | None) -> bool:
        return bool(self.marks.of("deferred", value))

    def _find_last_loops(self, steps: list[Step]) -> None:
        places = {step: place for place, step in enumerate(steps)}
        for step in reversed(steps):
            if not isinstance(step.operation, (ops.Map, ops.Action)):
                continue
            last = (
                self.last_loops.setdefault(step.result, step)
                if step.result and self.is_deferred(step.result)
                else step
            )
            for value in filter(self.is_deferred, step.operands.values()):
                self.last_loops[value] = max(
                    self.last_loops.get(value, last), last, key=places.__getitem__
                )

    def lower_step(self, lower: Any, step: Step, leave_to_numba: Callable[[Any], None]) -> None:
        builder, held = self.code.builder, [each for some in self.held.values() for each in some]
        known = len(builder.function.blocks)
        self._lower_step(lower, step, leave_to_numba)
        # Where the statement fails, Numba's code would have given these up already.
        for block in builder.function.blocks[known:] if held and step.inner is None else []:
            if block.is_terminated and block.terminator.opname == "ret":
                self._release_before(block, held)
        for array in self.held.pop(step, []):
            self.code.release(array)

    def _release_before(self, block: Any, arrays: list[Scalar]) -> None:
        builder = self.code.builder
        usual = builder.block
        builder.position_before(block.terminator)
        for array in arrays:
            self.code.release(array)
        builder.position_at_end(usual)

    def _lower_step(self, lower: Any, step: Step, leave_to_numba: Callable[[Any], None]) -> None:
        operation, site = step.operation, _Site(self, lower, step)
        if step.inner is None and not self._is_ours(step):
            leave_to_numba(step.statement)
            return
        lower.debuginfo.statement = step.statement
        lower.debuginfo.mark_location(lower.builder, lower.loc.line)
        if step.inner is not None:
            value = self._lower_helper(lower, step)
        elif isinstance(operation, ops.Map):
            value = self._lower_map(site, operation)
        elif isinstance(operation, ops.Store) and self.marks.of("same", step.target):
            value = None
        else:
            assert isinstance(operation, ops.Action)
            value = operation.run(site)
        if isinstance(step.statement, ir.Assign):
            lower.storevar(value, step.statement.target.name)

    def _is_ours(self, step: Step) -> bool:
        operation = step.operation
        if isinstance(operation, ops.MaskedCopy):
            return self.is_deferred(step.operands[operation.arrays[2]])
        if not isinstance(operation, ops.Map):
            return isinstance(operation, ops.Action)
        if isinstance(operation, ops.Slice) or self.is_deferred(step.result):
            return self.is_deferred(step.result)
        return (
            not operation.is_best_left_alone
            or any(map(self.is_deferred, step.operands.values()))
            or bool(self.marks.of("cleared", step.result))
        )

    def _lower_map(self, site: "_Site", operation: ops.Map) -> Any:
        code, step, formula = self.code, site.step, site.formula_of(operation)
        assert step.result
        if self.is_deferred(step.result):
            self.deferred[step.result] = formula
            if not isinstance(operation, (ops.Slice, ops.Updated)):
                code.note_spared()
            for name, value in step.operands.items():
                if not self.is_deferred(value):
                    code.retain(self.arrays[value.number])
                    self.held[self.last_loops[step.result]].append(site.load(name))
            return code.shell(operation.kind, formula.shape)
        if formula.mask:
            return folds.compress(code, formula, operation.kind, code.allocate).value
        old = next((self.arrays[each] for each in self.marks.of("overwrites", step.result)), None)
        array = loops.allocate_or_take(code, operation.kind, formula.shape, old)
        if not self.marks.of("cleared", step.result):
            loops.compute_into(code, array, formula, step.result.steps)
        return array.value

    def _lower_helper(self, lower: Any, step: Step) -> Any:
        assert isinstance(step.operation, HelperCall) and step.operation.helper
        helper, call = step.operation.helper, step.statement.value
        inner = copy.copy(lower)
        inner.fnargs = list(map(lower._cast_var, call.args, helper.description.argtypes))
        inner.func_ir, inner.fndesc = helper.ir, helper.description
        inner.varmap, inner._blk_local_varmap = {}, {}
        inner._singly_assigned_vars = helper.single_names
        inner.debuginfo = debuginfo.DummyDIBuilder(None, None, None, None)
        for each in step.inner or []:
            self.lower_step(inner, each, type(lower).lower_inst.__get__(inner))
        [block] = helper.ir.blocks.values()
        return inner.loadvar(block.terminator.value.name)


class _Site:
    """See operations.Site."""

    def __init__(self, lowering: _Lowering, lower: Any, step: Step) -> None:
        self.lowering, self.lower, self.step = lowering, lower, step
        self.code, self.location = lowering.code, step.statement.loc
        deferred = lowering.deferred
        self.formulas = {
            each: deferred[each] for each in step.operands.values() if each in deferred
        }

    def formula_of(self, operation: ops.Map) -> Formula:
        """Operands that are masked share one mask, and the operation need not know of it."""
        mask = next((each.mask for each in self.formulas.values()), None)
        if not mask:
            return operation.formula(self)
        shape = self.code.shortest(list(self.formulas.values()))
        self.formulas = {key: Formula(shape, each.node) for key, each in self.formulas.items()}
        return replace(operation.formula(self), mask=mask)

    def load(self, name: str, kind: Any = None) -> Scalar:
        own = self.lower.typeof(name)
        scalar = Scalar(
            self.lower.loadvar(name), own.this if isinstance(own, types.BoundFunction) else own
        )
        return Scalar(self.code.cast(scalar, kind), kind) if kind else scalar

    def formula(self, name: str) -> Formula:
        value = self.step.operands.get(name)
        if value is None:
            return self.code.constant(self.load(name))
        if value not in self.formulas:
            array = self.lowering.arrays[value.number] = self.load(name)
            self.formulas[value] = self.code.stored(
                array, value.steps, value.number, is_cut=value.is_cut
            )
        return self.formulas[value]

    def steps(self, name: str) -> Steps:
        return self.step.operands[name].steps

    def is_deferred(self, name: str) -> bool:
        return self.lowering.is_deferred(self.step.operands.get(name))

    def is_costly(self, name: str) -> bool:
        return bool(self.lowering.marks.of("costly", self.step.operands.get(name)))

    def apart(self) -> Collection[int]:
        return self.lowering.marks.of("apart", self.step.target)

    def clears(self) -> bool:
        return bool(self.lowering.marks.of("clears", self.step.target))


def _decide(body: Body) -> tuple[Translation, Marks]:
    """A helper stays a call unless its result is deferred."""
    called: set[int] = set()
    while True:
        translation = Translation(body, called)
        marks = Marks(tenure.optimize(translation.text, format="mlir", passes="fuse"))
        steps = (step for block in translation.blocks.values() for step in _in_order(block))
        stored = {
            id(step.statement)
            for step in steps
            if step.inner is not None and not marks.of("deferred", step.result)
        }
        if not stored:
            return translation, marks
        called |= stored


def _embeds_table(step: Step) -> bool:
    """Numba would print and keep another copy of it wherever the statement is lowered."""
    value = getattr(step.statement, "value", None)
    if not step.operation or not isinstance(value, (ir.Global, ir.FreeVar, ir.Const)):
        return False
    return not isinstance(value.value, np.ndarray) or value.value.nbytes > _MOST_HELPER_TABLE_BYTES


def _is_helper(body: Body, translation: Translation) -> bool:
    """Whether it only computes an array, in a way that a caller could defer."""
    if (
        len(body.ir.blocks) > 1
        or body.ir.is_generator
        or len(translation.lines) > _MOST_HELPER_LINES
    ):
        return False
    [block], [steps] = body.ir.blocks.values(), translation.blocks.values()
    if not isinstance(block.terminator, ir.Return) or not is_fusable(body.description.restype):
        return False
    if any(map(_embeds_table, steps)):
        return False
    results = {step.statement.target.name: step.result for step in steps if step.result}
    makers = (step for step in _in_order(steps) if step.inner is None and step.operation)
    roles = {step: step.operation.role for step in makers if step.operation}
    returned = results.get(block.terminator.value.name)
    is_computed = any(
        step.result is returned and role in ("map", "gather") for step, role in roles.items()
    )
    return is_computed and {"unknown", *ops.WRITING_ROLES}.isdisjoint(roles.values())


def lower_with_marks(lower: Any, body: Body, lower_body: Callable[[Any], Any]) -> Any:
    translation, marks = _decide(body)
    library, lowering = lower.library, _Lowering(lower, translation, marks)
    library._has_our_lowering = True
    if _is_helper(body, translation):
        library._helper = body
    if hasattr(lower.debuginfo, "note_translation"):
        lower.debuginfo.note_translation(translation)
    steps = {
        (id(body.ir.blocks[label]), id(step.statement)): step
        for label, block in translation.blocks.items()
        for step in block
    }
    leave_to_numba = lower.lower_inst

    def lower_statement(statement: Any) -> None:
        if step := steps.get((id(lower._cur_ir_block), id(statement))):
            lowering.lower_step(lower, step, leave_to_numba)
        else:
            leave_to_numba(statement)

    lower.lower_inst = lower_statement
    try:
        return lower_body(lower)
    finally:
        del lower.lower_inst
