"""`tenure frames` with a compile command."""

import json
import os
import re
from pathlib import Path

import pytest
from conftest import TENURE, attempt, run

SOURCE = """#include <coroutine>
#include <map>
#include <string>
struct Task {
    struct promise_type {
        Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() noexcept {}
    };
    std::coroutine_handle<promise_type> handle;
    ~Task() { handle.destroy(); }
};
void use(void *) noexcept;
double measure() noexcept;
void report(double) noexcept;
static Task reader() {
    char buffer[500];
    use(buffer);
    co_await std::suspend_always{};
    use(buffer);
}
Task serve(int connection) {
    Task task = reader();
    task.handle.resume();
    double größe = measure();
    co_await std::suspend_always{};
    report(größe + connection);
    task.handle.resume();
    double second = measure();
    co_await std::suspend_always{};
    report(second);
}
template <class T> Task keep() {
    alignas(64) T a_variable_whose_name_is_much_too_long_for_a_narrow_terminal;
    use(&a_variable_whose_name_is_much_too_long_for_a_narrow_terminal);
    co_await std::suspend_always{};
}
template Task keep<std::map<std::string, std::map<std::string, long>>>();
"""
COMPILE = ["clang++-22", "-std=c++20", "-O2", "-c", "a.cpp"]


@pytest.fixture(autouse=True)
def source(in_empty_folder):
    Path("a.cpp").write_text(SOURCE)


def real_sizes(*command):
    said = attempt(*command, "-Rpass=coro-split").stderr
    return {name: int(n) for name, n in re.findall(r"Split '(.*?)' \(frame_size=(\d+)", said)}


def frames(*command):
    return {f["function"]: f for f in json.loads(run(TENURE, "frames", "--json", *command))}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["clang++-19", "clang++-22"])
def test_sizes_are_the_compilers_and_rows_cover_them(compiler, level):
    command = [compiler, *COMPILE[1:], level]
    plain, ours = real_sizes(*command), real_sizes(TENURE, "cc", *command)
    shown = frames(TENURE, "cc", *command)
    assert len(plain) == 3 and {name: f["bytes"] for name, f in shown.items()} == ours
    assert {name: f["bytes_without_tenure"] for name, f in shown.items()} == plain
    for frame in shown.values():
        end = 0
        for row in frame["rows"]:
            assert row["offset"] <= end and row["shared"] == (row["offset"] < end)
            assert row["kind"] != "padding" or row["bytes"] <= 64
            end = max(end, row["offset"] + row["bytes"])
        assert end == frame["bytes"]


@pytest.mark.parametrize("launcher", [[], [TENURE, "cc"]], ids=["clang", "tenure"])
def test_rows_have_names_types_and_lines(launcher):
    shown = frames(*launcher, *COMPILE)
    reader, serve = shown["_ZL6readerv"], shown["_Z5servei"]
    rows = {
        row["name"]: (row["kind"], row["type"], row["line"], row["bytes"])
        for row in reader["rows"] + serve["rows"]
    }
    assert (serve["name"], serve["file"], serve["line"]) == ("serve(int)", "a.cpp", 24)
    assert rows["buffer"] == ("variable", "char[500]", 19, 500)
    assert rows["größe"] == ("variable", "double", 27, 8)
    assert rows["second"] == ("variable", "double", 31, 8)
    assert rows["connection"] == ("variable", "int", 24, 4)
    assert rows["reader"] == ("child", "", 25, reader["bytes"])
    assert os.listdir() == ["a.cpp"]


@pytest.mark.parametrize("width", [50, 80, 200])
def test_the_table_fits_the_terminal(width):
    table = run(TENURE, "frames", *COMPILE, env=os.environ | {"COLUMNS": str(width)})
    assert max(map(len, table.splitlines())) <= width
    assert re.search(r" 500  buffer: char\[500\] +a.cpp:19\n", table)
    assert "keep<" in table and "the frame of reader" in table and "padding" in table


def test_max_bytes():
    largest = max(real_sizes(*COMPILE).values())
    run(TENURE, "frames", f"--max-bytes={largest}", *COMPILE)
    done = attempt(TENURE, "frames", f"--max-bytes={largest - 1}", "--", *COMPILE)
    assert done.returncode == 1 and "serve(int)" in done.stdout
    assert re.fullmatch(rf".*a.cpp:24: the frame of serve has {largest} bytes.*\n", done.stderr)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--max-bytes=64", "a.ll"], "needs real sizes"),
        (["--max-bytes=-1", *COMPILE], "takes a number"),
        (["--max-bytes=64", "g++", *COMPILE[1:]], "does not know the compiler g++"),
        (["--max-bytes=64", *COMPILE, "-Dbuffer="], "the compiler has failed"),
    ],
)
def test_a_budget_is_never_met_by_default(arguments, message):
    done = attempt(TENURE, "frames", *arguments)
    assert done.returncode == 1 and message in done.stderr


def test_a_file_without_coroutines():
    Path("a.cpp").write_text("int answer = 42;")
    assert run(TENURE, "frames", "--max-bytes=0", *COMPILE) == "No coroutine was found.\n"
    assert frames(*COMPILE) == {}
