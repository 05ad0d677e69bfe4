version: 1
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

  arith.select: select
  arith.*: pure
