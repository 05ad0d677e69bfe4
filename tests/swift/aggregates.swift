// A count of the whole is not a count of one part.
import Glibc

final class Node {
  let id: Int
  init(_ id: Int) { self.id = id }
  deinit { print("deinit", id) }
}

struct Value { var size: Int }
struct Entry<Value> { var owner: Node; var value: Value }
struct Keyword { var first: Node; var `static`: Node }
enum Shape { case pair(Node, Node), one(Node) }

@inline(never) func show(_ node: Node) { print("shown", node.id) }

func owner(_ entry: Entry<Node>) -> Node {
  let copy = entry
  return copy.owner
}

func first(_ both: Keyword) -> Node {
  let copy = both
  return copy.first
}

let global = Shape.pair(Node(5), Node(6))

// The parts are released on a path that never returns.
func showAndExit(_ shape: Shape) {
  if case .pair(let a, let b) = shape { show(a); show(b) } else { return }
  if case .pair(let a, _) = global { show(a) }
  exit(0)
}

// Here the counts of the part can go, because the caller holds the whole.
indirect enum Chain { case end, link(Node, Chain) }

@inline(never) func showAll(_ chain: Chain) {
  guard case .link(let node, let rest) = chain else { return }
  showAll(rest)
  show(node)
}

func run() {
  showAll(.link(Node(7), .link(Node(8), .end)))
  show(owner(Entry(owner: Node(1), value: Node(2))))
  show(first(Keyword(first: Node(3), static: Node(4))))
}
run()
showAndExit(global)
