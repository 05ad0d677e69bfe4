"""Large input works on a small stack, and input past a limit is refused in little memory."""

import resource

import pytest
from conftest import TENURE, attempt

MILLION = 1_000_000
ADD, DROP = (f"async.runtime.{op}_ref %t {{count = 1}} : !async.token\n" for op in ("add", "drop"))


def capped(megabytes, *arguments, stdin=None):
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20,) * 2)

    return attempt(TENURE, "-j1", *arguments, stdin=stdin, preexec_fn=limit)


def lines(pattern, count):
    return "".join(pattern.format(i, i + 1) for i in range(count))


def blocks_mlir():
    body = lines("cf.br ^b{0}\n^b{0}:\n", MILLION)
    return f"func.func @f(%t: !async.token) {{\n{ADD}{body}{DROP}{DROP}return\n}}\n"


def blocks_llvm():
    head = "define void @f(ptr %p) {\ncall void @NRT_incref(ptr %p)\n"
    body = lines("br label %b{0}\nb{0}:\n", MILLION)
    return head + body + "call void @NRT_decref(ptr %p)\nret void\n}\n"


def blocks_sil():
    head = "sil @f : $(@guaranteed A) -> () {\nbb0(%0 : $A):\nstrong_retain %0 : $A\n"
    body = lines("br bb{1}\nbb{1}:\n", MILLION)
    return head + body + "strong_release %0 : $A\n%1 = tuple ()\nreturn %1 : $()\n}\n"


def uses():
    body = "async.runtime.await %t : !async.token\n" * MILLION
    return f"func.func @f(%t: !async.token) {{\n{ADD}{body}{DROP}{DROP}return\n}}\n"


def views():
    body = lines("%v{1} = memref.cast %v{0} : memref<f32> to memref<f32>\n", 100_000)
    return f"func.func @f() {{\n%v0 = memref.alloc() : memref<f32>\n{body}return\n}}\n"


def calls():
    body = "call void @NRT_incref(ptr %p)\ncall void @f{1}(ptr %p)\ncall void @NRT_decref(ptr %p)\n"
    return lines("define void @f{0}(ptr %p) {{\n" + body + "ret void\n}}\n", 100_000)


def debug_list():
    values = ", ".join(f"ptr %a{i}" for i in range(300_000))
    body = lines("%a{0} = alloca i8\n", 300_000) + f"#dbg_value(!DIArgList({values}), !1, !2, !3)"
    return f"define void @f() {{\n{body}\nret void\n}}\n"


def fields():
    body = "%a = alloca i8\n" + lines("%e{0} = extractvalue %t %s, {0}\n", 300_000)
    return f"%t = type {{{'ptr, ' * 300_000}ptr}}\ndefine void @f(%t %s) {{\n{body}ret void\n}}\n"


@pytest.mark.parametrize(
    "make, erased",
    [
        (blocks_mlir, "add_ref"),
        (blocks_llvm, "NRT_"),
        (blocks_sil, "strong_"),
        (uses, "add_ref"),
        (views, "memref"),
        (calls, "NRT_"),
        (debug_list, "alloca"),
        (fields, "alloca"),
    ],
)
def test_nothing_recurses_with_the_input(make, erased):
    done = capped(4000, "--check", stdin=make())
    assert (done.returncode, done.stderr, done.stdout.count(erased)) == (0, "", 0)


def nested(depth):
    body = "scf.if %c {\n" * depth + ADD + DROP + "}\n" * depth
    return f"func.func @f(%t: !async.token, %c: i1) {{\n{body}{DROP}return\n}}\n"


def test_nesting_up_to_the_limit():
    done = capped(50, "--check", stdin=nested(499))
    assert done.returncode == 0 and "add_ref" not in done.stdout


@pytest.mark.parametrize(
    "text",
    [nested(500), nested(MILLION), "a.b " + "(" * MILLION],
    ids=["regions", "many regions", "brackets"],
)
def test_deeper_nesting_is_refused(text):
    done = capped(50, stdin=text)
    assert done.returncode == 1 and "nested more than 500 deep" in done.stderr


SUSPEND = """%s{0} = call i8 @llvm.coro.suspend(token none, i1 false)
switch i8 %s{0}, label %end [i8 0, label %r{0}]\nr{0}:\n"""
CROWDED = {
    "slots": ["call void @use(ptr %a{0})\n" + SUSPEND],
    "scopes": ["call void @llvm.lifetime.start.p0(ptr %a{0})\n", SUSPEND],
    "values": ["%v{0} = call i64 @next()\n", SUSPEND, "call void @use(i64 %v{0})\n"],
    "addresses": [
        "%p{1} = select i1 %c, ptr %p{0}, ptr %a{0}\ncall void @use(ptr %p{1})\n",
        SUSPEND,
    ],
}


@pytest.mark.parametrize("kind", CROWDED)
def test_a_coroutine_with_too_much_live_is_left_alone(kind):
    slots = lines("%a{0} = alloca [32 x i8]\n", 4000)
    text = f"""target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
        define void @f(ptr %p0, i1 %c) presplitcoroutine {{
        {slots}
        %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
        %handle = call ptr @llvm.coro.begin(token %id, ptr %p0)
        {"".join(lines(part, 4000) for part in CROWDED[kind])}
        br label %end
        end: call void @llvm.coro.end(ptr %handle, i1 false, token none)
        ret void }}"""
    done = capped(200, "--remarks", "--passes=frame", stdin=text)
    assert done.stdout == text and "too much is live at once" in done.stderr


def test_blocks_that_may_all_point_to_each_other_are_left_alone():
    make = "%p{0} = call ptr @malloc(i64 8)\nstore ptr %p{0}, ptr %table\n"
    link = "store ptr %q0, ptr %q{0}\n%q{1} = load ptr, ptr %q{0}\n"
    text = f"""target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"
        declare ptr @malloc(i64)
        define void @f() {{
        %table = alloca ptr
        {lines(make, 500)}
        %q0 = load ptr, ptr %table
        {lines(link, 2000)}
        ret void }}"""
    done = capped(200, "--remarks", "--passes=temporaries", stdin=text)
    assert done.stdout == text and "too intricate to follow" in done.stderr


def test_a_file_past_the_limit_is_not_read():
    with open("huge.ll", "wb") as file:
        file.truncate(3 << 30)
    done = capped(50, "huge.ll")
    assert done.returncode == 1 and "larger than 2 GiB" in done.stderr


def test_running_out_of_memory_is_an_error():
    done = capped(100, stdin=uses())
    assert done.returncode == 1 and "out of memory" in done.stderr
