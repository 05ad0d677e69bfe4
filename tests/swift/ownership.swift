// Each function has a count that looks removable and is not.
final class Node {
  let id: Int
  var next: Node?
  let fixed: Node?
  init(_ id: Int, _ next: Node? = nil, fixed: Node? = nil) {
    self.id = id
    self.next = next
    self.fixed = fixed
  }
  deinit { print("deinit", id) }
}

var shared: Node? = Node(1)

@inline(never) func clearAndShow(_ node: Node) {
  shared = nil
  print("shown", node.id)
}

@inline(never) func mutableField(_ owner: Node) {
  guard let next = owner.next else { return }
  owner.next = nil
  print("next", next.id)
}

@inline(never) func immutableField(_ owner: Node) -> Int {
  guard let fixed = owner.fixed else { return owner.id }
  return owner.id + immutableField(fixed)
}

@inline(never) func isUnique(_ node: inout Node) -> Bool {
  isKnownUniquelyReferenced(&node) && node.id > 0
}

@inline(never) func uniqueness(_ lent: Node) {
  var mine = lent
  print("unique", isUnique(&mine))
}

@inline(never) func park(_ node: Node) -> Unmanaged<Node> { Unmanaged.passRetained(node) }

@inline(never) func watched() {
  let strong = Node(7)
  weak var watcher = strong
  withExtendedLifetime(strong) { print("alive", watcher != nil) }
  watcher = nil
}

@inline(never) func captured(_ node: Node) -> () -> Int { { node.id } }

@inline(never) func make(_ id: Int) -> Node { Node(id) }

func run() {
  clearAndShow(shared!)
  mutableField(Node(2, Node(3)))
  print(immutableField(Node(10, fixed: Node(20, fixed: Node(30)))))
  uniqueness(make(4))
  let parked = park(Node(5))
  print("parked")
  print(parked.takeRetainedValue().id)
  watched()
  let later = captured(Node(8))
  print("captured")
  print(later())
}
run()
