"""The code for one element of an array expression, which Numba compiles as it always does."""

import re
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from numba.core import cgutils, config
from numba.np.ufunc import array_exprs

from .formula import Code, Node

# Work is counted in additions.
_LIBRARY_CALL, _DIVISION = 40, 8
_CHEAP_CALL = re.compile(
    r"@llvm\.(abs|[su]m(in|ax)|m(in|ax)num|is\.fpclass|assume)"
    r"|@(llvm\.)?(sqrt|fabs|copysign|floor|ceil|trunc|rint)f?[.(]"
)
_DIVIDES = re.compile(r"= ([fsu]div|[su]rem) |@(llvm\.)?sqrt")
_DIVIDES_INTEGERS = re.compile(r"= [su](div|rem) [^\n]*, %")
_COMPUTES = re.compile(r"= (?!insertvalue|extractvalue|getelementptr|phi)")


class _Compiled(Exception):
    pass


class Kernel:
    """`names` has the variables that it takes, in the order in which Numba numbers them."""

    def __init__(self, lower: Any, expression: Any) -> None:
        self.names: list[str] = []

        def typeof(name: str) -> Any:
            self.names.append(name)
            return lower.typeof(name)

        def compile_subroutine(builder: Any, function: Any, signature: Any, **options: Any) -> None:
            self.signature = signature
            self.compiled = lower.context.compile_subroutine(
                builder, function, signature, **options
            )
            raise _Compiled

        # Numba's lowering goes on to build a loop round it, and is stopped before that.
        context = SimpleNamespace(compile_subroutine=compile_subroutine)
        try:
            array_exprs._lower_array_expr(
                SimpleNamespace(context=context, builder=None, typeof=typeof), expression
            )
        except _Compiled:
            pass
        text = str(self.compiled.library.get_function(self.compiled.fndesc.llvm_func_name))
        self.may_fail = set(re.findall(r"^ +ret i32 ([^,\n]*)", text, re.MULTILINE)) != {"0"}
        calls = sum(not _CHEAP_CALL.match(name) for name in re.findall(r" call .*?(@\S+)", text))
        calls += text.count("= frem ")
        self.vectorises = not self.may_fail and (not calls or config.USING_SVML)
        self.work = (
            len(_COMPUTES.findall(text))
            + (_DIVISION - 1) * len(_DIVIDES.findall(text))
            + _LIBRARY_CALL * (calls + len(_DIVIDES_INTEGERS.findall(text)))
        )

    def node(self, code: Code, children: Sequence[Node]) -> Node:
        context, builder, signature = code.context, code.builder, self.signature
        context.active_code_library.add_linking_library(self.compiled.library)
        function = context.declare_function(builder.module, self.compiled.fndesc)

        def compute(*values: Any) -> Any:
            if self.may_fail:
                return context.call_internal(builder, self.compiled.fndesc, signature, values)
            result, failure = (
                cgutils.alloca_once(builder, p.type.pointee) for p in function.args[:2]
            )
            arguments = context.get_arg_packer(signature.args).as_arguments(builder, values)
            builder.call(function, [result, failure, *arguments], attrs=["alwaysinline"])
            return code.from_data(builder.load(result), signature.return_type)

        return Node(
            signature.return_type, compute, tuple(children), None, self.work, self.vectorises
        )
