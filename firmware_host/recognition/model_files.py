"""An ONNX model's bytes, from the disk or from the Hugging Face hub."""

import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from edge import limits
from edge.errors import PackError, cause_of
from edge.packs.known import KnownModel
from firmware_host.sources.credentials import hide_credentials
from firmware_host.sources.files import entries_of, open_file

HUB = "https://huggingface.co"


def recognition_model_in(path: Path) -> Path:
    """`path` itself, or the one ONNX file in that folder that is not the face detector YuNet."""
    if not path.is_dir():
        return path
    files = [file for file in entries_of(path) if file.suffix.lower() == ".onnx"]
    files = [file for file in files if "yunet" not in file.name.lower()]
    if not files:
        raise PackError(f"{path} holds no .onnx file that could be a face recognition model")
    if len(files) > 1:
        raise PackError(
            f"{path} holds {len(files)} .onnx models; give the recognition model's file"
        )
    return files[0]


def read_model(file: Path) -> bytes:
    with open_file(file) as stream:
        if os.fstat(stream.fileno()).st_size > limits.MAX_MODEL_BYTES:
            raise PackError(f"{file}: a model may take at most {limits.MAX_MODEL_BYTES} bytes")
        return stream.read()


def download_model(model: KnownModel) -> bytes:
    """From the hub, or the mirror in `$HF_ENDPOINT`. Any other bytes than the known are refused."""
    address = f"{(os.environ.get('HF_ENDPOINT') or HUB).rstrip('/')}/{model.hub_path}"
    shown = hide_credentials(address)
    try:
        with urlopen(address, timeout=limits.DOWNLOAD_SILENCE_S) as reply:
            data: bytes = reply.read(limits.MAX_DOWNLOAD_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        cause = hide_credentials(cause_of(error))
        raise PackError(f"cannot download {shown}: {cause}") from error
    if hashlib.sha256(data).hexdigest() != model.sha256:
        raise PackError(f"{shown} did not give {model.name}: the checksum differs")
    return data
