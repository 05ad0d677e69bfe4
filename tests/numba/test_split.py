"""Counts that only some paths need stay on those paths."""

from test_failures import compare

PROGRAM = """
    @njit
    def letters(text, other):
        # A narrow letter of a wide string is a copy, and any other is a view.
        same, last = 0, ""
        for k in range(len(text)):
            letter = text[k]
            same += letter == other[k]
            if letter > last:
                last = letter
        return same, last

    @njit
    def previous(text):
        before, repeats = text[0], 0
        for k in range(1, len(text)):
            letter = text[k]
            repeats += letter == before
            before = letter
        return repeats

    @njit
    def replaced(period, last):
        rows = List([np.full(300, i) for i in range(4)])
        total = 0
        for i in range(20):
            row = rows[i % 4]
            if i % period == 0:
                rows[i % 4] = row + 1
            total += row.sum() // (last - i)
        return total

    @njit
    def view_or_copy(a, last):
        total = 0
        for i in range(9):
            part = a[i:] if i % 3 else a + i
            require(i < last)
            total += part[-1] + np.ones(300).size + part[0]
        return total

    for text in "aab", "a\\u20acb\\u20ac\\u20acbb", "\\u00e9\\U0001f600zz":
        report(letters, text, text[::-1])
        report(letters, text, text[:2])
        report(previous, text)
    for period in 1, 3, 50:
        report(replaced, period, 99)
    given = np.arange(300)
    for last in 3, 4, 99:
        report(view_or_copy, given, last)
    print("given", given.sum(), sys.getrefcount(given))
"""


def test_the_same_results_and_no_more_leaks():
    assert [row for row in compare(PROGRAM) if row[2] > row[1]] == []
