"""The real Lexical editor for the stand-in's page, bundled from npm on first use."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import platformdirs
import pytest
from filelock import FileLock

SOURCES = [Path(__file__).with_suffix("") / name for name in ("package.json", "editor.js")]


def lexical_bundle() -> Path:
    """The script to give the stand-in as `editor_bundle`. Without npm, skips (but not in CI)."""
    version = hashlib.sha256(b"".join(path.read_bytes() for path in SOURCES)).hexdigest()[:16]
    cache = platformdirs.user_cache_path("sortie-tests", appauthor=False, ensure_exists=True)
    bundle = cache / f"lexical-{version}.js"
    with FileLock(cache / "lexical.lock"):
        if not bundle.exists():
            with tempfile.TemporaryDirectory(dir=cache) as folder:
                _build(Path(folder)).replace(bundle)
    return bundle


def _build(folder: Path) -> Path:
    npm = shutil.which("npm")
    if not npm:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("npm is needed to bundle the Lexical editor")
    for source in SOURCES:
        shutil.copy(source, folder)
    esbuild = ["esbuild", "editor.js", "--bundle", "--format=esm", "--minify", "--outfile=out.js"]
    for arguments in (
        ["install", "--no-audit", "--no-fund", "--ignore-scripts"],
        ["exec", "--no", "--", *esbuild],
    ):
        done = subprocess.run(
            [npm, *arguments],
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            check=False,
            env={**os.environ, "npm_config_update_notifier": "false"},
        )
        if done.returncode:
            pytest.fail(f"npm {arguments[0]} failed:\n{done.stderr}")
    return folder / "out.js"
