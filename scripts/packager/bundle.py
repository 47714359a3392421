"""Copies binaries into a tree, with every library that they load from the environment."""

import os
import re
import subprocess
from pathlib import Path

from packager.build import Build
from packager.elf import Elf

# Every glibc system has these, and a process must have only one of each.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|pthread|rt|resolv|util|gcc_s))\.so\.\d")
CXX_LIBRARY = "libstdc++.so.6"

# conda writes the environment's path into libraries. Those paths must lead to the user's system.
SYSTEM_ROOTS = b"/etc/ssl/certs/ca-certificates.crt"
SYSTEM_PATHS = {
    b"/share/terminfo": b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo",
    b"/ssl/cacert.pem": SYSTEM_ROOTS,
    b"/ssl/cert.pem": SYSTEM_ROOTS,
    b"/ssl/certs": b"/etc/ssl/certs",
}
# For all others: the system's OpenSSL settings and plugins are made for the system's OpenSSL.
NO_PREFIX = b"/usr/lib/lochan"
# conda-forge's ncurses looks for xterm's description in 78/xterm. Linux systems have x/xterm.
CONDA_TERMINAL_PATH = b"%s/./%02x/%s\0"
SYSTEM_TERMINAL_PATH = b"%s/%c/%s".ljust(len(CONDA_TERMINAL_PATH), b"\0")


def redirect_paths(data: bytearray, prefix: bytes) -> None:
    """A longer path fits, since conda leaves the rest of its long placeholder as zeros."""
    for match in list(re.finditer(re.escape(prefix) + rb"([^\0]*)\0+", bytes(data))):
        path = SYSTEM_PATHS.get(match[1]) or NO_PREFIX + match[1].replace(prefix, NO_PREFIX)
        if len(path) >= len(match[0]):
            raise SystemExit(f"There is no room in a library for the path {path.decode()}.")
        data[match.start() : match.end()] = path.ljust(len(match[0]), b"\0")


def needed_libraries(binary: Path) -> list[str]:
    names = subprocess.check_output(["patchelf", "--print-needed", binary], text=True).split()
    return [name for name in names if not SYSTEM_LIBRARY.fullmatch(name)]


class Bundle:
    """Libraries get names of their own, so that a process can also load others' copies of them.

    With `shared_cxx_folder`, the C++ library goes there unchanged: a C++ program that catches our
    exceptions must use the same one. Without, it is cut off from any other in the process, such
    as the older one of the system that pyarrow loads, even where that one is loaded globally.
    """

    def __init__(self, build: Build, folder: Path, shared_cxx_folder: Path | None = None):
        self._build = build
        self._environment = build.environment
        self._folder = folder
        self._shared_cxx_folder = shared_cxx_folder
        self._names: dict[str, str] = {}
        self.libraries: set[Path] = set()  # The environment's files that were copied.
        self.glibc = (2, 17)  # The oldest version that runs all that was added.

    def add(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["strip", "--strip-unneeded", "-o", target, source], check=True)
        target.chmod(0o755)
        self._edit(target, third_party=source.is_relative_to(self._environment))
        renames = []
        for name in needed_libraries(target):
            renames += ["--replace-needed", name, self._add_library(name)]
        if renames:
            subprocess.run(["patchelf", *renames, target], check=True)
        folders = filter(None, [self._folder, self._shared_cxx_folder])
        path = ":".join(f"$ORIGIN/{os.path.relpath(each, target.parent)}" for each in folders)
        # RPATH, unlike RUNPATH, wins over a user's LD_LIBRARY_PATH.
        subprocess.run(["patchelf", "--force-rpath", "--set-rpath", path, target], check=True)

    def add_unrenamed(self, source: Path) -> None:
        """For a library that is opened by its file name at run time."""
        self._note_origin(source)
        self.add(source, self._folder / source.name)

    def _add_library(self, name: str) -> str:
        if name not in self._names:
            source = self._build.library(name)
            if not source.exists():
                raise SystemExit(f"{name} is needed, but is not in {source.parent}.")
            self._note_origin(source)
            if name == CXX_LIBRARY and self._shared_cxx_folder:
                self._names[name] = name
                self.add(source, self._shared_cxx_folder / name)
            else:
                self._names[name] = name.replace(".so", "-lochan.so", 1)
                target = self._folder / self._names[name]
                self.add(source, target)
                subprocess.run(["patchelf", "--set-soname", target.name, target], check=True)
        return self._names[name]

    def _note_origin(self, source: Path) -> None:
        if source.is_relative_to(self._environment):
            self.libraries.add(source.resolve())

    def _edit(self, binary: Path, third_party: bool) -> None:
        elf = Elf(binary.read_bytes())
        for version in elf.versions():
            if match := re.match(rb"GLIBC_(\d+)\.(\d+)", version.name):
                self.glibc = max(self.glibc, (int(match[1]), int(match[2])))
        if third_party:
            redirect_paths(elf.data, bytes(self._environment))
        if binary.name.startswith("libtinfo"):
            elf.data = elf.data.replace(CONDA_TERMINAL_PATH, SYSTEM_TERMINAL_PATH)
        if not self._shared_cxx_folder:
            elf.rename_versions(b"GLIBCXX_", b"LOCHCXX_")
            elf.rename_versions(b"CXXABI_", b"LOCABI_")
            elf.weaken_unique_symbols()
        binary.write_bytes(elf.data)
