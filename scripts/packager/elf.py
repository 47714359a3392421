"""The edits to a 64-bit ELF file's symbols that patchelf does not make."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

SHT_RELA = 4
SHT_DYNSYM = 11
SHT_GNU_VERDEF = 0x6FFFFFFD
SHT_GNU_VERNEED = 0x6FFFFFFE
STB_GLOBAL = 1
STB_WEAK = 2
STB_GNU_UNIQUE = 10
STT_OBJECT = 1
STT_FUNC = 2
R_X86_64_64 = 1
R_X86_64_GLOB_DAT = 6
R_X86_64_JUMP_SLOT = 7
R_X86_64_RELATIVE = 8
SYMBOL_SIZE = 24
RELOCATION = struct.Struct("<QIIq")  # The place, the kind, the symbol and the addend.


class Section(NamedTuple):
    kind: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class Version(NamedTuple):
    """A symbol version that the file defines or needs, and where its name and hash are stored."""

    name: bytes
    name_offset: int
    hash_offset: int


def elf_hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ ((value & 0xF0000000) >> 24)) & 0x0FFFFFFF
    return value


class Elf:
    """Every edit keeps the file's layout."""

    def __init__(self, data: bytes) -> None:
        self.data = bytearray(data)
        table, entry_size, count = struct.unpack_from("<Q10xHH", data, 40)
        self._sections = [
            Section(*struct.unpack_from("<4xI8xQQQII", data, table + index * entry_size))
            for index in range(count)
        ]

    def versions(self) -> Iterator[Version]:
        for section in self._sections:
            entry = section.offset
            if section.kind == SHT_GNU_VERDEF:
                for _ in range(section.info):
                    auxiliary, following = struct.unpack_from("<12xII", self.data, entry)
                    (name,) = struct.unpack_from("<I", self.data, entry + auxiliary)
                    yield self._version(section, name, entry + 8)
                    entry += following
            elif section.kind == SHT_GNU_VERNEED:
                for _ in range(section.info):
                    count, auxiliary, following = struct.unpack_from("<2xH4xII", self.data, entry)
                    need = entry + auxiliary
                    for _ in range(count):
                        name, step = struct.unpack_from("<8xII", self.data, need)
                        yield self._version(section, name, need)
                        need += step
                    entry += following

    def rename_versions(self, old_prefix: bytes, new_prefix: bytes) -> None:
        assert len(old_prefix) == len(new_prefix)
        for version in list(self.versions()):
            if version.name.startswith(old_prefix):
                name = new_prefix + version.name.removeprefix(old_prefix)
                self.data[version.name_offset : version.name_offset + len(name)] = name
                struct.pack_into("<I", self.data, version.hash_offset, elf_hash(name))

    def weaken_unique_symbols(self) -> None:
        """The loader keeps one of each unique symbol in a process, whatever its version."""
        for section in self._sections:
            if section.kind == SHT_DYNSYM:
                for info in range(section.offset + 4, section.offset + section.size, SYMBOL_SIZE):
                    if self.data[info] >> 4 == STB_GNU_UNIQUE:
                        self.data[info] = STB_WEAK << 4 | self.data[info] & 0xF

    def bind_symbols(self, names: re.Pattern[bytes]) -> None:
        """Binds the references to those that the file itself defines, as -Bsymbolic would have."""
        for section in self._sections:
            if section.kind != SHT_RELA:
                continue
            addresses = self._addresses(self._sections[section.link], names)
            for entry in range(section.offset, section.offset + section.size, RELOCATION.size):
                place, kind, symbol, addend = RELOCATION.unpack_from(self.data, entry)
                if symbol not in addresses:
                    continue
                address = addresses[symbol] + addend
                if kind in (R_X86_64_64, R_X86_64_GLOB_DAT):
                    RELOCATION.pack_into(self.data, entry, place, R_X86_64_RELATIVE, 0, address)
                elif kind == R_X86_64_JUMP_SLOT:
                    # Lazy binding adds the load address to a slot, and an eager one overwrites it.
                    struct.pack_into("<Q", self.data, self._offset_of(place), address)

    def _addresses(self, symbols: Section, names: re.Pattern[bytes]) -> dict[int, int]:
        """By the symbol's index. A unique or thread-local one is left to the loader."""
        strings = self._sections[symbols.link].offset
        table = self.data[symbols.offset : symbols.offset + symbols.size]
        return {
            index: address
            for index, (name, info, home, address) in enumerate(
                struct.iter_unpack("<IBxHQ8x", table)
            )
            if 0 < home < len(self._sections)
            and info >> 4 in (STB_GLOBAL, STB_WEAK)
            and info & 0xF in (STT_OBJECT, STT_FUNC)
            and names.search(self.data, strings + name, self.data.index(0, strings + name))
        }

    def _offset_of(self, address: int) -> int:
        for section in reversed(self._sections):
            if section.address and section.address <= address < section.address + section.size:
                return section.offset + address - section.address
        raise ValueError(f"No section holds the address {address:#x}.")

    def _version(self, section: Section, name: int, hash_offset: int) -> Version:
        start = self._sections[section.link].offset + name
        return Version(bytes(self.data[start : self.data.index(0, start)]), start, hash_offset)
