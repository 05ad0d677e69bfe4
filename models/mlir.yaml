version: 2
name: mlir
format: mlir
summary: MLIR's func, cf, scf and arith dialects

# Types that can hold no counted object.
types:
  i*: ignore
  f*: ignore
  memref<*: ignore
  tensor<*: ignore
  vector<*: ignore

operations:
  func.func: function
  func.call: call
  func.call_indirect: call
  func.return: return
  func.constant: pure

  cf.br: branch
  cf.cond_br: branch
  cf.switch: branch
  cf.assert: {effects: [], operands: ignore}

  scf.if: choice
  scf.index_switch: choice
  scf.for: for
  scf.while: while
  scf.yield: yield
  scf.condition: yield

  arith.select: {role: select, recompute: always}
  ? arith.constant arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori arith.shli
    arith.shrsi arith.shrui arith.addf arith.subf arith.mulf arith.cmpf arith.extsi
    arith.extui arith.extf arith.trunci arith.truncf arith.sitofp arith.fptosi arith.index_cast
  : {role: pure, recompute: always}
  arith.cmpi: {role: pure, recompute: always, arithmetic: compare}
  arith.divsi arith.divui arith.remsi arith.remui arith.divf: {role: pure, recompute: always-costly}
  arith.negf arith.maxsi arith.maxui arith.minsi arith.minui: {role: pure, recompute: cheap}
  arith.*: pure
