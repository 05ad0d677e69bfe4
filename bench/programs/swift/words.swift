// Counts strings in a dictionary. Most of its counts are inside the standard library.
func run() -> Int {
  let words = (0..<2_000).map { "a rather long word, number \($0 * $0 % 701)" }
  var counts: [String: Int] = [:]
  for _ in 0..<1_000 {
    for word in words { counts[word, default: 0] += 1 }
  }
  return counts.count + counts.values.max()!
}
print(run())
