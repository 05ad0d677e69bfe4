// Walks during which the start of the walk is taken away, or changed in place.
final class Item {
    let id: Int
    init(_ id: Int) { self.id = id }
    deinit { print("item", id, "dies") }
}

enum Chain {
    indirect enum Link {
        case end, gap
        case last(Item)
        case step(Item, Link)
    }
}

var chain = Chain.Link.end
var items: [Item] = []
var rows: [[Int]] = []
var words: [String] = []

@inline(never) func reset(_ base: Int) {
    chain = .step(Item(base), .step(Item(base + 1), base % 20 == 0 ? .gap : .last(Item(base + 2))))
    items = [Item(base + 3), Item(base + 4)]
    rows = [[base, 1], [base, 2]]
    words = (0..<2).map { "a string that is too long to be small, \(base + $0)" }
}

@inline(never) func clear() {
    chain = .end
    if !items.isEmpty { items[0] = Item(-1) }
    rows[0][0] += 1
    words[0] += "!"
}

@inline(never) func sum(_ start: Chain.Link) -> Int {
    var total = 0, cursor = start
    while true {
        switch cursor {
        case .end, .gap: return total
        case .last(let item): return total + item.id
        case .step(let item, let next):
            clear()
            total += item.id
            cursor = next
        }
    }
}

@inline(never) func sumOfGlobal() -> Int {
    var total = 0, cursor = chain
    while case .step(let item, let next) = cursor {
        clear()
        total += item.id
        cursor = next
    }
    return total
}

@inline(never) func visit(_ all: [Item], _ table: [[Int]], _ texts: [String]) {
    for item in all { clear(); print(item.id) }
    for row in table { clear(); print(row) }
    for text in texts { clear(); print(text) }
}

@inline(never) func replaceFirst(_ all: inout [Item]) -> Int {
    let first = all[0]
    all[0] = Item(-2)
    print("replaced")
    return first.id
}

@inline(never) func changeCopies(_ table: [[Int]], _ texts: [String]) -> Int {
    var row = table[0], text = texts[0]
    row[0] += 100
    text += "?"
    return row[0] + table[0][0] + text.count + texts[0].count
}

@inline(never) func changeOwn(_ n: Int) -> Int {
    var own = (0..<n).map { Item(900 + $0) }
    let first = own[0]
    own[0] = Item(-3)
    own.removeAll()
    print("emptied")
    return first.id
}

reset(10); print(sum(chain))
reset(20); print(sum(chain))
reset(30); print(sumOfGlobal())
reset(40); visit(items, rows, words)
reset(50); print(replaceFirst(&items), changeCopies(rows, words), changeOwn(2))
