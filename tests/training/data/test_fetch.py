import hashlib

from training.data.fetch import fetched, sweep_download


def test_a_download_is_spared_while_in_use_and_swept_after_a_kill(tmp_path):
    (mirror := tmp_path / "mirror").write_bytes(b"table")
    with fetched(mirror.as_uri(), hashlib.sha256(b"table").hexdigest(), tmp_path, print) as table:
        sweep_download(tmp_path)
        assert table.read_bytes() == b"table"
    table.parent.mkdir()
    table.write_bytes(b"ta")
    sweep_download(tmp_path)
    assert not table.parent.exists()
