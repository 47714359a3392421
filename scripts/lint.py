"""Runs clang-format, our own checks, ruff, mypy and clang-tidy. Use it through ./dev lint."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from check_errors import error_problems
from check_layers import commit_problems, layer_problems, name_problems, thread_problems
from tidy import tidy

ROOT = Path(__file__).resolve().parent.parent


def passes(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files]).returncode == 0


def project_files() -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, text=True)
    return [Path(name) for name in names.split("\0") if name and Path(name).exists()]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--build-dir", type=Path, required=True)
    parser.add_argument("--fix", action="store_true", help="format the files in place")
    parser.add_argument("files", nargs="*", type=Path, help="files or folders; all by default")
    options = parser.parse_args()
    chosen = [path.resolve().relative_to(ROOT) for path in options.files]
    os.chdir(ROOT)
    files = [f for f in project_files() if not chosen or any(map(f.is_relative_to, chosen))]
    cpp = [file for file in files if file.suffix in (".cc", ".h")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    problems = layer_problems(cpp) + name_problems(cpp) + commit_problems(cpp)
    problems += thread_problems(cpp)
    unlisted_errors = error_problems(ROOT)
    for problem in problems + unlisted_errors:
        print(problem)
    fix = options.fix
    results = {
        "layers": not problems,
        "error classes": not unlisted_errors,
        "clang-format": passes(["clang-format", *(["-i"] if fix else ["-n", "-Werror"])], cpp),
        "ruff check": passes(["ruff", "check", "-q", *(["--fix"] if fix else [])], python),
        "ruff format": passes(["ruff", "format", "-q", *([] if fix else ["--diff"])], python),
        "mypy": passes(["mypy"], [file for file in python if file.parts[0] != "tests"]),
        "clang-tidy": tidy([file for file in cpp if file.suffix == ".cc"], options.build_dir),
    }
    failed = [name for name, ok in results.items() if not ok]
    print(f"lint failed: {', '.join(failed)}" if failed else f"lint passed on {len(files)} files")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
