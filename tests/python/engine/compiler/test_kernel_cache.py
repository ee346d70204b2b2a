"""The cache of kernels on disk: private, bounded, and harmless in any state."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from rtensor._engine.compiler import cache
from support.platforms import IS_WINDOWS, needs
from support.processes import script

MODES = needs("modes of files")
KEY, OTHER = "a" * 64, "b" * 64
FORBID_COMPILING = "from rtensor._engine.compiler.cpu import machine; machine.compile_object = None\n"


@pytest.fixture
def file(tmp_path, monkeypatch):
    """That of `KEY`, in a cache of two."""
    monkeypatch.setenv("RTENSOR_CACHE_DIR", str(tmp_path))
    for key in (KEY, OTHER):
        assert cache.fetch(key, lambda: b"first") == cache.fetch(key, lambda: b"second") == b"first"
    return cache.cache_folder() / f"{KEY}.o"


@MODES
def test_only_its_user_can_read_it(file):
    assert [path.stat().st_mode & 0o777 for path in (file.parent, file)] == [0o700, 0o600]


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda file: file.write_bytes(file.read_bytes()[:-1]), id="cut"),
        pytest.param(lambda file: file.write_bytes(b""), id="empty"),
        pytest.param(lambda file: file.write_bytes(file.read_bytes().replace(b"first", b"firsu")), id="a bit flipped"),
        pytest.param(lambda file: os.truncate(file, 2**36), id="huge", marks=needs("sparse files by default")),
        pytest.param(lambda file: file.with_stem(OTHER).replace(file), id="swapped"),
        pytest.param(lambda file: file.chmod(0o666), id="open to others", marks=MODES),
        pytest.param(
            lambda file: file.symlink_to(file.rename(file.parents[1] / "elsewhere")),
            id="a link",
            marks=needs("O_NOFOLLOW"),
        ),
        pytest.param(lambda file: (file.unlink(), os.mkfifo(file)), id="a pipe", marks=needs("pipes among files")),
    ],
)
def test_a_spoilt_file_is_replaced(file, spoil):
    spoil(file)
    assert cache.fetch(KEY, lambda: b"again") == cache.fetch(KEY, lambda: b"once more") == b"again"


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda file, patch: (file.unlink(), file.mkdir()), id="a folder for a file"),
        pytest.param(lambda file, patch: file.parent.chmod(0o777), id="open to others", marks=MODES),
        pytest.param(
            lambda file, patch: patch.setattr(os, "getuid", lambda: file.stat().st_uid + 1), id="not ours", marks=MODES
        ),
        pytest.param(lambda file, patch: patch.setenv("RTENSOR_CACHE_DIR", str(file)), id="no place to write"),
    ],
)
def test_a_spoilt_folder_is_left_alone(file, monkeypatch, spoil):
    spoil(file, monkeypatch)
    assert [cache.fetch(KEY, lambda code=code: code) for code in (b"again", b"once more")] == [b"again", b"once more"]
    assert len(os.listdir(file.parent)) == 2


@needs("dir_fd")
def test_a_folder_that_is_swapped_after_its_check_is_not_read(file, monkeypatch):
    planted, check = file.parents[1] / "planted", cache._require_private
    planted.mkdir()
    (planted / file.name).write_bytes(cache._sealed(KEY, b"planted"))
    planted.chmod(0o777)

    def check_and_swap(status):
        check(status)
        if planted.exists():
            file.parent.rename(file.parents[1] / "ours")
            planted.rename(file.parent)

    monkeypatch.setattr(cache, "_require_private", check_and_swap)
    assert cache.fetch(KEY, lambda: b"again") == b"first"


def test_a_user_without_a_home_has_no_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RTENSOR_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.setattr(os.path, "expanduser", lambda path: path)  # as for a number that the system does not list
    assert cache.fetch(KEY, lambda: b"code") == b"code"
    assert os.listdir() == []


def test_it_is_bounded_and_deletes_only_its_own_files(file, monkeypatch):
    monkeypatch.setattr(cache, "MOST_FILES", 8)
    file.with_stem("main").touch()
    file.with_stem("c" * 64).mkdir()
    if not IS_WINDOWS:  # where a link takes a privilege
        file.with_stem("d" * 64).symlink_to("nowhere")
    for number in range(30):
        assert cache.fetch(f"{number:064x}", lambda: b"code") == cache.fetch(f"{number:064x}", bytes)
    assert len(os.listdir(file.parent)) <= 10
    assert file.with_stem("main").exists()


@needs("limit on the size of files")
def test_a_full_disk_leaves_no_scraps(tmp_path):
    limit = (
        "import resource, sys; sys.dont_write_bytecode = True; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    )
    assert script("print(round(train()))", tmp_path, before=limit) == ["4"]
    assert os.listdir(tmp_path / "kernels") == []


def test_two_processes_fill_it_at_once_and_a_third_compiles_nothing_even_for_a_shorter_batch(tmp_path):
    source = "print(train(), train())"
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(script, [source] * 2, [tmp_path] * 2)
    assert first == second == script(source + "; train(37)", tmp_path, before=FORBID_COMPILING)
