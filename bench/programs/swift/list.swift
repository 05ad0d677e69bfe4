// Walks a linked list in a loop.
final class Link {
  let value: Int
  let next: Link?
  init(_ value: Int, _ next: Link?) { self.value = value; self.next = next }
}

@inline(never) func sum(_ first: Link?, _ mask: Int) -> Int {
  var total = 0, link = first
  while let here = link {
    total += here.value & mask
    link = here.next
  }
  return total
}

func run() -> Int {
  var first: Link? = nil, total = 0
  for i in 0..<1_000 { first = Link(i, first) }
  for mask in 0..<20_000 { total += sum(first, mask) }
  return total
}
print(run())
