"""The wheel: the Python package, a module for each Python, the command and their libraries."""

import base64
import csv
import hashlib
import io
import platform
import shutil
import zipfile
from pathlib import Path

from packager.build import PROJECT, ROOT, Build
from packager.bundle import Bundle
from packager.licenses import write_licenses


def metadata() -> str:
    lines = [
        "Metadata-Version: 2.1",
        f"Name: {PROJECT['name']}",
        f"Version: {PROJECT['version']}",
        f"Summary: {PROJECT['description']}",
        f"License: {PROJECT['license']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        "Description-Content-Type: text/markdown",
    ]
    for extra, requirements in PROJECT["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        lines += [f'Requires-Dist: {each}; extra == "{extra}"' for each in requirements]
    return "\n".join([*lines, "", (ROOT / PROJECT["readme"]).read_text()])


def write_zip(tree: Path, record: str, target: Path) -> None:
    rows = io.StringIO()
    writer = csv.writer(rows, lineterminator="\n")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in sorted(filter(Path.is_file, tree.rglob("*"))):
            name = str(file.relative_to(tree))
            digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest())
            writer.writerow([name, f"sha256={digest.decode().rstrip('=')}", file.stat().st_size])
            wheel.write(file, name)
        writer.writerow([record, "", ""])
        wheel.writestr(record, rows.getvalue())


def make_wheel(build: Build, pythons: list[str], scratch: Path) -> Path:
    tree = scratch / "wheel"
    package = tree / "lochan"
    shutil.copytree(
        ROOT / "python" / "lochan", package, ignore=shutil.ignore_patterns("__pycache__")
    )
    shutil.copy(Path(__file__).with_name("_lochan_command.py"), tree)
    shutil.copy(ROOT / "python" / "_lochan_pytest.py", tree)

    bundle = Bundle(build, tree / "lochan.libs")
    for program in ("lochan", "lochan-serve"):
        bundle.add(build.program(program), package / program)
    for module in map(build.python_module, pythons):
        bundle.add(module, package / module.name)
    for store in build.stores():
        bundle.add(store, package / "lochan-stores" / store.name)
    bundle.add_unrenamed(build.kafka())

    name = f"{PROJECT['name']}-{PROJECT['version']}"
    interpreters = ["cp" + version.replace(".", "") for version in pythons]
    system = "manylinux_{}_{}_{}".format(*bundle.glibc, platform.machine())
    info = tree / f"{name}.dist-info"
    write_licenses(build.environment, bundle.libraries, info / "licenses" / "third-party")
    shutil.copy(ROOT / "LICENSE", info / "licenses")
    (info / "METADATA").write_text(metadata())
    (info / "entry_points.txt").write_text(
        f"[console_scripts]\nlochan = {PROJECT['scripts']['lochan']}\n"
        f"[pytest11]\nlochan = {PROJECT['entry-points']['pytest11']['lochan']}\n"
    )
    (info / "WHEEL").write_text(
        "Wheel-Version: 1.0\nGenerator: lochan\nRoot-Is-Purelib: false\n"
        + "".join(f"Tag: {tag}-{abi}-{system}\n" for tag in interpreters for abi in interpreters)
    )

    tags = ".".join(interpreters)
    target = scratch / f"{name}-{tags}-{tags}-{system}.whl"
    write_zip(tree, f"{info.name}/RECORD", target)
    return target
