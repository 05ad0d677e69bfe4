// A destructor releases the `let` fields that its inlined getters read, and releases stand in a row.
final class Part {
  let id: Int
  init(_ id: Int) { self.id = id }
  deinit { print("deinit", id) }
}

var kept: Part?
@inline(never) func show(_ part: Part) { print(part.id) }
@inline(never) func forget() { kept = nil }
@inline(never) @_optimize(none) func take(_ part: __owned Part) { print("taken") }

final class Whole {
  let first: Part
  let second: Part
  init(_ id: Int) { (first, second) = (Part(id), Part(id + 1)) }
  func get() -> Part { second }
  deinit {
    kept = get()
    forget()
    take(get())
    show(get())
  }
}

@inline(never) func part(_ id: Int) -> Part { Part(id) }
@inline(never) func whole(_ id: Int) -> Whole { Whole(id) }
@inline(never) func see(_ a: Part, _ b: Part, _ c: Part) { print(a.id, b.id, c.id) }

@inline(never) func run() {
  let holder = whole(3)
  see(part(1), holder.first, part(2))
}
run()
