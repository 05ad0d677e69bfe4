"""Checks that the private parts of Numba which tenure replaces are used as it expects."""

import inspect
import pkgutil

import numba

# Each private name in `numba.core`, and the names that its code must use.
_PASS_MANAGER = {"config", "LLVM_REFPRUNE_PASS", "add_refprune_pass"}
_EXPECTED = {
    "codegen.CPUCodeLibrary._optimize_final_module": {
        "_final_module",
        "remove_redundant_nrt_refct",
    },
    "codegen.CPUCodeLibrary.add_llvm_module": {"_optimize_functions", "remove_redundant_nrt_refct"},
    "codegen.CPUCodeLibrary._optimize_functions": {"data_layout", "_data_layout", "functions"},
    "codegen.CPUCodeLibrary.finalize": {"_linking_libraries", "_optimize_final_module"},
    "codegen.CPUCodeLibrary.serialize_using_object_code": {"_get_compiled_object"},
    "codegen.CPUCodeLibrary._unserialize": {"_final_module"},
    "codegen.CPUCodeLibrary._get_module_for_linking": {"_shared_module"},
    "codegen.JITCodeLibrary.get_pointer_to_function": {"is_symbol_defined"},
    "codegen.CPUCodegen._module_pass_manager": _PASS_MANAGER,
    "codegen.CPUCodegen._function_pass_manager": _PASS_MANAGER,
    "callconv.CPUCallConv.decorate_function": {"_get_excinfo_argument"},
    "caching.Cache._index_key": {"magic_tuple", "_py_func"},
    "caching.Cache._load_overload": {"_index_key"},
    "caching.Cache._save_overload": {"_index_key"},
    "cpu.CPUContext.create_cfunc_wrapper": {"llvm_func_name", "llvm_cfunc_wrapper_name"},
    "cpu.CPUContext.mangler": {"default_mangler"},
    "compiler.CompilerBase.compile_extra": {"_compile_bytecode"},
    "compiler.CompilerBase.compile_ir": {"_compile_ir"},
    "typing.templates._OverloadFunctionTemplate._get_impl": {"_impl_cache", "_build_impl"},
    "typing.templates._OverloadFunctionTemplate._build_impl": {"_get_jit_decorator"},
    "types.BaseFunction.get_impl_key": {"_impl_keys"},
    "cpu.CPUContext.compile_subroutine": {"cached_internal_func"},
    "cpu.CPUContext.cast": {"_casts"},
    "cpu.CPUContext.get_function": {"_defns", "refresh"},
    "cpu.CPUContext.get_returned_value": {"from_return"},
    "datamodel.models.GeneratorModel.__init__": {"_arg_models", "_state_models"},
    "datamodel.models.GeneratorModel.as_return": {"as_data"},
    "datamodel.models.GeneratorModel.from_return": {"from_data"},
    "generators.GeneratorLower.lower_init_func": {"incref", "as_data"},
    "generators.GeneratorLower.lower_next_func": {"resume_index_ptr", "gen_state_ptr"},
    "generators.GeneratorLower.lower_finalize_func": {"lower_finalize_func_body"},
    "pythonapi.PythonAPI.from_native_generator": {"has_finalizer"},
    "typeinfer.TypeInferer.get_generator_type": {"Generator"},
    "lowering.BaseLower.lower": {"GeneratorLower", "lower_normal_function"},
    "lowering.Lower.lower_yield": {"yield_points", "LowerYield"},
    "lowering.BaseLower.create_cpython_wrapper": {"context", "library", "fndesc"},
}


def check() -> None:
    for path, names in _EXPECTED.items():
        try:
            used = inspect.unwrap(pkgutil.resolve_name(f"numba.core.{path}")).__code__.co_names
        except (AttributeError, ImportError):
            used = ()
        if not names <= set(used):
            raise RuntimeError(
                f"tenure cannot replace the pruner of Numba {numba.__version__}: "
                f"numba.core.{path} has changed. It is tested with Numba 0.60 to 0.68."
            )
