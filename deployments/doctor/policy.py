"""Reads the browser policy that decides whether Sortie may drive the browser."""

import json
import plistlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.parsers.expat import ExpatError

from ...bridge.shapes import at
from ...errors import InvalidFile
from ...text import decode
from .findings import Finding

POLICY = "RemoteDebuggingAllowed"

Values = Iterator[tuple[str, object]]
"""Each place and the policy's value there, or None. The place that wins comes first."""


@dataclass(frozen=True)
class Brand:
    registry_key: str
    preferences: str
    folders: tuple[str, ...]
    page: str = "chrome://policy"


# By a word in the program's path. On Windows, Chromium's program is also called chrome.exe.
_BRANDS = {
    "edge": Brand(r"Microsoft\Edge", "com.microsoft.Edge", ("opt/edge",), "edge://policy"),
    "chromium": Brand("Chromium", "org.chromium.Chromium", ("chromium", "chromium-browser")),
    "chrome": Brand(r"Google\Chrome", "com.google.Chrome", ("opt/chrome",)),
}


def check_policy(program: Path, root: Path = Path("/"), system: str = sys.platform) -> Finding:
    name = "/".join(program.parts[-3:]).lower()
    brand = next((brand for word, brand in _BRANDS.items() if word in name), None)
    if brand is None:
        return Finding("policy", "not checked", "it is not known where this browser keeps policies")
    read = {"win32": _registry, "darwin": _preferences}.get(system, _policy_files)
    try:
        place, value = next((each for each in read(brand, root) if each[1] is not None), ("", None))
    except (OSError, ValueError, RecursionError, ExpatError, InvalidFile) as error:
        remedy = f"Look for {POLICY} at {brand.page}."
        return Finding("policy", "not checked", "the policies cannot be read", str(error), remedy)
    if value in (False, "0"):
        remedy = f"Ask IT to allow {POLICY} (see {brand.page}), or choose another backend."
        return Finding("policy", "failed", f"{POLICY} is switched off", place, remedy)
    if value is None:
        return Finding("policy", "ok", f"{POLICY} is not set on this computer")
    return Finding("policy", "ok", f"{POLICY} is not switched off", place)


def _registry(brand: Brand, _root: Path) -> Values:
    if sys.platform == "win32":
        import winreg

        path = rf"SOFTWARE\Policies\{brand.registry_key}"
        for name, hive in (("HKLM", winreg.HKEY_LOCAL_MACHINE), ("HKCU", winreg.HKEY_CURRENT_USER)):
            try:
                with winreg.OpenKey(hive, path) as key:
                    yield rf"{name}\{path}", winreg.QueryValueEx(key, POLICY)[0]
            except FileNotFoundError:
                continue
    yield from ()


def _preferences(brand: Brand, root: Path) -> Values:
    managed = root / "Library" / "Managed Preferences"
    for folder in (managed / Path.home().name, managed):
        if (file := folder / f"{brand.preferences}.plist").exists():
            yield str(file), at(plistlib.loads(file.read_bytes()), POLICY)


def _policy_files(brand: Brand, root: Path) -> Values:
    for name in brand.folders:
        if (folder := root / "etc" / name / "policies" / "managed").exists():
            # The browser reads every file, and the last name wins.
            for file in sorted(filter(Path.is_file, folder.iterdir()), reverse=True):
                text = decode(file.read_bytes(), str(file)).text
                if POLICY in text:
                    yield str(file), at(json.loads(text), POLICY)
