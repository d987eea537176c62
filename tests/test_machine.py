import pytest

from tmcoh_rs import machine


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/slurm/job", {"slurm/memory.max": "4096", "slurm/job/memory.max": "max"}),
        ("2:cpu:/job\n1:memory:/job", {"memory/job/memory.limit_in_bytes": "4096"}),
    ],
)
def test_memory_limits_come_from_either_kind_of_control_group(tmp_path, membership, files):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": membership, **contents}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine._memory_limits(tmp_path) == [4096]
