"""Prints a function's array operations as MLIR, and reads the marks that `fuse` adds.

Each block takes the variables that are live in it as arguments, so no value is used in two blocks.
A copy of a variable is the same value.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numba.core import ir, types

from . import indexing
from . import operations as ops
from .formula import Steps, dense_steps
from .kinds import is_fusable, is_plain
from .operations import Operation
from .recognise import Body, Copy, HelperCall

_STRIDED_WORK = 9  # Reading elements that lie apart costs more than a division.
_MARK = re.compile(r'"tenure\.(\w+)"\(%(\d+)(?:, %(\d+))?\)')


@dataclass(eq=False)
class Value:
    number: int
    kind: Any  # None for an index.
    steps: Steps = ()
    is_cut: bool = False  # See Access.

    @property
    def type(self) -> str:
        kind = self.kind
        if not is_fusable(kind):
            return "!array.other"
        item, width = kind.dtype, getattr(kind.dtype, "bitwidth", 8)
        if isinstance(item, types.Complex):
            element = f"complex<f{width // 2}>"
        elif isinstance(item, types.Integer):
            element = f"{'i' if item.signed else 'ui'}{width}"
        else:
            element = "i1" if item == types.boolean else f"f{width}"
        extents = "".join("1x" if step == 0 else "?x" for step in self.steps)
        return f'memref<{extents}{element}, "{kind.layout}{"" if kind.mutable else " constant"}">'


@dataclass(eq=False)
class Step:
    """A statement, with the values that its operation's arrays have there."""

    statement: Any
    operation: Operation | None = None
    operands: dict[str, Value] = field(default_factory=dict)
    result: Value | None = None
    target: Value | None = None  # What it writes.
    inner: list["Step"] | None = None  # The statements of a helper that stand in its place.


class Origin(NamedTuple):
    """Where a line stands in the function itself, and not in a helper."""

    location: Any
    block: int | None
    statement: Any = None


class Marks:
    """Of values, by their numbers. See tn_routine."""

    def __init__(self, text: str) -> None:
        self._others: dict[tuple[str, int], list[int]] = defaultdict(list)
        for name, first, second in _MARK.findall(text):
            self._others[name, int(first)].append(int(second or first))
            if name == "clears":
                self._others["cleared", int(second)].append(int(first))

    def of(self, name: str, value: Value | None) -> list[int]:
        return self._others.get((name, value.number), []) if value else []


class Translation:
    """`called` has the ids of the helpers' calls that are to stay calls."""

    def __init__(self, body: Body, called: Collection[int]) -> None:
        self.called, self.numbers = called, itertools.count()
        self.lines: list[str] = []
        self.origins: list[Origin] = []  # For each line.
        self.origin = Origin(body.ir.loc, None)
        self.known_steps: dict[str, Steps] = {}
        live = body.ir.variable_lifetime.livemap
        self.parameters = {
            label: sorted(name for name in live[label] if not is_plain(body.typeof(name)))
            for label in body.ir.blocks
        }
        self._write("func.func @f() {")
        self._write_branch(body, {}, [min(body.ir.blocks)])
        self.blocks = {label: self._block(body, label) for label in sorted(body.ir.blocks)}
        self._write("}")
        self.text = "\n".join(self.lines)

    def _write(self, line: str) -> None:
        self.lines.append(line)
        self.origins.append(self.origin)

    def _new(self, kind: Any, steps: Steps | None = None) -> Value:
        kind = kind.this if isinstance(kind, types.BoundFunction) else kind
        if not is_fusable(kind):
            return Value(next(self.numbers), kind)
        return Value(
            next(self.numbers), kind, steps or dense_steps(kind.layout, [False] * kind.ndim)
        )

    def _print(self, role: str, operands: list[Value], result: Value | None, work: int = 0) -> None:
        names = ", ".join(f"%{each.number}" for each in operands)
        signature = (
            f"({', '.join(each.type for each in operands)}) -> {result.type if result else '()'}"
        )
        start = f"%{result.number} = " if result else ""
        self._write(f'  {start}"array.{role}"({names}) {{work = {work}}} : {signature}')

    def _value(self, body: Body, values: dict[str, Value], name: str) -> Value:
        if name not in values:
            values[name] = self._new(body.description.typemap.get(name))
            self._print("fetch", [], values[name])
        return values[name]

    def _slice(self, whole: Value, index: Value | None, kind: Any, steps: Steps) -> Value:
        if index is None:
            index = self._new(None)
            self._print("fetch", [], index)
        view = self._new(kind, steps)
        view.is_cut = True
        self._print("slice", [whole, index], view)
        return view

    def _view(self, body: Body, values: dict[str, Value], view: ops.Slice) -> Value:
        whole = self._value(body, values, view.arrays[0])
        index = self._value(body, values, view.index[0]) if view.index else None
        return self._slice(whole, index, view.kind, view.result_steps([whole.steps]))

    # ---- Statements

    def _operate(self, body: Body, values: dict[str, Value], step: Step) -> Value | None:
        """Gives the value of the variable that the statement assigns, if that may hold an array."""
        operation = step.operation
        assert operation
        operands = [step.operands[name] for name in operation.arrays]
        for name in operation.measured:
            self._print("measure", [self._value(body, values, name)], None)
        if not operation.role:
            return None
        if isinstance(operation, Copy):
            return operands[0]
        if isinstance(operation, ops.Slice):
            return self._view(body, values, operation)
        if isinstance(operation, ops.Store):
            operands[0] = self._view(body, values, operation.view)
        if isinstance(operation, (ops.Map, ops.Action)) and not isinstance(operation, ops.OfViews):
            self._note_crossings(step, operands)
        if operation.role in ops.WRITING_ROLES:
            step.target = operands[0]
            self._print(operation.role, operands, None)
            return step.target if operation.kind else None
        if isinstance(operation, ops.OfViews):
            operands = []
            for name, axes in operation.views():
                whole = step.operands[name]
                kind, steps = (
                    whole.kind.copy(ndim=len(axes)),
                    indexing.steps_after(whole.steps, axes),
                )
                operands.append(self._slice(whole, None, kind, steps))
        result = None
        if is_fusable(operation.kind):
            result = self._new(operation.kind, operation.result_steps([o.steps for o in operands]))
        elif operation.kind and not is_plain(operation.kind):
            result = self._new(operation.kind)
        work = getattr(operation, "work", 0) + _STRIDED_WORK * any(
            {1, -1}.isdisjoint(each.steps) and any(step != 0 for step in each.steps)
            for each in operands
        )
        self._print(operation.role, operands, result, work)
        return result

    def _note_crossings(self, step: Step, operands: list[Value]) -> None:
        """A loop that runs across an operand's layout would do so for all that makes that up."""
        assert step.operation
        axis = step.operation.inner_axis([each.steps for each in operands])
        for number, each in enumerate(operands):
            is_target = number == 0 and step.operation.role in ("store", "update", "gather")
            if axis is None or is_target or -axis > len(each.steps):
                continue
            if each.steps[axis] is None and 1 in each.steps:
                operands[number] = self._new(each.kind, each.steps)
                self._print("alias", [each], operands[number])
                step.operands[step.operation.arrays[number]] = operands[number]

    def _splice(self, step: Step, helper: Body) -> Value:
        arguments = [step.operands.get(each.name) for each in step.statement.value.args]
        [block] = helper.ir.blocks.values()
        values: dict[str, Value] = {}
        step.inner = []
        for statement in block.body[:-1]:
            value = getattr(statement, "value", None)
            if isinstance(value, ir.Arg) and (argument := arguments[value.index]):
                values[statement.target.name] = argument
                step.inner.append(Step(statement))
            else:
                step.inner.append(self._step(helper, values, statement))
        return values[block.terminator.value.name]

    def _step(self, body: Body, values: dict[str, Value], statement: Any) -> Step:
        step = Step(statement, operation := body.operations[id(statement)])
        if operation:
            step.operands = {name: self._value(body, values, name) for name in operation.arrays}
        if (
            isinstance(operation, HelperCall)
            and operation.helper
            and id(statement) not in self.called
        ):
            step.result = self._splice(step, operation.helper)
        elif operation:
            step.result = self._operate(body, values, step)
        if isinstance(statement, ir.Del):
            self._forget(body, values, statement.value)
        elif isinstance(statement, ir.Assign):
            self._forget(body, values, statement.target.name)
            if step.result:
                values[statement.target.name] = step.result
        elif operation and operation.role == "unknown":  # A parallel loop assigns variables too.
            for variable in statement.list_vars():
                values.pop(variable.name, None)
        return step

    def _forget(self, body: Body, values: dict[str, Value], name: str) -> None:
        value = values.pop(name, None)
        if value and body.has_unknown and not is_plain(value.kind):
            self._print("release", [value], None)

    # ---- Blocks

    def _write_branch(self, body: Body, values: dict[str, Value], labels: list[int]) -> None:
        targets = []
        for label in labels:
            passed = [self._value(body, values, name) for name in self.parameters[label]]
            names = ", ".join(f"%{each.number}" for each in passed)
            kinds = ", ".join(each.type for each in passed)
            targets.append(f"^b{label}({names} : {kinds})" if passed else f"^b{label}")
        if len(targets) == 2:
            condition = self._new(None)
            self._print("fetch", [], condition)
            self._write(f"  cf.cond_br %{condition.number}, {', '.join(targets)}")
        else:
            self._write(f"  cf.br {targets[0]}")

    def _block(self, body: Body, label: int) -> list[Step]:
        block = body.ir.blocks[label]
        names = self.parameters[label]
        values = {name: self._new(body.typeof(name), self.known_steps.get(name)) for name in names}
        listed = ", ".join(f"%{each.number}: {each.type}" for each in values.values())
        self._write(f"^b{label}({listed}):" if values else f"^b{label}:")
        steps = []
        for statement in block.body[:-1]:
            self.origin = Origin(statement.loc, label, statement)
            steps.append(self._step(body, values, statement))
            result = steps[-1].result
            if result and len(body.definitions[statement.target.name]) == 1:
                self.known_steps[statement.target.name] = result.steps
        self.origin = Origin(block.terminator.loc, label)
        used = [
            self._value(body, values, n) for n in body.arrays_among(block.terminator.list_vars())
        ]
        if used:
            self._print("unknown", used, None)
        if labels := block.terminator.get_targets():
            self._write_branch(body, values, labels)
        else:
            self._write("  return")
        return steps
