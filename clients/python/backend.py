"""The hooks of PEP 517. pip would fetch any other backend, and with this it needs no index."""

import base64
import hashlib
import io
import tarfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
VERSION = "0.2.0"
NAME = f"tarry-{VERSION}"
METADATA = f"""\
Metadata-Version: 2.1
Name: tarry
Version: {VERSION}
Summary: Client, worker and test helper for the tarry workflow engine
Requires-Python: >=3.9
Classifier: Private :: Do Not Upload
Classifier: Typing :: Typed
""".encode()


def _package() -> dict[str, bytes]:
    paths = [*sorted(HERE.glob("src/tarry/*.py")), HERE / "src/tarry/py.typed"]
    return {f"tarry/{path.name}": path.read_bytes() for path in paths}


def _write_wheel(folder: str, files: dict[str, bytes]) -> str:
    info, name, record = f"{NAME}.dist-info", f"{NAME}-py3-none-any.whl", ""
    files[f"{info}/METADATA"] = METADATA
    files[
        f"{info}/WHEEL"
    ] = b"Wheel-Version: 1.0\nGenerator: tarry\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    files[f"{info}/entry_points.txt"] = b"[pytest11]\ntarry = tarry.pytest_plugin\n"
    with zipfile.ZipFile(Path(folder, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, content in files.items():
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record += f"{path},sha256={digest},{len(content)}\n"
            wheel.writestr(path, content)
        wheel.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _write_wheel(wheel_directory, _package())


def build_editable(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return _write_wheel(wheel_directory, {"tarry.pth": bytes(HERE / "src")})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    own = {name: (HERE / name).read_bytes() for name in ("pyproject.toml", "backend.py")}
    sources = {f"src/{path}": content for path, content in _package().items()}
    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for path, content in {**sources, **own, "PKG-INFO": METADATA}.items():
            entry = tarfile.TarInfo(f"{NAME}/{path}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return f"{NAME}.tar.gz"
