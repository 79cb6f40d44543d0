"""The C interface of release 0.1.0 still holds: each header declares all that it did then.

The headers of that release are kept as a fixture. Each becomes a C file that includes today's
header, repeats the old declarations under other names, and has the compiler compare the two.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field

import pytest

from .product import ASAN, BUILD, FIXTURES, ROOT

RELEASED = sorted((FIXTURES / "include-0.1.0/gpustat").glob("*.h"))
TODAY = ROOT / "include"
CC = ["cc", "-std=gnu11", "-Werror"]
PRELUDE = """
#define SAME_TYPE(a, b) __builtin_types_compatible_p(__typeof__(a) *, __typeof__(b) *)
#define DROP(...)
#define EXPAND_AND_DROP(...) DROP(__VA_ARGS__)
"""


def statements(code):
    """Splits at the semicolons that are outside braces."""
    depth, start = 0, 0
    for mark in re.finditer("[{};]", code):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        if mark[0] == ";" and depth == 0:
            yield code[start : mark.start()].strip()
            start = mark.end()
    assert not code[start:].strip()


def declared_names(declaration):
    """a, b and c from "int a, *b[2], (*c)(int d)"."""
    bare = re.sub(r"\(\*(\w+)\)", r"\1", declaration)
    bare = re.sub(r"\(.*\)|\[.*?\]", "", bare)
    return [re.findall(r"\w+", part)[-1] for part in bare.split(",")]


def renamed(code, names):
    """Leaves tags alone: some functions have the name of a struct."""
    for name in names:
        code = re.sub(rf"(?<!struct )(?<!enum )\b{name}\b", f"old_{name}", code)
    return code


@dataclass
class Header:
    symbols: dict = field(default_factory=dict)  # function or variable: its declaration
    typedefs: dict = field(default_factory=dict)
    structs: dict = field(default_factory=dict)  # tag: body
    members: dict = field(default_factory=dict)  # struct, or one within it: its members in order
    typed_members: list = field(default_factory=list)  # (tag, path), where the type has a name
    enums: dict = field(default_factory=dict)  # tag or first value: body
    values: list = field(default_factory=list)
    macros: dict = field(default_factory=dict)  # name: (parameters, text)

    def names(self):
        tags = [f"struct {tag}" for tag in self.structs] + [f"enum {tag}" for tag in self.enums]
        return {*self.symbols, *self.typedefs, *self.values, *self.macros, *tags}

    def add_struct(self, tag, body, path=""):
        order = self.members.setdefault(f"{tag}.{path}", [])
        for member in statements(body):
            inner = re.fullmatch(r"(struct|union|enum) \{(.*)\}(.*)", member)
            if not inner:
                order += declared_names(member)
                self.typed_members += [(tag, path + name) for name in declared_names(member)]
                continue

            kind, inner_body, declarator = inner.groups()
            declarator = re.sub(r"\[.*\]", "[0]", declarator.strip())
            order.append(declarator or kind)
            if kind != "enum":
                self.add_struct(tag, inner_body, f"{path}{declarator}." if declarator else path)


def parse(path):
    """Relies on the headers being as clang-format leaves them."""
    header = Header()
    text = re.sub(r"/\*.*?\*/|\\\n", " ", path.read_text(), flags=re.S)
    for name, parameters, value in re.findall(r"^#define (\w+)(\(.*?\))? +(\S.*)", text, re.M):
        header.macros[name] = (parameters, value)

    code = re.sub(r"^#.*|GPUSTAT_PRINTF\(.*?\)", "", text, flags=re.M)
    code = re.sub(r"^(?:static )?inline (.*?)\n\{\n.*?^\}", r"\1;", code, flags=re.M | re.S)
    code = " ".join(code.split())

    for tag, body in re.findall(r"\benum (\w*) ?\{(.*?)\}", code):
        values = re.findall(r"(?:^|,) (\w+)", body)
        header.enums[tag or values[0]] = body
        header.values += values

    for statement in statements(code):
        struct = re.fullmatch(r"struct (\w+) \{(.*)\}", statement)
        if struct:
            header.structs[struct[1]] = struct[2]
            header.add_struct(struct[1], struct[2])
        elif not re.fullmatch(r"struct \w+|enum \w* ?\{.*\}", statement):
            kind = header.typedefs if statement.startswith("typedef") else header.symbols
            kind.update(dict.fromkeys(declared_names(statement), statement))
    return header


def check(condition, what):
    return f'_Static_assert({condition}, "{what} changed");'


def macro_check(name, parameters, value):
    if parameters:
        # Too many or too few arguments are an error.
        return f"EXPAND_AND_DROP({name}{parameters.replace('...', 'rest')})"
    if value.startswith('"'):
        return check(f"__builtin_strcmp({name}, {value}) == 0", name)
    return check(f"({name}) == ({value})", name)


def checks_in_c(released):
    old = parse(released)
    lines = [f'#include "gpustat/{released.name}"', PRELUDE]
    lines += [macro_check(name, *definition) for name, definition in old.macros.items()]

    lines += [f"enum {{{renamed(body, old.values)}}};" for body in old.enums.values()]
    lines += [check(f"(int){name} == (int)old_{name}", name) for name in old.values]

    for tag, body in old.structs.items():
        lines.append("struct old_%s {%s};" % (tag, re.sub(r"enum \{.*?\}", "int", body)))
    for tag, path in old.typed_members:
        now, then = (f"((struct {prefix}{tag} *)0)->{path}" for prefix in ("", "old_"))
        lines.append(check(f"SAME_TYPE({now}, {then})", f"{tag}.{path}"))

    declarations = {**old.typedefs, **old.symbols}
    for statement in dict.fromkeys(declarations.values()):
        lines.append(renamed(statement, declarations) + ";")
    lines += [check(f"SAME_TYPE({name}, old_{name})", name) for name in declarations]

    # So that the linker must find each of them.
    addresses = "".join(f"&{name}, " for name in old.symbols)
    lines.append(f"const void *const addresses_of_{released.stem}[] = {{{addresses}0}};")
    return "\n".join(lines) + "\n"


def write_checks(folder, released):
    source = folder / f"{released.stem}.c"
    source.write_text(checks_in_c(released))
    return source


def compiler_errors(*arguments):
    english = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run([*CC, *arguments], capture_output=True, text=True, env=english)
    assert bool(done.returncode) == bool(done.stderr), done.stderr
    return done.stderr


def moves(released, include):
    """What the compiler cannot see: a name that left the header, or members out of order."""
    old, new = parse(released), parse(include / "gpustat" / released.name)
    found = [f"{name} left {released.name}" for name in sorted(old.names() - new.names())]
    for struct, members in old.members.items():
        if new.members.get(struct, [])[: len(members)] != members:
            found.append(f"{struct.rstrip('.')} does not start with {', '.join(members)}")
    return found


def test_the_released_headers_are_understood():
    headers = [parse(path) for path in RELEASED]
    assert len(headers) == 30

    # The symbols are 185 functions, as gcc -aux-info counts them too, and 9 variables.
    wanted = dict(symbols=194, typedefs=1, structs=61, typed_members=432, values=138, macros=29)
    found = {kind: sum(len(getattr(header, kind)) for header in headers) for kind in wanted}
    assert found == wanted


def test_nothing_has_moved():
    assert [move for released in RELEASED for move in moves(released, TODAY)] == []


def test_types_and_values_hold_and_the_library_has_everything(tmp_path):
    sources = [write_checks(tmp_path, released) for released in RELEASED]
    main = tmp_path / "main.c"
    main.write_text("int main(void) { return 0; }\n")

    libraries = [BUILD / "libgpustat.a", "-ljansson", "-lz", "-lm", "-ldl", "-lrt"]
    if ASAN:
        libraries.append("-fsanitize=address,undefined")
    assert compiler_errors("-I", TODAY, "-o", tmp_path / "all", main, *sources, *libraries) == ""


@pytest.fixture
def include(tmp_path):
    """A copy of today's headers, to spoil."""
    return shutil.copytree(TODAY, tmp_path / "include")


def edit(include, name, before, after):
    path = include / "gpustat" / name
    text = path.read_text()
    assert before in text
    path.write_text(text.replace(before, after, 1))


def complaints(include, name):
    released = RELEASED[0].with_name(name)
    source = write_checks(include.parent, released)
    errors = compiler_errors("-I", include, "-fsyntax-only", source)
    return "\n".join(moves(released, include)) + errors


@pytest.mark.parametrize(
    "name, before, after, words",
    [
        ("buffer.h", "length, capacity;", "length;", "no member named"),
        ("buffer.h", "bool failed;", "int failed;", "gpustat_buffer.failed changed"),
        ("buffer.h", "length, capacity;", "capacity, length;", "does not start with"),
        ("buffer.h", "bool failed;", "bool added, failed;", "does not start with"),
        ("buffer.h", "int64_t value);", "int value);", "gpustat_put_integer changed"),
        ("demand.h", "int64_t gpus;", "int gpus;", "gpustat_demand.at[0].gpus changed"),
        ("error.h", "GPUSTAT_USAGE = 2", "GPUSTAT_USAGE = 4", "GPUSTAT_USAGE changed"),
        ("error.h", "gpustat_no_memory(error)", "gpustat_no_memory(error, size)", "argument"),
        ("history.h", "_VERSION 1", "_VERSION 2", "GPUSTAT_HISTORY_VERSION changed"),
        ("history.h", '"slurm_gpustat_history"', '"history"', "GPUSTAT_HISTORY_MARK changed"),
        ("views.h", "extern const struct", "extern struct", "gpustat_summary_view changed"),
    ],
)
def test_a_break_is_noticed(include, name, before, after, words):
    edit(include, name, before, after)
    assert words in complaints(include, name)


@pytest.mark.parametrize("destination", ["pool.h", "text.h"])
def test_a_moved_function_is_noticed(include, destination):
    declaration = "void gpustat_buffer_release(struct gpustat_buffer *buffer);"
    edit(include, "buffer.h", declaration, "")
    edit(include, destination, "#endif", f"struct gpustat_buffer;\n{declaration}\n#endif")
    assert "gpustat_buffer_release left buffer.h" in complaints(include, "buffer.h")


def test_additions_are_welcome(include):
    edit(include, "buffer.h", "bool failed;", "bool failed;\n    int added;")
    edit(include, "buffer.h", "#endif", "void gpustat_added(void);\n#endif")
    assert complaints(include, "buffer.h") == ""
