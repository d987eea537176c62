"""Gather the licence texts of the crates in the extension into NOTICE-crates.txt.

Run it before building a wheel to give away: the wheel takes in every NOTICE file.
"""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
LICENCE_FILES = ("LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE", "UNLICENSE")


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def main() -> None:
    tree = cargo("tree", "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    metadata = json.loads(cargo("metadata", "--format-version=1"))
    crates, users = [], defaultdict(list)
    for crate in metadata["packages"]:
        if (crate["name"], f"v{crate['version']}") not in linked:
            continue
        crates.append(f"{crate['name']} {crate['version']}: {crate['license']}")
        for file in sorted(Path(crate["manifest_path"]).parent.iterdir()):
            if file.is_file() and file.name.upper().startswith(LICENCE_FILES):
                users[file.read_text(encoding="utf-8").strip()].append(crate["name"])
    texts = [f"==== {', '.join(names)}\n\n{text}" for text, names in users.items()]
    notice = "\n\n".join(["Crates compiled into tmcoh_rs._core", "\n".join(crates), *texts])
    (ROOT / "NOTICE-crates.txt").write_text(notice + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
