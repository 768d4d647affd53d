"""Show where the cache is and what it holds, or clear it."""

import os
from argparse import ArgumentParser, Namespace

from runtime import cache
from zluda import terminal

EXAMPLES = """
zluda cache
zluda cache clear
ZLUDA_CACHE_DIR=/scratch/zluda zluda cache --json
"""

_PARTS = {"kernels": "translated kernels", "gate": "libraries that go into programs"}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["clear"], help="remove all that it holds")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(arguments: Namespace) -> int:
    import shutil

    held = {part: _usage(part) for part in _PARTS}
    if arguments.action == "clear":
        for part in _PARTS:
            for path in cache.generations(part):
                shutil.rmtree(path) if os.path.isdir(path) else os.unlink(path)
    if arguments.json:
        terminal.print_json({"folder": cache.folder(), "limit": cache.limit(), **held})
    elif arguments.action == "clear":
        freed = terminal.size(sum(usage["bytes"] for usage in held.values()))
        terminal.say(f"removed {freed} from {cache.folder()}")
    else:
        terminal.say(cache.folder(), terminal.BOLD)
        rows = (
            (_PARTS[part], it["files"], terminal.size(it["bytes"])) for part, it in held.items()
        )
        terminal.table(("contents", ">files", ">size"), rows)
        terminal.say(
            f"kernels are evicted above {terminal.size(cache.limit())} (ZLUDA_CACHE_LIMIT)"
        )
    return 0


def _usage(part: str) -> dict[str, int]:
    sizes = [
        os.lstat(os.path.join(folder, name)).st_size
        for path in cache.generations(part)
        for folder, _, names in os.walk(path)
        for name in names
        if not name.startswith(".")
    ]
    return {"files": len(sizes), "bytes": sum(sizes)}
