// Searches a binary tree of class instances, by recursion.
final class Node {
  let key: Int
  var left: Node?
  var right: Node?
  init(_ key: Int) { self.key = key }
}

func insert(_ node: Node?, _ key: Int) -> Node {
  guard let node else { return Node(key) }
  if key < node.key { node.left = insert(node.left, key) } else { node.right = insert(node.right, key) }
  return node
}

func count(_ node: Node?, _ low: Int, _ high: Int) -> Int {
  guard let node else { return 0 }
  let below = node.key >= low ? count(node.left, low, high) : 0
  let above = node.key <= high ? count(node.right, low, high) : 0
  return below + above + (low...high ~= node.key ? 1 : 0)
}

func run() -> Int {
  var root: Node? = nil, total = 0
  for i in 0..<5_000 { root = insert(root, i * 7919 % 10_007) }
  for i in 0..<100_000 { total += count(root, i % 10_000, i % 10_000 + 300) }
  return total
}
print(run())
