// Evaluates an indirect enum.
indirect enum Formula {
  case number(Int), variable
  case sum(Formula, Formula), product(Formula, Formula)
}

func make(_ depth: Int) -> Formula {
  if depth < 2 { return depth == 0 ? .variable : .number(3) }
  return depth % 2 == 0 ? .sum(make(depth - 1), make(depth - 2)) : .product(make(depth - 1), make(depth - 2))
}

func value(_ formula: Formula, _ x: Int) -> Int {
  switch formula {
  case .number(let n): return n
  case .variable: return x
  case .sum(let a, let b): return value(a, x) &+ value(b, x)
  case .product(let a, let b): return value(a, x) &* value(b, x)
  }
}

func run() -> Int {
  let formula = make(14)
  return (0..<10_000).reduce(0) { $0 &+ value(formula, $1) }
}
print(run())
