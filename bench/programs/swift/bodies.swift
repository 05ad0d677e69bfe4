// Updates an array of class instances, pair by pair.
final class Body {
  var place: Double, speed = 0.0
  init(_ place: Double) { self.place = place }
}

@inline(never) func step(_ bodies: [Body]) {
  for body in bodies {
    for other in bodies where other !== body {
      let gap = other.place - body.place
      body.speed += 0.001 * gap / (1 + gap * gap)
    }
  }
  for body in bodies { body.place += body.speed }
}

func run() -> Double {
  let bodies = (0..<100).map { Body(Double($0 * $0 % 37)) }
  for _ in 0..<2_000 { step(bodies) }
  return bodies[0].place
}
print(run())
