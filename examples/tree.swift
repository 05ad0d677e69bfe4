// `swiftc -O` retains and releases each child around the recursive call that reads it.
final class Tree {
  let left: Tree?
  let right: Tree?
  init(depth: Int) {
    left = depth > 0 ? Tree(depth: depth - 1) : nil
    right = depth > 0 ? Tree(depth: depth - 1) : nil
  }
}

func size(_ tree: Tree?) -> Int {
  guard let tree else { return 0 }
  return 1 + size(tree.left) + size(tree.right)
}

print(size(Tree(depth: 12)))
