"""Runs clang-tidy. Paths are relative to the project's root, which is the working directory.

Most of clang-tidy's time goes into walking the headers, so it is given several sources at once.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BATCH_SIZE = 12
# Roughly, what a file defines outside its classes. A name that this misses costs only time.
DEFINED_NAME = re.compile(r"^(?=[\w\[])(?!TEST|using \S+;).*?([\w:]+)(?:\(| =|\[\]| ?\{)", re.M)


def compiled_inputs(build_dir: Path) -> dict[Path, list[Path]]:
    """For each source that the build compiled, the project's files that went into it."""
    root, inputs = Path.cwd(), {}
    records = subprocess.check_output(["ninja", "-C", build_dir, "-t", "deps"], text=True)
    for record in records.split("\n\n"):
        # As text first: most of the many lines name system headers.
        names = [line.strip() for line in record.splitlines()[1:] if f" {root}/" in line]
        paths = sorted(Path(os.path.normpath(name)).relative_to(root) for name in names)
        ours = [path for path in paths if path.parts[0] != "build"]
        for source in (path for path in ours if path.suffix == ".cc"):
            inputs[source] = ours
    return inputs


@functools.cache
def digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


@functools.cache
def defined_names(source: Path) -> set[str]:
    text = re.sub(r"^namespace.*", "", source.read_text(), flags=re.M)
    return set(DEFINED_NAME.findall(text))


def batches(sources: list[Path], build_dir: Path) -> list[list[Path]]:
    """The sources of a batch have the same flags, and define different names."""
    commands = json.loads((build_dir / "compile_commands.json").read_text())
    flags = {Path(entry["file"]): entry["command"].split(" -o ")[0] for entry in commands}
    by_flags: dict[str, list[list[Path]]] = defaultdict(list)
    for source in sources:
        alike, names = by_flags[flags[source.absolute()]], defined_names(source)
        for batch in alike:
            if len(batch) < BATCH_SIZE and not any(names & defined_names(other) for other in batch):
                batch.append(source)
                break
        else:
            alike.append([source])
    return [batch for alike in by_flags.values() for batch in alike]


def passing(batch: list[Path], build_dir: Path) -> list[Path]:
    """Sources can clash in a batch, so a finding counts only if its source has it alone."""
    command = ["clang-tidy", "--quiet", "-p", str(build_dir), str(batch[0])]
    command += [f"--extra-arg=-include{other.absolute()}" for other in batch[1:]]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        return batch
    if len(batch) == 1:
        print(done.stdout or done.stderr, flush=True)
        return []
    half = len(batch) // 2
    return passing(batch[:half], build_dir) + passing(batch[half:], build_dir)


def tidy(sources: list[Path], build_dir: Path) -> bool:
    """Remembers each source that passed, by the content of all that it depends on."""
    passed = Path(os.environ["LOCHAN_CACHE"], "tidy")
    passed.mkdir(exist_ok=True)
    inputs = compiled_inputs(build_dir)
    if unbuilt := [source for source in sources if source not in inputs]:
        print(*(f"{source}: not part of the build" for source in unbuilt), sep="\n")
        return False

    def stamp(source: Path) -> Path:
        files = [Path(".clang-tidy"), Path("environment.yml"), *inputs[source]]
        return passed / hashlib.sha256(b"".join(map(digest, files))).hexdigest()

    def check(batch: list[Path]) -> None:
        for source in passing(batch, build_dir):
            stamp(source).touch()

    unchecked = [source for source in sources if not stamp(source).exists()]
    with ThreadPoolExecutor(int(os.environ.get("LOCHAN_JOBS", os.cpu_count() or 1))) as pool:
        list(pool.map(check, batches(unchecked, build_dir)))
    return all(stamp(source).exists() for source in unchecked)
