import json

import pytest

from tmcoh_rs.readers import decoding


@pytest.fixture
def write(tmp_path):
    """`write(name, content)` makes a file of bytes, of text, or of records as JSON Lines."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def small_parts(monkeypatch):
    """Blocks and batches so small that a few tweets cross their borders."""
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 97)
    for module in ("delimited", "json_records", "containers", "workbooks"):
        monkeypatch.setattr(f"tmcoh_rs.readers.{module}.BATCH_ROWS", 2)
