"""llvmlite's pruner as a command: refprune.py FILE -o FILE."""

import sys
from pathlib import Path

import llvmlite.binding as llvm

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()
machine = llvm.Target.from_default_triple().create_target_machine()
module = llvm.parse_assembly(Path(sys.argv[1]).read_text())
passes = llvm.create_new_module_pass_manager()
passes.add_refprune_pass()
passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0)))
Path(sys.argv[3]).write_text(str(module))
