// The game of life. A helper returns a vector that it grows, and the caller only walks it.
#include <cstdio>
#include <vector>

namespace {

constexpr int side = 128;

[[gnu::noinline]] std::vector<int> neighbours(int row, int column) {
    std::vector<int> found;
    for (int r = row - 1; r <= row + 1; r++)
        for (int c = column - 1; c <= column + 1; c++)
            if (r >= 0 && r < side && c >= 0 && c < side && (r != row || c != column))
                found.push_back(r * side + c);
    return found;
}

bool survives(const std::vector<char> &alive, int cell) {
    int count = 0;
    for (int other : neighbours(cell / side, cell % side))
        count += alive[other];
    return count == 3 || (count == 2 && alive[cell]);
}

} // namespace

int main() {
    constexpr int cells = side * side;
    std::vector<char> alive(cells), next(cells);
    for (int cell = 0; cell < cells; cell++)
        alive[cell] = static_cast<char>(cell * 2654435761U >> 30 == 0);
    for (int round = 0; round < 40; round++, alive.swap(next))
        for (int cell = 0; cell < cells; cell++)
            next[cell] = static_cast<char>(survives(alive, cell));
    int total = 0;
    for (char cell : alive)
        total += cell;
    std::printf("%d cells are alive\n", total);
}
